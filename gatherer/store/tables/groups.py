"""An admin's overrides of groups, the review queue, and the index by which offers are matched.

Only the grouping job writes the `match_` tables, and it can rebuild them from the catalogue.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    String,
    Table,
)

from gatherer.store.tables.columns import (
    BigKey,
    id_table,
    metadata,
    primary_key,
    required,
    sparse_index,
    table,
)

group_overrides = id_table(
    "group_overrides",
    required("product_id", BigKey, ForeignKey("products.id"), index=True),
    required("other_id", BigKey, ForeignKey("products.id"), index=True),
    required("together", Boolean),
    # Null until the grouping job has seen it.
    Column("seen", Boolean, index=True),
)

# What offers say about their products. Offers that say the same share a row, whose id is its hash.
descriptions = table(
    "match_descriptions",
    primary_key("id", BigKey),
    required("title", String(400)),
    Column("brand", String(200)),
    Column("mpn", String(100)),
    Column("gtin", String(14)),
    Column("options", String(200)),
    # The next `Step` that the grouping job has to take for it.
    Column("pending", Integer),
)
indexed_offers = table(
    "match_offers",
    primary_key("product_id", BigKey),
    required("description_id", BigInteger, index=True),
    required("site_id", Integer),
    Column("price_millionths", BigInteger),
    required("currency", String(3)),
    Column("seller_key", String(200)),
    # Its GTIN, if unlike products share that.
    Column("misused_gtin", String(14)),
)
sparse_index(descriptions.c.pending)
sparse_index(indexed_offers.c.misused_gtin)

postings = Table(
    "match_postings",
    metadata,
    primary_key("key_hash", BigInteger),
    primary_key("description_id", BigInteger),
    sqlite_with_rowid=False,
)
# The keys that too many descriptions have to find candidates by. Their postings are not read.
common_keys = table(
    "match_common_keys",
    primary_key("key_hash", BigKey),
    required("holders", Integer),
)
# Two descriptions that may be of one product, the lower id first. With a score, they are linked.
candidate_pairs = Table(
    "match_pairs",
    metadata,
    primary_key("one_id", BigInteger),
    primary_key("other_id", BigInteger, index=True),
    Column("score", Double),
    sqlite_with_rowid=False,
)
# One pair of products for each two groups that were nearly joined.
doubts = table(
    "match_doubts",
    primary_key("product_id", BigInteger),
    primary_key("other_id", BigInteger),
    required("score", Double, index=True),
    required("reason", String(400)),
)

MATCH_TABLES = descriptions, indexed_offers, postings, common_keys, candidate_pairs, doubts
