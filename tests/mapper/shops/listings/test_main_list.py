"""Which list a page gives, if any."""

import re

import pytest

from mapper.shops.page_products import page_products
from tests.mapper.shops.listings.category_pages import cases
from tests.mapper.shops.shop import page

PAGES = cases("pages")
ROWS = [["Oak Table", 120], ["Brass Lamp", 80], ["Wool Throw", 50], ["Clay Vase", 30]]


def html_of(case):
    def repeat(found):
        return "".join(found[1].format(*row) for row in case.get("rows", ROWS))

    return re.sub("<each>(.*?)</each>", repeat, case["html"])


@pytest.mark.parametrize("name", PAGES)
def test_page(name):
    products = page_products(page(html_of(PAGES[name])))
    assert [each.title for each in products] == PAGES[name]["want"]
