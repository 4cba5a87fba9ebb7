import pytest

from gatherer.admin.sites import upload_file
from gatherer.config.site_settings import HttpSettings
from gatherer.fetch.page_assets import AssetCache, AssetKind
from tests.shops import stalling

PNG = b"\x89PNG\r\n\x1a\n"


@pytest.fixture
def fetched(database, shops, server):
    """Fetches paths or addresses for a site with a token, and gives those that came."""
    site, now = shops.add(http=HttpSettings(token="token-1234")), [0]
    cache = AssetCache(database, lambda: now[0])

    def fetch(*paths, kind=AssetKind.PICTURE, seconds=30, at=0):
        now[0] = at
        addresses = [server.url(path) if path.startswith("/") else path for path in paths]
        return [a.removeprefix(server.url("")) for a in cache.fetch(site, kind, addresses, seconds)]

    return fetch


def test_answers_failures_and_robots_txt_are_asked_for_once(fetched, server):
    server.pages |= {"/a": PNG, "/b": PNG}
    assert fetched("/a", "/gone") == fetched("/a", "/gone") == ["/a"]
    assert fetched("/b") == ["/b"]
    assert sorted(path for path, _ in server.requests) == ["/a", "/b", "/gone", "/robots.txt"]
    assert {headers["Authorization"] for _, headers in server.requests} == {"Bearer token-1234"}
    server.pages["/gone"] = PNG
    assert (fetched("/a", "/gone", at=600), server.asked("/a")) == (["/a", "/gone"], 1)


def test_only_what_a_run_may_fetch_is_fetched(fetched, server, other_server):
    elsewhere = other_server.url("/a")
    server.pages |= dict.fromkeys(["/private/a", "/logout"], PNG)
    server.pages["/robots.txt"] = b"User-agent: *\nDisallow: /private"
    server.pages["/moved"] = lambda handler: handler.answer(302, b"", {"Location": elsewhere})
    assert fetched("/private/a", "/logout", "/moved", elsewhere, "http://[") == []
    assert [path for path, _ in server.requests] == ["/robots.txt", "/moved"]
    assert other_server.requests == []


def test_only_the_right_kind_and_size_is_passed_on(fetched, server):
    server.pages |= {"/page": b"<html>Orders", "/big": PNG + bytes(3 << 20), "/css": b"a{}"}
    server.pages["/json"] = lambda h: h.answer(200, b"{}", {"Content-Type": "application/json"})
    server.pages["/svg"] = b'<?xml version="1.0"?>\n<svg/>'
    assert fetched("/page", "/big", "/css", "/svg") == ["/svg"]
    assert fetched("/page", "/json", "/css", kind=AssetKind.STYLE_SHEET) == ["/css"]


def test_slow_answer_is_given_up(fetched, server):
    server.pages["/slow"] = stalling(server, PNG)
    assert fetched("/slow", seconds=0.1) == []


def test_uploaded_page_gets_no_file_and_no_private_address(database, shops, server, tmp_path):
    (page := tmp_path / "page.html").write_text("<html>")
    (picture := tmp_path / "a.png").write_bytes(PNG)
    upload_file(database, "shop", page)
    addresses = [str(picture), picture.as_uri(), "a.png", server.url("/a.png")]
    assert AssetCache(database).fetch(shops.site(), AssetKind.PICTURE, addresses, 30) == {}
    assert server.requests == []
