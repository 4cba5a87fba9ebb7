"""Reads each of a run's pages for products once, whichever step needs it first."""

import pickle

from gatherer.run.context import RunContext
from gatherer.sources.crawl.classify import page_of
from gatherer.store.digests import text_digest
from gatherer.store.documents.fetches import FetchedDocument
from mapper.shops.page_products import page_products
from mapper.shops.product import PageProduct


def outline_of(run: RunContext, fetch: FetchedDocument) -> list[PageProduct]:
    path = run.scratch / f"outline-{text_digest(repr(fetch.content))}"
    if not path.exists():
        page = page_of(run.copies.document(fetch))
        path.write_bytes(pickle.dumps(page_products(page, run.started_at)))
    outline: list[PageProduct] = pickle.loads(path.read_bytes())
    return outline
