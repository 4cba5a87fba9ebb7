"""Whole shops that build their pages by script, gathered from the home page with no settings."""

import json
import time

import pytest

from gatherer.fetch.browser import chromium
from gatherer.store import site_sources, sites
from tests.web.chromium import needs_chromium

pytestmark = [needs_chromium, pytest.mark.long]

GOODS = {"1": "Oak stool", "2": "Linen apron", "3": "Copper kettle", "4": "Wool blanket"}
HEADER = """<header><a href="/">Hearth &amp; Home</a><nav><a href="/c/all">All goods</a>
  <a href="/about">About us</a></nav><p>Free delivery over €50</p><a href="/cart">Cart €0.00</a>
  </header>"""
FOOTER = f"<footer><p>{'We have sold goods for the home since 1987. ' * 12}</p></footer>"
ABOUT = f"<main><h1>About us</h1><p>{'We are a small shop by the harbour. ' * 20}</p></main>"
LIBRARY = """
const $ = (selector) => document.querySelector(selector);
const api = (path) => fetch(`/api/${path}`).then((answer) => answer.json());
const tile = (p, base = "/p/") => `<div class="card"><a href="${base}${p.id}">
  <img src="/${p.id}.jpg"><h3>${p.name}</h3></a><span class="price">€${p.price}</span></div>`;
const grid = (all, base) => `<div class="cards">${all.map((p) => tile(p, base)).join("")}</div>`;
const detail = (p) => `<h1>${p.name}</h1><img src="/${p.id}.jpg"><p class="price">€${p.price}</p>
  <button>Add to cart</button><p>Made to last, and packed without plastic.</p>`;
const view = async (path, base) => {
  const id = path.match(/p\\/(\\d)/)?.[1];
  const found = id && await api(`products/${id}`);
  if (id) return found.id ? detail(found) : "<h1>Sorry!</h1><p>We no longer sell this.</p>";
  if (path.includes("about")) return "<h1>About us</h1><p>We are a small shop by the harbour.</p>";
  return `<h1>All goods</h1>${grid(await api("products"), base)}`;
};
"""


def page(body, script=None):
    scripts = f'<script src="/app.js"></script><script>{script}</script>' if script else ""
    return f'<!doctype html><html lang="en"><title>Hearth</title><body>{body}{scripts}'.encode()


def framed(body, script=None):
    return page(HEADER + body + FOOTER, script)


def everywhere(shell):
    paths = "/", "/c/all", "/about", "/robots.txt", "/sitemap.xml"
    return dict.fromkeys([*paths, *(f"/p/{id}" for id in GOODS)], shell)


def with_served_frame(listing, product):
    pages = {"/": framed(ABOUT), "/about": framed(ABOUT), "/c/all": listing}
    return pages | {f"/p/{id}": product(id, name) for id, name in GOODS.items()}


def served_tiles(price):
    return "".join(
        f'<div class="card"><a href="/p/{id}"><img src="/{id}.jpg"><h3>{name}</h3></a>'
        f"{price.format(id)}</div>"
        for id, name in GOODS.items()
    )


