import base64
import gzip
import socket
import ssl
import threading

import pytest
import trustme

from dtd.errors import DocumentError
from gatherer.collect.addresses import is_public
from gatherer.collect.http import Download, Downloader
from gatherer.store import sites
from tests.shops import KITCHEN, ShopServer, feed


def redirect(location, status=302):
    return lambda handler: handler.answer(status, headers={"Location": location})


def refusal(url, tmp_path, **limits):
    with pytest.raises(DocumentError) as caught:
        Downloader(**limits).download(url, tmp_path / "out")
    return str(caught.value)


def test_charset_of_the_header_decodes_an_unlabelled_document(shops):
    body = feed({"id": "1", "title": "가방", "price": "9000"}).decode().encode("euc_kr")
    shops.gather(
        lambda handler: handler.answer(200, body, {"Content-Type": "text/xml; charset=EUC-KR"})
    )
    assert shops.products()[0]["title"] == "가방"


def test_gzip_file_inside_gzip_encoding_is_read(shops):
    body = gzip.compress(gzip.compress(feed(*KITCHEN)))
    run = shops.gather(lambda handler: handler.answer(200, body, {"Content-Encoding": "gzip"}))
    assert run.tally.added == 4


def test_last_modified_is_sent_back_when_there_is_no_etag(server, tmp_path):
    stamp = "Mon, 01 Jan 2024 00:00:00 GMT"

    def page(handler):
        fresh = handler.headers["If-Modified-Since"] == stamp
        handler.answer(304 if fresh else 200, b"" if fresh else b"<a/>", {"Last-Modified": stamp})

    server.pages["/f"] = page
    first = Downloader().download(server.url("/f"), tmp_path / "out")
    assert Downloader().download(server.url("/f"), tmp_path / "out", first) == Download(
        modified=False
    )


def test_redirect_on_the_same_host_is_followed_and_does_not_replace_the_address(shops):
    shops.server.pages["/moved"] = feed(*KITCHEN)
    assert shops.gather(redirect("/moved", 308)).tally.added == 4
    assert str(shops.site().source).endswith("/shop")


def test_redirect_to_a_private_address_on_another_host_is_refused(server, tmp_path):
    server.pages["/f"] = redirect(f"http://inner.test:{server.server_port}/secret")
    cause = refusal(server.url("/f"), tmp_path, resolver=lambda _: ["127.0.0.1"])
    assert "private address on another host (inner.test)" in cause
    assert [path for path, _ in server.requests] == ["/f"]


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "169.254.1.1",
        "100.64.0.1",
        "::1",
        "::ffff:127.0.0.1",
        "64:ff9b::7f00:1",
        "0.0.0.0",
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


def test_redirect_to_a_file_or_in_a_circle_is_refused(server, tmp_path):
    server.pages |= {"/file": redirect(f"file://{tmp_path}/feed.xml"), "/loop": redirect("/loop")}
    assert "file: address" in refusal(server.url("/file"), tmp_path)
    assert "more than 10 times" in refusal(server.url("/loop"), tmp_path)


def test_credentials_reach_their_own_server_and_appear_nowhere(shops):
    url = shops.server.url("/shop").replace("//", "//user:s3cret@")
    sites.add_site(shops.database, "shop", sites.url_source(url))
    run = shops.gather(b"not xml")
    sent = shops.server.requests[-1][1]["Authorization"]
    assert sent == "Basic " + base64.b64encode(b"user:s3cret").decode()
    assert "s3cret" not in f"{run} {shops.site().source}"


def test_credentials_do_not_follow_a_redirect_to_another_port(server, other_server, tmp_path):
    server.pages["/f"], other_server.pages["/g"] = redirect(other_server.url("/g")), b"<a/>"
    Downloader().download(server.url("/f").replace("//", "//user:s3cret@"), tmp_path / "out")
    assert "Authorization" not in other_server.requests[0][1]


def test_https_needs_a_trusted_certificate(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with ShopServer() as secure:
        secure.socket = context.wrap_socket(secure.socket, server_side=True)
        secure.pages["/f"] = b"<a/>"
        threading.Thread(target=secure.serve_forever, args=(0.01,), daemon=True).start()
        url = secure.url("/f").replace("http:", "https:")
        assert "certificate is not trusted" in refusal(url, tmp_path)
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        Downloader().download(url, tmp_path / "out")
        secure.shutdown()
    assert (tmp_path / "out").read_bytes() == b"<a/>"


def test_silent_server_times_out(server, tmp_path):
    server.pages["/f"] = lambda _: server.release.wait(20)
    assert "timed out" in refusal(server.url("/f"), tmp_path, silence_seconds=0.2)


def test_dripping_server_meets_the_deadline(server, tmp_path):
    def drip(handler):
        handler.answer(200, headers={"Content-Length": 2000})
        for _ in range(2000):
            handler.wfile.write(b" ")
            if server.release.wait(0.01):
                return

    server.pages["/f"] = drip
    assert "longer than the limit" in refusal(server.url("/f"), tmp_path, deadline_seconds=0.2)


def test_closed_port_is_explained(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "could not connect" in refusal(
            f"http://127.0.0.1:{unused.getsockname()[1]}/", tmp_path
        )


def test_oversized_and_bomb_answers_are_refused(server, tmp_path):
    bomb = gzip.compress(b" " * (80 << 20))
    server.pages["/big"] = lambda handler: handler.answer(200, headers={"Content-Length": 1 << 40})
    server.pages["/bomb"] = lambda handler: handler.answer(200, bomb, {"Content-Encoding": "gzip"})
    assert "larger than the limit" in refusal(server.url("/big"), tmp_path)
    assert "limit for decompression" in refusal(server.url("/bomb"), tmp_path)
