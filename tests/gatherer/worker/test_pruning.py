import os

import pytest
from sqlalchemy import func, select

from gatherer.admin.held_runs import accept_run
from gatherer.admin.runs import queue_run
from gatherer.catalog.change_feed import changes_since
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.errors import GoneError, InvalidError
from gatherer.run.queue import Task, enqueue
from gatherer.store import cursors, site_sources, sites
from gatherer.store.blob_storage import blob_reader, blobs
from gatherer.store.documents.fetches import run_fetches
from gatherer.store.fetching.visits import Visit, record_visits
from gatherer.store.history import Snapshot
from gatherer.store.preferences import Retention, retention, set_retention
from gatherer.store.runs import run_with_id
from gatherer.store.tables import core
from gatherer.store.tables.fetching import frontier, visits
from gatherer.store.text_index.backends import text_index
from gatherer.store.text_index.terms import SearchZone, query_words
from gatherer.store.text_index.vocabulary import words_starting
from gatherer.worker import pruning
from gatherer.worker.pruning import Pruned, prune
from tests.shops import KITCHEN, feed, gtin, item, lease_next_job


def pruned(database, **days):
    set_retention(database, Retention(**{"visits_days": None, **days}))
    with database.writing() as connection:
        enqueue(connection, Task.PRUNE, None, database.now())
    lease = lease_next_job(database, "prune")
    try:
        return prune(lease)
    finally:
        lease.finish()


def count(database, table):
    with database.reading() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def kettle(title, price="34.90 EUR"):
    return feed(KITCHEN[0] | {"title": title, "price": price}, *KITCHEN[1:])


def documents(database, run):
    return [b"".join(blobs.read_chunks(database, f.blob_id)) for f in run_fetches(database, run)]


@pytest.fixture
def keep(database, tmp_path):
    def store(content):
        (file := tmp_path / "content").write_bytes(content)
        return blobs.store_file(database, file, blobs.file_digest(file))

    return store


def test_settings_are_saved_and_bad_ones_refused(database):
    assert retention(database) == Retention(None, None, 90)
    set_retention(database, Retention(7, 365, None))
    for bad in (0, -1, 10**6, 1.5, True, "7"):
        with pytest.raises(InvalidError, match="history for 1 to 36,500 whole days"):
            set_retention(database, Retention(history_days=bad))
    assert retention(database) == Retention(7, 365, None)


def test_by_default_documents_and_history_stay_for_ever(shops, clock):
    start = shops.gather(kettle("First"))
    shops.gather(kettle("Second"))
    clock.advance(days=5000)
    assert str(pruned(shops.database)) == "Removed nothing."
    assert documents(shops.database, start) == [kettle("First")]
    assert shops.found("first", as_of=start.finished_at) == ["K1"]


def test_old_visits_go(database, clock):
    for _ in range(3):
        with database.writing() as connection:
            record_visits(1, 1, connection, [Visit("http://127.0.0.1/feed", clock(), 0.1)])
        clock.advance(days=40)
    assert pruned(database, visits_days=None) == Pruned()
    assert pruned(database, visits_days=90) == Pruned(visits=1)
    assert count(database, visits) == 2


def test_history_inside_retention_is_whole_and_older_is_gone(shops, clock):
    times = []
    for price, title in enumerate(("Samovar", "Urn", "Boiler", "Kettle"), 1):
        times.append(shops.gather(kettle(title, f"{price}.00 EUR")).finished_at)
        clock.advance(days=10)
    # What the second run published was still current 25 days ago.
    said = "Removed 1 product version, 2 versions of a document."
    assert str(pruned(shops.database, history_days=25)) == said
    assert [shops.prices(time)["K1"] for time in times[1:]] == ["2.00", "3.00", "4.00"]
    assert len(shops.prices(times[1])) == 4
    with pytest.raises(GoneError, match="before 2030-01-11T00:00:01Z has been pruned"):
        shops.prices(times[0])
    with shops.database.reading() as connection:
        for word, entries in (("samovar", 0), ("urn", 1)):
            matching = text_index(connection).matching(
                [(query_words(word)[0].phrases, SearchZone.ANYWHERE)]
            )
            assert len(connection.scalars(matching).all()) == entries


