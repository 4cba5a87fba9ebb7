"""An offer is confirmed with its own document, and a page that says "not found" is gone."""

import pytest
from sqlalchemy import func, select

from gatherer.admin.held_runs import accept_run
from gatherer.admin.sites import save_site
from gatherer.catalog.offers import find_product
from gatherer.config.site_settings import CrawlSettings, SiteSettings
from gatherer.store.runs import RunStatus
from gatherer.store.tables import core
from tests.gatherer.servers import answer, redirect
from tests.gatherer.shop_pages import hours_unconfirmed, linking, list_page, product_page
from tests.shops import KITCHEN, feed, item

PATHS = [f"/p{number}" for number in range(4)]
ALL = {f"L{number}": 0 for number in range(4)}


@pytest.fixture
def shop(shops):
    shops.add(max_age_hours=48)
    shops.server.pages |= {path: product_page(path[2]) for path in PATHS}
    assert shops.gather(linking(*PATHS)).tally.added == 4
    return shops


@pytest.mark.parametrize(
    "page",
    [
        b"<html><title>Lumo</title><h1>Page not found</h1>",
        b"<html><h1>Lamp 1</h1><p>This product is no longer available.</p>",
        "<html><h1>Página no encontrada</h1>".encode(),
        redirect("/"),
        redirect("/lamps", 301),
    ],
)
def test_page_that_says_not_found_is_gone(shop, page):
    key = int(shop.products()[1]["key"])
    shop.server.pages |= {"/p1": page, "/": linking("/p0"), "/lamps": list_page([0, 2])}
    run = shop.gather()
    assert (run.tally.removed, run.report.incomplete) == (1, [])
    shop.gather()
    assert sorted(shop.prices()) == ["L0", "L2", "L3"]
    assert find_product(shop.database, key)[0].confirmed_at < run.started_at


@pytest.mark.parametrize(
    "page",
    [
        b"<html><h1>Down for maintenance</h1>",
        b"<html><title>Just a moment...</title>",
        b'<html><h1>Sign in</h1><input type="password">',
        b"Service unavailable",
        redirect("/consent"),
        answer(500),
    ],
)
def test_page_that_cannot_be_read_is_kept_unconfirmed(shop, clock, page):
    shop.server.pages |= {"/p1": page, "/consent": b"<html><p>We value your privacy."}
    clock.advance(hours=5)
    assert shop.gather().report.incomplete == ["1 page could not be read."]
    assert hours_unconfirmed(shop) == ALL | {"L1": 5}


def test_age_limit_and_history_go_by_the_offer(shop, clock):
    shop.server.pages["/p1"] = answer(500)
    clock.advance(hours=40)
    shop.gather()
    then = clock()
    clock.advance(hours=10)
    shop.queue_remap()
    assert shop.settle().report.incomplete
    assert hours_unconfirmed(shop) == dict.fromkeys(ALL, 10) | {"L1": 50}
    assert sorted(shop.found()) == ["L0", "L2", "L3"]
    shop.server.pages["/p1"] = product_page(1)
    assert shop.gather().status is RunStatus.UNCHANGED
    assert (hours_unconfirmed(shop), len(shop.found())) == (ALL, 4)
    assert hours_unconfirmed(shop, then) == ALL | {"L1": 40}


def test_page_beyond_the_limit_confirms_nothing_and_a_repeat_writes_nothing(shop, clock):
    site = shop.site()
    save_site(shop.database, site, site.source, SiteSettings(crawl=CrawlSettings(max_pages=3)))
    for _ in range(2):
        clock.advance(hours=1)
        assert "limit of 3 pages" in shop.gather().report.incomplete[0]
    assert hours_unconfirmed(shop) == ALL | {"L2": 2, "L3": 2}
    with shop.database.reading() as connection:
        assert connection.scalar(select(func.count()).select_from(core.lapses)) == 2


def test_record_that_moves_is_confirmed_with_its_new_document(shops, clock):
    pages = shops.server.pages
    pages |= {"/a.xml": feed(*KITCHEN[:2]), "/b.xml": feed(*KITCHEN[2:])}
    shops.gather(linking("/a.xml", "/b.xml"))
    pages |= {"/a.xml": feed(*KITCHEN[:3]), "/b.xml": feed(KITCHEN[3])}
    shops.gather()
    pages["/b.xml"] = answer(500)
    clock.advance(hours=3)
    shops.gather()
    assert hours_unconfirmed(shops) == {"K1": 0, "K2": 0, "K3": 0, "K4": 3}


def test_accepted_run_confirms_as_of_its_fetch(shops, clock):
    shops.gather(feed(*KITCHEN))
    assert shops.gather(feed(KITCHEN[0])).status is RunStatus.HELD
    clock.advance(hours=7)
    accept_run(shops.database, shops.site())
    shops.settle()
    assert hours_unconfirmed(shops) == {"K1": 7}


def test_list_of_changes_confirms_what_it_leaves_alone(shops, clock):
    shops.add(changes_only=True)
    shops.gather(feed(*KITCHEN))
    clock.advance(hours=2)
    shops.gather(feed(item("K1", "Steel kettle", "30.00 EUR")))
    assert set(hours_unconfirmed(shops).values()) == {0}
