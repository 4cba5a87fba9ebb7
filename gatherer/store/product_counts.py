"""Each site's published versions, counted by the values that searches filter and facet by.

A row counts the versions that agree in the `COMMON` columns and in those of one breakdown. A run
adds what it opened and takes off what it closed, in the transaction that publishes it. So the rows
describe the latest snapshot, and runs that are held or rolled back never touch them.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import repeat
from math import gcd
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, Select, bindparam, func, select

from gatherer.store.database import in_batches, insert_rows
from gatherer.store.statements import sql_template
from gatherer.store.tables.core import runs, sites, versions
from gatherer.store.tables.counts import product_counts
from mapper.values.text import hash64

COMMON = ("availability", "currency", "condition", "on_sale", "valid_from", "valid_until")
BREAKDOWNS: dict[str, tuple[str, ...]] = {
    "site": (),
    "brand": ("brand", "brand_key"),
    "category": ("category", "category_key"),
    "seller": ("seller", "seller_key"),
    "options": ("option_values", "option_keys"),
    "price": ("price_bucket", "price_step"),
}
GIVEN_UP = 0
"""The digest of the one row that a breakdown has if a site had too many values to count."""

_NAMED = {name: own for name, own in BREAKDOWNS.items() if name not in ("site", "price")}
COUNTED_COLUMNS = (*COMMON, *(c for own in _NAMED.values() for c in own), "price_millionths")
"""Those of a version that the counts are made from."""

_MAX_VALUES = 50_000
"""Of one breakdown in one run. It bounds the run's memory, and the time that publishing takes."""
_ROWS_AT_A_TIME = 5000
_BUCKETS: list[int] = sorted({digits * 10**power for digits in range(100) for power in range(18)})
_STEPS = {
    divisor: next(10**power for power in (6, 4, 3, 2, 1, 0) if not divisor % 10**power)
    for divisor in (2**twos * 5**fives for twos in range(7) for fives in range(7))
}

_c = product_counts.c
_COUNTED = select(*versions.c[COUNTED_COLUMNS]).execution_options(yield_per=_ROWS_AT_A_TIME)
_OPENED = _COUNTED.where(versions.c.opened_run == bindparam("run"))
_CLOSED = _COUNTED.where(versions.c.closed_run == bindparam("run"))
_OPENED_COUNT = select(func.count()).where(versions.c.opened_run == bindparam("run"))
_ONE = (
    _c.breakdown == bindparam("name"),
    _c.site_id == bindparam("site"),
    _c.digest == bindparam("key"),
)
_INSERT = product_counts.insert()
_UPDATE = product_counts.update().where(*_ONE).values(offers=bindparam("now"))
_DELETE = product_counts.delete().where(*_ONE)

_Values = tuple[Any, ...]


def bucket_end(bucket: int) -> int:
    """The highest price in a `price_bucket`."""
    return _BUCKETS[bisect_right(_BUCKETS, bucket)] - 1


class CountChanges:
    """What a run adds to a site's counts."""

    def __init__(self) -> None:
        self._counts = {name: defaultdict[_Values, Counter[Any]](Counter) for name in BREAKDOWNS}
        """By breakdown, then by the common values, then by its own."""
        self.versions = 0

    def add(self, rows: Iterable[Sequence[Any]], sign: int = 1) -> None:
        """Count versions, each given as its `COUNTED_COLUMNS`."""
        alike, common_values = defaultdict(list), itemgetter(*range(len(COMMON)))
        for row in rows:
            alike[common_values(row)].append(row)
        for common, some in alike.items():
            self.versions += sign * len(some)
            columns = dict(zip(COUNTED_COLUMNS, zip(*some, strict=True), strict=True))
            for name, counts in self._counts.items():
                count = counts[common].update if sign > 0 else counts[common].subtract
                count(_own_values(name, columns))
        for name, counts in list(self._counts.items()):
            if sum(map(len, counts.values())) > _MAX_VALUES:
                del self._counts[name]

    def read(self, connection: Connection, query: Select[Any], sign: int, **values: int) -> None:
        for rows in connection.execute(query, values).partitions():
            self.add(rows, sign)

    def save(self, connection: Connection, site_id: int) -> None:
        if too_many := [name for name in BREAKDOWNS if name not in self._counts]:
            forget_counts(connection, site_id, too_many)
            marks = [(name, site_id, GIVEN_UP, 0) for name in too_many]
            insert_rows(connection, product_counts, _c.keys()[:4], marks)
        for name in self._counts:
            for batch in in_batches(self._changes(name)):
                _save(connection, name, site_id, batch)

    def _changes(self, breakdown: str) -> Iterator[_Values]:
        """Each row's digest and its change of offers, then its common values and its own."""
        for common, by_value in self._counts[breakdown].items():
            start = _as_text(common)
            for own, offers in filter(itemgetter(1), by_value.items()):
                values = (_BUCKETS[own[0] - 1], own[1]) if breakdown == "price" else own
                yield hash64(start + _as_text(values)) or 1, offers, *common, *values


