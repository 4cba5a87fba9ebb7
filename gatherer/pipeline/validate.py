"""The validate step: a regular site's documents are checked against the schema it publishes."""

from gatherer.config.site_settings import GathererKind
from gatherer.pipeline.documents import RunDocuments
from gatherer.run.context import RunContext
from gatherer.store.run_reports import RunReport


def validate(run: RunContext, documents: RunDocuments) -> RunReport:
    """Report the violations, and how the published schema differs from the inferred one."""
    if run.site.settings.gatherer is not GathererKind.REGULAR:
        return RunReport()
    from gatherer.sources import published_schema

    xml, fetches = documents.xml, documents.collected.fetches
    progress = run.progress("Validating", xml.fetches)
    found = published_schema.check(run.copies, run.site, fetches, xml.tree(), progress)
    count = f"violations of the published schema: {found.violation_count:,}"
    summary = [f"{count}; the first is {first}" for first in found.violations[:1]]
    return RunReport(
        warnings=[*found.warnings, *summary],
        violations=found.violations,
        violation_count=found.violation_count,
        differences=found.differences,
    )
