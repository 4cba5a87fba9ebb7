"""Walks two trees side by side, from their roots, and collects what differs."""

from collections.abc import Iterable, Iterator

from dtd.drift.containment import has_learned
from dtd.drift.findings import DriftKind, Finding, PathFilter
from dtd.drift.outline import Outline
from dtd.drift.pairs import Pair
from dtd.drift.significance import Units
from dtd.drift.structure import StructureCheck
from dtd.drift.values import value_finding
from dtd.inference.structure import StructureTree


def find_drift(
    saved: StructureTree, new: StructureTree, *, ignore: Iterable[str] = (), strict: bool = False
) -> list[Finding]:
    """How the documents of `new` depart from those of `saved`. Neither tree is changed.

    `ignore` names paths to leave out, such as `item/note` or `/feed/*/@id`. `strict` adds the
    findings that are marked `tolerated`.
    """
    if has_learned(saved, new):
        return []
    findings: dict[tuple[str, ...], Finding] = {}
    for finding in _walk(Outline(saved), Outline(new), PathFilter(ignore)):
        cause = _cause(finding)
        if cause not in findings or findings[cause].tolerated > finding.tolerated:
            findings[cause] = finding
    return [finding for finding in findings.values() if strict or not finding.tolerated]


def _walk(old: Outline, new: Outline, ignored: PathFilter) -> Iterator[Finding]:
    queue = [
        Pair(
            old.top, new.top, "", Units(old.top.count, new.top.count), old.is_open or old.is_varied
        )
    ]
    seen = set()
    for pair in queue:
        check = StructureCheck(old, new, pair, ignored)
        yield from check.findings()
        for child in check.children:
            if child.old.element and child.new.element:
                if (places := (child.old.place, child.new.place)) in seen:
                    continue
                seen.add(places)
                queue.append(child)
            if finding := value_finding(child):
                yield finding


def _cause(finding: Finding) -> tuple[str, ...]:
    """What the findings of one cause share, though they are met on several paths."""
    if finding.kind is DriftKind.NAMESPACE:
        return finding.kind, finding.before, finding.after
    return finding.kind, *finding.path.rsplit("/", 2)[-2:]
