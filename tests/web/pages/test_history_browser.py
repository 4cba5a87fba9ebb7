"""Ignoring the noise of a page and deciding on a held run, in Chromium."""

from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from gatherer.accounts import users
from gatherer.store.runs import RunStatus, run_with_id
from tests.four_days import html
from tests.shops import KITCHEN, feed
from tests.web.chromium import logged_in, needs_chromium
from tests.web.conftest import PASSWORD

pytestmark = needs_chromium


def museum(day, price):
    advert = f'<div class="ad"><a href="/ad/{day}">{("Fly away", "Warm boots")[day % 2]}</a></div>'
    return html(f"<p>Updated 09:4{day}, ticket {price} EUR</p>{advert}")


@pytest.mark.long
def test_clock_and_advert_are_ignored_with_a_click_each(page, shops, clock, environment):
    users.set_password(shops.database, PASSWORD)
    for day, price in enumerate(("12.50", "14.00", "14.00")):
        clock.advance(hours=1)
        shops.gather(museum(day, price), "museum")
    with logged_in(page, environment, "--no-jobs", password=PASSWORD) as address:
        page.get_by_role("link", name="Changes").click()
        page.get_by_role("link", name="See the difference").first.click()
        for text in ("09:42", "Warm boots"):
            page.locator("#text li", has_text=text).get_by_role("button").click()
        expect(page.get_by_text("The two versions are the same")).to_be_visible()
        page.goto(urljoin(address, "/changes"))
        expect(page.locator("#news ins")).to_have_text(["14.00"])
        page.get_by_role("link", name="See the difference").click()
        page.get_by_role("button", name="Stop ignoring: The time").click()
        expect(page.locator("#text ins")).to_have_text(["09:41", "14.00"])
    assert shops.site("museum").settings.ignore == ("div.ad",)


@pytest.mark.long
def test_held_run_is_read_and_discarded_from_any_tab(page, shops, environment):
    users.set_password(shops.database, PASSWORD)
    shops.gather(feed(*KITCHEN))
    held = shops.gather(feed(KITCHEN[0]))
    with logged_in(page, environment, "--no-jobs", password=PASSWORD) as address:
        page.goto(schema := urljoin(address, "/sites/shop/schema"))
        page.get_by_role("link", name="See what it would change").click()
        expect(page.get_by_role("listitem").filter(has_text="Desk lamp")).to_contain_text("64.00")
        page.get_by_role("button", name="Discard this run").click()
        expect(page).to_have_url(schema)
    assert run_with_id(shops.database, held.id).status is RunStatus.DISCARDED
    assert len(shops.products()) == 4
