"""A site's tabs, and the navigation on error pages."""

import pytest
from lxml import html

from gatherer.config.site_settings import GathererKind, SiteSettings
from gatherer.errors import StorageError
from gatherer.store import site_sources, sites
from tests.gatherer.tables.pages import ALBA, BDLL, CLSC, EMBR, page, table
from tests.shops import KITCHEN, feed
from tests.web.pages.test_every_page import faults_of


def links(answer, navigation):
    return html.fromstring(answer.text).xpath("//nav[@aria-label=$n]/a/text()", n=navigation)


def test_site_shows_only_what_applies_to_it(admin, shops):
    shops.gather(feed(*KITCHEN))
    shops.gather(page(table(ALBA, BDLL, CLSC, EMBR)), "quotes")
    source = site_sources.url_source(shops.server.url("/"))
    sites.add_site(
        shops.database, "partner", source, SiteSettings(gatherer=GathererKind.AFFILIATED)
    )

    pages = {name: admin.get(f"/sites/{name}/settings") for name in ("shop", "quotes", "partner")}
    assert {name: links(each, "Site") for name, each in pages.items()} == {
        "shop": ["Overview", "Products", "Schema", "History", "Settings"],
        "quotes": ["Overview", "Data", "History", "Settings"],
        "partner": ["Overview", "Products", "History", "Settings"],
    }
    assert {name: links(each, "Pages of this tab") for name, each in pages.items()} == {
        "shop": ["General", "Product fields", "Places served"],
        "quotes": ["General", "Pick data from pages", "Steps to reach pages", "Places served"],
        "partner": ["General", "Places served"],
    }


def test_error_pages_keep_the_navigation(app, admin, database, monkeypatch):
    answers = [
        admin.get("/nowhere"),
        admin.get("/sites/none"),
        admin.get("/logout"),
        admin.client.post("/synonyms"),
        admin.client.post("/account", data={"current": "x" * 100_000}),
    ]
    app.config["PROPAGATE_EXCEPTIONS"] = False
    monkeypatch.setitem(app.view_functions, "system.index", lambda: 1 / 0)
    answers.append(admin.get("/system"))

    def fail(**_):
        raise StorageError("the database is down.")

    monkeypatch.setattr(database, "reading", fail)
    answers.append(admin.get("/"))

    assert [answer.status_code for answer in answers] == [404, 404, 405, 400, 413, 500, 503]
    assert [fault for each in answers for fault in faults_of(html.fromstring(each.text))] == []


@pytest.mark.parametrize("url", ["/nowhere", "/sites/none/runs"])
def test_htmx_gets_the_cause_as_text(admin, url):
    answer = admin.get(url, headers={"HX-Request": "true"})
    assert (answer.status_code, answer.mimetype, "<" in answer.text) == (404, "text/plain", False)


def test_site_names_its_state_as_home_does(admin, database):
    source = site_sources.url_source("https://shop.example/feed.xml")
    site = sites.add_site(database, "shop", source, SiteSettings())
    for state in "Never gathered", "Paused":
        assert state in html.fromstring(admin.get("/").text).xpath("string(//tbody)")
        assert state in html.fromstring(admin.get("/sites/shop").text).xpath("string(//h1)")
        sites.set_paused(database, site, True)
