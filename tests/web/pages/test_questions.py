"""Questions on a site's page and in the API, and what else the pages must keep in sight."""

import pytest

from gatherer.accounts import users
from gatherer.accounts.tokens import create_token
from gatherer.admin.names import set_alias
from gatherer.admin.runs import queue_run
from gatherer.run.queue import Task
from gatherer.store import sites
from gatherer.store.mappings import MappingOrigin, mapping_versions
from tests.gatherer.pipeline.test_questions import CLEAR, UNCLEAR
from tests.shops import KITCHEN, feed
from tests.web.api.test_admin_api import caller
from tests.web.pages.test_pages import form_of

CHOICE = {"key": "decimal:price", "value": "thousands"}


def test_one_click_answers_the_question_of_a_held_run(admin, shops):
    shops.gather(CLEAR)
    shops.gather(UNCLEAR)
    assert "1 question" in admin.get("/").text
    assert "two readings" in admin.get("/sites/shop/mapping").text
    page = admin.get("/sites/shop")
    assert all(text in page.text for text in ("12.250", "12250", "12.25"))
    assert form_of(page, ".question form").items() >= CHOICE.items()
    admin.post("/sites/shop/answers", **CHOICE)
    admin.post(
        "/sites/shop/settings", **form_of(admin.get("/sites/shop/settings"), "main form[enctype]")
    )
    shops.settle()
    assert shops.prices()["P0"] == "10500"
    assert "question" not in admin.get("/").text
    assert "Take back" in admin.get("/sites/shop").text
    admin.post("/sites/shop/answers", key="decimal:price")
    shops.settle()
    assert shops.prices()["P0"] is None
    assert "badge good" not in admin.get("/").text


def test_read_only_user_sees_a_question_and_cannot_answer(visitor, shops):
    shops.gather(UNCLEAR)
    password = "a long enough password"
    users.add_user(shops.database, "guest", users.UserRole.READ_ONLY, password)
    (guest := visitor()).post("/login", username="guest", password=password)
    page = guest.get("/sites/shop").text
    assert "two readings" in page
    assert "Choose" not in page
    assert guest.post("/sites/shop/answers", **CHOICE).status_code == 403


def test_api_lists_and_answers_questions(app, shops):
    api = caller(app, create_token(shops.database, "script", admin=True), "/api/v1/admin")
    shops.gather(UNCLEAR)
    assert api("GET /sites/shop").json["open_questions"] == 1
    (question,) = api("GET /sites/shop/questions").json["items"]
    assert question["choices"][0]["readings"] == ["10500", "12250", "14750"]
    api("POST /sites/shop/answers", 400, json={"answers": {"decimal:price": "many"}})
    api("POST /sites/shop/answers", 202, json={"answers": {"decimal:price": "thousands"}})
    shops.settle()
    assert shops.prices()["P0"] == "10500"
    given = api("GET /sites/shop/questions").json
    assert given == {"items": [], "answers": {"decimal:price": "thousands"}}
    moved = api("PATCH /sites/shop", json={"source": shops.server.url("/other")}).json
    assert moved["settings"]["answers"] == {}


def test_pages_still_show_a_failed_gather_after_an_alias_is_saved(admin, shops):
    shops.gather(feed(*KITCHEN))
    shops.gather(b"")
    set_alias(shops.database, "brand", "Lumo", "LUMO")
    shops.settle()
    assert "badge good" not in admin.get("/").text
    assert "The last gather failed." in admin.get("/sites/shop").text


@pytest.mark.parametrize(
    "more",
    [
        "<größe>M</größe>",
        "<net_price>8.00</net_price><vat_rate>19</vat_rate><discount>10%</discount>",
        '<prices><price min_quantity="1">9.00</price><price min_quantity="5">8.00</price></prices>',
    ],
)
def test_editor_that_is_saved_unchanged_leaves_the_mapping_suggested(admin, shops, more):
    priced = "price" in more
    page = feed(*(each | {"price": None if priced else each["price"]} for each in KITCHEN))
    shops.gather(page.replace(b"</title>", f"</title>{more}".encode()))
    form = form_of(admin.get("/sites/shop/mapping"), ".editor")
    assert admin.post("/sites/shop/mapping", **form).status_code == 302
    saved = mapping_versions(shops.database, shops.site().id)
    assert [each.origin for each in saved] == [MappingOrigin.SUGGESTED]


def test_name_from_the_host_is_not_that_of_another_removed_source(admin, shops):
    def add(path):
        shops.server.pages[path] = feed(*KITCHEN)
        admin.post("/add", source=shops.server.url(path))
        (site,) = sites.all_sites(shops.database)
        queue_run(shops.database, Task.REMOVE, site)
        shops.settle(site.name)
        return site.name

    assert list(map(add, ("/a", "/b", "/a"))) == ["127.0.0.1", "127.0.0.1-2", "127.0.0.1"]


def test_preview_shows_what_would_be_asked(admin, shops):
    shops.server.pages["/f"] = UNCLEAR
    page = admin.post("/preview", source=shops.server.url("/f")).text
    assert ("two readings" in page, "12250" in page, "Choose" in page) == (True, True, False)
