"""Queues the job that checks watches. This is all that a run does for them."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Select, or_, select, true
from sqlalchemy.exc import IntegrityError

from gatherer.run.queue import Task, enqueue
from gatherer.store import preferences
from gatherer.store.database import Database
from gatherer.store.statements import sql_template
from gatherer.store.tables.alerts import watches
from gatherer.store.tables.core import products

CHECK_INTERVAL = timedelta(hours=1)
"""Exchange rates and age limits change the price that counts with no run."""

_NEXT_CHECK = "watches_due_at"


def any_watch(database: Database) -> bool:
    return database.scalar(select(watches.c.id).limit(1)) is not None


def queue_check_after_run(connection: Connection, site_id: int, now: datetime) -> None:
    """Queue a check if the site has a watched product, or if any group is watched."""
    if _any_watch_on(site=site_id).scalar(connection):
        enqueue(connection, Task.WATCH, None, now)


@sql_template
def _any_watch_on(*, site: Any) -> Select[Any]:
    concerned = or_(watches.c.whole_group == true(), products.c.site_id + 0 == site)
    return select(watches.c.id).join(products).where(concerned).limit(1)


def queue_due_check(database: Database) -> None:
    now = database.now()
    with database.reading() as connection:
        due = preferences.read(connection, _NEXT_CHECK)
    if due and datetime.fromisoformat(due) <= now:
        with suppress(IntegrityError), database.writing() as connection:
            set_next_check(connection, now + CHECK_INTERVAL)
            enqueue(connection, Task.WATCH, None, now)


def set_next_check(connection: Connection, time: datetime | None) -> None:
    preferences.write(connection, _NEXT_CHECK, time and time.isoformat())
