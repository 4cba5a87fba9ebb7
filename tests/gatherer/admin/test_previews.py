import json
import random
import re

import pytest
from sqlalchemy import func, select

from gatherer.admin.previews import preview_source
from gatherer.config.site_settings import CrawlSettings, SiteSettings
from gatherer.errors import InvalidError
from gatherer.fetch.errors import SkipReason
from gatherer.store import site_sources
from gatherer.store.documents.fetches import DocumentRole
from gatherer.store.tables import core, fetching
from tests.gatherer.servers import answer, html, stock
from tests.gatherer.tables.pages import ALBA, BDLL, CLSC, table
from tests.gatherer.tables.pages import page as page_with
from tests.shops import KITCHEN, feed, item


def test_one_feed_shows_its_products_and_stores_nothing(database, server):
    server.pages["/f"] = feed(*KITCHEN)
    found = preview_source(database, server.url("/f"), SiteSettings())
    assert (found.is_crawl, found.products, found.fault) == (False, 4, None)
    assert [(p.role, p.status, p.size) for p in found.pages] == [
        (DocumentRole.DATA, 200, len(feed(*KITCHEN)))
    ]
    assert found.samples[0].title == "Steel kettle"
    with database.reading() as connection:
        for stored in (core.sites, core.blobs, fetching.visits, fetching.robots_files):
            assert connection.scalar(select(func.count()).select_from(stored)) == 0


def test_crawl_shows_each_page_and_why_others_are_skipped(database, server):
    links = "/a.xml", "/bad.xml", "/closed.xml", "/old.xml", "http://away.test/", "/1", "/2"
    server.pages |= {"/": html(*links), "/a.xml": stock("a"), "/bad.xml": answer(500), "/1": html()}
    server.pages["/robots.txt"] = b"User-agent: *\nDisallow: /closed"
    found = preview_source(
        database, server.url("/"), SiteSettings(crawl=CrawlSettings(exclude=("old",))), max_pages=4
    )
    assert [
        (p.address.split("/")[-1], p.depth, p.skipped or p.role or p.status) for p in found.pages
    ] == [
        ("", 0, DocumentRole.PAGE),
        ("a.xml", 1, DocumentRole.DATA),
        ("bad.xml", 1, 500),
        ("closed.xml", 1, SkipReason.ROBOTS),
        ("1", 1, DocumentRole.PAGE),
        ("", 1, SkipReason.SCOPE),
        ("old.xml", 1, SkipReason.PATTERN),
        ("2", 1, SkipReason.LIMIT),
    ]
    assert (found.is_crawl, found.stopped_early) == (True, "The preview stopped after 4 pages.")


def test_large_feed_is_sampled_from_its_start(database, server):
    things = (item(f"P{n}", f"Thing {n}", description="word " * 2000) for n in range(500))
    server.pages["/f"] = feed(*things)
    found = preview_source(database, server.url("/f"), SiteSettings())
    assert 100 < found.products < 500
    assert (found.pages[0].partial, found.fault) == (True, None)
    assert "only the start" in found.stopped_early
    assert re.fullmatch(r"A product feed with about (49|50|51)0 products", found.summary)


def test_slow_server_ends_the_preview_with_what_it_has(database, server):
    server.pages |= {"/": html("/slow"), "/slow": lambda _: server.release.wait(60)}
    found = preview_source(database, server.url("/"), SiteSettings(), seconds=1)
    assert ([page.role for page in found.pages], found.fault) == ([DocumentRole.PAGE], None)
    assert "1 seconds" in found.stopped_early


def test_what_would_fail_a_run_is_told(database, server):
    server.pages |= {"/": html(), "/cut": feed(*KITCHEN)[:-30]}
    for path, cause in {"/": "found no feed", "/cut": "cut off", "/none": "404"}.items():
        assert cause in preview_source(database, server.url(path), SiteSettings()).fault
    with pytest.raises(InvalidError):
        preview_source(database, "feed.xml", SiteSettings())


def test_tag_outside_ascii_is_previewed(database, server):
    record = "<produkt><name>Hemd {0}</name><preis>1{0}.00 EUR</preis><größe>M</größe></produkt>"
    server.pages["/f.xml"] = f"<katalog>{record.format(1)}{record.format(2)}</katalog>".encode()
    found = preview_source(database, server.url("/f.xml"), SiteSettings())
    assert (found.fault, found.products) == (None, 2)


def test_preview_has_the_prices_and_questions_of_the_run(shops):
    page = feed(*KITCHEN, KITCHEN[0] | {"price": "29.90 EUR"})
    run = shops.gather(page)
    found = preview_source(shops.database, shops.server.url("/shop"), SiteSettings())
    assert found.summary == "A product feed with 4 products"
    assert {each.id: each.as_json()["price"] for each in found.samples} == shops.prices()
    assert shops.prices()["K1"] is None
    assert found.questions == run.report.questions != []


def test_listed_product_is_shown_only_with_the_price_of_its_own_page(database, server):
    def product(number, price):
        offer = {"@type": "Offer", "price": price, "priceCurrency": "EUR"}
        url = server.url(f"/p/{number}")
        return {"@type": "Product", "name": f"Lamp {number}", "url": url, "offers": offer}

    def page(data, *links):
        script = f'<script type="application/ld+json">{json.dumps(data)}</script>'
        return html(*links, head=script)

    links = [f"/p/{number}" for number in range(9)]
    server.pages["/"] = page([product(number, "10.00") for number in range(9)], *links)
    server.pages |= {f"/p/{number}": page(product(number, "12.00")) for number in range(9)}
    found = preview_source(database, server.url("/"), SiteSettings(), max_pages=1)
    assert found.summary == "A shop; its product pages will be crawled"
    assert [str(each.price) for each in found.samples] == ["12.00"] * 4


@pytest.mark.parametrize(
    ("page", "summary"),
    [
        (page_with(table(ALBA, BDLL, CLSC)), "A page with 1 table"),
        (b"day,rain\n2030-01-01,4\n2030-01-02,0\n", "A table with 2 rows, and no products"),
        (b"<html><h1>Welcome</h1><p>We open soon.</p>", "Nothing found: pick the data yourself"),
    ],
)
def test_source_with_no_products_is_named(database, server, page, summary):
    server.pages["/data"] = page
    assert preview_source(database, server.url("/data"), SiteSettings()).summary == summary


@pytest.mark.parametrize(
    ("start", "size", "kind"),
    [(b"\x89PNG\r\n\x1a\n", 3000, "a picture"), (b"%PDF-1.7\n", 5 << 20, "a PDF file")],
)
def test_uploaded_picture_or_pdf_is_called_so(database, tmp_path, start, size, kind):
    noise = random.Random(32).randbytes(size)  # Early in it are the bytes of a tag.
    (file := tmp_path / "prices").write_bytes(start + noise)
    source = site_sources.uploaded_source(database, file.name, file)
    fault = preview_source(database, source, SiteSettings()).fault
    assert f"it looks like {kind}. It reads XML, CSV" in fault
