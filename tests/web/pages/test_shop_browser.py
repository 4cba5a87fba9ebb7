"""The demo's comparison site, in real Chromium."""

import threading
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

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
    links = {"url": "https://shop.example/1", "tracking_url": "https://go.example/1"}
    kettle = item("1", "Fjellby steel kettle", "34.90 EUR", gtin="2007100000013", **links)
    shops.gather(feed(kettle, item("2", MARKUP, brand=MARKUP, url="javascript:alert(1)")))
    app = create_app(shops.database, demo_token=create_token(shops.database, "shop"))
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.02,)).start()
    yield f"http://127.0.0.1:{server.server_port}/shop"
    server.shutdown()
    server.server_close()


@pytest.mark.long
def test_a_shopper_searches_filters_and_compares_on_a_phone(page, shop):
    fits = "document.documentElement.scrollWidth <= innerWidth"
    total, rows = page.locator("#total"), page.locator("#results")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{shop}?q=ketle&utm_source=mail")
    expect(page.get_by_role("status")).to_contain_text("Showing results for “kettle”")
    expect(rows).to_contain_text(MARKUP)
    assert page.locator("#planted, a[href^=javascript]").count() == 0
    expect(rows.get_by_role("link", name="Go to shop")).to_have_count(1)
    assert page.evaluate(fits)

    page.get_by_role("link", name="Fjellby steel kettle").click()
    offers = page.locator(".offers li")
    expect(offers.locator(".price")).to_have_text(["≈ €33.53", "€34.90"])
    for text in ("Cheapest", "≈ €42.88 with shipping", "30-day low: £26.50"):
        expect(offers.first).to_contain_text(text)
    expect(page.get_by_role("img", name="between €31.18 and €33.53")).to_be_visible()
    expect(page.locator(".amounts span")).to_have_text(["€31.00", "€32.00", "€33.00", "€34.00"])
    expect(offers.last.get_by_role("link")).to_have_attribute("href", "https://go.example/1")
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


@pytest.mark.long
def test_filters_follow_the_address_however_late_the_answers_are(page, shop, shops):
    lamps = [item(f"L{n}", f"Lamp {n}", brand=b) for n, b in enumerate(["Écla", "Brio", "Cora"])]
    shops.gather(feed(*lamps), "lamps")
    page.goto(f"{shop}?q=lamp")
    total, held = page.locator("#total"), []
    brio, cora, ecla = (page.get_by_role("checkbox", name=n) for n in ("Brio", "Cora", "Écla"))
    expect(brio).to_be_visible()

    page.route("**/api/v1/products?*", lambda route: held.append(route))
    for box in brio, cora, ecla, ecla:
        box.click()
    assert parse_qs(urlsplit(page.url).query)["brand"] == ["Brio", "Cora"]
    page.go_back()
    expect(ecla).to_be_checked()
    page.go_forward()
    page.unroute_all()
    page.reload()
    expect(total).to_have_text("2 products")

    page.goto(f"{shop}?q=lamp&brand=ecla&brand=Gone&option=size:XL")
    expect(total).to_have_text("0 products")
    page.get_by_role("checkbox", name="XL").click()
    expect(total).to_have_text("1 product")
    expect(ecla).to_be_checked()
    expect(page.get_by_role("checkbox", name="Gone")).to_be_checked()

    page.get_by_label("Shops that serve").fill("Xyzzy")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Xyzzy")
    expect(page.locator("#results li")).to_have_count(0)
    page.get_by_role("link", name="Remove the filter Serves Xyzzy").click()
    expect(total).to_have_text("1 product")
