import gzip
import threading

import pytest

from gatherer.config.site_settings import CrawlExtent, Mode
from gatherer.store.documents.fetches import DocumentRole
from tests.gatherer.servers import answer, asked, html, redirect, sitemap, stock


def test_xml_is_found_by_content_through_pages_frames_and_feed_links(site_at, server):
    head = '<base href="/shop/"><link rel=alternate type="application/rss+xml" href="rss">'
    server.pages |= {
        "/": html("list", "/logo.png", "/icon", "/schema", "mailto:a@b", head=head),
        "/shop/list": b'<html><frameset><frame src="/inner"></frameset></html>',
        "/inner": html("/export"),
        "/export": answer(200, gzip.compress(stock("a")), {"Content-Type": "text/html"}),
        "/shop/rss": stock("b"),
        "/icon": b'<svg xmlns="http://www.w3.org/2000/svg"/>',
        "/schema": b'<x:schema xmlns:x="http://www.w3.org/2001/XMLSchema"/>',
    }
    site = site_at("/")
    assert site.paths() == ["/export", "/shop/rss"]
    assert site.collected.warnings == []
    assert "/logo.png" not in asked(server)
    assert site.paths(DocumentRole.PAGE) == ["/", "/inner", "/shop/list"]


def test_other_files_are_not_downloaded_whole(site_at, server):
    def film(handler):
        handler.answer(200, b"%PDF-" + bytes(100_000), {"Content-Length": 1 << 30})
        server.release.wait(60)

    server.pages |= {"/": html("/manual", "/a.xml"), "/manual": film, "/a.xml": stock("a")}
    collected = site_at("/", http={"deadline_seconds": 5}).collect()
    assert (len(collected.fetches), collected.warnings) == (2, [])


def test_robots_txt_leads_through_sitemaps_which_add_no_depth(site_at, server):
    url = server.url
    server.pages |= {
        "/robots.txt": f"User-agent: *\nDisallow: /x\nSitemap: {url('/index')}".encode(),
        "/index": sitemap(url("/1.gz"), url("/2.txt"), root="sitemapindex", entry="sitemap"),
        "/1.gz": gzip.compress(sitemap(url("/a.xml"), url("/x.xml"), "http://away.test/c.xml")),
        "/2.txt": f"{url('/b.xml')}\n".encode(),
        "/a.xml": stock("a"),
        "/b.xml": stock("b"),
    }
    site = site_at("/robots.txt", crawl={"max_depth": 1})
    assert site.paths() == ["/a.xml", "/b.xml"]
    paths = [path for path, _ in server.requests]
    assert (paths.count("/robots.txt"), "/x.xml" in paths) == (1, False)
    assert site.paths(DocumentRole.INDEX) == ["/robots.txt", "/1.gz", "/2.txt", "/index"]


@pytest.mark.long
def test_largest_sitemap_is_read_and_its_feeds_go_first(site_at, server):
    pages = (server.url(f"/p/{number}") for number in range(49_999))
    server.pages |= {"/sitemap.xml": sitemap(*pages, server.url("/z.xml")), "/z.xml": stock("z")}
    site = site_at("/sitemap.xml", crawl={"max_pages": 3})
    assert site.paths() == ["/z.xml"]
    assert asked(server) == ["/sitemap.xml", "/z.xml", "/p/0"]
    assert "limit of 3 pages" in site.collected.warnings[0]


def test_next_pages_come_in_their_own_order_whatever_the_depth_and_include(site_at, server):
    def second(handler):
        fresh = handler.headers["If-None-Match"]
        links = {"ETag": '"1"', "Link": '</f>; rel="first", </a?p=3>; rel="next"'}
        handler.answer(*((304,) if fresh else (200, stock("2"), links)))

    server.pages |= {"/f": stock("1", "/z"), "/z": second, "/a?p=3": stock("3", "/f")}
    site = site_at("/f", crawl={"max_depth": 0, "include": ("*.xml",)})
    assert site.paths() == site.paths() == ["/f", "/z", "/a?p=3"]
    assert [visit.status for visit in site.visits()[1:]] == [304] * 3
    site.change(mode=Mode.NEVER)
    assert site.paths() == ["/f"]


def test_last_page_that_repeats_for_ever_ends_the_feed(site_at, server):
    for number in range(50):
        server.pages[f"/f?p={number}"] = answer(
            200, stock(min(number, 1) + 1), {"Link": f"<?p={number + 1}>; rel=next"}
        )
    assert site_at("/f?p=0").paths() == ["/f?p=0", "/f?p=1"]
    assert len(asked(server)) < 10


def test_next_page_out_of_scope_is_a_warning(site_at, server):
    server.pages["/f"] = stock("1", "http://away.test/2")
    assert "outside the crawl's scope" in site_at("/f").collect().warnings[0]


