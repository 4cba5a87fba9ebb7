"""The convert step: the products on HTML pages join the flow as XML records."""

from dataclasses import replace

from gatherer.config.site_settings import Mode
from gatherer.pipeline.context import MAX_EXCERPT_PRODUCTS, StepContext
from gatherer.pipeline.documents import RunDocuments, run_documents
from gatherer.run.queue import Task
from gatherer.sources.result import Collected
from gatherer.store.documents.fetches import DERIVED_ROLES, DocumentRole


def convert(run: StepContext, collected: Collected) -> RunDocuments:
    """The documents with their pages' records. Unchanged pages are not read again."""
    documents = _with_records(run, collected)
    pages = [fetch for fetch in collected.fetches if fetch.is_page]
    if pages or any(fetch.is_page for fetch in run.previous):
        run.readings.keep_only(pages)
    return documents


def _with_records(run: StepContext, collected: Collected) -> RunDocuments:
    if _is_unchanged(run, collected, pages_read=False):
        records = [fetch for fetch in run.last_fetches if fetch.role in DERIVED_ROLES]
        collected = replace(collected, fetches=collected.fetches + records)
        return replace(run_documents(run, collected), unchanged=True)
    switches_kind = False
    if any(fetch.role is DocumentRole.PAGE for fetch in collected.fetches):
        from gatherer.pipeline.pages import with_page_records

        collected, switches_kind = with_page_records(run, collected)
    documents = run_documents(run, collected)
    unchanged = _is_unchanged(run, collected, pages_read=True)
    return replace(documents, unchanged=unchanged, switches_kind=switches_kind)


def _is_unchanged(run: StepContext, collected: Collected, *, pages_read: bool) -> bool:
    """Whether the last good run had the same documents and configuration.

    Once its pages are read, a site that sells in feeds is compared by the records that they add.
    """
    site, last = run.site, run.last_good
    roles = {DocumentRole.DATA, DocumentRole.SCHEMA, *(DERIVED_ROLES if pages_read else ())}
    pages_may_add = not pages_read and site.product_count <= MAX_EXCERPT_PRODUCTS
    if pages_may_add or not run.sells_in_feeds or site.settings.tables is Mode.ALWAYS:
        roles.add(DocumentRole.PAGE)
    before, now = (
        [(f.content, f.final_url) for f in each if f.role in roles]
        for each in (run.last_fetches, collected.fetches)
    )
    if run.task is Task.GATHER and last and last.report.spared:
        partial = {address for gap in collected.gaps for address in gap.partial}
        if not partial.issuperset(last.report.partial):
            return False
    return before == now and run.has_same_config
