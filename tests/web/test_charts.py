from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import pairwise

import pytest

from gatherer.changes.statistics import ChangeFrequency
from web.chart_axes import column_ticks, number_axis, time_ticks
from web.charts import step_chart, u_curve

START = datetime(2030, 3, 1, 9, 41, 7, tzinfo=UTC)


@pytest.mark.parametrize(
    ("low", "high", "places", "labels"),
    [
        ("29.90", "34.90", 2, "28 30 32 34 36"),
        ("34.50", "34.90", 2, "34.50 34.60 34.70 34.80 34.90"),
        ("34.90", "34.90", 2, "33 34 35 36 37"),
        ("0", "0", 0, "0 1"),
        ("0", "3", 0, "0 1 2 3"),
        ("-1.3", "1.8", 1, "-2 -1 0 1 2"),
        ("1190000", "1290000", 0, "1,150,000 1,200,000 1,250,000 1,300,000"),
        ("0.0012", "0.0015", 4, "0.0012 0.0013 0.0014 0.0015"),
    ],
)
def test_numbers_get_round_ticks(low, high, places, labels):
    axis = number_axis(Decimal(low), Decimal(high), places)
    assert [tick.label for tick in axis.ticks] == labels.split()


@pytest.mark.parametrize(
    ("span", "first"),
    [
        (timedelta(seconds=20), ["09:41:10", "09:41:15"]),
        (timedelta(hours=20), ["12:00", "15:00"]),
        (timedelta(days=6), ["2 Mar", "3 Mar"]),
        (timedelta(days=200), ["Apr 2030", "May 2030"]),
        (timedelta(days=4000), ["2032", "2034"]),
    ],
)
def test_times_get_round_ticks(span, first):
    assert [tick.label for tick in time_ticks(START, START + span)[:2]] == first


def test_labels_leave_room_for_each_other_on_a_phone():
    axes = [time_ticks(START, START + timedelta(seconds=3 * 1.3**n)) for n in range(75)]
    axes += [column_ticks(["2030-03-01"] * n) for n in (2, 7, 30, 365, 1000)]
    for ticks in axes:
        shown = [tick for tick in ticks if not tick.is_minor]
        assert len(ticks) >= 2
        # A character takes 7 of about 260 pixels.
        assert all((b.at - a.at) * 2.6 >= 7 * len(a.label) for a, b in pairwise(shown))


@pytest.mark.parametrize(("points", "dots"), [(1, 1), (1000, 0)])
def test_step_chart_takes_one_point_or_a_thousand(points, dots):
    times = [START + timedelta(hours=n) for n in range(points)]
    spans = [(a, b, Decimal(a.hour)) for a, b in pairwise([*times, None])]
    chart = step_chart(spans, times[-1])
    assert (len(chart.dots), chart.path.count("H")) == (dots, points)
    assert len(chart.levels) > 1 < len(chart.ticks)


def test_many_numbers_of_versions_share_columns():
    chart = u_curve(
        {"all": ChangeFrequency({1: 50, 2: 4, 11: 1, 12: 2, 311: 30}, [])}, in_percent=False
    )
    assert (chart.labels[:3], chart.labels[-1]) == (["1", "2–11", "12–21"], "302–311")
    assert [mark.value for mark in chart.marks["all"]] == [50, 5, 2, 30]
