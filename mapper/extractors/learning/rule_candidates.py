"""Proposes the rules that would find one occurrence of a value."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from mapper.extractors.learning.css_paths import MAX_NAMED_COST, CssPath, css_paths, css_steps
from mapper.extractors.learning.examples import Example, leaf_texts
from mapper.extractors.learning.occurrences import Occurrence, loose_key
from mapper.extractors.learning.text_context import Cut, find_cuts, label_before
from mapper.extractors.model import FieldRule
from mapper.extractors.selectors import select
from mapper.extractors.values import FoundValue, element_texts, label_key, rule_values
from mapper.html.text_tree import Node, Span, TextTree, common_ancestor

_EMPHASIS = frozenset("b strong em i mark u font".split())
_ANY_ELEMENT = CssPath(4, "*", "*")
_MAX_OCCURRENCES = 10
_MAX_TRIED = 160
_MAX_NTH = 12
_MAX_EXAMINED = 10_000
"""After so many elements, only narrow selectors are tried."""


@dataclass(frozen=True, eq=False)
class FieldCase:
    """The values that one field must have in one record. With none wanted, it must be empty."""

    example: Example
    scope: Node
    name: str
    wanted: list[str]
    many: bool

    def check(self, rule: FieldRule) -> bool | None:
        """Whether a rule is right here, or None if it finds nothing where it should."""
        found = self.example.runner.apply_rule(rule, self.scope, self.many)
        if not (found and self.wanted):
            return None if self.wanted else not found
        return self.starts_with_wanted(found)

    def starts_with_wanted(self, found: list[FoundValue]) -> bool:
        """Whether some values start with the wanted ones. An example may give part of a list."""
        return len(found) >= len(self.wanted) and all(
            len(value.text) < 4 * len(text) + 20 and loose_key(value.text) == loose_key(text)
            for value, text in zip(found, self.wanted, strict=False)
        )

    def occurrences(self) -> list[Occurrence]:
        found = self.example.finder.occurrences(self.wanted[0]) if self.wanted else []
        near = self.example.near or 0
        inside = [occurrence for occurrence in found if occurrence.is_inside(self.scope)]
        inside.sort(key=lambda occurrence: (occurrence.cost, abs(occurrence.span[0] - near)))
        return inside[:_MAX_OCCURRENCES]


class RuleCandidate(NamedTuple):
    """A rule, and how likely it is to fail in another record."""

    cost: float
    rule: FieldRule
    path: CssPath
    labelled: bool
    """Whether the rule relies on a text that is surely a label."""
    is_exact: bool = True
    """Whether the rule finds nothing but the value."""


def rule_candidates(case: FieldCase, occurrence: Occurrence) -> list[RuleCandidate]:
    """The rules that find a value at one occurrence, cheapest first."""
    key = case.scope, case.name, tuple(case.wanted), case.many, occurrence
    values = tuple(leaf_texts(case.example.values))
    return case.example.runner.cached((key, values), lambda: _candidates(case, occurrence))


def _candidates(case: FieldCase, occurrence: Occurrence) -> list[RuleCandidate]:
    tree, scope = case.example.tree, case.scope
    drafts = sorted(_drafts(case, occurrence), key=lambda draft: draft.cost)
    has_label = any(draft.labelled for draft in drafts)
    found: list[RuleCandidate] = []
    examined = 0
    labelled = [draft for draft in drafts if draft.labelled][: _MAX_TRIED // 4]
    for draft in labelled + [draft for draft in drafts if not draft.labelled][:_MAX_TRIED]:
        rule = draft.rule
        is_filtered = rule.label or rule.after or rule.column or case.many
        size = len(select(tree, scope, rule.select))
        if size > 5 * _MAX_NTH and (not is_filtered or (found and examined > _MAX_EXAMINED)):
            continue
        examined += size
        values = rule_values(tree, scope, rule, many=case.many)
        for extra, nth in _nth_options(case, values, occurrence):
            cost = draft.cost + extra + occurrence.cost * (0.6 if draft.labelled else 1)
            if has_label and not draft.labelled:
                # Where a label is missing, so is its value: a position would find another.
                is_named = draft.path.cost < MAX_NAMED_COST and len(values) == len(case.wanted)
                cost += 0.3 if is_named and not draft.path.by_position else 3
            is_exact = case.many or len({value.text for value in values[:50]}) == 1
            found.append(draft._replace(cost=cost, rule=replace(rule, nth=nth), is_exact=is_exact))
    return sorted(found, key=lambda candidate: candidate.cost)


def _nth_options(
    case: FieldCase, values: list[FoundValue], occurrence: Occurrence
) -> Iterator[tuple[float, int]]:
    size = len(case.wanted)
    for index, value in enumerate(values):
        is_here = value.span[0] <= occurrence.span[0] <= value.span[1]
        if not (is_here and case.starts_with_wanted(values[index : index + size])):
            continue
        others = len({each.text for each in values[:50]}) > 1
        if case.many:
            yield 0.4 * (len(values) - index > size) + 1.2 * bool(index), index + 1
            return
        if index < _MAX_NTH:
            yield (1 + 0.25 * index if index else 0.45 * others), index + 1
        if (back := len(values) - index) <= 3:
            yield 0.2 + 0.7 * back, -back
        return


def _drafts(case: FieldCase, occurrence: Occurrence) -> Iterator[RuleCandidate]:
    tree, scope = case.example.tree, case.scope
    avoided = [text for name, text in leaf_texts(case.example.values) if name != case.name]
    routes: dict[Node, list[CssPath]] = {}
    for base_cost, base, source, cut in _texts_and_cuts(case, occurrence, avoided):
        node = source.node
        if node not in routes:
            routes[node] = css_paths(scope, node, case.name, many=case.many)
        rule = replace(cut.rule, attribute=base.attribute, part=base.part, without=base.without)
        rule = replace(rule, absolute=occurrence.absolute, base=occurrence.base)
        variants = [(0.0, 0.25 if cut.labelled else 1, cut.labelled, rule)]
        label = None if cut.labelled else label_before(tree, scope, source.span[0], case.name)
        if label and not any(_repeats(label.text, text) for text in avoided):
            extra, share = (0.1, 0.25) if label.sure else (1.2, 0.5)
            variants.append((extra, share, label.sure, replace(rule, label=label.text)))
        if column := _column(tree, scope, node):
            variants.append((0.5, 0.3, False, replace(rule, column=column)))
        for extra, share, labelled, variant in variants:
            anywhere = [_ANY_ELEMENT] if labelled and base.part == "own" else []
            for path in routes[node] + anywhere:
                if not (path.by_position and share < 1):
                    cost = base_cost + cut.cost + extra + share * path.cost
                    yield RuleCandidate(cost, replace(variant, select=path.text), path, labelled)


def _repeats(label: str, value: str) -> bool:
    key = label_key(value)
    return key == label_key(label) or (len(key) > 3 and key in label_key(label))


def _column(tree: TextTree, scope: Node, node: Node) -> str | None:
    table = node.closest("table")
    if table is None or (scope.parent and scope.contains(table)):
        return None
    rows = (row for group in table.children for row in group.children if len(row.children) > 1)
    first = next(rows, None)
    is_headed = first is not None and all(cell.tag == "th" for cell in first.children[1:])
    return tree.column_heading(node) if is_headed else None


def _texts_and_cuts(
    case: FieldCase, occurrence: Occurrence, avoided: list[str]
) -> Iterator[tuple[float, FieldRule, FoundValue, Cut]]:
    """Texts that hold the occurrence, each with how to get that text and how to cut it."""
    tree = case.example.tree
    if occurrence.attribute:
        base = FieldRule(attribute=occurrence.attribute)
        (source,) = element_texts(tree, occurrence.node, base)
        start = source.text.find(case.wanted[0])
        edges = (start, start + len(case.wanted[0])) if start >= 0 else (0, len(source.text))
        for cut in find_cuts(source.text, *edges, avoided, None):
            yield 0, base, source, cut
        return
    for (start, end), node, separator in _spans(case, occurrence):
        for cost, base, source in _enclosing_texts(case, node, start, end):
            offset = len(" ".join((tree.text[source.span[0] : start] + "x").split())) - 1
            edges = offset, offset + len(tree.excerpt(start, end))
            if len(source.text) < edges[1] - offset + 2000:
                # The more elements a text runs through, the more can come before the value.
                crossed = min(tree.count_pieces(*source.span) - tree.count_pieces(start, end), 4)
                cost += 0.3 * (edges != (0, len(source.text)))
                for cut in find_cuts(source.text, *edges, avoided, separator):
                    risk = 0 if base.without else crossed * (0.1 if cut.labelled else 0.6)
                    yield cost + risk, base, source, cut


def _spans(case: FieldCase, occurrence: Occurrence) -> Iterator[tuple[Span, Node, str | None]]:
    """The span of the occurrence, and for a list that of all its items, with their separator."""
    tree, finder = case.example.tree, case.example.finder
    yield occurrence.span, occurrence.node, None
    items = [occurrence]
    for text in case.wanted[1:]:
        end = items[-1].span[1]
        in_text = (each for each in finder.occurrences(text) if not each.attribute)
        items += [each for each in in_text if 0 <= each.span[0] - end < 6][:1]
    if case.many and len(items) == len(case.wanted):
        gap = tree.excerpt(occurrence.span[1], items[1].span[0]) or " " if items[1:] else ","
        yield (occurrence.span[0], items[-1].span[1]), common_ancestor([s.node for s in items]), gap


def _enclosing_texts(
    case: FieldCase, node: Node, start: int, end: int
) -> Iterator[tuple[float, FieldRule, FoundValue]]:
    tree, scope = case.example.tree, case.scope
    wrappers = [scope, *node.path_from(scope)][::-1][:4]
    is_emphasis = node.tag in _EMPHASIS and not node.classes
    # What is around a link is often more than the value: a badge, a file type.
    is_link = any(wrapper.tag == "a" for wrapper in wrappers[: 1 + is_emphasis])
    wider = 0
    for height, wrapper in enumerate(wrappers):
        if wrapper is tree.root or wider > 1:
            return
        exact = tree.trim(wrapper.start, wrapper.end) == (start, end)
        wider += not exact
        cost = (0.8 if is_link else 0.45) * abs(height - is_emphasis)
        cost += 0.5 * (height > 0 and not exact)
        bases = [(0.0, FieldRule()), (0.25 if exact else 0.1, FieldRule(part="own"))]
        if not exact:
            bases.append((0.2, FieldRule(part="line")))
            outside = [c for c in wrapper.children if c.end <= start or c.start >= end]
            noise = [child for child in outside if tree.text[child.start : child.end].strip()]
            if 0 < len(noise) < 4 and height == 0:
                bases.append((0.15, FieldRule(without=css_steps(noise[0])[0].text)))
        for extra, base in bases:
            for source in element_texts(tree, wrapper, base):
                is_whole = source.span == (start, end) and source.text == tree.excerpt(start, end)
                covers = source.span[0] <= start and end <= source.span[1]
                if is_whole or (covers and not base.without):
                    yield cost + extra, base, source
