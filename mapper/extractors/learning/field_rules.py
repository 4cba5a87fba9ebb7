"""Learns the rules of one field.

In a list, the other records show which rules hold. A page that is one record cannot show that. But
a value is often on it several times, so each occurrence gets a few rules, and they vote.
"""

import re
from dataclasses import dataclass, replace
from math import exp, inf
from typing import NamedTuple

from mapper.extractors.learning.caching_runner import CachingRunner
from mapper.extractors.learning.css_paths import css_paths, stable_classes
from mapper.extractors.learning.occurrences import Occurrence
from mapper.extractors.learning.rule_candidates import FieldCase, RuleCandidate, rule_candidates
from mapper.extractors.learning.text_context import label_before
from mapper.extractors.model import FieldRule
from mapper.extractors.values import FoundValue, label_key
from mapper.html.roles import element_roles
from mapper.html.text_tree import Node

RecordSample = list[tuple[CachingRunner, Node]]
"""Records that the rules are tried on."""

_MAX_TRIED = 90
_MAX_RULES = 4
_MAX_OCCURRENCES = 4
_RULES_PER_OCCURRENCE = 3
_MIN_MENU_LINKS = 7
_COST_MARGIN = 1.6
"""How much more than the best a rule may cost."""


class _RuleResult(NamedTuple):
    cost: float
    candidate: RuleCandidate
    checks: list[bool | None]
    found: list[list[FoundValue]]
    likely: list[bool]


@dataclass(frozen=True)
class _ValueProfile:
    """The features of a field's value, which tell a missing field from a moved one."""

    digits: bool
    numeric: bool
    length: int
    classes: frozenset[str]
    label: str | None
    struck: bool
    inline_data: bool

    def accepts(self, other: "_ValueProfile") -> bool:
        return (
            (other.digits if self.numeric else self.digits or not other.numeric or other.length < 5)
            and other.length <= 6 * self.length + (12 if self.numeric else 80)
            and (not other.classes or bool(self.classes & other.classes))
            and (self.label == other.label or not other.label)
            and self.struck == other.struck
            and self.inline_data == other.inline_data
        )


def ordered_rules(cases: list[FieldCase], sample: RecordSample) -> tuple[FieldRule, ...]:
    """Rules to try in turn: those that the cases need, then fallbacks for other records."""
    results = _try_candidates(cases, sample)
    chosen: list[_RuleResult] = []
    left = {number for number, case in enumerate(cases) if case.wanted}
    empty = set(range(len(cases))) - left
    while left:
        fitting = [t for t in results if all(t.checks[n] is not False for n in left | empty)]
        fitting = [t for t in fitting or results if any(t.checks[n] for n in left)]
        if not fitting:
            break
        best = min(fitting, key=lambda t: t.cost + 2.5 * sum(not t.checks[n] for n in left))
        chosen.append(best)
        left = {number for number in left if best.checks[number] is None}
    for result in results:
        if chosen and len(chosen) < _MAX_RULES and _is_fallback(result, chosen):
            chosen.append(result)
    return tuple(result.candidate.rule for result in chosen)


def rule_above(cases: list[FieldCase], occurrence: Occurrence) -> tuple[FieldRule, ...]:
    """A rule for a value that several records share, and that stands before them."""
    case = cases[0]
    page = replace(case, scope=case.example.tree.root, many=False)
    found = [each.rule for each in rule_candidates(page, occurrence) if not each.path.by_position]
    paths = css_paths(page.scope, occurrence.node, many=True)
    found += [FieldRule(path.text) for path in paths]
    rules = (replace(rule, above=True, nth=1) for rule in found)
    return tuple(rule for rule in rules if all(each.check(rule) for each in cases))[:1]


def _try_candidates(cases: list[FieldCase], sample: RecordSample) -> list[_RuleResult]:
    candidates = []
    for number, case in enumerate(cases):
        is_early = number < 8  # Later cases seldom add a rule, so less is tried for them.
        for occurrence in case.occurrences()[: 4 if is_early else 1]:
            candidates += rule_candidates(case, occurrence)[: None if is_early else 9]
    unique: dict[FieldRule, RuleCandidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: candidate.cost):
        unique.setdefault(candidate.rule, candidate)
    checked = [(p, [case.check(p.rule) for case in cases]) for p in unique.values()]
    kept = sorted(checked, key=lambda pair: pair[0].cost + 3 * (not all(pair[1])))[:_MAX_TRIED]
    for number in range(len(cases)):
        kept += [pair for pair in checked if pair[1][number] and pair not in kept][:8]
    results = [_try_candidate(candidate, checks, cases, sample) for candidate, checks in kept]
    return sorted(results, key=lambda result: result.cost)


def _try_candidate(
    candidate: RuleCandidate,
    checks: list[bool | None],
    cases: list[FieldCase],
    sample: RecordSample,
) -> _RuleResult:
    rule, name, many = candidate.rule, cases[0].name, cases[0].many
    profiles = [
        _profile(each.example.runner, each.scope, value, name)
        for each, right in zip(cases, checks, strict=True)
        for value in each.example.runner.apply_rule(rule, each.scope, many)[:1]
        if right
    ]
    found = [runner.apply_rule(rule, scope, many) for runner, scope in sample]
    seen = [_profile(*at, v[0], name) if v else None for at, v in zip(sample, found, strict=True)]
    likely = [bool(each and any(known.accepts(each) for known in profiles)) for each in seen]
    filled, size = sum(map(bool, found)), max(len(sample), 1)
    unlikely = filled - sum(likely)
    cost = candidate.cost + 1.5 * (1 - sum(likely) / size) + 3 * unlikely / size
    cost += 0.6 * bool(unlikely)
    if (rule.label or rule.after) and not candidate.labelled and filled <= 1 < size:
        cost += 3  # What it took for a label is this record's own text.
    if filled > 3 and len({values[0].text for values in found if values}) == 1:
        cost += 0.5
    return _RuleResult(cost, candidate, checks, found, likely)


