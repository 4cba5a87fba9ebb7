"""The countries' outlines, which scripts/build_outlines.py saves, and their projection."""

import gzip
import json
import math
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

Point = tuple[float, float]
"""Longitude and latitude, or x and y."""

FILE = Path(__file__).with_name("outlines.json.gz")
STEPS_PER_DEGREE = 100


class Bounds(NamedTuple):
    """A rectangle of the globe, in degrees."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def around(cls, points: list[Point]) -> "Bounds":
        across, up = zip(*points, strict=True)
        return cls(min(across), min(up), max(across), max(up))


class Ring(NamedTuple):
    """One coast or border. Its longitudes go on past 180 where it crosses that meridian."""

    points: list[Point]
    box: Bounds
    area: float
    centre: Point


@cache
def outlines() -> dict[str, list[Ring]]:
    """Each country's rings by its ISO code, the largest first."""
    saved = json.loads(gzip.decompress(FILE.read_bytes()))
    return {
        code: sorted(map(_ring, rings), key=lambda ring: -ring.area)
        for code, rings in saved.items()
    }


def _ring(steps: list[int]) -> Ring:
    across, up = ([n / STEPS_PER_DEGREE for n in accumulate(steps[at::2])] for at in (0, 1))
    points = list(zip(across, up, strict=True))
    edges = [(x * y2 - y * x2, x + x2, y + y2) for (x, y), (x2, y2) in pairwise(points)]
    doubled = sum(cross for cross, _, _ in edges)
    if abs(doubled) < 1 / STEPS_PER_DEGREE:
        return Ring(points, Bounds.around(points), abs(doubled), points[0])
    x, y = (sum(edge[0] * edge[at] for edge in edges) / (3 * doubled) for at in (1, 2))
    return Ring(points, Bounds.around(points), abs(doubled), (x, y))


_MARGIN = 0.2
_MIN_DEGREES = 2
_MAX_DEGREES = 180
_WORLD_WIDTH = 5.13


@dataclass(frozen=True)
class Viewport:
    """What a map shows."""

    size: Point
    scale: float
    middle: Point = (11.0, 0.2)
    """A longitude, and a projected height."""
    close: bool = False
    """Whether it is a part of the world. That is in Mercator's projection, which keeps shapes."""

    @classmethod
    def around(cls, size: Point, points: list[Point]) -> "Viewport":
        """The closest view that holds some points: the world, if they are none or far apart."""
        west, span = _longitudes([x for x, _ in points]) if points else (0, 360)
        if span > _MAX_DEGREES:
            # The usual view leaves out the empty part of the Pacific.
            is_cut_off = any(not -140 < x < 179 for x, _ in points)
            return cls(size, size[0] / _WORLD_WIDTH * (0.9 if is_cut_off else 1))
        box = Bounds.around(points)
        low, high = _mercator(box.south), _mercator(box.north)
        wide = math.radians(max(span, _MIN_DEGREES))
        tall = max(high - low, math.radians(_MIN_DEGREES))
        scale = min(size[0] / wide, size[1] / tall) * (1 - _MARGIN)
        return cls(size, scale, (west + span / 2, (low + high) / 2), close=True)

    def pixel(self, longitude: float, latitude: float) -> Point:
        across = math.radians(longitude - self.middle[0])
        x, y = (across, _mercator(latitude)) if self.close else _natural_earth(across, latitude)
        width, height = self.size
        return width / 2 + x * self.scale, height / 2 - (y - self.middle[1]) * self.scale


def _longitudes(longitudes: list[float]) -> tuple[float, float]:
    """The west end and the width of the narrowest band that holds them, across 180° or not."""
    ordered = sorted(wrap_near(longitude, 0) for longitude in longitudes)
    gap, west = max((b - a, b) for a, b in pairwise([ordered[-1] - 360, *ordered]))
    return west, 360 - gap


def wrap_near(longitude: float, other: float) -> float:
    return longitude + 360 * round((other - longitude) / 360)


def _mercator(latitude: float) -> float:
    return math.asinh(math.tan(math.radians(max(min(latitude, 84), -84))))


def _natural_earth(across: float, latitude: float) -> Point:
    """The polynomial of Šavrič, Jenny, Patterson, Petrovič and Hurni."""
    up = math.radians(latitude)
    s = up * up
    x = 0.8707 - 0.131979 * s + s * s * (-0.013791 + s**3 * (0.003971 - 0.001529 * s))
    y = 1.007226 + s * (0.015085 + s * s * (-0.044475 + 0.028874 * s - 0.005916 * s * s))
    return across * x, up * y
