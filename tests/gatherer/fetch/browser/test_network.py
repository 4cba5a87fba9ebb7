"""What a page's request is for, going by its address."""

import pytest

from gatherer.fetch.browser.network import BrowserRequest

SHOP = "https://shop.example"


@pytest.mark.parametrize(
    ("page", "path", "expected"),
    [
        ("/p/7", "/api/items/7.json", True),
        ("/#/p/oak-stool", "/api/products/oak-stool/", True),
        ("/item.html?id=7", "/api/item?id=7", True),
        ("/p/7", "/api/reviews/7", False),
        ("/p/7", "/api/products/7/sizes", False),
        ("/", "/", False),
    ],
)
def test_request_for_the_record_that_a_page_is_about(page, path, expected):
    request = BrowserRequest(SHOP + page, SHOP + path, "fetch", "GET", {}, b"")
    assert request.is_for_own_record is expected
