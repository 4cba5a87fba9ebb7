"""What was read from each page, so that an unchanged one need not be read again."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"

_BIG_KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "page_readings",
        sa.Column("id", _BIG_KEY, sa.Identity(always=False), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("blob_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(length=10), nullable=False),
        sa.Column("address_hash", sa.BigInteger(), nullable=False),
        sa.Column("inputs", sa.String(length=32), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_page_readings"),
        sqlite_autoincrement=True,
    )
    columns = ["site_id", "blob_id", "address_hash"]
    op.create_index("ix_page_readings_page", "page_readings", columns)
