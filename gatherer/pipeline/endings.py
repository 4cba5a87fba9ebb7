"""The ways in which a run ends: publish, confirm, hold and fail.

Each takes one transaction, which also queues the run's alerts.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from gatherer.alerts.run_alerts import alert_for_run
from gatherer.alerts.watches.schedule import queue_check_after_run
from gatherer.catalog.confirmations import save_confirmations
from gatherer.pipeline.context import StepContext
from gatherer.pipeline.documents import RunDocuments, with_fetching_of
from gatherer.pipeline.report import ReportBuilder
from gatherer.run.context import RunContext
from gatherer.run.queue import Task, enqueue
from gatherer.store import history, mappings, runs, schemas, source_changes
from gatherer.store.documents.fetches import DocumentRole
from gatherer.store.product_counts import run_changes
from gatherer.store.run_reports import RunReport, RunTally
from gatherer.store.runs import RunStatus
from gatherer.store.table_statistics import analyse_grown_tables
from gatherer.store.tables.core import lapses
from gatherer.store.unconfirmed_offers import save_unconfirmed
from mapper.products.mapping import Mapping
from mapper.products.mapping_file import dump_mapping

if TYPE_CHECKING:
    from gatherer.catalog.loading.loader import LoadResult
    from gatherer.pipeline.holds import Hold
    from gatherer.pipeline.learn import LearnedSchema


def publish(
    run: StepContext,
    documents: RunDocuments,
    builder: ReportBuilder,
    loaded: "LoadResult",
    learned: "LearnedSchema | None" = None,
    mapping: Mapping | None = None,
) -> None:
    """Make the run's products, rows, schema and mapping visible, all at once."""
    from gatherer.pipeline.samples import sample_changes
    from gatherer.store.text_index.backends import text_index

    run.step("Publishing")
    if loaded.tally.added or loaded.tally.changed:
        analyse_grown_tables(run.database)
    site, tally, report = run.site, loaded.tally, builder.build()
    report.changes = sample_changes(run, tally, held=False)
    schema, saved, version = learned and learned.schema, run.saved, run.mapping_version
    if learned and loaded.changes_only and run.last_good and run.has_same_config:
        # The products of earlier lists still wait for their answers.
        asked = {question.key for question in report.questions}
        report.questions += [q for q in run.last_good.report.questions if q.key not in asked]
    with run.database.reading() as connection:
        counts = run_changes(connection, run.run_id, loaded.written)
    with run.writing() as connection:
        counts.save(connection, site.id)
        if tally.added or tally.changed:
            text_index(connection).flush(connection)
        count = 0 if site.is_view else site.product_count + tally.added - tally.removed
        history.publish(connection, site.id, run.run_id, count)
        now = run.database.now()
        if learned and schema and learned.blob_ids:
            schemas.save_schema(
                connection, site.id, schema, learned.blob_ids, relearned=learned.afresh
            )
        documents.xml.save_tree(connection)
        # If an admin has saved a mapping meanwhile, theirs stays, and its own run follows.
        is_new = saved is None or mapping != saved.mapping
        if mapping and is_new and mappings.newest_version(connection, site.id) == (version or 0):
            origin = mappings.MappingOrigin.SUGGESTED
            version = mappings.add_mapping(connection, site.id, mapping, origin, now)
            if saved:
                report.notes.append(f"The mapping was suggested anew: version {version}.")
        if documents.collected.confirmations is None:
            save_unconfirmed(connection, site.id, lapses.c.product_id, loaded.unconfirmed, now)
            report.spared = len(loaded.unconfirmed)
        if report.spared:
            what = "products that may be in the part that was not read, and are kept unconfirmed"
            report.warnings.append(f"{what}: {report.spared:,}")
        if run.move:
            source_changes.clear_change(connection, site.id, run.move)
        if loaded.affects_groups:
            enqueue(connection, Task.GROUP, None, now)
        else:  # Grouping ends with a check of its own.
            queue_check_after_run(connection, site.id, now)
        columns = _settle(connection, run, documents, version, schema.version if schema else None)
        end(connection, run, RunStatus.PUBLISHED, tally, report, **columns)


