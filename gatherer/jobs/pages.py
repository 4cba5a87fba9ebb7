"""A run's HTML pages: the records that they join the XML flow as, and which of them are watched."""

from collections.abc import Iterator
from dataclasses import replace

from dtd.reading.documents import Document
from gatherer.collect.bounds import Bounds
from gatherer.collect.errand import Collected
from gatherer.collect.examining import page_of
from gatherer.collect.page_links import page_links
from gatherer.errors import GathererError
from gatherer.jobs.site_run import SiteRun
from gatherer.store.documents import Fetch, Role
from gatherer.store.links import LinkKind
from gatherer.store.sites import Kind
from mapper.pages.page import Page
from mapper.pages.records import site_records
from mapper.pages.shells import is_shell, shell_error
from mapper.products.documents import learn_feed, unpacked
from mapper.products.matching.suggesting import suggest_mapping
from mapper.tables.of_pages import page_tables

_LEAST_TEXT = 200
_LEAST_PARTS = 6


def add_records(run: SiteRun, collected: Collected) -> None:
    """Add the pages' products as XML documents, unless the site has them in a feed."""
    feeds = [fetch for fetch in collected.fetches if fetch.role is Role.DATA]
    if feeds and not run.extractor and (run.sells_in_feeds or _hold_products(run, feeds)):
        return
    pages = {fetch.address: fetch for fetch in _included(run, collected.fetches)}
    for document in _records(run, list(pages.values())):
        with run.copies.new_file() as path:
            path.write_bytes(b"".join(document.chunks()))
            blob_id, size = run.copies.keep(path)
        made = Fetch(document.name, blob_id, size, role=Role.RECORDS)
        collected.fetches.append(replace(made, confirmed_at=pages[document.name].confirmed_at))
    if not feeds and collected.fetches[-1].role is not Role.RECORDS:
        _check_worth_keeping(run, collected)


def watched_pages(run: SiteRun, fetches: list[Fetch]) -> Iterator[Page]:
    """The start page and its frames; or the included pages; or else, as with an agent, all."""
    pages = {fetch.address: fetch for fetch in fetches if fetch.role is Role.PAGE}
    start = str(run.site.source)
    options, on_the_web = run.site.options, run.site.source.kind is Kind.URL
    if options.crawl.include or options.agent or not on_the_web or start not in pages:
        yield from _read(run, _included(run, fetches), "Reading tables")
        return
    waiting = [pages.pop(start)]
    while waiting:
        yield (page := page_of(run.copies.document(waiting.pop(0))))
        frames = (link for link in page_links(page, page.name) if link.kind is LinkKind.FRAME)
        waiting += [pages.pop(link.target) for link in frames if link.target in pages]


def _included(run: SiteRun, fetches: list[Fetch]) -> list[Fetch]:
    bounds, on_the_web = Bounds(run.site.options.crawl), run.site.source.kind is Kind.URL
    pages = (fetch for fetch in fetches if fetch.role is Role.PAGE)
    return [fetch for fetch in pages if not on_the_web or bounds.includes(fetch.address)]


def _read(run: SiteRun, fetches: list[Fetch], action: str) -> Iterator[Page]:
    progress = run.progress(action, fetches)
    for fetch in fetches:
        yield page_of(run.copies.document(fetch))
        progress(fetch.size)


def _records(run: SiteRun, fetches: list[Fetch]) -> Iterator[Document]:
    pages = _read(run, fetches, "Reading pages")
    if run.extractor is None:
        return site_records(pages)
    from mapper.pages.extractors.documents import records_document

    extractor = run.extractor.extractor
    return filter(None, (records_document(extractor, page, page.name) for page in pages))


def _hold_products(run: SiteRun, feeds: list[Fetch]) -> bool:
    documents = list(map(run.copies.document, feeds))
    tree, _ = learn_feed(documents, run.progress("Looking for a feed", feeds))
    return bool(suggest_mapping(tree, unpacked(documents)).parts)


def _check_worth_keeping(run: SiteRun, collected: Collected) -> None:
    """With no XML and no product, fail unless some page has tables or something to read."""
    first, has_text = None, False
    for page in _read(run, [f for f in collected.fetches if f.role is Role.PAGE], "Checking pages"):
        first = first or page
        if is_shell(page):
            continue
        if page_tables(page).tables and not collected.feed_failed:
            return
        has_text |= _has_content(page)
    if first and is_shell(first) and not has_text:
        raise shell_error(first)
    if collected.feed_failed or not has_text:
        nearly_empty = f"{first and first.name}: this is an HTML page with next to nothing on it."
        raise GathererError(collected.no_xml or nearly_empty)
    how = "The extractor matched no page." if run.extractor else "Teach an extractor by example."
    collected.notes.append(f"No feed, marked-up product or data table was found. {how}")


def _has_content(page: Page) -> bool:
    """Whether there is more on it than a server's message: some length, or many small parts."""
    body = page.tree.body
    if body is None:
        return False
    parts = body.css("p, li, td, dd, div, span, h2, h3, h4")
    return len(parts) >= _LEAST_PARTS or len(body.text(strip=True)) >= _LEAST_TEXT
