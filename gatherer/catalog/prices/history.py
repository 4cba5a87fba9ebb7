"""Past prices: each product's lowest of the last 30 days, and a group's cheapest over time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, or_, select

from gatherer.catalog.prices.comparison import Offer, PriceComparison
from gatherer.catalog.rates.storage import rate_history
from gatherer.run.queue import Task
from gatherer.store.conditions import may_have_values
from gatherer.store.database import in_batches
from gatherer.store.history import Snapshot, counter_value
from gatherer.store.offer_terms import NO_CURRENCY, SOLD_OUT, amount_of, offer_tier
from gatherer.store.read_cache import until_changed
from gatherer.store.statements import sql_template
from gatherer.store.tables.core import runs, versions
from mapper.products.product import Product

LOWEST_PRICE_PERIOD = timedelta(days=30)

_c = versions.c
_CORRECTIONS = Task.REMAP.value, Task.RELEARN.value
_OPENED, _CLOSED = runs.alias(), runs.alias()


@dataclass(frozen=True)
class GroupPrice:
    """A group's cheapest offer from one time on. It has none while `key` is None."""

    since: datetime
    key: int | None = None
    price: Decimal | None = None
    currency: str | None = None
    display_price: Decimal | None = None
    available: bool = False
    missing_rates: tuple[str, ...] = ()


def lowest_recent_prices(
    connection: Connection, products: Mapping[int, Product], at: Snapshot
) -> dict[int, Decimal]:
    """By key, the lowest price of the last 30 days, the present one included.

    A past price counts if it could be paid, and is comparable: in the same currency, and alike as
    to tax and condition. Left out are products with no price, and those whose period is pruned.
    """
    since = at.time - LOWEST_PRICE_PERIOD
    lowest = {key: p.price for key, p in products.items() if p.price is not None}
    if (start := history_start(connection)) and start > since:
        lowest = {key: lowest[key] for key in _listed_before(connection, list(lowest), since)}
    if not any(may_have_values(connection, end) for end in (_c.closed_run, _c.valid_until)):
        return lowest
    for batch in in_batches(lowest):
        query = _lowest_by_terms(keys=batch, since=since, sequence=at.sequence, time=at.time)
        for key, currency, includes_tax, tier, price in query.rows(connection):
            if price is None or price >= lowest[key].scaleb(6):
                continue
            now = products[key]
            same_tax = (includes_tax is False) == (now.includes_tax is False)
            same_tier = tier == offer_tier(now) & ~SOLD_OUT
            if same_tax and same_tier and currency == (now.currency or NO_CURRENCY):
                lowest[key] = min(lowest[key], amount_of(price, currency))
    return lowest


@sql_template
def _lowest_by_terms(*, keys: Any, since: Any, sequence: Any, time: Any) -> Select[Any]:
    terms = _c.product_id, _c.currency, _c.includes_tax, _c.offer_tier
    query = _shown_versions(Snapshot(sequence, time), since, *terms, func.min(_c.price_millionths))
    # What a new mapping replaced was misread, or else lives on in the version that followed.
    query = query.where(or_(_CLOSED.c.kind.is_(None), _CLOSED.c.kind.not_in(_CORRECTIONS)))
    has_end = _c.closed_run.is_not(None) | _c.valid_until.is_not(None)  # Else it is the present.
    return query.where(_c.product_id.in_(keys), has_end).group_by(*terms)


