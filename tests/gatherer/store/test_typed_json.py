import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from dtd.reading.documents import Document
from gatherer.store.typed_json import from_plain, to_json
from mapper.html.page import read_page
from mapper.shops.product import DatedSale, PageProduct
from mapper.shops.site.outline import PageOutline, read_outline
from tests.mapper.shops.site.made_up_shops import THEMES, Shop

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def copied(kind, value):
    return from_plain(kind, json.loads(to_json(value)))


def test_values_keep_their_types_and_digits():
    product = PageProduct(
        title="Mug \udc80",
        price=Decimal("4.50"),
        regular_price=Decimal(0),
        includes_tax=False,
        sale=DatedSale(Decimal("4.50"), Decimal("5.00"), None, NOW),
        options=(("size", "L"),),
    )
    assert repr(copied(PageProduct, product)) == repr(product)


@pytest.mark.parametrize("path", ["/", "/gifts"])
def test_an_outline_comes_back_equal(path):
    html = Shop(THEMES["old tables"]).pages()[path].encode()
    outline = read_outline(read_page(Document.from_bytes(f"https://a.example{path}", html)), NOW)
    assert copied(PageOutline, outline) == outline
