"""The frame and its forms in Chromium."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from gatherer.accounts import tokens, users
from gatherer.catalog.synonyms.storage import all_rules
from gatherer.store import sites
from gatherer.store.tables.accounts import logins
from tests.shops import KITCHEN, feed, stalling
from tests.web.chromium import logged_in, needs_chromium
from tests.web.conftest import PASSWORD

pytestmark = needs_chromium


@pytest.fixture
def address(page, environment, database):
    database.now = lambda: datetime.now(UTC)  # The server's worker goes by the real time.
    users.set_password(database, PASSWORD)
    with logged_in(page, environment, password=PASSWORD) as served:
        yield served


@pytest.mark.long
def test_token_is_made_once_on_a_phone(page, address, database):
    page.set_viewport_size({"width": 375, "height": 700})
    settings = page.get_by_label("Main").get_by_role("link", name="Settings")
    expect(settings).to_be_hidden()
    page.get_by_role("button", name="Menu").press("Enter")
    settings.press("Enter")
    page.get_by_role("link", name="API access").click()

    (name := page.get_by_label("Name of the front-end")).fill(" ")
    page.get_by_label("It may").select_option("admin")
    name.press("Enter")
    expect(name).to_have_attribute("aria-invalid", "true")
    expect(name).to_be_focused()
    expect(page).to_have_url(f"{address}access")

    name.fill("kiosk")
    page.get_by_role("button", name="Create token").dblclick()
    expect(page.locator("#new-token")).to_contain_text("gat_")
    assert [(each.name, each.scope) for each in tokens.all_tokens(database)] == [("kiosk", "admin")]


@pytest.mark.long
def test_double_click_does_not_press_the_button_of_the_next_page(page, address, shops):
    shops.add()
    sites.set_paused(shops.database, shops.site(), True)
    page.goto(f"{address}sites/shop")
    page.get_by_role("button", name="Resume").hover()
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.reload()
    assert (sent, shops.site().paused) == ([], True)


@pytest.mark.long
def test_form_reached_by_going_back_is_sent_anew(page, address, database):
    page.goto(f"{address}access")
    for name in ("a", "b", "a"):
        page.get_by_label("Name of the front-end").fill(name)
        page.get_by_role("button", name="Create token").click()
        expect(page.locator("#new-token")).to_be_visible()
        page.go_back()
    assert sorted(token.name for token in tokens.all_tokens(database)) == ["a", "a", "b"]


@pytest.mark.long
def test_typing_survives_a_stray_click_and_an_ended_login(page, address, database):
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    page.goto(f"{address}synonyms")
    (rules := page.get_by_label("New rules")).press_sequentially("sofa, couch")
    page.get_by_role("link", name="Storage").click()
    expect(rules).to_have_value("sofa, couch")
    assert asked == ["beforeunload"]

    database.write(logins.delete())
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_text("Your login has ended")).to_be_visible()
    page.wait_for_load_state()
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(rules).to_have_value("sofa, couch")

    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_text("Added 1 rule")).to_be_visible()
    assert (len(all_rules(database)), asked) == (1, ["beforeunload"])


@pytest.mark.long
def test_failed_htmx_request_is_shown_until_one_succeeds(page, address):
    def ask(url):
        page.evaluate("url => htmx.ajax('GET', url, {swap: 'none'})", url)

    ask("/sites/none")
    expect(page.get_by_role("alert")).to_contain_text("none")
    ask("/system")
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.long
def test_end_of_a_run_does_not_reload_the_page_under_typing(page, address, shops):
    shops.gather(feed(*KITCHEN))
    shops.server.pages["/shop"] = stalling(shops.server, feed(*KITCHEN))
    page.goto(f"{address}sites/shop")
    page.get_by_role("button", name="Gather now").click()
    expect(page.get_by_role("button", name="Cancel the run")).to_be_visible()
    page.goto(f"{address}sites/shop/products")
    page.get_by_role("searchbox").fill("kett")
    shops.server.release.set()

    expect(result := page.get_by_role("button", name="Show the result")).to_be_visible()
    expect(page.get_by_role("searchbox")).to_have_value("kett")
    result.click()
    expect(page.get_by_role("button", name="Cancel the run")).to_have_count(0)
