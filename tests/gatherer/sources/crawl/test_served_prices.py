"""Pages whose scripts replace the price that was served."""

from gatherer.fetch.browser import chromium
from tests.web.chromium import needs_chromium

PAGE = b"""<!doctype html><html lang="en"><title>Oak stool</title><main><h1>Oak stool</h1>
<img src="/1.jpg"><p class="price">\xc2\xa390.00</p><button>Add to cart</button></main>
<script src="/live.js"></script>"""


@needs_chromium
def test_price_that_a_script_replaces_is_never_stored_as_served(shops, rendering, monkeypatch):
    shops.server.pages["/live.js"] = rb'document.querySelector(".price").textContent = "\xa324.90"'
    shops.gather(PAGE)
    assert [each["price"] for each in shops.products()] == ["24.90"]

    monkeypatch.setattr(chromium, "find_chromium", lambda: None)
    assert "its prices are set by JavaScript" in shops.gather().cause
    assert [each["price"] for each in shops.products()] == ["24.90"]
