"""Which mentions mean a place, and which place: look-alikes are told apart by their context."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import log10

from gatherer.geo.content.mentions import Mention, mentions
from gatherer.geo.content.surroundings import surroundings
from gatherer.geo.content.text import Text
from gatherer.geo.content.weighing import ENOUGH, Reading, readings
from gatherer.geo.gazetteer import Gazetteer, Usage
from gatherer.geo.places import Level, Place

_QUALIFYING = re.compile(r"[ ,(/\n–-]{0,3}(?:(?:estado|state of|provincia de|de|in) )?|\), ?")
_POSTCODE_BETWEEN = re.compile(r"[ ,]+[\dA-Z][\dA-Z -]{2,7}[\dA-Z][ ,\n]+")
_QUALIFIED = 3.0
_SAME_COUNTRY = 0.7
_SAME_AREA = 1.5
_PREFERENCE = 1.5
"""Context settles which look-alike is meant sooner than it shows that any is."""
_SHORT_TEXT = 1000
_PICKER = 4
_LONG_LIST = 12
_MOST_LOOK_ALIKES = 40


@dataclass(frozen=True)
class Name:
    """A mention, with any others that say where it lies, as in `Paris, Texas`."""

    start: int
    end: int
    spelling: str
    readings: tuple[Reading, ...]
    parts: int = 1

    @property
    def best(self) -> Reading:
        """Its likeliest reading so far."""
        return max(self.readings, key=lambda reading: reading.fame)


def names_in(text: Text, gazetteer: Gazetteer) -> list[Name]:
    """All that could name a place, apart from lists of countries to choose from."""
    found: list[Name] = []
    for mention in mentions(text, gazetteer):
        if name := _read(text, mention, gazetteer):
            if found and (joined := _joined(text, found[-1], name, gazetteer)):
                found[-1] = joined
            else:
                found.append(name)
    return list(_without_pickers(text, found))


def _read(text: Text, mention: Mention, gazetteer: Gazetteer) -> Name | None:
    found = readings(text, mention, surroundings(text, mention), gazetteer)
    best = sorted(found, key=lambda reading: -reading.fame)[:_MOST_LOOK_ALIKES]
    # Porto is the city before it is the district around it.
    seats = {r.place.parent: r for r in reversed(best) if r.place.level is Level.CITY}
    for at, region in enumerate(best):
        seat = seats.get(region.place.key)
        if seat and seat.place.population * 30 > region.place.population:
            best[at] = replace(region, fame=min(region.fame, seat.fame - 0.1))
    return Name(mention.start, mention.end, mention.spelling, tuple(best)) if best else None


def _joined(text: Text, first: Name, second: Name, gazetteer: Gazetteer) -> Name | None:
    """One name for both, if one lies in the other. East Asian addresses start with the larger."""
    gap = text.body[first.end : second.start]
    if len(gap) > 14 or not (_QUALIFYING.fullmatch(gap) or _POSTCODE_BETWEEN.fullmatch(gap)):
        return None
    pairs = [(inner, outer) for inner in first.readings for outer in second.readings]
    if not gap.strip() and text.body[first.start] >= "\u3000":
        pairs += [(outer, inner) for inner, outer in pairs]
    kept = []
    for inner, outer in pairs:
        if inner.place.key == outer.place.key or not gazetteer.contains(outer.place, inner.place):
            continue
        # A list of countries or cities is no address: Lisbon, Porto does not mean a village.
        is_listed = outer.fame < second.best.fame and inner.fame < first.best.fame - 1
        if inner.usage is Usage.CODE and first.parts == 1 and not inner.address:
            continue
        if (is_listed and outer.usage is not Usage.CODE) or ("\n" in gap and not inner.address):
            continue
        bonus = _QUALIFIED * (1 if gap.strip() or outer.usage is not Usage.CODE else 0.6)
        bonus += _QUALIFIED * bool(outer.address and not inner.address)
        address = (first.start, second.end) if inner.address or outer.address else None
        spans = [span for span in (address, inner.address, outer.address) if span]
        address = (min(spans)[0], max(end for _, end in spans)) if spans else None
        kept.append(
            replace(inner, fame=inner.fame + bonus, points=inner.points + bonus, address=address)
        )
    if not kept:
        return None
    return Name(first.start, second.end, first.spelling, tuple(kept), first.parts + 1)


def _without_pickers(text: Text, names: Sequence[Name]) -> Iterator[Name]:
    run: list[Name] = []
    for name in (*names, None):
        is_country = name and any(r.place.level is Level.COUNTRY for r in name.readings)
        if run and not (name and is_country and name.start - run[-1].end <= 40):
            gaps = [text.body[one.end : other.start] for one, other in pairwise(run)]
            apart = sum("," not in gap and ("\n" in gap or len(gap) < 4) for gap in gaps) + 1
            if apart < _PICKER and len(run) < _LONG_LIST:
                yield from run
            run = []
        if name and is_country:
            run.append(name)
        elif name:
            yield name


def threshold(text: Text) -> float:
    """A long text has more chances of a look-alike, so it needs more points."""
    return ENOUGH + log10(max(len(text.body) / _SHORT_TEXT, 1)) / 2


def resolved(
    text: Text, names: Sequence[Name], anchors: Iterable[Place]
) -> Iterator[tuple[Name, Reading]]:
    """The names that mean a place. Those that are sure, and `anchors`, vouch for the others."""
    enough = threshold(text)
    sure = [(name.spelling, name.best) for name in names if name.best.points >= enough]
    vouching: dict[str | None, set[str]] = {}
    for spelling, place in (*((s, r.place) for s, r in sure), *(("", p) for p in anchors)):
        for key in {place.country, place.key, place.parent} - {"world"}:
            vouching.setdefault(key, set()).add(spelling)

    def support(name: Name, place: Place) -> float:
        area = place.parent if place.level.depth > Level.REGION.depth else place.key
        for key, points in ((area, _SAME_AREA), (place.country, _SAME_COUNTRY)):
            if len(others := vouching.get(key, ())) > (name.spelling in others):
                return points if key != place.country else _SAME_COUNTRY
        return 0

    def choice(name: Name) -> Reading:
        return max(name.readings, key=lambda r: r.fame + _PREFERENCE * support(name, r.place))

    chosen = [(name, choice(name)) for name in names]
    # A name keeps one meaning throughout a text: the one with the most points.
    senses = {
        name.spelling: reading
        for name, reading in sorted(chosen, key=lambda pair: pair[1].points)
        if reading.points + support(name, reading.place) >= enough
    }
    for name, reading in chosen:
        if sense := senses.get(name.spelling):
            same = [each for each in name.readings if each.place.key == sense.place.key]
            if same or name.parts > 1:
                yield name, same[0] if same else reading
