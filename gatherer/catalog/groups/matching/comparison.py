"""Compares two titles: what they share, what sets them apart, and how likely they are one product.

`compare` needs only the titles. `score` adds how rare their words are.
"""

import re
from collections.abc import Callable, Collection
from functools import cache
from itertools import pairwise
from math import sqrt
from typing import NamedTuple

from rapidfuzz.distance import OSA

from gatherer.catalog.groups.matching.codes import Code, CodeMatch, Relation, compare_codes
from gatherer.catalog.groups.matching.lexicon import WORD, look_up, notation
from gatherer.catalog.groups.matching.titles import MEASURE, Title

_FULL_CODE_LENGTH = 7
"""A shared code of this length outweighs all but a conflict."""

_NO_MATCH = CodeMatch(Relation.UNRELATED)


class Difference(NamedTuple):
    """A sign of two products. An admin reads the reason beside a doubtful pair."""

    penalty: float
    reason: str


OTHER_WORD = Difference(0.5, "Each title has another word in the same place.")
OTHER_NUMBER = Difference(0.55, "The titles have different numbers.")
OTHER_CODE = Difference(0.35, "Each title has a model code that the other lacks.")
OTHER_EDITION = Difference(0.45, "The titles name different editions.")
OTHER_ENDING = Difference(0.6, "One model number has a letter more.")
OTHER_GENERATION = Difference(0.6, "One model code has a number more.")
LONGER_CODE_NUMBER = Difference(0.4, "One model code leaves out a number.")
SHORTER_CODE = Difference(0.5, "One model code leaves out a number.")
LONGER_CODE = Difference(0.2, "One model code is longer than the other.")
OTHER_FIGURE = Difference(0.1, "The titles state different figures.")
ADDED_WORD = Difference(0.35, "One title has a word more, which may name another thing.")
ADDED_NUMBER = Difference(0.1, "Only one title has a version or number.")
OWN_WORDS = Difference(0.1, "Each title has words that the other lacks.")


class Comparison(NamedTuple):
    conflict: str = ""
    """What rules out that they are one product. If it is set, nothing else is."""
    shared: Collection[str] = ()
    own: Collection[str] = ()
    theirs: Collection[str] = ()
    """The words of each that the other lacks."""
    code_strength: float = 0
    """From 0, for no shared code, to 1."""
    penalty: float = 0
    reason: str = ""


def compare(one: Title, other: Title) -> Comparison:
    codes = shared_code(one, other)
    if conflict := codes.conflict or find_conflict(one, other, codes):
        return Comparison(conflict)
    own = set(one.words - other.words - other.brand)
    theirs = set(other.words - one.words - one.brand)
    shared = set(one.words & other.words)
    if one.brand or other.brand:
        shared |= one.brand & (other.words | other.brand) | other.brand & one.words
    if codes.own and codes.theirs:
        own.difference_update(codes.own[:3])
        theirs.difference_update(codes.theirs[:3])
        shared.add(min(codes.own.text, codes.theirs.text))
    found = [*codes.differences]
    if codes.strength < 1 or len(own) == len(theirs) == 1:
        _match_spellings(one, own, other, theirs, shared)
        found += (
            _differences_under_code(one, own, other, theirs, codes)
            if codes.strength
            else _differences(one, own, other, theirs)
        )
    penalty, reason = sum(each.penalty for each in found), max(found)[1] if found else ""
    return Comparison("", shared, own, theirs, codes.strength, penalty, reason)


class SharedCode(NamedTuple):
    own: Code | None = None
    theirs: Code | None = None
    length: int = 0
    strength: float = 0
    differences: tuple[Difference, ...] = ()
    conflict: str = ""


