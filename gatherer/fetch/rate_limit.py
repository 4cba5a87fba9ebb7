"""Limits the rate of requests to each host, across all workers."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from gatherer.fetch.errors import ServerBusyError
from gatherer.fetch.timeouts import CancelToken, Timeouts
from gatherer.store.database import Database, Writing
from gatherer.store.statements import sql_template
from gatherer.store.tables.fetching import hosts
from mapper.values.dates import to_utc

_MAX_HOLD_SECONDS = 24 * 3600
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


@sql_template
def _host_named(*, name: Any) -> Any:
    return select(hosts).where(hosts.c.name == name)


class RateLimiter:
    """Spaces requests through the database. A host is a name and a port."""

    def __init__(
        self, database: Database, writing: Writing, timeouts: Timeouts, cancel: CancelToken
    ) -> None:
        self._database, self._writing = database, writing
        self._timeouts, self._cancel = timeouts, cancel
        self._waited_until: dict[str, datetime] = {}

    def wait(self, host: str, delay: float) -> None:
        """Block until a request may be sent, and keep the next one `delay` seconds away."""
        while True:
            self._cancel.check()
            with self._database.reading() as connection:
                row = next(iter(_host_named(name=host).rows(connection)), None)
            if row and row.held_until and row.held_until != self._waited_until.get(host):
                self._cancel.sleep(self._seconds_until(host, row.held_until))
                self._waited_until[host] = row.held_until
            elif row and (remaining := (row.next_at - _real_time()).total_seconds()) > 0:
                self._cancel.sleep(remaining)
            elif not delay:
                return
            elif row is None:
                self._add_host(host)
            elif self._claim_request(host, timedelta(seconds=delay)):
                return

    def hold(self, host: str, seconds: float) -> None:
        """Pause all workers' requests to a host. Raises ServerBusyError for a long pause."""
        until = self._database.now() + timedelta(seconds=min(seconds, _MAX_HOLD_SECONDS))
        self._add_host(host)
        shorter = hosts.c.held_until.is_(None) | (hosts.c.held_until < until)
        extend = hosts.update().where(hosts.c.name == host, shorter).values(held_until=until)
        with self._writing() as connection:
            connection.execute(extend)
        self._seconds_until(host, until)

    def _claim_request(self, host: str, delay: timedelta) -> bool:
        """False if its time has not come, or if another worker was quicker."""
        with self._writing() as connection:
            now = _real_time()
            due = hosts.update().where(hosts.c.name == host, hosts.c.next_at <= now)
            return bool(connection.execute(due.values(next_at=now + delay)).rowcount)

    def _seconds_until(self, host: str, until: datetime) -> float:
        seconds = (until - self._database.now()).total_seconds()
        if seconds > self._timeouts.max_hold_seconds:
            raise ServerBusyError(
                f"the server at {host} answered 429 or 503 with Retry-After, asking not to be "
                f"called before {until:%Y-%m-%d %H:%M:%S} UTC. Gather the site after that."
            )
        return seconds

    def _add_host(self, host: str) -> None:
        with suppress(IntegrityError), self._writing() as connection:
            connection.execute(hosts.insert().values(name=host, next_at=_LONG_AGO))


def retry_after(value: str, date: str) -> float | None:
    """The seconds that a Retry-After header asks for. A time counts from the server's `date`."""
    if value.isascii() and value.strip().isdecimal():
        return float(value)
    until = _parse_date(value)
    return max((until - (_parse_date(date) or _real_time())).total_seconds(), 0) if until else None


def _parse_date(text: str) -> datetime | None:
    try:
        return to_utc(parsedate_to_datetime(text))
    except (ValueError, OverflowError):
        return None


def _real_time() -> datetime:
    """The wall clock. Sleeping moves it, unlike the database's clock in tests."""
    return datetime.now(UTC)
