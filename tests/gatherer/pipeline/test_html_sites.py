"""Sites with HTML pages: shops that have no feed, and pages that are watched for their tables."""

import json
from dataclasses import replace

import pytest

from gatherer.admin.previews import preview_source
from gatherer.admin.runs import queue_run
from gatherer.admin.sites import save_site
from gatherer.config.site_settings import CrawlSettings, Mode, SiteSettings
from gatherer.demo.files import samples_folder
from gatherer.fetch import timeouts
from gatherer.run.queue import Task
from gatherer.store import site_sources, sites
from gatherer.store.runs import RunStatus
from tests.shops import KITCHEN, feed

MAINTENANCE = b"<html><title>Maintenance</title><h1>We are down for maintenance</h1></html>"
SHELL = b'<html><title>Shop</title><body><div id="root"></div><script src="app.js"></script></html>'
BLOG = b"<rss><channel><title>News</title><item><title>We moved</title></item></channel></rss>"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(
        timeouts, "DEFAULT_TIMEOUTS", replace(timeouts.DEFAULT_TIMEOUTS, attempts=1)
    )


def product_page(number, price="10.00", extra=""):
    offer = {"@type": "Offer", "price": price, "priceCurrency": "EUR"}
    data = {"@type": "Product", "name": f"Lamp {number}", "sku": f"L{number}", "offers": offer}
    script = f'<script type="application/ld+json">{json.dumps(data)}</script>'
    return f"<!doctype html>{script}<h1>Lamp {number}</h1><p>€{price}</p>{extra}".encode()


def linking(*paths):
    return (
        "<!doctype html><h1>Lamps</h1>" + "".join(f'<a href="{p}">x</a>' for p in paths)
    ).encode()


def quotes(*rows, extra=""):
    body = "".join(f"<tr><td>{name}<td>{price}" for name, price in rows)
    return f"<!doctype html><table><tr><th>Share<th>Price{body}</table>{extra}".encode()


ROWS = ("Alfa", "1.50"), ("Beta", "2.25"), ("Gama", "3.75")


@pytest.fixture
def shop(shops):
    shops.server.pages |= {f"/p{n}": product_page(n) for n in range(4)}
    shops.server.pages |= {"/blog.xml": BLOG, "/p0?from=home": product_page(0, extra="<p>Hello")}
    run = shops.gather(linking("p0", "p0?from=home", "p1", "p2", "p3", "blog.xml", "dead.xml"))
    assert (str(run.tally), run.report.warnings) == ("4 added", [])
    return shops


def test_shop_is_registered_by_its_home_page(shop):
    assert shop.prices() == {f"L{n}": "10.00" for n in range(4)}
    assert shop.gather().status is RunStatus.UNCHANGED
    shop.server.pages["/p1"] = product_page(1, "8.00")
    assert str(shop.gather().tally) == "1 changed, 3 unchanged"
    assert shop.products()[1]["url"] == shop.server.url("/p1")


def test_page_that_fails_keeps_its_product_and_one_that_is_gone_loses_it(shop):
    pages = shop.server.pages
    pages["/p1"], pages["/blog.xml"] = MAINTENANCE, b""
    pages["/p2"], pages["/p0"] = lambda handler: handler.answer(500), SHELL
    del pages["/p3"]
    run = shop.gather()
    assert (sorted(shop.prices()), len(run.report.warnings)) == (["L0", "L1", "L2"], 4)


def test_maintenance_page_fails_the_run_and_lost_markup_holds_it(shop):
    home = shop.server.pages["/shop"]
    assert "maintenance" in shop.gather(MAINTENANCE).cause
    plain = b"<!doctype html><p>" + b"A lamp of some sort. " * 20
    shop.server.pages |= {path: plain for path in shop.server.pages if path.startswith("/p")}
    assert shop.gather(home).status is RunStatus.HELD
    assert len(shop.prices()) == 4


