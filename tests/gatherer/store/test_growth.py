"""What runs add to the database when little or nothing has changed."""

import hashlib
import json
import random

import pytest
from sqlalchemy import select

from gatherer.admin.runs import push_feed, queue_run
from gatherer.config.site_settings import CrawlSettings, HttpSettings, Mode, SiteSettings
from gatherer.run.queue import Task
from gatherer.store import site_sources, sites
from gatherer.store.disk_usage import all_sizes
from gatherer.store.documents import archives
from gatherer.store.documents.fetches import run_fetches
from gatherer.store.fetching.links import saved_links
from gatherer.store.fetching.visits import last_download, run_visits
from gatherer.store.tables import core, fetching
from gatherer.store.tables.changes import document_versions
from mapper.diff.counts import Counts
from tests.gatherer.store.blob_storage.test_deltas import stored_bytes
from tests.gatherer.worker.test_pruning import count, documents, pruned
from tests.marks import first_in_ci
from tests.shops import feed, item

_RNG = random.Random(1)
ITEMS = [item(n, f"Pan {n}", description=_RNG.randbytes(100).hex()) for n in range(100)]


def dated(number):
    return feed(*ITEMS).replace(b"<products>", b"<products><built>%s</built>" % (b"1" * number))


def links_of(database, fetch):
    return saved_links(database, fetch.blob_id, fetch.address)[1]


def page(text, *targets):
    anchors = "".join(f'<a href="{target}">About {target}</a>' for target in targets)
    filling = random.Random(0).randbytes(500).hex()
    return f"<html><body><h1>Town guide</h1><p>{text} {filling}</p>{anchors}</body></html>".encode()


@pytest.fixture
def guide(shops):
    """Gathers a site of six pages, whose first has a token."""
    paths = [f"/guide/{n}" for n in range(5)]
    shops.server.pages.update({path: page(path) for path in paths})
    source = site_sources.url_source(shops.server.url("/guide/"))
    options = SiteSettings(
        crawl=CrawlSettings(mode=Mode.ALWAYS), http=HttpSettings(delay_seconds=0)
    )
    site = sites.add_site(shops.database, "guide", source, options)
    table = "<table><tr><th>Town</th><th>Size</th></tr>" + "".join(
        f"<tr><td>Town {n}</td><td>{n}</td></tr>" for n in range(5)
    )
    away = [f"https://elsewhere.example/{n * 7919}" for n in range(60)]

    def gather(token, *more):
        shops.server.pages["/guide/"] = page(f"{token}</p>{table}</table><p>", *paths, *away, *more)
        queue_run(shops.database, Task.GATHER, site)
        run = shops.settle("guide")
        assert run.succeeded, run.cause
        return run

    return gather


@pytest.mark.parametrize("way", first_in_ci(["address", "file", "push", "upload"]))
def test_feed_whose_date_changes_costs_little_however_it_arrives(shops, tmp_path, way):
    database, file = shops.database, tmp_path / "feed.xml"

    def gather(content):
        if way == "address":
            return shops.gather(content)
        file.write_bytes(content)
        site = next(iter(sites.all_sites(database)), None)
        if way == "upload":
            source = site_sources.uploaded_source(
                database, f"{len(content)}.xml", file, site.source if site else None
            )
            site = site and sites.change_site(database, site, source, site.settings)
        else:
            source = (
                site_sources.PUSHED if way == "push" else site_sources.url_or_path_source(str(file))
            )
        site = site or sites.add_site(database, "shop", source)
        if way == "push":
            push_feed(database, site, file, None)
        else:
            queue_run(database, Task.GATHER, site)
        return shops.settle()

    runs = [gather(dated(1))]
    first = stored_bytes(database)
    runs += [gather(dated(n)) for n in range(2, 7)]
    assert stored_bytes(database) < first * 1.03
    assert [documents(database, run) for run in runs] == [[dated(n)] for n in range(1, 7)]


def test_page_with_a_token_stores_only_the_links_that_differ(shops, clock, guide):
    database = shops.database
    runs = [guide("a")]
    rows = count(database, fetching.links)
    runs += [guide("b"), guide("c", "https://elsewhere.example/?token=c")]
    assert count(database, fetching.links) == rows
    first, second, third = (run_fetches(database, run)[0] for run in runs)
    before = links_of(database, first)
    assert len(before) == 65 and links_of(database, second) == before
    with database.reading() as connection:
        (packed,) = filter(None, connection.scalars(select(fetching.link_sets.c.packed)))
    assert len(packed) < 100
    clock.advance(days=2)
    pruned(database, documents_days=1)
    *same, new = links_of(database, third)
    assert (same, new.host) == (before, "elsewhere.example")


