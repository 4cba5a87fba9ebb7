"""The fetch step: documents come from the site, a push, another Gatherer, or an earlier run."""

from dataclasses import replace

from gatherer.catalog.confirmations import stored_confirmations
from gatherer.changes.adaptive.due_times import documents_not_due
from gatherer.config.site_settings import GathererKind
from gatherer.errors import GathererError
from gatherer.pipeline.context import StepContext
from gatherer.run.queue import Task
from gatherer.sources.collector import collect
from gatherer.sources.result import Collected
from gatherer.store.documents.fetches import (
    DERIVED_ROLES,
    DocumentRole,
    FetchedDocument,
    have_same_content,
    require_held_run,
    run_fetches,
)
from gatherer.store.runs import Run


def fetch(run: StepContext) -> Collected:
    if run.task is Task.ACCEPT:
        accepted = require_held_run(run.database, run.site.id, run.lease.job.argument["run"])
        return _stored(run, accepted)
    if run.site.is_affiliated:
        from gatherer.sources import affiliated

        run.step("Following changes")
        return affiliated.follow(run, from_start=not run.has_same_config)
    if run.task is not Task.GATHER:
        return _stored(run, run.source_run)
    run.step("Fetching")
    collected = _from_site(run)
    if (held := run.held) and (run.site.settings.changes_only or held.report.changes_only):
        earlier = _held_changes(run, held, collected.fetches)
        collected = replace(collected, fetches=earlier + collected.fetches)
    if run.site.settings.gatherer is GathererKind.REGULAR:
        from gatherer.sources import published_schema

        run.step("Fetching the published schema")
        data = [each for each in collected.fetches if each.role is DocumentRole.DATA]
        schemas = published_schema.fetch_schemas(run, data)
        warnings = collected.warnings + schemas.warnings
        return replace(collected, fetches=collected.fetches + schemas.fetches, warnings=warnings)
    return collected


def _from_site(run: StepContext) -> Collected:
    site = run.site
    if not (site.parameters or (site.settings.agent and site.settings.agent.steps)):
        not_due = documents_not_due(run, run.last_good, run.last_fetches)
        return collect(replace(run, not_due=not_due))
    from gatherer.sources.agents.runner import collect_with_agent

    return collect_with_agent(run, run.lease.job.argument.get("samples", [{}]))


def _stored(run: StepContext, earlier: Run | None) -> Collected:
    if not (fetches := run_fetches(run.database, earlier)):
        raise GathererError("the site has no stored documents yet; gather it first.")
    collected = Collected([each for each in fetches if each.role not in DERIVED_ROLES])
    if run.site.is_affiliated:
        confirmations = stored_confirmations(run.copies.document(fetches[0]))
        return replace(collected, confirmations=confirmations)
    return collected


def _held_changes(run: StepContext, held: Run, new: list[FetchedDocument]) -> list[FetchedDocument]:
    """The held run's lists of changes. A newer list does not replace them, so they go before it."""
    fetches = run_fetches(run.database, held)
    if have_same_content(fetches, run.last_fetches):
        return []
    addresses, contents = {each.address for each in new}, {each.content for each in new}
    return [
        replace(old, address=f"{old.address} (run {held.id})") if old.address in addresses else old
        for old in fetches
        if old.role is DocumentRole.DATA and old.content not in contents
    ]
