import base64
import gzip
import random
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import trustme

from dtd.errors import DocumentError
from gatherer.admin.failure_causes import failure_cause
from gatherer.config.site_settings import CrawlExtent
from gatherer.fetch.errors import StatusError
from gatherer.fetch.request import FetchRequest
from gatherer.run.leases import StoppedError
from gatherer.store.documents.fetches import DocumentRole
from tests.gatherer.servers import QUICK, answer, asked, html, redirect, secure_server, stock, store
from tests.gatherer.worker.test_pruning import documents
from tests.shops import KITCHEN, feed

BASIC = "Basic " + base64.b64encode(b"user:s3cret").decode()


def test_charset_of_the_header_decodes_an_unlabelled_document(shops):
    body = feed({"id": "1", "title": "가방", "price": "9000"}).decode().encode("euc_kr")
    shops.gather(answer(200, body, {"Content-Type": "text/xml; charset=EUC-KR"}))
    assert shops.products()[0]["title"] == "가방"


def test_gzip_file_inside_gzip_encoding_is_read_whatever_its_type(shops):
    body = gzip.compress(gzip.compress(feed(*KITCHEN)))
    headers = {"Content-Encoding": "gzip", "Content-Type": "text/html"}
    assert shops.gather(answer(200, body, headers)).tally.added == 4


def test_redirect_is_followed_and_does_not_replace_the_address(shops):
    shops.server.pages["/moved"] = feed(*KITCHEN)
    assert shops.gather(redirect("/moved", 308)).tally.added == 4
    assert str(shops.site().source).endswith("/shop")
    shops.gather()
    assert "If-None-Match" in shops.server.requests[-1][1]


def test_one_feed_costs_one_request_and_robots_txt(site_at, server):
    server.pages["/f"] = stock("a")
    collected = site_at("/f").collect()
    assert [path for path, _ in server.requests] == ["/robots.txt", "/f"]
    assert server.requests[1][1]["User-Agent"].startswith("Gatherer/")
    assert (collected.warnings, collected.notes) == ([], [])


