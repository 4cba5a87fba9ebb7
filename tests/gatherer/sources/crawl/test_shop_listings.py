"""Crawling a shop by its listings: which pages go first, and which need no fetch."""

import json

import pytest

from gatherer.config.site_settings import ChangeAlert, CrawlSettings, Mode
from tests.gatherer.shop_pages import hours_unconfirmed, linking, product_page


class Shop:
    """Paged listings of lamps, each of which has a page."""

    def __init__(self, shops, size, per_page=7, extra=""):
        self.shops, self.pages = shops, shops.server.pages
        self.tiles = {n: {"name": f"Lamp {n}", "price": "10.00"} for n in range(size)}
        self.per_page, self.extra = per_page, extra
        self.cache_ages = {}
        self.pages |= {f"/p/{n}": product_page(n) for n in range(size)}

    def listing(self, numbers, more=""):
        items, html = [], ""
        for n in numbers:
            name, price = self.tiles[n]["name"], self.tiles[n]["price"]
            offer = {"@type": "Offer", "price": price, "priceCurrency": "EUR"}
            items.append({"@type": "Product", "name": name, "url": f"/p/{n}", "offers": offer})
            html += f'<li><a href="/p/{n}"><img src="/{n}.jpg"><h3>{name}</h3></a><b>€{price}</b>'
        data = json.dumps({"@type": "ItemList", "itemListElement": items})
        script = f'<script type="application/ld+json">{data}</script>'
        return f"<!doctype html>{script}<h1>Lamps</h1>{self.extra}<ul>{html}</ul>{more}".encode()

    def gather(self, *links):
        """Returns the numbers of the product pages that were asked for."""
        numbers = list(self.tiles)
        for page, at in enumerate(range(0, len(numbers), self.per_page), 1):
            is_last = at + self.per_page >= len(numbers)
            more = "" if is_last else f'<a href="/lamps?page={page + 1}">Next</a>'
            path = f"/lamps?page={page}" if at else "/lamps"
            body = self.listing(numbers[at : at + self.per_page], more)
            self.pages[path] = cached(body, age) if (age := self.cache_ages.get(page)) else body
        self.shops.server.requests.clear()
        self.run = self.shops.gather(linking(*links, "/lamps"))
        self.asked = [path for path, _ in self.shops.server.requests]
        return {int(path[3:]) for path in self.asked if path.startswith("/p/")}

    def set_price(self, number, price):
        self.tiles[number]["price"] = price
        self.pages[f"/p/{number}"] = product_page(number, price)


def cached(body, age):
    return lambda handler: handler.answer(200, body, {"Age": age})


def sized_page(number, *prices):
    offers = [{"@type": "Offer", "price": price, "priceCurrency": "EUR"} for price in prices]
    name = f"Lamp {number}"
    sizes = [
        {"@type": "Product", "name": name, "sku": f"L{number}-{n}", "size": n, "offers": offer}
        for n, offer in zip("SM", offers, strict=True)
    ]
    data = json.dumps({"@type": "ProductGroup", "name": name, "hasVariant": sizes})
    script = f'<script type="application/ld+json">{data}</script>'
    return f"<!doctype html>{script}<h1>{name}</h1>".encode()


def test_only_changed_tiles_and_a_rotating_sample_are_fetched(shops, clock):
    shop = Shop(shops, 14)
    shop.pages["/p/9"] = product_page(9, "12.00")  # It disagrees with its tile.
    shop.gather()
    clock.advance(hours=2)
    assert shop.gather() == {0, 1, 2, 9}
    assert shop.run.report.spared_pages == 10
    assert set(hours_unconfirmed(shops).values()) == {0}

    shop.set_price(10, "8.00")
    shop.tiles[11]["name"] = "Lamp 11, brass"
    del shop.tiles[12], shop.pages["/p/12"]
    shop.tiles[14], shop.pages["/p/14"] = {"name": "Lamp 14", "price": "10.00"}, product_page(14)
    assert shop.gather() == {3, 4, 5, 9, 10, 11, 12, 14}
    assert str(shop.run.tally).startswith("1 added, 1 changed, 1 removed")
    assert shops.prices()["L10"] == "8.00"

    clock.advance(hours=24)
    assert shop.gather() == set(shop.tiles)


