"""A product's tiles and its own page give one product."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from mapper.shops.product import PageProduct
from mapper.shops.site.deduplication import deduplicate
from mapper.shops.site.price_check import PageAge, PageProducts
from tests.mapper.shops.shop import SITE

MONDAY, TUESDAY = (datetime(2030, 1, day, tzinfo=UTC) for day in (7, 8))


def tile(link, price=20, title="Lamp", **more):
    url = link and SITE + link
    return PageProduct(title, price=price and Decimal(price), url=url, listed=True, **more)


def listing(path, *tiles, **more):
    return PageProducts(SITE + path, SITE + path, list(tiles), **more)


def own(path, *prices, url=None, sku=None, title="Lamp", **more):
    rows = [
        PageProduct(
            title,
            sku,
            price and Decimal(price),
            url=SITE + (url or path),
            main=True,
            options=(("size", str(at)),) if prices[1:] else (),
        )
        for at, price in enumerate(prices)
    ]
    return PageProducts(SITE + path, SITE + path, rows, **more)


def found(*pages):
    return [each for page in deduplicate(pages) for each in page.products]


def prices(*pages):
    return [each.price for each in found(*pages)]


@pytest.mark.parametrize(
    ("link", "more"),
    [
        ("/old-address", {}),
        ("/products/lamp?utm_source=list#top", {}),
        ("/collections/sale/products/lamp?variant=7&_pos=2", {}),
        ("/go?to=5", {"sku": "L1"}),
        (None, {"title": "LAMP"}),
    ],
)
def test_a_tile_finds_its_page_and_fills_its_gaps(link, more):
    page = own("/old-address", None, url="/products/lamp", sku="L1")
    listed = tile(link, **{"title": "La…", "currency": "EUR", "brand": "Lumo"} | more)
    [lamp] = found(page, listing("/all", listed))
    assert (lamp.title, lamp.sku, lamp.brand, lamp.url) == (
        "Lamp",
        "L1",
        "Lumo",
        page.products[0].url,
    )
    assert (lamp.price, lamp.currency) == (20, "EUR")


def test_a_from_price_fits_the_cheapest_variant():
    [page] = deduplicate([own("/lamp", 30, 20), listing("/all", tile("/lamp", currency="EUR"))])
    assert [(each.price, each.currency) for each in page.products] == [(30, "EUR"), (20, "EUR")]
    assert not page.notes


def test_a_sure_page_wins_with_a_note():
    [page] = deduplicate([own("/lamp", 25), listing("/all", tile("/lamp"))])
    assert [each.price for each in page.products] == [25]
    assert f"gives the price 25, and the list on {SITE}/all gives 20" in page.notes[0]


def test_a_tile_settles_a_guess_or_else_both_prices_are_given_under_one_key():
    guess = own("/lamp", 25, is_guess=True, candidates=frozenset(map(Decimal, (20, 25))))
    assert prices(guess, listing("/all", tile("/lamp"))) == [20]
    one, other = found(guess, listing("/all", tile("/lamp", 22)))
    assert (one.price, other.price, one.key) == (25, 22, other.key)


def test_a_price_without_tax_or_in_another_currency_contradicts_nothing():
    lists = (
        listing("/a", tile("/lamp", 24, currency="EUR")),
        listing("/a?net=1", tile("/lamp", 20, currency="EUR", includes_tax=False)),
        listing("/a?usd=1", tile("/lamp", 26, currency="USD")),
    )
    assert prices(*lists) == [24]


def test_a_fresh_tile_wins_over_a_stale_page_or_listing():
    fresh = listing("/all", tile("/lamp"), age=PageAge(None, TUESDAY))
    assert prices(own("/lamp", 25, age=PageAge(MONDAY)), fresh) == [20]
    assert prices(own("/lamp", 25, 30, age=PageAge(MONDAY)), fresh) == [20, None]
    assert prices(listing("/a", tile("/lamp", 25), age=PageAge(MONDAY)), fresh) == [20]
    unchanged = fresh._replace(age=PageAge(None, MONDAY))
    assert prices(own("/lamp", 25, age=PageAge(TUESDAY)), unchanged) == [25]


def test_a_product_in_many_lists_comes_once_under_one_key():
    links = "/collections/a/products/lamp?_pos=1", "/products/lamp?sid=77", "/products/lamp"
    lists = [listing(f"/{at}", tile(link)) for at, link in enumerate(links)]
    assert len(found(*lists)) == 1
    assert {found(each)[0].key for each in lists} == {f"{SITE}/products/lamp"}
    assert len(found(listing("/a", tile("/a/lamp-1")), listing("/b", tile("/b/lamp-1")))) == 1


@pytest.mark.parametrize("links", [("/men/tee", "/women/tee"), ("/p.php?id=1", "/p.php?id=2")])
def test_products_of_one_title_with_different_links_stay_two(links):
    both = listing("/all", *map(tile, links))
    assert len({each.key for each in found(both)}) == 2
    assert len(found(both, own(links[0], 20))) == 2
    assert len(found(both, *(own(link, 20) for link in links))) == 2


@pytest.mark.parametrize("link", ["/order", "/all", "/", None])
def test_tiles_that_share_a_link_stay_apart(link):
    tiles = tile(link), tile(link, 9, "Rug")
    products = found(listing("/all", *tiles), listing("/all?sort=price", *tiles[::-1]))
    assert len({each.key for each in products}) == len(products) == 2


def test_a_tile_of_a_category_is_no_product():
    home = listing("/", tile("/lamps", title="Lamps"), tile("/rug", 9, "Rug"))
    assert [each.title for each in found(home, listing("/lamps", tile("/lamp")))] == ["Rug", "Lamp"]


def test_namesakes_stay_two_in_whichever_category_they_are_seen():
    links = [f"/{category}/{name}" for category in "ab" for name in ("lamp-1", "lamp-2")]
    lists = listing("/a", *map(tile, links[:2])), listing("/b", *map(tile, links[2:]))
    assert len(found(*lists)) == len(found(*lists, *(own(link, 20) for link in links))) == 2


def test_namesakes_with_no_link_are_told_apart_by_their_pictures():
    tiles = tile(None, images=("/1.jpg",)), tile(None, 25, images=("/2.jpg",))
    products = found(listing("/all", *tiles), listing("/sale", tiles[1]))
    assert [each.price for each in products] == [20, 25]
    assert len({each.key for each in products}) == 2


def test_namesakes_whose_pages_show_no_price_keep_their_own_tiles():
    lists = listing("/a", tile("/lamp-1")), listing("/b", tile("/lamp-2", 25))
    assert prices(own("/lamp-1", None), own("/lamp-2", None), *lists) == [20, 25]


def test_a_whole_title_replaces_one_that_is_cut_short():
    lists = (
        listing("/a", tile("/lamp", title="Desk l…")),
        listing("/b", tile("/lamp", 20, "Desk lamp")),
    )
    assert [each.title for each in found(*lists)] == ["Desk lamp"]


def test_a_page_of_reviews_is_no_second_product():
    pages = (
        own("/p/lamp", 20),
        own("/p/lamp/reviews", 20, title="Reviews"),
        own("/p/rug", 20, title="Rug"),
    )
    assert [each.title for each in found(*pages)] == ["Lamp", "Rug"]


@pytest.mark.parametrize(("picture", "count"), [("/2.jpg", 2), ("/1.jpg", 1)])
def test_pages_that_read_the_same_are_told_apart_by_their_tiles_pictures(picture, count):
    men = listing("/men", tile("/p/1", images=("/1.jpg",)))
    women = listing("/women", tile("/p/2", images=(picture,)))
    assert len(found(men, women, own("/p/1", 20), own("/p/2", 20))) == count
