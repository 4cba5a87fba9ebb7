"""The editor of an agent's steps in real Chromium."""

import pytest
from playwright.sync_api import expect

from gatherer.demo.sample_sites import SampleServer
from gatherer.store import site_sources, sites
from tests.gatherer.sources.agents.category_shop import stock
from tests.web.chromium import logged_in, needs_chromium
from tests.web.pages import agent_clicks
from tests.web.pages.agent_clicks import pick_link, press

pytestmark = needs_chromium


@pytest.mark.long
def test_admin_adds_the_next_pages_between_two_steps(page, environment, database, server):
    stock(server)
    sites.add_site(database, "shop", site_sources.url_source(server.url("/shop")))
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    with logged_in(page, environment) as address:
        agent_clicks.start(page, address, "shop")
        for link in ("Cups", "Enamel mug"):
            pick_link(page, link, "Follow all the links")
            press(page, "Add this step")
        expect(page.locator("#step-2")).to_contain_text("The list “Pans” has next pages")
        page.get_by_role("link", name="Discard the changes").click(no_wait_after=True)
        press(page, "Add a step after step 1")
        press(page, "Show another")
        pick_link(page, "Next", "Go through the next pages")
        press(page, "Add this step")
        agent_clicks.save(page, "7 pages")
        expect(page.get_by_text("7 pages kept, with 7 products")).to_be_visible()
    assert (asked, sites.site_named(database, "shop").product_count) == (["beforeunload"], 7)


@pytest.mark.long
def test_admin_teaches_three_agents_by_clicking_on_a_phone(page, environment, database):
    page.set_viewport_size({"width": 375, "height": 700})
    loaded = []
    with SampleServer() as samples:
        for name in ("bh", "sp", "fichas"):
            sites.add_site(
                database, name, site_sources.url_source(f"{samples.address}cinema/{name}/")
            )
        with logged_in(page, environment) as address:
            page.on("request", lambda asked: loaded.append(asked.url))
            agent_clicks.teach_paged_list(page, address, "bh")
            agent_clicks.teach_collection(page, address, "sp")
            agent_clicks.teach_search(page, address, "fichas")
            page.get_by_label("Title, one value per line").fill("Serra Acima\nEstação Zero")
            page.get_by_role("button", name="Keep these sample pages").click()
            expect(page.get_by_text("2 pages kept")).to_be_visible()
            press(page, "Edit step 1")
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        samples.shutdown()
    assert all(url.startswith(address) for url in loaded)
    assert sites.site_named(database, "fichas").parameters == ["Title"]
    assert len(sites.site_named(database, "bh").settings.agent.steps) == 2
