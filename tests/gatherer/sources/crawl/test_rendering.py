"""Shops that build their pages by script, gathered with real Chromium."""

import json

import pytest

from gatherer.config.site_settings import HttpSettings, Mode
from gatherer.fetch.browser import chromium, renderer
from gatherer.sources.crawl import rendering as rendering_module
from gatherer.sources.preview import preview_source
from gatherer.store.documents.fetches import latest_fetches, load_document
from gatherer.store.runs import RunStatus
from tests.web.chromium import needs_chromium

LIBRARY = """
const root = document.getElementById("root");
const get = (path, options) => fetch(path, options).then((answer) => answer.json());
const tile = (p) => `<li class="c"><img src="/${p.id}.jpg"><a href="${p.url}">${p.name}</a>
  <span class="x1">€${p.was}</span> <span>€${p.price}</span> <button>Add to cart</button></li>`;
"""


@pytest.fixture
def rendering():
    """Lets a test start Chromium."""


def shell(script, body=""):
    return (
        '<!doctype html><html lang="en"><title>Lamps</title>'
        "<style>.x1{text-decoration:line-through} .x2{display:none} li{height:200px}</style>"
        f'<div id="root">{body}</div><script src="/library.js"></script><script>{script}</script>'
    ).encode()


def lamps(*numbers, url="#/p/{}"):
    return [
        {"id": n, "name": f"Desk lamp {n}", "price": f"{n}9.50", "was": "999.00", "url": url.format(n)}
        for n in numbers
    ]


def as_json(data):
    return json.dumps(data).encode()


def prices(shops):
    return sorted((each["title"], each["price"]) for each in shops.products())


def priced(*numbers):
    return sorted((each["name"], each["price"]) for each in lamps(*numbers))


def stored(shops):
    fetch = latest_fetches(shops.database, shops.site().id)[0]
    return b"".join(load_document(shops.database, fetch, None).chunks()).decode()


@pytest.fixture(autouse=True)
def library(server):
    server.pages["/library.js"] = LIBRARY.encode()


ROUTED = shell("""
const id = location.hash.split("/")[2];
get("/graphql", {method: "POST", body: JSON.stringify({id})}).then((found) => {
  root.innerHTML = id
    ? `<h1>${found.name}</h1><p class="x2">€1.00</p><p><b class="x1">€${found.was}</b>
       <shop-price></shop-price></p><button>Add to cart</button>`
    : `<h1>Lamps</h1><ul>${found.map(tile).join("")}</ul>`;
  if (id) root.querySelector("shop-price").attachShadow({mode: "open"}).innerHTML = `€${found.price}`;
});
""")


@needs_chromium
def test_shop_with_hash_routes_is_rendered_on_every_run(shops, rendering, monkeypatch):
    stock = {str(each["id"]): each for each in lamps(1, 2, 3)}

    def graphql(handler):
        found = stock.get(json.loads(handler.body).get("id")) or list(stock.values())
        handler.answer(503 if found == stock["3"] and is_down else 200, as_json(found))

    shops.server.pages["/graphql"], is_down = graphql, False
    run = shops.gather(ROUTED)
    assert (prices(shops), run.report.warnings) == (priced(1, 2, 3), [])
    assert (shops.server.asked("/library.js"), shops.server.asked("/1.jpg")) == (1, 0)

    stock["1"]["price"], is_down = "5.00", True
    run = shops.gather()
    assert prices(shops) == [("Desk lamp 1", "5.00"), *priced(2, 3)]
    assert "/graphql failed: the server answered 503" in run.report.warnings[0]

    monkeypatch.setattr(chromium, "find_chromium", lambda: None)
    assert 'pip install ".[browser]"' in shops.gather().cause
    assert len(prices(shops)) == 3
