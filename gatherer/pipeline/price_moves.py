"""Finds prices that a run has moved together, in a way that no sale explains."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, or_, select

from gatherer.store.offer_terms import NO_CURRENCY
from gatherer.store.tables.core import versions
from mapper.products.product import Product, amount_text
from mapper.products.product_xml import from_xml

_STEEP_RATIO = 0.28
"""A fall by three quarters, with room for rounding to a price such as 2.79. A 70% sale is less."""

_ROUNDING_TOLERANCE = 0.01
_LARGE_BLOCK = 50
_MAX_EXAMPLES = 3
_MAX_GROUPS = 2000


class MovePattern(NamedTuple):
    """A way for prices to move, and how many products must share it to make it suspect."""

    text: str
    rank: int
    """If several patterns match, the lowest rank is reported."""
    min_in_site: int = 2
    """This many, if they are most of the site."""
    min_in_document: float = math.inf
    """This many, if they are most of one document."""
    block: tuple[float, float] = (math.inf, 1)
    """This many, if they are this share of the site."""
    min_anywhere: float = math.inf
    about_currency: bool = False


_NO_CURRENCY = MovePattern("lose their currency", 0, 1, 3, (10, 1 / 5), about_currency=True)
_RELABELLED = _NO_CURRENCY._replace(text="change currency but keep their numbers", min_in_site=2)
_RISE = MovePattern("rise about fourfold or more", 2, 2, 5, (10, 1 / 5))
_FALL = MovePattern("fall by about three quarters or more", 2, 2, 5, (10, 1 / 3))
_FALL_OR_SALE = MovePattern(_FALL.text, 3)
_RISE_OR_FALL = MovePattern("fall by about three quarters or rise about fourfold", 4)
_ONE_VALUE = MovePattern("all become the same", 1, 3, 5)


def _rescaled(power: int) -> MovePattern:
    text = f"be {10 ** abs(power):,} times {'higher' if power > 0 else 'lower'}"
    return MovePattern(text, 0, 1 if abs(power) > 1 else 2, 3, (3, 1 / 10), _LARGE_BLOCK)


class PriceChange:
    """One product's lowest price before a run and after it, in millionths."""

    def __init__(self, rows: list[Any]) -> None:
        self.key, self.document_id = rows[0].product_id, rows[0].document_id
        self._old = min(rows, key=lambda row: _price_or_infinity(row.old_price))
        self._new = min(rows, key=lambda row: _price_or_infinity(row.new_price))
        self.old, self.old_currency = self._old.old_price, self._old.old_currency
        self.new, self.new_currency = self._new.new_price, self._new.new_currency

    @cached_property
    def before(self) -> Product:
        return from_xml(self._old.old_xml)

    @cached_property
    def after(self) -> Product:
        return from_xml(self._new.new_xml)

    def __str__(self) -> str:
        old, new = (
            f"{amount_text(each.price)} {each.currency or ''}".strip()
            for each in (self.before, self.after)
        )
        return f"{(self.after.id or self.after.title or '')[:40]} from {old} to {new}"

    def patterns(self) -> Iterator[MovePattern]:
        if self.old_currency not in (self.new_currency, NO_CURRENCY):
            if self.new_currency != NO_CURRENCY:  # Converted prices cannot be compared.
                yield from [_RELABELLED] if self.old == self.new else []
                return
            yield _NO_CURRENCY
        if not (self.old and self.new):
            return
        if _STEEP_RATIO < (ratio := self.new / self.old) < 1 / _STEEP_RATIO:
            return
        if ratio > 1 and self.after.price == self.before.regular_price:  # A sale has ended.
            return
        former = self.before.regular_price or self.before.price
        is_sale = 0.05 < ratio < 1 and self.after.regular_price == former
        power = round(math.log10(ratio))
        if not is_sale and math.isclose(ratio, 10.0**power, rel_tol=_ROUNDING_TOLERANCE):
            yield _rescaled(power)
        if not is_sale:
            yield _RISE if ratio > 1 else _FALL
        yield from [_FALL_OR_SALE, _RISE_OR_FALL] if ratio < 1 else [_RISE_OR_FALL]


def _price_or_infinity(price: int | None) -> float:
    return math.inf if price is None else price


