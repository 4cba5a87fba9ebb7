"""The Agent tab in real Chromium."""

import pytest
from playwright.sync_api import expect

from gatherer.demo.sample_sites import SampleServer
from gatherer.store import site_sources, sites
from tests.web.chromium import logged_in, needs_chromium
from tests.web.pages import agent_clicks

pytestmark = needs_chromium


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
            with page.expect_navigation():
                page.get_by_role("button", name="Try it").click()
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        samples.shutdown()
    assert all(url.startswith(address) for url in loaded)
    assert sites.site_named(database, "fichas").parameters == ["Title"]
    assert len(sites.site_named(database, "bh").settings.agent.steps) == 2
