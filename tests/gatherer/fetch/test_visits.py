import hashlib
from datetime import timedelta

from sqlalchemy import func, select

from gatherer.store import run_archiver
from gatherer.store.documents.fetches import run_fetches
from gatherer.store.fetching.links import Link, LinkKind, saved_links
from gatherer.store.fetching.visits import prune_visits, run_visits
from gatherer.store.tables import core, fetching
from tests.gatherer.servers import answer, html, in_turn, redirect, stock


def count(database, table):
    with database.reading() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def test_every_attempt_is_recorded_without_secrets(site_at, server, database):
    headers = {"Set-Cookie": "s=s3cret", "X-Api-Key": "s3cret", "Content-Type": "text/xml"}
    server.pages["/f"] = redirect("/g")
    server.pages["/g"] = in_turn(answer(502), answer(200, stock("a"), headers))
    site = site_at("/f")
    site.collect()
    robots, failed, good = site.visits()
    assert (robots.status, failed.status, good.status) == (404, 502, 200)
    assert (failed.error, good.error) == ("the server answered 502 Bad Gateway.", None)
    assert (good.address, good.final_url) == (server.url("/f"), server.url("/g"))
    assert (good.sha256, good.size) == (hashlib.sha256(stock("a")).hexdigest(), len(stock("a")))
    assert (good.peer, good.header("content-type")) == ("127.0.0.1", ["text/xml"])
    assert "s3cret" not in repr(good)
    assert run_visits(database, site.runs, 1, after=robots.id) == [failed]


def test_links_are_stored_once_per_content_and_pruned_with_it(shops, database, clock, monkeypatch):
    monkeypatch.setattr(run_archiver, "_MIN_FETCHES", 1)
    shops.server.pages["/a.xml"] = stock("a")
    page = html("/a.xml", "https://away.test/")
    run = shops.gather(page)
    shops.gather(answer(200, page))
    fetch = run_fetches(database, run)[0]
    blob_id, address = fetch.blob_id, fetch.address
    _, (own, away) = saved_links(database, blob_id, address)
    assert own == Link(shops.server.url("/a.xml"), LinkKind.ANCHOR, "to /a.xml")
    assert (away.host, count(database, fetching.links)) == ("away.test", 2)

    def prune(before):
        with database.writing() as connection:
            while prune_visits(connection, before, 2) >= 2:
                pass

    prune(clock() - timedelta(days=1))
    assert (count(database, fetching.visits), count(database, fetching.frontier)) == (4, 0)
    assert len(run_visits(database, run.id, 9)) == 3
    assert saved_links(database, blob_id, address)[1] == [own, away]
    with database.writing() as connection:
        connection.execute(core.fetches.delete().filter_by(blob_id=blob_id))
    prune(clock())
    assert (count(database, fetching.visits), saved_links(database, blob_id, address)) == (0, None)
    assert shops.gather(page).succeeded


def test_links_that_were_pruned_are_read_again_from_a_failed_pages_copy(site_at, server, clock):
    server.pages |= {"/": html("/list"), "/list": html("/a.xml"), "/a.xml": stock("a")}
    site = site_at("/")
    first = [fetch.address for fetch in site.collect().fetches]
    with site.database.writing() as connection:
        prune_visits(connection, clock(), 1000)
    server.pages["/list"] = answer(500)
    assert [fetch.address for fetch in site.collect().fetches] == first