@pytest.mark.long
def test_change_that_a_listing_hides_has_every_page_fetched(shops):
    shop = Shop(shops, 12)
    shop.gather()
    shop.pages |= {f"/p/{n}": product_page(n, "11.00") for n in (1, 11)}
    assert shop.gather() == set(range(12))
    assert shops.prices()["L11"] == "11.00"
    assert "/p/1 has changed though its listing has not" in " ".join(shop.run.report.notes)

    shop.pages["/p/9"] = product_page(9, "13.00")
    shop.gather()  # The listing still lags.
    assert shops.prices()["L9"] == "13.00"

    for number, price in (1, "11.00"), (9, "13.00"), (11, "11.00"):
        shop.set_price(number, price)
    assert len(shop.gather()) == 6


def test_tile_vouches_for_no_variant_and_a_cached_listing_for_nothing(shops):
    shop = Shop(shops, 12, 9)
    shop.pages["/p/8"] = sized_page(8, "10.00", "10.00")
    shop.gather()
    shop.pages |= {"/p/8": sized_page(8, "10.00", "14.00"), "/p/11": product_page(11, "11.00")}
    shop.cache_ages = {1: 60, 2: 3600}
    assert shop.gather() == {0, 1, 2, 8, 9, 10, 11}
    assert (shops.prices()["L8-M"], shops.prices()["L11"]) == ("14.00", "11.00")


@pytest.mark.long
@pytest.mark.parametrize(
    ("size", "options"),
    [
        (10, {}),
        (11, {"crawl": CrawlSettings(trust_listings=False)}),
        (11, {"alert_on": (ChangeAlert.CHANGED,)}),
        (11, {"tables": Mode.ALWAYS}),
    ],
)
def test_shop_is_fetched_whole(shops, size, options):
    shops.add(**options)
    shop = Shop(shops, size)
    shop.gather()
    assert shop.gather() == set(range(size))


@pytest.mark.long
def test_page_limit_falls_on_permutations_and_product_pages(shops):
    views = ["/lamps?sort=price", "/lamps?product_list_mode=list", "/lamps?color=red"]
    shop = Shop(shops, 32, 4, extra="".join(f'<a href="{view}">Show</a>' for view in views))
    shops.add(crawl=CrawlSettings(max_pages=12, max_depth=2))
    assert shop.gather() == {0, 1, 2}
    assert not set(views) & set(shop.asked)
    assert len(shops.products()) == 32
    assert "stopped at its limit of 12 pages" in shop.run.report.incomplete[0]

    del shop.tiles[1], shop.pages["/p/1"]
    shop.set_price(31, "8.00")
    assert shop.gather() == {0, 1, 2}
    assert str(shop.run.tally).startswith("1 changed, 1 removed")


@pytest.mark.long
def test_narrower_lists_go_last_once_they_only_repeat(shops):
    filters = [f"/lamps/made-in-{n}" for n in range(12)]
    shop = Shop(shops, 4, extra="".join(f'<a href="{each}">Show</a>' for each in filters))
    shop.pages |= dict.fromkeys(filters, shop.listing(range(4)))
    shops.add(crawl=CrawlSettings(max_pages=10))
    assert shop.gather() == {0, 1, 2, 3}


@pytest.mark.long
def test_long_listing_in_another_order_is_not_called_endless(shops):
    shop = Shop(shops, 100, 4, extra='<a href="/lamps?sort=name">Sort</a>')
    for page in range(1, 26):
        more = f'<a href="/lamps?sort=name&page={page + 1}">Next</a>'
        path = f"/lamps?sort=name&page={page}" if page > 1 else "/lamps?sort=name"
        shop.pages[path] = shop.listing(range(4 * page - 4, 4 * page), more)
    shop.gather()
    assert "/lamps?sort=name&page=20" in shop.asked
    assert (len(shops.products()), shop.run.report.warnings) == (100, [])
