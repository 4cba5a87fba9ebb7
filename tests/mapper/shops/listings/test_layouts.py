"""Every field of every tile, in the layouts of many platforms."""

import pytest

from mapper.shops.page_products import page_products
from tests.mapper.shops.listings.category_pages import Entry, cases, category_page, entries
from tests.mapper.shops.shop import page

LAYOUTS = cases("layouts")


def read(layout, count):
    return [
        Entry(
            each.title,
            each.price,
            each.regular_price,
            each.url,
            next(iter(each.images), None),
            each.availability == "out_of_stock",
        )
        for each in page_products(page(category_page(layout, count), "/living"))
    ]


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout(name):
    layout = LAYOUTS[name]
    expected = entries(layout)
    if factor := layout.get("former_factor"):
        expected = [each._replace(former=each.price * factor) for each in expected]
    assert read(layout, 6) == expected


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize(
    "name", ["shopify-dawn", "woocommerce", "magento", "opencart", "prestashop"]
)
def test_short_list(name, count):
    assert read(LAYOUTS[name], count) == entries(LAYOUTS[name], count)
