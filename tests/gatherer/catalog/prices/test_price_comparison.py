from datetime import date
from decimal import Decimal

import pytest

from gatherer.catalog.prices.comparison import PriceComparison
from gatherer.catalog.rates.exchange import Rate, Rates
from mapper.products.product import Product, ShippingRate

RATES = Rates(
    {code: Rate(Decimal(n), date(2030, 1, 1)) for code, n in (("USD", "1.25"), ("JPY", "160"))}
)
WORDS = {
    "sold-out": {"availability": "out_of_stock"},
    "backorder": {"availability": "backorder"},
    "used": {"condition": "used"},
    "net": {"includes_tax": False},
}


def product(text):
    price, currency, *words = text.split()
    more = {name: value for word in words for name, value in WORDS[word].items()}
    amount = None if price == "-" else Decimal(price)
    return Product(price=amount, currency=None if currency == "-" else currency, **more)


@pytest.mark.parametrize(
    ("offers", "expected"),
    [
        ("100 EUR, 120 USD, 16001 JPY", "120 USD"),
        ("10 EUR sold-out, 20 EUR", "20 EUR"),
        ("10 EUR sold-out, 20 EUR sold-out, - EUR", "10 EUR sold-out"),
        ("10 EUR backorder, 20 EUR", "10 EUR backorder"),
        ("10 EUR used, 20 EUR", "20 EUR"),
        ("10 EUR used, 5 EUR sold-out", "10 EUR used"),
        ("90 EUR net, 100 EUR", "100 EUR"),
        ("70 EUR net, 100 EUR", "70 EUR net"),
        ("90 USD net, 100 USD", "90 USD net"),
        ("10 GBP, 20 GBP", "10 GBP"),
        ("10 GBP sold-out, 20 EUR", "20 EUR"),
        ("10 GBP, 20 EUR, 5 USD, 1 CHF", "CHF GBP"),
        ("10 -, 20 EUR", "XXX"),
        ("- EUR, - GBP", ""),
    ],
)
def test_cheapest_offer_or_the_rates_that_are_missing(offers, expected):
    texts, comparison = offers.split(", "), PriceComparison(RATES)
    best, missing = comparison.cheapest(
        [comparison.offer(*p) for p in enumerate(map(product, texts))]
    )
    assert (texts[best.key] if best else " ".join(missing)) == expected


@pytest.mark.parametrize(
    ("price", "currency", "expected"),
    [
        ("0.02 EUR", "USD", "0.03"),
        ("19.99 USD", "JPY", "2559"),
        ("1 JPY", "EUR", "0.01"),
        ("7.5 GBP", "GBP", "7.50"),
        ("999999999999.99 EUR", "JPY", "159999999999998"),
        ("7 GBP", "EUR", "None"),
        ("7 -", "EUR", "None"),
    ],
)
def test_display_price_is_rounded_half_up_to_the_minor_unit(price, currency, expected):
    comparison = PriceComparison(RATES)
    assert str(comparison.price_in(comparison.offer(1, product(price)), currency)) == expected


@pytest.mark.parametrize(
    ("cost", "by_country", "ship_to", "expected"),
    [
        (None, "", None, "None"),
        (0, "", "FR", "10.00"),
        (4, "DE 4 EUR", None, "14.00"),
        (4, "DE 4 EUR", "FR", "None"),
        (None, "DE 4 EUR, AT 6 EUR", None, "None"),
        (None, "DE 4 EUR, AT 6 EUR", "at", "16.00"),
        (None, "US 5 USD", None, "14.00"),
        (None, "GB 5 GBP", "GB", "None"),
    ],
)
def test_total_needs_a_known_cost_of_shipping(cost, by_country, ship_to, expected):
    listed = (text.split() for text in by_country.split(", ") if text)
    shipping = tuple(ShippingRate(country, Decimal(n), code) for country, n, code in listed)
    cost = None if cost is None else Decimal(cost)
    comparison = PriceComparison(RATES, ship_to=ship_to)
    found = comparison.offer(1, product("10 EUR")._replace(shipping_cost=cost, shipping=shipping))
    assert str(comparison.total_in(found, "EUR")) == expected
