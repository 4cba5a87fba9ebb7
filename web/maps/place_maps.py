"""Builds a map from places of the gazetteer."""

from collections.abc import Iterable
from functools import cache

from flask import url_for

from mapper.places.gazetteer import Gazetteer, large_cities
from mapper.places.place import WORLD, Level, Place, distance_km
from web.maps.layout import Map, Marker, draw

_SIZES = {"wide": (800, 460), "narrow": (360, 320)}
_MAX_LETTERS = 28
_REGION_TOWNS = 60
_REGION_SHARE = 0.85
"""Regions have no outlines, so one is drawn as a circle around this share of its largest towns."""


def place_marker(
    gazetteer: Gazetteer, place: Place, weight: float = 0, title: str = "", style: str = ""
) -> Marker:
    name = place.name
    return Marker(
        name if len(name) <= _MAX_LETTERS else f"{name[: _MAX_LETTERS - 1]}…",
        (place.longitude, place.latitude),
        weight,
        f"{name}: {title}" if title else name,
        url_for("places.index", key=None if place.key == WORLD else place.key),
        place.key if place.level in (Level.COUNTRY, Level.WORLD) else None,
        style,
        _reach_km(gazetteer, place) if place.level is Level.REGION else 0,
        place.country,
    )


def place_map(markers: Iterable[Marker], frame: Marker | None = None) -> dict[str, Map]:
    """The closest view of the markers and of any `frame`, drawn for wide and narrow screens."""
    shown = list(markers)
    framed = [frame] if frame and frame.country != WORLD else []
    return {name: draw(size, shown, framed, _landmarks()) for name, size in _SIZES.items()}


def _reach_km(gazetteer: Gazetteer, region: Place) -> float:
    towns = gazetteer.children(region)[:_REGION_TOWNS]
    distances = sorted(distance_km(region.point, town.point) for town in towns)
    return distances[int(len(distances) * _REGION_SHARE)] if distances else 0


@cache
def _landmarks() -> list[Marker]:
    return [Marker(c.name, (c.longitude, c.latitude), style="landmark") for c in large_cities()]
