import gzip
import io
import random
import zipfile
from decimal import Decimal

import pytest
from sqlalchemy import func, select

from gatherer.admin.held_runs import accept_run
from gatherer.admin.runs import queue_run
from gatherer.admin.sites import save_site
from gatherer.catalog import versions
from gatherer.config.site_settings import SiteSettings
from gatherer.run.queue import Task
from gatherer.store import site_sources, sites
from gatherer.store.blob_storage import blobs
from gatherer.store.documents.fetches import run_fetches
from gatherer.store.run_reports import RunTally
from gatherer.store.runs import RunStatus, run_with_id
from gatherer.store.tables import core
from mapper.products.mapping import Defaults
from tests.marks import first_in_ci
from tests.shops import KITCHEN, feed, item

PRICES = {"K1": "34.90", "K2": "54.00", "K3": "9.50", "K4": "64.00"}


def count(database, table):
    with database.reading() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def test_second_gather_adds_changes_and_closes(shops):
    assert shops.gather(feed(*KITCHEN)).tally == RunTally(added=4)
    keys = {row["id"]: row["key"] for row in shops.products()}
    run = shops.gather(
        feed(item("K5", "Tea cosy"), KITCHEN[2], KITCHEN[1], KITCHEN[0] | {"price": "29.90 EUR"})
    )
    assert run.tally == RunTally(added=1, changed=1, removed=1, unchanged=2)
    assert shops.prices() == {"K1": "29.90", "K2": "54.00", "K3": "9.50", "K5": "10.00"}
    assert all(keys.get(row["id"], row["key"]) == row["key"] for row in shops.products())
    assert count(shops.database, core.versions) == 6
    assert shops.site().product_count == 4


def test_as_of_shows_each_earlier_catalogue(shops, clock):
    before = clock()
    shops.gather(feed(*KITCHEN))
    between, exported = clock(), shops.products()
    shops.gather(feed(*KITCHEN[1:], item("K1", "Steel kettle", "1.00 EUR")))
    assert shops.prices(before) == {}
    assert shops.products(between) == exported
    assert shops.prices()["K1"] == "1.00"


def test_unchanged_feed_is_asked_for_conditionally_and_writes_nothing(shops):
    shops.gather(feed(*KITCHEN))
    confirmed = shops.site().confirmed_at
    run = shops.gather()
    assert (run.status, run.tally) == (RunStatus.UNCHANGED, RunTally(unchanged=4))
    assert "If-None-Match" in shops.server.requests[-1][1]
    assert shops.site().confirmed_at > confirmed
    assert count(shops.database, core.versions) == 4


def test_reformatted_feed_makes_no_new_version(shops):
    shops.gather(feed(*KITCHEN))
    run = shops.gather(feed(*reversed(KITCHEN)).replace(b"><", b">\r\n  <"))
    assert run.tally == RunTally(unchanged=4)
    assert count(shops.database, core.versions) == 4


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (lambda handler: handler.answer(503, b"later"), "503 Service Unavailable"),
        (b"", "empty"),
        (b"<!DOCTYPE html><html><title>Back soon</title><body>Closed</body></html>", "HTML page"),
        (feed(*KITCHEN).replace(b"34.90", b"1.00")[:-70], "cut off"),
        (gzip.compress(feed(*KITCHEN))[:-30], "cut off"),
        (lambda handler: handler.answer(200, b"<products>", {"Content-Length": 900}), "cut off"),
    ],
    ids=["status", "empty", "html", "cut-xml", "cut-gzip", "short-body"],
)
def test_failed_gather_leaves_the_catalogue_as_it_was(shops, page, cause):
    shops.gather(feed(*KITCHEN))
    run = shops.gather(page)
    assert run.status is RunStatus.FAILED
    assert cause in run.cause
    assert run.cause.endswith("The 4 stored products are unchanged.")
    assert shops.prices() == PRICES
    assert shops.gather(feed(*KITCHEN)).succeeded


