"""Lays out a map: shaded countries, a circle for each place, labels that do not collide, arcs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from mapper.places.place import EARTH_RADIUS_KM, WORLD
from web.maps.labels import LINE, Circle, Label, LabelSpace
from web.maps.outlines import Point, Ring, Viewport, outlines, wrap_near

_SHADES = 4
_RADII = 6, 16
_MIN_TOP_WEIGHT = 10
_MAX_MARKERS = 300
_MAX_FAR_LABELS = 6
"""More names than this at the ends of lines would make a tangle."""
_PIXELS_PER_LANDMARK = 24_000
_LANDMARK_DEGREES = 70
"""A map that is wider than this shows enough countries to need no cities."""
_MAIN_PART = 0.15
"""A view of a country holds the islands that have this share of its largest part's area."""
_LARGE_COUNTRY = 12
"""A country that is drawn this many pixels wide and high needs no circle."""
_DETAIL = 1.2
"""Points of an outline that are fewer pixels apart are drawn as one."""


@dataclass(frozen=True)
class Marker:
    """A place to show."""

    label: str
    point: Point
    weight: float = 0
    title: str = ""
    href: str | None = None
    country: str | None = None
    """The ISO code, if the place is a whole country, or `world`. That is shaded."""
    style: str = ""
    """`origin` for where arcs start, and `landmark` for a city that is only for orientation."""
    reach_km: float = 0
    """The radius of the area that it stands for."""
    within: str | None = None
    """The country whose borders that area keeps to."""


class Land(NamedTuple):
    """A country as it is drawn."""

    path: str
    style: str
    marker: Marker | None


class Dot(NamedTuple):
    """A marker as it is drawn."""

    marker: Marker
    x: float
    y: float
    radius: float
    reach: float
    border: str
    """The path that its area is clipped to, if any."""
    label: Label | None


class Map(NamedTuple):
    """The countries, arcs and dots that the template draws."""

    lands: list[Land]
    arcs: list[str]
    dots: list[Dot]
    size: Point


def draw(
    size: Point, markers: Sequence[Marker], framed: Sequence[Marker], landmarks: Sequence[Marker]
) -> Map:
    """A map of some markers that also covers the `framed` ones."""
    everywhere = any(marker.country == WORLD for marker in markers)
    markers = [marker for marker in markers if marker.country != WORLD]
    markers = sorted(markers, key=lambda s: (s.style != "origin", -s.weight))[:_MAX_MARKERS]
    points = [point for marker in (*framed, *markers) for point in _extent(marker)]
    view = Viewport.around(size, [] if everywhere else points)
    heaviest = max((marker.weight for marker in markers), default=0)
    whole = {marker.country: marker for marker in markers if marker.country}
    lands = []
    for code, path in _paths(view):
        marker = whole.get(code)
        shade = _shade(marker, heaviest) if marker else int(everywhere)
        lands.append(Land(path, f"shade-{shade}" if shade else "", marker))
    dots = list(_dots([*markers, *_clear_landmarks(landmarks, markers, view)], view, heaviest))
    start = next((dot for dot in dots if dot.marker.style == "origin"), None)
    arcs = [_arc(start, dot) for dot in dots if start and not dot.marker.style]
    return Map(lands, arcs, dots[::-1], size)


def _shade(marker: Marker, heaviest: float) -> int:
    if heaviest <= 1:
        return _SHADES - 1
    return math.ceil(_SHADES * math.sqrt(marker.weight / heaviest))


def _pixel(point: Point, view: Viewport) -> Point:
    return view.pixel(wrap_near(point[0], view.middle[0]), point[1])


def _is_large(marker: Marker, view: Viewport) -> bool:
    """Whether it is a country that is drawn large enough to need no circle."""
    if marker.style or marker.country not in outlines():
        return False
    corners = [_pixel(point, view) for point in _extent(marker)[1:3]]
    return all(abs(a - b) > _LARGE_COUNTRY for a, b in zip(*corners, strict=True))


