"""Each site's counts for totals and facets, and an index of the sales that end."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from gatherer.store.product_counts import recount

revision = "0025"
down_revision = "0024"


def _key_text(length: int) -> Any:
    return sa.String(length).with_variant(sa.String(length, collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "product_counts",
        sa.Column("breakdown", sa.String(10), nullable=False),
        sa.Column("site_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("digest", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("offers", sa.BigInteger(), nullable=False),
        sa.Column("availability", sa.String(12)),
        sa.Column("currency", _key_text(3)),
        sa.Column("condition", sa.String(12)),
        sa.Column("on_sale", sa.Boolean()),
        sa.Column("valid_from", sa.TIMESTAMP()),
        sa.Column("valid_until", sa.TIMESTAMP()),
        sa.Column("brand", sa.String(200)),
        sa.Column("brand_key", sa.String(200)),
        sa.Column("category", sa.String(400)),
        sa.Column("category_key", _key_text(400)),
        sa.Column("seller", sa.String(200)),
        sa.Column("seller_key", sa.String(200)),
        sa.Column("option_values", sa.String(1000)),
        sa.Column("option_keys", sa.String(1000)),
        sa.Column("price_bucket", sa.BigInteger()),
        sa.Column("price_step", sa.BigInteger()),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_product_counts_site_id"),
        sa.PrimaryKeyConstraint("breakdown", "site_id", "digest", name="pk_product_counts"),
        sqlite_with_rowid=False,
    )
    dated = sa.text("valid_until IS NOT NULL")
    op.create_index(
        "ix_product_versions_valid_until",
        "product_versions",
        ["valid_until"],
        sqlite_where=dated,
        postgresql_where=dated,
    )
    if not op.get_context().as_sql:
        recount(op.get_bind())
