"""The address that rates are fetched from, and when. There is none until an admin sets one."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from gatherer.config.schedules import Schedule
from gatherer.errors import InvalidError
from gatherer.run.queue import Task, enqueue
from gatherer.store import preferences
from gatherer.store.database import Database
from gatherer.store.site_sources import SiteSource, SourceKind, url_source

DEFAULT_SCHEDULE = "6h"

# Saved apart, as the admin, the scheduler and the job each write their own.
_SOURCE, _DUE, _LAST = "rates_source", "rates_due_at", "rates_last_fetch"


@dataclass(frozen=True)
class RateSource:
    """Where rates come from, and how the last fetch went."""

    source: SiteSource
    schedule: Schedule
    due_at: datetime
    tried_at: datetime | None
    fault: str | None


def rate_source(connection: Connection) -> RateSource | None:
    if not (saved := preferences.read(connection, _SOURCE)):
        return None
    last = preferences.read(connection, _LAST) or {}
    return RateSource(
        SiteSource(SourceKind.URL, saved["address"]),
        Schedule(saved["schedule"]),
        datetime.fromisoformat(preferences.read(connection, _DUE)),
        datetime.fromisoformat(last["time"]) if last else None,
        last.get("fault"),
    )


def set_rate_source(database: Database, address: str | None, schedule: str | None) -> None:
    """Save an address and a schedule, so that a fetch is due. None keeps what is saved.

    So does the address as it is shown, with its key masked.
    """
    with database.writing() as connection:
        old = rate_source(connection)
        is_kept = address is None or (old and address.strip() == str(old.source))
        source = old.source if old and is_kept else _web_source(address or "")
        every = Schedule(schedule or (old.schedule.text if old else DEFAULT_SCHEDULE))
        if every.is_adaptive:
            raise InvalidError("schedule", "Give an interval such as 6h, or a cron line.")
        preferences.write(connection, _SOURCE, {"address": source.address, "schedule": every.text})
        preferences.write(connection, _DUE, database.now().isoformat())
        if not is_kept:
            preferences.write(connection, _LAST, None)


def remove_rate_source(database: Database) -> None:
    """Stop fetching. The stored rates stay."""
    with database.writing() as connection:
        preferences.write(connection, _SOURCE, None)


def queue_due_rates(database: Database) -> None:
    now = database.now()
    with database.reading() as connection:
        found = rate_source(connection)
    if found and found.due_at <= now:
        with suppress(IntegrityError), database.writing() as connection:
            if rate_source(connection) == found:  # Or another process has been quicker.
                due_at = found.schedule.after(now, found.due_at)
                preferences.write(connection, _DUE, due_at.isoformat())
                enqueue(connection, Task.RATES, None, now)


def record_fetch(connection: Connection, now: datetime, fault: str | None) -> None:
    preferences.write(connection, _LAST, {"time": now.isoformat(), "fault": fault})


def _web_source(address: str) -> SiteSource:
    with suppress(InvalidError):
        if (source := url_source(address)).is_web and not source.lacks_key:
            return source
    raise InvalidError("address", "Give the whole address, which starts with https:// or http://.")
