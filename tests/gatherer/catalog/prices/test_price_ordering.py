"""The database's order and limits, against the amounts that Python works out for display."""

import random
from dataclasses import replace
from decimal import Decimal

import pytest

from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from tests.rates import add_rates, merchant_feed, offer

PRICES = {
    "EUR": ["8.00", "8.00", "10.00", "12.00"],
    "USD": ["8.74", "10.92", "10.93", "999999999999.99"],
    "IDR": ["135560", "169451", "169452", "999999999999"],
    "KWD": ["2.50", "3.75", "999999999999"],
    "GBP": ["7.00", "9.00"],
}


def random_offer(rng, name, number):
    code = rng.choice([*PRICES])
    price = f"{rng.choice(PRICES[code])} {code}" + rng.choice(["", "", " excl. VAT"])
    own, foreign = f"2.00 {code}", rng.choice(["1.50 EUR", "1.00 GBP"])
    ships = rng.choice([[], [("", own)], [("DE", foreign)], [("DE", own), ("AT", foreign)]])
    more = rng.choice([{}, {}, {}, {"availability": "out_of_stock"}, {"condition": "used"}])
    return offer(f"{name}{number}", rng.choice([price] * 9 + [None]), number, ships=ships, **more)


def paged(database, query):
    page = search(database, query, limit=13)
    items = page.items
    while page.next:
        page = search(database, query, limit=13, cursor=page.next)
        items += page.items
    return items


SEARCHES = [
    [("-price", "IDR", None)],
    pytest.param(
        [
            ("price", "USD", None),
            ("total_price", "EUR", None),
            ("-total_price", "GBP", "DE"),
            ("total_price", "USD", "AT"),
        ],
        marks=pytest.mark.long,
    ),
]


@pytest.mark.parametrize("searches", SEARCHES)
def test_database_orders_and_limits_offers_as_they_are_shown(shops, database, searches):
    rng = random.Random(3)
    for name in "abc":
        shops.gather(merchant_feed(*(random_offer(rng, name, n) for n in range(16))), name=name)
    add_rates(database, {"2030-01-01": "USD 1.0921 IDR 16945.12 KWD 0.333333"})
    stored = search(database, Query(), limit=99).items
    assert {each.product.includes_tax for each in stored} == {None, False}

    for sort, target, ship_to in searches:
        query = Query(sort=sort, display_currency=target, ship_to=ship_to)
        groups = search(database, replace(query, one_per_group=True), limit=99)
        assert len(groups.items) == 16
        assert [groups.offers[each.group][0] for each in groups.items] == groups.items

        comparison, items = groups.comparison, paged(database, query)
        assert sorted(each.key for each in items) == sorted(each.key for each in stored)
        amount = comparison.total_in if comparison.with_shipping else comparison.price_in
        shown = [amount(comparison.offer(each.key, each.product), target) for each in items]
        known = sorted(filter(None, shown), reverse=sort.startswith("-"))
        assert len(set(known)) > 1
        assert shown[: len(known)] == known

    prices = {
        each.key: comparison.price_in(comparison.offer(each.key, each.product), "USD")
        for each in stored
    }
    for low, high in ("10.92", "10.92"), ("8.741", "10.929"), ("1e-999999", "1e999999"):
        low, high = Decimal(low), Decimal(high)
        query = Query(display_currency="USD", min_price=low, max_price=high)
        expected = {key for key, price in prices.items() if price and low <= price <= high}
        assert {each.key for each in search(database, query, limit=99).items} == expected != set()
