"""Tells from a title whether a product is an accessory. This runs for every product loaded."""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import cache, lru_cache
from operator import itemgetter

from gatherer.catalog.text_search.words import is_quantity, listed
from mapper.values.text import fold

MAYBE, SURELY = 1, 2

_TOKEN = re.compile(r"\w+|[,(|+]| [-–] ")
_PUNCTUATION = bytes.maketrans(b",()|+-/.:;", b" " * 10)
_MAX_NAME_WORDS = 8
"""Further on, a title lists features."""


class Role(IntEnum):
    """What a word does in a title."""

    NONE = 0
    ACCESSORY = 1
    PART = 2
    MADE_FOR = 3
    COMES_WITH = 4


@lru_cache(maxsize=20_000)
def role_of(word: str) -> Role:
    if word in listed("made_for"):
        return Role.MADE_FOR
    if word in listed("comes_with") or word == "+":
        return Role.COMES_WITH
    forms = word, word.removesuffix("s")
    if not listed("accessories").isdisjoint(forms):
        return Role.ACCESSORY
    is_part = not listed("parts").isdisjoint(forms) or _ends_like_part(word)
    return Role.PART if is_part else Role.NONE


def _ends_like_part(word: str) -> bool:
    """As `Handyhülle` does."""
    return word.endswith(_part_endings())


@cache
def _part_endings() -> tuple[str, ...]:
    return tuple(listed("part_endings"))


@cache
def _last_letters() -> tuple[Callable[[str], str], frozenset[str]]:
    """What cuts the last letters off a word, and those that the ending of a part can have."""
    endings = listed("part_endings")
    cut = itemgetter(slice(-min(map(len, endings)), None))
    return cut, frozenset(map(cut, endings))


@cache
def _telling_words() -> frozenset[str]:
    """Most titles have none of them, which is quick to see."""
    things = listed("accessories") | listed("parts")
    return things | {f"{thing}s" for thing in things} | listed("made_for")


def accessory_level(title: str) -> int:
    """SURELY for `Phone case`, MAYBE for `Whistle for kettles`, and 0 for `Phone with case`."""
    folded = fold(title)
    words = folded.encode().translate(_PUNCTUATION).decode().split()
    cut, last_letters = _last_letters()
    if _telling_words().isdisjoint(words) and (
        last_letters.isdisjoint(map(cut, words)) or not any(map(_ends_like_part, words))
    ):
        return 0
    tokens = _TOKEN.findall(folded)
    for at, role in enumerate(map(role_of, tokens)):
        if role is Role.ACCESSORY or (role is Role.PART and _ends_name(tokens, at)):
            return SURELY
        if role is Role.MADE_FOR:
            return MAYBE
        if role is Role.COMES_WITH:
            break
    return 0


def _ends_name(tokens: list[str], at: int) -> bool:
    """Not so in `stand mixer`, nor in `Phone X, 5000mAh battery`."""
    if at >= _MAX_NAME_WORDS or (at and is_quantity(tokens[at - 1])):
        return False
    following = tokens[at + 1] if at + 1 < len(tokens) else ""
    if role_of(following) is Role.MADE_FOR:
        return True
    describes = following in listed("attributes") or following in listed("colours")
    return at > 0 and (describes or not following.isalpha())
