"""WordPress exports of WooCommerce shops: sales with dates, ranges and variations."""

from datetime import UTC, datetime

import pytest

from tests.mapper.feeds import products

VARIABLE = '<category domain="product_type" nicename="variable">variable</category>'


def stamp(day):
    return int(datetime(2030, 6, day, tzinfo=UTC).timestamp())


def meta(**values):
    entry = (
        "<wp:postmeta><wp:meta_key>{}</wp:meta_key><wp:meta_value>{}</wp:meta_value></wp:postmeta>"
    )
    return "".join(entry.format(*pair) for pair in values.items())


def post(number, body, title="Shirt", parent=0, status="publish"):
    return f"""<item><title>{title}</title><link>https://shop.example/{number}</link>
    <wp:post_id>{number}</wp:post_id><wp:post_parent>{parent}</wp:post_parent>
    <wp:status>{status}</wp:status>
    <wp:post_type>{"product_variation" if parent else "product"}</wp:post_type>{body}</item>"""


def read(*posts):
    return products(
        '<rss xmlns:wp="http://wordpress.org/export/1.2/"><channel>'
        f"<wp:wxr_version>1.2</wp:wxr_version>{''.join(posts)}</channel></rss>"
    )


SALE = meta(_regular_price=20, _sale_price=15)


@pytest.mark.parametrize(
    ("body", "paid", "regular"),
    [
        (SALE + meta(_price=15, _sale_price_dates_to=""), "15", "20"),
        (SALE, "15", "20"),
        (SALE + meta(_price=15, _sale_price_dates_to=stamp(10)), "20", None),
        (SALE + meta(_price=20, _sale_price_dates_from=stamp(10)), "15", "20"),
        (SALE + meta(_price=20, _sale_price_dates_from=stamp(20)), "20", None),
        (meta(_price=15) + meta(_price=15), "15", None),
        (meta(_price=15) + meta(_price=30), None, None),
        (meta(_price=5, _subscription_price=5), None, None),
    ],
)
def test_the_price_is_todays(body, paid, regular):
    [product] = read(post(1, body))
    assert (product["price"], product["regular_price"]) == (paid, regular)


def test_variations_are_the_products():
    shared = f'{VARIABLE}<category domain="product_cat">Tops</category>'
    variations = [
        post(2, meta(_price=15, _stock_status="onbackorder"), "Shirt - Red", 1),
        post(3, meta(_price=30, attribute_pa_color="blue"), "Variation #3 of Shirt", 1),
        post(4, meta(_price=9), "Shirt - Green", 1, "private"),
    ]
    found = read(*variations, post(1, shared + meta(_price=15) + meta(_price=30)))
    assert [(p["title"], p["price"], p["availability"]) for p in found] == [
        ("Shirt - Red", "15", "backorder"),
        ("Shirt blue", "30", None),
    ]
    shares = {(p["variant_group"], p["category"], p["url"]) for p in found}
    assert shares == {("1", "Tops", "https://shop.example/1")}
    assert read(*variations, post(1, shared, status="draft")) == []


def test_a_count_that_the_shop_does_not_keep_is_not_stock():
    [product] = read(post(1, meta(_price=5, _manage_stock="no", _stock=0)))
    assert product["availability"] is None


@pytest.mark.parametrize(
    "body", ["<wp:post_password>secret</wp:post_password>", meta(_visibility="hidden")]
)
def test_a_hidden_product_is_not_served(body):
    assert read(post(1, meta(_price=5) + body)) == []


def test_a_variation_keeps_its_sku_and_its_choices():
    chosen = meta(_price=20, _sku="SH-1", attribute_pa_color="blue", _edit_lock="1")
    [product] = read(post(1, VARIABLE), post(2, chosen, parent=1))
    assert {"name": "sku", "value": "SH-1"} in product["attributes"]
    assert product["options"] == [{"name": "color", "value": "blue"}]