def test_cursors_go_only_once_something_that_they_need_has_gone(shops, clock):
    database = shops.database
    shops.gather(kettle("First"))
    page, follower = (
        search(database, Query(), limit=1).next,
        changes_since(database, None, 9).cursor,
    )
    clock.advance(days=100)
    pruned(database, history_days=1)
    assert len(search(database, Query(), cursor=page).items) == 3
    shops.gather(kettle("Second"))
    prompt = changes_since(database, follower, 9)
    assert len(prompt.items) == 1
    clock.advance(days=100)
    pruned(database, history_days=1)
    with pytest.raises(GoneError, match="start again"):
        search(database, Query(), cursor=page)
    with pytest.raises(GoneError, match="start again"):
        changes_since(database, follower, 9)
    assert changes_since(database, prompt.cursor, 9).items == []
    assert len(changes_since(database, None, 9).items) == 4


def test_follower_that_missed_a_regrouping_must_start_again(shops, clock):
    shops.gather(feed(item("A", "Steel kettle", gtin=gtin(1)), *KITCHEN[1:]), name="a")
    follower = changes_since(shops.database, None, 9).cursor
    shops.gather(feed(item("B", "Steel kettle", gtin=gtin(1)), item("C", "Rug")), name="b")
    shops.gather(feed(*KITCHEN), name="c")
    clock.advance(days=2)
    done = pruned(shops.database, history_days=1)
    assert done.group_changes >= 2 and not done.versions
    with pytest.raises(GoneError):
        changes_since(shops.database, follower, 9)


def test_cursor_from_the_future_is_gone(database, clock):
    with database.reading() as connection:
        cursor = cursors.encode(connection, "changes", [Snapshot(5, clock())], [0])
    with pytest.raises(GoneError, match="restored or replaced"):
        changes_since(database, cursor, 9)


def test_last_good_and_held_documents_stay_and_a_pruned_one_can_come_back(shops, clock):
    database = shops.database
    first, good = shops.gather(kettle("First")), shops.gather(kettle("Second"))
    held = shops.gather(feed(KITCHEN[1]))
    clock.advance(days=9)
    assert pruned(database, documents_days=10) == Pruned()
    done = pruned(database, documents_days=8)
    assert (done.documents, done.document_bytes, done.fetches) == (1, len(kettle("First")), 1)
    assert documents(database, first) == []
    assert documents(database, good) == [kettle("Second")]
    assert count(database, core.blobs) == count(database, core.blob_chunks) == 2
    accept_run(database, shops.site())
    pruned(database, documents_days=1)
    assert documents(database, held) == [feed(KITCHEN[1])]
    assert shops.settle().succeeded and shops.found() == ["K2"]
    assert documents(database, shops.gather(kettle("First"))) == [kettle("First")]


def test_of_runs_that_saw_the_same_only_the_first_and_last_keep_their_list(shops):
    runs = [shops.gather(kettle(title)) for title in "AAAABBB"]
    assert pruned(shops.database) == Pruned(fetches=3)
    kept = [bool(run_fetches(shops.database, run)) for run in runs]
    assert kept == [True, False, False, True, True, False, True]
    assert shops.gather().status == "unchanged"


def test_site_that_is_held_at_every_poll_does_not_pile_up_lists(shops):
    shops.gather(feed(*KITCHEN))
    held = [shops.gather(feed(KITCHEN[0])) for _ in range(4)]
    pruned(shops.database)
    assert [len(run_fetches(shops.database, run)) for run in held] == [1, 0, 0, 1]


def test_uploads_pushes_and_a_crawls_pages_stay(database, clock, keep):
    upload, pushed, crawled, _ = map(keep, (b"upload", b"pushed", b"crawled", b"spare"))
    site = sites.add_site(
        database, "shop", site_sources.SiteSource(site_sources.SourceKind.UPLOAD, "a.xml", upload)
    )
    with database.writing() as connection:
        job = enqueue(connection, Task.GATHER, site.id, clock(), blob_id=pushed)
        page = {"site_id": site.id, "job_id": job, "finished_at": clock(), "page": "{}"}
        connection.execute(frontier.insert(), page | {"blob_id": crawled})
    clock.advance(days=2)
    assert pruned(database, documents_days=1).documents == 1
    kept = [b"".join(blobs.read_chunks(database, blob)) for blob in (upload, pushed, crawled)]
    assert kept == [b"upload", b"pushed", b"crawled"]


