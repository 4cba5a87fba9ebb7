"""Pairs the fields that an element has lost with the new ones that took their place.

Each pair is taken out of the two dicts as it is yielded.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from dtd.drift.outline import Field

Fields = dict[str, Field]

_MAX_PAIRS = 10_000
"""Among more pairs than this, only equal names are looked for."""
_LIKELY = 1.0


def same_names(lost: Fields, new: Fields) -> Iterator[tuple[Field, Field]]:
    """Names that differ only in namespace, case or punctuation, or in being an attribute."""
    for name_of in (lambda field: (field.local, not field.element), _letters):
        by_name = {name_of(field): field for field in reversed(new.values())}
        for old in list(lost.values()):
            if found := by_name.pop(name_of(old), None):
                yield lost.pop(old.key), new.pop(found.key)


def similar_fields(
    lost: Fields, new: Fields, before: Field, after: Field
) -> Iterator[tuple[Field, Field]]:
    """Fields that are alike in content, name or position, the likeliest first."""
    if len(lost) * len(new) > _MAX_PAIRS:
        return
    is_only_pair = len(lost) == len(new) == 1
    scored = [
        (_likeness(old, field, before, after) + 0.5 * is_only_pair, old.key, field.key)
        for old in lost.values()
        for field in new.values()
        if _are_of_one_kind(old, field, before, after)
    ]
    for score, old_key, new_key in sorted(scored, reverse=True):
        if score >= _LIKELY and old_key in lost and new_key in new:
            yield lost.pop(old_key), new.pop(new_key)


def overlap(first: set[str], second: set[str]) -> float:
    """The share of the smaller set that the other has too."""
    return len(first & second) / min(len(first), len(second)) if first and second else 0.0


def _letters(field: Field) -> str:
    return re.sub(r"_x[0-9A-F]{4}_|[\W_]", "", field.local).casefold() or field.local


def _are_of_one_kind(old: Field, new: Field, before: Field, after: Field) -> bool:
    ratio = (new.holders / after.count) / (old.holders / before.count)
    return 0.5 <= ratio <= 2 and bool(old.children) == bool(new.children)


def _likeness(old: Field, new: Field, before: Field, after: Field) -> float:
    name = SequenceMatcher(None, _letters(old)[:80], _letters(new)[:80]).ratio()
    score = name if name >= 0.5 else 0.0
    position = overlap(_neighbours(old, before), _neighbours(new, after))
    score += 0.75 if position == 1 else 0.5 if position else 0.0
    if old.children:
        return score + 2 * overlap(old.children, new.children) - 0.5
    if old.values.simple_type == new.values.simple_type:
        score += 0.25 if old.values.simple_type == "string" else 0.5
    else:
        score -= 0.25
    return score + 2 * overlap(set(old.values.examples()), set(new.values.examples()))


def _neighbours(field: Field, owner: Field) -> set[str]:
    if not field.element or not owner.element:
        return set()
    links = owner.element.chains.links
    return {f"{a} <" for a, b in links if b == field.key} | {
        f"> {b}" for a, b in links if a == field.key
    }
