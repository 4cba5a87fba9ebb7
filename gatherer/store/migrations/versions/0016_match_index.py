"""The index by which offers are matched, and the review queue. The grouping job fills them."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

_BIG_KEY = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.add_column("group_overrides", sa.Column("seen", sa.Boolean(), nullable=True))
    op.create_table(
        "match_descriptions",
        sa.Column("id", _BIG_KEY, autoincrement=False, nullable=False),
        sa.Column("title", sa.String(length=400), nullable=False),
        sa.Column("brand", sa.String(length=200), nullable=True),
        sa.Column("mpn", sa.String(length=100), nullable=True),
        sa.Column("gtin", sa.String(length=14), nullable=True),
        sa.Column("options", sa.String(length=200), nullable=True),
        sa.Column("pending", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_match_descriptions"),
    )
    op.create_table(
        "match_offers",
        sa.Column("product_id", _BIG_KEY, autoincrement=False, nullable=False),
        sa.Column("description_id", sa.BigInteger(), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("price_millionths", sa.BigInteger(), nullable=True),
        sa.Column("currency", sa.String(length=3), nullable=False),
        sa.Column("seller_key", sa.String(length=200), nullable=True),
        sa.Column("misused_gtin", sa.String(length=14), nullable=True),
        sa.PrimaryKeyConstraint("product_id", name="pk_match_offers"),
    )
    op.create_table(
        "match_postings",
        sa.Column("key_hash", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("description_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("key_hash", "description_id", name="pk_match_postings"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "match_common_keys",
        sa.Column("key_hash", _BIG_KEY, autoincrement=False, nullable=False),
        sa.Column("holders", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("key_hash", name="pk_match_common_keys"),
    )
    op.create_table(
        "match_pairs",
        sa.Column("one_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("other_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("score", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("one_id", "other_id", name="pk_match_pairs"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "match_doubts",
        sa.Column("product_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("other_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("reason", sa.String(length=400), nullable=False),
        sa.PrimaryKeyConstraint("product_id", "other_id", name="pk_match_doubts"),
    )
    for table, column in (
        ("group_overrides", "product_id"),
        ("group_overrides", "other_id"),
        ("group_overrides", "seen"),
        ("match_offers", "description_id"),
        ("match_pairs", "other_id"),
        ("match_doubts", "score"),
    ):
        op.create_index(f"ix_{table}_{column}", table, [column])
    for table, column in (("match_descriptions", "pending"), ("match_offers", "misused_gtin")):
        filled = sa.text(f"{column} IS NOT NULL")
        op.create_index(
            f"ix_{table}_{column}", table, [column], sqlite_where=filled, postgresql_where=filled
        )
