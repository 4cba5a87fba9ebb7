"""Which of a query's words a result may lack. Words are named by their places in the query."""

from collections.abc import Callable

from gatherer.catalog.text_search.accessories import Role, role_of
from gatherer.catalog.text_search.plan import Plan
from gatherer.catalog.text_search.scoring import features
from gatherer.catalog.text_search.spellings import SearchWord
from gatherer.catalog.text_search.words import (
    WEARER,
    is_code,
    is_model_code,
    is_year,
    listed,
    measures,
)

_LAST_WORD_FACTOR = 2
"""The last word tends to name the thing, and those before it to describe it."""
_MIN_MODEL_DIGITS = 3
_DESCRIBING = ("fillers", "attributes", "colours", "units", "editions", "conditions")
_COMMON = 10
"""A near match may lack only words that this many products have."""


def relax(
    plan: Plan, finds: Callable[[list[SearchWord]], bool], is_brand: Callable[[SearchWord], bool]
) -> list[int]:
    """The words to keep when no product has them all. None, if too little would be left."""
    needed = _needed_codes(plan)
    known = [at for at in by_importance(plan) if plan.counts[at]]
    meant = [at for at, w in enumerate(plan.words) if w.typed.text not in listed("fillers")]

    def gives_results(places: list[int]) -> bool:
        return finds([plan.words[at] for at in places])

    def most_with(start: list[int], others: list[int]) -> list[int]:
        """Add the words that still leave a result, the most important first."""
        others = [at for at in others if at not in start]
        if len(start + others) < len(plan.words) and gives_results(start + others):
            return start + others
        kept = start
        for at in others:
            kept = [*kept, at] if gives_results([*kept, at]) else kept
        return kept

    def size(kept: list[int]) -> int:
        return sum(at in meant or at in needed for at in kept)

    if not known or not set(needed) <= set(known) or (needed and not gives_results(needed)):
        return []
    kept = most_with(needed, known)
    if any(is_model_code(plan.words[at].typed) for at in needed):
        return kept
    # The main word may be the one too many, and have cost several others. A brand is not.
    main, *rest = [at for at in known if at not in needed] or known
    if main in kept and size(known) - size(kept) > 1:
        if main == 0 and is_brand(plan.words[main]):
            return kept
        kept = max(kept, most_with(needed, rest), key=size)
    is_enough = 2 * size(kept) >= len(meant) and size(kept) > (known[0] not in kept)
    return kept if is_enough and any(_is_name(plan, at) for at in kept) else []


def _is_name(plan: Plan, at: int) -> bool:
    """Whether a word can say what is wanted, as `wireless`, `men's`, `15` and `128gb` cannot."""
    words = [word.typed for word in plan.words]
    text = words[at].text
    if measures(words, at) or (text.isdigit() and len(text) < _MIN_MODEL_DIGITS):
        return False
    return WEARER not in features(text) and not any(text in listed(name) for name in _DESCRIBING)


def near_match_needs(plan: Plan) -> set[int]:
    """Codes, editions and accessories; with no model code, also rare words and the rarest name."""
    words = [word.typed for word in plan.words]
    codes = [at for at in _needed_codes(plan) if not is_year(words[at])]
    is_named = any(is_model_code(words[at]) for at in codes)
    plain = [at for at, word in enumerate(words) if word.text.isalpha() and at not in plan.ignored]
    names = [at for at in plain if words[at].text not in listed("attributes")]
    rarest = min(names or plain, key=plan.counts.__getitem__, default=None)
    return {
        at
        for at, word in enumerate(words)
        if at in codes
        or word.text in listed("editions")
        or role_of(word.text) in (Role.ACCESSORY, Role.PART)
        or (not is_named and (at == rarest or plan.counts[at] < _COMMON))
    }


def by_importance(plan: Plan) -> list[int]:
    """Codes and editions, other words, what follows `for`, attributes, fillers; the rarer first."""
    words, weights = [word.typed for word in plan.words], plan.rarities

    def importance(at: int) -> tuple[int, int]:
        text = words[at].text
        if is_code(words, at) or text in listed("editions"):
            return 4, weights[at]
        if text in listed("fillers"):
            return 0, weights[at]
        if text in listed("attributes") or text in listed("colours"):
            return 1, weights[at]
        if any(role_of(word.text) in (Role.MADE_FOR, Role.COMES_WITH) for word in words[1:at]):
            return 2, weights[at]
        if measures(words, at) or text in listed("units"):
            return 3, weights[at]
        return 3, weights[at] * (_LAST_WORD_FACTOR if at == len(words) - 1 else 1)

    return sorted(range(len(words)), key=importance, reverse=True)


def _needed_codes(plan: Plan) -> list[int]:
    """Without its numbers a query would find another model, unless one code names the model."""
    words = [word.typed for word in plan.words]
    codes = [at for at in by_importance(plan) if is_code(words, at)]
    named = min((at for at in codes if plan.counts[at] and is_model_code(words[at])), default=None)
    if named is None:
        return codes
    # An earlier code may be the product's, and this one that of its lens or battery.
    return [at for at in codes if at <= named and plan.counts[at] and not words[at].text.isdigit()]
