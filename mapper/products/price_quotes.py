"""Reads quotes: the amounts that a rule finds in a row, converted to the price of one piece."""

import re
from dataclasses import dataclass
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from functools import partial
from typing import NamedTuple

from mapper.products import price_questions, rule_readers
from mapper.products.conventions import Conventions
from mapper.products.lookups import LookupTables
from mapper.products.mapping import DISCOUNT_FIELDS, Defaults, Part, Rule
from mapper.products.notices import Notices
from mapper.products.product import Price
from mapper.products.rule_readers import RowScope, first_currency, first_text
from mapper.values import codes, dates, money
from mapper.values.money import ParsedAmount, minor_digits, parse_amount
from mapper.values.money_words import CurrencyUnit
from mapper.values.text import PLACEHOLDERS

_THREE_DIGITS = re.compile(r"\d\D\d{3}(?!\d)")
_NUMBER = re.compile(r"\d{1,9}(?:[.,]\d{1,9})?")
_PERCENTAGE = re.compile(r"\d\d?(?:[.,]\d\d?)? ?%")
_FLOAT = re.compile(r"\d+\.(?:0|0{3,})")
_ARITHMETIC_TERMS = ("plus", "decimals", "per", "factor")
_MAX_TAX_PERCENT = 40
_MAX_DECIMALS = 6
_Period = tuple[datetime | None, datetime | None]


@dataclass(slots=True)
class Quote:
    """An amount for one piece."""

    value: Decimal | None
    """None if the row has an amount that cannot be determined. No fallback may replace it."""
    currency: str | None
    in_variant: bool
    includes_tax: bool | None = None
    start: datetime | None = None
    end: datetime | None = None
    market: str | None = None
    text: str = ""
    """The amount as the document writes it."""
    number: Decimal | None = None
    """The number in the text, before any scale, quantity or tax."""
    replaces: bool = False
    """Whether, as a sale price, it applies even if it is above the normal price."""

    def set_period(self, period: _Period | None) -> None:
        if period:
            self.start, self.end = period
        else:  # With unclear dates, the amount is unknown too.
            self.value = None

    def is_valid_at(self, time: datetime) -> bool:
        return (self.start is None or self.start <= time) and (self.end is None or time < self.end)

    def applies_to(self, price: "Quote") -> bool:
        """Whether this sale or old price belongs with a price.

        A parent's sale does not reduce a variant's own price. Market and currency must agree.
        """
        if (price.in_variant and not self.in_variant) or self.market not in (None, price.market):
            return False
        return not (self.currency and price.currency and self.currency != price.currency)


Unparsed = list[tuple[str, str]]
"""The field and text of each value that could not be parsed."""


class PricedRow(NamedTuple):
    """The row that is being priced, with its currency."""

    scope: RowScope
    unit: CurrencyUnit | None
    unparsed: Unparsed


Quotes = list[list[Quote]]
"""The quotes of each rule of a field, in the rules' order."""


@dataclass(frozen=True)
class PriceContext:
    """The state, shared by all rows, that is needed to read amounts."""

    tables: LookupTables
    defaults: Defaults
    notices: Notices
    conventions: Conventions

    def answer(self, key: str) -> str | None:
        return next((value for asked, value in self.defaults.answers if asked == key), None)

    def parse_date(self, text: str, *, end: bool = False) -> datetime | None:
        """Parse a date in the document's order of day and month. Raises ValueError."""
        try:
            return dates.parse_datetime(text, end=end)
        except dates.AmbiguousDateError:
            order = self.conventions.date_order() or self.answer(price_questions.DATE_ORDER_KEY)
            if order is None:
                price_questions.ask_date_order(self.notices, text)
                raise
            return dates.parse_datetime(text, end=end, day_first=order == "day-first")

    def parse_period(self, start: str, end: str) -> _Period | None:
        try:
            return self.parse_date(start), self.parse_date(end, end=True)
        except dates.AmbiguousDateError:
            return None
        except ValueError:
            message = "a price's dates are unclear, so the price was left out"
            self.notices.add(message, f"{start} {end}", serious=True)
            return None