FILL = "view(location.pathname).then((html) => $('%s').innerHTML = html)"
FILL_PRICES = """api("products").then((all) => all.forEach((p) => {
  $(`[data-id="${p.id}"]`)?.replaceChildren(`€${p.price}`);
}))"""
SHOPS = {
    "one shell for all addresses": everywhere(
        page(
            '<div id="root"></div>',
            f"""if (location.pathname == "/") history.replaceState(null, "", "/c/all");
            view(location.pathname)
              .then((html) => root.innerHTML = `{HEADER}<main>${{html}}</main>`)""",
        )
    ),
    "hash routes": {
        "/": page(
            "<div id=app>Loading…</div>",
            """if (!location.hash) location.hash = "#!/all";
            (onhashchange = async () => app.innerHTML = await view(location.hash, "#!/p/"))()""",
        )
    },
    "served frame": with_served_frame(
        framed('<main><h1>All goods</h1><div id="out"></div></main>', FILL % "main"),
        lambda *_: framed('<section class="js-view"></section>', FILL % ".js-view"),
    ),
    "prices filled in later": with_served_frame(
        framed(
            f"<main><h1>All goods</h1><div>{served_tiles('<b data-id={}></b>')}</div></main>",
            f"setTimeout(() => {FILL_PRICES}, 800)",
        ),
        lambda id, name: framed(
            f'<main><h1>{name}</h1><img src="/{id}.jpg"><p><b data-id="{id}">…</b></p>'
            "<button>Add to cart</button></main>",
            f"setTimeout(() => {FILL_PRICES}, 800)",
        ),
    ),
    "shadow DOM": everywhere(
        page(
            HEADER + "<hearth-view></hearth-view>" + FOOTER,
            """customElements.define("hearth-view", class extends HTMLElement {
              async connectedCallback() {
                this.attachShadow({mode: "closed"}).innerHTML = await view(location.pathname);
              }
            })""",
        )
    ),
    "tiles without links": everywhere(
        page(
            '<div id="root"></div>',
            """view(location.pathname).then((html) => root.innerHTML = html.replace(
              /<a href="(.*?)">(.*?)<\\/a>/gs,
              `<div onclick="history.pushState(0, '', '$1')">$2</div>`
            ))""",
        )
    ),
    "heartbeat and countdown": {
        "/": page(
            '<div id="root"></div>',
            """let beats = 0;
            setInterval(() => fetch(`/api/ping?n=${beats++}`), 400);
            view("/").then((html) => {
              root.innerHTML = `<p id=ends></p>${html}`;
              setInterval(() => ends.innerText = `The sale ends in ${1e6 - beats} s`, 50);
            })""",
        )
    },
    "virtualised list": {
        "/": page(
            '<div id="root"></div>',
            """api("products").then((all) => {
              root.innerHTML = `<h1>All goods</h1><div id=box style="height:600px;overflow:auto">
                <div id=rows style="height:2400px;position:relative"></div></div>`;
              (box.onscroll = () => {
                const first = Math.floor(box.scrollTop / 600);
                rows.innerHTML = all.slice(first, first + 2).map((p, n) => `<div class="row"
                  style="position:absolute;top:${600 * (first + n)}px">${tile(p)}</div>`).join("");
              })();
            })""",
        )
    },
}


def open_shop(shops, pages, seconds=0):
    """Returns the API's prices, to change. One that is None makes its requests fail."""
    prices = {id: f"{id}4.90" for id in GOODS}

    def api(handler):
        time.sleep(seconds)
        found = {id: {"id": id, "name": GOODS[id], "price": prices[id]} for id in prices}
        answer = {**found, "products": list(found.values())}.get(handler.path.split("/")[-1], {})
        body = json.dumps(answer).encode()
        handler.answer(500 if b"null" in body else 200 if answer else 404, body)

    paths = ["/api/products", *(f"/api/products/{id}" for id in GOODS)]
    shops.server.pages |= pages | dict.fromkeys(paths, api) | {"/app.js": LIBRARY.encode()}
    sites.add_site(shops.database, "shop", site_sources.url_source(shops.server.url("/")))
    return prices


def assert_gathers(shops, prices):
    run = shops.gather()
    found = sorted((each["title"], each["price"]) for each in shops.products())
    assert found == sorted((GOODS[id], price) for id, price in prices.items()), run.report
    return run


@pytest.mark.parametrize("kind", SHOPS)
def test_every_product_is_found_once_and_its_price_is_followed(shops, rendering, kind):
    prices = open_shop(shops, SHOPS[kind])
    assert_gathers(shops, prices)
    prices["3"] = "31.50"
    del prices["2"]
    assert_gathers(shops, prices)


def test_slow_api_is_waited_for_and_failing_one_removes_nothing(shops, rendering, monkeypatch):
    prices = open_shop(shops, SHOPS["served frame"], seconds=4)
    assert_gathers(shops, prices)
    before, prices["3"] = dict(prices), None
    assert "answered 500" in assert_gathers(shops, before).report.warnings[0]
    monkeypatch.setattr(chromium, "find_chromium", lambda: None)
    assert ".[browser]" in assert_gathers(shops, before).report.incomplete[0]


def test_served_list_with_an_unmarked_loader_is_read_on(shops, rendering):
    tiles = served_tiles('<span class="price">€{}4.90</span>').rpartition("<div")[0]
    body = f'<main><h1>All goods</h1><div id="all">{tiles}</div><div id="loader"></div></main>'
    script = b"""new IntersectionObserver(async ([entry], observer) => {
      if (!entry.isIntersecting) return;
      observer.disconnect();
      all.insertAdjacentHTML("beforeend", tile(await api("products/4")));
    }).observe(loader)"""
    scripts = '<script src="/app.js"></script><script src="/more.js"></script>'
    assert_gathers(shops, open_shop(shops, {"/": framed(body + scripts), "/more.js": script}))
