"""Making an agent's steps in Chromium, by clicking."""

from playwright.sync_api import expect

from tests.web.pages.page_frames import move_to, shown_page


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def pick_link(page, text, suggested):
    shown_page(page).get_by_role("link", name=text, exact=True).click()
    expect(page.get_by_role("radio", name=suggested)).to_be_focused()


def start(page, address, name):
    page.goto(f"{address}sites/{name}/agent")
    press(page, "Add a step")


def save(page, reached, button="Save and gather"):
    expect(page.get_by_text(f"The steps reach {reached}.")).to_be_visible()
    press(page, button)
    expect(page.get_by_text("Not saved")).to_have_count(0)


def teach_paged_list(page, address, name):
    """On a site at `cinema/bh/`: a wrong link, put right by keyboard, and the next pages."""
    start(page, address, name)
    shown_page(page).get_by_role("link", name="About", exact=True).click()
    page.get_by_label("Follow only this link").check()
    press(page, "Add this step")
    press(page, "Edit step 1")
    move_to(page, "Now showing")
    page.keyboard.press("Enter")
    expect(page.get_by_role("radio", checked=True)).to_be_focused()
    page.get_by_label("Follow only this link").press("Space")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    pick_link(page, "Next", "Go through the next pages")
    press(page, "Add this step")
    save(page, "3 pages")


def teach_collection(page, address, name):
    """On a site at `cinema/sp/`: every cinema's page."""
    start(page, address, name)
    pick_link(page, "Sala Viaduto", "Follow all the links")
    expect(page.locator(".page-marks .alike")).to_have_count(3)
    press(page, "Add this step")
    save(page, "3 pages")


def teach_search(page, address, name):
    """On a site at `cinema/fichas/`: the form, with the parameter Title."""
    start(page, address, name)
    shown_page(page).get_by_role("textbox").click()
    field = page.get_by_role("textbox", name="Title", exact=True)
    expect(field).to_be_focused()
    page.keyboard.insert_text("Café às Três")
    page.get_by_label("A view gives this value: Title").check()
    with page.expect_navigation():
        field.press("Enter")
    expect(shown_page(page).locator("body")).to_contain_text("The Waiter")
    save(page, "1 page", "Save")
