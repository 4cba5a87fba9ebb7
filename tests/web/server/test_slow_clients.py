"""No client that is slow, or silent, keeps the server from answering the others."""

import json
import random
import select
import socket
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from gatherer.accounts import tokens
from gatherer.store.tables import core
from tests.marks import first_in_ci
from tests.shops import eventually, feed, item
from tests.web.server.live_server import answer, bearer, served

EXPORT = "GET /api/v1/export?format=jsonl"
SEARCH = "GET /api/v1/products?q=kettle&limit=1"
COUNT = 1200
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def catalogue(price):
    text = "Boils water. " * 60
    return feed(*(item(f"P{n}", f"Kettle {n}", price, description=text) for n in range(COUNT)))


@pytest.fixture
def token(database):
    return bearer(tokens.create_token(database, "test", admin=True))


@pytest.fixture
def run(shops):
    return shops.gather(catalogue("10.00 EUR"))


def hung_up(client):
    """Without reading, which would count as progress."""
    poll = select.poll()
    poll.register(client, select.POLLRDHUP)
    return bool(poll.poll(0))


def unfinished_requests(server):
    kept_alive = server.begin("GET /healthz")
    answer(kept_alive).read()
    return [
        kept_alive,
        server.send(),
        server.send(b"GET /healthz HTTP/1.1\r\nHost: loc"),
        server.begin("POST /login", FORM | {"Content-Length": 100}, b"username="),
        server.begin("POST /login", FORM | {"Transfer-Encoding": "chunked"}, b"9\r\nuser"),
    ]


@pytest.mark.long
def test_search_beside_stalled_exports_and_idle_connections(shops, run, token, environment):
    with served(environment, "--no-jobs") as server:
        paths = [EXPORT, f"GET /api/v1/admin/runs/{run.id}/documents/0"] * 7
        stalled = [answer(server.begin(path, token)) for path in paths]
        assert {each.status for each in stalled} == {200}
        idle = [client for _ in range(90) for client in unfinished_requests(server)]
        upload = token | {"Content-Length": 100}
        idle += [server.begin("POST /api/v1/admin/site-list", upload, b"{") for _ in range(12)]
        assert json.loads(server.ask(SEARCH, token).data)["items"]
        assert not any(map(hung_up, idle))
        assert len(list(Path(f"/proc/{server.process.pid}/task").iterdir())) < 40

        shops.gather(catalogue("11.00 EUR"))
        if shops.database.engine.dialect.name == "sqlite":
            with closing(sqlite3.connect(shops.database.engine.url.database)) as own:
                assert own.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)
        prices = [json.loads(line)["price"] for line in stalled[0].read().splitlines()]
        assert prices == ["10.00"] * COUNT
        assert stalled[1].read() == catalogue("10.00 EUR")


@pytest.mark.long
def test_more_connections_than_open_files(run, token, environment):
    with served(environment, "--no-jobs", files=256) as server:
        download = answer(server.begin(EXPORT, token))
        idle = [server.send(b"GET /") for _ in range(400)]
        assert server.ask(SEARCH, token).status == 200
        assert (hung_up(idle[0]), hung_up(idle[-1])) == (True, False)
        assert len(download.read().splitlines()) == COUNT


@pytest.mark.long
def test_downloads_past_the_limit_are_told_to_come_back(run, token, environment):
    with served(environment, "--no-jobs", setting="gateway.MAX_DOWNLOADS = 2") as server:
        first, second = (server.begin(EXPORT, token) for _ in range(2))
        assert (answer(first).status, answer(second).status) == (200, 200)
        refused = server.ask(EXPORT, token)
        assert (refused.status, refused.headers["Retry-After"]) == (503, "30")
        assert "2 downloads are under way" in json.loads(refused.data)["error"]
        assert server.ask(SEARCH, token).status == 200
        first.close()
        eventually(lambda: server.ask(EXPORT, token).status == 200)
        assert [server.ask(EXPORT, token).status for _ in range(2)] == [200, 200]


@pytest.mark.long
def test_the_stalled_are_dropped_and_the_slow_are_not(run, token, environment):
    with served(environment, "--no-jobs", setting="connections.STALL_SECONDS = 2") as server:
        silent = unfinished_requests(server)
        stalled = [server.begin(EXPORT, token, version=each) for each in ("1.0", "1.1")]
        body = b'{"sites": []}'.rjust(40)
        upload = server.begin("POST /api/v1/admin/site-list", token | {"Content-Length": len(body)})
        endless = server.send(b"GET /healthz HTTP/1.1\r\nX: ")
        slow, read = answer(server.begin(EXPORT, token)), b""
        for byte in body:
            read += slow.read(16 << 10)
            upload.sendall(bytes([byte]))
            if not hung_up(endless):
                endless.send(b"x")
            time.sleep(0.08)
        assert hung_up(endless)
        assert len((read + slow.read()).splitlines()) == COUNT
        assert answer(upload).status == 200
        eventually(lambda: all(map(hung_up, silent + stalled)))
        for client in stalled:
            with pytest.raises(ConnectionResetError):
                answer(client).read()


@pytest.mark.parametrize("version", first_in_ci(["1.0", "1.1"]))
def test_download_that_fails_half_way_does_not_look_whole(shops, token, environment, version):
    run = shops.gather(
        feed(item("A", "Kettle"))
        + b"<!--%s-->" % random.Random(1).randbytes(300_000).hex().encode()
    )
    with shops.database.writing() as connection:
        connection.execute(core.blobs.update().values(digest="0" * 64))
    with served(environment, "--no-jobs") as server, pytest.raises(ConnectionResetError):
        path = f"GET /api/v1/admin/runs/{run.id}/documents/0"
        answer(server.begin(path, token, version=version)).read()


@pytest.mark.long
def test_sigterm_ends_it_whatever_the_clients_do(run, token, environment):
    with served(environment) as server:
        unfinished_requests(server)
        stalled = answer(server.begin(EXPORT, token, version="1.0"))
        server.process.terminate()
        assert (server.process.wait(30), server.process.stderr.read()) == (0, "")
        with pytest.raises(ConnectionResetError):
            stalled.read()


@pytest.mark.long
def test_pipelined_and_half_closed_requests_are_answered(database, environment):
    with served(environment, "--no-jobs") as server:
        twice = b"GET /healthz HTTP/1.1\r\nHost: a\r\n\r\nGET http://a/healthz HTTP/1.0\r\n\r\n"
        assert server.send(twice).makefile("rb").read().count(b'{"status":"ok"}') == 2
        client = server.begin("GET /healthz")
        client.shutdown(socket.SHUT_WR)
        assert answer(client).status == 200
