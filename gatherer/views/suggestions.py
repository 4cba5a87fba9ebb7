"""Suggests which columns of two sources are the same, and on which to join them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean

from gatherer.views.join_index import folded
from gatherer.views.plan import MatchMode
from gatherer.views.records import Record, value_of
from mapper.vocabulary.meanings import has_role, is_understood, means, readings, words_of

_MAX_KEY_LENGTH = 300
_WORD = re.compile(r"[^\W\d_]{3}")
_SIGNS = re.compile(r"[+#*%]")
_TELLING_LENGTH = 8
"""Shorter values, such as row numbers, are often shared by chance."""
_KEY_KINDS = ("gtin", "mpn", "code", "title")
"""The likeliest first."""
_KINDS = (*_KEY_KINDS, "brand", "url", "image", "description", "currency", "stock", "availability")

Columns = Mapping[str, list[str]]
"""Each column's texts."""


@dataclass(frozen=True)
class JoinSuggestion:
    """A column of the master, and one of the dependent."""

    master: str
    own: str
    match: MatchMode
    score: float


def column_texts(names: Iterable[str], records: list[Record]) -> dict[str, list[str]]:
    """The values of each column that could be keys."""
    values = {name: [value_of(record, name) for record in records] for name in names}
    return {
        name: [text for text in each if isinstance(text, str) and 0 < len(text) <= _MAX_KEY_LENGTH]
        for name, each in values.items()
    }


def name_likeness(one: str, other: str) -> float:
    """From 1 for the same spelling down to 0. The vocabulary knows names in many languages."""
    if one.casefold() == other.casefold():
        return 1
    if words_of(one) and "".join(words_of(one)) == "".join(words_of(other)):
        return 0.9
    if not (is_understood(one) and is_understood(other)):
        return 0
    if any(reading and reading in readings(other) for reading in readings(one)):
        return 0.8
    return 0.6 * (_kind(one) is not None and _kind(one) == _kind(other))


def _kind(name: str) -> str | None:
    """Which field of a product a name stands for. A shop's SKU, number and id are one."""
    is_id = any("id" in each and each <= {"id", "product", "item"} for each in readings(name))
    if is_id or has_role(name, "state_sku"):
        return "code"
    return next((kind for kind in _KINDS if has_role(name, f"state_{kind}")), None)


def match_columns(existing: Columns, new: Columns) -> dict[str, str]:
    """For the new columns that hold the same as an existing one, that one's name."""
    known, others = ({name: _keys(texts) for name, texts in c.items()} for c in (existing, new))
    scores = {
        (name, own): name_likeness(name, own) + _shared_values(name, known[name], own, others[own])
        for name in existing
        for own in new
    }
    matched: dict[str, str] = {}
    in_order = sorted(scores, key=lambda p: (p[0].casefold() != p[1].casefold(), -scores[p]))
    for name, own in in_order:
        if scores[name, own] and own not in matched and name not in matched.values():
            matched[own] = name
    return matched


def suggest_join(master: Columns, own: Columns) -> JoinSuggestion | None:
    """The columns whose values overlap most, and which tell their records apart."""
    masters, owns = ({name: _keys(texts) for name, texts in c.items()} for c in (master, own))

    def score(name: str, other: str) -> float:
        likeness, shared = name_likeness(name, other), masters[name] & owns[other]
        if means(name, "price") or means(other, "price"):
            return 0
        if not shared:  # A sample may miss what the whole sources share.
            kind = _kind(name)
            return likeness / 1000 / (1 + _KEY_KINDS.index(kind)) if kind in _KEY_KINDS else 0
        found = len(shared) / min(len(masters[name]), len(owns[other]))
        distinct = max(len(masters[name]) / len(master[name]), len(owns[other]) / len(own[other]))
        telling = min(fmean(map(len, shared)) / _TELLING_LENGTH, 1)
        several = min(len(shared), 3) / 3
        return found * distinct**2 * several * (0.3 + 0.7 * telling) * (0.5 + likeness)

    scores = {(name, other): score(name, other) for name in master for other in own}
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or not scores[best]:
        return None
    name, other = best
    return JoinSuggestion(
        name, other, _match_mode(set(master[name]), set(own[other])), scores[best]
    )


def _match_mode(values: set[str], others: set[str]) -> MatchMode:
    """Folded, if that matches more and confuses nothing, as it would `S24` with `S24+`."""
    spellings = {folded(text): text for text in others}
    gained = [
        (text, spellings[folded(text)]) for text in values - others if folded(text) in spellings
    ]
    is_safe = len(spellings) == len(others) and len(_keys(values)) == len(values)
    is_safe &= all(_SIGNS.findall(one) == _SIGNS.findall(other) for one, other in gained)
    return MatchMode.FOLDED if gained and is_safe else MatchMode.EXACT


def _keys(texts: Iterable[str]) -> set[str]:
    return set(map(folded, set(texts)))


def _shared_values(name: str, values: set[str], other: str, others: set[str]) -> float:
    """0.5 if two columns share telling values. Prices do so with other kinds of price."""
    shared = values & others
    if len(shared) < 2 or 2 * len(shared) < min(len(values), len(others)):
        return 0
    is_telling = fmean(map(len, shared)) >= _TELLING_LENGTH or all(map(_WORD.search, shared))
    return 0.5 * (is_telling and not means(name, "price") and not means(other, "price"))
