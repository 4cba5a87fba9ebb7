"""The load step: records are rewritten to products and stored, unseen until the run publishes."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import islice

from lxml import etree

from dtd.reading.documents import Document
from dtd.reading.parser import XmlReader
from gatherer.catalog.affiliated_copies import count_rerouted_as_changed
from gatherer.catalog.loading.identities import retire_keys
from gatherer.catalog.loading.loader import Loader, LoadResult
from gatherer.catalog.loading.open_products import UnreadParts
from gatherer.catalog.loading.partial_feeds import is_standalone, lists_to_replay
from gatherer.catalog.loading.rewrite_process import RewriteProcess
from gatherer.pipeline.context import StepContext
from gatherer.pipeline.documents import RunDocuments
from gatherer.store.documents.fetches import DERIVED_ROLES, FetchedDocument
from gatherer.store.runs import RunStatus, site_runs
from mapper.convert.products import learn_feed
from mapper.matching.matcher import suggest_mapping
from mapper.products.mapping import Mapping

_LARGE_BYTES = 4 << 20
"""From this size on, a second process saves more time than it takes to start."""

_LARGE_LOADS = threading.BoundedSemaphore(2)
_CHUNKS_FOR_GUESS = 16


@contextmanager
def large_load_slot(run: StepContext, documents: RunDocuments) -> Iterator[None]:
    """Limit the large loads that run at once, which bounds a process's memory."""
    with ExitStack() as stack:
        if _is_large(documents):
            while not _LARGE_LOADS.acquire(timeout=0.5):
                run.lease.progress = "Waiting for other large loads"
                run.lease.check()
            stack.callback(_LARGE_LOADS.release)
        yield


def make_loader(run: StepContext, documents: RunDocuments) -> Loader:
    """The run's loader. For a large feed it starts rewriting, with the most likely mapping."""
    unread = UnreadParts(
        frozenset(() if documents.switches_kind else documents.report.partial),
        only_unconfirmed=documents.same_as_published and not run.has_same_config,
    )
    is_predictable = not (run.site.is_affiliated or documents.another_shop or run.is_outdated)
    if not (is_predictable and _is_large(documents)):
        return Loader(run, run.aliases, documents.ids, unread)
    with ExitStack() as on_error:
        child = on_error.enter_context(closing(RewriteProcess(run.scratch)))
        loader = Loader(run, run.aliases, documents.ids, unread)
        _convert_ahead(run, documents)
        mapping = run.saved.mapping if run.saved else _guess_mapping(documents)
        loader.start_rewriting(child, mapping, _fetches_to_load(run, documents, mapping))
        on_error.pop_all()
    return loader


def load(run: StepContext, documents: RunDocuments, mapping: Mapping, loader: Loader) -> LoadResult:
    """Rewrite the documents with `mapping`, and store the products that differ."""
    if documents.another_shop and mapping.parts:
        with run.writing() as connection:
            retire_keys(connection, run.site.id)
    if supplements := list(map(run.copies.document, documents.supplements)):
        parts = suggest_mapping(learn_feed(supplements)[0], supplements).parts
        mapping = replace(mapping, parts=(*parts, *mapping.parts))
    if _needs_replay(run, documents, mapping):
        lists = lists_to_replay(run, documents.xml.fetches, mapping)
        if len(lists) > 1:
            return loader.replay(mapping, lists)
    fetches = _fetches_to_load(run, documents, mapping)
    records = [fetch for fetch in fetches if fetch.role in DERIVED_ROLES]
    may_move = records and run.last_good and not documents.another_shop
    if may_move and not _has_same_products(run, mapping, records, loader):
        pages = {f.address for f in (*run.last_fetches, *records) if f.role in DERIVED_ROLES}
        only = pages if documents.supplements else None  # A feed's products keep their own keys.
        loader.carry_keys_over(mapping, records, only, same_pages=documents.same_as_published)
    return loader.load(mapping, fetches)


def _has_same_products(
    run: StepContext, mapping: Mapping, records: list[FetchedDocument], loader: Loader
) -> bool:
    """Whether the few pages whose records changed show that no key has to move."""
    is_same_mapping = run.saved and mapping == run.saved.mapping
    if (
        not (is_same_mapping and run.has_same_config and run.last_good)
        or run.last_good.report.spared
    ):
        return False
    before = {fetch.content for fetch in run.last_fetches if fetch.role in DERIVED_ROLES}
    changed = {address for address, *_ in before ^ {fetch.content for fetch in records}}
    if 2 * len(changed) > len(records) or _may_have_moved_keys(run):
        return False
    return loader.keep_their_keys(mapping, [f for f in records if f.address in changed], changed)


def _may_have_moved_keys(run: StepContext) -> bool:
    """Whether a run that was not published has come since the last that was."""
    others = (each for each in RunStatus if each is not RunStatus.UNCHANGED)
    last = site_runs(run.database, run.site.id, *others, limit=1, before=run.run_id)
    return not last or last[0].status is not RunStatus.PUBLISHED


def load_affiliated(run: StepContext, documents: RunDocuments, loader: Loader) -> LoadResult:
    from gatherer.catalog.affiliated import affiliated_batches

    run.step("Storing products")
    feed = documents.xml.packed()[0]
    loaded = loader.store(affiliated_batches(feed, run.aliases, run.database.now()))
    return replace(loaded, tally=count_rerouted_as_changed(run.database, run.run_id, loaded.tally))


def _is_large(documents: RunDocuments) -> bool:
    return sum(fetch.size for fetch in documents.xml.fetches) >= _LARGE_BYTES


def _convert_ahead(run: StepContext, documents: RunDocuments) -> None:
    """Fill the scratch files of converted documents, so that both processes read those."""
    for document in documents.xml.open():
        for _ in document.chunks() if document.converted_from else ():
            run.lease.check()


def _guess_mapping(documents: RunDocuments) -> Mapping:
    """The mapping that the start of the first document suggests. It is right for most feeds."""
    xml = documents.xml
    converted = xml.open()
    *_, root = islice(XmlReader(first := next(converted)), _CHUNKS_FOR_GUESS)
    head = Document.from_bytes(xml.fetches[0].address, etree.tostring(root, encoding="utf-8"))
    start = [replace(head, converted_from=first.converted_from)]
    return suggest_mapping(learn_feed(start)[0], start)


def _fetches_to_load(
    run: StepContext, documents: RunDocuments, mapping: Mapping
) -> list[FetchedDocument]:
    """The documents, without any lists of changes that the last good run has applied."""
    if run.site.settings.changes_only and is_standalone(mapping) and run.has_same_config:
        applied = {fetch.content for fetch in run.last_fetches}
        return [fetch for fetch in documents.xml.fetches if fetch.content not in applied]
    return documents.xml.fetches + documents.supplements


def _needs_replay(run: StepContext, documents: RunDocuments, mapping: Mapping) -> bool:
    """Whether the site's products came in lists of changes, under another configuration."""
    site, marked = run.site, any("changes_only" in part.fields for part in mapping.parts)
    sends_lists = site.settings.changes_only or (marked and documents.same_as_published)
    is_reconfigured = not (run.move or run.has_same_config)
    return sends_lists and is_reconfigured and site.product_count > 0
