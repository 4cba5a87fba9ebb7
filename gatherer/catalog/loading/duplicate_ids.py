"""Finds records of one product that disagree on its price, and asks the admin which holds."""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from gatherer.catalog.loading.batches import PendingOffer
from gatherer.catalog.version_rows import make_period
from mapper.products.price_questions import choose_by_answer
from mapper.products.product import Product, amount_text
from mapper.products.product_xml import from_xml
from mapper.questions import MAX_SAMPLES, PossibleAnswer, Question

QUESTION_KEY = "duplicates"
BY_ORDER = "first", "last"
"""The answers that depend on the records' order, so that none may be skipped."""

_LABELS = {"first": "The first record", "last": "The last record", "lowest": "The lowest price"}


class _Amount(NamedTuple):
    price: Decimal | None
    currency: str | None
    until: datetime | None

    def __str__(self) -> str:
        return f"{amount_text(self.price) or 'no price'} {self.currency or ''}".strip()


class _RecordPrices(NamedTuple):
    """The price that one record gives for each period."""

    amounts: tuple[_Amount, ...]
    xmls: list[str]
    """Kept only if an answer may choose it."""


@dataclass
class _Conflict:
    name: str
    entry: PendingOffer
    is_in_order: bool
    records: list[_RecordPrices] = field(default_factory=list)

    @property
    def is_real(self) -> bool:
        return len({record.amounts for record in self.records}) > 1

    def chosen(self, answer: str | None) -> _RecordPrices | None:
        now = [record.amounts[0] for record in self.records]
        are_comparable = all(a.price and a.currency == now[0].currency for a in now)
        if answer not in BY_ORDER and not are_comparable:
            return None
        return choose_by_answer(answer, self.records, lambda c: c.amounts[0].price or Decimal(0))

    def preview(self, answer: str) -> str:
        if answer in BY_ORDER and not self.is_in_order:
            return f"whichever stands {answer}"
        record = self.chosen(answer)
        return str(record.amounts[0]) if record else "no price"


class Duplicates:
    """The conflicts of one load, by the product's key."""

    def __init__(self, answer: str | None) -> None:
        self._answer = answer if answer in _LABELS else None
        self._conflicts: dict[int, _Conflict] = {}

    def add(self, key: int, first: list[str], repeat: PendingOffer, *, is_in_order: bool) -> bool:
        """Compare a repeat with the record that has its key. True if they disagree on the price."""
        xmls = [period.xml for period in repeat.periods]
        if key not in self._conflicts:
            if xmls == first or (kept := self._prices(first)).amounts == self._prices(xmls).amounts:
                return False
            name = repeat.whole_offer.product.id or repeat.whole_offer.product.title or ""
            offer = repeat.offer._replace(product=Product(), schedule=())
            entry = PendingOffer(offer, repeat.address, None, 1, key=key)
            self._conflicts[key] = _Conflict(name, entry, is_in_order, _if_priced(kept))
        conflict = self._conflicts[key]
        conflict.records += _if_priced(self._prices(xmls))
        return conflict.is_real

    def _prices(self, xmls: list[str]) -> _RecordPrices:
        amounts = (_Amount(p.price, p.currency, p.price_until) for p in map(from_xml, xmls))
        return _RecordPrices(tuple(amounts), xmls if self._answer else [])

    def conflicting_keys(self) -> list[int]:
        return [key for key, conflict in self._conflicts.items() if conflict.is_real]

    def resolve(self, key: int, first: str) -> PendingOffer:
        """What to store: the record that the answer chooses, or else the first with no price."""
        conflict = self._conflicts[key]
        entry = conflict.entry
        record = conflict.chosen(self._answer)
        products = list(map(from_xml, record.xmls)) if record else [from_xml(first).without_price()]
        starts = [None, *(product.price_until for product in products[:-1])]
        periods = list(map(make_period, starts, products))
        return PendingOffer(entry.offer, entry.address, None, 1, periods, key=key)

    def name(self, key: int) -> str:
        return self._conflicts[key].name

    def is_priced(self, key: int) -> bool:
        return self._conflicts[key].chosen(self._answer) is not None

    def questions(self) -> list[Question]:
        shown = list(islice((c for c in self._conflicts.values() if c.is_real), MAX_SAMPLES))
        if self._answer or not shown:
            return []
        samples = tuple(
            f"{each.name}: {' and '.join(str(record.amounts[0]) for record in each.records[:4])}"
            for each in shown
        )
        choices = tuple(
            PossibleAnswer(value, label, tuple(each.preview(value) for each in shown))
            for value, label in _LABELS.items()
        )
        text = "Some products are listed more than once, at different prices. Which one holds?"
        return [Question(QUESTION_KEY, text, samples, choices)]


def _if_priced(record: _RecordPrices) -> list[_RecordPrices]:
    """A record with no price contradicts none."""
    return [record] if any(amount.price is not None for amount in record.amounts) else []
