"""Compares model codes, however they are spaced, shortened or suffixed."""

import re
from enum import IntEnum
from functools import cache, lru_cache
from string import ascii_lowercase, digits
from typing import NamedTuple

from gatherer.catalog.groups.matching.lexicon import word_lists

_DIGITS = re.compile(r"\d+")
_SHAPE = str.maketrans(ascii_lowercase + digits, "a" * 26 + "0" * 10)
_MAX_NUMBERS = 6
_MIN_LENGTH = 4
_MAX_LEAD_CREDIT = 3


class Code(NamedTuple):
    """A word with digits, and the short words around it that may belong to it: `KDC 4F27 X`."""

    text: str
    lead: str = ""
    tail: str = ""
    stated: bool = False
    """Whether it is the MPN, or stands alone at the title's end."""


class Relation(IntEnum):
    """How two codes compare, from least to most alike."""

    UNRELATED = 0
    OTHER_MODEL = 1
    """`ODL40V7300` and `ODL46V7300`."""
    OTHER_SUFFIX = 2
    """`GGD471ZM` and `GGD471ZW`: two colours or markets, or two spellings of one."""
    SHORTENED = 3
    """`RV6300` and `OX65RV6300`: one leaves out a number."""
    EXTENDED = 4
    """`CAMW310` and `CAMW310B`: one leaves out letters."""
    SAME = 5


class CodeMatch(NamedTuple):
    relation: Relation
    length: int = 0
    """How many characters agree."""
    front: str = ""
    back: str = ""
    """What only the longer code has, at each end."""


_OTHER_MODEL = CodeMatch(Relation.OTHER_MODEL)


@lru_cache(maxsize=20_000)
def _cores(text: str) -> dict[str, tuple[str, str]]:
    """Each stretch from the start of a number to the end of one, with what is before and after."""
    spans = [found.span() for found in _DIGITS.finditer(text)][:_MAX_NUMBERS]
    return {
        text[start:end]: (text[:start], text[end:])
        for at, (start, _) in enumerate(spans)
        for _, end in spans[at:]
    }


def code_keys(code: Code) -> list[str]:
    """Pieces of a code, of which two spellings of it share at least one."""
    text = code.lead[-1:] + code.text
    spans = [found.span() for found in _DIGITS.finditer(text)]
    core = text[spans[0][0] : spans[-1][1]]
    keys = [core] if len(core) >= _MIN_LENGTH else []
    for start, end in spans:
        if len(spans) > 1 and end - start > _MIN_LENGTH:
            keys.append(text[start:end])
        elif start and end - start <= _MIN_LENGTH and (end - start > 2 or not keys):
            keys.append(text[start - 1 : end])
    return keys or [code.text]


@lru_cache(maxsize=100_000)
def are_other_models(own: tuple[Code, ...], theirs: tuple[Code, ...]) -> bool:
    """Whether two titles' codes clash and none agree, as with most candidates."""
    clash = False
    for one in own:
        for other in theirs:
            relation = compare_codes(one, other).relation
            if relation > Relation.OTHER_MODEL:
                return False
            if relation and min(len(one.text), len(other.text)) >= _MIN_LENGTH:
                clash = True
    return clash


@lru_cache(maxsize=20_000)
def _shape(text: str) -> str:
    return text.translate(_SHAPE)


@lru_cache(maxsize=100_000)
def compare_codes(one: Code, other: Code) -> CodeMatch:
    """Align two codes on their longest common core, and compare what is left at both ends."""
    if _differ_in_figures(one.text, other.text):
        return _OTHER_MODEL
    own, theirs = _cores(one.text), _cores(other.text)
    shared = own.keys() & theirs.keys()
    if shared:
        core = max(shared, key=lambda each: (len(each), each))
        front = _compare_fronts(own[core][0], one.lead, theirs[core][0], other.lead, core)
        back = _compare_backs(own[core][1], one.tail, theirs[core][1], other.tail)
        relation = min(front.relation, back.relation)
        length = front.length + len(core) + back.length
        if length >= _MIN_LENGTH and relation > Relation.UNRELATED:
            return CodeMatch(relation, length, front.front, back.front)
    short, long = sorted((one.text, other.text), key=len)
    if (len(short) > 6 and short in long) or (len(short) > 4 and long[:-3].startswith(short)):
        return CodeMatch(Relation.SHORTENED, len(short), *long.split(short, 1))
    return CodeMatch(Relation.OTHER_MODEL if _of_one_series(one, other) else Relation.UNRELATED)


