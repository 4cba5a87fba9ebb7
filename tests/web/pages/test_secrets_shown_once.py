"""A form makes one password or token, which one page shows once."""

import re

import pytest
from sqlalchemy import select

from gatherer.accounts import tokens, users
from gatherer.store import site_sources, sites
from gatherer.store.tables.accounts import form_receipts
from tests.web.conftest import PASSWORD

SECRET = re.compile(r"gat_\w{48}|(?<=>)(?:[a-z2-9]{4}-){3}[a-z2-9]{4}(?=<)")
FORMS = [
    ("/access", "/access/tokens", {"name": "front-end"}),
    ("/sites/shop", "/sites/shop/token", {}),
    ("/system/users", "/system/users", {"name": "bo"}),
    ("/system/users", "/system/users/ann/password", {}),
]


@pytest.fixture(autouse=True)
def _subjects(database):
    sites.add_site(database, "shop", site_sources.PUSHED)
    users.add_user(database, "ann", users.UserRole.READ_ONLY, PASSWORD)


def hidden_fields(browser, page, action):
    form = re.search(rf'action="{action}".*?</form>', browser.get(page).text, re.S)[0]
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form))


def credentials(database):
    return tokens.all_tokens(database), users.all_users(database)


@pytest.mark.parametrize(("page", "action", "typed"), FORMS)
def test_reload_and_replay_make_nothing(app, admin, visitor, database, page, action, typed):
    form = hidden_fields(admin, page, action) | typed
    answer = admin.client.post(action, data=form)
    assert (answer.status_code, answer.location) == (302, page)
    made = credentials(database)
    cookie = admin.client.get_cookie("gatherer").value
    with database.reading() as connection:
        stored = connection.execute(select(form_receipts).filter_by(outcome=None)).one()

    (other := visitor()).log_in()
    assert not SECRET.search(other.get(page).text)
    admin.client.head(page)
    secret = SECRET.search(admin.get(page).text)[0]
    assert tokens.find_token(database, secret) or any(
        users.authenticate(database, name, secret) for name in ("ann", "bo")
    )
    assert secret not in str(app.session_interface.get_signing_serializer(app).loads(cookie))
    assert secret.encode() not in bytes.fromhex(stored.sealed)

    assert not SECRET.search(admin.get(page).text)
    replayed = admin.client.post(action, data=form, follow_redirects=True).text
    assert "already been sent" in replayed
    assert not SECRET.search(replayed)
    assert credentials(database) == made


@pytest.mark.parametrize(("page", "action", "typed"), FORMS)
def test_double_click_shows_the_one_secret(admin, database, page, action, typed):
    form = hidden_fields(admin, page, action) | typed
    admin.client.post(action, data=form)
    made = credentials(database)
    assert SECRET.search(admin.client.post(action, data=form, follow_redirects=True).text)
    assert credentials(database) == made


def test_form_that_is_filled_in_again_makes_another(admin, database):
    page, action, typed = FORMS[0]
    for _ in range(2):
        admin.client.post(action, data=hidden_fields(admin, page, action) | typed)
    assert len(tokens.all_tokens(database)) == 2


def test_refused_form_is_explained_again(admin):
    form = hidden_fields(admin, "/access", "/access/tokens") | {"name": ""}
    assert [admin.client.post("/access/tokens", data=form).status_code for _ in "12"] == [400, 400]
