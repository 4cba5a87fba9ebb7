"""Prunes old runs' lists of documents, and then the blobs that nothing refers to."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, and_, exists, func, select

from gatherer.errors import StorageError
from gatherer.store.blob_storage.blobs import detach_from_base
from gatherer.store.database import Database, Writing, batches_by_weight, in_batches
from gatherer.store.documents import archives
from gatherer.store.documents.fetches import content_digest
from gatherer.store.runs import SUCCESSFUL, RunStatus, last_run_id
from gatherer.store.tables.changes import document_states, document_versions
from gatherer.store.tables.columns import metadata
from gatherer.store.tables.core import blob_chunks, blobs, fetches, jobs, learned, runs, sites
from gatherer.store.tables.fetching import frontier, run_archives

_FETCHES_PER_TRANSACTION = 5000
_UNREAD_LIFETIME = timedelta(days=1)
_ARCHIVED = run_archives.c.kind == archives.ArchiveKind.FETCHES.value
_UNSETTLED = (RunStatus.RUNNING, RunStatus.HELD, RunStatus.ACCEPTED)


def prune_fetches(database: Database, writing: Writing, before: datetime | None) -> int:
    """Delete the document lists of old runs and of repeats. A run keeps all of its list or none."""
    removed = 0
    for site_id in database.scalars(select(sites.c.id)):
        prunable = _prunable_runs(database, site_id, before)
        for batch in batches_by_weight(prunable, _FETCHES_PER_TRANSACTION):
            with writing() as connection:
                removed += _delete_fetches(connection, batch)
    return removed


def abandon_unused_blobs(
    database: Database, writing: Writing, before: datetime | None
) -> tuple[int, int]:
    """Mark old, unused blobs as abandoned. Returns their number and their unpacked size.

    Where documents are kept for ever, only what no run has read goes, such as a previewed upload.
    """
    is_unused = _is_unused() if before else _is_unused() & _was_never_read()
    before = before or database.now() - _UNREAD_LIFETIME
    with database.reading() as connection:
        # A run refers to what it collects only once it has collected everything.
        busy = connection.scalar(
            select(func.min(jobs.c.created_at)).where(jobs.c.holds.is_not(None))
        )
        prunable = (
            (blobs.c.touched_at < min(before, busy or before))
            & blobs.c.digest.is_not(None)
            & is_unused
        )
        found = connection.scalars(select(blobs.c.id).where(prunable)).all()
    count = size = 0
    for batch in in_batches(found):
        with writing() as connection:
            # Tested again, as a run may just have reused one. With no digest, no run can find it.
            abandon = blobs.update().where(blobs.c.id.in_(batch), prunable).values(digest=None)
            connection.execute(abandon)
            marked = select(blobs.c.size).where(blobs.c.id.in_(batch), blobs.c.digest.is_(None))
            sizes = connection.scalars(marked).all()
        count, size = count + len(sizes), size + sum(sizes)
    return count, size


def release_bases(database: Database, check_stopped: Callable[[], None]) -> None:
    """Detach a blob from its base if it alone keeps a chain of pruned blobs from deletion.

    A chain that several blobs share stays, as it is smaller than a whole copy of each.
    """
    base = blobs.alias()
    links = select(blobs.c.id, blobs.c.base_id)
    on_pruned = links.join_from(blobs, base, base.c.id == blobs.c.base_id).where(
        base.c.digest.is_(None), blobs.c.digest.is_not(None)
    )
    with database.reading(frozen=True) as connection:
        pruned = dict(connection.execute(links.where(blobs.c.digest.is_(None))).all())
        dependants = connection.execute(on_pruned).all()
    by_root = defaultdict(list)
    for blob_id, root in dependants:
        while pruned[root] in pruned:
            root = pruned[root]
        by_root[root].append(blob_id)
    for root, (blob_id, *others) in by_root.items():
        if not others and pruned[root] is None:
            with suppress(StorageError):  # On a full disk, the rest of the pruning matters more.
                for _ in detach_from_base(database, blob_id):
                    check_stopped()


def _delete_fetches(connection: Connection, run_ids: list[int]) -> int:
    """Returns how many documents the runs listed."""
    # Locks the runs, so that none is being archived meanwhile.
    connection.execute(runs.update().where(runs.c.id.in_(run_ids)).values(kind=runs.c.kind))
    archived = _ARCHIVED & run_archives.c.run_id.in_(run_ids)
    listed = fetches.c.run_id.in_(run_ids)
    unarchived = listed & fetches.c.run_id.not_in(select(run_archives.c.run_id).where(archived))
    count = connection.execute(fetches.delete().where(unarchived)).rowcount
    connection.execute(fetches.delete().where(listed))
    return count + archives.delete_archives(connection, archived)


def _is_unused() -> ColumnElement[bool]:
    """SQL condition: no foreign key refers to the blob, apart from its chunks and `learned`."""
    dependants = {frontier.c.blob_id} | {
        key.parent
        for table in metadata.tables.values()
        for key in table.foreign_keys
        if key.references(blobs) and table not in (blob_chunks, learned)
    }
    return and_(*(~exists().where(column == blobs.c.id) for column in sorted(dependants, key=str)))


def _was_never_read() -> ColumnElement[bool]:
    readers = learned, document_states, document_versions
    return and_(*(blobs.c.id.not_in(select(table.c.blob_id)) for table in readers))


def _prunable_runs(database: Database, site_id: int, before: datetime | None) -> dict[int, int]:
    own = runs.c.site_id == site_id
    count = select(func.count()).where(fetches.c.run_id == runs.c.id).scalar_subquery()
    archived = _ARCHIVED & (run_archives.c.run_id == runs.c.id)
    digest = select(func.max(run_archives.c.digest)).where(archived).scalar_subquery()
    listed = select(runs.c.id, runs.c.status, runs.c.finished_at, count.label("documents"))
    has_list = exists().where(fetches.c.run_id == runs.c.id) | exists().where(archived)
    listed = listed.add_columns(digest.label("digest")).where(own, has_list)
    with database.reading() as connection:
        last_good = last_run_id(connection, site_id, *SUCCESSFUL)
        rows = connection.execute(listed.order_by(runs.c.id)).all()
    # Runs that ended while this was being read come after `last_good`, so they are in use too.
    in_use = {r.id for r in rows if r.id >= last_good and r.status in (*SUCCESSFUL, *_UNSETTLED)}
    in_use |= {r.id for r in rows if r.status in (RunStatus.RUNNING, RunStatus.HELD)}
    old = {r.id for r in rows if before and r.id not in in_use and r.finished_at < before}
    by_content = defaultdict(list)
    for row in rows:
        if row.id not in old and row.status != RunStatus.RUNNING:
            by_content[row.digest or _run_digest(database, row.id)].append(row)
    # The first and the last to see the same documents stay, and so show how long they were current.
    repeats = {
        r.id for same in by_content.values() for r in same[1:-1] if r.status != RunStatus.PUBLISHED
    }
    prunable = old | (repeats - in_use)
    return {row.id: row.documents for row in rows if row.id in prunable}


def _run_digest(database: Database, run_id: int) -> str:
    archived = select(run_archives.c.digest).where(_ARCHIVED, run_archives.c.run_id == run_id)
    with database.reading() as connection:
        of_rows = content_digest(connection, run_id)  # They are partial if it was just archived.
        return connection.scalar(archived.limit(1)) or of_rows
