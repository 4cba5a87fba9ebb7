"""The prune job: deletes what is past its retention, in short transactions, beside any runs."""

from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from sqlalchemy import Connection, func, select

from dtd import limits
from dtd.wording import plural
from gatherer.catalog.versions import prune_versions
from gatherer.changes.pruning import HELD_SAMPLES_LIFETIME, prune_changes, prune_held_samples
from gatherer.run.leases import Lease
from gatherer.store import preferences
from gatherer.store.blob_storage.blobs import delete_abandoned
from gatherer.store.database import BATCH_SIZE, repeat_in_transactions
from gatherer.store.disk_usage import record_size
from gatherer.store.documents.pruning import abandon_unused_blobs, prune_fetches, release_bases
from gatherer.store.fetching.readings import prune_readings
from gatherer.store.fetching.visits import prune_visits
from gatherer.store.history import counter_value, record_pruned, sequence_at
from gatherer.store.preferences import MAX_DAYS, retention
from gatherer.store.tables.core import group_changes, sites, versions
from gatherer.store.text_index.maintenance import compact_text_index, prune_vocabulary
from gatherer.store.unconfirmed_offers import prune_unconfirmed
from gatherer.tables.registry import drop_unpublished, prune_rows

_WORDS_PRUNED = "words_pruned_after"
"""How many versions had ever been deleted when the vocabulary was last pruned."""


@dataclass
class Pruned:
    """What was removed."""

    documents: int = 0
    document_bytes: int = 0
    """Their size before compression."""
    fetches: int = 0
    versions: int = 0
    rows: int = 0
    document_versions: int = 0
    group_changes: int = 0
    visits: int = 0

    def __str__(self) -> str:
        size = f" ({limits.format_size(self.document_bytes)})"
        counts = (
            (self.documents, "raw document", size),
            (self.fetches, "mention", " of a document in a run"),
            (self.versions, "product version", ""),
            (self.rows, "version", " of a table's row"),
            (self.document_versions, "version", " of a document"),
            (self.group_changes, "group change", ""),
            (self.visits, "record", " of requests and links"),
        )
        parts = [plural(n, name) + more for n, name, more in counts if n]
        return f"Removed {', '.join(parts) or 'nothing'}."


def prune_and_record(lease: Lease) -> None:
    """The daily job. It keeps a summary for the admin."""
    pruned = str(prune(lease))
    with lease.writing() as connection:
        preferences.write(connection, preferences.LAST_PRUNED, pruned)


def prune(lease: Lease) -> Pruned:
    """Apply the retention settings. It can be stopped at any point and done again."""
    kept, now, pruned = retention(lease.database), lease.database.now(), Pruned()
    repeat = partial(repeat_in_transactions, lease.writing)
    if kept.history_days:
        lease.progress = "Pruning history"
        start = now - timedelta(days=kept.history_days)
        with lease.database.reading() as connection:
            oldest = sequence_at(connection, start)
        pruned.document_versions = prune_changes(lease, start)
        pruned.versions = prune_versions(lease, oldest)
        pruned.rows = prune_rows(lease, oldest)
        pruned.group_changes = repeat(partial(_prune_group_changes, oldest=oldest))
        repeat(partial(prune_unconfirmed, before=start))
    repeat(partial(prune_held_samples, before=now - HELD_SAMPLES_LIFETIME))
    _prune_words(lease)
    lease.progress = "Pruning documents"
    before = now - timedelta(days=kept.documents_days) if kept.documents_days else None
    pruned.fetches = prune_fetches(lease.database, lease.writing, before)
    pruned.documents, pruned.document_bytes = abandon_unused_blobs(
        lease.database, lease.writing, before
    )
    delete_abandoned(lease.database)
    release_bases(lease.database, lease.check)
    delete_abandoned(lease.database)
    drop_unpublished(lease)
    lease.progress = "Pruning visits"
    # Even if visits are kept for ever, the links of pruned documents go.
    before = now - timedelta(days=kept.visits_days or MAX_DAYS)
    pruned.visits = repeat(partial(prune_visits, before=before))
    repeat(prune_readings)
    lease.progress = "Compacting the search index"
    compact_text_index(lease.writing)
    lease.progress = "Measuring sites"
    site_ids = lease.database.scalars(select(sites.c.id))
    for site_id in site_ids:
        record_size(lease.database, lease.writing, site_id, always=True)
    return pruned


def _prune_words(lease: Lease) -> None:
    """Checking every word is slow, and only the deletion of a version leaves one unused."""
    with lease.database.reading(frozen=True) as connection:
        stored = connection.execute(select(func.count()).select_from(versions)).scalar_one()
        deleted = counter_value(connection, "versions") - stored
        if deleted == (preferences.read(connection, _WORDS_PRUNED) or 0):
            return
    prune_vocabulary(lease.writing)
    with lease.writing() as connection:
        preferences.write(connection, _WORDS_PRUNED, deleted)


def _prune_group_changes(connection: Connection, oldest: int) -> int:
    c = group_changes.c
    old = select(c.id, c.sequence).where(c.sequence <= oldest).order_by(c.sequence)
    rows = connection.execute(old.limit(BATCH_SIZE)).all()
    if rows:
        record_pruned(connection, "groups_pruned", rows[-1].sequence)
        connection.execute(group_changes.delete().where(c.id.in_([row.id for row in rows])))
    return len(rows)
