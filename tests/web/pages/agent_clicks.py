"""Teaching the cinema sites' agents in Chromium, by clicking."""

from playwright.sync_api import expect

from tests.web.pages.page_frames import move_to, shown_page


def _press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def _click_in_page(page, text):
    shown_page(page).get_by_role("link", name=text, exact=True).click()


def _start(page, address, name):
    page.goto(f"{address}sites/{name}/agent")
    _press(page, "Teach an agent")


def _try_and_save(page, reached):
    _press(page, "Try it")
    expect(page.locator("#tried")).to_contain_text(f"It reached {reached}")
    _press(page, "Save")
    expect(page.get_by_text("The agent is saved")).to_be_visible()


def teach_paged_list(page, address, name):
    """On a site at `cinema/bh/`: a link, after a wrong one is undone, and then the next pages."""
    _start(page, address, name)
    _click_in_page(page, "About")
    _press(page, "This link")
    _press(page, "Undo")
    move_to(page, "Now showing")
    page.keyboard.press("Enter")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    _click_in_page(page, "Next")
    _press(page, "Next page")
    _try_and_save(page, "3 pages")


def teach_collection(page, address, name):
    """On a site at `cinema/sp/`: every cinema's page."""
    _start(page, address, name)
    _click_in_page(page, "Sala Viaduto")
    expect(page.locator(".page-marks .alike")).to_have_count(3)
    _press(page, "All like it")
    _try_and_save(page, "3 pages")


def teach_search(page, address, name):
    """On a site at `cinema/fichas/`: the form, with the parameter Title."""
    _start(page, address, name)
    shown_page(page).get_by_role("textbox").click()
    page.keyboard.insert_text("Café às Três")
    page.get_by_label("Title is").select_option("parameter")
    with page.expect_navigation():
        page.get_by_label("Value of Title").press("Enter")
    expect(shown_page(page).locator("body")).to_contain_text("The Waiter")
    _try_and_save(page, "1 page")