def confirm(run: StepContext, documents: RunDocuments, builder: ReportBuilder) -> None:
    """End a run that found nothing new. It repeats the last one's warnings about the documents."""
    last, own = run.last_good, builder.build()
    assert last
    tally = RunTally(0, 0, 0, run.site.product_count, last.tally.hidden, last.tally.set_aside)
    report = replace(
        with_fetching_of(own, last.report),
        warnings=last.report.warnings[len(last.report.fetching) :],
        schema_changes=[],
        drift=[],
        tables=None,
        changes=[],
        notes=own.notes,
        spared_pages=own.spared_pages,
        log=own.log,
    )
    with run.writing() as connection:
        columns = _settle(connection, run, documents, run.mapping_version, last.schema_version)
        end(connection, run, RunStatus.UNCHANGED, tally, report, left_rows=False, **columns)


def hold(run: StepContext, builder: ReportBuilder, tally: RunTally, why: "Hold") -> None:
    """End unpublished, until an admin decides."""
    from gatherer.pipeline.samples import sample_changes

    if run.remaps_published and run.held:
        cause = f"{why.reason}; first decide on run {run.held.id}."
        fail(run, builder, cause, RunStatus.CANCELLED)
        return
    cause = f"{why.reason}. {_unchanged_text(run)}"
    proposal = why.repair and dump_mapping(why.repair)
    report = builder.build()
    report.changes[:0] = sample_changes(run, tally, held=True)
    with run.writing() as connection:
        end(connection, run, RunStatus.HELD, tally, report, cause, proposal=proposal)


def fail(
    run: RunContext, builder: ReportBuilder, cause: str, status: RunStatus = RunStatus.FAILED
) -> None:
    """End with the catalogue as it was."""
    cause = f"{cause} {_unchanged_text(run)}".strip()
    with run.writing() as connection:
        # A connection can drop after the publishing has been committed.
        if runs.is_running(connection, run.run_id):
            end(connection, run, status, RunTally(), builder.build(), cause)


def _settle(
    connection: Connection,
    run: StepContext,
    documents: RunDocuments,
    mapping_version: int | None,
    schema_version: int | None,
) -> dict[str, Any]:
    """Close the hold that the run accepts, and confirm offers. Returns the run's columns."""
    site, now = run.site, run.database.now()
    if run.task is Task.ACCEPT and run.held:
        runs.settle_held(connection, run.held.id, RunStatus.ACCEPTED)
    # Re-mapping old documents says nothing about whether their offers still stand.
    confirms = run.task is Task.GATHER or not documents.same_as_published
    if (confirmations := documents.collected.confirmations) is not None:
        save_confirmations(connection, site.id, confirmations, now)
    elif confirms:  # All but the documents that this run did not fetch itself.
        read_at = (run.fetched_by or run).started_at
        times = {
            documents.ids[fetch.address]: at
            for fetch in documents.collected.fetches
            if fetch.role in (DocumentRole.DATA, DocumentRole.PAGE)
            and (at := fetch.confirmed_at or read_at) < run.started_at
            and fetch.address not in documents.collected.spared
            and not site.is_view
        }
        save_unconfirmed(connection, site.id, lapses.c.document_id, times, now)
    versions = {"mapping_version": mapping_version, "schema_version": schema_version}
    return {"confirms": confirms, "recipe": run.config_hash(mapping_version), **versions}


def end(
    connection: Connection,
    run: RunContext,
    status: RunStatus,
    tally: RunTally,
    report: RunReport,
    cause: str | None = None,
    *,
    confirms: bool = False,
    **columns: Any,
) -> None:
    """Record how a run ended, and queue its alerts."""
    now, report = run.database.now(), replace(report, warnings=report.fetching + report.warnings)
    outcome: dict[str, Any] = {"report": report, "cause": cause, "confirms": confirms}
    columns["supersedes"] = not run.remaps_published
    runs.end_run(connection, run.run_id, status, now, tally, **outcome, **columns)
    if run.task is not Task.REMOVE:
        alert_for_run(connection, run.site, run.run_id, now, status=status, **outcome)


def _unchanged_text(run: RunContext) -> str:
    count = run.site.product_count
    if count == 1:
        return "The stored product is unchanged."
    return f"The {count:,} stored products are unchanged." if count else ""
