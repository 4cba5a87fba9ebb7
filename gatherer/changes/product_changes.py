"""The products that one run adds, removes and changes, from the versions that it wrote."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Double, Select, case, cast, func, or_, select

from gatherer.store.history import is_valid_at
from gatherer.store.run_changes import (
    MAX_FIELDS,
    MAX_TEXT,
    ChangeGroup,
    ChangeKind,
    FieldChange,
    ItemChange,
)
from gatherer.store.run_reports import RunTally
from gatherer.store.tables.core import versions
from mapper.diff.excerpts import shorten
from mapper.products.product import Product, amount_text
from mapper.products.product_xml import from_xml

PRODUCT_KINDS = tuple(kind for kind in ChangeKind if kind is not ChangeKind.REPAIRED)

_OLD, _NEW = versions.alias("old_version"), versions.alias("new_version")
_old, _new = _OLD.c, _NEW.c

_PRICE_DIFFERS = or_(
    _old.price_millionths.is_(None),
    _old.price_millionths != _new.price_millionths,
    _old.currency != _new.currency,
)
# The order of the tests is that of ChangeKind.
_KIND_OF_PAIR = case(
    (
        _old.price_millionths.is_not(None) & _new.price_millionths.is_(None),
        ChangeKind.PRICE_LOST.value,
    ),
    (_new.price_millionths.is_not(None) & _PRICE_DIFFERS, ChangeKind.PRICE.value),
    (_old.availability.is_distinct_from(_new.availability), ChangeKind.AVAILABILITY.value),
    else_=ChangeKind.CHANGED.value,
)
_was, _is = (cast(func.coalesce(side.price_millionths, 0), Double) for side in (_old, _new))
_PRICE_MOVE = case(
    (_old.currency != _new.currency, 1.0), else_=func.abs(_is - _was) / (_is + _was + 1)
)

_LABELS = {"url": "link", "gtin": "GTIN", "mpn": "MPN", "tracking_url": "tracking link"}
_FIRST = "availability", "stock", "title"
_MONEY = "regular_price", "shipping_cost"
_SHOWN_ELSEWHERE = {"price", "currency", "includes_tax", "image", "category_path", "price_until"}


@dataclass(frozen=True)
class ProductChanges:
    """One run's changes to products, until they are rolled back or pruned."""

    connection: Connection
    run_id: int
    at: datetime
    """When the run ended. Of a dated sale's periods, only the one at this time counts."""
    document_id: int | None = None
    """To see only the products of one document."""

    def groups(self, samples: int, tally: RunTally | None = None) -> list[ChangeGroup]:
        """Each kind of change that occurs. The run's `tally` spares most of the counting."""
        counts: dict[str, int] = {}
        if not tally or tally.changed:
            kinds = self._pairs(_KIND_OF_PAIR.label("kind")).subquery()
            by_kind = select(kinds.c.kind, func.count()).group_by(kinds.c.kind)
            counts = dict(self.connection.execute(by_kind).all())
        for kind in (ChangeKind.ADDED, ChangeKind.REMOVED):
            counts[kind] = getattr(tally, kind) if tally else self._count(kind)
        return [
            ChangeGroup(kind, counts[kind], self.items(kind, samples))
            for kind in PRODUCT_KINDS
            if counts.get(kind)
        ]

    def items(self, kind: ChangeKind, limit: int, offset: int = 0) -> tuple[ItemChange, ...]:
        """Prices that moved most come first, and the rest in the order in which they were read."""
        if kind in (ChangeKind.ADDED, ChangeKind.REMOVED):
            side = _new if kind is ChangeKind.ADDED else _old
            query = self._unpaired(kind, *side["product_id", "document_id", "xml"])
            rows = self.connection.execute(query.order_by(side.id).limit(limit).offset(offset))
            return tuple(product_item(from_xml(xml), key, document) for key, document, xml in rows)
        query = self._pairs(_new.product_id, _new.document_id, _old.xml, _new.xml)
        order = [_PRICE_MOVE.desc(), _old.id] if kind is ChangeKind.PRICE else [_old.id]
        query = query.where(_KIND_OF_PAIR.in_([kind.value])).order_by(*order)
        return tuple(
            product_item(from_xml(new), key, document, before=from_xml(old))
            for key, document, old, new in self.connection.execute(
                query.limit(limit).offset(offset)
            )
        )

    def _count(self, kind: ChangeKind) -> int:
        return int(self.connection.execute(self._unpaired(kind, func.count())).scalar_one())

    def _is_old(self, *, indexed: bool) -> ColumnElement[bool]:
        """`+ 0` keeps the database from looking up a pair's second half by the run."""
        closed = _old.closed_run if indexed else _old.closed_run + 0
        is_earlier = _old.opened_run != self.run_id
        return (closed == self.run_id) & is_earlier & is_valid_at(_OLD, self.at)

    def _is_new(self, *, indexed: bool) -> ColumnElement[bool]:
        opened = _new.opened_run if indexed else _new.opened_run + 0
        lasted = _new.closed_run.is_(None) | (_new.closed_run + 0 != self.run_id)
        return (opened == self.run_id) & lasted & is_valid_at(_NEW, self.at)

    def _pairs(self, *columns: Any) -> Select[*tuple[Any, ...]]:
        query = select(*columns).select_from(_OLD.join(_NEW, _new.product_id == _old.product_id))
        query = query.where(self._is_old(indexed=True), self._is_new(indexed=False))
        return query.where(_new.document_id == self.document_id) if self.document_id else query

    def _unpaired(self, kind: ChangeKind, *columns: Any) -> Select[*tuple[Any, ...]]:
        is_added = kind is ChangeKind.ADDED
        own, other = (_NEW, _OLD) if is_added else (_OLD, _NEW)
        old, new = self._is_old(indexed=not is_added), self._is_new(indexed=is_added)
        is_own, is_other = (new, old) if is_added else (old, new)
        partner = select(other.c.id).where(_new.product_id == _old.product_id, is_other)
        query = select(*columns).select_from(own).where(is_own, ~partner.correlate(own).exists())
        return query.where(own.c.document_id == self.document_id) if self.document_id else query


