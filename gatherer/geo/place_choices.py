"""The places to offer for a typed name that is misspelt, or that several places share."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from itertools import islice
from string import ascii_lowercase
from typing import NamedTuple

from gatherer.errors import InvalidError
from mapper.places.gazetteer import Gazetteer, countries_of_group, large_cities
from mapper.places.index import name_key
from mapper.places.place import WORLD, Level, Place

_MAX_CANDIDATES = 8
_MAX_UNCLEAR = 10
_MAX_LETTERS = 60
_RIVAL_SHARE = 0.25
"""A namesake with this share of the best known one's people may well be the one that is meant."""


class UnclearName(NamedTuple):
    """A typed name that does not tell which place is meant."""

    text: str
    candidates: list[Place]
    is_known: bool

    @property
    def problem(self) -> str:
        name = self.text[:80]
        if self.is_known:
            return f"Several places are called “{name}”. Choose one below."
        way_out = "Choose one below, or correct it." if self.candidates else "Check its spelling."
        return f"No place is called “{name}”. {way_out}"


def unclear_name(gazetteer: Gazetteer, text: str) -> UnclearName | None:
    """None for a key, a group such as the EU, or a name whose best known place has no rival."""
    if countries_of_group(text):
        return None
    if not (found := gazetteer.matches(text)):
        return UnclearName(text, _similar(gazetteer, text)[:_MAX_CANDIDATES], is_known=False)
    name = name_key(text.partition(",")[0])
    namesakes = [found[0], *(place for place in found[1:] if name_key(place.name) == name)]
    if any(_is_rival(gazetteer, found[0], other) for other in namesakes[1:]):
        return UnclearName(text, namesakes[:_MAX_CANDIDATES], is_known=True)
    return None


def unclear_names(gazetteer: Gazetteer, texts: Sequence[str]) -> list[UnclearName]:
    """The first few, as looking for similar names takes a while."""
    found = (unclear_name(gazetteer, text) for text in dict.fromkeys(texts))
    return list(islice(filter(None, found), _MAX_UNCLEAR))


def check_chosen(field: str, unclear: Sequence[UnclearName], chosen: Mapping[str, str]) -> None:
    """Refuse the unclear names for which no place has been chosen."""
    if problems := [name.problem for name in unclear if name.text not in chosen]:
        raise InvalidError(field, " ".join(problems))


def _is_rival(gazetteer: Gazetteer, best: Place, other: Place) -> bool:
    if gazetteer.contains(best, other) or gazetteer.contains(other, best):
        return False
    if best.level is Level.LOCAL:
        return other.level is Level.LOCAL
    if best.level is Level.COUNTRY and other.level is not Level.REGION:
        return False
    return other.population >= best.population * _RIVAL_SHARE


def _similar(gazetteer: Gazetteer, text: str) -> list[Place]:
    """Places with the name but not in the stated area, or else those with nearly that name."""
    name, *outer = text.split(",", 4)
    spelling = name_key(name)[:_MAX_LETTERS]
    if not spelling:
        return []
    if found := gazetteer.matches(name):
        return found
    near = (m.place for edit in sorted(_edits(spelling)) for m in gazetteer.meanings(edit))
    found = sorted(near, key=lambda place: -place.population)
    close = get_close_matches(spelling, _well_known(), cutoff=0.75)
    found = list(dict.fromkeys([*found, *(_well_known()[each] for each in close)]))
    areas = [area for part in outer for area in gazetteer.matches(part)[:1]]
    return [place for place in found if all(gazetteer.contains(a, place) for a in areas)] or found


def _edits(word: str) -> Iterator[str]:
    """The spellings with one letter left out, swapped, changed or added."""
    letters = {*ascii_lowercase, *word, " "}
    for at in range(len(word) + 1):
        start, rest = word[:at], word[at:]
        yield start + rest[1:]
        yield start + rest[1:2] + rest[:1] + rest[2:]
        yield from (start + letter + end for letter in letters for end in (rest, rest[1:]))


@cache
def _well_known() -> dict[str, Place]:
    gazetteer = Gazetteer.built_in()
    places = [*gazetteer.children(gazetteer.place(WORLD)), *large_cities()]
    return {name_key(place.name): place for place in reversed(places)}
