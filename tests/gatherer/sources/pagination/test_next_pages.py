"""Lists in pages, and the limits that cut a crawl short."""

import pytest

from gatherer.admin.health import health_of
from gatherer.admin.sites import save_site
from gatherer.config.site_settings import CrawlSettings, SiteSettings
from gatherer.store.documents.fetches import DocumentRole
from tests.gatherer.servers import answer, html
from tests.gatherer.shop_pages import hours_unconfirmed, linking, list_page


def lists(pages, count=12, first=0, link='<a href="/list/{}">Next</a>'):
    for page in range(1, count + 1):
        extra = link.format(page + 1) if page < count else ""
        pages[f"/list/{page}"] = list_page([first + 2 * page, first + 2 * page + 1], extra)


@pytest.mark.parametrize(
    "link",
    [
        '<a href="/list/{}">Next ›</a>',
        '<a href="/list/{}">Nächste Seite</a>',
        '<a href="/list/{}">次へ</a>',
        '<a href="/list/{}">»</a>',
        '<a href="/list/{0}">{0}</a>',
        '<a href="/list/{}" aria-label="Page suivante"><svg/></a>',
        '<li class="pager-next"><a href="/list/{}"><i></i></a>',
    ],
)
def test_paging_uses_no_depth(site_at, server, link):
    lists(server.pages, link=link)
    site = site_at("/list/1")
    assert (len(site.paths(DocumentRole.PAGE)), site.collected.warnings) == (12, [])


def test_page_number_in_the_address_is_enough(site_at, server):
    server.pages |= {f"/c?page={n}": html(f"/c?page={min(n + 1, 9)}") for n in range(1, 10)}
    assert len(site_at("/c?page=1").paths(DocumentRole.PAGE)) == 9


@pytest.mark.long
def test_endless_calendar_ends_and_a_long_list_does_not(site_at, server):
    for month in range(200):
        server.pages[f"/month/{month}"] = (
            f'<html><h1>Month {month}</h1><a href="/month/{month + 1}">Next</a>'.encode()
        )
    lists(server.pages, 40)
    server.pages["/"] = linking("/month/0", "/list/1")
    site = site_at("/")
    paths = site.paths(DocumentRole.PAGE)
    assert ("/list/40" in paths, "/month/30" in paths) == (True, False)
    assert ("seem endless" in site.collected.warnings[0], site.collected.gaps) == (True, [])


def test_depth_limit_is_told(shops):
    shops.add(crawl=CrawlSettings(max_depth=1))
    shops.server.pages |= {"/a": list_page([1, 2], '<a href="/b">Chairs</a>'), "/b": list_page([3])}
    run = shops.gather(linking("/a"))
    assert "depth limit of 1 link" in run.report.incomplete[0] in run.report.warnings[0]
    assert health_of(shops.database, shops.site()).needs_attention


def test_product_that_may_have_moved_past_the_limit_is_kept_until_all_is_read(shops, clock):
    def limit(pages):
        site = shops.site()
        save_site(
            shops.database, site, site.source, SiteSettings(crawl=CrawlSettings(max_pages=pages))
        )

    shops.add(crawl=CrawlSettings(max_pages=4))
    lists(shops.server.pages, 5)
    assert shops.gather(linking("/list/1")).tally.added == 6
    lists(shops.server.pages, 5, first=-1)
    clock.advance(hours=4)
    run = shops.gather()
    assert (run.tally.removed, run.report.spared) == (0, 1)
    assert {name for name, hours in hours_unconfirmed(shops).items() if hours} == {"L7"}
    limit(100)
    assert shops.gather().report.incomplete == []
    assert hours_unconfirmed(shops) == {f"L{number}": 0 for number in range(1, 11)}


def test_product_is_kept_if_a_new_page_of_its_list_fails(shops):
    pages = shops.server.pages
    shops.gather(list_page([1, 2, 3]))
    pages["/more"] = answer(503)
    assert shops.gather(list_page([0, 1, 2], '<a href="/more">Next</a>')).tally.removed == 0
    pages["/more"] = answer(404)
    assert shops.gather().tally.removed == 1
