"""Stored exchange rates, and which of them apply at a time.

Rows are never changed. An import adds a row for each day that it adds to or corrects, under a new
edition number, so a cursor that names an edition keeps its rates.
"""

import json
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from operator import le
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, func, select

from gatherer.catalog.rates.exchange import Rate, Rates
from gatherer.store.conditions import compares
from gatherer.store.database import reserve_numbers
from gatherer.store.history import counter_value
from gatherer.store.statements import Condition, sql_template
from gatherer.store.tables.prices import exchange_rates

DailyRates = Mapping[date, Mapping[str, Decimal]]

DROPPED_AFTER = timedelta(days=7)
"""A currency that has been missing for this long from the newest rates is no longer quoted."""
EXPIRED_AFTER = timedelta(days=30)
"""How long the newest rates are used, from their day or from their import."""

_c = exchange_rates.c
_COUNTER = "rates"


class _Day(NamedTuple):
    start: datetime
    imported_at: datetime
    rates: Mapping[str, Decimal]

    def covers(self, moment: datetime) -> bool:
        starts = self.start, self.imported_at
        return any(start <= moment < start + EXPIRED_AFTER for start in starts)


@dataclass(frozen=True)
class RateHistory:
    """The rates of a period."""

    days: list[_Day]
    edition: int

    def at(self, moment: datetime) -> Rates:
        end = bisect_right(self.days, moment, key=lambda day: day.start)
        found: dict[str, Rate] = {}
        if end and (newest := self.days[end - 1]).covers(moment):
            for day in reversed(self.days[max(end - DROPPED_AFTER.days, 0) : end]):
                if newest.start - day.start < DROPPED_AFTER:
                    quoted = day.start.date()
                    found |= {c: Rate(n, quoted) for c, n in day.rates.items() if c not in found}
        return Rates(found, self.edition)

    def changes(self) -> set[datetime]:
        """The times at which `at` may start to give other rates."""
        starts = {start for day in self.days for start in (day.start, day.imported_at)}
        return starts | {start + EXPIRED_AFTER for start in starts}


def rate_history(
    connection: Connection, since: datetime, until: datetime, edition: int | None = None
) -> RateHistory:
    """The rates of a period, as the latest or an earlier import left them."""
    if edition is None:
        edition = counter_value(connection, _COUNTER)
    if not edition:
        return RateHistory([], edition)
    first = _last_day(edition=edition, until=since).scalar(connection) or since
    period = _between(first=first - DROPPED_AFTER, last=until)
    known = compares(_c.edition, le, value=edition)
    return RateHistory(_days(connection, known, period), edition)


@sql_template
def _last_day(*, edition: Any, until: Any) -> Select[Any]:
    return select(func.max(_c.day)).where(_c.edition <= edition, _c.day <= until)


@sql_template
def _between(*, first: Any, last: Any) -> ColumnElement[bool]:
    return _c.day.between(first, last)


def rates_at(connection: Connection, moment: datetime, edition: int | None = None) -> Rates:
    return rate_history(connection, moment, moment, edition).at(moment)


def stored_days(connection: Connection) -> tuple[int, date | None, date | None]:
    """How many days have rates, and the first and the last of them."""
    query = select(func.count(_c.day.distinct()), func.min(_c.day), func.max(_c.day))
    count, first, last = connection.execute(query).one()
    return count, first and first.date(), last and last.date()


def save_rates(connection: Connection, given: DailyRates, now: datetime) -> int:
    """Store what is new or differs, and keep the rest. Returns the number of such days."""
    reserve_numbers(connection, _COUNTER, 0)  # Locks the counter, so that imports take turns.
    period = _between(first=_midnight(min(given)), last=_midnight(max(given)))
    stored = {day.start.date(): day.rates for day in _days(connection, period)}
    merged = {day: {**stored.get(day, {}), **rates} for day, rates in given.items()}
    changed = {day: rates for day, rates in merged.items() if rates != stored.get(day)}
    if changed:
        shared = {"edition": reserve_numbers(connection, _COUNTER), "imported_at": now}
        rows = [
            shared | {"day": _midnight(day), "rates": json.dumps(rates, default=str)}
            for day, rates in changed.items()
        ]
        connection.execute(exchange_rates.insert(), rows)
    return len(changed)


def _days(connection: Connection, *which: Condition) -> list[_Day]:
    """The last edition of each day, oldest day first."""
    latest = {row.day: row for row in _editions(*which).rows(connection)}
    return [_Day(day, row.imported_at, _parsed(row.rates)) for day, row in latest.items()]


@sql_template
def _editions(*which: Condition) -> Select[Any]:
    return select(exchange_rates).where(*which).order_by(_c.day, _c.edition)


@lru_cache(maxsize=32)
def _parsed(rates: str) -> Mapping[str, Decimal]:
    return {code: Decimal(number) for code, number in json.loads(rates).items()}


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)
