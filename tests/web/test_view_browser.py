"""Building a view in real Chromium."""

from playwright.sync_api import expect

from tests.web.chromium import logged_in, needs_chromium
from tests.web.test_view_pages import add_cinemas

pytestmark = needs_chromium


def press(page, name):
    page.get_by_role("button", name=name).click()
    expect(page.locator("#builder.htmx-request")).to_have_count(0)


def choose_site(page, name):
    page.get_by_label("Site", exact=True).select_option(name)
    expect(page.get_by_label("Name", exact=True)).to_have_value(name)


def test_admin_builds_a_view_on_its_graph_previews_it_and_sees_its_rows(page, environment, shops):
    add_cinemas(shops)
    with logged_in(page, environment) as address:
        page.get_by_role("link", name="Views").click()
        page.get_by_role("link", name="Build a view").click()
        page.wait_for_load_state()
        page.get_by_label("View name").fill("cinema")
        choose_site(page, "north")
        press(page, "Fetch a sample")
        page.get_by_role("checkbox", name="title").check()
        press(page, "Add a primary source")
        choose_site(page, "south")
        press(page, "Add a union")
        page.get_by_role("checkbox", name="south").uncheck()
        expect(page.locator("#faults")).to_contain_text("needs two or more sources")
        page.get_by_role("checkbox", name="south").check()
        press(page, "Add a dependent source")
        choose_site(page, "cards")
        expect(page.locator(".joined-on")).to_have_text("title = title")

        page.get_by_role("button", name="Primary north").press("Enter")
        expect(page.get_by_role("checkbox", name="title")).to_be_checked()
        page.get_by_label("Refresh").select_option(label="On a schedule")
        page.get_by_label("How often").select_option(label="Every week")
        expect(page.locator("#node-0")).to_contain_text("Mondays at 06:00")
        press(page, "Preview")
        expect(page.locator("#sample")).to_contain_text("1985")
        press(page, "Save the view")

        expect(page.locator("h1")).to_contain_text("Published")
        expect(page.locator(".view-rows tbody tr")).to_have_count(4)
        page.get_by_label("Is", exact=True).fill("Alien")
        page.get_by_role("button", name="Filter").click()
        expect(page.locator(".view-rows li")).to_have_text(["Ian Holm", "Someone Else"])

        page.set_viewport_size({"width": 375, "height": 700})
        for path in ("", "/cinema", "/cinema/edit?node=3", "/cinema/runs", "/cinema/plan"):
            assert page.goto(f"{address}views{path}").ok
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
