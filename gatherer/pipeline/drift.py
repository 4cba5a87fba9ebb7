"""The drift step: a run's documents against those that the site last published."""

import logging
from collections.abc import Iterator

from dtd.drift.comparison import find_drift
from dtd.drift.findings import DriftKind, Finding
from dtd.inference.stats import Values
from dtd.inference.structure import StructureTree
from dtd.xml_names import to_xml_name
from gatherer.pipeline.context import StepContext
from gatherer.pipeline.documents import RunDocuments
from gatherer.store import schemas
from gatherer.store.run_reports import MAX_WARNINGS, RunReport

_log = logging.getLogger(__name__)

_OF_VALUES = {DriftKind.MAGNITUDE, DriftKind.FORMAT, DriftKind.CODES}
_OF_GAPS = {DriftKind.VANISHED, DriftKind.EMPTY}
"""Other kinds are left to the schema, which remembers every run and so reports each once."""


def check_drift(
    run: StepContext, documents: RunDocuments, schema_changes: list[str], *, changes_only: bool
) -> RunReport:
    """The findings that the schema's changes do not tell. They never hold or fail a run."""
    is_fresh_start = run.move or documents.another_shop or documents.switches_kind
    if is_fresh_start or documents.same_as_published or not documents.xml.fetches:
        return RunReport()
    # A list of changes lacks fields by design.
    kinds = _OF_VALUES if changes_only else _OF_VALUES | _OF_GAPS
    try:
        last = schemas.current_tree(run.database, run.site.id)
        if not last:
            return RunReport()
        new = documents.xml.tree()
        lines = [
            str(finding)
            for finding in find_drift(last, new)
            if finding.kind in kinds
            and not _is_told(finding, schema_changes)
            and not (run.last_schema and _are_old_codes(finding, new, run.last_schema.tree))
        ]
    except Exception:
        _log.exception("The drift check of %s failed.", run.site.name)
        return RunReport(notes=["The documents could not be checked for drift."])
    return RunReport(drift=lines[:MAX_WARNINGS])


def _is_told(finding: Finding, schema_changes: list[str]) -> bool:
    return any(change.startswith(start) for start in _starts(finding) for change in schema_changes)


def _starts(finding: Finding) -> Iterator[str]:
    """How the sentences of `describe_changes` begin that would say the same."""
    *_, parent, name = finding.path.split("/")
    if finding.kind is DriftKind.VANISHED:
        yield f"`{name}` is gone from `{parent}`"
        yield f"attribute `{name[1:]}` is gone from `{parent}`"
    elif finding.kind is DriftKind.FORMAT:
        yield f"the values of `{name}` went from"
    elif finding.kind is DriftKind.CODES:
        yield f"attribute `{name[1:]}` of `{parent}` is now"


def _are_old_codes(finding: Finding, new: StructureTree, every_run: StructureTree) -> bool:
    """Whether codes have only come back, as `out of stock` does."""
    if finding.kind is not DriftKind.CODES:
        return False
    now, known = (_values_at(finding.path, tree) for tree in (new, every_run))
    codes = set(known.examples())
    return finding.example in codes and (not known.complete or codes.issuperset(now.examples()))


def _values_at(path: str, tree: StructureTree) -> Values:
    *_, parent, name = path.split("/")
    element = parent if name.startswith("@") else name
    original = tree.originals.get(element) or tree.originals.get(to_xml_name(element))
    if not original:
        return Values()
    stats = original.stats
    return stats.attributes.get(name[1:], Values()) if name.startswith("@") else stats.text
