"""Adding a site with scripts off, and its settings."""

import io

import pytest
from selectolax.lexbor import LexborHTMLParser

from gatherer.run.queue import open_jobs
from gatherer.store.sites import all_sites
from tests.shops import KITCHEN, feed
from tests.troubled_sites import status
from tests.web.conftest import shown_text
from tests.web.pages.test_pages import form_of

LOGIN_PAGE = b'<html><title>Log in</title><h1>Log in</h1><form><input type="password"></form>'


def send(admin, page, **changes):
    """Send the site form of a page."""
    action = LexborHTMLParser(page.text).css_first(".site-form").attributes["action"]
    return admin.post(action, **form_of(page, ".site-form") | changes)


def wrong_field(page):
    assert page.status_code == 400
    return LexborHTMLParser(page.text).css_first("[aria-invalid]").attributes["name"]


def test_file_outlasts_a_preview_and_an_error(admin, shops):
    file = io.BytesIO(feed(*KITCHEN)), "spring.xml"
    page = send(admin, admin.get("/add"), file=file, preview="1")
    assert "A product feed with 4 products Steel kettle" in shown_text(page)
    assert form_of(page, ".site-form")["name"] == "spring"
    page = send(admin, page, name="a/b")
    assert (wrong_field(page), all_sites(shops.database)) == ("name", [])
    assert send(admin, page, name="shop").location == "/sites/shop"
    assert (shops.settle().tally.added, shops.site().settings.schedule) == (4, None)
    admin.post("/sites/shop/file", file=(io.BytesIO(feed(*KITCHEN[1:])), "summer.xml"))
    assert shops.settle().tally.removed == 1
    fields = form_of(admin.get("/sites/shop/settings"), ".site-form").keys()
    assert "currency" in fields and not fields & {"schedule", "user", "max_pages", "proxy"}


def test_login_is_asked_for_kept_unseen_and_scheduled(admin, shops):
    def guarded(handler):
        is_known = handler.headers["Authorization"] == "Basic bWU6czNjcmV0"
        handler.answer(200 if is_known else 401, feed(*KITCHEN))

    shops.server.pages["/f"] = guarded
    typed = f" {shops.server.url('/f').removeprefix('http://')} "
    page = send(admin, admin.get("/add"), source=typed, preview="1")
    assert 'href="#add-user"' in page.text
    page = send(admin, page, user="me", password="s3cret", preview="1")
    assert "34.90" in page.text and "s3cret" not in page.text
    assert send(admin, page, name="shop").location == "/sites/shop"
    assert len(open_jobs(shops.database)) == 1
    assert (shops.settle().tally.added, shops.site().settings.schedule.text) == (4, "6h")
    assert "Every 6 hours" in admin.get("/sites/shop").text


@pytest.mark.parametrize(
    ("pages", "way_out"),
    [
        ({"/f": status(404)}, "source"),
        ({"/f": LOGIN_PAGE}, "cookies"),
        ({"/robots.txt": b"User-agent: *\nDisallow: /"}, "obey_robots"),
    ],
)
def test_failure_leads_to_the_field_that_ends_it(admin, server, pages, way_out):
    server.pages |= pages
    page = LexborHTMLParser(admin.post("/add", source=server.url("/f"), preview="1").text)
    field = page.css_first(page.css_first(".failure a").attributes["href"])
    assert field.attributes["name"] == way_out


def test_known_address_is_added_again_only_on_request(admin, shops):
    shops.add()
    page = send(admin, admin.get("/add"), source=shops.server.url("/shop/"))
    assert wrong_field(page) == "source" and 'href="/sites/shop"' in page.text
    assert send(admin, page, again="on").location == "/sites/127.0.0.1"


def test_settings_take_a_custom_schedule_and_keep_what_they_do_not_show(admin, shops):
    shops.gather(feed(*KITCHEN))
    before, page = shops.site().settings, admin.get("/sites/shop/settings")
    assert "trust_listings" not in page.text
    page = send(admin, page, schedule="custom", custom_schedule="often")
    assert wrong_field(page) == "custom_schedule"
    assert "A product feed with 4 products" in send(admin, page, preview="1").text
    assert wrong_field(send(admin, page, schedule="1d", max_age_hours="x")) == "max_age_hours"
    assert send(admin, page, custom_schedule="30 4 * * *").location
    after = shops.site().settings
    assert (after.schedule.text, after.crawl) == ("30 4 * * *", before.crawl)
    assert send(admin, admin.get("/sites/shop/settings"), push="on").location
    assert shops.site().settings.schedule is None
