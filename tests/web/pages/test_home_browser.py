"""Home's jobs in Chromium: searching, ticking and acting, while the page updates itself."""

import pytest
from playwright.sync_api import expect

from gatherer.accounts import users
from gatherer.store import sites
from tests.troubled_sites import add_sites, gather_together, status
from tests.web.chromium import logged_in, needs_chromium
from tests.web.conftest import PASSWORD

pytestmark = needs_chromium


def paused(shops):
    return [site.name for site in sites.all_sites(shops.database) if site.paused]


@pytest.mark.long
def test_ticks_typing_and_focus_outlast_searches_and_updates(shops, page, environment):
    add_sites(shops, ["alder", "birch", "cedar"])
    users.set_password(shops.database, PASSWORD)
    page.clock.install()
    with logged_in(page, environment, "--no-jobs", password=PASSWORD):
        search = page.get_by_label("Search the sites")
        page.get_by_label("Tick alder").check()
        search.press_sequentially("bi")
        expect(page.get_by_text("1 ticked, 1 not shown")).to_be_visible()
        page.get_by_label("Tick birch").check()
        search.focus()
        add_sites(shops, ["big-oak"])
        page.clock.fast_forward(20_000)
        expect(page.get_by_role("link", name="big-oak")).to_be_visible()
        expect(page.get_by_label("Tick birch")).to_be_checked()
        expect(page.get_by_label("Tick big-oak")).not_to_be_checked()
        expect(search).to_be_focused()
        expect(search).to_have_value("bi")
        page.get_by_role("button", name="Pause").click()
        expect(page.get_by_text("Paused 2 sites.")).to_be_visible()
        assert page.url.endswith("/?q=bi")
    assert paused(shops) == ["alder", "birch"]


@pytest.mark.long
def test_acting_on_a_phone_keeps_the_place_and_a_double_click_acts_once(shops, page, environment):
    codes = {"a": 401, "b": 401, "c": 403, "d": 403, "e": 404, "f": 404, "g": 404}
    add_sites(shops, [*codes, *(f"shop-{n:02}" for n in range(60))])
    gather_together(shops, {name: status(code) for name, code in codes.items()})
    users.set_password(shops.database, PASSWORD)
    page.set_viewport_size({"width": 375, "height": 600})
    with logged_in(page, environment, "--no-jobs", password=PASSWORD):
        item, following = (
            page.get_by_role("listitem").filter(has_text=f"{n}: Nothing") for n in "ef"
        )
        pause = item.get_by_role("button", name="Pause")
        pause.scroll_into_view_if_needed()
        top, button = item.bounding_box()["y"], pause.bounding_box()
        pause.click()
        expect(page.get_by_text("Paused e.")).to_be_in_viewport()
        expect(following).to_be_focused()
        assert following.bounding_box()["y"] == pytest.approx(top, abs=2)
        page.mouse.move(button["x"] + 9, button["y"] + 9)
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)

        page.get_by_label("Tick a", exact=True).check()
        page.get_by_role("link", name="Next").click()
        page.get_by_label("Tick shop-59").check()
        page.keyboard.press("Enter")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Paused 2 sites.")).to_be_in_viewport()
        assert page.url.endswith("/?page=2")
    assert paused(shops) == ["a", "e", "shop-59"]