def price_changes(connection: Connection, run_id: int, now: datetime) -> Iterator[PriceChange]:
    """The products with a price that an unpublished run has changed, document by document."""
    old, new = versions.alias(), versions.alias()
    query = select(new.c.product_id, new.c.document_id)
    for name, side in (("old", old), ("new", new)):
        query = query.add_columns(
            side.c.price_millionths.label(f"{name}_price"),
            side.c.currency.label(f"{name}_currency"),
            side.c.xml.label(f"{name}_xml"),
        )
    query = (
        query.select_from(old.join(new, new.c.product_id == old.c.product_id))
        .where(old.c.closed_run == run_id, old.c.opened_run != run_id, new.c.closed_run.is_(None))
        .where(old.c.price_millionths.is_not(None))
        .where(or_(old.c.valid_until.is_(None), old.c.valid_until > now))
        .order_by(new.c.document_id, new.c.product_id)
    )
    rows = connection.execute(query, execution_options={"yield_per": 1000})
    return (PriceChange(list(own)) for _, own in groupby(rows, attrgetter("product_id")))


@dataclass
class MoveGroup:
    """The changes that share a pattern."""

    pattern: MovePattern
    count: int = 0
    distinct: set[object] = field(default_factory=set)
    """Variants count as one product, and so do equal prices that stay equal."""
    examples: list[PriceChange] = field(default_factory=list)

    def add(self, change: PriceChange) -> None:
        self.count += 1
        if len(self.distinct) < _LARGE_BLOCK:
            by_price = self.pattern is _ONE_VALUE
            self.distinct.add(change.old if by_price else change.after.variant_group or change.key)
        if len(self.examples) < _MAX_EXAMPLES:
            self.examples.append(change)

    def is_suspect_in_site(self, total: int) -> bool:
        pattern, size = self.pattern, len(self.distinct)
        min_size, share = pattern.block
        is_most = size >= pattern.min_in_site and self.count * 2 > total
        is_block = size >= min_size and self.count >= share * total
        return is_most or is_block or size >= pattern.min_anywhere

    def describe(self, of_what: str) -> str:
        examples = "; ".join(map(str, self.examples))
        return f"{self.count:,} of {of_what} would {self.pattern.text} ({examples})"


class _Groups(dict[object, MoveGroup]):
    def add(self, change: PriceChange, patterns: list[MovePattern]) -> None:
        keyed: list[tuple[object, MovePattern]] = [(pattern, pattern) for pattern in patterns]
        if change.new != change.old:
            keyed.append((change.new, _ONE_VALUE))
        for key, pattern in keyed:
            (self.get(key) or self.setdefault(key, MoveGroup(pattern))).add(change)
        if len(self) > _MAX_GROUPS:  # A value that most products take comes back soon.
            for key in sorted(self, key=lambda key: self[key].count)[: _MAX_GROUPS // 2]:
                if self[key].pattern is _ONE_VALUE:
                    del self[key]


class PriceMoves:
    """A run's price changes, grouped by pattern for the site and for each document."""

    def __init__(self, changes: Iterable[PriceChange]) -> None:
        self.lost = 0
        """How many products had a price and now have none."""
        self.kept: defaultdict[int, int] = defaultdict(int)
        """By document, how many changed products still have one."""
        self.in_documents: list[tuple[int, MoveGroup]] = []
        """The groups that are large enough to matter within their document."""
        self._in_site = _Groups()
        for document_id, own in groupby(changes, attrgetter("document_id")):
            groups = _Groups()
            for change in own:
                if change.new is None:
                    self.lost += 1
                    continue
                self.kept[document_id] += 1
                patterns = list(change.patterns())
                groups.add(change, patterns)
                self._in_site.add(change, patterns)
            large = (g for g in groups.values() if len(g.distinct) >= g.pattern.min_in_document)
            self.in_documents += [
                (document_id, group) for group in large if group.count * 2 > self.kept[document_id]
            ]

    def suspects_in_site(self, total: int) -> list[MoveGroup]:
        return [group for group in self._in_site.values() if group.is_suspect_in_site(total)]

    def turned_to_cents(self, total: int) -> list[PriceChange]:
        """Examples, if all prices rose steeply and most became whole numbers 100 times higher."""
        scaled, risen = (self._in_site.get(each) for each in (_rescaled(2), _RISE))
        if not (scaled and risen and risen.count == total < scaled.count * 2):
            return []
        is_whole = ("." not in str(each.after.price) for each in scaled.examples)
        return scaled.examples if all(is_whole) else []
