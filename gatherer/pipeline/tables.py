"""The tables step: pages and XML are read as typed tables, and stored in SQL."""

from dataclasses import dataclass

from dtd.wording import plural
from gatherer.catalog.loading.loader import LoadResult
from gatherer.config.site_settings import Mode
from gatherer.pipeline.context import StepContext
from gatherer.pipeline.documents import RunDocuments
from gatherer.pipeline.holds import DamageCheck
from gatherer.pipeline.learn import LearnedSchema
from gatherer.store.documents.fetches import DocumentRole
from gatherer.store.run_reports import RunReport
from gatherer.tables.writer import TablesResult, store_tables
from mapper.tables.model import Tables


@dataclass(frozen=True)
class PageTables:
    """The tables of a run's watched pages, each with its page's address."""

    sources: list[tuple[str, Tables]]
    report: RunReport


def keeps_tables(run: StepContext, loaded: LoadResult) -> bool:
    """By default, only a site with no products does."""
    sells = run.site.product_count + loaded.tally.added - loaded.tally.removed > 0
    mode = run.site.settings.tables
    return mode is Mode.ALWAYS or (mode is Mode.AUTO and not sells)


def read_page_tables(run: StepContext, documents: RunDocuments) -> PageTables:
    from gatherer.pipeline.pages import watched_pages
    from mapper.tables.html_tables import page_tables

    run.step("Storing tables")
    pages = watched_pages(run, documents.collected.fetches)
    sources = [(page.name, page_tables(page, blocks=True)) for page in pages]
    warnings = [warning for _, tables in sources for warning in tables.warnings]
    return PageTables(sources, RunReport(warnings=warnings))


def update_tables(
    run: StepContext,
    documents: RunDocuments,
    learned: LearnedSchema,
    loaded: LoadResult,
    pages: PageTables,
) -> DamageCheck:
    """Store the tables of the pages and of the XML. Only the rows that differ are written."""
    from mapper.tables.type_inference import TypeOptions
    from mapper.tables.xml_tables import xml_tables

    xml, sources = documents.xml, [*pages.sources]
    # An extractor's records that are no products are kept like any other XML.
    is_data = xml.fetches and (run.extractor or xml.fetches[0].role is DocumentRole.DATA)
    if is_data and learned.schema:
        sources.append(
            ("", xml_tables(xml.open, learned.schema.tree, TypeOptions(has_versions=True)))
        )
    stored = store_tables(run, sources, loaded.document_ids, documents.collected.unlinked)
    damage, lost, fetching = stored.damage, stored.removed - stored.added, documents.report
    if lost > 0 and fetching.partial and fetching.incomplete and not documents.same_as_published:
        damage = f"it would remove {lost:,} rows that may be in a part that was not read"
    return DamageCheck(_report(stored), damage)


def close_tables(run: StepContext, documents: RunDocuments, loaded: LoadResult) -> DamageCheck:
    stored = store_tables(run, [], loaded.document_ids, documents.collected.unlinked)
    # Unless the admin has changed something, one product on a page must not end its tables.
    if stored.harms_data and (run.has_same_config or run.is_outdated):
        advice = "To keep both, set its tables setting to always"
        return DamageCheck(
            _report(stored), f"{stored.damage}, because the site now has products. {advice}"
        )
    return DamageCheck(_report(stored))


def _report(stored: TablesResult) -> RunReport:
    counts = {
        "added": stored.added,
        "changed": stored.changed,
        "removed": stored.removed,
        "read anew": stored.read_anew,
        "unchanged": stored.unchanged,
    }
    rows = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    summary = f"rows of {plural(stored.tables, 'table')}: {rows}"
    return RunReport(
        warnings=stored.warnings,
        schema_changes=stored.changes,
        notes=[f"{note[0].upper()}{note[1:]}." for note in stored.notes],
        questions=stored.questions,
        tables=summary if rows else None,
    )
