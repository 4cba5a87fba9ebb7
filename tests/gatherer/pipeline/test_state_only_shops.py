"""A shop whose pages have no content but the state that they embed."""

import json

import pytest

from gatherer.fetch.browser import chromium


def shell(props):
    data = json.dumps({"props": {"pageProps": props}})
    return (
        '<!doctype html><title>Shop</title><div id="__next"></div><script src="/app.js"></script>'
        f'<script id="__NEXT_DATA__" type="application/json">{data}</script>'
    ).encode()


def test_every_product_comes_once_from_the_home_page(shops):
    items = [
        {"name": f"Lamp {n}", "url": f"/p/{n}", "priceCents": 1099 + 100 * n, "currency": "EUR"}
        for n in range(5)
    ]
    pages = shops.server.pages
    for number, path in enumerate(("/c/lamps", "/c/lamps?page=2", "/c/lamps?page=3")):
        listed = items[2 * number : 2 * number + 2]
        pages[path] = shell({"products": listed, "page": number + 1, "totalPages": 3})
    for n, item in enumerate(items):
        pages[item["url"]] = shell({"product": item | {"sku": f"L{n}"}, "related": items[:2]})

    pages["/shop"] = shell({"categories": [{"name": "Lamps", "href": "/c/lamps"}]})
    run = shops.gather()

    assert (str(run.tally), run.report.warnings) == ("5 added", [])
    found = sorted((p["id"], p["title"], p["price"], p["currency"]) for p in shops.products())
    assert found == [(f"L{n}", f"Lamp {n}", f"1{n}.99", "EUR") for n in range(5)]


@pytest.fixture
def no_browser(monkeypatch):
    monkeypatch.setattr(chromium, "find_chromium", lambda: None)


def tile(n):
    return {"name": f"Lamp {n}", "slug": f"lamp-{n}", "price": 10.5 + n}


def test_slugs_and_counts_lead_to_every_page(shops, no_browser):
    pages = shops.server.pages
    pages["/shop"] = shell({"categories": [{"slug": "lamps"}], "featuredProducts": [tile(0)]})
    for path, at in (("/category/lamps", 0), ("/category/lamps?offset=3", 3)):
        listed = [tile(n) for n in range(5)[at : at + 3]]
        pages[path] = shell({"products": listed, "offset": at, "limit": 3, "total": 5})
    for n in range(5):
        pages[f"/item/lamp-{n}"] = shell({"product": tile(n) | {"sku": f"L{n}"}})
        pages[f"/products/lamp-{n}"] = pages["/shop"]  # As a shop may answer any address.
    pages["/category/lamps?page=2"] = pages["/category/lamps"] + b"<!-- page 1 again -->"

    run = shops.gather()

    assert (str(run.tally), run.report.warnings) == ("5 added", [])
    found = sorted((p["id"], p["price"], p["url"].split("/", 3)[3]) for p in shops.products())
    assert found == [(f"L{n}", f"1{n}.5", f"item/lamp-{n}") for n in range(5)]
    again = shops.gather()
    assert (str(again.tally), again.report.warnings) == ("5 unchanged", [])


def test_a_list_whose_next_page_is_not_found_is_reported(shops, no_browser):
    listed = [{"name": f"Lamp {n}", "price": 10.5 + n} for n in range(2)]
    shops.server.pages["/shop"] = shell({"products": listed, "page": 1, "totalPages": 4})

    (warning,) = shops.gather().report.warnings

    assert "the list goes on, and no usual address gives the next page" in warning
