"""Reads each version of a page for products once, whichever step or run needs it first."""

from datetime import datetime
from functools import lru_cache

from gatherer.run.context import RunContext
from gatherer.sources.crawl.classify import page_of
from gatherer.sources.crawl.kept_readings import KeptReading, reading_time
from gatherer.store.digests import text_digest
from gatherer.store.documents.fetches import FetchedDocument
from gatherer.store.typed_json import from_plain
from mapper.html.page import Page, once_per_page
from mapper.shops.error_pages import is_not_found
from mapper.shops.reading_time import StablePeriod
from mapper.shops.site.outline import PageOutline, PlacedText, read_outline
from mapper.shops.site.rereading import Correction, reread


@once_per_page
def page_outline(page: Page, now: datetime | None) -> PageOutline:
    return read_outline(page, now and reading_time(page, now))


def outline_of(
    run: RunContext, fetch: FetchedDocument, parsed: Page | None = None
) -> PageOutline | None:
    """None for a page that says that nothing was found."""
    kept = KeptReading(run, "outline", fetch)
    if found := kept.load():
        return _outline(found[0]) if found[0] else None
    page = parsed or page_of(run.copies.document(fetch))
    outline = None if is_not_found(page) else page_outline(page, run.started_at)
    kept.save(outline, reading_time(page, run.started_at).period)
    return outline


def corrected_outline(
    run: RunContext, fetch: FetchedDocument, first: PageOutline, how: Correction
) -> PageOutline:
    """A page as it is read with what the site's other pages say of it."""
    evidence = how.title, how.price, sorted(how.misled), how.tile, _digest(how.boilerplate)
    kept = KeptReading(run, "corrected", fetch, evidence)
    if found := kept.load():
        return _outline(found[0])
    page = page_of(run.copies.document(fetch))
    now = reading_time(page, run.started_at)
    outline = reread(page, first, how, now)
    # It builds on the first reading, so it lasts no longer than that one.
    _, period = KeptReading(run, "outline", fetch).load() or (None, StablePeriod(now, now))
    kept.save(outline, period.intersect(now.period))
    return outline


def _outline(plain: object) -> PageOutline:
    outline: PageOutline = from_plain(PageOutline, plain)
    return outline


@lru_cache(maxsize=1)
def _digest(boilerplate: frozenset[PlacedText]) -> str:
    return text_digest(repr(sorted(map(tuple, boilerplate))))
