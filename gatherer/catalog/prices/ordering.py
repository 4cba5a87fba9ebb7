"""The order of offers in SQL, as `PriceComparison.rank` has it in Python.

It is all 64-bit integer arithmetic, which is exact and the same on every database.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial
from math import ceil, floor
from operator import eq, ge, lt
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    FromClause,
    case,
    exists,
    false,
    func,
    literal,
    select,
)

from gatherer.catalog.prices.comparison import (
    HIGHEST_TAX_PERCENT,
    QUOTED_NET,
    UNKNOWN,
    PriceComparison,
    largest_amount,
)
from gatherer.catalog.rates.exchange import BASE
from gatherer.store.conditions import NEVER, all_of, any_of, compares
from gatherer.store.offer_terms import country_key
from gatherer.store.read_cache import until_changed
from gatherer.store.statements import Condition, sql_template
from gatherer.store.tables.core import versions
from gatherer.store.tables.prices import shipping_rates
from mapper.values.money import minor_digits

Value = ColumnElement[Any]
Limits = tuple[Decimal | None, Decimal | None]
"""Any lowest and any highest price."""


@until_changed
def currencies_in_use(connection: Connection) -> list[str]:
    """Each is found by one probe of the index."""
    found = [" "]  # Before every code; to Oracle, "" is null.
    while code := _next_currency(after=found[-1]).scalar(connection):
        found.append(code)
    return found[1:]


@sql_template
def _next_currency(*, after: Any) -> Any:
    return select(func.min(versions.c.currency)).where(versions.c.currency > after)


def offer_order(
    comparison: PriceComparison, currencies: Sequence[str], rows: FromClause
) -> list[Value]:
    """Sort keys that put the best offer in `rows` first. None is null, and the last is unique.

    `currencies` are those in use.
    """
    c = rows.c
    units = sorted({comparison.unit_order(code) for code in currencies})
    keys: list[Value] = [c.offer_tier]
    if len(units) > 1:
        places = {code: units.index(comparison.unit_order(code)) for code in currencies}
        keys.append(case(places, value=c.currency, else_=len(units)))
    is_net = (c.includes_tax == false()) & c.currency.not_in(QUOTED_NET)
    tax = case((is_net, c.price_millionths // 100 * HIGHEST_TAX_PERCENT), else_=0)
    value = _value(comparison, currencies, c.price_millionths + tax, c.currency)
    amounts = [value, c.price_millionths]
    if comparison.with_shipping:
        amounts.insert(0, value + _shipping_value(comparison, currencies, rows))
    return [*keys, *(func.coalesce(amount, UNKNOWN) for amount in amounts), c.product_id]


def total_value(comparison: PriceComparison, currencies: Sequence[str], rows: FromClause) -> Value:
    """The price with shipping, in millionths of the currency's unit. Null if it is not known."""
    price = _value(comparison, currencies, rows.c.price_millionths, rows.c.currency)
    return price + _shipping_value(comparison, currencies, rows)


def is_displayed_within(
    comparison: PriceComparison, currencies: Sequence[str], rows: FromClause, limits: Limits
) -> Condition:
    """The condition that there is a display price, and that it is within limits."""
    target, is_own = (
        comparison.display_currency or BASE,
        partial(compares, rows.c.currency, eq, False),
    )
    tests = (
        all_of(is_own(value=code), *converted_limits(rows, limits, factor, target))
        for code in currencies
        if (factor := comparison.rates.factor(code, target))
    )
    return any_of(NEVER, *tests)


def converted_limits(
    rows: FromClause, limits: Limits, factor: Fraction, target: str
) -> Iterator[Condition]:
    """The conditions for a price times `factor`, as it is rounded, to be within limits.

    The limits are converted and not the prices, so that the price index can be used.
    """
    (lowest, highest), step = limits, Fraction(1, 10 ** minor_digits(target))

    def first_shown_as(steps: int) -> int:
        return min(max(ceil((steps - Fraction(1, 2)) * step / factor * 10**6), 0), UNKNOWN)

    price = rows.c.price_millionths
    if lowest is not None:
        yield compares(price, ge, value=first_shown_as(ceil(_exact(lowest) / step)))
    if highest is not None:
        yield compares(price, lt, value=first_shown_as(floor(_exact(highest) / step) + 1))


def _exact(limit: Decimal) -> Fraction:
    """A limit such as 1e-999999999 would take for ever to turn into a fraction."""
    return Fraction(min(max(limit, Decimal("1e-12")), Decimal("1e30")) if limit > 0 else 0)


def _value(
    comparison: PriceComparison, currencies: Sequence[str], amount: Value, currency: Value
) -> Value:
    """An amount in millionths of its currency's unit, rounded down."""
    factors = {code: comparison.rates.in_unit(code) for code in currencies}
    converted = {code: _times(amount, factor) for code, factor in factors.items() if factor != 1}
    return case(converted, value=currency, else_=amount) if converted else amount


def _times(amount: Value, factor: Fraction) -> Value:
    """In two parts, as the whole product could overflow. See `MAX_RATE_SIZE`."""
    if (largest := largest_amount(factor)) < UNKNOWN:
        amount = case((amount > largest, largest), else_=amount)
    over, under = (literal(number, BigInteger) for number in factor.as_integer_ratio())
    return amount // under * over + amount % under * over // under


def _shipping_value(
    comparison: PriceComparison, currencies: Sequence[str], rows: FromClause
) -> Value:
    """The cost of shipping, in millionths of the unit of the product's currency, or null."""
    listed = shipping_rates.alias()
    c, own = listed.c, listed.c.version_id == rows.c.id
    rated = sorted({BASE, *comparison.rates.by_currency})
    has_rate = (c.currency == rows.c.currency) | c.currency.in_(rated) & rows.c.currency.in_(rated)
    cost = case((has_rate, _value(comparison, rated, c.cost_millionths, c.currency)))
    anywhere = _value(comparison, currencies, rows.c.shipping_millionths, rows.c.currency)
    if comparison.ship_to:
        there = select(cost).where(own, c.country == country_key(comparison.ship_to))
        by_country = exists().where(own).correlate(rows)
        return case((by_country, there.correlate(rows).scalar_subquery()), else_=anywhere)
    all_agree = (func.min(column) == func.max(column) for column in (c.cost_millionths, c.currency))
    agreed = select(func.min(cost)).where(own).having(*all_agree)
    return func.coalesce(anywhere, agreed.correlate(rows).scalar_subquery())
