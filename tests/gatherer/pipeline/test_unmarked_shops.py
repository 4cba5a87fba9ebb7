"""Shops with listings and no markup, gathered from their home page with default settings."""

from dataclasses import replace
from decimal import Decimal

import pytest

from gatherer.admin.previews import preview_source
from gatherer.config.site_settings import SiteSettings
from gatherer.demo.files import samples_folder
from gatherer.fetch import timeouts
from gatherer.store.runs import RunStatus
from mapper import read_products
from tests.mapper.shops.site.made_up_shops import GOODS, THEMES, Shop
from tests.shops import feed, item

MODERN = THEMES["utility classes"]


def gather(shops, pages):
    shops.server.pages |= {path: html.encode() for path, html in pages.items()}
    return shops.gather(pages["/"].encode())


def prices(shops):
    rows = shops.products()
    assert len({row["title"] for row in rows}) == len(rows)
    return {row["title"]: row["price"] and Decimal(row["price"]) for row in rows}


@pytest.mark.parametrize(
    ("theme", "has_product_pages"),
    [("old tables", True), pytest.param("hashed classes", False, marks=pytest.mark.long)],
)
def test_every_product_comes_once_at_its_price(shops, theme, has_product_pages):
    shop = Shop(THEMES[theme], has_product_pages=has_product_pages)
    run = gather(shops, shop.pages(with_listed_links=True))
    assert (run.status, run.report.warnings, run.report.questions) == (RunStatus.PUBLISHED, [], [])
    assert prices(shops) == GOODS


@pytest.mark.parametrize("link", ["/{category}/{{slug}}", "/show.php?group={category}&n={{slug}}"])
def test_a_product_keeps_its_key_in_another_category(shops, link):
    for category in "new", "sale":
        theme = replace(MODERN, listed_link=link.format(category=category))
        shop = Shop(theme, dict(list(GOODS.items())[:4]))
        grid = theme.grid.format(title="All", tiles=shop.tiles(shop.goods), pager="")
        run = gather(shops, {"/": shop.page("All", grid)})
    assert str(run.tally) == "4 changed"


@pytest.mark.long
def test_listings_that_disagree_raise_the_question(shops):
    pages = Shop(MODERN, has_product_pages=False).pages()
    pages["/gifts"] = pages["/gifts"].replace("£40.90", "£39.00")
    run = gather(shops, pages)
    assert prices(shops) == GOODS | {"Stool Norda": None}
    assert [each.samples for each in run.report.questions] == [
        ("Stool Norda: 39.00 GBP and 40.90 GBP",)
    ]


@pytest.mark.long
def test_own_page_wins_unless_it_could_not_be_fetched(shops, monkeypatch):
    once = replace(timeouts.DEFAULT_TIMEOUTS, attempts=1)
    monkeypatch.setattr(timeouts, "DEFAULT_TIMEOUTS", once)
    shop = Shop(THEMES["old tables"], dict(list(GOODS.items())[:4]))
    shop.theme = replace(shop.theme, listed_link="")
    lamp = shop.path("Lamp Norda")
    run = gather(shops, shop.pages() | {lamp: shop.product_page("Lamp Norda", "13,50 EUR")})
    assert prices(shops)["Lamp Norda"] == Decimal("13.50")
    assert any("gives the price 13.50, and the list" in note for note in run.report.notes)
    shop.goods["Lamp Norda"] = Decimal(11)
    shops.server.pages[lamp] = lambda handler: handler.answer(500)
    run = gather(shops, {path: html for path, html in shop.pages().items() if path != lamp})
    assert (prices(shops), str(run.tally)) == (shop.goods, "1 changed, 3 unchanged")


def test_listings_add_nothing_to_a_feed_that_has_their_products(shops):
    shop = Shop(MODERN, extra='<a href="/feed.xml">Feed</a>', has_product_pages=False)
    items = (
        item(f"N{at}", f"{name}, boxed", f"{price} GBP", url=shops.server.url(shop.path(name)))
        for at, (name, price) in enumerate((GOODS | {"Lamp Norda": Decimal(10)}).items())
    )
    run = gather(shops, shop.pages() | {"/feed.xml": feed(*items).decode()})
    assert (run.status, str(run.tally)) == (RunStatus.PUBLISHED, "12 added")
    assert set(shops.prices()) == {f"N{at}" for at in range(12)}


def test_the_preview_counts_each_product_once(database, server):
    pages = Shop(MODERN, has_product_pages=False).pages()
    server.pages |= {path: html.encode() for path, html in pages.items()}
    preview = preview_source(database, server.url("/"), SiteSettings())
    assert preview.products == len(GOODS) < sum(page.products or 0 for page in preview.pages)


def test_the_sample_shop_is_mapped_from_its_folder():
    found = {each.title: each.price for each in read_products(samples_folder() / "trodel")}
    assert (len(found), found["Pilzmesser mit Bürste"]) == (6, Decimal("15.80"))
