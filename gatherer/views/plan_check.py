"""Checks a plan against the rules, and against the sites, extractors and views that it names."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from dtd.errors import DocumentError
from gatherer.config.names import caseless_name
from gatherer.errors import GathererError, InvalidError, NotFoundError, StorageError
from gatherer.store.database import Database
from gatherer.store.documents.cache import DocumentCache
from gatherer.store.documents.fetches import DocumentRole, latest_fetches
from gatherer.store.extractors import extractor_named
from gatherer.store.sites import site_named
from gatherer.tables.reader import table_named
from gatherer.views.extraction import Extraction, arguments_for, is_auto
from gatherer.views.plan import Reads, ViewPlan, ViewSource
from gatherer.views.plan_rules import MAX_NODES, PlanError, field_errors, structure_errors
from gatherer.views.records import Record, SourceFields
from gatherer.views.store import all_views, stored_answers, view_named
from gatherer.views.stored_sources import StoredRecords, site_of

_MAX_SAMPLE_BYTES = 4 << 20
_MAX_SAMPLE_PRODUCTS = 1000


def check_plan(
    database: Database, plan: ViewPlan, seen: Mapping[str, SourceFields] | None = None
) -> None:
    if errors := plan_errors(database, plan, seen):
        more = f" And {len(errors) - 4} more." if errors[4:] else ""
        raise InvalidError("plan", " ".join(error.text for error in errors[:4]) + more)


def plan_errors(
    database: Database, plan: ViewPlan, seen: Mapping[str, SourceFields] | None = None
) -> list[PlanError]:
    """Every rule that a plan breaks. Nothing is fetched to find out.

    `seen` are the fields that a preview has just found, which are newer than any stored ones.
    """
    errors = list(structure_errors(plan))
    if len(plan.nodes) > MAX_NODES:
        return errors
    known = {}
    for source in plan.sources:
        errors += (
            PlanError(source.name, each) for each in reference_errors(database, plan, source)
        )
        if fields := (seen or {}).get(source.name) or _fields(database, plan, source):
            known[source.name] = fields
    return list(dict.fromkeys([*errors, *field_errors(plan, known)]))


def reference_errors(database: Database, plan: ViewPlan, source: ViewSource) -> Iterator[str]:
    """What is wrong with the site, extractor or view that a source names."""
    if source.is_stored:
        yield from _stored_errors(database, plan, source)
        return
    try:
        if not is_auto(source):
            extractor_named(database, source.extractor)
    except NotFoundError:
        yield f"{source.name} names an unknown extractor: {source.extractor}."
    if source.location or not source.site:
        return
    try:
        site = site_named(database, source.site)
    except NotFoundError:
        yield f"{source.name} names an unknown site as its agent: {source.site}."
        return
    if site.is_view or site.is_affiliated:
        yield f"{source.name} cannot read {site.name}, which has no documents of its own."
    try:
        arguments_for(source, site.parameters)
    except GathererError as error:
        yield str(error)


def _stored_errors(database: Database, plan: ViewPlan, source: ViewSource) -> Iterator[str]:
    try:
        site = site_of(database, source)
        if source.reads is Reads.TABLE and site.published_run_id:
            table_named(database, site, source.table)
    except (NotFoundError, InvalidError) as error:
        yield f"{source.name} cannot be read. {error}"
        return
    if source.reads is Reads.VIEW and caseless_name(plan.name) in _views_below(
        database, source.site
    ):
        yield f"{source.name} cannot read {source.site}: a view cannot be built on itself."


def _views_below(database: Database, name: str) -> set[str]:
    """The names, in lower case, of a view and of all that it is built on."""
    plans = {caseless_name(view.name): view.plan for view in all_views(database)}
    found = [caseless_name(name)]
    for each in found:
        sources = plans[each].sources if each in plans else []
        found += {caseless_name(s.site) for s in sources if s.reads is Reads.VIEW} - set(found)
    return set(found)


def _last_records(database: Database, plan: ViewPlan, source: ViewSource) -> list[Record]:
    """The source's records in the saved view, which are newer than its site's own documents."""
    with suppress(NotFoundError):
        view = view_named(database, plan.name)
        old = view.plan.node(source.name)
        if isinstance(old, ViewSource) and read_settings(old) == read_settings(source):
            answers = stored_answers(database, view.site.id).get(source.name.casefold(), {})
            return [record for answer in answers.values() for record in answer.records]
    return []


def read_settings(source: ViewSource) -> tuple[object, ...]:
    """All that decides which records and fields a source has."""
    return source.site, source.location, source.extractor, source.table, source.reads, source.fields


def _fields(database: Database, plan: ViewPlan, source: ViewSource) -> SourceFields | None:
    if source.is_stored:
        return _stored_fields(database, source)
    with suppress(DocumentError, NotFoundError):
        extraction = Extraction(database, plan, source)
        if extraction.declared:
            return extraction.declared.narrowed(source.fields)
        if records := _last_records(database, plan, source):
            return SourceFields.from_records(records)
        site = site_named(database, source.site)
        fetches = latest_fetches(database, site.id)
        stored = [f for f in fetches if f.role in (DocumentRole.DATA, DocumentRole.PAGE)]
        if sum(fetch.size for fetch in stored) <= _MAX_SAMPLE_BYTES:
            with tempfile.TemporaryDirectory(prefix="gatherer-") as scratch:
                copies = DocumentCache(database, Path(scratch), encoding=site.settings.encoding)
                records = extraction.answer(map(copies.document, stored), ()).records
            return SourceFields.from_records(records).narrowed(source.fields) if records else None
    return None


def _stored_fields(database: Database, source: ViewSource) -> SourceFields | None:
    """Products have no fixed fields, so those of a large site are known only at its refresh."""
    try:
        stored = StoredRecords(database, site_of(database, source), source)
    except StorageError:
        raise
    except GathererError:
        return None
    if stored.declared:
        return stored.declared.narrowed(source.fields)
    records = list(islice(stored, _MAX_SAMPLE_PRODUCTS + 1))
    is_whole = 0 < len(records) <= _MAX_SAMPLE_PRODUCTS
    return SourceFields.from_records(records).narrowed(source.fields) if is_whole else None
