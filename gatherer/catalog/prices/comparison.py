"""How one request compares and shows prices. `ordering.py` has the same order in SQL."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from gatherer.catalog.rates.exchange import BASE, Rates, rounded
from gatherer.store.offer_terms import (
    NO_CURRENCY,
    UNPRICED,
    country_key,
    millionths,
    offer_tier,
    shipping_costs,
)
from mapper.products.product import Product

HIGHEST_TAX_PERCENT = 27
"""Hungary's VAT. A net price competes with this added, so it wins only where it surely does."""
QUOTED_NET = ("CAD", "USD")
"""Where every shop leaves tax out of its prices, whether it says so or not."""
UNKNOWN = 2**62
"""Sorts after every amount."""
MAX_VALUE = 2**60
"""Converted amounts are capped at this many millionths, so that no sum of them overflows."""


class Offer(NamedTuple):
    """What offers are compared by. Amounts are in millionths."""

    key: int
    tier: int
    currency: str
    price: int | None
    includes_tax: bool | None
    shipping: tuple[int, str] | None = None
    """The cost and its currency, if known."""


class OfferRank(NamedTuple):
    """Lower is better. Only offers with the same `unit` have values that can be compared."""

    tier: int
    unit: tuple[bool, bool, str]
    total: int
    value: int
    price: int
    key: int


@dataclass(frozen=True)
class PriceComparison:
    """The rates of a request, and its choices about prices."""

    rates: Rates = field(default_factory=Rates)
    display_currency: str | None = None
    ship_to: str | None = None
    with_shipping: bool = False
    """Whether the cheapest offer is the one with the lowest total."""

    def offer(self, key: int, product: Product) -> Offer:
        currency, price = product.currency or NO_CURRENCY, millionths(product.price)
        tier, shipping = offer_tier(product), self._shipping(product)
        return Offer(key, tier, currency, price, product.includes_tax, shipping)

    def rank(self, offer: Offer) -> OfferRank:
        unit = self.unit_order(offer.currency)
        if (price := offer.price) is None:
            return OfferRank(offer.tier, unit, UNKNOWN, UNKNOWN, UNKNOWN, offer.key)
        tax = price // 100 * HIGHEST_TAX_PERCENT * is_net(offer.includes_tax, offer.currency)
        value, total = self._value(price + tax, offer.currency), UNKNOWN
        if self.with_shipping and (shipping := self._comparable_shipping(offer)):
            total = value + self._value(*shipping)
        return OfferRank(offer.tier, unit, total, value, price, offer.key)

    def unit_order(self, currency: str) -> tuple[bool, bool, str]:
        """Of offers that cannot be compared, those that can be displayed come first."""
        unit = self.rates.unit(currency)
        return unit != self.rates.unit(self.display_currency or BASE), unit != BASE, unit

    def cheapest(self, offers: Sequence[Offer]) -> tuple[Offer | None, list[str]]:
        """The best offer. Or None, with the currencies whose missing rates leave it open."""
        best = min(offers, key=self.rank, default=None)
        if best is None or best.tier >= UNPRICED:
            return None, []
        units = {self.rates.unit(offer.currency) for offer in offers if offer.tier == best.tier}
        return (best, []) if len(units) == 1 else (None, sorted(units - {BASE}))

    def price_in(self, offer: Offer, currency: str) -> Decimal | None:
        """The price as it is shown in a currency. None without a rate."""
        factor = self.rates.factor(offer.currency, currency)
        if offer.price is None or factor is None:
            return None
        return rounded(Fraction(offer.price, 10**6) * factor, currency)

    def total_in(self, offer: Offer, currency: str) -> Decimal | None:
        """The price with shipping, rounded once. None without a rate or a shipping cost."""
        shipping = self._comparable_shipping(offer)
        if offer.price is None or not shipping:
            return None
        if offer.currency == shipping[1] == currency:
            return rounded(Fraction(offer.price + shipping[0], 10**6), currency)
        total = Fraction(0)
        for amount, own in (offer.price, offer.currency), shipping:
            if (factor := self.rates.factor(own, currency)) is None:
                return None
            total += Fraction(amount, 10**6) * factor
        return rounded(total, currency)

    def _shipping(self, product: Product) -> tuple[int, str] | None:
        """A cost that names no country holds for every country."""
        if not product.shipping and product.shipping_cost is None:
            return None
        costs = {country: (cost, currency) for country, cost, currency in shipping_costs(product)}
        if self.ship_to and costs:
            return costs.get(country_key(self.ship_to))
        if (cost := millionths(product.shipping_cost)) is not None:
            return cost, product.currency or NO_CURRENCY
        different = set(costs.values())
        return different.pop() if len(different) == 1 else None

    def _comparable_shipping(self, offer: Offer) -> tuple[int, str] | None:
        has_rate = offer.shipping and self.rates.factor(offer.shipping[1], offer.currency)
        return offer.shipping if has_rate else None

    def _value(self, amount: int, currency: str) -> int:
        """An amount in millionths of its currency's unit, rounded down."""
        factor = self.rates.in_unit(currency)
        return min(amount, largest_amount(factor)) * factor.numerator // factor.denominator


def is_net(includes_tax: bool | None, currency: str | None) -> bool:
    """Whether a price leaves out a tax that other shops' prices in its currency include."""
    return includes_tax is False and currency not in QUOTED_NET


def largest_amount(factor: Fraction) -> int:
    """Where amounts are capped, for a factor that could make them overflow."""
    return int(MAX_VALUE / factor) if factor > 2 else UNKNOWN
