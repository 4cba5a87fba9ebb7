"""Finds out whether the sitemaps of a shop with an empty start page make a browser needless."""

from contextlib import suppress
from itertools import islice

from dtd.errors import DocumentError
from gatherer.fetch.client import Client
from gatherer.fetch.request import FetchRequest
from gatherer.fetch.urls import normalise_url, origin_of
from gatherer.sources.crawl.classify import page_of
from gatherer.sources.crawl.frontier import CrawlScope
from gatherer.sources.crawl.links import sitemap_links
from gatherer.store.fetching.links import Link, LinkKind
from mapper.convert.detection import detect_format
from mapper.convert.formats import Format
from mapper.html.page import MAX_PAGE_BYTES

_MAX_REQUESTS = 6


def sample_sitemaps(client: Client, start: str) -> tuple[list[Link], bool]:
    """The site's sitemaps, and whether their pages give products without a browser."""
    from mapper.shops.page_products import page_products
    from mapper.shops.state.shells import needs_rendering

    origin = origin_of(start)
    named = filter(
        None, (normalise_url(each, start) for each in client.http.robots.sitemaps(origin))
    )
    roots = list(dict.fromkeys(named)) or [f"{origin}/sitemap.xml"]
    scope = CrawlScope(client.config.settings.crawl, start)
    waiting, has_sitemap = [Link(each, LinkKind.SITEMAP) for each in roots], False
    found = list(waiting)
    for _ in range(_MAX_REQUESTS):
        if not (waiting := [link for link in waiting if not scope.skip_reason(link)]):
            break
        link = waiting.pop(0)
        with suppress(DocumentError):
            download, document = client.read(FetchRequest(link.target, max_bytes=MAX_PAGE_BYTES))
            kind = detect_format(document).format
            if kind is Format.SITEMAP:
                has_sitemap = True
                listed = sitemap_links(document, download.hints.base, client.cancel.progress)
                # Products' addresses tend to say so, and to be the longest.
                ranked = sorted(islice(listed, 1000), key=_product_likeness, reverse=True)
                waiting = ranked[:2] + waiting
            elif kind is Format.HTML and link.kind is LinkKind.LISTED:
                page = page_of(document)
                if not needs_rendering(page) and page_products(page):
                    return found, True
    return found if has_sitemap else [], False


def _product_likeness(link: Link) -> tuple[bool, int]:
    return "produ" in link.target.lower(), len(link.target)
