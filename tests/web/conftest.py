import re

import pytest
from playwright.sync_api import sync_playwright
from selectolax.lexbor import LexborHTMLParser

from gatherer.accounts import users
from tests.web.chromium import CHROMIUM
from web.app import create_app

PASSWORD = "correct horse battery"


class Browser:
    """A test client that sends the CSRF token, as a page's forms do."""

    def __init__(self, app):
        self.client = app.test_client()
        self.get = self.client.get

    def post(self, path, **form):
        page = self.get("/account", follow_redirects=True).text
        token = re.search(r'name="csrf_token" value="([^"]+)"', page)[1]
        return self.client.post(path, data={"csrf_token": token, **form})

    def submit(self, path, **form):
        """Post a form, and go where it leads."""
        answer = self.post(path, **form)
        return self.get(answer.location) if answer.location else answer

    def log_in(self, password=PASSWORD, path="/login", name="admin"):
        return self.post(path, username=name, password=password)


@pytest.fixture
def app(database):
    made = create_app(database)
    made.config["INBOX_COUNT_SECONDS"] = 0  # So that a page always sends the same queries.
    return made


@pytest.fixture
def visitor(app, database):
    """Makes browsers that have not logged in."""
    users.set_password(database, PASSWORD)
    return lambda: Browser(app)


@pytest.fixture
def admin(visitor):
    browser = visitor()
    assert browser.log_in().status_code == 302
    return browser


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        tab = browser.new_page()
        errors = []
        tab.on("pageerror", lambda error: errors.append(error))
        tab.on("console", lambda said: "Content Security" in said.text and errors.append(said.text))
        yield tab
        browser.close()
    assert errors == []


def shown_text(response):
    """What a page's main part says, with its white space collapsed."""
    assert response.status_code == 200, response.text
    return " ".join(LexborHTMLParser(response.text).css_first("main").text().split())
