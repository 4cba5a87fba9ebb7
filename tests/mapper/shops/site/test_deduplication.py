"""A whole shop's pages, and the keys and mapping of their records."""

from itertools import permutations

import pytest

from dtd.reading.documents import Document
from mapper.convert.products import learn_feed
from mapper.matching.matcher import suggest_mapping
from mapper.shops.records import records_document
from tests.mapper import feeds
from tests.mapper.shops.shop import (
    SITE,
    detail,
    identities,
    listing,
    mapped,
    page,
    product,
    records_of_site,
)

BLOG = b"<rss><channel><item><title>News</title><link>/1</link></item></channel></rss>"


def records(*pages):
    return records_of_site(pages)


def test_a_product_comes_once_from_its_own_page_in_any_order():
    lamp = f'<link rel="canonical" href="{SITE}/lamp">' + detail("Lamp", "20", sku="L")
    pages = [
        (
            "/all",
            listing(product("Lamp…", "19", url="/lamp?utm_source=x"), product("Rug", url="/r")),
        ),
        ("/l", lamp),
        ("/lamp", lamp),
        (
            "/bulb",
            detail("Bulb") + listing(product("Lamp", "18", sku="L"), product("Rug", url="/r")),
        ),
    ]
    results = {
        tuple((each.name, each.head(9999)) for each in records(*order))
        for order in permutations(pages)
    }
    assert len(results) == 1
    documents = records(*pages)
    assert [each.name for each in documents] == [f"{SITE}/all", f"{SITE}/bulb", f"{SITE}/lamp"]
    found = [(each["title"], each["price"]) for each in mapped(documents)]
    assert found == [("Rug", "9.50"), ("Bulb", "9.50"), ("Lamp", "20")]


def test_one_page_under_two_addresses_with_no_canonical_link():
    documents = records(("/lights/lamp", detail("Lamp")), ("/lamp", detail("Lamp")))
    assert [each.name for each in documents] == [f"{SITE}/lamp"]


@pytest.mark.parametrize("canonical", ["", "/", "/shop"])
def test_products_are_kept_apart_when_all_pages_have_one_sku_and_canonical_link(canonical):
    head = f'<link rel="canonical" href="{canonical}">'
    documents = records(*((f"/{n}", head + detail(n, sku="1")) for n in ("Lamp", "Rug")))
    assert [(p["title"], p["id"]) for p in mapped(documents)] == [("Lamp", None), ("Rug", None)]
    assert len(set(identities(documents))) == 2


def test_products_of_one_name_are_told_apart_by_sku():
    documents = records(("/a", detail("Tee", sku="A")), ("/b", detail("Tee", sku="B")))
    assert [each["id"] for each in mapped(documents)] == ["A", "B"]


def test_keys_survive_a_new_price_and_title_and_differ_between_variants():
    def keys(name, price):
        sizes = [product(name, price, size=size) for size in "SM"]
        return identities([records_document(page(detail(name, hasVariant=sizes)), "page")])

    assert keys("Tee", "5") == keys("New Tee", "6")
    assert len(set(keys("Tee", "5"))) == 2


def test_the_mapping_has_fields_that_the_first_pages_lack_even_beside_a_blog():
    first = [Document.from_bytes("blog", BLOG), *records(("/a", detail("Lamp")))]
    assert [each["title"] for each in mapped(first)] == ["Lamp"]
    [part] = suggest_mapping(learn_feed(first)[0], first).parts
    assert {"brand", "gtin", "regular_price", "option"} <= part.fields.keys()


def test_a_feed_beside_pages_is_mapped_too():
    feed = feeds.shop("<id>{n}</id><name>{title}</name><price>{n}.50</price>").encode()
    documents = [Document.from_bytes("feed", feed), *records(("/a", detail("Lamp")))]
    assert [each["title"] for each in mapped(documents)] == [*feeds.TITLES, "Lamp"]


@pytest.mark.parametrize("url", ["/menu", "/order?from=menu"])
def test_marked_up_products_with_one_link_and_no_sku_stay_apart(url):
    items = [product(name, price, url=url) for name, price in (("Tea", "2.50"), ("Bun", "3.50"))]
    found = mapped(records(("/menu", listing(*items))))
    assert sorted((each["title"], each["price"]) for each in found) == [
        ("Bun", "3.50"),
        ("Tea", "2.50"),
    ]
