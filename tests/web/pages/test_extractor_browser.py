"""Teaching an extractor in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.mapper.extractors.sites import BOOKS, LISTS, framed
from tests.web.chromium import logged_in, needs_chromium

pytestmark = needs_chromium

ADVERT = '<div class="item"><h3>Join our club</h3><span class="p">$0.00</span></div>'


def open_tab(page, server):
    body = LISTS["cards with gaps"].body
    server.pages["/"] = framed(body(BOOKS[:6]) + ADVERT + '<a href="/more">More</a>').encode()
    server.pages["/more"] = framed(body(BOOKS[6:])).encode()
    page.get_by_label("Address of a shop").fill(server.url("/"))
    page.get_by_label("Name", exact=True).fill("books")
    page.get_by_role("button", name="Add site").click()
    expect(page.locator("h1 .badge")).to_have_text("Published")
    page.get_by_role("link", name="Extractor", exact=True).click()
    expect(page.locator("#advice")).to_contain_text("Click a value")
    return page.frame_locator("#frame")


def name_it(page, name):
    page.get_by_label("Name of a new field").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("#records th", has_text=name)).to_be_attached()


def test_admin_teaches_by_clicking_and_finds_the_products(page, environment, server):
    with logged_in(page, environment) as address:
        frame = open_tab(page, server)
        fetched = len(server.requests)
        frame.get_by_text("The Salt Road").click()
        name_it(page, "title")
        frame.get_by_text("$12.50").click()
        name_it(page, "price")
        frame.locator("[data-image]").first.click()
        page.get_by_role("radio", name="Link").check()
        name_it(page, "url")
        expect(page.locator("#tally")).to_have_text("7 records")
        expect(frame.locator(".tint-1")).to_have_count(7)

        page.get_by_role("button", name="Not a record").last.click()
        expect(page.locator("#tally")).to_have_text("6 records")
        page.get_by_label("Page", exact=True).select_option(server.url("/more"))
        expect(page.locator("#records")).to_contain_text("Kitchen Physics")
        expect(frame.locator(".tint-0").first).to_have_text("Rivers, Roads and Rain")
        assert len(server.requests) == fetched

        page.get_by_role("button", name="Save and use").click()
        # The list was read without an extractor at first, and its products keep their keys.
        expect(page.locator(".stats")).to_contain_text("12 changed")
        page.goto(f"{address}products?q=owls")
        expect(page.locator(".products li")).to_contain_text("7.95")


@pytest.mark.long
def test_teaching_works_by_keyboard_and_by_selecting_on_a_phone(page, environment, server):
    page.set_viewport_size({"width": 375, "height": 700})
    with logged_in(page, environment):
        frame = open_tab(page, server)
        page.get_by_role("button", name="Add a field").press("Enter")
        page.keyboard.type("title")
        for _ in range(3):
            page.keyboard.press("Tab")
        page.keyboard.type("Winter Beez")
        expect(page.locator("#advice")).to_contain_text('the nearest text is "Winter Bees"')
        page.keyboard.press("Backspace")
        page.keyboard.type("s")
        expect(page.locator("#tally")).to_have_text("7 records")

        frame.get_by_text("by Tom Okafor").evaluate(
            """(piece) => {
                getSelection().setBaseAndExtent(piece.firstChild, 3, piece.firstChild, 13);
                piece.click();
            }"""
        )
        name_it(page, "author")
        expect(page.locator("#records tbody tr").first.locator("td").nth(1)).to_have_text(
            "Ines Marlow"
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
