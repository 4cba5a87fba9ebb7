"""The main tables: sites, jobs, runs, raw documents, schemas, mappings and products."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    String,
    Text,
    UniqueConstraint,
    false,
    text,
)
from sqlalchemy.types import TypeEngine

from gatherer.store.tables.columns import (
    BigKey,
    UtcTime,
    count_column,
    foreign_key,
    id_table,
    primary_key,
    required,
    sparse_index,
    table,
)


def key_text(length: int) -> TypeEngine[str]:
    """Text that is compared by code point on every database, as range queries need."""
    return String(length).with_variant(String(length, collation="C"), "postgresql")


counters = table(
    "counters",
    primary_key("name", String(30)),
    required("value", BigInteger),
)
preferences = table(
    "preferences",
    primary_key("name", String(60)),
    required("value", Text),
)

blobs = id_table(
    "blobs",
    # Set once every chunk is written, so a blob without it is what a killed process left.
    Column("digest", String(64), unique=True),
    required("size", BigInteger),
    required("touched_at", UtcTime),
    # The blob that its deltas are from. No foreign key, as a restore loads rows in any order.
    Column("base_id", Integer),
    # How often shorter deltas were merged to give this one.
    Column("span", Integer),
    # For an archive whose members are stored inflated: how to compress them again, as JSON.
    Column("packing", Text),
)
sparse_index(blobs.c.base_id)
blob_chunks = table(
    "blob_chunks",
    foreign_key("blob_id", "blobs", primary_key=True),
    primary_key("position", Integer),
    required("data", LargeBinary),
)

sites = id_table(
    "sites",
    required("name", String(100), unique=True),
    required("kind", String(10)),
    required("source", Text),
    foreign_key("upload_id", "blobs", nullable=True),
    # The settings as JSON, apart from those that queries need.
    required("options", Text),
    Column("max_age_hours", Integer),
    required("paused", Boolean, default=False),
    # The problem that the last alert reported, while it lasts.
    Column("trouble", String(10)),
    Column("next_run_at", UtcTime, index=True),
    Column("published_run_id", Integer),
    Column("confirmed_at", UtcTime),
    count_column("product_count"),
    required("created_at", UtcTime),
    Column("removed_at", UtcTime),
)
jobs = id_table(
    "jobs",
    required("kind", String(20)),
    foreign_key("site_id", "sites", nullable=True),
    required("argument", Text),
    required("created_at", UtcTime),
    # The lock that a running job holds. Being unique, it allows one run per site at a time.
    Column("holds", String(40), unique=True),
    Column("lease_owner", String(400)),
    Column("lease_until", UtcTime),
    Column("progress", String(200)),
    count_column("attempts"),
    # The server that the job will call, so that one slow server cannot take every worker.
    Column("host", String(300)),
    # A pushed document, which must be kept until the job has read it.
    foreign_key("blob_id", "blobs", nullable=True),
    Column("not_before", UtcTime),
    Column("announced_at", UtcTime),
    required("cancelled", Boolean, default=False),
)
runs = id_table(
    "runs",
    foreign_key("site_id", "sites", index=True),
    required("kind", String(20)),
    required("status", String(20)),
    required("started_at", UtcTime),
    Column("finished_at", UtcTime),
    # The place in the order of publishing, over all sites. Only then do the run's rows count.
    Column("sequence", BigInteger, unique=True),
    # The config hash.
    Column("recipe", String(64)),
    Column("mapping_version", Integer),
    Column("schema_version", Integer),
    *map(count_column, ("added", "changed", "removed", "unchanged", "hidden", "set_aside")),
    Column("cause", Text),
    Column("report", Text),
    Column("proposal", Text),
    required("confirms", Boolean, default=False),
    # Whether rows that were never published may still have to be cleared.
    required("left_rows", Boolean, default=True),
    Index(None, "site_id", "status", "id"),
    Index(None, "site_id", "left_rows"),
)
documents = id_table(
    "documents",
    foreign_key("site_id", "sites"),
    required("address_digest", String(64)),
    required("address", Text),
    UniqueConstraint("site_id", "address_digest"),
)
fetches = id_table(
    "fetches",
    foreign_key("run_id", "runs", index=True),
    foreign_key("document_id", "documents"),
    foreign_key("blob_id", "blobs", index=True),
    required("role", String(10)),
    Column("charset", String(60)),
    Column("etag", Text),
    Column("last_modified", Text),
    Column("downloaded_at", UtcTime),
    Column("confirmed_at", UtcTime),
    Column("final_url", Text),
)
# The blobs that each site's structure tree has learned.
learned = table(
    "learned",
    foreign_key("site_id", "sites", primary_key=True),
    foreign_key("blob_id", "blobs", primary_key=True, index=True),
)
schemas = id_table(
    "schemas",
    foreign_key("site_id", "sites"),
    required("version", Integer),
    required("created_at", UtcTime),
    required("dtd", Text),
    required("changes", Text),
    required("tree", LargeBinary),
    UniqueConstraint("site_id", "version"),
)
# The structure tree of a site's published documents alone, and a hash of which those are.
document_trees = table(
    "document_trees",
    foreign_key("site_id", "sites", primary_key=True),
    required("digest", String(64)),
    required("tree", LargeBinary),
)
mappings = id_table(
    "mappings",
    foreign_key("site_id", "sites"),
    required("version", Integer),
    required("created_at", UtcTime),
    required("origin", String(20)),
    required("body", Text),
    UniqueConstraint("site_id", "version"),
)
extractors = table(
    "extractors",
    primary_key("name", String(100)),
    primary_key("version", Integer),
    required("created_at", UtcTime),
    # Removing empties the newest version and keeps its number, which runs may have recorded.
    Column("body", Text),
    Column("examples", Text),
)
aliases = id_table(
    "aliases",
    required("field", String(20)),
    required("source_key", String(400)),
    required("source", Text),
    required("target", Text),
    required("is_pattern", Boolean, server_default=false()),
    # 0 for all sites, as databases disagree about nulls in a unique key.
    required("site_id", Integer, server_default=text("0")),
    UniqueConstraint("field", "source_key", "is_pattern", "site_id"),
)
# Suggested aliases that the admin does not want, each as a digest of its two names.
dismissed_aliases = table("dismissed_aliases", primary_key("pair", String(64)))

products = table(
    "products",
    primary_key("id", BigKey),
    foreign_key("site_id", "sites"),
    required("identity", BigInteger),
    # The key of one of the group's products. Null for a product that is in a group of its own.
    Column("group_id", BigInteger),
    # For one from another Gatherer: what all its copies share, and how many passed this one on.
    Column("origin_hash", BigInteger),
    Column("hops", Integer),
    UniqueConstraint("site_id", "identity"),
)
versions = table(
    "product_versions",
    primary_key("id", BigKey),
    required("product_id", BigKey, ForeignKey("products.id"), index=True),
    foreign_key("site_id", "sites", index=True),
    foreign_key("document_id", "documents"),
    foreign_key("opened_run", "runs", index=True),
    foreign_key("closed_run", "runs", nullable=True),
    # A dated sale is written at once as rows for before, during and after it.
    Column("valid_from", UtcTime),
    Column("valid_until", UtcTime),
    # Of the source record, and how many products that gave. Null if it must always be redone.
    Column("fingerprint", BigInteger),
    required("siblings", Integer),
    Column("shop_id", String(200), index=True),
    required("title", String(400)),
    required("title_key", key_text(60), index=True),
    Column("price_millionths", BigInteger),
    required("currency", key_text(3)),
    Column("availability", String(12)),
    Column("brand", String(200)),
    Column("brand_key", String(200)),
    Column("category", String(400)),
    Column("category_key", key_text(400), index=True),
    Column("gtin", String(14)),
    Column("mpn", String(100)),
    Column("options", String(200)),
    required("xml", Text),
    # For a product that came from another Gatherer: where it was first gathered, as JSON.
    Column("origin", Text),
    Column("seller", String(200)),
    Column("seller_key", String(200)),
    # See `store.filter_columns`.
    Column("option_values", String(1000)),
    Column("option_keys", String(1000)),
    Column("condition", String(12)),
    Column("on_sale", Boolean),
    Column("variant_hash", BigInteger),
    # What offers are compared by; see `store.offer_terms`.
    required("offer_tier", Integer, server_default=text("0")),
    Column("includes_tax", Boolean),
    Column("shipping_millionths", BigInteger),
    # How clearly the title names an accessory, which ranks below the thing itself. Null if not.
    Column("accessory", Integer),
    # The shop's own names, where an alias has replaced them.
    Column("own_brand", String(200)),
    Column("own_category", String(400)),
    Index("ix_product_versions_price", "currency", "price_millionths", "id"),
    Index("ix_product_versions_brand", "brand_key", "currency", "price_millionths", "id"),
)
sparse_index(products.c.group_id)
sparse_index(products.c.origin_hash)
sparse_index(versions.c.closed_run)
sparse_index(versions.c.valid_from)
sparse_index(versions.c.valid_until)
sparse_index(versions.c.variant_hash)
sparse_index(versions.c.seller_key, versions.c.id)
sparse_index(versions.c.gtin, versions.c.product_id)

# Documents and products that a run did not confirm; see `store.unconfirmed`.
lapses = id_table(
    "lapses",
    foreign_key("site_id", "sites"),
    # One of the two is set.
    foreign_key("document_id", "documents", nullable=True),
    Column("product_id", BigInteger),
    required("confirmed_at", UtcTime),
    Column("ended_at", UtcTime),
    Index(None, "site_id", "ended_at", "confirmed_at"),
    Index(None, "document_id", "ended_at"),
    Index(None, "product_id", "ended_at"),
)

group_changes = id_table(
    "group_changes",
    required("sequence", BigInteger, index=True),
    required("product_id", BigKey, ForeignKey("products.id")),
)
