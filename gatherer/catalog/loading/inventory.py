"""A site's products before a run: which the run has seen, and which it keeps unconfirmed."""

import re
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial

from sqlalchemy import exists, select

from dtd.reading.repairs import Repair
from gatherer.run.context import RunContext
from gatherer.store.database import Database, in_batches
from gatherer.store.tables.core import documents, versions
from gatherer.store.unconfirmed_offers import unconfirmed_since

_PAGE_SIZE = 1 << 12


class IdSet:
    """A compact set of product keys, which are mostly consecutive."""

    def __init__(self) -> None:
        self._pages: defaultdict[int, bytearray] = defaultdict(partial(bytearray, _PAGE_SIZE))

    def add(self, key: int) -> None:
        self._pages[key // _PAGE_SIZE][key % _PAGE_SIZE] = 1

    def discard(self, key: int) -> None:
        if key in self:
            self._pages[key // _PAGE_SIZE][key % _PAGE_SIZE] = 0

    def __contains__(self, key: int) -> bool:
        page = self._pages.get(key // _PAGE_SIZE)
        return page is not None and page[key % _PAGE_SIZE] == 1

    def __iter__(self) -> Iterator[int]:
        for number, page in sorted(self._pages.items()):
            yield from (number * _PAGE_SIZE + at for at, present in enumerate(page) if present)

    def __len__(self) -> int:
        return sum(page.count(1) for page in self._pages.values())


class Inventory:
    """A site's open products, found by the fingerprint of the record that gave them."""

    def __init__(self, database: Database, site_id: int) -> None:
        self.open = IdSet()
        self.priced = IdSet()
        self.seen = IdSet()
        self.skipped = IdSet()
        """The products that were seen without being rewritten."""
        self._fingerprints = array("q")
        self._products = array("q")
        query = (
            select(versions.c.fingerprint, versions.c.product_id, versions.c.siblings)
            .add_columns(versions.c.price_millionths)
            .where(versions.c.site_id == site_id, versions.c.closed_run.is_(None))
            .order_by(versions.c.fingerprint, versions.c.product_id)
        )
        expected = found = 0
        with database.reading() as connection:
            rows = connection.execute(query, execution_options={"yield_per": 5000})
            for fingerprint, product_id, siblings, price in rows:
                if price is not None:
                    self.priced.add(product_id)
                if product_id in self.open:  # Another period of a dated sale.
                    continue
                self.open.add(product_id)
                if fingerprint is None:
                    continue
                if not found or fingerprint != self._fingerprints[-1]:
                    self._drop_if_partial(found, expected)
                    expected, found = siblings, 0
                found += 1
                self._fingerprints.append(fingerprint)
                self._products.append(product_id)
        self._drop_if_partial(found, expected)

    def _drop_if_partial(self, found: int, expected: int) -> None:
        """A record can be skipped only if all of its products are there."""
        if found != expected:
            del self._fingerprints[-found:], self._products[-found:]

    def skip_nothing(self) -> None:
        """Have every record rewritten, even if it is unchanged."""
        del self._fingerprints[:], self._products[:]

    def has_open_version(self, key: int) -> bool:
        """Whether a product has an open version, from before the run or from the run itself."""
        return key in self.open or key in self.seen

    def missing(self) -> Iterator[int]:
        return (key for key in self.open if key not in self.seen)

    def skip_record(self, fingerprint: int) -> bool:
        """Mark an unchanged record's products as skipped. False if it must be rewritten."""
        start = end = bisect_left(self._fingerprints, fingerprint)
        while end < len(self._fingerprints) and self._fingerprints[end] == fingerprint:
            end += 1
        known = self._products[start:end]
        if not known or any(map(self.seen.__contains__, known)):
            return False
        self.mark_skipped(known)
        return True

    def mark_skipped(self, keys: Iterable[int]) -> None:
        for key in keys:
            self.seen.add(key)
            self.skipped.add(key)


@dataclass(frozen=True)
class UnreadParts:
    """Which missing products may be in a part of the site that a run did not read."""

    addresses: frozenset[str]
    """The documents that such products were last in."""
    only_unconfirmed: bool
    """Whether to keep only those that were unconfirmed already.

    Set when the same documents are read by other rules, as that explains any new loss.
    """
    repairs: Sequence[Repair] = ()
    """Those that set rows aside."""

    def may_have(self, address: str, shop_id: str | None, title: str | None) -> bool:
        """Whether a product that was last in a document may be in what was not read of it."""
        return address in self.addresses or any(
            f"{repair.source}/".startswith(f"{address}/")  # It may be an archive's member.
            and (
                repair.count > len(repair.lost_rows)
                or any(_words(name) in rows for name in (shop_id, title) if name)
            )
            for repair, rows in zip(self.repairs, self._lost_words, strict=True)
        )

    @cached_property
    def _lost_words(self) -> list[str]:
        return [_words(" ".join(repair.lost_rows)) for repair in self.repairs]


def _words(text: str) -> str:
    """A text's words and numbers, each between spaces."""
    return " ".join(["", *re.findall(r"\w+(?:\.\w+)*", text), ""])


def unconfirmed_products(
    run: RunContext, missing: Iterable[int], unread: UnreadParts
) -> dict[int, datetime]:
    kept: dict[int, datetime] = {}
    if not (unread.addresses or unread.repairs) or run.site.confirmed_at is None:
        return kept
    # A product that was known from a list may have come again, under the code on its own page.
    twin = versions.alias()
    came_again = exists().where(
        twin.c.title_key == versions.c.title_key,
        twin.c.title == versions.c.title,
        twin.c.opened_run + 0 == run.run_id,
        versions.c.shop_id.is_(None),
    )
    now = run.database.now()
    query = (
        select(versions.c.product_id, documents.c.address, versions.c.shop_id, versions.c.title)
        .add_columns(*unconfirmed_since(versions, now))
        .join_from(versions, documents)
        .where(versions.c.closed_run.is_(None), ~came_again)
    )
    for batch in in_batches(missing):
        rows = run.database.rows(query.where(versions.c.product_id.in_(batch)))
        for key, address, shop_id, title, *times in rows:
            may_keep = any(times[2:]) or not unread.only_unconfirmed
            if may_keep and unread.may_have(address, shop_id, title):
                kept[key] = min(filter(None, (run.site.confirmed_at, *times)))
    return kept