def _is_fallback(result: _RuleResult, chosen: list[_RuleResult]) -> bool:
    """Whether a rule can stand in where the chosen ones find nothing, without guessing."""
    candidate, first = result.candidate, chosen[0].candidate
    gaps = [n for n in range(len(result.found)) if not any(each.found[n] for each in chosen)]
    filled = [n for n in gaps if result.found[n]]
    if False in result.checks or candidate.path.by_position or candidate.labelled < first.labelled:
        return False
    if candidate.cost > first.cost + 1.6 or not all(result.likely[n] for n in filled):
        return False
    if filled:
        return abs(candidate.rule.nth) == 1 and (candidate.labelled or bool(_names(candidate.rule)))
    # No record here needs it. One on another page may, if it has another name for the same thing.
    names = _names(candidate.rule)
    is_new = bool(names) and names.isdisjoint(_names(first.rule))
    same_cut = replace(candidate.rule, select=first.rule.select) == first.rule
    return is_new and same_cut and len(chosen) == 1 and all(result.checks)


def _names(rule: FieldRule) -> set[str]:
    """The classes, ids, attributes or heading that a rule asks of the value's own element."""
    step = re.sub(r'"[^"]*"', "", rule.select).split()[-1]
    return set(re.findall(r"[.#\[][\w-]+|^h\d", step))


def _profile(runner: CachingRunner, scope: Node, value: FoundValue, name: str) -> _ValueProfile:
    return runner.cached((scope, value, name), lambda: _new_profile(runner, scope, value, name))


def _new_profile(runner: CachingRunner, scope: Node, value: FoundValue, name: str) -> _ValueProfile:
    text, chain = value.text, value.node.path_from(scope)
    digits = sum(map(str.isdigit, text[:200]))
    label = label_before(runner.tree, scope, value.span[0], name)
    has_colon = label is not None and label.text.endswith(":")
    classes = (stable_classes(node) or node.classes for node in reversed(chain))
    return _ValueProfile(
        digits=digits > 0,
        numeric=digits > 0 and digits >= sum(map(str.isalpha, text[:200])) and "/" not in text[:1],
        length=len(text),
        classes=frozenset(next(filter(None, classes), ())),
        label=label_key(label.text) if label and has_colon else None,
        struck=any("struck" in element_roles(node.tag, node.attributes) for node in chain),
        inline_data=text.startswith("data:"),
    )


def voting_rules(cases: list[FieldCase]) -> tuple[FieldRule, ...]:
    """Weighted rules, none of which is wrong in any case."""
    weights: dict[FieldRule, float] = {}
    for case in cases:
        groups = [_independent_rules(case, occurrence, cases) for occurrence in case.occurrences()]
        groups = sorted(filter(None, groups), key=lambda group: group[0].cost)[:_MAX_OCCURRENCES]
        for group in groups:
            if group[0].cost <= groups[0][0].cost + _COST_MARGIN:
                total = sum(exp(-candidate.cost) for candidate in group)
                for candidate in group:
                    weight = exp(-group[0].cost - candidate.cost) / total
                    weights[candidate.rule] = weights.get(candidate.rule, 0) + weight
    ranked = sorted(weights, key=weights.__getitem__, reverse=True)
    return tuple(
        replace(rule, weight=max(round(100 * weights[rule] / weights[ranked[0]]), 1))
        for rule in ranked
    )


def _independent_rules(
    case: FieldCase, occurrence: Occurrence, cases: list[FieldCase]
) -> list[RuleCandidate]:
    """The best rules for one occurrence that would not all break for the same reason."""
    chosen: dict[object, RuleCandidate] = {}
    menu_cost = 1.5 * (not case.many and _is_in_menu(occurrence))
    max_cost = inf
    for candidate in rule_candidates(case, occurrence):
        rule = candidate.rule
        if len(chosen) >= _RULES_PER_OCCURRENCE or candidate.cost > max_cost:
            break
        by_words = candidate.labelled or rule.label or rule.column
        kind = (rule.label, rule.column, rule.select == "*") if by_words else candidate.path.basis
        is_last_of_one = rule.nth < 0 and any(p.rule.nth == 1 for p in chosen.values())
        # Where the field is missing, such a rule would put the next of its matches in its place.
        guesses = max_cost < inf and not (candidate.is_exact or candidate.labelled)
        if kind in chosen or is_last_of_one or (guesses and next(iter(chosen.values())).is_exact):
            continue
        checks = [each.check(rule) for each in cases]
        if False not in checks:
            cost = candidate.cost + menu_cost + 0.5 * (None in checks)
            chosen[kind] = candidate._replace(cost=cost)
            # What only might be a label leaves room for rules that do without it.
            if max_cost == inf and (candidate.labelled or not rule.label):
                max_cost = candidate.cost + _COST_MARGIN
    return list(chosen.values())


def _is_in_menu(occurrence: Occurrence) -> bool:
    """Whether a value is one of many links, such as all brands, which every page has."""
    near = list(occurrence.node.lineage())[:3]
    return any(node.tag == "a" for node in near) and any(
        sum(other.tag == node.tag for other in node.parent.children) >= _MIN_MENU_LINKS
        for node in near
        if node.parent and node.tag in ("a", "li") and node.length < 60
        if node.start + 2 >= occurrence.span[0]
    )
