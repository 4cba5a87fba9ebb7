"""Finds what rules out that two titles name one product."""

import re

from gatherer.catalog.groups.matching.code_evidence import (
    LONG_CODE,
    PART_NUMBER_LENGTH,
    CodeEvidence,
)
from gatherer.catalog.groups.matching.codes import Code
from gatherer.catalog.groups.matching.lexicon import notation
from gatherer.catalog.groups.matching.titles import Title

_MIN_CAPACITY_ML = 50_000
_MODEL_NAME_LENGTH = 5
"""A longer code at the end of an accessory's title is its own, not that of what it fits."""


def find_conflict(one: Title, other: Title, codes: CodeEvidence) -> str:
    """The kind of the conflict, such as `colour`, `accessory` or `brand`; or else nothing."""
    for kind in sorted(one.facts.keys() & other.facts.keys()):
        own, theirs = one.facts[kind], other.facts[kind]
        if not (own <= theirs or theirs <= own or _is_outweighed(kind, own ^ theirs, codes)):
            return kind
    if one.parts or other.parts or one.made_for or other.made_for:
        code, their_code = codes.pair or (None, None)
        if _is_accessory(one, other, code) or _is_accessory(other, one, their_code):
            return "accessory"
    return "brand" if brands_differ(one, other) else ""


def _is_outweighed(kind: str, values: frozenset[str], codes: CodeEvidence) -> bool:
    if not codes.pair:
        return False
    if kind == "colour" and codes.length >= PART_NUMBER_LENGTH:
        # Shops disagree on which part's colour to give, above all if one part is silver.
        return "grey" in values or len(re.findall(r"\d+", codes.pair[0].text)) > 1
    if codes.length >= LONG_CODE:
        return kind not in notation()["exactly_stated"]
    return kind in notation()["loosely_stated"] or (kind == "volume" and _are_near(values))


def _are_near(amounts: frozenset[str]) -> bool:
    """One shop gives an appliance's gross capacity, and another its net one."""
    sizes = [float(word.partition(":")[2]) for word in amounts]
    return min(sizes) >= max(_MIN_CAPACITY_ML, 0.85 * max(sizes))


def _is_accessory(one: Title, other: Title, shared: Code | None) -> bool:
    """Whether the first is a part of the second, or is made for it."""
    if shared and shared.stated and (other.parts or len(shared.text) > _MODEL_NAME_LENGTH):
        return False
    if one.made_for and not other.parts and _is_made_for(one, other, shared):
        return True
    if not one.parts or not one.parts.isdisjoint(other.words):
        return False
    if not shared or shared.text not in one.words:
        return True
    # Far from the code, a part is a feature: `OX55RV6300 4K smart LED TV, swivel stand`.
    at = one.sequence.index(shared.text)
    if len(shared.text) < LONG_CODE:
        return not one.parts.isdisjoint(one.sequence[: at + 5])
    return not one.parts.isdisjoint(one.sequence[:1] + one.sequence[max(0, at - 1) : at + 4])


def _is_made_for(one: Title, other: Title, shared: Code | None) -> bool:
    """`Gimbal for Snapix ZX-900` has the camera's name, but only after `for`."""
    if shared:
        return shared.text in one.made_for and shared.text not in other.made_for
    head, named = one.words - one.made_for - one.brand, other.words - other.made_for
    return bool(head - other.words) and len(named & one.made_for) > max(1, len(named & head))


def brands_differ(one: Title, other: Title) -> bool:
    """Whether both name a brand, and neither's is in the other's brand or title."""
    if not one.brand or not other.brand or not one.brand.isdisjoint(other.brand):
        return False
    if min(one.brand).isascii() != min(other.brand).isascii():  # One name in two scripts?
        return False
    return not (_names_brand(one, other.brand) or _names_brand(other, one.brand))


def _names_brand(title: Title, brand: frozenset[str]) -> bool:
    letters = "".join([*sorted(title.brand), *title.sequence])
    return any(word in letters for word in brand if len(word) > 2 or len(brand) == 1)