def _differ_in_figures(own: str, theirs: str) -> bool:
    """A short cut for codes that are built alike, and have other figures."""
    return _shape(own) == _shape(theirs) and _DIGITS.findall(own) != _DIGITS.findall(theirs)


def _compare_fronts(own: str, lead: str, theirs: str, their_lead: str, core: str) -> CodeMatch:
    if own == theirs:
        if lead == their_lead and (not own or len(lead) <= _MAX_LEAD_CREDIT):
            return CodeMatch(Relation.SAME, len(own) + min(len(lead), _MAX_LEAD_CREDIT))
        both_short = (
            lead != their_lead
            and 0 < len(lead) <= _MIN_LENGTH
            and 0 < len(their_lead) <= _MIN_LENGTH
        )
        if both_short and not own and len(core) <= _MIN_LENGTH:
            return CodeMatch(Relation.OTHER_SUFFIX)
        return CodeMatch(Relation.SAME, len(own))
    (short, lead), (long, _) = sorted(((own, lead), (theirs, their_lead)), key=lambda p: len(p[0]))
    if (lead + short).endswith(long):
        return CodeMatch(Relation.SAME, len(long))
    if not long.endswith(short):
        return _OTHER_MODEL
    if lead and long.endswith(lead + short):
        short = lead + short
    elif not short and 0 < len(lead) <= _MIN_LENGTH and long[0] == lead[0] and long.isalpha():
        return _OTHER_MODEL
    return _left_out(long.removesuffix(short), len(short))


def _compare_backs(own: str, tail: str, theirs: str, their_tail: str) -> CodeMatch:
    if own and own == theirs:
        differ = tail and their_tail and tail[0] != their_tail[0]
        return CodeMatch(Relation.EXTENDED if differ else Relation.SAME, len(own))
    whole, their_whole = _without_market(own + tail), _without_market(theirs + their_tail)
    own, theirs = _without_market(own) or whole, _without_market(theirs) or their_whole
    if own == theirs or whole == their_whole:
        return CodeMatch(Relation.SAME, min(len(own), len(theirs)))
    for short, long in sorted(((own, their_whole), (theirs, whole)), reverse=True):
        if long.startswith(short):
            return _left_out(long.removeprefix(short), len(short))
    numbers, their_numbers = _DIGITS.findall(own), _DIGITS.findall(theirs)
    relation = Relation.OTHER_SUFFIX if numbers == their_numbers else Relation.OTHER_MODEL
    return CodeMatch(relation)


def _left_out(rest: str, length: int) -> CodeMatch:
    """The match at one end, where one code lacks `rest`."""
    if not rest:
        return CodeMatch(Relation.SAME, length)
    return CodeMatch(Relation.EXTENDED if rest.isalpha() else Relation.SHORTENED, length, rest)


def _without_market(suffix: str) -> str:
    return suffix[:-2] if suffix[-2:] in _markets() else suffix


@cache
def _markets() -> frozenset[str]:
    return frozenset(word_lists()["markets"].split())


def _of_one_series(one: Code, other: Code) -> bool:
    """Whether two codes start alike, or have their letters and digits in the same places."""
    if one.text[:2] == other.text[:2] or (one.lead + one.text)[:3] == (other.lead + other.text)[:3]:
        return True
    return _shape(one.text) == _shape(other.text)
