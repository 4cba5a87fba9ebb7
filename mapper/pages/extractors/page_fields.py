"""The rules of a field on a page that is one record.

One page cannot show which rule will hold on the next. But a value is often on it several times,
in the heading, the title and a table, so each occurrence gets a few rules, and they vote.
"""

from dataclasses import replace
from math import exp

from mapper.pages.extractors.model import Rule
from mapper.pages.extractors.proposing import Lesson, Proposal, proposals

_MOST_PLACES = 4
_RULES_PER_PLACE = 3
_REACH = 1.6
"""How much more than the best a rule may cost."""


def voting_rules(lessons: list[Lesson]) -> tuple[Rule, ...]:
    """Weighted rules, none of which is wrong in any lesson."""
    weights: dict[Rule, float] = {}
    for lesson in lessons:
        places = [_diverse(proposals(lesson, spot), lessons) for spot in lesson.spots()]
        places = sorted(filter(None, places), key=lambda place: place[0].cost)[:_MOST_PLACES]
        for place in places:
            if place[0].cost <= places[0][0].cost + _REACH:
                total = sum(exp(-proposal.cost) for proposal in place)
                for proposal in place:
                    weight = exp(-place[0].cost - proposal.cost) / total
                    weights[proposal.rule] = weights.get(proposal.rule, 0) + weight
    ranked = sorted(weights, key=weights.__getitem__, reverse=True)
    return tuple(
        replace(rule, weight=max(round(100 * weights[rule] / weights[ranked[0]]), 1))
        for rule in ranked
    )


def _diverse(found: list[Proposal], lessons: list[Lesson]) -> list[Proposal]:
    """The best rules for one occurrence that would not all break for the same reason."""
    chosen: dict[object, Proposal] = {}
    for proposal in found:
        best = next(iter(chosen.values()), proposal)
        if len(chosen) >= _RULES_PER_PLACE or proposal.cost > best.cost + _REACH:
            break
        rule, path = proposal.rule, proposal.path
        kind = (rule.label or rule.column, rule.select == "*") if proposal.labelled else path.basis
        is_last_of_one = rule.nth < 0 and best.rule.nth == 1
        if kind in chosen or is_last_of_one:
            continue
        verdicts = [lesson.verdict(rule) for lesson in lessons]
        if False not in verdicts:
            chosen[kind] = proposal._replace(cost=proposal.cost + 0.5 * (None in verdicts))
    return list(chosen.values())
