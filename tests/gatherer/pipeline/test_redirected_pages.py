"""A page's relative links and pictures start from where its redirects ended."""

import pytest

from gatherer.admin import extractors
from gatherer.admin.previews import preview_source
from gatherer.admin.stored_pages import StoredPages
from gatherer.config.site_settings import SiteSettings
from gatherer.store.runs import RunStatus
from gatherer.store.tables.core import fetches
from gatherer.store.tables.fetching import page_readings, visits
from tests.gatherer.pipeline.test_corrected_ids import whole
from tests.gatherer.servers import redirect
from tests.mapper.extractors.teaching import taught

NAMES = "Steel kettle", "Iron pan", "Enamel mug", "Oak board"


def listing(link="item-{}.html", euros=10):
    tiles = (
        f'<li class=product><a href="{link.format(n)}"><img src="img/{n}.jpg"><h3>{name}</h3></a>'
        f"<b class=price>€{euros + n}.00</b>"
        for n, name in enumerate(NAMES)
    )
    return f"<!doctype html><h1>Kitchen</h1><ul>{''.join(tiles)}</ul>"


def gather_at(shops, path, html):
    shops.server.pages[path] = html.encode()
    return shops.gather(redirect(path))


def teach(shops, html, link):
    examples = [
        {"title": name, "price": f"€1{n}.00", "url": link.format(n), "image": f"img/{n}.jpg"}
        for n, name in enumerate(NAMES[:2])
    ]
    extractors.save(shops.database, "tiles", taught(html, examples, "list"), None)
    extractors.use(shops.database, shops.site(), "tiles")
    shops.settle()


def forget_redirects(shops):
    """Leave the pages as an older release stored them."""
    with shops.database.writing() as connection:
        connection.execute(fetches.update().values(final_url=None))


def links(shops):
    return {row["title"]: (row["url"], *row["images"]) for row in shops.products()}


def links_under(shops, folder, link="item-{}.html"):
    base = shops.server.url(folder)
    return {name: (base + link.format(n), f"{base}img/{n}.jpg") for n, name in enumerate(NAMES)}


def test_products_are_read_and_read_again_without_the_request_log(shops):
    gather_at(shops, "/en/list/", listing())
    assert links(shops) == links_under(shops, "/en/list/")
    assert shops.gather().status is RunStatus.UNCHANGED
    with shops.database.writing() as connection:
        connection.execute(visits.delete())
        connection.execute(page_readings.delete())
    shops.queue_remap()
    shops.settle()
    assert links(shops) == links_under(shops, "/en/list/")
    shown = StoredPages(shops.database, shops.site()).analysis(shops.server.url("/shop")).products
    assert {each.title: (each.url, *each.images) for each in shown} == links(shops)


@pytest.mark.parametrize(
    ("link", "is_taught", "euros"),
    [("item-{}.html", False, 10), ("?item={}", False, 11), ("?item={}", True, 11)],
)
def test_products_keep_their_keys_when_their_links_are_corrected(shops, link, is_taught, euros):
    gather_at(shops, "/en/list/", listing(link))
    forget_redirects(shops)
    if is_taught:
        teach(shops, listing(link), link)
    else:
        shops.queue_remap()
        shops.settle()
    assert "/en/list/" not in str(links(shops))
    keys = {row["title"]: row["key"] for row in shops.products()}
    run = gather_at(shops, "/en/list/", listing(link, euros))
    assert (run.status, str(run.tally)) == (RunStatus.PUBLISHED, "4 changed")
    assert links(shops) == links_under(shops, "/en/list/", link)
    assert {row["title"]: row["key"] for row in shops.products()} == keys


def test_rows_of_an_extractor_follow_a_redirect_that_moves(shops):
    cards = (
        f'<div><a href="film-{n}">Film {n}</a><span>Room {n % 2}</span></div>' for n in range(12)
    )
    html = f"<!doctype html><h1>Films</h1>{''.join(cards)}"
    gather_at(shops, "/spring/", html)
    examples = [{"page": f"film-{n}", "room": f"Room {n}"} for n in range(2)]
    extractors.save(shops.database, "films", taught(html, examples, "list"), None)
    extractors.use(shops.database, shops.site(), "films")
    shops.settle()
    run = gather_at(shops, "/summer/", html)
    assert run.status is RunStatus.PUBLISHED and "12 added, 12 removed" in run.report.tables


def test_frame_is_found_beside_the_page_that_was_served(shops):
    rows = "".join(f"<tr><td>Island {c}<td>{8 + n}:15" for n, c in enumerate("ABC"))
    shops.server.pages["/en/times.html"] = f"<html><table><tr><th>To<th>At{rows}</table>".encode()
    run = gather_at(shops, "/en/", '<html><h1>Ferries</h1><iframe src="times.html"></iframe>')
    assert run.report.tables == "rows of 2 tables: 4 added"  # The heading is one.


def test_preview_has_the_links_that_a_run_would(shops):
    shops.server.pages |= {"/old": redirect("/en/list/"), "/en/list/": listing().encode()}
    preview = preview_source(shops.database, shops.server.url("/old"), SiteSettings())
    assert shops.server.url("/en/list/item-0.html") in repr(preview)


def test_tiles_join_their_own_pages_once_their_links_are_corrected(shops):
    for n, name in enumerate(NAMES):
        shops.server.pages[f"/en/list/item-{n}.html"] = whole(name, f"K-{n}00", 10 + n)
    gather_at(shops, "/en/list/", listing())
    before = {row["key"]: row["url"] for row in shops.products()}
    forget_redirects(shops)
    shops.queue_remap()
    shops.settle()
    assert shops.gather().status is RunStatus.PUBLISHED
    assert {row["key"]: row["url"] for row in shops.products()} == before and len(before) == 4