def test_old_content_that_a_long_run_has_just_met_stays(shops, clock, keep):
    old = keep(b"old")
    clock.advance(days=30)
    queue_run(shops.database, Task.GATHER, shops.add())
    running = lease_next_job(shops.database)
    assert keep(b"old") == old
    clock.advance(days=3)
    assert pruned(shops.database, documents_days=1).documents == 0
    running.finish()
    assert pruned(shops.database, documents_days=1).documents == 1


def test_large_document_goes_with_all_its_chunks(database, clock, keep, monkeypatch):
    monkeypatch.setattr(blob_reader, "CHUNK_BYTES", 100)
    content = os.urandom(4000)
    assert b"".join(blobs.read_chunks(database, keep(content))) == content
    assert count(database, core.blob_chunks) == 40
    clock.advance(days=2)
    pruned(database, documents_days=1)
    assert count(database, core.blobs) == count(database, core.blob_chunks) == 0


def test_content_that_is_pruned_just_as_a_run_finds_it_is_stored_again(
    database, clock, keep, monkeypatch
):
    old, meanwhile, writing = keep(b"old"), [], database.writing
    clock.advance(days=2)

    def prune_between_finding_and_touching(**options):
        if not meanwhile:
            meanwhile.append(None)
            meanwhile.append(pruned(database, documents_days=1).documents)
        return writing(**options)

    monkeypatch.setattr(database, "writing", prune_between_finding_and_touching)
    new = keep(b"old")
    assert meanwhile[-1] == 1 and new != old
    assert b"".join(blobs.read_chunks(database, new)) == b"old"


def test_vocabulary_is_checked_once_after_versions_are_deleted(shops, clock, monkeypatch):
    database, checks, check = shops.database, [], pruning.prune_vocabulary
    monkeypatch.setattr(pruning, "prune_vocabulary", lambda w: checks.append(check(w)))
    for title in ("Kettle", "Ketchup"):
        shops.gather(feed(item("1", title), *KITCHEN[1:]))
        clock.advance(days=2)
    seen = []
    for days in (None, 1, 1):
        pruned(database, history_days=days)
        with database.reading() as connection:
            seen.append((len(checks), "kettle" in words_starting(connection, "ket", 9)))
    assert seen == [(0, True), (1, False), (1, False)]


def test_by_default_a_previewed_upload_goes_and_no_other_document(shops, clock, tmp_path):
    database = shops.database
    runs = [shops.gather(kettle(title)) for title in ("First", "Second", "Third")]
    (file := tmp_path / "list.csv").write_text("sku,cost\nA,3.00\n")
    upload = site_sources.uploaded_source(database, file.name, file, None)
    digest = site_sources.upload_digest(database, upload)
    assert pruned(database).documents == 0
    clock.advance(days=2)
    assert pruned(database).documents == 1
    with pytest.raises(InvalidError, match="no longer here"):
        site_sources.earlier_upload(database, file.name, digest)
    assert documents(database, runs[0]) == [kettle("First")]


def test_run_that_is_no_longer_held_keeps_only_its_counts(shops, clock):
    def sampled(run):
        changes = run_with_id(shops.database, run.id).report.changes
        return [(group.count, len(group.samples)) for group in changes if group.table is None]

    shops.gather(kettle("Kettle"))
    published = shops.gather(kettle("Kettle", "29.90 EUR"))
    superseded, held = shops.gather(feed(KITCHEN[1])), shops.gather(feed(KITCHEN[2]))
    clock.advance(days=29)
    pruned(shops.database)
    assert sampled(superseded) == [(3, 3)]
    clock.advance(days=2)
    pruned(shops.database)
    assert list(map(sampled, (published, superseded, held))) == [[(1, 1)], [(3, 0)], [(3, 3)]]
