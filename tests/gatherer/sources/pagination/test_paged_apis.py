"""Feeds in pages: by link, number, offset and cursor, in the body, the headers or the address."""

import json

import pytest

from gatherer.admin.previews import preview_source
from gatherer.config.site_settings import CrawlExtent, Mode, SiteSettings
from gatherer.sources.pagination.record_count import count_page
from gatherer.store.documents.cache import DocumentCache
from gatherer.store.documents.fetches import run_fetches
from tests.gatherer.servers import answer, asked, redirect, stock
from tests.gatherer.sources.pagination.apis import Api, as_csv, as_xml, product


def bare(a):
    return a.page()


def linked(a):
    return {"results": a.page(), "next": a.link}


def counted(a):
    return {"products": a.page(), "total": a.total}


def with_cursor(a):
    return {"items": a.cursor("pageToken"), "nextPageToken": a.token}


def until_404(a):
    found = a.page()
    a.failing.update({} if found else {a.start: answer(404)})
    return found


def keyed(a):
    if a.query.get("apikey") != "s3cr3t-K3y":
        raise ValueError
    return {"data": a.page(size=int(a.query.get("per_page", 2))), "links": {"next": a.link}}


STYLES = {
    "next": ("", linked),
    "HAL": ("", lambda a: {"_embedded": {"p": a.page()}, "_links": {"next": {"href": a.link}}}),
    "rel": ("", lambda a: {"p": a.page(), "links": [{"rel": "next", "href": a.link}]}),
    "OData": ("", lambda a: {"value": a.page(), "@odata.nextLink": a.link}),
    "endless link": ("", lambda a: {"p": a.page(), "next": f"?page={a.number + 1}"}),
    "link drops key": ("?apikey=s3cr3t-K3y&per_page=7", keyed),
    "last_page": ("", lambda a: {"data": a.page(), "meta": {"last_page": 3}}),
    "next_page": ("", lambda a: {"p": a.page(), "next_page": a.number + 1 if a.more else None}),
    "from 0": ("", lambda a: {"content": a.page(first=0), "number": a.number, "totalPages": 3}),
    "from 0, untold": ("", lambda a: {"p": a.page(first=0), "has_more": a.more}),
    "from 0, two pages": ("", lambda a: a.page(first=0, size=20)),
    "from the middle": ("?page=2", counted),
    "X-WP-TotalPages": ("", lambda a: (a.page(), {"X-WP-TotalPages": 3})),
    "Content-Range": ("", lambda a: (a.offset("offset"), {"Content-Range": "items 0-9/25"})),
    "skip": ("", lambda a: {"p": a.offset("skip"), "total": 25, "skip": a.start, "limit": 10}),
    "start by trial": ("?limit=10", lambda a: a.offset("start")),
    "capped limit": ("?limit=50&offset=0", lambda a: a.offset("offset")),
    "page[size]": ("?page[size]=10", lambda a: {"data": a.page("page[number]")}),
    "notice at the end": ("?page=1", lambda a: a.page() or {"message": "No more products"}),
    "offset token": ("", lambda a: {"records": a.cursor("offset"), "offset": a.token}),
    "round size": ("", until_404),
    "CSV": ("?page=1", lambda a: as_csv(a.page(size=8))),
    "token": ("", with_cursor),
    "XML cursor": (
        "",
        lambda a: as_xml(a.cursor("after"), f"<next_cursor>{a.token}</next_cursor>"),
    ),
    "endCursor": (
        "",
        lambda a: {
            "data": {
                "products": {
                    "edges": [{"node": each} for each in a.cursor("after")],
                    "pageInfo": {"endCursor": f"0/={a.end}", "hasNextPage": a.more},
                }
            }
        },
    ),
    "header cursor": ("", lambda a: (a.cursor("cursor"), {"X-Next-Cursor": a.token or ""})),
    "starting_after": ("", lambda a: {"data": a.after_id("starting_after"), "has_more": a.more}),
    "since_id": ("?since_id=0", lambda a: {"products": a.after_id("since_id")}),
}


@pytest.fixture
def collect(site_at, database, tmp_path):
    """Collects a site, and gives how many records its documents have, and its warnings."""

    def collected(query="", **settings):
        found = site_at(f"/shop{query}", **settings).collect()
        counts = [count_page(DocumentCache(database, tmp_path).document(f)) for f in found.fetches]
        records = sum(count.elements[counts[0].records] for count in counts)
        assert bool(found.gaps) == bool(found.warnings)
        return records, found.warnings

    return collected


@pytest.mark.parametrize(("query", "style"), STYLES.values(), ids=STYLES)
def test_every_record_is_read_once(collect, server, query, style):
    Api(server, style)
    assert collect(query) == (25, [])