def test_changed_page_leaves_short_rows(shops, guide):
    first = guide("a")
    fetched = run_fetches(shops.database, first)
    guide("b")
    with shops.database.reading() as connection:
        (counts,) = filter(None, connection.scalars(select(document_versions.c.counts)))
        (left,) = connection.execute(select(core.fetches).filter_by(run_id=first.id))
    assert len(counts) < 60 and Counts.loads(counts).get("L1", "changed") == 1
    assert (left.blob_id, left.confirmed_at) == (fetched[0].blob_id, None)
    assert run_fetches(shops.database, first) == fetched


@pytest.mark.parametrize("stored", ["0", "5,30", ",,,,1,4" + "," * 33 + "7,9"])
def test_counts_are_read_from_short_rows_and_from_those_of_the_release(stored):
    counts = Counts.loads(stored)
    assert counts.dumps() == stored
    assert Counts.loads(json.dumps(counts.as_json())) == counts


def test_links_that_the_release_stored_are_found_by_their_address(shops, guide):
    database = shops.database
    fetch = run_fetches(database, guide("a"))[0]
    saved = saved_links(database, fetch.blob_id, fetch.address)
    digest = hashlib.sha256(fetch.address.encode()).hexdigest()
    with database.writing() as connection:
        own = fetching.link_sets.update().filter_by(blob_id=fetch.blob_id)
        connection.execute(own.values(base_digest=digest))
    assert saved and saved_links(database, fetch.blob_id, fetch.address) == saved
    assert saved_links(database, fetch.blob_id, fetch.address + "other/") is None


@pytest.mark.long
def test_earlier_runs_give_the_same_answers_from_few_rows(shops, clock, guide, monkeypatch):
    monkeypatch.setattr(archives, "ROWS_PER_PART", 4)
    database, seen, rows, answers = shops.database, [], [], []
    for number in range(13):
        run = guide(number)
        seen.append((run, run_fetches(database, run), run_visits(database, run.id, 99)))
        rows.append(count(database, fetching.visits) + count(database, core.fetches) - number)
        last = seen[-1][1][-1]
        answers.append(last_download(database, run.site_id, last.address, last.blob_id)[1])
        clock.advance(hours=1)
    assert answers == [*range(10), 0, 1, 2]
    assert max(rows) == rows[1]
    pruned(database)
    for run, fetched, visited in seen:
        assert run_fetches(database, run) == fetched
        assert run_visits(database, run.id, 99) == visited
        assert run_visits(database, run.id, 3, after=visited[1].id) == visited[2:5]
    clock.advance(days=100)
    assert pruned(database, documents_days=1, visits_days=1).fetches == 12 * 6
    assert count(database, fetching.run_archives) == count(database, fetching.visits) == 0
    assert len(documents(database, seen[-1][0])) == 6


def test_sizes_follow_runs_and_pruning(shops, clock):
    database = shops.database
    shops.gather(feed(*ITEMS[:3]), name="small")
    shops.gather(feed(*ITEMS[:50]))
    shop, small = all_sizes(database)
    assert (shop.site, shop.growth_in_words) == ("shop", "not known yet")
    assert shop.documents + small.documents == pytest.approx(stored_bytes(database), abs=600)
    clock.advance(days=3)
    shops.gather(feed(*ITEMS))
    grown = all_sizes(database)[0]
    assert grown.products == pytest.approx(2 * shop.products, rel=0.05)
    assert grown.growth == grown.total - shop.total and grown.growth_in_words.endswith("in 3 days")
    for _ in range(3):
        clock.advance(days=15)
        pruned(database)
    quiet = all_sizes(database)[0]
    assert quiet.growth_in_words == "+0 bytes in 30 days"


def test_runs_of_one_feed_are_archived_several_at_a_time(shops):
    database, seen, rows = shops.database, [], []
    for _ in range(12):
        run = shops.gather(feed(*ITEMS[:2]))
        seen.append((run, run_fetches(database, run), run_visits(database, run.id, 99)))
        rows.append(count(database, core.fetches))
    assert rows == [*range(1, 10), 1, 2, 3]
    for run, fetched, visited in seen:
        assert (run_fetches(database, run), run_visits(database, run.id, 99)) == (fetched, visited)
