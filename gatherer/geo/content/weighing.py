"""How well each meaning of a mention is supported, in points.

A place starts with the logarithm of its population. Its language and its surroundings add to that,
and whatever else its name could be takes from it.
"""

from dataclasses import dataclass
from math import log10

from gatherer.geo.content import knowledge
from gatherer.geo.content.addresses import postcode_span
from gatherer.geo.content.mentions import Mention
from gatherer.geo.content.surroundings import STRONG, Surroundings
from gatherer.geo.content.text import Text
from gatherer.geo.gazetteer import Gazetteer, Meaning, Usage
from gatherer.geo.places import Level, Place

ENOUGH = 5.4
"""So a bare, unmistakable name counts from 25,000 people at home, and from 250,000 abroad."""

_COUNTRY = 6.4
_LARGEST_REGION = 6.0
_IMPORTED = 5.0
_KEYWORD = 9.0
_CODE = 0.5
_HOME = 1.0
_POSTCODE = 2.5
_STREET = 1.5
_OTHER_NAME = 0.4
_INFLECTED = 0.5
_IN_LONGER_NAME = 1.2
_ORDINARY = 1.3
_GIVEN_NAME = 1.1
_SURNAME = 0.4
_SHORT = 1.0


@dataclass(frozen=True)
class Reading:
    """One meaning of a mention."""

    place: Place
    usage: Usage
    fame: float
    """The points before any doubt, which is the same for its look-alikes."""
    points: float
    address: tuple[int, int] | None
    """The span of the postal address that it is part of."""


def readings(
    text: Text, mention: Mention, around: Surroundings, gazetteer: Gazetteer
) -> list[Reading]:
    """Each place that the mention could mean."""
    found = []
    for name, meaning in (*((mention.spelling, m) for m in mention.meanings), *mention.inflected):
        place = meaning.place
        if place.country is None or (around.is_ruled_out and meaning.usage is not Usage.KEYWORD):
            continue
        at_home = place.country in text.countries or (
            text.language.tag in knowledge.countries()[place.country].languages
        )
        if around.is_origin and place.level is Level.COUNTRY and not at_home:
            continue
        fame = _fame(meaning, text, at_home) - _INFLECTED * (name != mention.spelling)
        address = None
        if place.level is not Level.COUNTRY and meaning.usage is not Usage.KEYWORD:
            address = postcode_span(text.body, mention.start, mention.end, place.country)
            fame += _POSTCODE * bool(address)
        points = fame + around.points
        if around.is_after_street and meaning.usage is not Usage.CODE:
            address, points = address or (mention.start, mention.end), points + _STREET
        if meaning.usage is not Usage.KEYWORD:
            names = {name, mention.spelling}
            points -= max(_doubt(text, n, meaning, around, at_home, gazetteer) for n in names)
        found.append(Reading(place, meaning.usage, fame, points, address))
    return found


def _fame(meaning: Meaning, text: Text, at_home: bool) -> float:
    place = meaning.place
    size = log10(place.population + 1)
    if meaning.usage is Usage.KEYWORD:
        return _KEYWORD
    if place.level is Level.REGION:
        if meaning.usage is Usage.CODE:
            return _CODE + _HOME * at_home
        size = min(size - 0.5, _LARGEST_REGION)
    elif place.level is Level.COUNTRY:
        size = min(size + 0.5, _COUNTRY)
    elif place.level is Level.LOCAL:
        size = _IMPORTED
    if not at_home:
        return size - _OTHER_NAME * (meaning.usage is Usage.OTHER)
    # English is official in many countries, and is also how the others address the world.
    is_likely = place.country in (*text.countries, *text.language.countries)
    other = _OTHER_NAME * (meaning.usage is Usage.OTHER and text.language.tag == "en")
    return (
        size + _HOME - (0 if is_likely else 0.3) + _HOME * (place.country in text.countries) - other
    )


def _doubt(
    text: Text,
    name: str,
    meaning: Meaning,
    around: Surroundings,
    at_home: bool,
    gazetteer: Gazetteer,
) -> float:
    if meaning.usage is Usage.CODE:
        return 0 if around.points >= STRONG or len(name) > 2 else _ORDINARY + _SHORT
    word, tag = knowledge.word(name), text.language.tag
    doubt = _IN_LONGER_NAME * around.is_in_longer_name * (1 if at_home else 1.5)
    doubt += _GIVEN_NAME if word.is_given_name else _SURNAME if word.is_surname else 0
    if name in text.language.words or (word.is_english and (tag == "en" or not at_home)):
        doubt += _ORDINARY * (1 if around.is_capital_telling else 1.6)
    if meaning.place.level is not Level.COUNTRY:
        doubt += _SHORT * (len(name) <= 3 and name[0] < "\u3000")
        excess = word.zipf.get(tag, 0) - _expected_zipf(meaning.place, tag, at_home, gazetteer)
        doubt += max(excess, 0) * (1 if around.is_capital_telling else 1.5)
    return doubt


def _expected_zipf(place: Place, tag: str, at_home: bool, gazetteer: Gazetteer) -> float:
    """How often a language would use the name if it meant only the place."""
    size = log10(place.population + 1000)
    if not at_home:
        return size - 1.7
    readers = 100_000_000 if tag == "en" else gazetteer.place(place.country or "").population
    return size - log10(min(max(readers, 3_000_000), 150_000_000)) + 7.2
