"""The structure tree of each site's published documents."""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.create_table(
        "document_trees",
        sa.Column("site_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("tree", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_document_trees_site_id"),
        sa.PrimaryKeyConstraint("site_id", name="pk_document_trees"),
    )
