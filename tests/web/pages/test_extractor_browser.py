"""Teaching an extractor in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.web.chromium import logged_in, needs_chromium
from tests.web.pages.page_frames import (
    GOODS,
    click_on,
    move_to,
    shop_page,
    shown_page,
    stock_shop,
)

pytestmark = needs_chromium

LEAKS = r"""<link rel=prefetch href=OUT/1><link rel=preconnect href=OUT><link rel=icon href=OUT/2>
<meta http-equiv=refresh content="0;url=OUT/3"><link rel=stylesheet href=OUT/4.css>
<style>@import "OUT/5.css"; @font-face { font-family: F; src: url(OUT/6) }
h1 { font-family: F; background: \75rl(OUT/7); --x: "OUT/8"; mask: image-set(var(--x) 1x) }</style>
<p style="background: url(OUT/9)"><img src=OUT/10.png srcset="OUT/11.png 2x"></p>
<video poster=OUT/12 src=OUT/13></video><object data=OUT/14></object><embed src=OUT/15>
<svg><image href="OUT/16"/><use href="OUT/17#a"/></svg><input type=image src=OUT/18>
<script>fetch("OUT/19"); document.body.remove()</script>"""


def values(page, name):
    return page.locator(f"#records dt:text-is('{name}') + dd")


@pytest.mark.long
def test_admin_adds_a_field_to_what_was_found_and_ends_with_the_products(
    page, environment, shops, server, other_server
):
    stock_shop(server)
    server.pages["/more"] = shop_page(GOODS[6:], LEAKS.replace("OUT", other_server.url("")))
    shops.gather()
    with logged_in(page, environment) as address:
        page.goto(f"{address}sites/shop/extractor")
        shop = shown_page(page)
        expect(shop.get_by_text("€34.90")).to_have_css("color", "rgb(200, 0, 0)")
        expect(shop.locator(".tiles")).to_have_css("display", "grid")
        expect(shop.locator("img").last).to_have_js_property("naturalWidth", 200)
        expect(values(page, "price")).to_have_text([f"€{each[1]}" for each in GOODS[:6]])
        fetched = len(server.requests)

        click_on(page, "28 cm wide")
        expect(values(page, "size")).to_have_text([each[3] for each in GOODS[:6]])
        expect(page.locator(".page-marks .tint-3").first).to_be_visible()
        page.get_by_role("button", name="Undo").click()
        expect(values(page, "size")).to_have_count(0)
        click_on(page, "28 cm wide")
        page.get_by_label("Field name").fill("description")
        page.keyboard.press("Enter")
        expect(values(page, "description")).to_have_count(6)
        assert len(server.requests) == fetched

        page.get_by_role("button", name="Next page").click()
        expect(values(page, "description")).to_have_text([each[3] for each in GOODS[6:]])
        expect(shown_page(page).locator(".tile img").last).to_have_js_property("naturalWidth", 200)
        page.get_by_role("button", name="Save and read all pages").click()
        expect(page.get_by_text("The pages give 10 products")).to_be_visible()
    found = {p["title"]: (p["price"], p["currency"], p["description"]) for p in shops.products()}
    assert found == {title: (price, "EUR", size) for title, price, _, size in GOODS}
    assert (other_server.requests, server.asked("/css/main.css")) == ([], 1)


@pytest.mark.long
def test_frames_policy_alone_keeps_the_browser_from_loading_anything(
    page, environment, shops, server, other_server
):
    stock_shop(server)
    shops.gather()
    with logged_in(page, environment) as address:
        tab = page.context.browser.new_context(storage_state=page.context.storage_state())
        tab = tab.new_page()  # The fixture's page takes a blocked request for a failure.
        tab.goto(f"{address}sites/shop/extractor")
        markup = LEAKS.replace("OUT", other_server.url(""))
        with tab.expect_console_message(lambda said: "/10.png" in said.text or "/11" in said.text):
            shown_page(tab).locator("main").evaluate("(main, m) => (main.innerHTML += m)", markup)
        tab.wait_for_load_state("networkidle")
        expect(shown_page(tab).get_by_text("Steel kettle")).to_be_attached()
    assert other_server.requests == []


@pytest.mark.long
def test_wrong_guess_is_corrected_in_all_records_by_one_click(page, environment, shops, server):
    stock_shop(server)
    shops.gather()
    with logged_in(page, environment) as address:
        page.goto(f"{address}sites/shop/extractor")
        expect(values(page, "title")).to_have_count(6)
        click_on(page, "350 ml")
        page.get_by_role("button", name="title", exact=True).click()
        expect(values(page, "title")).to_have_text([each[3] for each in GOODS[:6]])
        expect(values(page, "size")).to_have_count(0)

        page.get_by_role("button", name="Start over").click()
        expect(page.locator("#headline")).to_have_text("Nothing picked yet")
        click_on(page, "Iron pan")
        expect(values(page, "title")).to_have_text([each[0] for each in GOODS[:6]])
        click_on(page, "Oak board")
        page.get_by_role("button", name="url", exact=True).click()
        expect(values(page, "url")).to_have_text([f"/p/{each[1]}" for each in GOODS[:6]])
        click_on(page, "€9.50")
        expect(values(page, "price")).to_have_text([f"€{each[1]}" for each in GOODS[:6]])

        page.get_by_text("Options").click()
        page.get_by_label("Save as").fill("a/b")
        page.get_by_role("button", name="Save and read all pages").click()
        expect(page.get_by_label("Save as")).to_be_focused()
        expect(values(page, "price")).to_have_count(6)
        with page.expect_event("dialog") as asked:
            page.evaluate("setTimeout(() => location.assign('/'))")
        assert asked.value.type == "beforeunload"
        asked.value.dismiss()


@pytest.mark.long
def test_teaching_works_by_keyboard_and_by_selecting_on_a_phone(page, environment, shops, server):
    page.set_viewport_size({"width": 375, "height": 700})
    stock_shop(server)
    shops.gather()
    with logged_in(page, environment) as address:
        page.goto(f"{address}sites/shop/extractor")
        expect(values(page, "title")).to_have_count(6)
        move_to(page, "350 ml")
        page.keyboard.press("Enter")
        page.keyboard.type("note")
        page.keyboard.press("Enter")
        expect(values(page, "note")).to_have_text([each[3] for each in GOODS[:6]])
        expect(page.get_by_role("application")).to_be_focused()

        shown_page(page).get_by_text("by Northlight").first.evaluate(
            """(maker) => {
                getSelection().setBaseAndExtent(maker.lastChild, 3, maker.lastChild, 13);
                maker.click();
            }"""
        )
        page.get_by_role("button", name="brand", exact=True).click()
        expect(values(page, "brand")).to_have_text([each[2] for each in GOODS[:6]])

        page.get_by_text("Examples (").click()
        page.get_by_label("title in example 1").fill("Steel kettel")
        expect(page.locator("#advice")).to_contain_text('the nearest text is "Steel kettle"')
        page.get_by_role("button", name="Remove example 1").click()
        expect(page.locator("#headline")).to_have_text("6 records")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375


HIDING = {
    "#all { display: none }": "",
    "html { visibility: hidden } body { position: fixed; overflow: hidden }": "",
    ".tile { display: none }": "",
    ".tile { visibility: hidden } body::after { content: ''; position: fixed; inset: 0 }": "",
    "dialog { inset: 0; width: 99%; height: 99% }": "<dialog open>Join our club</dialog>",
    "#x { position: absolute; inset: 0; z-index: 99; background: #fff }": "<div id=x></div>",
}


@pytest.mark.long
def test_what_a_script_would_show_can_be_clicked_in_each_view(page, environment, shops, server):
    tiles = "".join(f"<p class=tile><b>{t}</b> <i>{s}</i> <u>€{p}</u>" for t, p, _, s in GOODS)
    links = "".join(f"<a href=/{number}>{number}</a>" for number in range(len(HIDING)))
    for number, (css, more) in enumerate(HIDING.items()):
        head = f"<!doctype html><link rel=stylesheet href=/gone.css><style>{css}</style>"
        server.pages[f"/{number}"] = (
            f"{head}<h1>{number}</h1><div id=all>{tiles}</div>{more}".encode()
        )
    shops.gather(f"<html><h1>Our shelves</h1><p>{'We sell kettles. ' * 20}{links}".encode())
    with logged_in(page, environment) as address:
        page.goto(f"{address}sites/shop/extractor")
        cases = [
            *((n, "As in the shop") for n in range(6)),
            (0, "Hidden parts too"),
            (1, "Plain text"),
        ]
        for number, view in cases:
            page.get_by_label("Page", exact=True).select_option(server.url(f"/{number}"))
            page.get_by_label("How to show the page").select_option(label=view)
            expect(page.locator("#records")).to_have_attribute("aria-busy", "false")
            click_on(page, "Fine mesh")
            expect(page.get_by_role("radio", name="Text: Fine mesh", exact=True)).to_be_checked()
            assert ("1 style sheet" in page.inner_text(".page-note")) == (view != "Plain text")