def shared_code(one: Title, other: Title) -> SharedCode:
    match, code, their_code = _best_codes(one, other)
    if not code or not their_code:
        return SharedCode(
            conflict={Relation.OTHER_MODEL: "model", Relation.OTHER_SUFFIX: "suffix"}.get(
                match.relation, ""
            )
        )
    found = []
    if match.relation == Relation.SHORTENED:
        # `65 inch NU7400` says all that `UE65NU7400` does, and `55 inch NU7400` is another model.
        front = match.rest.partition(" ")[0]
        number = "".join(filter(str.isdigit, front))
        stated = _figures(one if len(code.text) < len(their_code.text) else other)
        if number in stated or len(number) > 3:
            found.append(LONGER_CODE)
        elif len(number) == 2 and any(len(each) == 2 for each in stated):
            return SharedCode(conflict="model")
        else:
            found.append(
                SHORTER_CODE
                if number
                else OTHER_GENERATION
                if match.length < 9
                else LONGER_CODE_NUMBER
            )
    elif match.relation == Relation.EXTENDED:
        ending = match.rest.partition(" ")[2]
        is_name = any(each.text[1:].isdigit() and len(each.text) < 7 for each in (code, their_code))
        other_model = (
            0 < len(ending) < 3 and is_name and not _abbreviates_colour(ending, one, other)
        )
        found.append(OTHER_ENDING if other_model else LONGER_CODE)
    strength = _strength(match, code, their_code)
    if match.length < 8:
        if _word_after(one, code, other) != _word_after(other, their_code, one):
            found += [OTHER_EDITION, OTHER_EDITION]
        longer = [
            _has_longer_code(one, code, match.length),
            _has_longer_code(other, their_code, match.length),
        ]
        strength *= (1, LONGER, 0.3)[sum(longer)]
    return SharedCode(code, their_code, match.length, strength, tuple(found))


LONGER = 0.8


def _has_longer_code(title: Title, code: Code, length: int) -> bool:
    """If it has, the shared code may name only a series."""
    return any(
        len(each.text) > length + 2
        and each.text[0].isalpha()
        and code.text not in each.text
        and each.text not in title.made_for
        for each in title.codes
    )


def _figures(title: Title) -> set[str]:
    inches = (word.partition(":")[2] for word in title.facts.get("inches", ()))
    return {*filter(str.isdigit, title.words), *inches}


def score(comparison: Comparison, weight: Callable[[str], int]) -> float:
    """About 1 for equal titles, and more with a shared code. Weights are in hundredths."""
    _, *words, strength, penalty, _ = comparison
    shared, own, theirs = (sum(map(weight, each)) for each in words)
    if not shared:
        return 0
    cosine = shared / sqrt((shared + own) * (shared + theirs))
    containment = shared / (shared + min(own, theirs))
    similarity = (cosine + containment) / 2
    if own or theirs:
        # Words that many titles have do not identify a product.
        similarity -= VAGUE * max(
            0, 1 - sum(max(0, weight(w) - 40) for w in comparison.shared) / SPECIFIC
        )
    return round(similarity + strength * (1 - 0.8 * similarity) - penalty, 4)


VAGUE = 0.3
SPECIFIC = 80


def _best_codes(one: Title, other: Title) -> tuple[CodeMatch, Code | None, Code | None]:
    """The two codes that agree over the greatest length, unless longer ones conflict."""
    best, pair, clashes = _NO_MATCH, None, []
    matched = set()
    for own in one.codes:
        for theirs in other.codes:
            match = compare_codes(own, theirs)
            if match.relation >= Relation.SHORTENED:
                matched |= {own, theirs}
                if (match.length, match.relation) > (best.length, best.relation):
                    best, pair = match, (own, theirs)
            elif match.relation:
                clashes.append((min(len(own.text), len(theirs.text)), match.relation, own, theirs))
    for length, relation, own, theirs in clashes:
        if length > max(3, best.length) and own not in matched and theirs not in matched:
            return CodeMatch(relation), None, None
    return (best, *pair) if pair else (best, None, None)


def _strength(match: CodeMatch, code: Code, their_code: Code) -> float:
    """Digits alone are more often shared by chance. A code set apart is the offer's own."""
    length = match.length + (code.stated or their_code.stated)
    if code.text.isdigit() and their_code.text.isdigit():
        length -= 1
    return min(1, (length - 1) / (_FULL_CODE_LENGTH - 1))