def test_bad_document_is_not_remembered_as_current(shops):
    """Else the server's 304 would turn the next run into a success."""
    shops.gather(feed(*KITCHEN))
    shops.gather(feed(*KITCHEN)[:-20])
    assert shops.gather().status is RunStatus.FAILED


def test_raw_documents_are_kept_byte_for_byte_and_once(shops):
    raw = gzip.compress(feed(*KITCHEN))
    run = shops.gather(raw)
    shops.gather(raw, name="mirror")
    (fetch,) = run_fetches(shops.database, run)
    assert b"".join(blobs.read_chunks(shops.database, fetch.blob_id)) == raw
    assert count(shops.database, core.blobs) == 1


def test_product_with_no_title_is_set_aside_in_every_run(shops):
    items = (*KITCHEN, item("K9", ""))
    for page in (feed(*items), feed(*items, item("K5", "Tea cosy")), None):
        run = shops.gather(page)
        assert run.tally.set_aside == 1
        assert run.report.set_aside[0].endswith(":6: K9: it has no title")
    assert "K9" not in shops.prices()


def test_run_that_fails_while_loading_reports_what_it_had_found(shops, monkeypatch):
    def fail(*_):
        raise OSError("full")

    shops.gather(feed(*KITCHEN))
    monkeypatch.setattr(versions, "write_versions", fail)
    run = shops.gather(feed(*KITCHEN, item("K9", "", colour="Red")))
    assert (run.status, run.tally) == (RunStatus.FAILED, RunTally())
    assert any("colour" in change for change in run.report.schema_changes)
    assert run.report.set_aside[0].endswith("K9: it has no title")
    assert run.report.log[-1][1] == "Storing products"


def test_repairs_are_in_the_report(shops):
    run = shops.gather(feed(*KITCHEN).replace(b"Iron pan", b"Pots & pans"))
    assert [warning.partition("/shop")[2] for warning in run.report.warnings] == [
        ":3: read a bare & as the character & (once)"
    ]


def test_duplicate_ids_are_reported_and_only_mere_repeats_are_dropped(shops):
    items = (*KITCHEN, KITCHEN[0], item("K2", "Copper pan", "80.00 EUR"))
    run = shops.gather(feed(*items))
    assert run.tally == RunTally(added=5, set_aside=1)
    assert any("same id" in warning for warning in run.report.warnings)
    again = shops.gather(feed(*items, item("K5", "Tea cosy")))
    assert again.tally == RunTally(added=1, unchanged=5, set_aside=1)


def test_products_with_no_id_keep_their_keys_through_reordering_and_price_changes(shops):
    plants = [item(None, name, f"{n}.50") for n, name in enumerate(["Fern", "Ivy", "Moss"], 1)]
    shops.gather(feed(*plants))
    keys = {row["title"]: row["key"] for row in shops.products()}
    run = shops.gather(feed(plants[2], plants[1] | {"price": "9.00"}, plants[0]))
    assert run.tally == RunTally(changed=1, unchanged=2)
    assert {row["title"]: row["key"] for row in shops.products()} == keys
    assert {row["id"] for row in shops.products()} == {None}


def test_run_that_would_remove_most_products_is_held_until_accepted(shops):
    shops.gather(feed(*KITCHEN))
    run = shops.gather(feed(item("K1", "Steel kettle", "1.00 EUR")))
    assert run.status is RunStatus.HELD
    assert "remove 3 of the site's 4 products" in run.cause
    assert shops.prices() == PRICES
    assert count(shops.database, core.versions) == 4
    shops.server.pages.clear()
    accept_run(shops.database, shops.site())
    assert shops.settle().tally == RunTally(changed=1, removed=3)
    assert shops.prices() == {"K1": "1.00"}


def test_next_good_run_supersedes_a_held_one(shops):
    shops.gather(feed(*KITCHEN))
    held = shops.gather(feed(*(each | {"price": "0.00"} for each in KITCHEN)))
    assert "4 of the site's 4 prices would be lost" in held.cause
    assert shops.gather(feed(*KITCHEN, item("K5", "Tea cosy"))).tally == RunTally(
        added=1, unchanged=4
    )
    assert run_with_id(shops.database, held.id).status is RunStatus.SUPERSEDED
    assert shops.found("kettle") == ["K1"]


