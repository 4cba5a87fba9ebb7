"""Home: the inbox and the list of sites, on the page and through the admin API."""

import io

import pytest
from selectolax.lexbor import LexborHTMLParser
from sqlalchemy import event

from gatherer.accounts.tokens import create_token
from gatherer.accounts.users import UserRole
from gatherer.store import sites
from tests.gatherer.catalog.test_groups import gather_doubtful, groups
from tests.sent_statements import on_direct_statement
from tests.troubled_sites import add_sites, add_troubles, gather_together, lamps, status
from tests.web.api.test_admin_api import caller
from tests.web.api.test_view_api import PLAN
from tests.web.conftest import shown_text
from tests.web.roles import user_client


def texts(page, selector):
    return [" ".join(node.text().split()) for node in LexborHTMLParser(page.text).css(selector)]


def press(admin, page, label, **typed):
    """Send the form of the first button with a label, as a browser would."""
    button = next(b for b in LexborHTMLParser(page.text).css("button") if b.text() == label)
    form = button
    while form.tag != "form":
        form = form.parent
    fields = {}
    for field in [*form.css("input[type=hidden]"), button]:
        if name := field.attributes.get("name"):
            fields.setdefault(name, []).append(field.attributes["value"] or "")
    url = button.attributes.get("formaction") or form.attributes["action"]
    return admin.client.post(url, data=fields | typed, follow_redirects=True)


def count_statements(database, action):
    sent = []

    def note(*_):
        sent.append(1)

    event.listen(database.engine, "before_cursor_execute", note)
    restore = on_direct_statement(note)
    try:
        assert action().status_code == 200
    finally:
        restore()
        event.remove(database.engine, "before_cursor_execute", note)
    return len(sent)


def test_queries_do_not_grow_with_the_sites_and_the_list_has_pages(admin, shops):
    def counts():
        pages = "/", "/?state=failed&sort=state", "/account"
        return [count_statements(shops.database, lambda p=p: admin.get(p)) for p in pages * 2][3:]

    shops.gather(status(403), "first")
    few = counts()
    add_sites(shops, [f"shop-{n:02}" for n in range(60)])
    gather_together(shops, {f"shop-0{n}": status(403) for n in range(4)})
    assert counts() == few
    for query, names in {
        "page=99": [f"shop-{n}" for n in range(49, 60)],
        "q=shop-0&state=failed&sort=newest": ["shop-03", "shop-02", "shop-01", "shop-00"],
        "state=unknown&sort=unknown&page=-1&more=unknown": [],
    }.items():
        assert texts(admin.get(f"/?{query}"), "#site-table .lead a") == names
    page = admin.get("/?q=shop")
    assert texts(page, "#menu .count") == ["2 to look at"]
    assert texts(page, "#inbox h3")[1] == "5 sites: The server refuses access"
    paused = press(admin, page, "Pause", matching="on")
    assert (paused.request.args["q"], texts(paused, "main > .notice")) == (
        "shop",
        ["Paused 60 sites."],
    )
    assert not shops.site("first").paused


@pytest.mark.long
def test_each_item_is_settled_on_home(admin, shops, monkeypatch):
    gather_doubtful(shops, monkeypatch)
    add_troubles(shops, "locked", "held-removed", "question", "empty")
    page = admin.get("/?sort=products")
    assert all(text in shown_text(page) for text in ("Enter the login", "Brass lamp no.", "20.500"))
    for label in ("Retry", "Accept and publish", "Choose", "Dismiss", "The same", "Different"):
        before = texts(page, "#inbox h3")
        page = press(admin, page, label)
        assert page.request.full_path == "/?sort=products"
        assert texts(page, "#inbox h3") != before
    assert texts(page, "#inbox h3") == ["No worker is running"]
    shops.server.pages["/locked"] = lamps()
    assert shops.settle("locked").succeeded
    assert shops.site("held-removed").product_count == 2
    assert "20500" in [product["price"] for product in shops.products()]
    assert sum(group.startswith("a") for group in groups(shops)) == 1


