"""The review queue of doubtful pairs, on its page and through the admin API."""

import pytest
from playwright.sync_api import expect

from gatherer.accounts.tokens import create_token
from gatherer.catalog.groups.review import count_doubtful_pairs
from tests.gatherer.catalog.test_groups import DOUBTFUL, gather_doubtful, groups
from tests.web.api.test_admin_api import caller
from tests.web.chromium import logged_in, needs_chromium


def test_pairs_are_answered_on_the_page_and_through_the_api(shops, app, admin, monkeypatch):
    gather_doubtful(shops, monkeypatch)
    api = caller(app, create_token(shops.database, "script", admin=True), "/api/v1/admin")
    queue = api("GET /review").json
    pairs = {each["product"]["id"]: each for each in queue["items"]}
    assert queue["total"] == len(pairs) == 2
    assert api("GET /review?offset=1").json["items"] == queue["items"][1:]
    assert (pairs["a0"]["product"]["title"], pairs["a0"]["other"]["title"]) == DOUBTFUL[0]
    first, second = (
        f"/review/{pairs[id]['other']['key']}/{pairs[id]['product']['key']}" for id in ("a0", "a1")
    )
    assert "Review 2 doubtful pairs" in admin.get("/products").text
    assert "<mark>" in admin.get("/review").text

    assert admin.post(first, same="perhaps").status_code == 400
    assert "1 pair to review" in admin.submit(first, same="yes").text
    assert "already been settled" in admin.submit(first, same="no").text
    api(f"POST {second}", 400, json={})
    api(f"POST {second}", 202, json={"same": False})
    api(f"POST {second}", 404, json={"same": True})
    api(f"POST /review/1/{10**30}", 404, json={"same": True})
    shops.settle("a")
    assert groups(shops) == ["a0 b0"]
    assert "Nothing to review" in admin.get("/review").text


@pytest.mark.long
@needs_chromium
def test_pairs_are_skipped_and_answered_with_one_key_each(shops, page, environment, monkeypatch):
    gather_doubtful(shops, monkeypatch)
    with logged_in(page, environment) as address:
        page.goto(address + "review")
        for key, text in (("s", "Pair 2"), ("y", "That was the last pair")):
            page.wait_for_load_state()
            page.keyboard.press(key)
            expect(page.get_by_label(text).or_(page.get_by_text(text))).to_be_visible()
            expect(page.get_by_label("Pair 1")).to_be_hidden()
    assert count_doubtful_pairs(shops.database) == 1