def group_history(
    connection: Connection,
    comparison: PriceComparison,
    members: ColumnElement[bool],
    at: Snapshot,
    days: int,
) -> list[GroupPrice]:
    """Each change of the cheapest price among the versions that `members` picks, oldest first.

    Offers are compared with the rates of their time.
    """
    today = at.time.replace(hour=0, minute=0, second=0, microsecond=0)  # So that an ETag lasts.
    since = max(filter(None, (today - timedelta(days=days), history_start(connection))))
    terms = _c.product_id, _c.offer_tier, _c.currency, _c.price_millionths, _c.includes_tax
    times = _OPENED.c.finished_at, _c.valid_from, _CLOSED.c.finished_at, _c.valid_until
    starts: defaultdict[datetime, dict[int, Offer]] = defaultdict(dict)
    ends: defaultdict[datetime, list[int]] = defaultdict(list)
    query = _shown_versions(at, since, _c.id, *times, *terms).where(members)
    for row in connection.execute(query):
        starts[max(filter(None, (since, *row[1:3])))][row[0]] = Offer(*row[5:])
        if end := min(filter(None, row[3:5]), default=None):
            ends[end].append(row[0])
    if not starts:
        return []
    first = min(starts)
    rates = rate_history(connection, first, at.time, comparison.rates.edition)

    def points() -> Iterator[GroupPrice]:
        listed: dict[int, Offer] = {}
        for time in sorted({*starts, *ends, *rates.changes()}):
            listed |= starts.get(time, {})
            for version_id in ends.get(time, ()):
                listed.pop(version_id, None)
            if first <= time <= at.time:
                then = replace(comparison, rates=rates.at(time), with_shipping=False)
                yield _cheapest_at(time, then, list(listed.values()))

    return [next(same) for _, same in groupby(points(), lambda p: replace(p, since=since))]


@until_changed
def history_start(connection: Connection) -> datetime | None:
    """The time before which retention has removed versions, if it has."""
    oldest = counter_value(connection, "versions_pruned")
    return _published_at(sequence=oldest).scalar(connection) if oldest else None


@sql_template
def _published_at(*, sequence: Any) -> Select[Any]:
    return select(runs.c.finished_at).filter_by(sequence=sequence)


def _cheapest_at(time: datetime, comparison: PriceComparison, offers: list[Offer]) -> GroupPrice:
    best, missing = comparison.cheapest(offers)
    if best is None or best.price is None:
        return GroupPrice(time, missing_rates=tuple(missing))
    target = comparison.display_currency
    return GroupPrice(
        time,
        best.key,
        amount_of(best.price, best.currency),
        None if best.currency == NO_CURRENCY else best.currency,
        comparison.price_in(best, target) if target else None,
        available=not best.tier & SOLD_OUT,
    )


def _shown_versions(at: Snapshot, since: datetime, *columns: Any) -> Select[*tuple[Any, ...]]:
    """Select from the versions that readers saw at some time from `since` to the snapshot."""
    opened, closed = _OPENED.c.finished_at, _CLOSED.c.finished_at
    is_closed = (_CLOSED.c.id == _c.closed_run) & (_CLOSED.c.sequence <= at.sequence)
    joined = versions.join(_OPENED, _OPENED.c.id == _c.opened_run + 0).outerjoin(_CLOSED, is_closed)
    return (
        select(*columns)
        .select_from(joined)
        .where(
            _OPENED.c.sequence <= at.sequence,
            or_(closed.is_(None), closed > since),
            or_(_c.valid_until.is_(None), (_c.valid_until > since) & (_c.valid_until > opened)),
            or_(
                _c.valid_from.is_(None),
                (_c.valid_from <= at.time) & (closed.is_(None) | (_c.valid_from < closed)),
            ),
        )
    )


def _listed_before(connection: Connection, keys: list[int], time: datetime) -> Iterator[int]:
    """The products that still have a version from before a time. Retention took none after it."""
    for batch in in_batches(keys):
        yield from _opened_by(keys=batch, time=time).scalars(connection)


@sql_template
def _opened_by(*, keys: Any, time: Any) -> Select[Any]:
    query = select(_c.product_id).distinct().join(_OPENED, _OPENED.c.id == _c.opened_run + 0)
    query = query.where(_OPENED.c.finished_at <= time, _OPENED.c.sequence.is_not(None))
    return query.where(_c.product_id.in_(keys))