def _abbreviates_colour(letters: str, one: Title, other: Title) -> bool:
    colours = (*one.facts.get("colour", ()), *other.facts.get("colour", ()))
    return any(colour[0] == letters[0] for colour in colours)


def _word_after(title: Title, code: Code, other: Title) -> str:
    """The edition that directly follows a code: `4070 Ti`, `RX100 Mark III`."""
    if code.text not in title.words:
        return ""
    word, *_ = *title.sequence[title.sequence.index(code.text) + 1 :], ""
    return word if word in title.editions and word not in other.words else ""


def find_conflict(one: Title, other: Title, codes: SharedCode) -> str:
    for kind in sorted(one.facts.keys() & other.facts.keys()):
        own, theirs = one.facts[kind], other.facts[kind]
        if own <= theirs or theirs <= own or (codes.strength and kind in _loosely_stated()):
            continue
        # So long a code fixes the colour, and `silver` is often just the trim.
        if codes.length >= 8 and kind not in notation()["exactly_stated"]:
            continue
        if not (
            kind == "colour"
            and codes.length >= COL
            and ("grey" in own ^ theirs or len(re.findall(r"\d+", codes.own.text)) > 1)
        ):
            return kind
    if _is_accessory(one, other, codes.own) or _is_accessory(other, one, codes.theirs):
        return "accessory"
    return "brand" if brands_differ(one, other) else ""


COL = 10


@cache
def _loosely_stated() -> frozenset[str]:
    return frozenset(notation()["loosely_stated"])


def _is_accessory(one: Title, other: Title, shared_code: Code | None) -> bool:
    """Whether the first is a part of the second, or is made for it."""
    if shared_code and shared_code.stated:
        return False
    if one.made_for and not other.made_for and not other.parts:
        if shared_code and shared_code.text in one.made_for:
            return True
        before = one.words - one.made_for - one.brand
        if (
            before
            and not shared_code
            and len(other.words & one.made_for) > max(1, len(other.words & before))
        ):
            return True
    if not one.parts or not one.parts.isdisjoint(other.words):
        return False
    if not shared_code or shared_code.text not in one.words:
        return True
    # Long after the code, a part is a feature: `UE55 4K smart LED TV, swivel stand`.
    at = one.sequence.index(shared_code.text)
    before = one.sequence[: at if len(shared_code.text) < 10 else min(at, 2)]
    return not one.parts.isdisjoint(before + one.sequence[at : at + 5])


def brands_differ(one: Title, other: Title) -> bool:
    """Whether both name a brand, and neither's is in the other's brand or title."""
    if not one.brand or not other.brand or not one.brand.isdisjoint(other.brand):
        return False
    if min(one.brand).isascii() != min(other.brand).isascii():  # One name in two scripts?
        return False
    text, their_text = ("".join([*sorted(t.brand), *t.sequence]) for t in (one, other))
    return not any(
        word in letters
        for brand, letters in ((one.brand, their_text), (other.brand, text))
        for word in brand
        if len(word) > 2 or len(brand) == 1
    )


def _match_spellings(
    one: Title, own: set[str], other: Title, theirs: set[str], shared: set[str]
) -> None:
    """Move to `shared` the words that both have, but split, inflected or mistyped."""
    if not own or not theirs:
        return
    found = set()
    for words, their_words in ((own, theirs), (theirs, own)):
        for word in words:
            if word[0] == MEASURE and (figure := word.partition(":")[2]) in their_words:
                found |= {word, figure}
                shared.add(word)
    for title, words in ((one, theirs), (other, own)):
        for first, second in pairwise(title.sequence):
            if (joined := first + second) in words or (joined := f"{first}s{second}") in words:
                found |= {first, second, joined}
                shared.add(joined)
    long = [word for word in theirs if len(word) > 3 and word.isalpha()]
    for word in own:
        if len(word) > 3:
            for their_word in long:
                if word[0] == their_word[0] and _are_one_word(word, their_word):
                    found |= {word, their_word}
                    shared.add(min(word, their_word))
    own -= found
    theirs -= found


