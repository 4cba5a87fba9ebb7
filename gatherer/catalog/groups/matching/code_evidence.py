"""Judges what the model codes of two titles say about the pair."""

from string import ascii_lowercase
from typing import NamedTuple

from gatherer.catalog.groups.matching import differences
from gatherer.catalog.groups.matching.codes import Code, CodeMatch, Relation, compare_codes
from gatherer.catalog.groups.matching.differences import Difference
from gatherer.catalog.groups.matching.lexicon import abbreviates, look_up
from gatherer.catalog.groups.matching.titles import Title

LONG_CODE = 8
"""A shared code of this length names one model, not a series."""

PART_NUMBER_LENGTH = 10
"""One of this length is taken for a part number, which fixes even the colour."""

_FULL_STRENGTH_LENGTH = 7
_MAX_WORDS_BEFORE_MODEL = 2
_SERIES_STRENGTH = (1, 0.8, 0.3)
"""By how many of the two titles also have a longer code, which would name the model."""


class CodeEvidence(NamedTuple):
    pair: tuple[Code, ...] = ()
    """The code that both have, as each writes it."""
    length: int = 0
    strength: float = 0
    """From 0, for no shared code, to 1, for one that outweighs the other words."""
    differences: tuple[Difference, ...] = ()
    conflict: str = ""

    @property
    def stated(self) -> bool:
        return any(code.stated for code in self.pair)


_NONE = CodeEvidence()
_CONFLICTS = {
    Relation.OTHER_MODEL: CodeEvidence(conflict="model"),
    Relation.OTHER_SUFFIX: CodeEvidence(conflict="suffix"),
}


def code_evidence(one: Title, other: Title) -> CodeEvidence:
    """Go by the two codes that agree over the greatest length, unless longer ones conflict."""
    if not one.codes or not other.codes:
        return _NONE
    own, theirs = one.codes[0], other.codes[0]
    if len(own.text) >= PART_NUMBER_LENGTH and own.text == theirs.text and own.tail == theirs.tail:
        return CodeEvidence((own, theirs), len(own.text), 1)
    agreeing, clashing = [], []
    for own in one.codes:
        for theirs in other.codes:
            match = compare_codes(own, theirs)
            if match.relation == Relation.OTHER_SUFFIX:
                match = _as_one_colour(one, own, other, theirs) or match
            if match.relation >= Relation.SHORTENED:
                agreeing.append((match.length, match, own, theirs))
            elif match.relation:
                clashing.append((match.relation, own, theirs))
    best = max(agreeing) if agreeing else None
    for relation, own, theirs in clashing:
        is_longer = min(len(own.text), len(theirs.text)) > (best[0] if best else 3)
        if is_longer and not any(own in each or theirs in each for each in agreeing):
            return _CONFLICTS[relation]
    return _weigh(one, other, *best[1:]) if best else _NONE


def _as_one_colour(one: Title, own: Code, other: Title, theirs: Code) -> CodeMatch | None:
    """`AV417BK` and `AV417BLK` are one code, if the product is black."""
    stem = own.text.rstrip(ascii_lowercase)
    if stem == theirs.text.rstrip(ascii_lowercase) and stem not in (own.text, theirs.text):
        for colour in (*one.facts.get("colour", ()), *other.facts.get("colour", ())):
            if all(abbreviates(code.text[len(stem) :], colour) for code in (own, theirs)):
                return CodeMatch(Relation.EXTENDED, len(stem))
    return None


