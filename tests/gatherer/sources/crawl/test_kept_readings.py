"""A later crawl reads only the pages that changed, and gives what a fresh reading would."""

import json
import random
from dataclasses import replace
from unittest.mock import Mock

import pytest
from sqlalchemy import func, select

from gatherer.admin.runs import queue_run
from gatherer.config.site_settings import CrawlSettings
from gatherer.run.queue import Task
from gatherer.sources.crawl import classify, kept_readings
from gatherer.store.extractors import add_extractor
from gatherer.store.fetching.readings import prune_readings
from gatherer.store.tables.core import fetches
from gatherer.store.tables.fetching import frontier, page_readings
from mapper.extractors.model import Extractor, ExtractorField, FieldRule
from tests.mapper.shops.site.made_up_shops import GOODS, THEMES, Shop

EVERY_PAGE = CrawlSettings(trust_listings=False)
FIELDS = "id", "title", "price", "regular_price", "currency", "url", "availability"


@pytest.fixture
def parsed(monkeypatch):
    """The paths of the pages that were parsed."""
    paths, read_page = set(), classify.read_page

    def noting(document):
        paths.add("/" + document.name.split("/", 3)[3])
        return read_page(document)

    monkeypatch.setattr(classify, "read_page", noting)
    return paths


def serve(shops, pages, name="shop"):
    """Put pages up with no ETag, and gather them."""
    for path, html in (pages | {f"/{name}": pages["/"]}).items():
        shops.server.pages[path] = lambda handler, html=html: handler.answer(200, html.encode())
    return shops.gather(name=name)


def offers(shops, name):
    rows = (row for row in shops.products() if row["site"] == name)
    return sorted((tuple(row[field] for field in FIELDS) for row in rows), key=repr)


def stored_readings(database):
    return database.scalar(select(func.count()).select_from(page_readings))


def marked_shop(**offers):
    def page(name, offer):
        data = {"@type": "Product", "name": name.title(), "sku": name, "offers": offer}
        script = f'<script type="application/ld+json">{json.dumps(data)}</script>'
        return f"<!doctype html><title>{name}</title>{script}<h1>{name.title()}</h1>"

    links = "".join(f'<a href="/{name}">{name}</a>' for name in offers)
    home = f"<!doctype html><title>Shop</title><h1>Welcome</h1>{links}"
    return {"/": home} | {f"/{name}": page(name, each) for name, each in offers.items()}


def offer(price, **more):
    return {"@type": "Offer", "price": price, "priceCurrency": "EUR", **more}


def test_only_the_changed_page_is_read_until_the_reader_changes(shops, parsed, monkeypatch):
    shops.add(crawl=EVERY_PAGE)
    serve(shops, marked_shop(lamp=offer("10.00"), mug=offer("4.00"), pan=offer("30.00")))
    count = stored_readings(shops.database)
    parsed.clear()
    run = serve(shops, marked_shop(lamp=offer("10.00"), mug=offer("4.50"), pan=offer("30.00")))
    assert (str(run.tally), shops.prices()["mug"]) == ("1 changed, 2 unchanged", "4.50")
    assert (shops.server.asked("/lamp"), parsed - {"/shop"}) == (2, {"/mug"})
    assert stored_readings(shops.database) == count

    monkeypatch.setattr(kept_readings, "reader_version", lambda: "another")
    parsed.clear()
    serve(shops, marked_shop(lamp=offer("10.00"), mug=offer("4.60"), pan=offer("30.00")))
    assert {"/lamp", "/mug", "/pan"} <= parsed

    queue_run(shops.database, Task.REMOVE, shops.site())
    shops.settle()
    assert stored_readings(shops.database) == 0


def test_a_known_product_page_that_changes_is_parsed_once(shops, monkeypatch):
    shops.add(crawl=EVERY_PAGE)
    serve(shops, marked_shop(lamp=offer("10.00"), mug=offer("4.00")))
    monkeypatch.setattr(classify, "read_page", read_page := Mock(wraps=classify.read_page))
    serve(shops, marked_shop(lamp=offer("10.00"), mug=offer("4.50")))
    names = [call.args[0].name for call in read_page.call_args_list]
    assert (names.count(shops.server.url("/mug")), shops.prices()["mug"]) == (1, "4.50")


