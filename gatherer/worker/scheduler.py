"""Queues the jobs that are due. Any number of processes may do so, and each is queued once."""

from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import func, select, true
from sqlalchemy.exc import IntegrityError

from gatherer.catalog.groups.index_state import indexed_sequence
from gatherer.changes.adaptive.budget import budget_use
from gatherer.errors import StorageError
from gatherer.run.queue import Task, enqueue
from gatherer.store import preferences
from gatherer.store.database import Database
from gatherer.store.history import counter_value
from gatherer.store.sites import site_with_id
from gatherer.store.tables.core import jobs, sites
from gatherer.store.tables.views import view_sources

_SEEN = "worker_seen_at"
_PRUNED = "prune_queued_at"
_PLANNED = "plan_queued_at"
_PLACED = "places_queued_for"
_HEARTBEAT_INTERVAL = timedelta(seconds=5)
_WORKER_TIMEOUT = timedelta(seconds=20)


def queue_due_sites(database: Database) -> None:
    """Queue a gather for each site whose time has come, unless one is waiting or under way."""
    now = database.now()
    due = select(sites.c.id).where(sites.c.next_run_at <= now).filter_by(paused=False)
    with database.reading() as connection:
        ids = connection.scalars(due.order_by(sites.c.next_run_at))
        found = [site_with_id(connection, site_id) for site_id in ids.all()]
    for site in found:
        if not (site.settings.schedule and site.next_run_at and site.next_run_at <= now):
            continue
        if site.settings.is_adaptive:  # The run will set a better time, unless it is cancelled.
            next_run_at = now + site.settings.pace.shortest
        else:
            next_run_at = site.settings.schedule.after(now, site.next_run_at)
        if_unchanged = sites.update().filter_by(id=site.id, next_run_at=site.next_run_at)
        gathers = select(jobs.c.id).filter_by(site_id=site.id, kind=Task.GATHER.value)
        with database.writing() as connection:
            moved = connection.execute(if_unchanged.values(next_run_at=next_run_at)).rowcount
            if moved and not site.parameters and not connection.execute(gathers).first():
                host = site.source.host
                enqueue(connection, Task.GATHER, site.id, now, host=host, scheduled=True)


def queue_due_views(database: Database) -> None:
    """Queue a refresh of each view's sources that are due, or whose documents have changed."""
    c = view_sources.c
    live = select(view_sources).join(sites).filter_by(paused=False, removed_at=None)
    due = (c.next_run_at <= database.now()) | (c.watched == true())
    rows = database.rows(live.where(due))
    if rows:
        from gatherer.views.scheduler import queue_sources

        queue_sources(database, list(rows))


def queue_pruning(database: Database) -> None:
    if _touch(database, _PRUNED, timedelta(days=1)):
        with database.writing() as connection:
            enqueue(connection, Task.PRUNE, None, database.now())


def queue_planning(database: Database) -> None:
    if _touch(database, _PLANNED, timedelta(days=1)) and budget_use(database).documents:
        with database.writing() as connection:
            enqueue(connection, Task.PLAN, None, database.now())


def queue_places_update(database: Database) -> None:
    """Queue the update of places, if a run has succeeded since that was last done.

    No run queues it, so none can be slowed or failed by it.
    """
    with database.reading() as connection:
        published = counter_value(connection, "sequence")
        mark = f"{published} {connection.scalar(select(func.max(sites.c.confirmed_at)))}"
        due = published and preferences.read(connection, _PLACED) != mark
    if due:
        with suppress(IntegrityError), database.writing() as connection:
            preferences.write(connection, _PLACED, mark)
            enqueue(connection, Task.PLACE, None, database.now())


def queue_indexing(database: Database) -> None:
    """Queue a grouping if stored products have no match index, as after an upgrade."""
    with database.reading() as connection:
        selling = select(sites.c.id).where(sites.c.product_count > 0).limit(1)
        due = indexed_sequence(connection) is None and connection.scalar(selling)
    if due:
        with database.writing() as connection:
            enqueue(connection, Task.GROUP, None, database.now())


def record_worker_alive(database: Database) -> None:
    _touch(database, _SEEN, _HEARTBEAT_INTERVAL)


def record_worker_stopped(database: Database) -> None:
    """Expire the heartbeat. Any other worker soon renews it."""
    with suppress(IntegrityError, StorageError), database.writing() as connection:
        preferences.write(connection, _SEEN, (database.now() - _WORKER_TIMEOUT).isoformat())


def worker_seen_at(database: Database) -> datetime | None:
    return _saved_time(database, _SEEN)


def has_worker(database: Database) -> bool:
    seen = worker_seen_at(database)
    return seen is not None and database.now() - seen < _WORKER_TIMEOUT


def _saved_time(database: Database, name: str) -> datetime | None:
    with database.reading() as connection:
        saved = preferences.read(connection, name)
    return datetime.fromisoformat(saved) if saved else None


def _touch(database: Database, name: str, every: timedelta) -> bool:
    """Save the time under a name, unless the last is less than `every` old. True if saved."""
    now, last = database.now(), _saved_time(database, name)
    if last is None or abs(now - last) >= every:
        with suppress(IntegrityError):  # Another process did so at the same moment.
            with database.writing() as connection:
                preferences.write(connection, name, now.isoformat())
            return True
    return False
