"""Collects a site's documents by listing or crawling them, and stores each."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.archives import skipped_members
from dtd.reading.documents import skipped_message
from gatherer.fetch.client import Client
from gatherer.fetch.context import FetchContext
from gatherer.fetch.request import FetchRequest
from gatherer.sources.pagination.totals import MAX_RECOUNTED_BYTES, shortfalls_of_files
from gatherer.sources.result import Collected, Gap
from gatherer.store.documents.fetches import DocumentRole, FetchedDocument, have_same_content
from mapper.convert.detection import detect_format
from mapper.convert.feed_files import FEED_FILES
from mapper.convert.formats import Format

_FEED_SUFFIXES = (".xml", ".xml.gz", ".rss", ".atom", ".zip", ".csv", ".tsv", ".json", ".jsonl")


def collect(context: FetchContext) -> Collected:
    """The site's current documents, in a stable order. Raises GathererError to fail the run."""
    with Client.for_run(context) as client:
        if client.transport.follows_links:
            from gatherer.sources.web_collector import crawl_site

            collected = crawl_site(client, context)
        else:
            collected = _collect_listed(client, context)
    archives = (f for f in collected.fetches if f.is_data and context.copies.is_zip(f))
    packed = map(context.copies.document, archives)
    if names := [name for each in packed for name in skipped_members(each, FEED_FILES)]:
        warning = skipped_message(names, FEED_FILES)
        return replace(collected, warnings=[*collected.warnings, warning])
    return collected


def _collect_listed(client: Client, context: FetchContext) -> Collected:
    def show_size(size: int) -> None:
        context.show(f"Copying: {limits.format_size(size)}")

    listing, fetches = client.transport.list_documents(), []
    for address in listing.addresses:
        with client.fetch(FetchRequest(address, progress=show_size)) as response:
            fetch = response.store(DocumentRole.DATA)
        is_page = not listing.expects_feed and _is_page(fetch, context)
        fetches.append(replace(fetch, role=DocumentRole.PAGE) if is_page else fetch)
    gaps = list(_short_files(fetches, context))
    warnings = [*listing.warnings, *(gap.cause for gap in gaps if gap.cause)]
    return Collected(fetches, warnings, gaps=gaps)


def is_named_as_feed(address: str) -> bool:
    """Whether a file's name says that HTML in it is an error, and not a page to read."""
    return address.lower().endswith(_FEED_SUFFIXES)


def _is_page(fetch: FetchedDocument, context: FetchContext) -> bool:
    """Whether a file is HTML, and its name does not say that it should be a feed."""
    with suppress(DocumentError):
        is_feed = is_named_as_feed(fetch.address)
        return not is_feed and detect_format(context.copies.document(fetch)).format is Format.HTML
    return False


def _short_files(fetches: list[FetchedDocument], context: FetchContext) -> Iterator[Gap]:
    """Files have no next page, so those that together fall short of their total are a gap."""
    feeds = [fetch for fetch in fetches if fetch.is_data]
    is_large = sum(fetch.size for fetch in feeds) > MAX_RECOUNTED_BYTES
    if is_large and not context.partial and have_same_content(fetches, context.previous):
        return
    earlier = frozenset(context.previous_by_address) | context.partial
    gone = earlier - {fetch.address for fetch in fetches}
    for names, shortfall in shortfalls_of_files(map(context.copies.document, feeds)):
        yield Gap(f"{names[0]}: {shortfall}", gone.union(names), in_feed=True)
