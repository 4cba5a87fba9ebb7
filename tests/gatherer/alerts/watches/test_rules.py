"""When a watch alerts, as its offers change. Each offer is "shop price currency [words]"."""

from datetime import date
from decimal import Decimal

import pytest

from gatherer.alerts.watches.checking import caught_up, find_news
from gatherer.alerts.watches.model import Watch
from gatherer.alerts.watches.prices import price_watch
from gatherer.catalog.offers import StoredProduct
from gatherer.catalog.rates.exchange import Rate, Rates
from mapper.products.product import Product

WORDS = {
    "out": {"availability": "out_of_stock"},
    "used": {"condition": "used"},
    "net": {"includes_tax": False},
}


def offer(text):
    shop, price, currency, *words = (None if word == "-" else word for word in text.split())
    product = Product(title="Kettle", price=price and Decimal(price), currency=currency)
    for word in words:
        product = product._replace(**WORDS[word])
    return StoredProduct(ord(shop), shop, 1, None, product)


def alerts(steps, target=None, **terms):
    """The steps are between bars. The pound buys more in each, and the first sets the watch."""
    watch, told = Watch(1, ord("a"), True, "Kettle", None, target and Decimal(target), **terms), []
    for number, step in enumerate(steps.split("|")):
        rates = Rates({"GBP": Rate(Decimal("0.5") - Decimal(number) / 100, date(2030, 1, 1))})
        priced = price_watch(watch, [offer(o) for o in step.split(",") if o.strip()], rates)
        if number and (news := find_news(priced)):
            told.append(f"{news.old} > {priced.price}")
        watch = caught_up(priced)
    return told


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        ("a 35 EUR | a 31 EUR | a 30 EUR | a 28 EUR | a 29 EUR", ["31 EUR > 30 EUR"]),
        ("a 25 EUR | a 24 EUR | a 31 EUR | a 29 EUR", ["31 EUR > 29 EUR"]),
        ("a 35 EUR | a 20 EUR out | a 20 EUR", ["35 EUR > 20 EUR"]),
        ("a 25 EUR | a 25 EUR out | a - - | | a 25 EUR", []),
        ("a 35 EUR | a 35 EUR, b 10 EUR used | a 20 EUR used", []),
        ("a 35 EUR | a 0 EUR | a 20 USD | a 20 -", []),
        ("a 35 EUR | a 35 EUR, b 20 GBP | a 35 EUR, b 14 GBP", ["35 EUR > 14 GBP"]),
        ("a 35 EUR | a 35 EUR, b 29 EUR net", []),
        ("a 35 EUR | a 35 EUR, b 20 EUR net", ["35 EUR > 20 EUR excl. tax"]),
        ("a 29 EUR | a 25 EUR net | a 29 EUR", []),
        ("a 35 - | a 35 -, b 20 -, c 20 EUR | b 20 -, c 20 EUR", []),
        ("a 35 - | a 29 -", ["35 > 29"]),
        ("a 35 USD | a 29 USD net", ["35 USD > 29 USD"]),
        ("a - - | a 29 EUR", ["None > 29 EUR"]),
    ],
)
def test_target_of_30(steps, told):
    assert alerts(steps, target=30) == told


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        ("a 35 EUR | a 35.00 EUR | a 36 EUR | a 34 EUR", ["35.00 EUR > 36 EUR", "36 EUR > 34 EUR"]),
        ("a 35 EUR | a 9 EUR out | | a - - | a 35 EUR", []),
        ("a 35 EUR | a 29 EUR net | a 35 EUR | a 35 USD", []),
        ("a 35 EUR, b 10 GBP | a 35 EUR, b 10 GBP | a 34 EUR, b 10 GBP", []),
        ("a 35 EUR, b 35 EUR | a 36 EUR, b 35 EUR", []),
        ("a 35 EUR, b 30 EUR | a 35 EUR, b 30 EUR out", ["30 EUR > 35 EUR"]),
        ("a - - | a 29 EUR", ["None > 29 EUR"]),
    ],
)
def test_no_target(steps, told):
    assert alerts(steps) == told


def test_watch_on_a_used_or_net_offer_takes_such_prices():
    assert alerts("a 35 EUR used | a 29 EUR used", 30, takes_used=True) == ["35 EUR > 29 EUR"]
    assert len(alerts("a 35 EUR net | a 29 EUR net", 30, is_net=True)) == 1
