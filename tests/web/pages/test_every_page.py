"""The rules that all pages keep, checked by following every link from Home."""

from collections import Counter
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from lxml import html

from gatherer.accounts import tokens
from gatherer.accounts.users import UserRole
from tests.gatherer.tables.pages import ALBA, BDLL, CLSC, EMBR, table
from tests.gatherer.tables.pages import page as page_with
from tests.shops import KITCHEN, feed, item
from tests.web.api.test_admin_api import caller
from tests.web.api.test_view_api import PLAN
from tests.web.chromium import logged_in, needs_chromium
from tests.web.conftest import PASSWORD
from tests.web.roles import user_client

MAIN_LINKS = ["Home", "Products", "Views", "Changes", "Places", "Settings"]
UNLABELLED = """
    //*[self::input[@type != 'hidden' or not(@type)] or self::select or self::textarea]
       [not(@aria-label or @aria-labelledby or ancestor::label or @id = //label/@for)]
    | //*[self::button or self::a[@href]]
       [not(@aria-label or @aria-labelledby or normalize-space() or .//img[@alt != ''])]
"""


@pytest.fixture
def _filled(app, shops):
    """A feed that has changed, a page with a table, a site that fails, and a view."""
    long = item("K5", "Kettle-" * 30, "5.00 EUR", brand="B" * 80)
    shops.gather(feed(*KITCHEN))
    shops.gather(feed(*KITCHEN, long))
    shops.gather(page_with(table(ALBA, BDLL, CLSC, EMBR)), "quotes")
    shops.gather(b"<broken", "a-shop-with-a-long-name-that-cannot-be-read.example")
    api = caller(app, tokens.create_token(shops.database, "test", admin=True))
    api("PUT /admin/views/All", data=PLAN.format(""))
    api("POST /admin/views/All/refresh", 202)
    shops.settle()


def crawl(app, client):
    """Each page's address and tree. A route is opened once for each site or view."""
    routes, waiting, seen = app.url_map.bind("localhost"), ["/"], set()
    while waiting:
        url = waiting.pop(0)
        endpoint, values = routes.match(unquote(urlsplit(url).path))
        if (key := (endpoint, values.get("name"))) in seen:
            continue
        seen.add(key)
        with client.get(url, follow_redirects=True) as answer:
            assert answer.status_code == 200, url
            if answer.mimetype != "text/html" or "Content-Disposition" in answer.headers:
                continue
            tree = html.fromstring(answer.text)
        yield url, tree
        links = (urljoin(url, link) for link in tree.xpath("//a[not(@download or @target)]/@href"))
        waiting += [link for link in links if link.startswith("/") and link[:5] != "/api/"]


def faults_of(tree):
    links = [link.text.strip() for link in tree.xpath("//nav[@aria-label='Main']/a")]
    if links != MAIN_LINKS:
        yield f"navigation {links}"
    if (count := len(tree.xpath("//h1"))) != 1:
        yield f"{count} h1"
    if len(tree.xpath("//nav[@aria-label='Site']/a")) > 5:
        yield "over five tabs"
    for control in tree.xpath(UNLABELLED):
        yield f"no label: {html.tostring(control).decode()[:80]}"
    for name, count in Counter(tree.xpath("//@id")).items():
        if count > 1:
            yield f"{count} of id {name}"
    for form in tree.xpath("//form[@method='post'][not(.//input[@name='once'])]"):
        yield f"no guard against double sending: {form.action}"


def check_pages(app, client):
    faults = {url: list(faults_of(tree)) for url, tree in crawl(app, client)}
    assert {url: found for url, found in faults.items() if found} == {}
    return set(faults)


@pytest.mark.usefixtures("_filled")
def test_admin_pages(app, admin):
    assert check_pages(app, admin.client) > {"/sites/quotes/tables", "/views/All", "/system/users"}


@pytest.mark.long
@pytest.mark.usefixtures("_filled")
def test_read_only_user_meets_no_closed_link(app, database):
    assert check_pages(app, user_client(app, database, UserRole.READ_ONLY)) > {"/sites/shop"}


@pytest.mark.long
def test_pages_of_an_empty_installation(app, admin):
    assert check_pages(app, admin.client) > {"/products", "/system/storage"}


@pytest.mark.long
@needs_chromium
@pytest.mark.usefixtures("_filled")
def test_no_page_scrolls_sideways_on_a_phone(app, admin, page, environment):
    urls = [url for url, _ in crawl(app, admin.client)]
    page.set_viewport_size({"width": 375, "height": 700})
    with logged_in(page, environment, password=PASSWORD) as address:
        widths = {}
        for url in urls:
            page.goto(urljoin(address, url))
            widths[url] = page.evaluate("document.documentElement.scrollWidth")
    assert {url: width for url, width in widths.items() if width > 375} == {}