class QuoteReader:
    """Reads the quotes of one rule of a money field."""

    def __init__(self, field: str, rule: Rule, part: Part, context: PriceContext) -> None:
        self.rule = rule
        self.field = field
        self._is_discount = field in DISCOUNT_FIELDS
        self._context = context
        tables = context.tables
        reader = partial(rule_readers.rule_path_reader, rule, part.lists, tables)
        self._entries = rule_readers.entries_reader(rule, tables) if rule.entries else None
        self._texts = rule_readers.value_reader(rule, part.lists, tables)
        self._currency = [reader(rule.currency)] if rule.currency else []
        self._terms = {name: [reader(path)] for name, path in rule.terms.items()}
        self._in_variant = bool(part.variants and rule.full_path.startswith(f"{part.variants}/"))
        self.path = rule_readers.direct_path(rule, part.lists)
        """If set, a row with no value at this path has no quote."""
        self._is_literal = not (rule.terms or rule.minor_units or self._is_discount)

    def literal_price(self, scope: RowScope, unit: CurrencyUnit | None) -> Price | None:
        """The row's only quote, if it is just what its text says. Else None: ask `quotes`."""
        texts = scope.values.get(self.path, ()) if self.path and self._is_literal else ()
        if len(texts) != 1:
            return None
        unit = (self._currency and first_currency(self._currency, scope)) or unit
        assumed = unit.currency if unit else self._context.defaults.currency
        amount = parse_amount(texts[0], None, assumed)
        if amount is None or (unit and unit.worth != 1):
            return None
        value, currency, mark, _, includes_tax = amount
        if not value or includes_tax is False or (not mark and _THREE_DIGITS.search(texts[0])):
            return None
        return Price(value, currency or assumed, None, includes_tax)

    def quotes(self, row: PricedRow) -> list[Quote]:
        scope, unit, unparsed = row
        found = []
        for entry in self._entries(scope) if self._entries else (scope,):
            for text in self._texts(entry):
                own = (self._currency and first_currency(self._currency, entry)) or unit
                if quote := self._quote(text, entry, own, unparsed):
                    found.append(quote)
        return found

    def _quote(
        self, written: str, entry: RowScope, unit: CurrencyUnit | None, unparsed: Unparsed
    ) -> Quote | None:
        """Parse one amount. None for a zero, a restricted price or text that is no amount."""
        context = self._context
        currency = unit.currency if unit else None
        assumed = currency or context.defaults.currency
        text = without_percent(written) if self._is_discount else written
        amount = parse_amount(text, None, assumed)
        if amount is None:
            if text not in PLACEHOLDERS:
                unparsed.append((self.field, text))
                message = f"{self.field} is not an amount, so it was left out"
                context.notices.add(message, text, serious=self.field in ("price", "sale_price"))
            return None
        # Exports write 0.00 for "none"; only delivery can really be free.
        if not amount.value and self.field != "shipping_cost":
            return None
        terms = {name: first_text(source, entry) for name, source in self._terms.items()}
        if terms and _is_restricted(terms):
            return None
        quote = Quote(
            amount.value, amount.currency or currency, self._in_variant, amount.includes_tax
        )
        if amount.mark is None and _THREE_DIGITS.search(text):
            quote.value = self._resolve_decimal_mark(text, amount, assumed)
        quote.text, quote.number = written, quote.value
        # A program may write cents as `1200.0`. Any other decimals rule cents out.
        may_be_cents = amount.mark is None or _FLOAT.fullmatch(text)
        if quote.value and not terms.get("decimals"):
            if unit and unit.worth != 1 and not amount.currency:
                quote.value = _convert_unit(quote.value, unit.worth)
            elif self.rule.minor_units and may_be_cents:
                quote.value = _shift_decimals(quote.value, minor_digits(amount.currency or assumed))
        if amount.includes_tax is False and (rate := _PERCENTAGE.search(text)):
            terms["tax_rate"] = rate[0]
        if terms:
            self._apply_terms(terms, quote)
        return quote

    def _resolve_decimal_mark(
        self, text: str, amount: ParsedAmount, currency: str | None
    ) -> Decimal | None:
        """Resolve `1.234` by the rule, the document's other amounts, the admin, or the currency."""
        context, rule = self._context, self.rule
        amounts = {mark: parse_amount(text, mark, currency) for mark in ".,"}
        readings = {mark: found.value for mark, found in amounts.items() if found}
        if len(set(readings.values())) < 2:
            return amount.value
        if rule.decimal in readings:
            return readings[rule.decimal]
        small, large = sorted(readings.values())
        separator = "." if readings["."] == small else ","
        if rule.decimal != "ask" and (mark := context.conventions.decimal_mark(rule, separator)):
            return readings[mark]
        if answer := context.answer(price_questions.DECIMALS_KEY):
            return large if answer == "thousands" else small
        if rule.decimal == "point" and separator == ".":
            return small
        if rule.decimal == "none":
            return large
        if not amount.ambiguous:
            return amount.value
        price_questions.ask_decimals(context.notices, text, large, small)
        return None

    def _apply_terms(self, terms: dict[str, str], quote: Quote) -> None:
        context = self._context
        quote.market = terms.get("market") or None
        if quote.includes_tax is None:
            quote.includes_tax = codes.yes_or_no(terms.get("includes_tax", ""))
        start, end = terms.get("valid_from", ""), terms.get("valid_until", "")
        if start or end:
            quote.set_period(context.parse_period(start, end))
        if not quote.value:
            return
        value = _per_piece(quote.value, terms)
        if value is None:
            term_texts = " ".join(terms.get(name, "") for name in _ARITHMETIC_TERMS)
            message = "a price's scale or quantity is unclear, so the price was left out"
            context.notices.add(message, term_texts, serious=True)
        elif quote.includes_tax is False and (tax := _tax_amount(value, terms)) is not None:
            value = round_to_currency(value + tax, quote.currency or context.defaults.currency)
            quote.includes_tax = True
        quote.value = value


