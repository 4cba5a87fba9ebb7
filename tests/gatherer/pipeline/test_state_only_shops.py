"""A shop whose pages have no content but the state that they embed."""

import json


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