def product_item(
    product: Product,
    key: int | None = None,
    document_id: int | None = None,
    *,
    before: Product | None = None,
) -> ItemChange:
    """A product with its price, or with how it differs from `before`."""
    options = ", ".join(value for _, value in product.options)
    title = (product.title or "") + (f" ({options})" if options else "")
    fields = tuple(field_changes(before, product))[:MAX_FIELDS] if before else ()
    details = None if before else _price_text(product) or "no price"
    own_id = product.id and shorten(product.id, MAX_TEXT)
    return ItemChange(shorten(title, MAX_TEXT), key, own_id, details, fields, document_id)


def field_changes(old: Product, new: Product) -> Iterator[FieldChange]:
    """The price comes first. Where its currency or tax differs, each side says its own."""
    priced = [each for each in (old, new) if each.price is not None]
    terms = {_price_terms(each) for each in priced}
    if len(terms) > 1:
        yield FieldChange("price", _price_text(old), _price_text(new))
    elif old.price != new.price:
        yield FieldChange("price", amount_text(old.price), amount_text(new.price), terms.pop())
    before, after = _values(old), _values(new)
    for name in dict.fromkeys((*_FIRST, *before, *after)):
        if name in _MONEY and getattr(old, name) == getattr(new, name):
            continue  # 5.0 and 5.00
        if (was := before.get(name, "")) != (now := after.get(name, "")):
            yield FieldChange.of(_LABELS.get(name, name.replace("_", " ").strip()), was, now)


def _price_terms(product: Product) -> str | None:
    tax = "excl. tax" if product.includes_tax is False else None
    return " ".join(filter(None, (product.currency, tax))) or None


def _price_text(product: Product) -> str | None:
    amount = amount_text(product.price)
    return amount and " ".join(filter(None, (amount, _price_terms(product))))


def _values(product: Product) -> dict[str, str]:
    """Each field as text. A space before a shop's own names keeps them apart from ours."""
    data = product.as_json()
    del data["options"], data["attributes"]
    data["availability"] = (product.availability or "").replace("_", " ")
    data["images"] = " ".join(product.images)
    data["shipping"] = ", ".join(" ".join(filter(None, r.values())) for r in data["shipping"])
    values = {k: str(v) for k, v in data.items() if v is not None and k not in _SHOWN_ELSEWHERE}
    for name, value in dict.fromkeys((*product.options, *product.attributes)):
        values[f" {name}"] = ", ".join(filter(None, (values.get(f" {name}"), value)))
    return values
