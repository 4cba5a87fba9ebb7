"""A body is received only from someone who may send it, and a refusal reaches the sender."""

import io
import json
import re
import socket

import pytest

from gatherer.accounts import tokens, users
from gatherer.config.site_settings import SiteSettings
from gatherer.run.queue import open_jobs
from gatherer.store import site_sources, sites
from tests.shops import KITCHEN, feed
from tests.web.conftest import PASSWORD
from tests.web.server.live_server import answer, bearer, cookie, csrf_token, served
from web.server.gateway import make_environ

PUSH = "PUT /api/v1/sites/shop/feed"
FILE = {"Content-Type": "multipart/form-data; boundary=x"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
PART = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.xml"\r\n\r\n'
WAITING = {"Content-Length": 1 << 30, "Expect": "100-continue"}


@pytest.fixture
def push_token(database):
    users.set_password(database, PASSWORD)
    site = sites.add_site(database, "shop", site_sources.PUSHED, SiteSettings())
    return bearer(tokens.create_token(database, "shop", pushes_to=site))


def first_status(client):
    with client:
        return int(client.recv(12)[9:])


def test_no_route_asks_a_stranger_or_a_reader_for_a_body(app, database, push_token, environment):
    users.add_user(database, "reader", users.UserRole.READ_ONLY, PASSWORD)
    read_token = bearer(tokens.create_token(database, "reader"))
    routes = [
        f"{method} {re.sub('<[^>]+>', '1', rule.rule)}"
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"GET", "HEAD", "OPTIONS"}
    ]
    assert len(routes) > 50
    with served(environment, "--no-jobs") as server:
        reader = cookie(server.log_in("reader", PASSWORD))
        other_site = cookie(server.log_in("admin", PASSWORD)) | {"Sec-Fetch-Site": "same-site"}

        def asking(who):
            headers = FILE | WAITING | who
            return {each for each in routes if first_status(server.begin(each, headers)) == 100}

        assert asking({}) == asking(read_token) == asking(push_token) == asking(other_site) == set()
        assert asking(reader) == {"POST /infer"}


@pytest.mark.long
def test_refusal_reaches_a_client_that_sends_everything_first(push_token, environment):
    """No file may grow past 100 kB, so a body that was stored would end in another status."""
    body = PART + b"x" * (20 << 20)
    with served(environment, "--no-jobs", file_bytes=100_000) as server:
        for line, headers, status in [
            (PUSH, {}, 401),
            (PUSH, {"Connection": "close"}, 401),
            ("PUT /api/v1/sites/other/feed", push_token, 403),
            ("POST /infer", {}, 302),
            ("POST /login", {}, 413),
            ("POST /nowhere", {}, 404),
        ]:
            for whole_or_chunked in (body, iter([body])):
                assert server.ask(line, FILE | headers, whole_or_chunked).status == status
        refused = server.ask("POST /login", FORM, iter([b"username=" + b"x" * 70_000]))
        assert (refused.status, b"The limit for this form" in refused.data) == (413, True)
        too_large = server.begin(PUSH, push_token | {"Content-Length": 5 << 30})
        assert "for an upload" in json.load(answer(too_large))["error"]


@pytest.mark.long
def test_allowed_uploads_arrive_whole_or_not_at_all(shops, push_token, environment):
    body = feed(*KITCHEN) + b" " * (3 << 20)
    with served(environment, "--no-jobs") as server:
        for framing, part in [
            ({"Content-Length": len(body)}, body[:1000]),
            ({"Transfer-Encoding": "chunked"}, b"3e8\r\n%s\r\n" % body[:1000]),
        ]:
            cut = server.begin(PUSH, push_token | framing, part)
            cut.shutdown(socket.SHUT_WR)
            assert cut.recv(100) == b""
        login = cookie(server.log_in("admin", PASSWORD))
        assert open_jobs(shops.database) == []

        client = server.begin(PUSH, push_token | WAITING | {"Content-Length": len(body)})
        assert client.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        client.sendall(body)
        assert answer(client).status == 202
        assert server.ask(PUSH, push_token, iter([body[:99], body[99:]])).status == 202
        shops.settle()
        assert len(shops.prices()) == len(KITCHEN)

        page = server.ask("GET /infer", login)
        headers = FILE | cookie(page) | {"X-CSRFToken": csrf_token(page)}
        inferred = server.ask("POST /infer", headers, iter([PART, body, b"\r\n--x--\r\n"]))
        assert (inferred.status, b"ELEMENT" in inferred.data) == (200, True)


@pytest.mark.parametrize(("proxy", "believed"), [("127.0.0.1", True), ("127.0.0.2", False)])
def test_forwarded_headers_count_only_from_the_proxy(database, environment, proxy, believed):
    with served(environment, "--no-jobs", "--trusted-proxy", proxy) as server:
        page = server.ask("GET /login", {"X-Forwarded-Proto": "https"})
        assert ("Secure" in page.headers["Set-Cookie"]) is believed
        assert page.headers["Server"] == "Gatherer"


@pytest.mark.parametrize(
    ("proxy", "name", "value", "caller"),
    [
        ("127.0.0.1", b"x-forwarded-for", b"127.0.0.8, 127.0.0.9", "127.0.0.9"),
        ("*", b"x-forwarded-for", b"127.0.0.8, 127.0.0.9:4711", "127.0.0.9"),
        ("127.0.0.1", b"x-forwarded-for", b"[::1]:4711", "::1"),
        ("127.0.0.1", b"x-forwarded-for", b"::1", "::1"),
        ("127.0.0.1", b"x_forwarded_for", b"127.0.0.9", "127.0.0.1"),
        (None, b"x-forwarded-for", b"127.0.0.9", "127.0.0.1"),
    ],
)
def test_the_caller_is_whom_the_proxy_saw(proxy, name, value, caller):
    scope = {"method": "GET", "raw_path": b"/", "query_string": b"", "http_version": "1.1"}
    scope |= {"server": None, "client": ("127.0.0.1", 1), "headers": [(name, value)]}
    assert make_environ(scope, io.BytesIO(), proxy)["REMOTE_ADDR"] == caller


def test_connection_ends_after_a_request_with_two_lengths(push_token, environment):
    both = FORM | {"Content-Length": 3, "Transfer-Encoding": "chunked"}
    with served(environment, "--no-jobs") as server:
        assert answer(server.begin("POST /login", both, b"0\r\n\r\n")).will_close
