"""Where the redirects of each fetched page ended."""

import sqlalchemy as sa
from alembic import op

revision = "0029"
down_revision = "0028"


def upgrade() -> None:
    op.add_column("fetches", sa.Column("final_url", sa.Text(), nullable=True))
