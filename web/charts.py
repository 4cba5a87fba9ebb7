"""Lays out bar, line and step charts, in percent of their box."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import zip_longest

from gatherer.catalog.offers import PriceState
from gatherer.catalog.prices.history import GroupPrice
from gatherer.changes.statistics import ChangeFrequency, Dynamics
from web.chart_axes import Tick, column_ticks, number_axis, time_ticks

_MAX_DOTS = 60
_MAX_PLACES = 8
_MIN_WIDTH = timedelta(seconds=3)
_BAR_SHARE = 0.8
"""The part of a column's width that its bars take."""

Series = Mapping[str, Sequence[float | None]]
_MAX_COLUMNS = 32
_MAX_TAGS = 4
_DAYS_WITHOUT_YEAR = 300


@dataclass(frozen=True)
class Mark:
    """One value: a bar, or at the middle of that bar's top, a point of a line."""

    x: float
    y: float
    width: float
    label: str
    value: float


@dataclass(frozen=True)
class Plot:
    """Some series over the same columns."""

    labels: Sequence[str]
    series: Series
    marks: dict[str, list[Mark]]
    levels: list[Tick]
    ticks: list[Tick]
    lines: bool


def plot(labels: Sequence[str], series: Series, *, lines: bool = False) -> Plot:
    """Bars side by side, or lines. The scale starts at zero, and None is no value."""
    highest = max((value or 0 for values in series.values() for value in values), default=0)
    axis = number_axis(Decimal(0), Decimal(highest))
    column = 100 / len(labels)
    width = 0 if lines else min(column, 12) * _BAR_SHARE / len(series)

    def x(index: int, place: int = 0) -> float:
        return round((index + 0.5) * column + (place - len(series) / 2) * width, 3)

    marks = {
        name: [
            Mark(x(index, place), axis.at(value), round(width, 3), label, value)
            for index, (label, value) in enumerate(zip(labels, values, strict=True))
            if value is not None and (lines or value)
        ]
        for place, (name, values) in enumerate(series.items())
    }
    return Plot(labels, series, marks, axis.ticks, column_ticks(labels), lines)


def change_charts(found: Dynamics, *, compare_tags: bool) -> dict[str, Plot]:
    """A period's charts by name. `tags` is there only if there are some to compare."""
    long = len(found.period.days) > _DAYS_WITHOUT_YEAR
    days = [day.isoformat() if long else f"{day.day} {day:%b}" for day in found.period.days]
    largest = sorted(found.tags, key=lambda tag: -found.tags[tag].documents)[:_MAX_TAGS]
    tags = {tag: found.tags[tag] for tag in sorted(largest) if compare_tags}

    def daily(*names: str) -> dict[str, list[float | None]]:
        return {name.capitalize(): [getattr(day, name) for day in found.days] for name in names}

    sizes = [day.mean_size for day in found.days]
    shares = {tag: each.shares for tag, each in tags.items()}
    charts = {
        "versions": u_curve({"Documents": found.frequency}, in_percent=False),
        "changed": plot(days, shares | {"All documents": found.frequency.shares}, lines=True),
        "fetched": plot(days, daily("fetched")),
        "events": plot(days, daily("new", "gone", "failed")),
        "size": plot(days, {"Mean size": sizes}, lines=True),
    }
    return charts | ({"tags": u_curve(tags, in_percent=True)} if tags else {})


def u_curve(groups: Mapping[str, ChangeFrequency], *, in_percent: bool) -> Plot:
    """Documents by number of versions. Numbers may share a column, but 1 always has its own."""
    highest = max((number for group in groups.values() for number in group.versions), default=1)
    span = max(math.ceil((highest - 1) / (_MAX_COLUMNS - 1)), 1)
    starts = range(2, highest + 1, span)
    labels = ["1", *(f"{start}–{start + span - 1}" if span > 1 else str(start) for start in starts)]
    series = {}
    for name, group in groups.items():
        columns: Counter[int] = Counter()
        for number, count in group.versions.items():
            columns[math.ceil((number - 1) / span)] += count
        scale = 100 / (group.documents or 1) if in_percent else 1
        series[name] = [columns[index] * scale for index in range(len(labels))]
    return plot(labels, series)


@dataclass(frozen=True)
class StepChart:
    """A number over time."""

    path: str
    dots: list[tuple[float, float, datetime, Decimal]]
    """Where the value changes, unless there are too many to tell apart."""
    levels: list[Tick]
    ticks: list[Tick]
    period: str


def step_chart(
    spans: Sequence[tuple[datetime, datetime | None, Decimal | None]], now: datetime
) -> StepChart | None:
    """Each span is a start, any end, and any value. Time without a value is a gap."""
    drawn = [(since, until, value) for since, until, value in spans if value is not None]
    if not drawn:
        return None
    values = [value for *_, value in drawn]
    places = max(max(-int(value.as_tuple().exponent), 0) for value in values)
    axis = number_axis(min(values), max(values), min(places, _MAX_PLACES))
    # The last value gets some width of its own, however lately it changed.
    start = spans[0][0]
    width = max(now - start, (spans[-1][0] - start) * 1.1, _MIN_WIDTH)

    def x(time: datetime | None) -> float:
        return round(100 * ((time - start) / width), 2) if time else 100

    path, reached = "", None
    for since, until, value in drawn:
        path += f"{'L' if since == reached else 'M'}{x(since)} {axis.at(value)}H{x(until)}"
        reached = until
    few = drawn if len(drawn) <= _MAX_DOTS else []
    dots = [(x(since), axis.at(value), since, value) for since, _, value in few]
    days = dict.fromkeys(f"{time.day} {time:%b %Y}" for time in (start, max(now, start)))
    period = f"{' to '.join(days)} (UTC)"
    return StepChart(path, dots, axis.ticks, time_ticks(start, start + width), period)


def price_chart(history: list[PriceState], now: datetime) -> tuple[StepChart | None, str | None]:
    """The chart of the prices in the latest currency, and that currency."""
    currency = next((p.currency for p in reversed(history) if p.price is not None), None)
    ends = [point.since for point in history[1:]]
    spans = [
        (point.since, until, point.price if point.currency == currency else None)
        for point, until in zip_longest(history, ends)
    ]
    return step_chart(spans, now), currency


def group_price_chart(
    history: Sequence[GroupPrice], currency: str | None, now: datetime
) -> StepChart | None:
    """The chart of a group's cheapest price, as it is displayed in a currency."""
    ends = [point.since for point in history[1:]]
    spans = [
        (point.since, until, point.price if point.currency == currency else point.display_price)
        for point, until in zip_longest(history, ends)
    ]
    return step_chart(spans, now)
