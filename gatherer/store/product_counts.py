"""Each site's published versions, counted by the values that searches filter and facet by.

A row counts the versions that agree in the `COMMON` columns and in those of one breakdown. A run
adds what it opened and takes off what it closed, in the transaction that publishes it. So the rows
describe the latest snapshot, and runs that are held or rolled back never touch them.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat
from math import gcd
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, Select, bindparam, select

from gatherer.store.database import in_batches, insert_rows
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
_BUCKETS = sorted({digits * 10**power for digits in range(100) for power in range(18)})
_STEPS = {
    divisor: next(10**power for power in (6, 4, 3, 2, 1, 0) if not divisor % 10**power)
    for divisor in (2**twos * 5**fives for twos in range(7) for fives in range(7))
}

_c = product_counts.c
_COUNTED = select(*versions.c[COUNTED_COLUMNS]).execution_options(yield_per=_ROWS_AT_A_TIME)
_OPENED = _COUNTED.where(versions.c.opened_run == bindparam("run"))
_CLOSED = _COUNTED.where(versions.c.closed_run == bindparam("run"))
_OF_SITE = _c.breakdown.in_(bindparam("names", expanding=True)), _c.site_id == bindparam("site")
_STORED = select(_c.breakdown, _c.digest, _c.offers).where(
    *_OF_SITE, _c.digest.in_(bindparam("digests", expanding=True))
)
_ONE = (
    _c.breakdown == bindparam("name"),
    _c.site_id == bindparam("site"),
    _c.digest == bindparam("key"),
)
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

    def add(self, rows: Iterable[Sequence[Any]], sign: int = 1) -> None:
        """Count versions, each given as its `COUNTED_COLUMNS`."""
        alike, common_values = defaultdict(list), itemgetter(*range(len(COMMON)))
        for row in rows:
            alike[common_values(row)].append(row)
        for common, some in alike.items():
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
        for batch in in_batches(self._changes()):
            _save(connection, site_id, batch)

    def _changes(self) -> Iterator[dict[str, Any]]:
        for name, counts in self._counts.items():
            for common, by_value in counts.items():
                shared = dict(zip(COMMON, common, strict=True))
                start = repr([value and str(value) for value in common])
                for own, offers in filter(itemgetter(1), by_value.items()):
                    values = (_BUCKETS[own[0] - 1], own[1]) if name == "price" else own
                    digest = hash64(f"{start}{values}") or 1
                    row = {"breakdown": name, "digest": digest, "offers": offers}
                    yield row | shared | dict(zip(BREAKDOWNS[name], values, strict=True))


def _own_values(breakdown: str, columns: dict[str, _Values]) -> Iterable[_Values]:
    """Each version's values of a breakdown. This runs for every product, so it has no loop."""
    prices = columns["price_millionths"]
    if breakdown == "site":
        return repeat((), len(prices))
    if breakdown != "price":
        return zip(*map(columns.__getitem__, _NAMED[breakdown]), strict=True)
    known = [price for price in prices if price is not None] if None in prices else prices
    steps = map(_STEPS.__getitem__, map(partial(gcd, 10**6), known))
    return zip(map(partial(bisect_right, _BUCKETS), known), steps, strict=True)


def _save(connection: Connection, site_id: int, changes: list[dict[str, Any]]) -> None:
    wanted = {"names": list(BREAKDOWNS), "site": site_id}
    digests = [GIVEN_UP, *(row["digest"] for row in changes)]
    found = connection.execute(_STORED, wanted | {"digests": digests})
    stored = {(name, digest): offers for name, digest, offers in found}
    new, changed = [], []
    for row in changes:
        name, digest = key = row["breakdown"], row["digest"]
        if key in stored:
            now = stored[key] + row["offers"]
            changed.append({"name": name, "site": site_id, "key": digest, "now": now})
        elif (name, GIVEN_UP) not in stored:
            new.append(dict.fromkeys(_c.keys()) | row | {"site_id": site_id})
    for statement, rows in (
        (product_counts.insert(), new),
        (_UPDATE, [row for row in changed if row["now"]]),
        (_DELETE, [row for row in changed if not row["now"]]),
    ):
        if rows:
            connection.execute(statement, rows)


def run_changes(connection: Connection, run_id: int) -> CountChanges:
    """Read what an unpublished run has written. This needs no write lock."""
    changes = CountChanges()
    changes.read(connection, _OPENED, 1, run=run_id)
    changes.read(connection, _CLOSED, -1, run=run_id)
    return changes


def forget_counts(
    connection: Connection, site_id: int, breakdowns: Iterable[str] = BREAKDOWNS
) -> None:
    own = {"names": list(breakdowns), "site": site_id}
    connection.execute(product_counts.delete().where(*_OF_SITE), own)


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
