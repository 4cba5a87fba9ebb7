"""The pages for running sites unattended, and who may use them."""

import io
import re

import pytest

from gatherer.accounts import users
from gatherer.config.site_settings import GathererKind
from gatherer.store.preferences import retention
from tests.shops import KITCHEN, feed
from tests.web.pages.test_pages import every_url, form_of


@pytest.fixture
def reader(admin, visitor):
    shown = admin.submit("/system/users", name="reader", role="read-only").text
    browser = visitor()
    browser.post("/login", username="reader", password=re.search(r'new-token">(.+?)<', shown)[1])
    return browser


def test_read_only_user_sees_sites_and_changes_nothing(app, reader, admin, shops):
    shops.gather(feed(*KITCHEN))
    harmless = {"/login", "/logout", "/account", "/infer"}
    for url in set(every_url(app, "POST")) - harmless:
        assert reader.post(url).status_code == 403, url
    for url in ("/system/users", "/access", "/sites/shop/settings", "/site-list.json"):
        assert reader.get(url).status_code == 403, url
    for url in ("/", "/sites/shop", "/sites/shop/mapping", "/sites/shop/runs/1", "/products/1"):
        page = reader.get(url)
        assert (page.status_code, re.findall(r">(Gather now|Save.*?)<", page.text)) == (200, [])
    admin.post("/system/users/reader/role", role="admin")
    assert reader.get("/system/users").status_code == 200
    admin.post("/system/users/reader/remove")
    assert reader.get("/").status_code == 302


def test_user_changes_only_their_own_password(reader, database, admin):
    users.set_password(database, "the old password", "reader")
    reader.post("/login", username="reader", password="the old password")
    reader.post("/account", current="the old password", password="the new password")
    assert users.authenticate(database, "reader", "the new password")
    assert admin.get("/").status_code == 200


def test_guessing_from_many_addresses_is_slowed_down_too(visitor):
    def attempt(address):
        browser = visitor()
        browser.client.environ_base["REMOTE_ADDR"] = address
        return browser.log_in("wrong").status_code

    assert {attempt(f"127.0.0.{number}") for number in range(1, 51)} == {401}
    assert attempt("127.0.0.99") == 429


def test_https_gets_a_secure_cookie_and_hsts(app):
    plain, secure = (
        app.test_client().get("/login", base_url=f"{s}://localhost") for s in ("http", "https")
    )
    assert ["Secure" in page.headers["Set-Cookie"] for page in (plain, secure)] == [False, True]
    assert ["Strict-Transport-Security" in page.headers for page in (plain, secure)] == [
        False,
        True,
    ]


def test_home_puts_trouble_first_and_says_when_no_worker_runs(admin, shops):
    shops.gather(feed(*KITCHEN), "alpha")
    for _ in range(2):
        shops.gather(b"", "omega")
    page = admin.get("/").text
    assert page.index(">omega<") < page.index(">alpha<")
    assert all(text in page for text in ("2 failures in a row", "4 added", "No worker is running"))


def test_settings_form_round_trips_and_keeps_or_forgets_secrets(admin, shops):
    typed = {"schedule": "6h", "password": "s3cret", "headers": "X-Key: s3cret\r\n", "user": "me"}
    typed |= {
        "exclude": "*/cart\r\n\r\n*/login",
        "name": "shop",
        "source": shops.server.url("/shop"),
    }
    assert admin.post("/add", **form_of(admin.get("/add"), "form[enctype]") | typed).location
    before, page = shops.site().settings, admin.get("/sites/shop/settings")
    assert (before.crawl.exclude, before.http.obey_robots) == (("*/cart", "*/login"), True)
    assert "s3cret" not in page.text
    form = form_of(page, "form[enctype]")
    admin.post("/sites/shop/settings", **form)
    assert shops.site().settings == before
    refused = admin.post("/sites/shop/settings", **form | {"schedule": "often", "token": "s3cret"})
    assert (refused.status_code, "s3cret" in refused.text) == (400, False)
    del form["obey_robots"]
    admin.post("/sites/shop/settings", **form, clear_headers="on")
    http = shops.site().settings.http
    assert (http.headers, http.password, http.obey_robots) == ((), "s3cret", False)


def test_pause_cancel_and_site_list(admin, shops):
    shops.add()
    admin.post("/sites/shop/gather")
    admin.post("/sites/shop/runs/cancel")
    assert shops.settle() is None
    listed = admin.get("/site-list.json").data
    admin.post("/sites/shop/pause")
    assert "Resume" in admin.get("/sites/shop").text
    admin.post("/site-list", list=(io.BytesIO(listed), "sites.json"))
    assert not shops.site().paused
    local = b'[{"name": "local", "source": "/"}]'
    assert admin.post("/site-list", list=(io.BytesIO(local), "sites.json")).status_code == 400


def test_pushed_site_shows_its_token_once(admin, app, shops):
    admin.post("/add", name="shop", push="on")
    token = re.search(r"Bearer (gat_\w+)", admin.submit("/sites/shop/token").text)[1]
    assert token not in admin.get("/sites/shop").text + admin.get("/access").text
    headers = {"Authorization": f"Bearer {token}"}
    app.test_client().put("/api/v1/sites/shop/feed", data=feed(*KITCHEN), headers=headers)
    assert shops.settle().tally.added == 4


def test_regular_sites_violations_and_differences_are_shown(admin, shops):
    shops.server.pages["/shop.dtd"] = (
        b"<!ELEMENT products (product*)><!ELEMENT product (id, title, price, brand)>"
        + b"".join(b"<!ELEMENT %s (#PCDATA)>" % n for n in (b"id", b"title", b"price", b"brand"))
    )
    shops.add(gatherer=GathererKind.REGULAR, schema_url=shops.server.url("/shop.dtd"))
    for run in (shops.gather(feed(*KITCHEN)), shops.gather()):
        assert "/shop:2: " in admin.get(f"/sites/shop/runs/{run.id}").text
    assert "<code>category</code>" in admin.get("/sites/shop/schema").text


def test_alerts_and_retention_are_set_on_the_system_page(admin, database, server):
    server.pages["/hook/s3cret"] = b"ok"
    admin.post("/system/alerts", address=server.url("/hook/s3cret"), events=["failed"])
    admin.post("/system/alerts/1/test")
    page = admin.get("/system/alerts").text
    assert ("was delivered" in page, "s3cret" in page) == (True, False)
    assert admin.post("/system/retention", history_days="soon").status_code == 400
    admin.post("/system/retention", history_days="30")
    assert retention(database).history_days == 30
