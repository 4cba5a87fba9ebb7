"""The results that lack some of a query's words: other offers of a group, and near matches."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from operator import itemgetter

from gatherer.catalog.text_search.lookalikes import Portrait
from gatherer.catalog.text_search.plan import MAX_BORROWED, Plan
from gatherer.catalog.text_search.probes import AnyRow, Probes, score_row, stated_by
from gatherer.catalog.text_search.relaxing import by_importance, near_match_needs
from gatherer.catalog.text_search.scoring import Scorer, contradictions
from gatherer.catalog.text_search.short_codes import short_code
from gatherer.catalog.text_search.words import has_digit, listed, names_model

ENOUGH = 10
"""With fewer good results than this, near matches follow them."""
MIN_CATALOGUE = 1000
"""Among fewer products, how often a word occurs does not tell whether a title may lack it."""

_MAX_LENDERS = 200
_MAX_CANDIDATES = 60
_MAX_LOOKALIKES = 2
_MAX_OF_A_KIND = 500
"""Where a brand has more offers of one kind, looks do not tell its models apart."""
_GOOD_SCORE, _NEAR_SCORE = 780, 600
_BORROWED_PERCENT, _NEAR_PERCENT, _SHORT_CODE_PERCENT = 85, 75, 55

_Scored = list[tuple[AnyRow, int]]


def with_related(probes: Probes, plan: Plan) -> Plan:
    if any(word.typed.text in listed("conditions") for word in plan.required):
        return plan
    if not (probes.has_groups() or _may_have_near_matches(plan)):
        return plan
    first = _MAX_LENDERS + 1 if probes.has_groups() else ENOUGH
    rows = probes.named(plan.required, first)
    score = partial(score_row, plan.scorer)
    if len(rows) == first <= _MAX_LENDERS:  # With no groups to lend, ten good ones settle it.
        if all(score(row) >= _GOOD_SCORE for row in rows):
            return plan
        rows = probes.named(plan.required, _MAX_LENDERS + 1)
    if len(rows) > _MAX_LENDERS:
        return plan
    borrowed = _best(_other_offers(probes, rows, score), MAX_BORROWED)
    best = list(islice((row for row in rows if score(row) >= _GOOD_SCORE), ENOUGH))
    good = len(best) + sum(each >= _GOOD_SCORE for each in borrowed.values())
    if good < ENOUGH:  # Those that have a word only in their description count too.
        good += probes.count(plan.required, len(rows) + ENOUGH) - len(rows)
    if good >= ENOUGH or probes.catalogue_size() < MIN_CATALOGUE:
        return replace(plan, borrowed=borrowed) if borrowed else plan
    matched = {row.variant_hash for row in rows} - {None}
    taken = {row.id for row in rows} | borrowed.keys()
    near = _near(probes, plan, _lacking_words(probes, plan, len(taken)), taken, matched)
    if good + len(near) < ENOUGH:
        near = _near(probes, plan, _with_short_code(probes, plan), taken, matched) | near
    if good + len(near) < ENOUGH:
        alike = _without_code(probes, plan, best, taken | near.keys())
        near |= _near(probes, plan, alike, taken, matched)
    return replace(plan, borrowed=borrowed, near=_best(near, ENOUGH - good))


def by_short_code(probes: Probes, plan: Plan) -> Plan | None:
    """Near matches alone, for a query whose code no product has in full."""
    found = _with_short_code(probes, plan)
    if not found or probes.catalogue_size() < MIN_CATALOGUE:
        return None
    near = _near(probes, plan, found, (), ())
    return replace(plan, near=_best(near, ENOUGH)) if near else None


def for_group_rows(plan: Plan) -> Plan:
    """An offer that stands for its group ranks as the offer that has the words would."""
    scores = {key: score * 100 // _BORROWED_PERCENT for key, score in plan.borrowed.items()}
    return replace(plan, borrowed=scores)


def _may_have_near_matches(plan: Plan) -> bool:
    """A near match lacks one word of several, or all or part of a code."""
    return len(plan.required) > 1 or any(has_digit(word.typed.text) for word in plan.words)


def _other_offers(
    probes: Probes, rows: Sequence[AnyRow], score: Callable[[AnyRow], int]
) -> dict[int, int]:
    """The rest of the rows' groups, each a little below its group's best."""
    if not (groups := {row.group_id for row in rows} - {None}):
        return {}
    own = {row.id for row in rows}
    others = {key: group for key, group in probes.offers_in(groups) if key not in own}
    best = dict.fromkeys(others.values(), 1)
    for row in rows:
        if row.group_id in best:
            best[row.group_id] = max(score(row) * _BORROWED_PERCENT // 100, best[row.group_id])
    return {key: best[group] for key, group in others.items()}


def _near(
    probes: Probes, plan: Plan, found: _Scored, taken: Collection[int], matched: Collection[int]
) -> dict[int, int]:
    """None is `taken`, nor a variant of a product that has `matched`, whose row it might take."""
    rows, scores = [], {}
    for row, score in found:
        is_new = row.id not in taken and row.variant_hash not in matched
        if is_new and not contradictions(plan.words, stated_by(row)):
            rows.append(row)
            scores[row.id] = score
    others = _other_offers(probes, rows, lambda row: scores[row.id]) if len(rows) < ENOUGH else {}
    return {key: score for key, score in (scores | others).items() if key not in taken}


def _lacking_words(probes: Probes, plan: Plan, taken: int) -> _Scored:
    """Products that have the words that matter, such as the code."""
    order = [at for at in by_importance(plan) if at not in plan.ignored]
    needed = near_match_needs(plan)
    kept = [at for at in order if at in needed] or order[:1]
    if len(kept) == len(order):
        return []
    words = [plan.words[at] for at in kept]
    count = probes.count(words, _MAX_CANDIDATES + 1)
    for word in (plan.words[at] for at in order if at not in kept):
        if count > _MAX_CANDIDATES:
            narrower = probes.count([*words, word], _MAX_CANDIDATES + 1)
            if narrower >= taken + ENOUGH:
                words, count = [*words, word], narrower
    find = probes.named if count <= _MAX_CANDIDATES else probes.shortest_named
    return _fitting(find(words, _MAX_CANDIDATES), plan.scorer, _NEAR_PERCENT)


def _with_short_code(probes: Probes, plan: Plan) -> _Scored:
    """Products that have the query's model code without its ending."""
    code = short_code([word.typed for word in plan.words])
    if not code or not set(code.places).isdisjoint(plan.ignored):
        return []
    (stem,) = Plan(code.forms[-1]).words
    words = [stem if at in code.places else word for at, word in enumerate(plan.words)]
    known = replace(plan, counts=[n or int(at in code.places) for at, n in enumerate(plan.counts)])
    needed = near_match_needs(known) - {*code.places, *plan.ignored}
    rows = probes.shortest_named([stem, *(words[at] for at in sorted(needed))], _MAX_CANDIDATES)
    rows = [row for row in rows if code.is_in(f"{row.title} , {row.mpn or ''}")]
    return _fitting(rows, Scorer(words, plan.weights), _SHORT_CODE_PERCENT) if rows else []


def _without_code(
    probes: Probes, plan: Plan, best: Sequence[AnyRow], taken: Collection[int]
) -> _Scored:
    """Offers in no group that look like the best results for a model code."""
    if not best or not names_model([word.typed for word in plan.required]):
        return []
    portrait = Portrait(best)
    words = Plan(" ".join(portrait.key_words), exact=True).words
    if not words or probes.count(words, _MAX_OF_A_KIND + 1) > _MAX_OF_A_KIND:
        return []
    rows = probes.shortest_named(words, _MAX_CANDIDATES)
    alone = (row for row in rows if row.group_id is None and row.id not in taken)
    found = [(row, portrait.likeness(row)) for row in alone]
    return sorted(filter(itemgetter(1), found), key=itemgetter(1), reverse=True)[:_MAX_LOOKALIKES]


def _fitting(rows: Sequence[AnyRow], scorer: Scorer, percent: int) -> _Scored:
    scored = ((row, score_row(scorer, row)) for row in rows)
    return [(row, score * percent // 100) for row, score in scored if score >= _NEAR_SCORE]


def _best(scores: Mapping[int, int], limit: int) -> dict[int, int]:
    return dict(sorted(scores.items(), key=lambda pair: (-pair[1], pair[0]))[:limit])