def test_last_modified_is_sent_back_but_not_to_another_redirect_target(site_at, server):
    def dated(body):
        def page(handler):
            fresh = handler.headers["If-Modified-Since"]
            stamp = {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
            handler.answer(304 if fresh else 200, b"" if fresh else body, stamp)

        return page

    server.pages |= {"/f": redirect("/1"), "/1": dated(stock("a")), "/2": dated(stock("b"))}
    site = site_at("/f")
    (first,), (second,) = site.collect().fetches, site.collect().fetches
    assert (second.content, site.visits()[-1].status) == (first.content, 304)
    assert second.confirmed_at > second.downloaded_at == first.downloaded_at
    server.pages["/f"] = redirect("/2")
    assert site.collect().fetches[0].blob_id != first.blob_id


def test_server_that_always_says_304_is_asked_in_full_now_and_then(site_at, server, clock):
    def page(handler):
        stale = handler.headers["If-None-Match"]
        handler.answer(304 if stale else 200, b"" if stale else stock("a"), {"ETag": '"1"'})

    def status():
        site.collect()
        return site.visits()[-1].status

    server.pages["/f"] = page
    site = site_at("/f")
    assert [status() for _ in range(12)] == [200, *[304] * 9, 200, 304]
    clock.advance(hours=25)
    assert status() == 200


def test_304_that_was_not_asked_for_fails(site_at, server):
    server.pages["/f"] = answer(304)
    assert "answered 304" in site_at("/f").failure()


def test_links_and_redirects_to_a_private_address_on_another_host_are_refused(site_at, server):
    inner = f"http://inner.shop.test:{server.server_port}"
    server.pages["/f"] = redirect(f"{inner}/secret")
    assert f"private address on another host or port ({inner})" in site_at("/f").failure()
    assert asked(server) == ["/f"]
    server.pages |= {"/": html("/a.xml", f"{inner}/b.xml"), "/a.xml": stock("a")}
    site = site_at(
        f"http://shop.test:{server.server_port}/", name="b", crawl={"scope": CrawlExtent.DOMAIN}
    )
    assert site.paths() == ["/a.xml"]
    assert "private address" in site.collected.warnings[0]
    assert {headers["Host"].split(":")[0] for _, headers in server.requests} == {"shop.test"}


def test_only_a_typed_address_on_another_host_is_trusted(site_at, server):
    server.pages["/s.xsd"] = b"<schema/>"
    url = f"http://user:s3cret@inner.test:{server.server_port}/s.xsd"
    with site_at("/f").client() as client:
        with pytest.raises(DocumentError, match="private address"):
            store(client, url, trusted=False)
        assert server.requests == []
        fetch = store(client, url, role=DocumentRole.SCHEMA, trusted=True)
    assert (fetch.role, fetch.size, "s3cret" in fetch.address) == (DocumentRole.SCHEMA, 9, False)
    assert server.requests[-1][1]["Authorization"] == BASIC


def test_read_gives_bytes_within_a_limit_and_errors_carry_their_status(site_at, server):
    server.pages |= {"/api": b"[1, 2]", "/old": answer(410)}

    def read(path, max_bytes):
        request = FetchRequest(
            server.url(path), trusted=True, obey_robots=False, max_bytes=max_bytes
        )
        return client.read(request)[1].head(100)

    with site_at("/f").client() as client:
        assert read("/api", 6) == b"[1, 2]"
        with pytest.raises(DocumentError, match="larger than the limit of 5 bytes"):
            read("/api", 5)
        with pytest.raises(StatusError) as caught:
            read("/old", 5)
    assert caught.value.status == 410
    assert [path for path, _ in server.requests] == ["/api", "/api", "/old"]


def test_bad_redirects_are_explained(site_at, server, tmp_path):
    site = site_at("/f")
    for location, cause in {
        f"file://{tmp_path}/feed.xml": "file: address",
        "/f": "more than 10 times",
        "http://127.0.0.1:99999/": "not valid",
        "http://[bad/": "not valid",
    }.items():
        server.pages["/f"] = redirect(location)
        assert cause in site.failure()


@pytest.mark.parametrize(
    ("location", "path"),
    [
        (b"/k\xfcche?q=\xb0\xa1", "/k%FCche?q=%B0%A1"),
        ("/küche".encode(), "/k%C3%BCche"),
        (b"/\xc3\xbc/\xfc/%fc", "/%C3%BC/%FC/%fc"),
        (b"\\feeds\\new feed.xml", "/feeds/new%20feed.xml"),
    ],
)
def test_location_is_followed_byte_for_byte(site_at, server, location, path):
    headers = {"Location": location.decode("latin-1"), "X-Shop": "Müller"}
    server.pages |= {"/f": answer(302, headers=headers), path: stock("a")}
    assert site_at("/f").paths() == ["/f"]
    assert asked(server) == ["/f", path]


def test_password_in_the_url_reaches_its_server_and_appears_nowhere(site_at, server):
    server.pages["/f"] = b"not xml"
    site = site_at(server.url("/f").replace("//", "//user:s3cret@"))
    assert "s3cret" not in f"{site.failure()} {site.visits()}"
    assert server.requests[-1][1]["Authorization"] == BASIC


@pytest.mark.parametrize(
    ("proof", "sent"),
    [({"user": "user", "password": "s3cret"}, BASIC), ({"token": "t0k"}, "Bearer t0k")],
)
def test_credentials_go_to_their_own_origin_only(site_at, server, other_server, proof, sent):
    server.pages["/f"] = answer(302, headers={"Location": "/g", "Set-Cookie": "visit=7"})
    server.pages["/g"] = redirect(other_server.url("/h"))
    other_server.pages["/h"] = stock("a")
    extra = {"headers": (("X-Shop", "k"), ("user-agent", "Ours")), "cookies": (("lang", "en"),)}
    with site_at("/f", http=proof | extra).client() as client:
        store(client, other_server.url("/h"), trusted=True)
        store(client, server.url("/f"), trusted=True)
    assert other_server.asked("/h") == 2
    own = {name.lower(): value for name, value in server.requests[-1][1].items()}
    wanted = {"authorization": sent, "x-shop": "k", "cookie": "lang=en; visit=7"}
    assert own.items() >= (wanted | {"user-agent": "Ours"}).items()
    for _, headers in other_server.requests:
        assert not wanted.keys() & set(map(str.lower, headers))


def test_proxy_carries_every_request_and_the_guard_still_holds(site_at, server):
    server.pages["http://shop.test/f"] = stock("a")
    site = site_at("http://shop.test/f", http={"proxy": server.url("").replace("//", "//p:w@")})
    assert site.paths() == ["/f"]
    assert server.requests[-1][1]["Proxy-Authorization"] == "Basic cDp3"
    assert site.visits()[-1].peer is None
    server.pages["http://shop.test/f"] = redirect("http://inner.test/secret")
    assert "private address" in site.failure()

    def only_the_proxy(host):
        if host != "127.0.0.1":
            raise socket.gaierror
        return [host]

    site.resolver = only_the_proxy
    server.pages["http://shop.test/f"] = redirect("http://intranet/secret")
    assert "private address" in site.failure()
    assert not [path for path in asked(server) if "shop.test" not in path]
    server.pages |= {
        "http://shop.test/f": redirect("http://cdn.test/g"),
        "http://cdn.test/g": b"<a/>",
    }
    assert site.paths() == ["/f"]


def test_https_needs_a_trusted_certificate(site_at, tmp_path, monkeypatch):
    authority = trustme.CA()
    with secure_server(authority) as secure:
        secure.pages["/f"] = stock("a")
        url = secure.url("/f").replace("http:", "https:")
        plain = site_at(url)
        assert "certificate is not trusted" in plain.failure()
        bundled = site_at(url, name="b", http={"ca_bundle": authority.cert_pem.bytes().decode()})
        assert bundled.paths() == ["/f"]
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        assert plain.paths() == ["/f"]


def test_silent_server_times_out_and_is_not_asked_again(site_at, server):
    server.pages["/f"] = lambda _: server.release.wait(20)
    site = site_at("/f")
    site.timeouts = replace(QUICK, read_seconds=0.2)
    assert "timed out" in site.failure()
    assert asked(server) == ["/f"]


@pytest.mark.parametrize("start", [b"X-Slow: ", b"Content-Length: 9000\r\n\r\n"])
def test_dripping_headers_or_body_meet_the_deadline(site_at, server, start):
    def drip(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n" + start)
        while not server.release.wait(0.02):
            handler.wfile.write(b"a")

    server.pages["/f"] = drip
    assert "longer than the limit of 1 " in site_at("/f", http={"deadline_seconds": 1}).failure()


@pytest.mark.parametrize("wait", ["socket", "sleep", "name"])
def test_stopping_ends_any_wait_with_the_reason(site_at, server, wait):
    def stop_soon():
        threading.Timer(0.05, site.stopped.set).start()

    def page(handler):
        stop_soon()
        if wait == "sleep":
            handler.answer(429, headers={"Retry-After": 59})
        server.release.wait(60)

    def resolver(_):
        stop_soon()
        server.release.wait(60)
        return []

    server.pages |= {"/": html("/f.xml"), "/f.xml": page}
    site = site_at("/")
    if wait == "name":
        site.resolver = resolver
    with ThreadPoolExecutor() as pool, pytest.raises(StoppedError):
        pool.submit(site.collect).result(10)


def test_closed_port_and_unknown_host_are_named_though_robots_txt_failed_first(site_at):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        site = site_at(f"http://127.0.0.1:{unused.getsockname()[1]}/")
        assert "the server: Connection refused" in (refused := site.failure())
    site.resolver = lambda _: []
    assert "was not found" in (unknown := site.failure())
    assert [failure_cause(m).key for m in (refused, unknown)] == ["unreachable", "unknown-host"]


def test_oversized_and_bomb_answers_are_refused(site_at, server):
    site = site_at("/f.xml")
    server.pages["/f.xml"] = answer(200, headers={"Content-Length": 1 << 40})
    assert "larger than the limit" in site.failure()
    bomb = gzip.compress(b" " * (40 << 20))
    server.pages["/f.xml"] = answer(200, bomb, {"Content-Encoding": "gzip"})
    assert "limit for decompression" in site.failure()


def test_long_body_arrives_whole_and_long_headers_are_refused(shops):
    padding = b"<!--%s-->" % random.Random(0).randbytes(1_500_000).hex().encode()
    run = shops.gather(body := feed(*KITCHEN) + padding)
    assert documents(shops.database, run) == [body]
    run = shops.gather(answer(200, feed(*KITCHEN), {"X-Long": "a" * 250_000}))
    assert "too long" in run.cause
