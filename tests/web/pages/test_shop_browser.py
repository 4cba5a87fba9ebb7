"""The demo's comparison site, in real Chromium."""

import threading
from datetime import timedelta

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from gatherer.accounts.tokens import create_token
from gatherer.demo.comparison import set_up_comparison
from gatherer.demo.files import samples_folder
from tests.shops import feed, item
from tests.web.chromium import needs_chromium
from web.app import create_app

pytestmark = needs_chromium

MARKUP = "Kettle <x-y id=planted>"


@pytest.fixture
def shop(shops, clock):
    set_up_comparison(shops.database, timedelta(days=1))
    shops.gather((samples_folder() / "earlier" / "thistle.xml").read_bytes(), "thistle")
    clock.advance(days=7)
    shops.gather((samples_folder() / "thistle.xml").read_bytes(), "thistle")
    kettle = item("1", "Fjellby steel kettle", "34.90 EUR", gtin="2007100000013")
    shops.gather(feed(kettle, item("2", MARKUP, brand=MARKUP)))
    app = create_app(shops.database, demo_token=create_token(shops.database, "shop"))
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.02,)).start()
    yield f"http://127.0.0.1:{server.server_port}/shop"
    server.shutdown()
    server.server_close()


def test_a_shopper_searches_filters_and_compares_on_a_phone(page, shop):
    fits = "document.documentElement.scrollWidth <= innerWidth"
    total, rows = page.locator("#total"), page.locator("#results")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{shop}?q=ketle&utm_source=mail")
    expect(page.get_by_role("status")).to_contain_text("Showing results for “kettle”")
    expect(rows).to_contain_text(MARKUP)
    assert page.locator("#planted").count() == 0
    assert page.evaluate(fits)

    page.get_by_role("link", name="Fjellby steel kettle").click()
    offers = page.locator(".offers li")
    expect(offers.locator(".price")).to_have_text(["≈ €33.53", "€34.90"])
    for text in ("Cheapest", "≈ €42.88 with shipping", "30-day low: £26.50"):
        expect(offers.first).to_contain_text(text)
    expect(page.get_by_role("img", name="between €31.18 and €33.53")).to_be_visible()
    page.get_by_label("Currency").select_option("GBP")
    expect(offers.locator(".price")).to_have_text(["£28.50", "≈ £29.67"])
    assert page.evaluate(fits)

    page.get_by_label("Search").fill("week")
    expect(page.get_by_role("listbox")).to_contain_text("weekend bag")
    for key in ("ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(rows).to_contain_text("3 variants")
    page.get_by_label("Rows").select_option("offers")
    expect(total).to_have_text("3 offers")
    page.get_by_text("Filters", exact=True).click()
    page.get_by_role("checkbox", name="Green").click()
    expect(total).to_have_text("2 offers")
    page.get_by_role("checkbox", name="On sale").click()
    expect(total).to_have_text("1 offer")
    page.go_back()
    page.reload()
    expect(total).to_have_text("2 offers")
    expect(page.get_by_label("Search")).to_have_value("weekend bag")
