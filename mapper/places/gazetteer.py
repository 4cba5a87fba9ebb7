"""The hierarchy of places and their names: GeoNames, and whatever an admin adds to it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, lru_cache
from math import degrees, pi, sqrt

from babel.numbers import list_currencies

from dtd.errors import NotFoundError
from mapper.places.index import IS_UNSPACED, index, name_key
from mapper.places.place import EARTH_RADIUS_KM, WORLD, Keyword, Level, Place, Point, distance_km
from mapper.values.data_files import load_data

_LARGE = 100_000
_WELL_KNOWN = 40_000

_PEOPLE_PER_SQUARE_KM = 3000
_MAX_RADIUS_KM = 50
_QUARTER = 1 / 3
"""A place with less than this share of the radius of a city around it is part of that city."""


class Usage(StrEnum):
    """What a name is to its place. The value is its mark in the name index."""

    MAIN = ""
    OTHER = "~"
    CODE = "#"
    """An abbreviation, such as TX or USA."""
    KEYWORD = "!"


@dataclass(frozen=True)
class Meaning:
    """A place that a name may stand for."""

    place: Place
    usage: Usage


class Gazetteer:
    """The built-in places, with any imported places and keywords. Immutable."""

    def __init__(self, places: Iterable[Place] = (), keywords: Iterable[Keyword] = ()) -> None:
        self._added = {place.key: place for place in places}
        self._keywords = tuple(keywords)
        self._below: dict[str | None, list[Place]] = defaultdict(list)
        self._named: dict[str, list[Meaning]] = defaultdict(list)
        for place in self._added.values():
            self._below[place.parent].append(place)
            for name in {name_key(name) for name in (place.name, *place.aliases)}:
                self._named[name].append(Meaning(place, Usage.MAIN))
        for keyword in self._keywords:
            if meant := self.get(keyword.place):
                self._named[name_key(keyword.name)].append(Meaning(meant, Usage.KEYWORD))
        self._prefixes = {
            name[:end]
            for name in self._named
            for end in range(1, len(name) + 1)
            if name[end - 1] == " " or IS_UNSPACED.match(name)
        }

    @staticmethod
    @cache
    def built_in() -> "Gazetteer":
        """The places that come with Gatherer. Each data file is read when it is first needed."""
        return Gazetteer()

    def extended(
        self, places: Iterable[Place] = (), keywords: Iterable[Keyword] = ()
    ) -> "Gazetteer":
        """A copy with more places and keywords. A place replaces an imported one with its key."""
        return Gazetteer([*self._added.values(), *places], [*self._keywords, *keywords])

    def get(self, key: str) -> Place | None:
        return self._added.get(key) or _built_in(key)

    def place(self, key: str) -> Place:
        if found := self.get(key):
            return found
        raise NotFoundError(f"No place has the key {key!r}.")

    def children(self, place: Place) -> list[Place]:
        """The places directly below, largest first."""
        return [*map(self.place, _children(place.key)), *self._below.get(place.key, ())]

    def child_count(self, place: Place) -> int:
        return len(_children(place.key)) + len(self._below.get(place.key, ()))

    def ancestors(self, place: Place) -> list[Place]:
        """The places above, from its parent to the world."""
        found = []
        while place.parent:
            place = self.place(place.parent)
            found.append(place)
        return found

    def contains(self, outer: Place, inner: Place) -> bool:
        if outer.country not in (None, inner.country):
            return False
        return any(place.key == outer.key for place in (inner, *self.ancestors(inner)))

    def label(self, place: Place) -> str:
        """Its name with those above it: `Paris, Texas, United States`."""
        names = [place.name, *(above.name for above in self.ancestors(place)[:-1])]
        return ", ".join(dict.fromkeys(names))

    def meanings(self, spelling: str) -> list[Meaning]:
        return [*self._named.get(spelling, ()), *_meanings(spelling)]

    def begins_name(self, spelling: str) -> bool:
        """Whether a name starts so. In a spaced script, give whole words and a space."""
        return spelling in self._prefixes or index("names").has_prefix(spelling)

    def matches(self, text: str) -> list[Place]:
        """The places that a key or a name such as `Paris, Texas` may mean, likeliest first."""
        text = text.strip()
        if found := self.get(text) or self.get(text.upper()) or self.get(text.lower()):
            return [found]
        if countries_of_group(text) or is_abbreviation(text):
            own = self._named.get(name_key(text), ())
            return [meaning.place for meaning in own]
        if whole := self._places_named(text):
            return whole
        name, *outer = text.split(",") if "," in text else text.rsplit(maxsplit=1) or [""]
        places = self._places_named(name)
        for part in filter(str.strip, outer):
            around = [*self._places_named(part), *filter(None, [self.get(part.strip().upper())])]
            places = [place for place in places if any(self.contains(o, place) for o in around)]
        return places

    def find(self, text: str) -> Place:
        """The likeliest of `matches`."""
        if found := self.matches(text):
            return found[0]
        if countries_of_group(text):
            raise NotFoundError(f"{text.strip()} is several countries. Give one place here.")
        raise NotFoundError(
            f"No place is called {text.strip()[:80]!r}. Give a country, region or city, "
            "such as PT, Lisboa or 'Paris, Texas'."
        )

    def nearest(self, point: Point, within_km: float = 100) -> Place | None:
        """The built-in city that a point lies in, or else the nearest within the distance.

        GeoNames lists quarters too, so a city whose extent holds the point comes first.
        """
        near = _near(point, within_km)
        widest = max((radius for distance, radius, _ in near if distance < radius), default=0)
        towns = (town for town in near if town[1] >= widest * _QUARTER)
        return self.get(min(towns)[2]) if near else None

    def _places_named(self, name: str) -> list[Place]:
        meanings = self.meanings(name_key(name))
        cities = [m.place for m in meanings if m.place.level is Level.CITY]
        # Brasília and Granada are cities before they are foreign names of countries.
        is_taken = any(m.usage is Usage.MAIN and m.place.population >= _LARGE for m in meanings)

        def likelihood(meaning: Meaning) -> tuple[bool, float]:
            place = meaning.place
            # Porto is the city before it is the district around it.
            named_after_city = any(
                city.parent == place.key and city.population * 30 > place.population
                for city in cities
            )
            is_other = meaning.usage is Usage.OTHER
            share = 0.02 if named_after_city else 0.1 if is_other else 1
            if place.level is Level.COUNTRY and is_other and is_taken:
                return False, 0
            first = place.level is Level.COUNTRY or meaning.usage is Usage.KEYWORD
            if place.level is Level.LOCAL:
                # An admin took the trouble to import it. But a parish may bear its city's name.
                is_namesake = not {m.place for m in meanings}.isdisjoint(self.ancestors(place))
                return first, 0 if is_namesake else _LARGE
            return first, place.population * share

        return list(dict.fromkeys(m.place for m in sorted(meanings, key=likelihood, reverse=True)))


@lru_cache(maxsize=50_000)
def _built_in(key: str) -> Place | None:
    fields = index("places").get(key) if key.replace(".", "").isalnum() else None
    if fields is None:
        return None
    name, parent, latitude, longitude, population = fields
    if key == WORLD:
        level, country = Level.WORLD, None
    elif parent == WORLD:
        level, country = Level.COUNTRY, key
    else:
        level, country = Level.CITY if key.isdigit() else Level.REGION, parent[:2]
    point = float(latitude), float(longitude)
    return Place(key, name, level, country, parent or None, *point, int(population))


@lru_cache(maxsize=50_000)
def _meanings(spelling: str) -> tuple[Meaning, ...]:
    return tuple(
        Meaning(place, Usage(entry[len(place.key) :]))
        for entry in index("names").get(spelling) or ()
        if (place := _built_in(entry.rstrip("~#")))
    )


@cache
def _children(key: str) -> tuple[str, ...]:
    if key.isdigit() or "/" in key:
        return ()
    rows = (row for row in index("places").with_field(key) if row[2] == key)
    return tuple(row[0] for row in sorted(rows, key=lambda row: -int(row[5])))


@cache
def large_cities() -> list[Place]:
    """The built-in cities that are known beyond their region, largest first."""
    keys = (row[0] for row in index("places") if row[0].isdigit() and int(row[5]) >= _WELL_KNOWN)
    return sorted(filter(None, map(_built_in, keys)), key=lambda city: -city.population)


def countries_of_group(text: str) -> list[str]:
    """The ISO codes of a group such as the EU. `Eu`, written as a name, is the town."""
    return [] if text.strip() == "Eu" else _groups().get(name_key(text.replace(".", "")), [])


def is_abbreviation(text: str) -> bool:
    """Whether it is in capitals, and known to stand for something other than one place."""
    return text.isupper() and text.replace(".", "").strip() in _abbreviations()


@cache
def _groups() -> dict[str, list[str]]:
    groups = load_data("mapper.places", "abbreviations")["groups"]
    return {name_key(name): each["countries"].split() for each in groups for name in each["names"]}


@cache
def _abbreviations() -> frozenset[str]:
    others = load_data("mapper.places", "abbreviations")["others"]
    return frozenset(others.split()) | list_currencies()


def cities_holding(point: Point) -> list[str]:
    """The keys of the cities and quarters whose likely extent holds a point."""
    return [key for distance, radius, key in _near(point, _MAX_RADIUS_KM) if distance < radius]


def _near(point: Point, within_km: float) -> list[tuple[float, float, str]]:
    """Each city's distance, likely radius and key."""
    reach = degrees(within_km / EARTH_RADIUS_KM)
    return [
        (distance, radius, key)
        for band in range(int(point[0] - reach), int(point[0] + reach) + 1)
        for centre, radius, key in _bands().get(band, ())
        if abs(centre[0] - point[0]) <= reach
        and (distance := distance_km(point, centre)) <= within_km
    ]


@cache
def _bands() -> dict[int, list[tuple[Point, float, str]]]:
    """Each city's centre, likely radius and key, by whole degrees of latitude."""
    bands = defaultdict(list)
    for key, _, _, latitude, longitude, people in index("places"):
        if key.isdigit():
            radius = sqrt(int(people) / _PEOPLE_PER_SQUARE_KM / pi)
            bands[int(float(latitude))].append(((float(latitude), float(longitude)), radius, key))
    return dict(bands)
