"""Reads each of a run's pages for products once, whichever step needs it first."""

import pickle
from datetime import datetime

from gatherer.run.context import RunContext
from gatherer.sources.crawl.classify import page_of
from gatherer.store.digests import text_digest
from gatherer.store.documents.fetches import FetchedDocument
from mapper.html.page import Page, once_per_page
from mapper.shops.error_pages import is_not_found
from mapper.shops.site.outline import PageOutline, read_outline


@once_per_page
def page_outline(page: Page, now: datetime | None) -> PageOutline:
    return read_outline(page, now)


def outline_of(
    run: RunContext, fetch: FetchedDocument, parsed: Page | None = None
) -> PageOutline | None:
    """None for a page that says that nothing was found."""
    path = run.scratch / f"outline-{text_digest(repr(fetch.content))}"
    if not path.exists():
        page = parsed or page_of(run.copies.document(fetch))
        found = None if is_not_found(page) else page_outline(page, run.started_at)
        path.write_bytes(pickle.dumps(found))
    outline: PageOutline | None = pickle.loads(path.read_bytes())
    return outline
