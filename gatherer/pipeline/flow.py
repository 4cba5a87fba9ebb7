"""The steps of a run after fetching. Each takes the earlier ones' results and returns a value."""

from contextlib import closing
from dataclasses import replace

from gatherer.catalog.loading.loader import LoadResult
from gatherer.pipeline import endings, samples, tables
from gatherer.pipeline.context import StepContext
from gatherer.pipeline.documents import RunDocuments, record, run_documents
from gatherer.pipeline.drift import check_drift
from gatherer.pipeline.fetch import fetch
from gatherer.pipeline.holds import Hold, check_load, is_never_held, product_hold
from gatherer.pipeline.learn import learn
from gatherer.pipeline.load import large_load_slot, load, load_affiliated, make_loader
from gatherer.pipeline.match import is_another_shop, mapping_warnings, match
from gatherer.pipeline.report import ReportBuilder
from gatherer.pipeline.validate import validate
from gatherer.store.run_reports import RunReport, RunTally


def gather(run: StepContext, documents: RunDocuments, report: ReportBuilder) -> None:
    """Take a site from its changed documents to published products and tables, or hold the run."""
    with large_load_slot(run, documents):
        if run.site.is_affiliated:
            return _copy_affiliated(run, documents, report)
        documents = replace(documents, another_shop=is_another_shop(run, documents))
        # The loader starts to rewrite a large feed at once, while its schema is being learned.
        with closing(make_loader(run, documents)) as loader:
            learned = report.add(learn(run, documents))
            report.add(mapping_warnings(run, documents))
            mapping = match(run, documents, learned)
            report.add(loader)
            loaded = load(run, documents, mapping, loader)
        report.add(validate(run, documents))
        changes = learned.report.schema_changes
        report.add(check_drift(run, documents, changes, changes_only=loaded.changes_only))
        checked = report.add(check_load(run, documents, loaded))
        # A list of changes lacks fields by design, so its shape shows nothing.
        reshaped = bool(changes) and not loaded.changes_only
        if hold := product_hold(run, documents, mapping, checked, reshaped=reshaped):
            if hold.repair:
                report.add(samples.sample_repair(run, documents.xml, hold.repair))
            return endings.hold(run, report, loaded.tally, hold)

        if tables.keeps_tables(run, loaded):
            pages = report.add(tables.read_page_tables(run, documents))
            check = report.add(tables.update_tables(run, documents, learned, loaded, pages))
        else:
            check = report.add(tables.close_tables(run, documents, loaded))
        if check.damage and not is_never_held(run, documents):
            return endings.hold(run, report, loaded.tally, Hold(check.damage))
        return endings.publish(run, documents, report, loaded, learned, mapping)


def _copy_affiliated(run: StepContext, documents: RunDocuments, report: ReportBuilder) -> None:
    """Store another Gatherer's products, which need no learning and no matching."""
    loader = report.add(make_loader(run, documents))
    loaded = load_affiliated(run, documents, loader)
    if damage := report.add(check_load(run, documents, loaded)).damage:
        return endings.hold(run, report, loaded.tally, Hold(damage))
    return endings.publish(run, documents, report, loaded)


def gather_samples(run: StepContext, report: ReportBuilder) -> None:
    """Store a few pages of a site whose address or agent has parameters."""
    documents = record(run, report.add(run_documents(run, fetch(run))))
    report.add(RunReport(notes=["Views drive this site, so its pages are kept only as samples."]))
    endings.publish(run, documents, report, LoadResult())


def refresh_view(run: StepContext, report: ReportBuilder) -> None:
    """Fetch a view's sources, join them, and publish the rows or hold the run."""
    from gatherer.views.refresh import Refresh

    refresh = report.add(Refresh(run))
    documents = record(run, report.add(run_documents(run, refresh.fetch())))
    if reason := refresh.hold_reason():
        report.add(samples.masked(run, refresh.record_changes()))
        return endings.hold(run, report, RunTally(), Hold(reason))
    return endings.publish(run, documents, report, LoadResult(refresh.join(documents.ids)))