def test_site_that_sells_nothing_still_gets_a_schema(shops):
    run = shops.gather(b"<log><entry at='1'>started</entry><entry at='2'>stopped</entry></log>")
    assert (run.status, run.tally, run.schema_version) == (RunStatus.PUBLISHED, RunTally(), 1)


def test_feed_that_starts_empty_is_mapped_once_it_has_products(shops):
    assert shops.gather(b"<products/>").succeeded
    assert shops.gather(feed(*KITCHEN)).tally == RunTally(added=4)


def test_folder_with_a_zip_is_one_site(shops, tmp_path):
    folder = tmp_path / "feeds"
    folder.mkdir()
    (folder / "a.xml").write_bytes(feed(*KITCHEN[:2]))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("b.xml", feed(KITCHEN[2]))
        archive.writestr("c.xml", feed(KITCHEN[3]))
    (folder / "more.zip").write_bytes(packed.getvalue())
    sites.add_site(shops.database, "shop", site_sources.url_or_path_source(str(folder)))
    shops.gather()
    assert shops.prices() == PRICES
    (folder / "a.xml").unlink()
    assert shops.gather().tally == RunTally(removed=2, unchanged=2)


def test_site_that_sends_only_changes_keeps_what_it_leaves_out(shops):
    shops.add(changes_only=True)
    shops.gather(feed(*(each | {"visible": "true"} for each in KITCHEN)))
    run = shops.gather(
        feed(
            {"id": "K1", "price": "30.00 EUR"},
            {"id": "K2", "visible": "false"},
            {"id": "K3", "title": "Tin mug"},
        )
    )
    assert run.tally == RunTally(changed=2, removed=1, hidden=1)
    assert {row["id"]: (row["title"], row["price"]) for row in shops.products()} == {
        "K1": ("Steel kettle", "30.00"),
        "K3": ("Tin mug", "9.50"),
        "K4": ("Desk lamp", "64.00"),
    }


def test_new_defaults_apply_with_no_new_fetch(shops):
    shops.gather(feed(item("A 1", "Kettle", "5.00", image="/i/1.jpg")))
    site, fetched = shops.site(), len(shops.server.requests)
    defaults = Defaults("CHF", "https://shop.example/", "https://shop.example/p/{id}")
    save_site(shops.database, site, site.source, SiteSettings(defaults=defaults))
    shops.settle()
    (row,) = shops.products()
    assert (row["currency"], row["image"]) == ("CHF", "https://shop.example/i/1.jpg")
    assert row["url"] == "https://shop.example/p/A%201"
    assert len(shops.server.requests) == fetched


def test_dated_sale_starts_and_ends_though_the_feed_does_not_change(shops, clock):
    sale = {
        "sale_price": "20.00 EUR",
        "sale_price_effective_date": "2030-01-10T00:00Z/2030-01-20T00:00Z",
    }
    shops.gather(feed(KITCHEN[0] | sale, KITCHEN[2]))
    seen = []
    for _ in range(3):
        seen.append((shops.prices()["K1"], shops.found(max_price=Decimal(25))))
        clock.advance(days=10)
    assert seen == [("34.90", ["K3"]), ("20.00", ["K3", "K1"]), ("34.90", ["K3"])]
    assert shops.gather(feed(KITCHEN[2], KITCHEN[0] | sale) + b" ").tally == RunTally(unchanged=2)


def test_removed_site_leaves_the_catalogue_but_keeps_its_history(shops, clock):
    shops.gather(feed(*KITCHEN))
    before, keys = clock(), [row["key"] for row in shops.products()]
    queue_run(shops.database, Task.REMOVE, shops.site())
    shops.settle()
    assert (sites.all_sites(shops.database), shops.prices()) == ([], {})
    assert shops.prices(before) == PRICES
    assert shops.gather().tally == RunTally(added=4)
    assert [row["key"] for row in shops.products()] == keys


