"""The tables of fetching. None has a foreign key to rows that retention or a job deletes."""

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
)

from gatherer.store.tables.columns import BigKey, UtcTime, id_table, primary_key, required, table

hosts = table(
    "hosts",
    primary_key("name", String(300)),
    required("next_at", UtcTime),
    # What the server asked for with Retry-After.
    Column("held_until", UtcTime),
)
robots_files = table(
    "robots_files",
    # Per site, because what a server answers may depend on the site's credentials or proxy.
    primary_key("site_id", Integer),
    primary_key("origin", String(320)),
    required("read_at", UtcTime),
    Column("body", LargeBinary),
)
visits = id_table(
    "visits",
    required("site_id", Integer),
    required("run_id", Integer),
    required("address_digest", String(64)),
    required("address", Text),
    required("started_at", UtcTime, index=True),
    required("milliseconds", Integer),
    Column("status", Integer),
    required("headers", Text),
    required("redirects", Text),
    Column("peer", String(64)),
    Column("digest", String(64)),
    Column("size", BigInteger),
    Column("fault", Text),
    # How many later answers from the address are kept only in `run_archives`.
    Column("archived_answers", Integer),
    Index("ix_visits_run", "run_id", "id"),
    Index("ix_visits_address", "site_id", "address_digest", "id"),
    id_type=BigKey,
)
link_sets = id_table(
    "link_sets",
    required("blob_id", Integer),
    # A digest of the address that relative links were resolved against.
    required("base_digest", String(64)),
    required("role", String(10)),
    # A set with a base has that one's links, or else `packed`, which is compressed against them.
    # One with neither has rows in `links`.
    Column("base_id", BigInteger, index=True),
    Column("packed", LargeBinary),
    UniqueConstraint("blob_id", "base_digest"),
    id_type=BigKey,
)
links = table(
    "links",
    Column("set_id", BigKey, ForeignKey("link_sets.id"), primary_key=True),
    primary_key("position", Integer),
    required("target", Text),
    required("host", String(300)),
    required("kind", String(10)),
    Column("anchor", String(200)),
    required("nofollow", Boolean),
)
# What was read from the current version of each page, as compressed JSON.
page_readings = id_table(
    "page_readings",
    required("site_id", Integer),
    required("blob_id", Integer),
    required("kind", String(10)),
    required("address_hash", BigInteger),
    required("inputs", String(32)),
    required("data", LargeBinary),
    Index("ix_page_readings_page", "site_id", "blob_id", "address_hash"),
    id_type=BigKey,
)
# The pages that a job's crawl has finished. Those still waiting follow from their links.
frontier = id_table(
    "frontier",
    required("site_id", Integer, index=True),
    required("job_id", Integer),
    Column("blob_id", Integer, index=True),
    required("finished_at", UtcTime),
    required("page", Text),
    id_type=BigKey,
)
# The fetches and visits of earlier runs, compressed, in parts.
run_archives = id_table(
    "run_archives",
    required("site_id", Integer),
    # Null once it is pruned, and kept only as the base of others.
    Column("run_id", Integer),
    required("kind", String(10)),
    required("part", Integer),
    Column("base_id", BigInteger, index=True),
    required("entries", Integer),
    required("newest_at", UtcTime),
    # For fetches: equal for two runs that saw the same documents.
    Column("digest", String(64)),
    required("data", LargeBinary),
    Index("ix_run_archives_run", "run_id", "kind", "part"),
    Index("ix_run_archives_site", "site_id", "kind", "part", "id"),
    id_type=BigKey,
)
site_sizes = id_table(
    "site_sizes",
    required("site_id", Integer, index=True),
    required("measured_at", UtcTime),
    *(required(name, BigInteger) for name in ("documents", "products", "records")),
    id_type=BigKey,
)