def _are_one_word(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    if long.startswith(short):
        return (
            long[len(short) :] in ("e", "n", "en", "es", "ed", "d", "ing", "al") or len(short) > 7
        )
    return len(short) > 6 and OSA.distance(one, other, score_cutoff=1) <= 1


def _differences_under_code(
    one: Title, own: set[str], other: Title, theirs: set[str], codes: SharedCode
) -> list[Difference]:
    """The code names the product, so only a swap in otherwise equal titles counts."""
    if codes.own.stated or codes.theirs.stated:
        return []
    (names, numbers, _), (their_names, their_numbers, _) = _sort(own), _sort(theirs)
    found = []
    if codes.strength < 0.6 and ((one.editions & own) or (other.editions & theirs)):
        found.append(OTHER_EDITION)
    if numbers and their_numbers and _in_same_place(one, numbers, other, their_numbers):
        found.append(OTHER_NUMBER)
    if len(names) == len(their_names) == len(own) == len(theirs) == 1 and _in_same_place(
        one, names, other, their_names
    ):
        found.append(OTHER_WORD)
    return [each._replace(penalty=each.penalty + 0.1) for each in found]


def _differences(one: Title, own: set[str], other: Title, theirs: set[str]) -> list[Difference]:
    found = []
    if (one.editions & own) or (other.editions & theirs):
        found.append(OTHER_EDITION)
    (names, numbers, codes), (their_names, their_numbers, their_codes) = _sort(own), _sort(theirs)
    if codes and their_codes:
        found.append(OTHER_CODE)
    if numbers and their_numbers:
        found.append(OTHER_NUMBER)
    elif numbers or their_numbers:
        alone = len(own) + len(theirs) == 1 and len((numbers or their_numbers)[0]) == 1
        found.append(ADDED_WORD if alone else ADDED_NUMBER)
    if names and their_names:
        most = max(len(names), len(their_names))
        swapped = most == 1 or (most <= 3 and _in_same_place(one, names, other, their_names))
        found.append(OTHER_WORD if swapped else OWN_WORDS)
    elif _adds_word(one, names, other) or _adds_word(other, their_names, one):
        found.append(ADDED_WORD)
    return found


def _sort(words: set[str]) -> tuple[list[str], list[str], list[str]]:
    """Names, numbers and codes. Amounts, attributes and editions are compared on their own."""
    names, numbers, codes = [], [], []
    for word in words:
        if word[0] == MEASURE:
            continue
        if word.isalpha() or not word.isascii():
            term = look_up(word)
            if not term or term.kind in (WORD, "part", "material"):
                names.append(word)
        elif len(word) > 4 and "." not in word:
            codes.append(word)
        else:
            numbers.append(word)
    return names, numbers, codes


def _in_same_place(one: Title, own: list[str], other: Title, theirs: list[str]) -> bool:
    return not _neighbours(one, own).isdisjoint(_neighbours(other, theirs))


def _neighbours(title: Title, words: list[str]) -> set[tuple[int, str]]:
    """The words just before and just after these."""
    places = set()
    for before, word in pairwise(title.sequence):
        if word in words:
            places.add((-1, before))
        if before in words:
            places.add((1, word))
    return places


def _adds_word(title: Title, names: list[str], other: Title) -> bool:
    """`Kettle descaler` is not a `kettle`; and `Lumo kettle` is not the kettle of another brand."""
    if len(names) != 1:
        return False
    at = title.sequence.index(names[0])
    if at == 0:
        return bool(other.brand) and other.brand.isdisjoint(title.words | title.brand)
    last = next((word for word in reversed(other.sequence) if word.isalpha()), None)
    return title.sequence[at - 1] == last and names[0] not in title.made_for
