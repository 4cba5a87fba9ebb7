"""Learns a selector that matches the records of a list, and no adverts, headings or pagers."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import gcd

from mapper.extractors.learning.caching_runner import CachingRunner
from mapper.extractors.learning.css_paths import css_paths, css_steps, stable_classes
from mapper.extractors.learning.examples import Example, leaf_texts
from mapper.extractors.learning.field_rules import RecordSample
from mapper.extractors.learning.occurrences import ValueFinder
from mapper.extractors.learning.placement import find_placements
from mapper.extractors.learning.similarity import base_classes
from mapper.extractors.model import Extent, Extractor, Record
from mapper.extractors.selectors import matches_step, quote_string, select
from mapper.html.text_tree import Node, TextTree

_MAX_TRIED = 60
_MAX_CONDITIONS = 4
_MAX_COMPARED = 200
_MAX_ROWS = 200


@dataclass(frozen=True)
class SelectorTarget:
    """What a selector must match in one scope."""

    runner: CachingRunner
    within: Node
    wanted: list[Node]
    refused: set[Node]
    """The elements that counter-examples rule out."""

    @property
    def tree(self) -> TextTree:
        return self.runner.tree


def learn_selector(
    extractor: Extractor, targets: list[SelectorTarget], models: list[tuple[SelectorTarget, Node]]
) -> str:
    """The most stable selector. Records of different shapes get one each, joined by commas."""
    chosen: list[str] = []
    left = {node for target in targets for node in target.wanted}
    allowed = set(left)

    def is_harmful(target: SelectorTarget, node: Node) -> bool:
        if node in target.refused or extractor.extent != "element":
            return True
        return target.runner.read_record(extractor, node) is not None

    for home, model in models:
        if model not in left:
            continue
        options = []
        for path in css_paths(home.within, model, many=True)[:_MAX_TRIED]:
            found = [(t, node) for t in targets for node in select(t.tree, t.within, path.text)]
            inside = [(t.tree, node) for t, node in found if node in allowed]
            extra = [(t, node) for t, node in found if node not in allowed][:_MAX_COMPARED]
            harmful = [(t.tree, n) for t, n in extra if is_harmful(t, n)]
            missed = len(left.difference(node for _, node in inside))
            cost = path.cost + 2 * bool(missed) + 10 * missed / len(left) + 0.3 * bool(extra)
            options.append((cost, path.text, inside, harmful))
        options.sort(key=lambda option: option[0] + 0.5 * bool(option[3]))
        refined = []
        for cost, text, inside, harmful in options[:6] + [o for o in options[6:] if not o[3]][:1]:
            conditions, remaining = _refine(inside, harmful)
            cost += 0.8 * len(conditions) + 3 * bool(remaining) + remaining / len(left)
            refined.append((cost, text + "".join(conditions), inside))
        _, text, inside = min(refined, key=lambda option: option[0])
        chosen.append(text)
        left.difference_update(node for _, node in inside)
    return ", ".join(dict.fromkeys(chosen))


def _refine(
    inside: list[tuple[TextTree, Node]], harmful: list[tuple[TextTree, Node]]
) -> tuple[list[str], int]:
    """Conditions that all records meet and others do not, and how many others remain."""
    conditions: list[str] = []
    seen = inside[:_MAX_COMPARED] + inside[_MAX_COMPARED:][-_MAX_COMPARED:]
    while harmful and inside and inside[0][1].tag and len(conditions) < _MAX_CONDITIONS:
        best: tuple[str, list[tuple[TextTree, Node]]] | None = None
        for condition in dict.fromkeys(_conditions(seen, *harmful[0])):
            if all(matches_step(*each, condition) for each in seen):
                rest = [each for each in harmful if matches_step(*each, condition)]
                if len(rest) < len(best[1] if best else harmful):
                    best = condition, rest
        if best is None:
            break
        conditions.append(best[0])
        harmful = best[1]
    return conditions, len(harmful)


def _conditions(
    inside: list[tuple[TextTree, Node]], tree: TextTree, unwanted: Node
) -> Iterator[str]:
    """Conditions to try, from the most stable to the last resort."""
    home, model = inside[0]
    yield from (f":not(.{name})" for name in stable_classes(unwanted))
    yield from (f":not({step.text})" for step in css_steps(unwanted)[:-1])
    yield from (f".{name}" for name in stable_classes(model))
    for page, node, form in ((tree, unwanted, ":not(:has({}))"), (home, model, ":has({})")):
        parts = [step for each in page.descendants(node)[:30] for step in css_steps(each)]
        parts += [step._replace(text="[colspan]") for step in parts[:1]]
        yield from (form.format(step.text) for step in sorted(parts, key=lambda step: step.cost))
    if (label := home.excerpt(model.start, min(model.end, model.start + 80))).endswith(":"):
        yield f":contains({quote_string(label)})"
    positions = sorted({node.position for _, node in inside})
    every = gcd(*(position - positions[0] for position in positions))
    if every and positions[0] + every > 2:
        yield f":nth-of-type({every if every > 1 else ''}n+{positions[0]})"
    for start, end in tree.lines(unwanted)[:3]:
        yield f":not(:contains({quote_string(tree.excerpt(start, min(end, start + 60)))}))"


def filter_records(
    finder: ValueFinder,
    within: Node,
    heads: set[Node],
    extent: Extent,
    negatives: list[Example],
    own: list[Node],
) -> SelectorTarget:
    """The records, without the counter-examples and those that share their unusual classes."""
    comparer, refused = finder.comparer, set[Node]()

    def classes(node: Node) -> set[str]:
        return base_classes(node) | {name for name in comparer.shape(node) if name[0] == "."}

    common = {name for node in own if node in heads for name in classes(node)}
    for example in negatives:
        if example.within is within and (head := _head_of(example, heads, extent)):
            unusual = classes(head) - common
            similar = {other for other in heads if unusual and unusual <= classes(other)}
            refused |= {head, *(similar if 2 * len(similar) < len(heads) else ())}
    wanted = sorted(heads - refused.difference(own), key=lambda node: node.index)
    return SelectorTarget(finder.runner, within, wanted, refused)


def _head_of(example: Example, heads: set[Node], extent: Extent) -> Node | None:
    if extent == "line" or not any(leaf_texts(example.values)):
        return None
    placement = find_placements(example)[0]
    if extent == "element":
        return next((node for node in placement.top.lineage() if node in heads), None)
    start = placement.start
    return max((h for h in heads if h.start <= start), key=lambda h: h.start, default=None)


def drop_outliers(extractor: Extractor, target: SelectorTarget, own: list[Node]) -> None:
    """Remove the matches with at most one field that stand apart or have their own class."""
    parents = {node.parent for node in own}
    edges = target.wanted[:1] + target.wanted[-1:]
    classes = {name for node in own for name in base_classes(node)}

    def is_outlier(node: Node) -> bool:
        is_bare_edge = node in edges and node.tag in ("p", "div") and not base_classes(node)
        if node.parent in parents and classes >= base_classes(node) and not is_bare_edge:
            return False
        match = target.runner.read_record(extractor, node)
        return not match or match.filled_count < min(len(extractor.fields), 2)

    outliers = set(filter(is_outlier, target.wanted)).difference(own)
    if 2 * len(outliers) < len(target.wanted):
        target.wanted[:] = [node for node in target.wanted if node not in outliers]


def drop_headings(extractor: Extractor, target: SelectorTarget, own: list[Node]) -> None:
    """Remove a first row that has words where the other rows have numbers."""
    rows = [node for node in target.wanted[:_MAX_ROWS] if node.tag in ("tr", "li", "div")]
    found = {row: m.record for row in rows if (m := target.runner.read_record(extractor, row))}

    def has_digit(record: Record, name: str) -> bool:
        return any(map(str.isdigit, str(record[name] or "")))

    later = [record for row, record in found.items() if row.position > 1]
    numeric = [n for n in extractor.names if later and all(has_digit(r, n) for r in later)]
    classes = {name for node in own for name in base_classes(node)}
    for row, record in found.items():
        if row.position > 1 or row in own or len(later) < 2 or not numeric:
            continue
        has_links = any(node.tag == "a" for node in target.tree.descendants(row))
        is_plain = row.tag == "tr" and not has_links and all(record[name] for name in numeric)
        is_odd = bool(base_classes(row)) and not base_classes(row) & classes
        if (is_plain or is_odd) and not any(has_digit(record, name) for name in numeric):
            target.wanted.remove(row)


def required_fields(
    extractor: Extractor, sample: RecordSample, positives: list[Example]
) -> tuple[str, ...]:
    """The first field, if the records hardly ever lack it. What does is an advert or a pager."""
    field = next((f for f in extractor.fields if not any(r.above for r in f.rules)), None)
    if field is None or not all(example.values.get(field.name, True) for example in positives):
        return ()
    matches = [match for runner, scope in sample if (match := runner.read_record(extractor, scope))]
    lacking = [match for match in matches if not match.record[field.name]]
    is_real = any(match.filled_count > 1 for match in lacking)
    return () if is_real or 5 * len(lacking) > len(matches) else (field.name,)
