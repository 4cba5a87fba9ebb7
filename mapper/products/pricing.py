"""Computes what a buyer pays, now and at each later date, from a row's quotes."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import chain

from mapper.products import price_questions
from mapper.products.discounts import Discounts
from mapper.products.mapping import AMOUNT_FIELDS, DISCOUNT_FIELDS, Part
from mapper.products.price_quotes import (
    PriceContext,
    PricedRow,
    Quote,
    QuoteReader,
    Quotes,
    Unparsed,
)
from mapper.products.product import Price, PriceSchedule, ShippingRate
from mapper.products.rule_readers import RowScope, ValueReader, first_currency, first_text
from mapper.products.shipping import ShippingReader
from mapper.values import codes, dates
from mapper.values.money import parse_amount

_EARLIEST = datetime.min.replace(tzinfo=UTC)
_SALE_DATES = ("sale_period", "sale_start", "sale_end")


@dataclass(slots=True)
class Pricing:
    """A row's prices and shipping costs. `price` applies until the first change in `schedule`."""

    price: Price
    schedule: PriceSchedule = ()
    shipping_cost: Decimal | None = None
    shipping: tuple[ShippingRate, ...] = ()
    is_quoted: bool = True
    """Whether the row has any amount that applies, even one that cannot be known."""


class Pricer:
    """Prices the rows of one part. An ambiguous row gets no price, and a notice or question."""

    def __init__(
        self, part: Part, readers: dict[str, list[ValueReader]], context: PriceContext
    ) -> None:
        self._readers = {
            name: [QuoteReader(name, rule, part, context) for rule in part.rules(name)]
            for name in AMOUNT_FIELDS
            if name != "shipping_cost"
        }
        self._shipping = ShippingReader(part, context) if part.rules("shipping_cost") else None
        discount_readers = chain(*(self._readers[name] for name in DISCOUNT_FIELDS))
        self._discounts = Discounts(discount_readers, context)
        self._values = readers
        guesses = [] if context.defaults.currency else readers["currency_guess"]
        self._currency = [*readers["currency"], *guesses]
        self._context = context
        self._keeps_ended = context.answer(price_questions.ENDED_KEY) == "keep"
        self._has_terms = any(reader.rule.terms for reader in self._readers["price"])
        self._has_sale_dates = any(readers[name] for name in _SALE_DATES)
        self._first_price = next(iter(self._readers["price"]), None)
        reductions = [*self._readers["sale_price"], *self._readers["regular_price"]]
        self._reduction_paths = {reader.path for reader in reductions}
        if self._discounts or None in self._reduction_paths:
            self._first_price = None

    def price(self, scope: RowScope, unparsed: Unparsed) -> Pricing:
        """Price one row. Text that is not an amount is added to `unparsed`."""
        unit = first_currency(self._currency, scope) if self._currency else None
        # Most rows have one amount and nothing that changes it, so there is nothing to choose.
        stands_alone = scope.values.keys().isdisjoint(self._reduction_paths)
        price = stands_alone and self._first_price and self._first_price.literal_price(scope, unit)
        if not price:
            return self._price_by_quotes(PricedRow(scope, unit, unparsed))
        pricing = Pricing(price)
        if self._shipping:
            row = PricedRow(scope, unit, unparsed)
            pricing.shipping_cost, pricing.shipping = self._shipping.read(row, price.currency)
        return pricing

    def _price_by_quotes(self, row: PricedRow) -> Pricing:
        scope = row.scope
        normal, sales = self._quotes("price", row), self._quotes("sale_price", row)
        has_sale = bool(sales or self._discounts)
        if has_sale and (flag := self._values["sale_active"]):
            has_sale = codes.yes_or_no(first_text(flag, scope)) is not False
        if not normal and not (has_sale and sales):
            self._warn_if_restricted(scope)
            currency = row.unit.currency if row.unit else self._context.defaults.currency
            # In a list of changes, a discount makes the stored price out of date.
            discount = self._discounts.first_text(row) if has_sale else None
            if discount:
                message = "a discount comes with no price to take it off, so there is no price"
                self._context.notices.add(message, discount, serious=True)
            return Pricing(Price(None, currency), is_quoted=bool(discount))
        old_prices = self._quotes("regular_price", row)
        if not has_sale:
            sales = []
        elif self._discounts and normal:
            sales = self._discounts.apply(row, normal, sales, old_prices)
        if self._keeps_ended and normal:
            _drop_last_end(normal)
        if sales and self._has_sale_dates:
            self._apply_sale_dates(sales, scope)
        first = self._price_at(_EARLIEST, normal, sales, old_prices)
        pricing = Pricing(first)
        dated = {time for q in chain(*normal, *sales) for time in (q.start, q.end) if time}
        if times := sorted(dated):
            prices = [first, *(self._price_at(time, normal, sales, old_prices) for time in times)]
            changes = zip(times, prices[1:], prices, strict=False)
            pricing.schedule = tuple((time, new) for time, new, old in changes if new != old)
        if self._shipping:
            pricing.shipping_cost, pricing.shipping = self._shipping.read(row, first.currency)
        return pricing

    def _warn_if_restricted(self, scope: RowScope) -> None:
        text = first_text(self._values["price"], scope) if self._has_terms else ""
        if (amount := parse_amount(text)) and amount.value:
            message = "no price is for every buyer and for one piece, so there is none"
            self._context.notices.add(message, "", serious=True)

    def _quotes(self, name: str, row: PricedRow) -> Quotes:
        """The quotes of a field's rules, up to the first rule whose quote has no dates."""
        found = []
        for reader in self._readers[name]:
            if reader.path and reader.path not in row.scope.values:
                continue
            if quotes := reader.quotes(row):
                found.append(quotes)
                if not (quotes[0].start or quotes[0].end):
                    break
        return found

    def _price_at(self, time: datetime, normal: Quotes, sales: Quotes, old_prices: Quotes) -> Price:
        default = self._context.defaults.currency
        paid = self._quote_at(time, normal)
        sale = self._quote_at(time, sales, paid) if sales else None
        old = self._quote_at(time, old_prices, paid or sale, ask=False) if old_prices else None
        main = paid or sale
        if main is None:
            return Price(None, (normal or sales)[0][0].currency or default)
        currency = main.currency or (sale and sale.currency) or default
        price, regular, taxed = main.value, old and old.value, main.includes_tax
        if old and _differ_in_tax(old, main):
            regular = None
        if paid and sale and price:
            if sale.value is None:
                price = None
            elif _differ_in_tax(sale, paid):
                message = (
                    "of a price and its sale price only one includes tax, so both were left out"
                )
                self._context.notices.add(message, f"{price:f} and {sale.value:f}", serious=True)
                price = None
            elif sale.value < price or sale.replaces:
                price, regular = sale.value, regular or price
        if price is None:
            return Price(None, currency)
        return Price(price, currency, regular if regular and regular > price else None, taxed)

    def _quote_at(
        self, time: datetime, found: Quotes, base: Quote | None = None, *, ask: bool = True
    ) -> Quote | None:
        """The quote valid at a time, among those that apply to the `base` price."""
        for quotes in found:
            valid = [
                q for q in quotes if q.is_valid_at(time) and (base is None or q.applies_to(base))
            ]
            if len(valid) > 1:
                return self._choose_quote(valid, ask=ask)
            if valid:
                return valid[0]
        return None

    def _choose_quote(self, quotes: list[Quote], *, ask: bool) -> Quote:
        """Prefer the site's currency, then no market, the latest start, and tax included."""
        context = self._context
        currency = context.defaults.currency
        if all(quote.currency != currency for quote in quotes):
            currency = quotes[0].currency
        first = min(quotes, key=lambda quote: (quote.currency != currency, bool(quote.market)))
        candidates = [q for q in quotes if (q.currency, q.market) == (first.currency, first.market)]
        latest = max(map(_recency, candidates))
        candidates = [quote for quote in candidates if _recency(quote) == latest]
        if any(quote.includes_tax for quote in candidates):
            candidates = [quote for quote in candidates if quote.includes_tax]
        values = [quote.value for quote in candidates if quote.value is not None]
        if len(values) < len(candidates):
            return replace(candidates[0], value=None)
        if len(set(values)) == 1:
            return candidates[0]
        answer = context.answer(price_questions.SEVERAL_PRICES_KEY)
        value = price_questions.choose_by_answer(answer, values, Decimal)
        if value is None and ask:
            price_questions.ask_which_price(context.notices, values)
        return replace(candidates[0], value=value)

    def _apply_sale_dates(self, sales: Quotes, scope: RowScope) -> None:
        """Give the row's sale dates to the sale prices that have no dates of their own."""
        both, start, end = (first_text(self._values[name], scope) for name in _SALE_DATES)
        if both and not (start and end):
            try:
                first, last = dates.split_interval(both)
            except ValueError:
                first, last = both, "?"
            start, end = start or first, end or last
        period = self._context.parse_period(start, end)
        for quote in chain(*sales):
            if not (quote.start or quote.end):
                quote.set_period(period)


def _drop_last_end(found: Quotes) -> None:
    """Remove the latest end date if every price has one, so that the last price stays valid."""
    quotes = list(chain(*found))
    ends = [quote.end for quote in quotes if quote.end]
    for quote in quotes if len(ends) == len(quotes) else ():
        quote.end = None if quote.end == max(ends) else quote.end


def _recency(quote: Quote) -> tuple[datetime, timedelta]:
    """Sort key: a price that starts later, or else ends sooner, overrides the others."""
    return quote.start or _EARLIEST, _EARLIEST - quote.end if quote.end else timedelta.min


def _differ_in_tax(one: Quote, other: Quote) -> bool:
    return {one.includes_tax, other.includes_tax} == {True, False}
