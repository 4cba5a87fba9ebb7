"""Each form's receipt holds its answer, which a second sending gets too."""

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    op.add_column("form_receipts", sa.Column("outcome", sa.Text()))