def test_stored_pages_are_mapped_again_with_no_fetch(shop):
    asked = len(shop.server.requests)
    shop.queue_remap()
    assert (str(shop.settle().tally), len(shop.server.requests)) == ("4 unchanged", asked)


def test_feed_is_preferred_to_pages(shops):
    shops.server.pages |= {"/p1": product_page(1), "/feed.xml": feed(*KITCHEN)}
    shops.gather(linking("p1", "feed.xml"))
    assert sorted(shops.prices()) == ["K1", "K2", "K3", "K4"]
    shops.server.pages["/p1"] = product_page(1, "9.00")
    assert shops.gather().status is RunStatus.UNCHANGED


def test_links_that_would_do_something_in_the_shop_are_left_alone(shops):
    shops.server.pages["/p1"] = product_page(1)
    shops.gather(linking("p1", "p1?add-to-cart=1", "cart/add/1", "account/logout"))
    assert {path for path, _ in shops.server.requests} == {"/robots.txt", "/shop", "/p1"}


def test_empty_shell_is_said_to_need_javascript(shops):
    run = shops.gather(SHELL)
    assert (run.status, "JavaScript" in run.cause) == (RunStatus.FAILED, True)


def test_page_with_tables_is_watched_with_its_frames_and_not_crawled(shops, other_server):
    frames = f'<iframe src="more"></iframe><iframe src="{other_server.url("/ad")}"></iframe>'
    shops.server.pages["/more"] = quotes(*ROWS).replace(b"Share", b"Fund")
    run = shops.gather(quotes(*ROWS, extra=f'{frames}<a href="elsewhere">x</a>'))
    assert run.report.tables == "rows of 2 tables: 6 added"
    assert (shops.server.asked("/elsewhere"), other_server.requests) == (0, [])
    assert shops.gather(MAINTENANCE).status is RunStatus.FAILED


def test_site_that_sells_nothing_has_tables_and_one_that_sells_only_if_asked(shops):
    log = b"<log><entry at='1'>a</entry><entry at='2'>b</entry></log>"
    assert "added" in shops.gather(log, "log").report.tables
    assert shops.gather(feed(*KITCHEN)).report.tables is None
    site = shops.site()
    save_site(shops.database, site, site.source, SiteSettings(tables=Mode.ALWAYS))
    assert "added" in shops.settle().report.tables


def test_no_crawl_takes_the_one_page(shops):
    shops.add(crawl=CrawlSettings(Mode.NEVER))
    assert shops.gather(product_page(1, extra='<a href="p2">x</a>')).tally.added == 1
    assert (shops.gather().status, shops.server.asked("/p2")) == (RunStatus.UNCHANGED, 0)


def test_folder_of_pages_and_an_uploaded_page(shops):
    folder, day = samples_folder() / "atelier", samples_folder() / "quotes" / "day-1.html"
    for name, source in (
        ("folder", site_sources.url_or_path_source(str(folder))),
        ("upload", site_sources.uploaded_source(shops.database, day.name, day)),
    ):
        queue_run(shops.database, Task.GATHER, sites.add_site(shops.database, name, source))
    assert "added" in shops.settle("upload").report.tables
    assert sorted(row["price"] for row in shops.products()) == ["14.50", "36.50", "42.00", "58.00"]


def test_preview_counts_the_products_and_tables_of_pages(shops):
    shops.server.pages |= {"/": linking("p1", "q"), "/p1": product_page(1), "/q": quotes(*ROWS)}
    found = preview_source(shops.database, shops.server.url("/"), SiteSettings())
    assert (found.fault, found.products, [page.tables for page in found.pages]) == (
        None,
        1,
        [0, None, 1],
    )


def test_short_page_of_records_is_kept_to_teach_on_and_a_bare_message_is_not(shops):
    cards = "".join(f"<div><h2>Film {n}</h2><span>Room {n}</span></div>" for n in range(3))
    assert "Teach an extractor" in " ".join(shops.gather(f"<html>{cards}".encode()).report.notes)
    assert shops.gather(b"<html><h1>It works!</h1></html>", "bare").status is RunStatus.FAILED
