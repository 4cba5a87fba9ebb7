"""Saved extractors."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "extractors",
        sa.Column("name", sa.String(length=100), nullable=False),
        sa.Column("version", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("created_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("body", sa.Text(), nullable=True),
        sa.Column("examples", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("name", "version", name="pk_extractors"),
    )