def test_an_unchanged_page_is_read_again_once_one_of_its_dates_has_passed(shops, clock, parsed):
    lamp = offer("10.00", availability="InStock", availabilityEnds="2030-01-03T00:00:00Z")
    shops.add(crawl=EVERY_PAGE)
    seen = []
    for price in "4.00", "4.10", "4.20":
        parsed.clear()
        serve(shops, marked_shop(lamp=lamp, mug=offer(price)))
        stock = {row["id"]: row["availability"] for row in shops.products()}
        seen.append(("/lamp" in parsed, stock["lamp"]))
        clock.advance(hours=30)
    assert seen == [(True, "in_stock"), (False, "in_stock"), (True, "out_of_stock")]


def test_a_listing_that_changes_how_other_pages_are_read(shops, parsed):
    """Only a tile tells that a page with no price and no button is a product's, and its name."""
    shop = Shop(THEMES["old tables"], dict(list(GOODS.items())[:4]))
    shop.theme = replace(shop.theme, listed_link="")
    lamp, text = shop.path("Lamp Norda"), "<p>Lamp Norda</p><p>Lamp Norda XL</p><p>Ref. L-1</p>"
    pages = shop.pages() | {lamp: shop.page("Norda", text)}
    shops.add(crawl=EVERY_PAGE)
    serve(shops, pages)
    parsed.clear()
    serve(shops, pages | {"/about": pages["/about"].replace("family", "small")})
    assert parsed - {"/shop"} == {"/about"}

    renamed = {
        path: html.replace("Lamp Norda", "Lamp Norda XL")
        for path, html in pages.items()
        if path.startswith("/home-goods")
    }
    parsed.clear()
    serve(shops, pages | renamed)
    assert lamp in parsed
    shops.add("fresh", crawl=EVERY_PAGE)
    serve(shops, pages | renamed, "fresh")
    assert offers(shops, "shop") == offers(shops, "fresh")
    assert "Lamp Norda XL" in [title for _, title, *_ in offers(shops, "shop")]


def test_readings_go_with_the_documents_that_retention_removes(shops):
    serve(shops, marked_shop(lamp=offer("10.00")))
    count = stored_readings(shops.database)
    with shops.database.writing() as connection:
        connection.execute(frontier.delete())
        assert prune_readings(connection) == 0
        connection.execute(fetches.delete())
        assert prune_readings(connection) == count > 0


def test_an_extractor_reads_only_changed_pages_until_it_is_replaced(shops, parsed):
    def teach(field):
        places = {field: "h1", "price": ".cost"}
        fields = (ExtractorField(name, (FieldRule(select),)) for name, select in places.items())
        extractor = Extractor(fields=tuple(fields))
        with shops.database.writing() as connection:
            add_extractor(connection, "cards", extractor, None, shops.database.now())

    def card(title, price):
        return f"<!doctype html><title>Shop</title><h1>{title}</h1><p class=cost>{price} EUR</p>"

    def gather(price):
        parsed.clear()
        home = '<!doctype html><title>Shop</title><a href="/lamp">a</a> <a href="/mug">b</a>'
        serve(shops, {"/": home, "/lamp": card("Lamp", "10.00"), "/mug": card("Mug", price)})
        return {row["title"]: row["price"] for row in shops.products()}, parsed - {"/shop"}

    teach("title")
    shops.add(extractor="cards")
    gather("4.00")
    assert gather("4.50") == ({"Lamp": "10.00", "Mug": "4.50"}, {"/mug"})
    teach("name")
    assert gather("4.50") == ({"Lamp": "10.00", "Mug": "4.50"}, {"/lamp", "/mug"})


@pytest.mark.long
@pytest.mark.parametrize("theme", sorted(THEMES))
def test_any_series_of_changes_gives_what_reading_every_page_gives(shops, theme):
    rng, shop = random.Random(theme), Shop(THEMES[theme])
    for name in "shop", "fresh":
        shops.add(name, crawl=EVERY_PAGE)
    pages = shop.pages(with_listed_links=True)
    for _ in range(5):
        runs = [serve(shops, pages, name) for name in ("shop", "fresh")]
        assert offers(shops, "shop") == offers(shops, "fresh") != []
        assert len({(run.status, str(run.tally), len(run.report.questions)) for run in runs}) == 1
        shops.database.write(page_readings.delete().filter_by(site_id=shops.site("fresh").id))
        shop.goods[rng.choice(sorted(shop.goods))] += 1
        shop.extra = rng.choice([shop.extra, "<p>Deal of the day: Candle, 2,50 EUR</p>", ""])
        newer = shop.pages(with_listed_links=True)
        pages |= {path: newer[path] for path in rng.sample(sorted(newer), len(newer) * 2 // 3)}
