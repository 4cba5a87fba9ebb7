"""Building views in real Chromium."""

import pytest
from playwright.sync_api import expect

from gatherer.demo.cinema import register_cinema_sites
from gatherer.demo.sample_sites import SampleServer
from gatherer.store import site_sources, sites
from tests.shop_views import add_shops_and_shelves, rows_of
from tests.web.chromium import logged_in, needs_chromium
from tests.web.pages.agent_clicks import teach_search

pytestmark = needs_chromium


@pytest.fixture
def cinemas(database):
    """The demo's cinema sites, and `cards`: its search form, with no agent yet."""
    with SampleServer() as samples:
        register_cinema_sites(database, samples.address)
        sites.add_site(
            database, "cards", site_sources.url_source(f"{samples.address}cinema/fichas/")
        )
        yield
        samples.shutdown()


def add_step(page, button, source):
    if button:
        page.get_by_role("button", name=button).click()
    page.get_by_role("list", name="Sources").get_by_role("button", name=source).first.click()
    expect(page.get_by_role("list", name="Sources")).to_have_count(0)


def test_admin_unites_two_shops_and_joins_a_file(page, environment, shops, database, tmp_path):
    add_shops_and_shelves(shops, tmp_path)
    with logged_in(page, environment) as address:
        page.goto(f"{address}add-view")
        add_step(page, None, "north")
        add_step(page, "Add rows from", "south")
        add_step(page, "Add columns from", "shelves")
        expect(page.get_by_text("3 of 4 rows found a match")).to_be_visible()
        page.get_by_label("Leave them out").check()
        page.get_by_role("button", name="Filter rows").click()
        page.get_by_label("Condition").select_option(label="does not contain")
        page.get_by_label("Value").fill("mug")
        expect(page.get_by_role("region", name="Rows").get_by_role("row")).to_have_count(3)

        with page.expect_event("dialog") as leaving:
            page.evaluate("setTimeout(() => location.assign('/views'))")
        leaving.value.dismiss()
        page.get_by_label("Name of the view").fill("v")
        page.keyboard.press("Enter")
        expect(page.get_by_role("cell", name="Kettle")).to_be_visible()
        expect(page.locator("h1")).to_contain_text("Up to date")
    assert rows_of(database, "title", "Shelf") == [("Kettle", "A1"), ("Pan", "C3")]


@pytest.mark.long
def test_admin_teaches_an_agent_and_looks_rows_up_with_it(page, environment, cinemas, database):
    with logged_in(page, environment) as address:
        teach_search(page, address, "cards")
        page.goto(f"{address}add-view")
        add_step(page, None, "cartaz-bh")
        add_step(page, "Add rows from", "cartaz-sp")
        add_step(page, "Add columns from", "cards")
        page.get_by_text("Refresh and other options").click()
        page.get_by_label("Records are picked").select_option("fichas")
        expect(page.get_by_role("columnheader", name="Genre")).to_be_visible()
        page.get_by_label("Name of the view").fill("cinema")
        page.get_by_role("button", name="Save and show the rows").click()

        expect(page.locator(".view-rows tbody tr")).to_have_count(14)
        page.get_by_label("Is", exact=True).fill("Curtas de Verão")
        page.get_by_role("button", name="Filter").click()
        expect(page.locator(".view-rows li")).to_have_text(["11:00"])

        page.set_viewport_size({"width": 375, "height": 700})
        for path in ("", "/cinema", "/cinema/edit?node=3", "/cinema/sources", "/cinema/plan"):
            assert page.goto(f"{address}views{path}").ok
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
    assert any(genre for (genre,) in rows_of(database, "Genre", name="cinema"))
