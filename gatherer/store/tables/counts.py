"""How many published products each site has of each brand, category and so on."""

from sqlalchemy import BigInteger, Boolean, Column, String, Table

from gatherer.store.tables.columns import UtcTime, foreign_key, metadata, primary_key, required
from gatherer.store.tables.core import key_text

# See `store.product_counts`. A column that `product_versions` has too is filtered in the same way.
product_counts = Table(
    "product_counts",
    metadata,
    primary_key("breakdown", String(10)),
    foreign_key("site_id", "sites", primary_key=True),
    # Of the values below, as databases disagree about nulls in a key.
    primary_key("digest", BigInteger),
    required("offers", BigInteger),
    Column("availability", String(12)),
    Column("currency", key_text(3)),
    Column("condition", String(12)),
    Column("on_sale", Boolean),
    Column("valid_from", UtcTime),
    Column("valid_until", UtcTime),
    Column("brand", String(200)),
    Column("brand_key", String(200)),
    Column("category", String(400)),
    Column("category_key", key_text(400)),
    Column("seller", String(200)),
    Column("seller_key", String(200)),
    Column("option_values", String(1000)),
    Column("option_keys", String(1000)),
    # In millionths: the prices' first two digits, and a power of ten that divides them all.
    Column("price_bucket", BigInteger),
    Column("price_step", BigInteger),
    sqlite_with_rowid=False,
)
