"""Running a mapping over documents."""

import pytest

import mapper
from dtd import DocumentError
from mapper.products.mapping import Defaults
from tests.mapper.feeds import column, feed_of, products, shop, suggested, warnings

FEED = shop(
    "<id>{n}/a</id><name>{title}</name><price>{n}.50</price><image>i/{n}.jpg</image>",
    around='<shop currency="EUR">{}</shop>',
)


def fingerprints(text, **settings):
    return [
        item.fingerprint() for item in feed_of(text, mapping=suggested(FEED), **settings).records()
    ]


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("2.50", "2.60", [True, False, True]),
        ("EUR", "USD", [False] * 3),
        ("<product>", "\n<product>", [True] * 3),
    ],
)
def test_a_fingerprint_changes_with_what_the_record_gives(old, new, same):
    pairs = zip(fingerprints(FEED), fingerprints(FEED.replace(old, new)), strict=True)
    assert [before == after for before, after in pairs] == same


def test_other_defaults_change_every_fingerprint():
    assert set(fingerprints(FEED)).isdisjoint(fingerprints(FEED, defaults=Defaults("USD")))


def test_defaults_fill_in_only_what_the_documents_leave_out():
    defaults = Defaults("USD", "https://s.example/shop/", "https://s.example/p/{id}")
    first = products(FEED, defaults=defaults)[0]
    assert first["currency"] == "EUR"
    assert first["image"] == "https://s.example/shop/i/1.jpg"
    assert first["url"] == "https://s.example/p/1%2Fa"


def test_a_product_with_no_title_is_set_aside_with_its_reason():
    feed = FEED.replace("Blue wool scarf", "")
    assert column("id", feed) == ["1/a", "3/a"]
    assert 'set aside because it has no title: "2/a"' in warnings(feed)[0]


def test_a_bad_gtin_is_kept_only_as_an_attribute():
    first = products(shop("<name>{title}</name><price>1</price><ean>400638133393{n}</ean>"))[1]
    assert (first["gtin"], first["attributes"]) == (
        None,
        [{"name": "gtin", "value": "4006381333932"}],
    )


def test_the_library_refuses_a_cut_off_document_before_it_gives_a_product():
    with pytest.raises(DocumentError, match="cut off"):
        mapper.read_products(FEED.encode()[:-30])


def test_the_public_names_are_a_handful():
    assert mapper.__all__ == [
        "DataTable",
        "MappingError",
        "Product",
        "load_mapping",
        "product_dtd",
        "read_products",
        "read_tables",
    ]
