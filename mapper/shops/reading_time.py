"""Finds for how long the reading of a page holds, as its offers may have dates."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple, Self


class StablePeriod(NamedTuple):
    """The times between two dates, at all of which a page reads the same. None is an open end."""

    after: datetime | None = None
    before: datetime | None = None

    def includes(self, time: datetime) -> bool:
        return not (self.after and time <= self.after) and not (self.before and self.before <= time)

    def intersect(self, other: "StablePeriod") -> "StablePeriod":
        starts, ends = (list(filter(None, pair)) for pair in zip(self, other, strict=True))
        return StablePeriod(max(starts, default=None), min(ends, default=None))


def _noting(compare: Callable[[datetime, datetime], bool]) -> Callable[..., bool]:
    def compare_and_note(time: "ReadingTime", date: datetime) -> bool:
        if date is not time:
            is_past = datetime.__ge__(time, date)
            limit = StablePeriod(after=date) if is_past else StablePeriod(before=date)
            time.period = time.period.intersect(limit)
        return compare(time, date)

    return compare_and_note


class ReadingTime(datetime):
    """The time at which a page is read. It notes the nearest dates that it is compared with.

    A reader uses the time only in comparisons, so any time in `period` gives the same result.
    """

    period = StablePeriod()

    __lt__, __le__ = _noting(datetime.__lt__), _noting(datetime.__le__)
    __gt__, __ge__ = _noting(datetime.__gt__), _noting(datetime.__ge__)

    @classmethod
    def of(cls, time: datetime) -> Self:
        return cls.combine(time.date(), time.timetz())
