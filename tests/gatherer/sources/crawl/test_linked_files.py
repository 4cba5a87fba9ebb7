"""CSV and JSON files that a site links to."""

import json

from gatherer.admin.previews import preview_source
from gatherer.config.site_settings import SiteSettings
from tests.gatherer.servers import asked, html
from tests.gatherer.sources.pagination.apis import as_csv, as_xml, product

LAMPS, MORE = list(map(product, range(1, 4))), list(map(product, range(4, 7)))


def test_home_page_gives_its_feeds_and_no_other_data(site_at, server, database):
    head = (
        '<link rel=manifest href="/app.json"><link rel="https://api.w.org/" href="/wp-json/">'
        '<link rel=alternate type="application/json+oembed" href="/oembed?url=a">'
    )
    files = {
        "/a.csv": as_csv(LAMPS),
        "/api": json.dumps({"products": MORE}),
        "/m.csv": "size,chest,waist\nS,88,72\nM,96,80\n",
        "/status": '{"error": "no session"}',
        "/lamp": html("/lamp/1.json", "/manuals/4.csv").decode(),
    }
    server.pages |= {path: text.encode() for path, text in files.items()}
    server.pages["/"] = html(*files, "/size-chart.csv", "/shipping.csv", "/i18n/de.json", head=head)
    site = site_at("/")
    assert (site.paths(), site.collected.warnings) == (["/a.csv", "/api"], [])
    assert sorted(asked(server)) == sorted(["/", *files])
    assert preview_source(database, server.url("/"), SiteSettings()).products == 6


def test_feed_in_several_formats_is_read_once(site_at, server):
    server.pages |= {"/f.xml": as_xml(LAMPS).encode(), "/g.json": json.dumps(LAMPS).encode()}
    server.pages["/"] = html("/g.json", "/f.csv", "/f.xml")
    assert (site_at("/").paths(), "/f.csv" in asked(server)) == (["/f.xml"], False)


def test_index_in_a_table_is_crawled(site_at, server):
    rows = "".join(f'<tr><td><a href="{n}.csv">{n}.csv</a><td>{n}K<td>2026-01-0{n}' for n in "123")
    head = "<html><title>Index of /d</title><table><tr><th>Name<th>Size<th>Date"
    server.pages |= {f"/d/{n}.csv": as_csv([product(n), product(n * 2)]).encode() for n in "123"}
    server.pages["/d/"] = (head + rows).encode()
    assert len(site_at("/d/").paths()) == 3


def test_folder_gives_files_that_have_no_prices_too(site_at, server):
    server.pages |= {"/d/": html("sub/", title="Index of /d"), "/d/sub/": html("a.csv")}
    server.pages["/d/sub/a.csv"] = b"day,rain\nMon,3\nTue,0\n"
    assert site_at("/d/").paths() == ["/d/sub/a.csv"]
