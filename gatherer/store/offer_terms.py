"""What is stored beside a product's XML so that the database can compare offers."""

from decimal import Decimal

from mapper.products.product import Product
from mapper.values.money import minor_digits

NO_CURRENCY = "XXX"
"""ISO 4217's own code for none. Unlike null, it can be compared and indexed everywhere."""

SECOND_HAND, SOLD_OUT, UNPRICED = 1, 2, 4
"""The parts of an offer's tier. An offer of a lower tier comes first, whatever it costs."""

ShippingCost = tuple[str, int, str]
"""A country, a cost in millionths, and its currency. A plain tuple is quicker to pickle."""


def millionths(amount: Decimal | None) -> int | None:
    return None if amount is None else int(amount.scaleb(6))


def amount_of(count: int, currency: str) -> Decimal:
    """The inverse of `millionths`, with at least the decimals of the currency."""
    amount = Decimal(count).scaleb(-6)
    usual = round(amount, minor_digits(currency))
    return usual if usual == amount else amount.normalize()


def offer_tier(product: Product) -> int:
    return (
        UNPRICED * (product.price is None)
        + SOLD_OUT * (product.availability == "out_of_stock")
        + SECOND_HAND * (product.condition in ("used", "refurbished"))
    )


def country_key(country: str) -> str:
    return " ".join(country.upper().split())[:60] or " "


def shipping_costs(product: Product) -> tuple[ShippingCost, ...]:
    """A product's `shipping`, with each country once."""
    found = {}
    for country, cost, currency in product.shipping:
        key = country_key(country)
        found[key] = key, int(cost.scaleb(6)), currency or product.currency or NO_CURRENCY
    return tuple(found.values())