@pytest.mark.parametrize("query", ["", "?page=1", "?limit=10&offset=0"])
def test_server_that_ignores_the_parameter(collect, server, query):
    Api(server, lambda a: [each | {"at": len(server.requests)} for each in a.at(0)])
    assert collect(query) == (10, [])


def test_short_link_to_a_paged_feed(collect, server):
    Api(server, bare)["/shop-feed"] = redirect("/shop?page=1")
    assert collect("-feed") == (25, [])


def test_fields_of_a_product_are_not_paging(collect, server):
    own = {"next": "/shop?page=2", "total": 40, "count": 90, "has_more": True}
    server.pages["/shop"] = json.dumps({"data": [product(1) | own]}).encode()
    assert (collect(), asked(server)) == ((1, []), ["/shop"])


def test_feed_that_has_more_out_of_reach_is_incomplete(collect, server):
    Api(server, lambda a: {"p": a.cursor("unheard_of"), "next_cursor": a.token})
    records, [warning] = collect()
    assert (records, "says that it has more" in warning) == (10, True)


def test_page_limit_is_told_and_no_crawl_takes_one_page(collect, server):
    Api(server, bare)
    records, [warning] = collect(crawl={"max_pages": 2, "max_depth": 0})
    assert (records, "limit of 2 pages" in warning) == (20, True)
    assert collect(name="one", crawl={"mode": Mode.NEVER}) == (10, [])


@pytest.mark.parametrize(
    ("style", "failure"),
    [
        (bare, answer(404)),
        (counted, answer(200, b'{"products": []}')),
        (with_cursor, answer(200, b'{"items": [{"id": 11, "price": "1')),
    ],
)
def test_failed_page_removes_nothing(shops, style, failure):
    api = Api(shops.server, style)
    shops.add()
    assert shops.gather().tally.added == 25
    api.failing[10], api.epoch = failure, 1
    api.products.insert(0, product(99))
    run = shops.gather()
    assert (run.tally.removed, len(shops.prices()), bool(run.report.incomplete)) == (0, 26, True)
    del api.failing[10], api.products[-7:]
    run = shops.gather()
    assert (run.tally.removed, run.report.warnings) == (7, [])


def test_new_cursors_make_no_new_documents_and_304_hides_nothing(shops):
    api = Api(shops.server, with_cursor)
    shops.add()
    shops.gather()
    api.epoch, api.products[-1]["price"] = 1, "13.00"
    run = shops.gather()
    assert (str(run.tally), run.report.warnings) == ("1 changed, 24 unchanged", [])
    assert [f.address.partition("/shop")[2] for f in run_fetches(shops.database, run)] == [
        "",
        "#page=2",
        "#page=3",
    ]
    api.products[-2]["price"] = "13.00"
    assert str(shops.gather().tally) == "1 changed, 24 unchanged"


def test_304_of_the_last_page_hides_no_new_link_header(site_at, server):
    def second(handler):
        links = {"Link": "</3>; rel=next"} if "/3" in server.pages else {}
        fresh = (200, stock("2"), {"ETag": '"2"'} | links)
        handler.answer(*(304,) if handler.headers["If-None-Match"] else fresh)

    server.pages |= {"/1": answer(200, stock("1"), {"Link": "</2>; rel=next"}), "/2": second}
    site = site_at("/1")
    site.collect()
    server.pages["/3"] = stock("3")
    assert site.paths() == ["/1", "/2", "/3"]


def test_next_page_gets_no_key_and_no_visit_that_it_may_not(collect, server, other_server):
    Api(server, linked)["/robots.txt"] = b"User-agent: *\nDisallow: /*page=2"
    assert "robots.txt" in collect()[1][0]
    Api(server, lambda a: {"p": a.at(0), "next": other_server.url("/2")})
    _, [warning] = collect("?key=s3cr3t-K3y", name="other", crawl={"scope": CrawlExtent.DOMAIN})
    assert ("key" in warning, other_server.requests) == (False, [])


def test_product_that_a_deletion_shifts_out_of_sight_is_kept(shops):
    def shifting(a):
        if a.query.get("page") == "2" and a.epoch:
            a.epoch, a.products = 0, a.products[1:]
        return counted(a)

    api = Api(shops.server, shifting)
    shops.add()
    shops.gather()
    api.epoch = 1
    run = shops.gather()
    assert (run.tally.removed, "changed meanwhile" in run.report.incomplete[0]) == (0, True)
    run = shops.gather()
    assert (run.tally.removed, run.report.incomplete, len(shops.prices())) == (1, [], 24)


def test_preview_counts_every_page(database, server):
    Api(server, bare)
    found = preview_source(database, server.url("/shop"), SiteSettings())
    assert (found.products, len(found.pages), found.fault) == (25, 3, None)