def _as_text(values: _Values) -> str:
    """The same for values that are to be written as for those that any database gives back."""
    plain = (v.astimezone(UTC) if isinstance(v, datetime) else v for v in values)
    return "".join(["\0" if value is None else f"{value}\0" for value in plain])


def _own_values(breakdown: str, columns: dict[str, _Values]) -> Iterable[_Values]:
    """Each version's values of a breakdown, or their counts. It has no loop, to be quick."""
    prices = columns["price_millionths"]
    if breakdown == "price":
        known = [price for price in prices if price is not None] if None in prices else prices
        steps = map(_STEPS.__getitem__, map(gcd, known, repeat(10**6)))
        return zip(map(bisect_right, repeat(_BUCKETS), known), steps, strict=True)
    own = [columns[name] for name in BREAKDOWNS[breakdown]]
    if all(values[0] == values[-1] and values.count(values[0]) == len(values) for values in own):
        return {tuple(values[0] for values in own): len(prices)}
    return zip(*own, strict=True)


def _save(connection: Connection, breakdown: str, site_id: int, changes: list[_Values]) -> None:
    digests = [GIVEN_UP, *map(itemgetter(0), changes)]
    stored = dict(_stored(breakdown=breakdown, site=site_id, digests=digests).rows(connection))
    if GIVEN_UP in stored:
        return
    names = [*_c.keys()[:4], *COMMON, *BREAKDOWNS[breakdown]]
    new = [(breakdown, site_id, *row) for row in changes if row[0] not in stored]
    times = itemgetter(names.index("valid_from"), names.index("valid_until"))
    insert_rows(connection, product_counts, names, [row for row in new if not any(times(row))])
    changed = [
        {"name": breakdown, "site": site_id, "key": digest, "now": stored[digest] + offers}
        for digest, offers, *_ in changes
        if digest in stored
    ]
    for statement, rows in (
        (_INSERT, [dict(zip(names, row, strict=True)) for row in new if any(times(row))]),
        (_UPDATE, [row for row in changed if row["now"]]),
        (_DELETE, [row for row in changed if not row["now"]]),
    ):
        if rows:
            connection.execute(statement, rows)


@sql_template
def _stored(*, breakdown: Any, site: Any, digests: Any) -> Select[int, int]:
    own = _c.breakdown == breakdown, _c.site_id == site, _c.digest.in_(digests)
    return select(_c.digest, _c.offers).where(*own)


def run_changes(connection: Connection, run_id: int, written: CountChanges) -> CountChanges:
    """What an unpublished run has changed. This needs no write lock.

    `written` has counted its versions as they were written. If some have been rolled back since,
    all are read again.
    """
    changes = written
    if written.versions != connection.scalar(_OPENED_COUNT, {"run": run_id}):
        changes = CountChanges()
        changes.read(connection, _OPENED, 1, run=run_id)
    changes.read(connection, _CLOSED, -1, run=run_id)
    return changes


def forget_counts(
    connection: Connection, site_id: int, breakdowns: Iterable[str] = BREAKDOWNS
) -> None:
    own = _c.breakdown.in_(list(breakdowns)), _c.site_id == site_id
    connection.execute(product_counts.delete().where(*own))


def recount(connection: Connection) -> None:
    """Count every site anew. A migration that changes the `COUNTED_COLUMNS` must call this."""
    connection.execute(product_counts.delete())
    published = select(runs.c.id).where(runs.c.sequence.is_not(None))
    c = versions.c
    listed = _COUNTED.where(
        c.site_id == bindparam("site"),
        (c.opened_run + 0).in_(published),
        c.closed_run.is_(None) | c.closed_run.not_in(published),
    )
    for site_id in connection.scalars(select(sites.c.id)).all():
        changes = CountChanges()
        changes.read(connection, listed, 1, site=site_id)
        changes.save(connection, site_id)
