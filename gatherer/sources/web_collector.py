"""Collects a web site's documents: a feed with its pages, a crawl, or a shop's API."""

from contextlib import closing
from dataclasses import replace
from functools import partial

from dtd.reading.documents import Document
from gatherer.errors import GathererError
from gatherer.fetch.client import Client
from gatherer.fetch.context import FetchContext
from gatherer.sources.crawl.checkpoints import CrawlCheckpoints
from gatherer.sources.crawl.crawler import Crawler
from gatherer.sources.crawl.feed_pages import FeedPages
from gatherer.sources.crawl.frontier import FrontierEntry
from gatherer.sources.crawl.result import crawl_result
from gatherer.sources.crawl.visitor import SiteVisitor
from gatherer.sources.crawl.visits import VisitResult
from gatherer.sources.platforms.shop_collector import Diversion, ShopCollector
from gatherer.sources.result import Collected
from gatherer.store.documents.fetches import DocumentRole


def crawl_site(client: Client, context: FetchContext) -> Collected:
    """Crawl from the site's address, or read the catalogue API of a shop that is there."""
    return ShopCollector(client, context, partial(_crawl, client)).collect()


def _crawl(
    client: Client,
    context: FetchContext,
    start: str,
    divert: Diversion,
    *,
    ends_empty: bool = False,
) -> Collected:
    known = {f.address: f for f in context.previous if f.role is not DocumentRole.SCHEMA}
    if next(iter(known), None) != start:
        known = {}  # The site has been given another address.
    checkpoints = CrawlCheckpoints(context)
    roles = {address: fetch.role for address, fetch in known.items()}
    visit = SiteVisitor(context, client, checkpoints, known)
    listings = visit.listings
    crawler = Crawler(start, context.site.settings, roles, listings.product_pages)

    def document_of(address: str, page: VisitResult) -> Document:
        return context.copies.document(page.fetch or context.previous_by_address[address])

    feeds = FeedPages(crawler, document_of, context, ends_empty=ends_empty)
    if instead := divert(first := visit(FrontierEntry(start))):
        return instead
    with closing(checkpoints):
        crawler.run(
            lambda entry: first if entry.is_start else visit(entry),
            client.cancel,
            feeds.follow,
            listings.verify,
        )
    try:
        collected = crawl_result(crawler, context, [*feeds.gaps(), *visit.gaps()])
    except GathererError:
        checkpoints.discard()
        raise
    notes = [*collected.notes, *visit.notes()]
    if checkpoints.resumed:
        notes.append(f"Pages taken over from an interrupted run: {checkpoints.resumed:,}.")
    return replace(collected, notes=notes, warnings=[*collected.warnings, *visit.warnings()])
