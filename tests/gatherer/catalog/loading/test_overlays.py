"""A list of changes that speaks only of a sale leaves the normal price as it was."""

import pytest

from tests.shops import KITCHEN, feed

JANUARY = "2030-01-10T00:00Z/2030-01-20T00:00Z"


def kettle(shops):
    row = next(row for row in shops.products() if row["id"] == "K1")
    return row["price"], row["regular_price"]


@pytest.fixture
def change(shops):
    shops.add(changes_only=True)

    def send(**fields):
        assert shops.gather(feed({"id": "K1", **fields})).succeeded
        return kettle(shops)

    return send


def test_sale_price_alone_keeps_the_regular_price_and_its_end_restores_it(shops, change):
    shops.gather(feed(*KITCHEN))
    assert change(sale_price="30.00 EUR") == ("30.00", "34.90")
    assert change(sale_price="32.00 EUR") == ("32.00", "34.90")
    assert change(title="Kettle") == ("32.00", "34.90")
    assert change(sale_price="0.00") == ("34.90", None)
    assert change(sale_price="soon") == (None, None)


def test_normal_price_stands_before_and_after_a_dated_sale(shops, change, clock):
    shops.gather(feed(*KITCHEN))
    assert change(sale_price="30.00 EUR", sale_price_effective_date=JANUARY) == ("34.90", None)
    clock.advance(days=10)
    assert kettle(shops) == ("30.00", "34.90")
    assert change(sale_price="28.00 EUR", sale_price_effective_date=JANUARY) == ("28.00", "34.90")
    clock.advance(days=10)
    assert kettle(shops) == ("34.90", None)


def test_recommended_price_is_kept_and_never_becomes_the_price(shops, change):
    shops.gather(feed(*(each | {"rrp": "99.00 EUR"} for each in KITCHEN)))
    assert change(sale_price="30.00 EUR") == ("30.00", "99.00")
    assert change(sale_price="0.00") == (None, None)


@pytest.mark.parametrize("name", ["discount", "discount_percent"])
def test_discount_alone_does_not_leave_the_old_price(shops, change, name):
    shops.gather(feed(*KITCHEN))
    assert change(**{name: "20%"}) == (None, None)
    assert change(price="30.00 EUR") == ("30.00", None)
    assert change(**{name: "0"}) == ("30.00", None)