def _clear_landmarks(
    landmarks: Sequence[Marker], markers: Sequence[Marker], view: Viewport
) -> Iterator[Marker]:
    """The first cities that are in view and well apart."""
    width, height = view.size
    if math.degrees(width / view.scale) > _LANDMARK_DEGREES:
        return
    taken = [_pixel(marker.point, view) for marker in markers]
    most = len(taken) + max(width * height // _PIXELS_PER_LANDMARK - len(taken), 0)
    for marker in landmarks:
        if len(taken) >= most:
            return
        x, y = at = _pixel(marker.point, view)
        inside = LINE < x < width - LINE and LINE < y < height - 2 * LINE
        if inside and all(math.dist(at, other) > 3 * LINE for other in taken):
            taken.append(at)
            yield marker


def _extent(marker: Marker) -> list[Point]:
    """A marker's point, and the corners of its area or of its country's main parts."""
    x, y = marker.point
    if rings := outlines().get(marker.country or ""):
        boxes = [ring.box for ring in rings if ring.area >= rings[0].area * _MAIN_PART]
        return [(x, y), *(p for b in boxes for p in ((b.west, b.south), (b.east, b.north)))]
    up = math.degrees(marker.reach_km / EARTH_RADIUS_KM)
    across = up / math.cos(math.radians(y))
    return [(x, y), (x - across, y - up), (x + across, y + up)]


@lru_cache(maxsize=32)
def _paths(view: Viewport) -> list[tuple[str, str]]:
    paths = {code: "".join(_path(r, view) for r in rings) for code, rings in outlines().items()}
    return [(code, path) for code, path in paths.items() if path]


def _path(ring: Ring, view: Viewport) -> str:
    width, height = view.size
    middle = (ring.box.west + ring.box.east) / 2
    turn = wrap_near(middle, view.middle[0]) - middle
    left, bottom = view.pixel(ring.box.west + turn, ring.box.south)
    right, top = view.pixel(ring.box.east + turn, ring.box.north)
    if view.close and (right < 0 or left > width or bottom < 0 or top > height):
        return ""
    kept: list[Point] = []
    for longitude, latitude in ring.points:
        x, y = view.pixel(longitude + turn, latitude)
        point = min(max(x, -5), width + 5), min(max(y, -5), height + 5)
        if not kept or math.dist(point, kept[-1]) >= _DETAIL:
            kept.append(point)
    if len(kept) < 3:
        return ""
    return "M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in kept) + "z"


def _dots(markers: Sequence[Marker], view: Viewport, heaviest: float) -> Iterator[Dot]:
    """Heavier markers choose first where their labels go."""
    circles = [_circle(marker, view, heaviest) for marker in markers]
    marked = (c for m, c in zip(markers, circles, strict=True) if m.style != "landmark")
    space, borders = LabelSpace(view.size, marked), dict(_paths(view))
    far = 0
    for marker, circle in zip(markers, circles, strict=True):
        is_landmark = marker.style == "landmark"
        label = space.take(
            marker.label, circle, may_be_far=not is_landmark and far < _MAX_FAR_LABELS
        )
        far += bool(label and label.is_far)
        edge = _pixel(_extent(marker)[-1], view)[1] if marker.reach_km else circle[1]
        if label or not is_landmark:
            border = borders.get(marker.within or "", "")
            yield Dot(marker, *circle, round(circle[1] - edge), border, label)


def _circle(marker: Marker, view: Viewport, heaviest: float) -> Circle:
    if _is_large(marker, view):
        x, y = _pixel(outlines()[str(marker.country)][0].centre, view)
        return round(x, 1), round(y, 1), 0
    x, y = _pixel(marker.point, view)
    # A few links or documents should not look like many.
    share = 0 if marker.country else marker.weight / max(heaviest, _MIN_TOP_WEIGHT)
    radius = round(max(_RADII[0], _RADII[1] * math.sqrt(share)))
    radius = 2 if marker.style == "landmark" else radius
    return round(x, 1), round(y, 1), radius


def _arc(start: Dot, end: Dot) -> str:
    across, down = end.x - start.x, end.y - start.y
    bow = math.copysign(0.2, across)
    x, y = start.x + across / 2 + down * bow, start.y + down / 2 - across * bow
    return f"M{start.x} {start.y}Q{x:.1f} {y:.1f} {end.x} {end.y}"
