"""Finds room for the names on a map."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from web.maps.outlines import Point

LINE = 15
_LETTER = 8.2
_CREDIT = 16
"""The strip at the foot of a map that names its sources."""
_GAPS = 3, 16, 32, 52
_DIRECTIONS = (1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1)

Circle = tuple[float, float, float]
_Rectangle = tuple[float, float, float, float]


class Label(NamedTuple):
    """Where a name is written."""

    x: float
    y: float
    anchor: str
    is_far: bool
    """Whether it needs a line to its place."""


class LabelSpace:
    """The room on a map that circles and earlier names have left."""

    def __init__(self, size: Point, circles: Iterable[Circle]) -> None:
        self._size = size
        self._taken = [(x - r, y - r, x + r, y + r) for x, y, r in circles if r]

    def take(self, text: str, circle: Circle, *, may_be_far: bool) -> Label | None:
        """The nearest free spot. A name whose place has no circle goes on the place if it can."""
        width = (len(text) + 0.5) * _LETTER
        for label in _spots(circle, _GAPS if may_be_far else _GAPS[:1]):
            left = label.x - width * {"start": 0, "middle": 0.5, "end": 1}[label.anchor]
            box = left, label.y - LINE / 2, left + width, label.y + LINE / 2
            if self._is_free(box):
                self._taken.append(box)
                return label
        return None

    def _is_free(self, box: _Rectangle) -> bool:
        left, top, right, bottom = box
        if min(left, top) < 0 or right > self._size[0] or bottom > self._size[1] - _CREDIT:
            return False
        return not any(
            left < r and right > le and top < b and bottom > t for le, t, r, b in self._taken
        )


def _spots(circle: Circle, gaps: Iterable[int]) -> Iterator[Label]:
    x, y, radius = circle
    if not radius:
        yield Label(x, y, "middle", is_far=False)
    for gap in gaps:
        for across, down in _DIRECTIONS:
            reach = (radius + gap) / math.hypot(across, down)
            at = x + across * reach, y + down * (reach + LINE / 2)
            anchor = ("end", "middle", "start")[across + 1]
            yield Label(round(at[0], 1), round(at[1], 1), anchor, gap > _GAPS[0])
