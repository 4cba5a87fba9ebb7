"""Pairs offers by GTIN, or by brand and MPN, unless the code is on unlike products."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import combinations
from typing import NamedTuple

from gatherer.catalog.groups.matching.amounts import MEASURE
from gatherer.catalog.groups.matching.conflicts import brands_differ
from gatherer.catalog.groups.matching.items import (
    MAX_PRICE_GAP,
    Description,
    GroupItem,
    Shop,
    price_band,
)
from gatherer.catalog.groups.matching.titles import Title
from mapper.values.text import fold

Parse = Callable[[Description], Title]
_MAX_TITLES = 250


class SharedCodes(NamedTuple):
    pairs: list[tuple[GroupItem, GroupItem]]
    misused: list[list[GroupItem]]
    """Offers that share a code, and are not all alike."""


def shared_codes(
    items: Iterable[GroupItem], code_of: Callable[[GroupItem], str | None], parse: Parse
) -> SharedCodes:
    """The pairs come in the order of `items`, and connect all like offers that have one code."""
    sharing = defaultdict(list)
    for item in items:
        if code := code_of(item):
            sharing[code].append(item)
    result = SharedCodes([], [])
    for found in sharing.values():
        trusted = _trusted(found, parse)
        kinds: dict[object, GroupItem] = {}
        for item in trusted:
            first = kinds.setdefault(item.description, item)
            if first is not item:
                result.pairs.append((first, item))
        pairs = list(combinations(list(kinds.values())[:_MAX_TITLES], 2))
        alike = [pair for pair in pairs if not _are_unlike(*pair, parse)]
        result.pairs.extend(alike)
        if len(trusted) < len(found) or len(alike) < len(pairs):
            result.misused.append(found)
    return result


def _trusted(items: list[GroupItem], parse: Parse) -> list[GroupItem]:
    """A shop that puts one code on different products cannot be trusted with that code."""
    if len({item.shop for item in items}) == len(items):
        return items
    named: defaultdict[Shop, set[str]] = defaultdict(set)
    for item in items:
        named[item.shop].add("".join(parse(item.description).sequence))
    return [item for item in items if len(named[item.shop]) == 1]


def _are_unlike(one: GroupItem, other: GroupItem, parse: Parse) -> bool:
    """Titles with nothing in common may be in two languages, but something must then agree."""
    own, theirs = parse(one.description), parse(other.description)
    doubts = _prices_differ(one, other) + brands_differ(own, theirs)
    if doubts == 2:
        return True
    if _shares_word(own, theirs) or _shares_word(theirs, own):
        return False
    same_maker = (
        (own.brand and theirs.brand) or own.brand & theirs.words or theirs.brand & own.words
    )
    other_script = _script(one.title) != _script(other.title)
    return bool(doubts) or not (same_maker or other_script or (one.mpn and one.mpn == other.mpn))


def _prices_differ(one: GroupItem, other: GroupItem) -> bool:
    own, theirs = price_band(one.price), price_band(other.price)
    if own is None or theirs is None or one.currency != other.currency:
        return False
    return abs(own - theirs) > MAX_PRICE_GAP


def _shares_word(one: Title, other: Title) -> bool:
    """Whether a word of the first, other than a colour or a size, is in the second."""
    if one.sequence == other.sequence:
        return True
    letters = "".join(other.sequence)
    words = one.words.difference(one.facts.get("colour", ()), one.facts.get("size", ()))
    return any(
        word in other.words or (len(word) > 4 and word[0] != MEASURE and word[:5] in letters)
        for word in words
        if len(word) > 2 or not word.isascii()
    )


def _script(text: str) -> str:
    """The script of the first letter outside ASCII, such as HANGUL, or else LATIN."""
    foreign = (char for char in fold(text) if char.isalpha() and not char.isascii())
    return unicodedata.name(next(foreign, "a"), "").partition(" ")[0]
