"""Decides what a query's words stand for.

It forgives no more than it must: a word is corrected only if no product has it, and words are left
out only if nothing is found with them. Neither filters nor the order change a plan, so a filter
only narrows the results, and a facet's count is what choosing it gives.
"""

from dataclasses import replace

from gatherer.catalog.text_search.accessories import SURELY
from gatherer.catalog.text_search.plan import COUNTED, RESCORED, Plan
from gatherer.catalog.text_search.probes import Probes, stated_by
from gatherer.catalog.text_search.related import by_short_code, with_related
from gatherer.catalog.text_search.relaxing import relax
from gatherer.catalog.text_search.scoring import contradictions, features
from gatherer.catalog.text_search.spellings import (
    SearchWord,
    Synonyms,
    synonym_name,
    synonyms_for,
    words_to_look_up,
)
from gatherer.catalog.text_search.typos import TWO_EDITS, allowed_edits, nearest
from gatherer.catalog.text_search.words import (
    COLOUR,
    is_model_code,
    letters_of,
    listed,
    starts_code,
)
from gatherer.store.text_index import vocabulary
from gatherer.store.text_index.terms import Phrase, query_words, tokenize
from mapper.values.text import fold

_MAX_CORRECTIONS = 3
_CHANCE_MATCHES = 3
_MIN_FIRST_PART = 4
_RIVALS_COUNTED = 200
_SAMPLED_TITLES = 20


def plan_search(probes: Probes, text: str, synonyms: Synonyms, *, exact: bool) -> Plan:
    """The text must have a word."""
    plan = _counted(probes, Plan(text, exact=True) if exact else _expand(probes, text, synonyms))
    if (found := _if_found(probes, plan)) or exact:
        return found or plan
    pairs = zip(plan.words, plan.counts, strict=True)
    typed = plan = replace(plan, counts=[n if n and probes.count([w], 1) else 0 for w, n in pairs])
    if (corrected := _correct(probes, typed, synonyms)) != text:
        plan = _counted(probes, _expand(probes, corrected, synonyms), typed)
        if found := _if_found(probes, plan):
            return found
    kept = relax(
        plan,
        finds=lambda words: bool(probes.count(words, 1)),
        is_brand=lambda word: _is_brand(probes, word),
    )
    if not kept:
        return by_short_code(probes, plan) or typed
    if _is_guesswork(typed, plan, kept):
        return typed
    relaxed = replace(plan, ignored=[at for at in range(len(plan.words)) if at not in kept])
    return typed if _finds_another(probes, relaxed) else _if_found(probes, relaxed) or typed


def _finds_another(probes: Probes, relaxed: Plan) -> bool:
    """Whether most results would have another amount or wearer: 128GB for `phone 512gb`.

    A model code names the product whatever else is said, and another colour will do.
    """
    if any(is_model_code(word.typed) for word in relaxed.required):
        return False
    asked = features(" ".join(word.typed.text for word in relaxed.words))
    kept = features(" ".join(word.typed.text for word in relaxed.required))
    if not (left_out := asked.keys() - kept.keys() - {COLOUR}):
        return False
    rows = probes.shortest_named(relaxed.required, _SAMPLED_TITLES)
    things = [row for row in rows if row.accessory != SURELY]
    others = sum(bool(left_out & contradictions(relaxed.words, stated_by(row))) for row in things)
    return 2 * others > len(things)


def _is_guesswork(typed: Plan, corrected: Plan, kept: list[int]) -> bool:
    """Whether a strange word would be left out, and none kept as typed: `xyzzy plugh`."""
    as_typed = {word.typed for word in typed.words}
    return not any(corrected.words[at].typed in as_typed for at in kept) and any(
        not count and allowed_edits(word.typed) and word.typed.text not in listed("colours")
        for word, count in zip(corrected.words, corrected.counts, strict=True)
    )


def _expand(probes: Probes, text: str, synonyms: Synonyms) -> Plan:
    words = query_words(text)
    used = synonyms_for(words, synonyms)
    known = vocabulary.known_words(probes.connection, words_to_look_up(words, used))
    return Plan(text, known=sorted(known), synonyms=used)


def _counted(probes: Probes, plan: Plan, earlier: Plan | None = None) -> Plan:
    had = dict(zip(earlier.words, earlier.counts, strict=True)) if earlier else {}
    counts = [had[w] if w in had else probes.frequency([w]) for w in plan.words]
    return replace(plan, counts=counts)