def _weigh(one: Title, other: Title, match: CodeMatch, own: Code, theirs: Code) -> CodeEvidence:
    found: tuple[Difference, ...] = ()
    if match.relation == Relation.SHORTENED:
        difference = _missing_number(match, one if len(own.text) < len(theirs.text) else other)
        if not difference:
            return _CONFLICTS[Relation.OTHER_MODEL]
        found = (difference,)
    elif match.relation == Relation.EXTENDED:
        is_variant = _is_numeric_name(own) or _is_numeric_name(theirs)
        is_variant = is_variant and 0 < len(match.back) < 3 and not _is_colour(match, one, other)
        longer_by = differences.ADDED_LETTER if len(match.back) == 1 else differences.LONGER_CODE
        found = (differences.OTHER_ENDING if is_variant else longer_by,)
    # Digits alone are more often shared by chance.
    length = match.length + (own.stated or theirs.stated) - (own.text + theirs.text).isdigit()
    strength = min(1, (length - 1) / (_FULL_STRENGTH_LENGTH - 1))
    if match.length < PART_NUMBER_LENGTH:
        longer = _has_longer_code(one, own, match) + _has_longer_code(other, theirs, match)
        may_be_part = match.length < LONG_CODE and not (own.stated or theirs.stated)
        if may_be_part and _names_component(one, own, other, theirs):
            longer = 2
        strength *= _SERIES_STRENGTH[longer]
        found += (differences.OTHER_CODE,) * (longer == 2)
    if min(len(own.text), len(theirs.text)) < LONG_CODE and (
        _edition_after(one, own, other) or _edition_after(other, theirs, one)
    ):
        found += (differences.OTHER_EDITION,)
    return CodeEvidence((own, theirs), match.length, strength, found)


def _missing_number(match: CodeMatch, shorter: Title) -> Difference | None:
    """`65 inch RV6300` says all that `OX65RV6300` does, and `55 inch RV6300` is another model."""
    number = "".join(filter(str.isdigit, match.front))
    if not number:
        is_generation = len(match.back) < 4 and match.length <= LONG_CODE
        return differences.OTHER_GENERATION if is_generation else differences.SHORTER_CODE
    inches = (word.partition(":")[2] for word in shorter.facts.get("inches", ()))
    figures = {*filter(str.isdigit, shorter.words), *inches}
    if number in figures or len(number) > 3:
        return differences.LONGER_CODE
    is_other_size = len(number) == 2 and any(len(figure) == 2 for figure in figures)
    return None if is_other_size else differences.SHORTER_CODE


def _is_numeric_name(code: Code) -> bool:
    """After a number such as `2600` or `i7 8700`, a letter makes another model."""
    return code.text[1:].isdigit() and len(code.text) < _FULL_STRENGTH_LENGTH


def _is_colour(match: CodeMatch, one: Title, other: Title) -> bool:
    colours = (*one.facts.get("colour", ()), *other.facts.get("colour", ()))
    return any(colour[0] == match.back[0] for colour in colours)


def _has_longer_code(title: Title, shared: Code, match: CodeMatch) -> bool:
    return match.length < LONG_CODE and any(
        len(code.text) > match.length + 2 and code.text[0].isalpha()
        for code in title.codes
        if shared.text not in code.text and code.text not in title.made_for
    )


def _names_component(one: Title, own: Code, other: Title, theirs: Code) -> bool:
    """Whether each title names something else before the code: two makers, or two laptops."""
    if own.text not in one.words or theirs.text not in other.words:
        return False
    heads = [t.sequence[: t.sequence.index(c.text)] for t, c in ((one, own), (other, theirs))]
    for head, code, title, their_code in zip(
        heads, (own, theirs), (other, one), (theirs, own), strict=True
    ):
        names = set(head) - title.words - title.brand
        if code.lead in their_code.text:
            names.discard(code.lead)
        if not any(len(name) > 2 and name.isalnum() and not look_up(name) for name in names):
            return False
    is_late = min(map(len, heads)) > _MAX_WORDS_BEFORE_MODEL
    return is_late or (
        heads[0][0] not in other.words
        and heads[1][0] not in one.words
        and set(heads[0]).isdisjoint(heads[1])
    )


def _edition_after(title: Title, code: Code, other: Title) -> bool:
    """Whether the code is directly followed by an edition that the other lacks: `4070 Ti`."""
    if not title.editions or code.text not in title.words:
        return False
    following = title.sequence[title.sequence.index(code.text) + 1 :][:1]
    return bool(title.editions.intersection(following) - other.words)