@pytest.mark.parametrize("seed", first_in_ci(range(3)))
def test_any_series_of_feeds_gives_the_last_good_one_and_keeps_every_past(shops, clock, seed):
    rng = random.Random(seed)
    stock = {f"P{n}": "5.00" for n in range(12)}
    published, past = {}, []
    for _ in range(10):
        for key in rng.sample(sorted(stock), 3):
            stock[key] = f"{rng.randint(1, 4)}.00"
        listed = rng.sample(sorted(stock), rng.choice([3, 9, 11, 12]))
        page = feed(*(item(key, f"Thing {key}", stock[key]) for key in listed))
        if shops.gather(page[:-15] if rng.random() < 0.2 else page).succeeded:
            published = {key: stock[key] for key in listed}
        assert sorted(shops.found("thing")) == sorted(published)
        past.append((clock(), published))
    assert [shops.prices(time) for time, _ in past] == [prices for _, prices in past]


def test_large_first_load_in_two_processes_gives_what_one_would(shops):
    things = [item(f"P{n}", f"Thing {n}", description="word " * 220) for n in range(4000)]
    page = feed(*things, item("P1", "Other", "call us"), item("P0", "")).replace(
        b"Thing 7<", b"A & B<"
    )
    page = page.replace(b"</price>", "</price><größe>M</größe>".encode())
    first = shops.gather(page)
    assert first.tally == RunTally(added=4001, set_aside=1)
    again = shops.gather(page + b"\n")
    assert again.tally == RunTally(unchanged=4001, set_aside=1)
    assert sorted(again.report.warnings) == sorted(first.report.warnings)
    assert len(first.report.warnings) == 4


def test_folder_of_changes_is_applied_in_order_and_once(shops, tmp_path):
    (folder := tmp_path / "changes").mkdir()
    source = site_sources.url_or_path_source(str(folder))
    sites.add_site(shops.database, "shop", source, SiteSettings(changes_only=True))
    (folder / "1.xml").write_bytes(feed(*(each | {"visible": "true"} for each in KITCHEN)))
    (folder / "2.xml").write_bytes(
        feed({"id": "K1", "price": "2.00 EUR"}, {"id": "K2", "visible": "false"})
    )
    shops.gather()
    assert shops.prices() == {"K1": "2.00", "K3": "9.50", "K4": "64.00"}
    (folder / "2.xml").unlink()
    (folder / "3.xml").write_bytes(
        feed(item("K3", "Tin mug", "3.00 EUR"), {"id": "K3", "price": "4.00 EUR"})
    )
    assert shops.gather().tally == RunTally(changed=1)
    assert shops.prices() == {"K1": "2.00", "K3": "4.00", "K4": "64.00"}
    assert (shops.found("tin"), shops.site().product_count) == (["K3"], 3)


def test_products_that_share_an_id_keep_their_keys_when_they_move_or_go(shops):
    kettle, hose, rest = KITCHEN[0], item("K1", "Garden hose"), KITCHEN[1:]
    shops.gather(feed(kettle, hose, *rest))
    keys = {row["title"]: row["key"] for row in shops.products()}
    cheaper = {"price": "1.00 EUR"}
    for items in ((hose, kettle | cheaper), (hose,), (hose | cheaper,)):
        shops.gather(feed(*items, *rest))
        rows = shops.products()
        assert len(rows) == len(items) + 3
        assert all(keys[row["title"]] == row["key"] for row in rows)


@pytest.mark.long
def test_large_feed_whose_end_changes_the_mapping_or_is_cut_off(shops):
    things = [item(f"P{n}", f"Thing {n}", description="word " * 220) for n in range(4000)]
    shops.gather(feed(*things, item("late", "Late", sale_price="7.00 EUR")))
    assert shops.prices()["late"] == "7.00"
    assert "cut off" in shops.gather(feed(*things)[:-9]).cause
    run = shops.gather(
        feed(item("P3999", "Impostor"), things[0] | {"price": "1.00 EUR"}, *things[1:])
    )
    assert run.tally == RunTally(added=1, changed=1, removed=1, unchanged=3999)
    assert shops.found("thing 3999") == ["P3999"]
