import json

import pytest

from gatherer.store.extractors import extractor_named
from gatherer.store.sites import site_named
from tests.mapper.extractors.sites import BOOKS, LISTS, framed

TAB = "/sites/shop/extractor"
SITE = LISTS["cards with gaps"]


@pytest.fixture
def example_form(shops):
    """The form that teaches the shop's one page."""
    books = [*BOOKS[:11], {**BOOKS[11], "title": "&lt;script&gt;"}]
    assert shops.gather(framed(SITE.body(books)).encode()).succeeded
    address = site_named(shops.database, "shop").source.address
    examples = [record | {"_page": address} for record in SITE.records(BOOKS[:2])]
    return {"page": address, "examples": json.dumps(examples), "name": "books"}


def test_site_without_pages_says_so(admin, shops):
    shops.add()
    assert "No pages to pick from" in admin.get(TAB).text
    assert admin.get(f"{TAB}/page?address=nowhere").status_code == 404


def test_frame_may_make_no_request(admin, example_form):
    headers = admin.get(f"{TAB}/page", query_string={"address": example_form["page"]}).headers
    policy = dict(each.split(" ", 1) for each in headers["Content-Security-Policy"].split("; "))
    sources = {value for name, value in policy.items() if name.endswith("-src")}
    assert (policy["default-src"], sources) == ("'none'", {"'none'", "'unsafe-inline'", "data:"})
    assert (policy["sandbox"], "script-src" in policy) == ("allow-same-origin", False)


def test_trying_shows_records_as_text_and_explains_faults(admin, example_form):
    answer = admin.post(f"{TAB}/try", **example_form).json
    assert (answer["count"], "<script>" in answer["html"]) == (12, False)
    assert (
        "is not JSON" in admin.post(f"{TAB}/try", **example_form | {"examples": "["}).json["fault"]
    )


def test_saving_uses_the_extractor_and_never_replaces_another(admin, example_form, database):
    assert admin.post(TAB, **example_form).location == f"{TAB}/result"
    admin.post(TAB, **example_form)
    assert extractor_named(database, "books").version == 2
    assert json.loads(admin.get(f"{TAB}/file").text)["format"] == "gatherer-extractor"
    admin.post(f"{TAB}/use", extractor="")
    assert site_named(database, "shop").settings.extractor is None
    assert "already an extractor named books" in admin.post(TAB, **example_form).text


def test_saved_examples_give_way_to_records_once_the_page_has_changed(admin, example_form, shops):
    admin.post(TAB, **example_form)
    shops.settle()
    start = admin.post(f"{TAB}/try", page=example_form["page"]).json["start"]
    assert start["examples"] == json.loads(example_form["examples"])
    shops.gather(framed(SITE.body(BOOKS[1:])).encode())
    start = admin.post(f"{TAB}/try", page=example_form["page"]).json["start"]
    titles = {example["title"] for example in start["examples"]}
    assert titles and titles <= {book["title"] for book in BOOKS[1:]}


def test_table_is_the_start_and_saving_ends_with_its_rows(admin, shops, server):
    rows = "".join(f"<tr><td>Island {c}<td>{8 + i}:15<td>B{i}" for i, c in enumerate("ABCDE"))
    shops.gather(f"<html><table><tr><th>Route<th>Leaves<th>Berth{rows}</table>".encode())
    answer = admin.post(f"{TAB}/try", page=server.url("/shop")).json
    assert (answer["names"], answer["count"]) == (["Route", "Leaves", "Berth"], 5)
    examples = [each | {"_page": server.url("/shop")} for each in answer["start"]["examples"]]
    assert "are being read" in admin.submit(TAB, examples=json.dumps(examples)).text
    shops.settle()
    shown = admin.get(f"{TAB}/result", follow_redirects=True).text
    assert "The pages give 5 rows" in shown and "Island E" in shown
    listed = admin.get("/sites/shop/tables").text
    assert ">Picked data</a>" in listed and "Pages, by the extractor" in listed


def test_style_sheet_is_relative_to_where_the_page_was_redirected(admin, shops, server):
    server.pages["/en/"] = framed(f"<link rel=stylesheet href=s.css>{SITE.body(BOOKS)}").encode()
    server.pages["/en/s.css"] = b"h3 { color: teal }"
    shops.gather(lambda handler: handler.answer(302, b"", {"Location": "/en/"}))
    assert "color: teal" in admin.get(f"{TAB}/page?address={server.url('/shop')}").text