def _if_found(probes: Probes, plan: Plan) -> Plan | None:
    """The finished plan, unless it finds nothing."""
    if not all(count or at in plan.ignored for at, count in enumerate(plan.counts)):
        return None
    words = plan.required
    rarest = min(count for at, count in enumerate(plan.counts) if at not in plan.ignored)
    most = probes.frequency(words) if rarest < COUNTED else rarest
    if most > RESCORED:
        most = probes.count(words, RESCORED + 1)
    if not most:
        return None
    plan = plan if plan.is_small == (most <= RESCORED) else replace(plan, is_small=most <= RESCORED)
    plan = plan if plan.exact else with_related(probes, plan)
    return plan if probes.count(words, 1) else None  # By now that is usually known.


def _correct(probes: Probes, plan: Plan, synonyms: Synonyms) -> str:
    """The text, with the likeliest known word for each that no product has."""
    text, typed = plan.text, [word.typed for word in plan.words]
    context = [word for word, count in zip(plan.words, plan.counts, strict=True) if count]
    unknown = [at for at in range(len(typed)) if _may_be_mistyped(probes, plan, at)]
    for at in unknown[:_MAX_CORRECTIONS]:
        word, edits = letters_of(typed[at]), allowed_edits(typed[at])
        known = vocabulary.words_resembling(probes.connection, word, edits + 2)
        costs = nearest(word, [*known, *map(synonym_name, synonyms)], edits)
        if starts_code(typed, at):  # `Noia 216` lacks a letter, but `LSTC 4B00` is another model.
            costs = {other: cost for other, cost in costs.items() if len(other) > len(word)}
        if plan.counts[at]:  # It is not for the first letter to make `tables` into `cables`.
            costs = {other: cost for other, cost in costs.items() if other[0] == word[0]}
        others = [each for each in context if each is not plan.words[at]]
        best = _likeliest(probes, costs, others, synonyms, alone=not plan.counts[at])
        if not plan.counts[at] and (best is None or costs[best] >= TWO_EDITS):
            best = _as_several_words(plan.words[at]) or best
        if best:
            text = " ".join(best if fold(w) == typed[at].text else w for w in text.split())
    return text


def _as_several_words(word: SearchWord) -> str | None:
    """`steel kettle` for `steel-kettle` or `steelkettle`, as the two need not be side by side."""
    splits = [phrase.terms for phrase in word.spellings if len(phrase.terms) > 1]
    return next((" ".join(terms) for terms in splits if len(terms[0]) >= _MIN_FIRST_PART), None)


def _may_be_mistyped(probes: Probes, plan: Plan, at: int) -> bool:
    """Whether no product has a word, or a few seem to, as it begins or resembles one of theirs."""
    word, count = plan.words[at].typed, plan.counts[at]
    if not allowed_edits(word) or count > _CHANCE_MATCHES or (count and len(plan.words) == 1):
        return False
    return not count or not probes.count([SearchWord(word, (Phrase(word.terms),))], 1)


def _likeliest(
    probes: Probes,
    costs: dict[str, int],
    context: list[SearchWord],
    synonyms: Synonyms,
    *,
    alone: bool,
) -> str | None:
    """The nearest, and then the commonest: with the query's other words, or else `alone`."""
    words = {
        text: Plan(text, synonyms=synonyms_for(query_words(text), synonyms)).words for text in costs
    }
    for others in [context, []] if alone else [context]:
        for cost in sorted(set(costs.values())):
            rivals = [text for text in costs if costs[text] == cost]
            limit = _RIVALS_COUNTED if len(rivals) > 1 else 1
            counts = [probes.count(words[t] + others, limit) for t in rivals]
            if any(counts):
                return rivals[counts.index(max(counts))]
    return None


def _is_brand(probes: Probes, word: SearchWord) -> bool:
    """Whether most products with a word have it as their brand, or start their title with it."""
    term = word.typed.terms[0]
    rows = probes.shortest_named([word], _SAMPLED_TITLES)
    leading = sum(term in tokenize(row.brand or "") + tokenize(row.title)[:1] for row in rows)
    return len(rows) > 1 and 2 * leading > len(rows)