@pytest.mark.long
def test_second_steps_keep_input_and_removal_names_sites_and_views(app, admin, shops):
    add_sites(shops, ["shop", "other"])
    api = caller(app, create_token(shops.database, "test", admin=True), "/api/v1/admin")
    api("PUT /views/All", data=PLAN.format(""))
    home = admin.get("/")
    assert "Tick one or more sites first." in shown_text(press(admin, home, "Remove…"))

    form = press(admin, home, "Schedule…", site=["shop", "other"])
    assert "Choose how often" in press(admin, form, "Set the schedule").text
    wrong = press(admin, form, "Set the schedule", value="often")
    field = LexborHTMLParser(wrong.text).css_first("[aria-invalid]")
    assert (wrong.status_code, field.attributes["value"]) == (400, "often")
    press(admin, wrong, "Set the schedule", preset="1d")
    assert shops.site("other").settings.schedule.text == "1d"

    question = press(admin, home, "Remove…", site="shop")
    assert "Remove shop? shop 0 products 1 view depends on this." in shown_text(question)
    assert shops.settle() is None
    assert "Removing shop." in shown_text(press(admin, question, "Remove 1 site"))
    shops.settle()
    assert [site.name for site in sites.all_sites(shops.database)] == ["other"]
    assert "All: A source is broken" in texts(admin.get("/"), "#inbox h3")
    assert [item["view"] for item in api("GET /inbox").json["items"]] == [None, "All"]

    refused = press(admin, admin.get("/"), "Import", list=(io.BytesIO(b"{"), "sites.json"))
    assert LexborHTMLParser(refused.text).css_first("[aria-invalid]").attributes["name"] == "list"


@pytest.mark.long
def test_read_only_user_sees_the_trouble_but_no_values_and_no_buttons(app, shops):
    add_troubles(shops, "cut-off", "held-cents", "question")
    page = user_client(app, shops.database, UserRole.READ_ONLY).get("/")
    assert "cut-off: The file is incomplete" in shown_text(page)
    assert [
        text for text in ("2090.00", "20.500", "<title> ", "ends inside") if text in page.text
    ] == []
    assert texts(page, "main :is(button, .button, [type=checkbox])") == ["Search"]


def test_count_in_the_navigation_is_kept_until_something_changes(app, admin, shops, clock):
    def count():
        return texts(admin.get("/account"), "#menu .count")

    del app.config["INBOX_COUNT_SECONDS"]
    assert count() == []
    shops.gather(status(404))
    first, again = (count_statements(shops.database, lambda: admin.get("/account")) for _ in "12")
    assert (count(), again < first) == (["2 to look at"], True)
    admin.post("/bulk/pause", site="shop")
    assert count() == ["1 to look at"]
    sites.set_paused(shops.database, shops.site(), False)  # As a command would.
    clock.advance(seconds=21)
    assert count() == ["2 to look at"]


def test_api_lists_the_inbox_and_acts_on_what_matches(app, shops):
    api = caller(app, create_token(shops.database, "script", admin=True), "/api/v1/admin")
    run = shops.gather(status(404))
    shops.add("other")
    idle, failed = api("GET /inbox").json["items"]
    assert (idle["kind"], idle["run"], idle["sites"]) == ("no_worker", None, [])
    assert (failed["sites"], failed["cause"], failed["run"]) == (["shop"], "not-found", run.id)
    paused = api("POST /bulk", json={"action": "pause", "match": {"cause": "not-found"}}).json
    assert paused == {"done": ["shop"], "skipped": {}}
    tagged = api("POST /bulk", json={"action": "tag", "sites": ["other", "x"], "value": "a"}).json
    assert tagged == {"done": ["other"], "skipped": {"x": "no such site"}}
    for wrong in ({}, {"sites": [], "match": {}}, {"match": {"name": "a"}}, {"match": {"q": " "}}):
        api("POST /bulk", 400, json={"action": "remove", **wrong})


@pytest.mark.parametrize("trouble", ["gone", "locked"])
def test_home_and_the_site_offer_the_same_way_out_of_a_failure(admin, shops, trouble):
    add_troubles(shops, trouble)
    home, site = admin.get("/"), admin.get(f"/sites/{trouble}")
    for link in "a[href*='/settings']", "button":
        assert texts(home, f"#inbox {link}")[0] == texts(site, f".failure {link}")[0]