def test_scope_patterns_and_depth(site_at, server, other_server):
    def found(**crawl):
        site.change(**crawl)
        return site.paths()

    links = "a.xml", "old/b.xml", "/c.xml?v=1", "export", "deep", other_server.url("/e.xml")
    server.pages |= {"/s/": html(*links), "/s/deep": html("d.xml")}
    feeds = ["/c.xml?v=1", "/s/a.xml", "/s/d.xml", "/s/export", "/s/old/b.xml"]
    server.pages |= {path: stock(path[1:4]) for path in feeds}
    site = site_at("/s/")
    assert found(max_depth=1) == [path for path in feeds if path != "/s/d.xml"]
    assert found() == feeds
    assert found(scope=CrawlExtent.FOLDER) == feeds[1:]
    assert found(include=("*.xml",), exclude=("/old/",)) == feeds[:3]
    assert found(exclude=("*.xml",)) == ["/s/export"]
    assert other_server.requests == []


def test_scope_follows_the_start_to_where_it_redirects(site_at, server, other_server):
    server.pages["/"] = redirect(other_server.url("/home/"))
    other_server.pages |= {"/home/": html("a.xml", "./"), "/home/a.xml": stock("a")}
    site = site_at("/")
    site.also_typed = [other_server.url("/")]
    assert site.paths() == ["/home/a.xml"]
    assert asked(other_server) == ["/home/", "/home/a.xml"]


def test_nofollow_is_honoured(site_at, server):
    marked = b'<a rel=nofollow href="/cart">x</a><a rel=nofollow href="/a.xml">x</a>'
    server.pages |= {
        "/": html("/meta", "/header") + marked,
        "/meta": html("/b.xml", head='<meta name=ROBOTS content="noindex, NOFOLLOW">'),
        "/header": answer(200, html("/c.xml"), {"X-Robots-Tag": "nofollow"}),
        "/a.xml": stock("a"),
    }
    site_at("/").collect()
    assert asked(server) == ["/", "/a.xml", "/meta", "/header"]


def test_traps_end_and_the_same_content_is_loaded_once(site_at, server):
    spellings = "a.xml#top", "./a.xml?utm_source=x", "a.xml?PHPSESSID=1", "x/../%61.xml"
    server.pages |= {"/" + "loop/" * depth: html("loop/") for depth in range(1, 30)}
    server.pages |= {"/": html(*spellings, "b.xml", "loop/"), "/a.xml": stock("a")}
    server.pages["/b.xml"] = stock("a")
    assert site_at("/", crawl={"max_depth": 100}).paths() == ["/a.xml"]
    assert asked(server) == ["/", "/a.xml", "/b.xml", *("/" + "loop/" * n for n in (1, 2, 3))]


def test_order_depends_neither_on_links_nor_on_timing(site_at, server, other_server):
    links = ["/f10.xml", "/f9.xml", other_server.url("/g.xml")]
    server.pages |= {"/": html(*links), "/f9.xml": stock("a"), "/f10.xml": stock("b")}
    other_server.pages["/g.xml"] = stock("c")
    site = site_at("/", crawl={"scope": CrawlExtent.DOMAIN})
    site.also_typed = [other_server.url("/")]
    first = site.paths()
    assert "/g.xml" in first
    assert first.index("/f9.xml") < first.index("/f10.xml")
    server.pages["/"] = html(*reversed(links))
    assert site.paths() == first
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("crawl")]


def test_page_where_a_feed_should_be_starts_no_crawl(site_at, server):
    closed = html("/a.xml", title="Back soon")
    server.pages |= {"/f": stock("f"), "/feed.xml": closed, "/a.xml": stock("a")}
    site = site_at("/f")
    site.collect()
    server.pages["/f"] = closed
    for each in (site, site_at("/feed.xml", name="new")):
        assert each.failure().endswith('an HTML page titled "Back soon", not a feed.')
    assert "/a.xml" not in asked(server)
    site.change(mode=Mode.ALWAYS)
    assert site.paths() == ["/a.xml"]


def test_mode_never_takes_a_sitemap_as_data_and_refuses_a_page(site_at, server):
    server.pages["/f"] = sitemap(server.url("/a.xml"))
    site = site_at("/f", crawl={"mode": Mode.NEVER})
    assert site.paths() == ["/f"]
    server.pages["/f"] = html("/a.xml")
    assert "HTML page" in site.failure()


def test_crawl_that_finds_no_xml_says_what_it_found(site_at, server):
    server.pages |= {"/": html("/about", "http://cdn.test/a.xml"), "/about": html()}
    assert site_at("/").collect().no_xml == (
        f'{server.url("/")}: this is an HTML page titled "Shop", not a feed, and the crawl '
        "from it found no feed in 2 HTML pages. http://cdn.test/a.xml is outside the crawl's scope."
    )
