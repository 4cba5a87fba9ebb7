"""What holds for every form: it takes effect once, and a refusal leads back to it."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from lxml import html

from gatherer.accounts import tokens, users
from gatherer.accounts.form_receipts import Receipt
from gatherer.errors import GathererError
from gatherer.store import preferences
from tests.web.conftest import PASSWORD
from web.app import create_app


def form_on(browser, page, action):
    """The fields that a browser would send from a page's form, as it was served."""
    [form] = html.fromstring(browser.get(page).text).xpath(
        "//form[@method='post'][@action=$url]", url=action
    )
    return dict(form.form_values())


def token_names(database):
    return sorted(token.name for token in tokens.all_tokens(database))


def test_two_servers_get_the_same_form_at_once(admin, database, monkeypatch):
    form = form_on(admin, "/access", "/access/tokens") | {"name": "shop"}
    other = create_app(database).test_client()
    other.set_cookie("gatherer", admin.client.get_cookie("gatherer").value)
    both_came, claim = threading.Barrier(2, timeout=30), Receipt.claim
    monkeypatch.setattr(Receipt, "claim", lambda receipt: (both_came.wait(), claim(receipt))[1])

    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda c: c.post("/access/tokens", data=form), [admin.client, other])

    assert [answer.location for answer in answers] == ["/access", "/access"]
    assert token_names(database) == ["shop"]


def test_second_sending_gets_the_message_of_the_first(admin):
    form = form_on(admin, "/synonyms", "/synonyms") | {"rules": "sofa, couch"}
    before = admin.client.get_cookie("gatherer").value
    admin.client.post("/synonyms", data=form)
    admin.client.set_cookie("gatherer", before)  # A browser drops the answer to the first click.
    assert "Added 1 rule." in admin.client.post("/synonyms", data=form, follow_redirects=True).text


def test_only_the_same_values_from_the_same_form_are_a_repeat(admin, database):
    form = form_on(admin, "/access", "/access/tokens")
    for name in ("", "a", "a", "b"):
        admin.client.post("/access/tokens", data=form | {"name": name})
    del form["once"]
    for name in ("script", "script"):
        admin.client.post("/access/tokens", data=form | {"name": name})
    assert token_names(database) == ["a", "b", "script", "script"]


def test_another_file_of_the_same_name_is_no_repeat(admin):
    form = form_on(admin, "/rates", "/rates/import")

    def is_repeat(rate):
        file = io.BytesIO(f"Date,USD\n2026-01-02,{rate}\n".encode()), "rates.csv"
        page = admin.client.post("/rates/import", data=form | {"file": file}, follow_redirects=True)
        assert page.status_code == 200
        return "already been sent" in page.text

    assert [is_repeat(rate) for rate in ("1.11", "1.11", "1.12")] == [False, True, False]


def test_sending_that_never_ends_is_not_repeated(database):
    receipt = Receipt.of(database, "login", "form")
    assert receipt.claim() is None
    with pytest.raises(GathererError, match="has not ended"):
        receipt.claim(wait_seconds=0)


def test_error_shows_beside_its_field_and_leaves_other_forms_alone(admin, database):
    preferences.set_access(database, public=True, origins=[])
    form = form_on(admin, "/access", "/access/tokens") | {"name": "", "scope": "admin"}
    answer = admin.client.post("/access/tokens", data=form)

    page = html.fromstring(answer.text)
    [wrong] = page.xpath("//*[@aria-invalid][@autofocus]")
    assert (answer.status_code, wrong.name) == (400, "name")
    assert page.xpath("//main//*[@role='alert']/@id") == [wrong.get("aria-describedby")]
    assert page.get_element_by_id("token").fields["scope"] == "admin"
    assert page.get_element_by_id("readers").fields["public"]


def test_refusal_finds_its_page_under_a_path_prefix(admin):
    base = {"base_url": "http://localhost/gatherer"}
    page = html.fromstring(admin.get("/synonyms?q=é", **base).text)
    form = dict(page.get_element_by_id("synonyms").form_values()) | {"rules": "=> sofa"}
    again = html.fromstring(admin.client.post("/synonyms", data=form, **base).text)
    assert again.xpath("//*[@aria-invalid]/text() | //*[@name='q']/@value") == ["=> sofa", "é"]


def test_expired_form_comes_back_filled_in_and_can_be_sent(admin, database):
    preferences.set_access(database, public=True, origins=[])
    typed = {"csrf_token": "old", "origins": "https://search.example"}
    form = form_on(admin, "/access", "/access") | typed
    del form["public"]

    again = html.fromstring(admin.client.post("/access", data=form).text)
    readers = again.get_element_by_id("readers")
    assert "expired" in readers.xpath("string(.//*[@role='alert'])")
    assert preferences.access(database).public

    admin.client.post("/access", data=dict(readers.form_values()))
    saved = preferences.access(database)
    assert (saved.public, list(saved.origins)) == (False, ["https://search.example"])


@pytest.mark.parametrize(
    ("headers", "page"),
    [
        ({"Origin": "https://other.example"}, "/access"),
        ({"Sec-Fetch-Site": "cross-site"}, "/access"),
        ({}, "//other.example/access"),
        ({}, "/nowhere"),
    ],
)
def test_form_from_elsewhere_is_not_filled_in(admin, headers, page):
    form = {"_page": page, "_form": "readers", "origins": "https://planted.example"}
    answer = admin.client.post("/access", data=form, headers=headers)
    assert (answer.status_code, "planted" in answer.text) == (400, False)


def test_refusal_shows_no_page_that_the_user_may_not_open(visitor, database):
    users.add_user(database, "reader", users.UserRole.READ_ONLY, PASSWORD)
    (reader := visitor()).log_in(name="reader")
    answer = reader.post("/infer", _page="/system/users")
    assert (answer.status_code, "Add a user" in answer.text) == (400, False)


def test_refusal_opens_no_route_that_needs_a_token(admin):
    answer = admin.post("/infer", _page="/api/v1/admin/site-list")
    assert (answer.status_code, answer.mimetype) == (400, "text/html")


def test_failed_button_returns_to_its_page_and_may_be_pressed_again(admin, database):
    def add_user():
        users.add_user(database, "ann", users.UserRole.READ_ONLY, PASSWORD)

    add_user()
    form = form_on(admin, "/system/users", url := "/system/users/ann/remove")
    users.remove_user(database, "ann")

    answer = admin.client.post(url, data=form, follow_redirects=True)
    assert answer.request.path == "/system/users"
    assert "ann" in html.fromstring(answer.text).xpath("string(//main/*[@role='alert'])")

    add_user()
    admin.client.post(url, data=form)
    assert users.user_named(database, "ann") is None


@pytest.mark.parametrize("headers", [{}, {"HX-Request": "true"}])
def test_ended_login_says_so_and_leads_back_to_the_form(visitor, headers):
    browser, headers = visitor(), headers | {"Referer": "http://localhost/synonyms?q=a"}
    answer = browser.client.post("/synonyms", headers=headers)
    login = answer.location or answer.headers["HX-Redirect"]
    assert "Your login has ended" in browser.get(login).text
    assert browser.log_in(path=login).location == "/synonyms?q=a"
