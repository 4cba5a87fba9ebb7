"""Moves the fetches and visits of a site's earlier runs from their tables into archives.

A row stays in its table for as long as more than its own run needs it: a fetch that is the last
to refer to a content, an address's newest visit, and the visit that brought its current content.
"""

from collections import Counter, defaultdict
from itertools import count
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Table,
    bindparam,
    exists,
    func,
    select,
)

from gatherer.store.database import Database, Writing, in_batches
from gatherer.store.documents import archives
from gatherer.store.documents.archives import ArchiveKind
from gatherer.store.documents.fetches import ARCHIVED_FETCH_COLUMNS, content_digest
from gatherer.store.fetching.visits import ARCHIVED_VISIT_COLUMNS
from gatherer.store.runs import SUCCESSFUL, RunStatus, last_run_id
from gatherer.store.statements import sql_template
from gatherer.store.tables.core import blobs, documents, fetches, runs
from gatherer.store.tables.fetching import run_archives, visits

_MAX_RUNS = 12
"""Per call, so that one run does not archive the whole backlog of an older release."""

_MIN_FETCHES = 10
"""Fewer wait for a later run, as each call has a fixed cost."""


def archive_runs(database: Database, writing: Writing, site_id: int) -> None:
    """Archive the runs before the site's last successful one. The caller holds the site's lease."""
    with database.reading() as connection:
        if len(_recent_fetches(site=site_id, limit=_MIN_FETCHES).rows(connection)) < _MIN_FETCHES:
            return
        last_good = last_run_id(connection, site_id, *SUCCESSFUL)
        held = last_run_id(connection, site_id, RunStatus.HELD)
    if not last_good:
        return
    before = min(last_good, held or last_good)
    for table, kind in ((fetches, ArchiveKind.FETCHES), (visits, ArchiveKind.VISITS)):
        waiting = select(runs.c.id).where(
            runs.c.site_id == site_id,
            runs.c.id > _last_archived(site_id, kind),
            runs.c.id < before,
            exists().where(table.c.run_id == runs.c.id),
            ~_is_archived(runs.c.id, kind),
        )
        for run_id in database.scalars(waiting.order_by(runs.c.id).limit(_MAX_RUNS)):
            with writing() as connection:
                _write_archive(connection, table, site_id=site_id, run_id=run_id, kind=kind.value)
                if table is fetches:
                    _strip_fetches(connection, run_id, last_good)
    _delete_archived_fetches(database, writing, site_id, last_good)
    _delete_archived_visits(database, writing, site_id, last_good)


def _last_archived(site_id: Any, kind: ArchiveKind) -> ColumnElement[int]:
    """The id of the site's newest run with an archive. They are written in order."""
    own = select(run_archives.c.run_id).filter_by(site_id=site_id, kind=kind.value, part=0)
    return func.coalesce(own.order_by(run_archives.c.id.desc()).limit(1).scalar_subquery(), 0)


@sql_template
def _recent_fetches(*, site: Any, limit: Any) -> Select[Any]:
    recent = runs.c.site_id == site, runs.c.id > _last_archived(site, ArchiveKind.FETCHES)
    return select(fetches.c.run_id).join(runs).where(*recent).limit(limit)


def _write_archive(connection: Connection, table: Table, **columns: Any) -> None:
    # Locks the run, so that pruning does not remove its list while that is being copied.
    run = runs.update().filter_by(id=columns["run_id"]).values(kind=runs.c.kind)
    run_start = connection.execute(run.returning(runs.c.started_at)).scalar_one()
    if table is fetches:
        columns["digest"] = content_digest(connection, columns["run_id"])
    names = ARCHIVED_FETCH_COLUMNS if table is fetches else ARCHIVED_VISIT_COLUMNS
    own = select(table.c.id.label("key"), *table.c[names]).filter_by(run_id=columns["run_id"])
    own, last = own.order_by(table.c.id).limit(archives.ROWS_PER_PART), 0
    for part in count():
        if not (rows := connection.execute(own.where(table.c.id > last)).all()):
            return
        newest = max(row.started_at for row in rows) if table is visits else run_start
        archives.add_part(connection, [r[1:] for r in rows], part=part, newest_at=newest, **columns)
        last = rows[-1].key


def _strip_fetches(connection: Connection, run_id: int, last_good: int) -> None:
    """Reduce the rows that will stay to their references. The archive has the other columns.

    They are inserted anew, as SQLite does not reuse the space that an update frees within a page.
    """
    f, names = fetches.c, ("run_id", "document_id", "blob_id", "role")
    last = connection.scalar(select(func.max(f.id)).filter_by(run_id=run_id))
    staying = (f.run_id == run_id) & (f.id <= (last or 0)) & ~_has_blob_of_run(last_good)
    connection.execute(fetches.insert().from_select(names, select(*f[names]).where(staying)))
    connection.execute(fetches.delete().where(staying))


def _is_archived(run_id: Any, kind: ArchiveKind) -> Any:
    return exists().where(run_archives.c.run_id == run_id, run_archives.c.kind == kind.value)


def _has_blob_of_run(run_id: int) -> Any:
    other = fetches.alias()
    return fetches.c.blob_id.in_(select(other.c.blob_id).where(other.c.run_id == run_id))


def _delete_archived_fetches(
    database: Database, writing: Writing, site_id: int, last_good: int
) -> None:
    """Delete those whose blobs the last successful run's own rows keep from being pruned."""
    redundant = select(fetches.c.id).where(
        _has_blob_of_run(last_good),
        exists().where(runs.c.id == fetches.c.run_id, runs.c.site_id == site_id),
        _is_archived(fetches.c.run_id, ArchiveKind.FETCHES),
    )
    for batch in in_batches(database.scalars(redundant)):
        with writing() as connection:
            connection.execute(fetches.delete().where(fetches.c.id.in_(batch)))


def _delete_archived_visits(
    database: Database, writing: Writing, site_id: int, last_good: int
) -> None:
    """Each download that stays gets a count of the later answers that are deleted."""
    v = visits.c
    current = select(documents.c.address_digest, blobs.c.digest)
    current = current.select_from(fetches.join(documents).join(blobs))
    current = current.where(fetches.c.run_id == last_good)
    error_length = func.length(v.fault).label("fault")
    archived = select(v.id, v.address_digest, error_length).where(
        v.site_id == site_id, _is_archived(v.run_id, ArchiveKind.VISITS)
    )
    newest = select(v.address_digest, v.digest, func.max(v.id))
    newest = newest.where(v.site_id == site_id, v.run_id <= last_good)
    with database.reading() as connection:
        contents = set(map(tuple, connection.execute(current)))
        last: dict[str, int] = {}
        downloads = defaultdict(list)
        for address, digest, key in connection.execute(newest.group_by(v.address_digest, v.digest)):
            last[address] = max(key, last.get(address, 0))
            if (address, digest) in contents:
                downloads[address].append(key)
        redundant = [
            row
            for row in connection.execute(archived)
            if row.id != last[row.address_digest] and row.id not in downloads[row.address_digest]
        ]
    counted = func.coalesce(v.archived_answers, 0) + bindparam("more")
    add = visits.update().where(v.id == bindparam("key")).values(archived_answers=counted)
    for batch in in_batches(redundant):
        answers = Counter(
            key
            for row in batch
            for key in downloads[row.address_digest]
            if key < row.id and row.fault is None
        )
        with writing() as connection:
            if answers:
                connection.execute(add, [{"key": key, "more": n} for key, n in answers.items()])
            connection.execute(visits.delete().where(v.id.in_([row.id for row in batch])))
