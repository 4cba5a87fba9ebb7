"""Totals, options, facets and variants, as a front-end uses them."""

import pytest

from gatherer.accounts.tokens import create_token
from gatherer.catalog.search import estimates
from gatherer.catalog.text_search import matches, planner
from tests.rates import add_rates
from tests.shops import CLOTHES, feed, gtin, item

KLEIDER = feed(
    item("K1", "Linen shirt", "25.00 USD", Farbe="Blue", Größe="M", gtin=gtin(1)),
    item("K2", "Mütze", "12.49 USD", Farbe="ecru", Größe="XL"),
    item("K3", "Schal", "500 SEK", Farbe="Grün", Größe="XL"),
)


@pytest.fixture
def get(app, database):
    client, token = app.test_client(), create_token(database, "test")
    headers = {"Authorization": f"Bearer {token}"}
    return lambda query: client.get(f"/api/v1/products?{query}", headers=headers).json


@pytest.fixture
def catalogue(shops):
    shops.gather(CLOTHES)
    shops.gather(KLEIDER, "kleider")


def ids(page):
    return " ".join(sorted(row["id"] for row in page["items"]))


def counts(page, facet):
    return {each["value"]: each["count"] for each in page["facets"][facet]}


def test_an_answer_says_whether_its_counts_are_estimates(catalogue, get, monkeypatch):
    def flags(more=""):
        page = get(f"q=shirt&facets=site&limit=1{more}")
        return page["total_estimated"], page["estimated_facets"]

    assert flags() == (False, [])
    monkeypatch.setattr(planner, "RESCORED", 1)
    monkeypatch.setattr(matches, "COUNTED", 1)
    monkeypatch.setattr(estimates, "EXACT_LIMIT", 2)
    assert flags() == (True, ["site"])
    assert flags("&exact_counts=true") == (False, [])


def test_filters_and_their_totals(catalogue, get):
    key = get("id=S2")["items"][0]["key"]
    expected = {
        "": "K1 K2 K3 S1 S2 S3 T1 T2",
        "site=kleider": "K1 K2 K3",
        "option=color:blue": "K1 S1 S2 T1",
        "option=Couleur:ÉCRU": "K2 T2",
        "option=color:Blue&option=color:white": "K1 S1 S2 S3 T1",
        "option=color:Blue&option=size:m": "K1 S2",
        "option=color:Red/White": "S3",
        "option=color:Red/Blue": "",
        "option=color:Blu": "",
        "option=size:L": "S3",
        "option=size:%25": "",
        "option=size:_": "",
        "option=size:100%25": "T2",
        "option=material:wool": "T1",
        "q=blue+scarf": "T1",
        "on_sale=true": "S3",
        "on_sale=false&site=shop": "S1 S2 T1 T2",
        "condition=new": "T2",
        "condition=new&condition=used": "T1 T2",
        f"variants_of={key}": "S1 S2 S3",
        f"variants_of={get('id=T1')['items'][0]['key']}": "T1",
        "variants_of=999": "",
        "grouped=true&option=color:Blue": "S1 S2 T1",
        "group_variants=true&site=shop": "S3 T1 T2",
        "group_variants=true&option=color:Blue": "K1 S2 T1",
        "group_variants=true&grouped=true": "K2 K3 S3 T1 T2",
    }
    assert {query: ids(get(query)) for query in expected} == expected
    totals = {query: len(found.split()) for query, found in expected.items()}
    assert {query: get(f"{query}&limit=1")["total"] for query in expected} == totals
    for query in "option=blue", "option=:x", "facets=option:", "condition=mint", "on_sale=maybe":
        assert get(query)["parameter"] == query.partition("=")[0]


def test_facets(catalogue, get, database):
    page = get("option=color:Blue&option=size:M&facets=option:Farbe,option:size,option")
    assert counts(page, "option:Farbe") == {"Blue": 2}
    assert counts(page, "option:size") == {"M": 2, "S": 1}
    assert counts(page, "option") == {"color": 2, "size": 2, "material": 1}

    page = get("site=shop&facets=option:*,condition,on_sale")
    assert counts(page, "option:color") == {"Blue": 3, "Red": 1, "White": 1, "Écru": 1}
    assert counts(page, "option:material") == {"Linen": 3, "Wool": 1}
    assert counts(page, "on_sale") == {"false": 4, "true": 1}
    assert counts(get("condition=new&facets=condition"), "condition") == {"new": 1, "used": 1}

    page = get("site=shop&group_variants=true&facets=option:color,site")
    assert (counts(page, "option:color")["Blue"], counts(page, "site")["shop"]) == (2, 3)
    summaries = {row["id"]: (row["variant_count"], row["variant_options"]) for row in page["items"]}
    on_offer = {"color": ["Blue", "Red", "White"], "size": ["M", "L"], "material": ["Linen"]}
    assert summaries["S3"] == (3, on_offer)
    assert summaries["T1"] == (1, {"color": ["BLUE"], "material": ["Wool"]})

    add_rates(database, {"2029-12-31": "USD 1.2495"})  # 12.49 USD is shown as 10.00 EUR.
    for shown, currency, priced in ("", "currency", 8), ("display_currency=EUR", "_", 7):
        ranges = get(f"{shown}&facets=price&max_price=5")["facets"]["price"]
        assert sum(each["count"] for each in ranges) == priced
        for each in ranges:
            limits = f"min_price={each['min_price']}&max_price={each['max_price']}"
            assert get(f"{shown}&{limits}&{currency}={each['currency']}")["total"] == each["count"]


def test_a_cursor_keeps_its_total_and_a_dated_sale_starts_on_time(shops, get, clock):
    dated = {"sale_price": "8.00 EUR", "sale_price_effective_date": "2030-01-02/2030-01-03"}
    lamps = [item("A", "Desk lamp", **dated), item("B", "Floor lamp"), item("C", "Wall lamp")]
    shops.gather(feed(*lamps))
    first, then = get("limit=1"), f"{clock():%Y-%m-%dT%H:%M:%S.%fZ}"
    shops.gather(feed(*lamps, item("D", "Mug")))
    assert get(f"limit=1&cursor={first['next']}")["total"] == first["total"] == 3
    assert (get("limit=1")["total"], get(f"limit=1&as_of={then}")["total"]) == (4, 3)
    on_sale = []
    for _ in range(3):
        on_sale.append(ids(get("on_sale=true")))
        clock.advance(hours=37)
    assert on_sale == ["", "A", ""]
