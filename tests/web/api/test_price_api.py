import io

import pytest

from gatherer.accounts.tokens import create_token
from tests.rates import add_rates, merchant_feed, offer, rates_xml

SOLD_OUT = {"availability": "out_of_stock"}


@pytest.fixture
def api(app, shops):
    de = (
        offer("de1", "100.00 EUR", 1, ships=[("DE", "5.00 EUR"), ("AT", "20.00 EUR")]),
        offer("de2", "10.00 EUR", 2, **SOLD_OUT),
        offer("de3", "30.00 EUR", 3, condition="used"),
    )
    us = (
        offer("us1", "120.00 USD", 1, ships=[("DE", "12.00 EUR")]),
        offer("us2", "25.00 USD", 2, ships=[("", "0.00 USD")]),
        offer("us3", "50.01 USD", 3),
    )
    shops.gather(merchant_feed(*de), name="de")
    shops.gather(merchant_feed(*us), name="us")
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {create_token(shops.database, 'test')}"
    return lambda path, **more: client.get(f"/api/v1{path}", **more)


def column(response, name):
    return [(row["id"], row[name]) for row in response.json["items"]]


def test_offers_are_compared_once_there_are_rates(api, admin, shops, clock):
    grouped = "/products?grouped=true&sort=price&display_currency=eur"
    before = api(grouped)
    assert column(before, "display_price") == [("de1", "100.00"), ("us2", None), ("us3", None)]
    assert column(before, "missing_rates") == [("de1", ["USD"]), ("us2", []), ("us3", [])]
    assert (before.json["items"][0]["cheapest"], before.json["rates_date"]) == (None, None)
    assert api("/groups/1").json["cheapest"] is None
    assert "No rate for USD" in admin.get("/products?grouped=1").text
    assert "the cheapest is open" in admin.get("/products/1").text

    refused = admin.post("/rates/import", file=(io.BytesIO(merchant_feed()), "feed.xml"))
    assert (refused.status_code, "not a file of the European" in refused.text) == (400, True)
    file = io.BytesIO(rates_xml({"2030-01-01": "USD 1.25 JPY 150.5 KWD 0.333"}))
    assert "150.5" in admin.submit("/rates/import", file=(file, "daily.xml")).text

    after = api(grouped, headers={"If-None-Match": before.headers["ETag"]})
    assert column(after, "display_price") == [("us2", "20.00"), ("us3", "40.01"), ("us1", "96.00")]
    assert column(after, "price") == column(after, "lowest_price")
    assert after.json["rates_date"] == "2030-01-01"
    own = api("/products?grouped=true&site=de").json["items"][0]
    assert (own["price"], own["lowest_price"], own["cheapest"]["site"]) == ("100.00", "96.00", "us")
    shown = [api(f"/products/1?display_currency={code}").json for code in ("JPY", "KWD", "GBP")]
    assert [each["display_price"] for each in shown] == ["15050", "33.300", None]
    exactly = api("/products?display_currency=EUR&min_price=40.01&max_price=40.01")
    assert column(exactly, "price") == [("us3", "50.01")]
    assert "≈ 96.00" in admin.get("/products/1").text
    every_offer = admin.get("/products?display_currency=usd&sort=total_price&grouped=false")
    assert "≈ 125.00" in every_offer.text
    for bad in ("display_currency=EURO", "display_currency=ZZZ", "ship_to=Germany"):
        assert api(f"/products?{bad}").json["parameter"] == bad.split("=")[0]

    totals = api("/products?sort=total_price&display_currency=EUR&ship_to=de")
    known = [("us2", "20.00"), ("de1", "105.00"), ("us1", "108.00")]
    assert column(totals, "display_total_price") == [
        *known,
        *((i, None) for i in ("de2", "de3", "us3")),
    ]
    assert column(api("/groups/1"), "total_price") == [("us1", "135.00"), ("de1", None)]
    to_austria = api("/groups/1?sort=total_price&ship_to=AT")
    assert column(to_austria, "total_price") == [("de1", "120.00"), ("us1", None)]

    clock.advance(days=1)
    first = api(f"{grouped}&limit=1&as_of=2030-01-01T12:00").json
    add_rates(shops.database, {"2030-01-01": "USD 1.1", "2030-01-02": "USD 2"})
    rest = api(f"{grouped}&as_of=2030-01-01T12:00&cursor={first['next']}")
    assert column(rest, "display_price") == column(after, "display_price")[1:]
    assert column(api(f"{grouped}&as_of=2030-01-01T12:00"), "display_price")[2] == ("de1", "100.00")
    group = api("/groups/1?display_currency=EUR")
    history = [(point["price"], point["display_price"]) for point in group.json["history"]]
    assert history == [("100.00", "100.00"), ("120.00", "60.00")]
    again = api("/groups/1?display_currency=EUR", headers={"If-None-Match": group.headers["ETag"]})
    assert again.status_code == 304