def without_percent(text: str) -> str:
    return text.replace("%", "").strip().lstrip("-−")


def round_to_currency(value: Decimal, currency: str | None) -> Decimal:
    """Round to the currency's minor unit. An amount that would round to zero stays exact."""
    step = Decimal(1).scaleb(-minor_digits(currency))
    return value.quantize(step, ROUND_HALF_UP) or trim_decimals(value)


def parse_tax_rate(text: str) -> Decimal | None:
    """Parse `23`, `23 %`, `0.23` or `VAT_23` to a fraction, or None if it is no plausible rate."""
    numbers = _NUMBER.findall(text)
    if len(numbers) != 1 or text.startswith("-"):
        return None
    rate = Decimal(numbers[0].replace(",", "."))
    percent = rate * 100 if rate < 1 and "%" not in text else rate
    # 1 is more likely a flag or the id of a tax class, and 1.23 a multiplier.
    is_plausible = "%" in text or not 1 <= percent < 2
    return percent / 100 if is_plausible and percent <= _MAX_TAX_PERCENT else None


def _is_restricted(terms: dict[str, str]) -> bool:
    is_for_several = (codes.quantity(terms.get("min_quantity", "")) or 0) > 1
    return is_for_several or bool(codes.yes_or_no(terms.get("unless", "")))


def _tax_amount(net: Decimal, terms: dict[str, str]) -> Decimal | None:
    if (rate := parse_tax_rate(terms.get("tax_rate", ""))) is not None:
        return net * rate
    amount = parse_amount(terms.get("tax_amount", ""))
    if amount is None or amount.ambiguous:
        return None
    tax = _per_piece(amount.value, terms | {"plus": ""})
    return tax if tax is not None and tax * 100 <= net * _MAX_TAX_PERCENT else None


def _per_piece(value: Decimal, terms: dict[str, str]) -> Decimal | None:
    given = filter(terms.get, _ARITHMETIC_TERMS)
    parsed = {name: parse_plain_number(terms[name]) for name in given}
    numbers = {name: number for name, number in parsed.items() if number is not None}
    if len(numbers) < len(parsed) or numbers.get("decimals", 0) > _MAX_DECIMALS:
        return None
    value += numbers.get("plus", 0)
    if "decimals" in numbers:
        value = _shift_decimals(value, int(numbers["decimals"]))
    factor, per = numbers.get("factor") or 1, numbers.get("per") or 1
    if factor == per and "plus" not in numbers:
        return value
    value = value * factor / per
    return trim_decimals(value) if value < money.MAX_AMOUNT else None


def parse_plain_number(text: str) -> Decimal | None:
    """Parse a count or a factor, with either decimal mark and no grouping."""
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _convert_unit(value: Decimal, worth: Decimal) -> Decimal | None:
    value *= worth
    return None if value >= money.MAX_AMOUNT else trim_decimals(value) if worth < 1 else value


def _shift_decimals(value: Decimal, decimals: int) -> Decimal:
    is_whole = value == value.to_integral_value()
    scaled = Decimal(int(value)).scaleb(-decimals) if is_whole else value
    return trim_decimals(scaled) if decimals > 2 else scaled


def trim_decimals(value: Decimal) -> Decimal:
    exact = round(value, _MAX_DECIMALS)
    return round(exact, 2) if exact == round(exact, 2) else exact.normalize()
