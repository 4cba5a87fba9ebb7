"""Round ticks for the axes of charts: numbers, times and named columns."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import count, dropwhile, islice, takewhile
from typing import NamedTuple

_MAX_INTERVALS = 4
_MAX_TIME_TICKS = 8
_PHONE_CHARACTERS = 40
"""How many fit under a chart on a phone, with the gaps between labels."""

_WIDE_CHARACTERS = 64

_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_SECOND_STEPS = (
    *(n * unit for unit in (1, _MINUTE) for n in (1, 2, 5, 10, 15, 30)),
    *(n * _HOUR for n in (1, 2, 3, 6, 12)),
    *(n * _DAY for n in (1, 2, 7, 14)),
)
_MONTH_STEPS = (1, 2, 3, 6, 12, 24, 60, 120, 1200)
_A_MONDAY = datetime(1970, 1, 5, tzinfo=UTC)


class Tick(NamedTuple):
    """A label, at a percentage of its axis."""

    at: float
    label: str
    is_minor: bool = False
    """Whether a narrow chart leaves it out."""


@dataclass(frozen=True)
class NumberAxis:
    """A vertical axis that starts and ends at round numbers."""

    low: Decimal
    high: Decimal
    step: Decimal
    places: int

    def at(self, value: Decimal | float) -> float:
        """In percent from the top."""
        return round(100 - 100 * float((Decimal(value) - self.low) / (self.high - self.low)), 2)

    @property
    def ticks(self) -> list[Tick]:
        steps = range(int((self.high - self.low) / self.step) + 1)
        values = (self.low + n * self.step + 0 for n in steps)  # Adding 0 turns -0 into 0.
        return [Tick(self.at(value), f"{value:,.{self.places}f}") for value in values]


def number_axis(low: Decimal, high: Decimal, places: int = 0) -> NumberAxis:
    """An axis that covers a range of values, which have so many decimal `places`."""
    finest = Decimal(1).scaleb(-places)
    if low == high:
        margin = max(abs(low) / 20, finest)
        low, high = low - margin if low else low, high + margin
    least = max((high - low) / _MAX_INTERVALS, finest)
    power = Decimal(1).scaleb(least.adjusted())
    step = next(n * power for n in (1, 2, 5, 10) if n * power >= least)
    needed = max(-step.adjusted(), 0)
    shown = max(needed, min(places, 2)) if needed else 0  # 34.5 reads better as 34.50.
    return NumberAxis(math.floor(low / step) * step, math.ceil(high / step) * step, step, shown)


def time_ticks(start: datetime, end: datetime) -> list[Tick]:
    """Round times in UTC, as fine as fit."""
    candidates = (
        *(_every_seconds(start, step) for step in _SECOND_STEPS),
        *(_every_months(start, step) for step in _MONTH_STEPS),
    )
    for labelled in candidates:
        inside = takewhile(lambda t: t[0] <= end, dropwhile(lambda t: t[0] < start, labelled))
        if len(found := list(islice(inside, _MAX_TIME_TICKS + 1))) <= _MAX_TIME_TICKS:
            break
    places = [round(100 * ((time - start) / (end - start)), 2) for time, _ in found]
    return _thinned(places, [label for _, label in found])


def column_ticks(labels: Sequence[str]) -> list[Tick]:
    """Labels under the middles of columns of equal width: all, or every so many."""
    widest = max(map(len, labels)) + 2
    stride = math.ceil(len(labels) * widest / _WIDE_CHARACTERS)
    shown = range(0, len(labels), stride)
    places = [round(100 * (index + 0.5) / len(labels), 2) for index in shown]
    return _thinned(places, [labels[index] for index in shown])


def _thinned(places: list[float], labels: list[str]) -> list[Tick]:
    """Mark as minor the labels that would touch their neighbours on a phone."""
    gap = places[1] - places[0] if places[1:] else 100
    needed = 100 * (max(map(len, labels), default=0) + 2) / _PHONE_CHARACTERS
    stride = math.ceil(needed / gap)
    pairs = enumerate(zip(places, labels, strict=True))
    return [Tick(at, label, bool(index % stride)) for index, (at, label) in pairs]


def _every_seconds(start: datetime, seconds: int) -> Iterator[tuple[datetime, str]]:
    step = timedelta(seconds=seconds)
    for number in count((start - _A_MONDAY) // step):
        time = _A_MONDAY + number * step
        if not (time.hour or time.minute or time.second):
            yield time, f"{time.day} {time:%b}"
        else:
            yield time, f"{time:%H:%M:%S}" if seconds < _MINUTE else f"{time:%H:%M}"


def _every_months(start: datetime, months: int) -> Iterator[tuple[datetime, str]]:
    for number in count((start.year * 12 + start.month - 1) // months * months, months):
        time = datetime(number // 12, number % 12 + 1, 1, tzinfo=UTC)
        yield time, f"{time:%b %Y}" if months < 12 else str(time.year)
