"""The tables of change tracking. They have no foreign key to blobs, which retention may delete."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, String, Text

from gatherer.store.tables.columns import (
    BigKey,
    UtcTime,
    foreign_key,
    id_table,
    primary_key,
    required,
    sparse_index,
    table,
)

document_states = table(
    "document_states",
    foreign_key("document_id", "documents", primary_key=True),
    foreign_key("site_id", "sites"),
    # The copy last seen. It may differ from the newest version in what counts as no change.
    required("blob_id", Integer),
    Column("charset", String(60)),
    required("size", BigInteger),
    required("role", String(10)),
    # Whether a program makes it on request, as far as its address and headers tell.
    required("dynamic", Boolean),
    required("first_seen_at", UtcTime),
    required("checked_at", UtcTime),
    # When its newest version that is not `ignored` was first seen.
    required("changed_at", UtcTime),
    Column("gone_at", UtcTime),
    required("evidence", Text),
    # Changes per day. Null until it has been fetched twice.
    Column("rate", Double),
    # Null unless its site has an adaptive schedule.
    Column("next_fetch_at", UtcTime),
    Column("interval_days", Double),
    Index("ix_document_states_due", "site_id", "next_fetch_at"),
)
document_versions = id_table(
    "document_versions",
    foreign_key("document_id", "documents"),
    foreign_key("site_id", "sites"),
    foreign_key("run_id", "runs", index=True),
    # From 1, for each document.
    required("ordinal", Integer),
    required("seen_at", UtcTime),
    required("blob_id", Integer),
    Column("charset", String(60)),
    required("size", BigInteger),
    # How it differs from the copy before. Null for the first, or if they could not be compared.
    Column("counts", Text),
    Column("excerpt", Text),
    # Its first edits, as JSON.
    Column("summary", Text),
    # True or null: later ignore rules cover all of the change; the rules have changed since.
    Column("ignored", Boolean),
    Column("outdated", Boolean),
    # A document's changes in a period are counted from this alone.
    Index("ix_document_versions_own", "document_id", "seen_at", "ordinal"),
    Index("ix_document_versions_seen", "site_id", "seen_at"),
    id_type=BigKey,
)
sparse_index(document_versions.c.outdated, document_versions.c.site_id)
document_absences = table(
    "document_absences",
    # A row is written when a document that was gone comes back.
    foreign_key("document_id", "documents", primary_key=True),
    primary_key("gone_at", UtcTime),
    required("back_at", UtcTime),
)
run_counts = table(
    "run_counts",
    foreign_key("run_id", "runs", primary_key=True),
    foreign_key("site_id", "sites"),
    required("finished_at", UtcTime),
    *(required(name, Integer) for name in ("fetched", "failed", "found", "gone")),
    # The fetched documents' sizes, summed.
    required("total_size", BigInteger),
    Index("ix_run_counts_finished", "site_id", "finished_at"),
)
