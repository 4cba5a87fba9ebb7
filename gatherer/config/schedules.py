"""When a site is gathered: at an interval, by a cron line, or adaptively."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from gatherer.errors import InvalidError

_INTERVAL = re.compile(
    r"(?:every )?([0-9]{1,7}) ?(s|m|h|d|w|(?:sec|second|min|minute|hour|day|week)s?)"
)
_UNITS = {"s": "second", "m": "minute", "h": "hour", "d": "day", "w": "week"}
MAX_INTERVAL = timedelta(days=366)
_CRON_ALIASES = {
    "hourly": "0 * * * *",
    "daily": "0 0 * * *",
    "midnight": "0 0 * * *",
    "weekly": "0 0 * * 0",
    "monthly": "0 0 1 * *",
    "yearly": "0 0 1 1 *",
    "annually": "0 0 1 1 *",
}


@dataclass(frozen=True)
class Schedule:
    """An interval such as `6h`, a cron line such as `30 4 * * mon` or `@daily`, or `adaptive`."""

    text: str
    zone: str = "UTC"

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", " ".join(self.text.lower().split()))
        try:
            ZoneInfo(self.zone)
        except (ZoneInfoNotFoundError, ValueError, OSError) as error:
            message = f'"{self.zone}" is not a time zone such as Europe/Lisbon.'
            raise InvalidError("time_zone", message) from error
        if self.is_adaptive:
            return
        if (interval := self.interval) is not None:
            if not timedelta(0) < interval <= MAX_INTERVAL:
                raise InvalidError("schedule", "An interval must be from a second to a year.")
            return
        try:
            self.after(datetime.now(UTC))
        except (CronSimError, StopIteration, ValueError) as error:
            cause = str(error).lower() or "it never comes round"
            wanted = "an interval such as 6h nor a cron line such as 30 4 * * *"
            message = f'"{self.text[:80]}" is neither {wanted}: {cause}.'
            raise InvalidError("schedule", message) from error

    @property
    def interval(self) -> timedelta | None:
        return parse_interval(self.text)

    @property
    def is_adaptive(self) -> bool:
        """Whether each document is fetched at times of its own, which only a run can work out."""
        return self.text == "adaptive"

    @property
    def starts_at_once(self) -> bool:
        return self.is_adaptive or self.interval is not None

    def first(self, now: datetime) -> datetime:
        return now if self.starts_at_once else self.after(now)

    def after(self, now: datetime, due: datetime | None = None) -> datetime:
        """The next time. An interval counts from `due`, and missed times are skipped."""
        if interval := self.interval:
            return now + interval - (now - (due or now)) % interval
        line = _CRON_ALIASES.get(self.text.removeprefix("@"), self.text)
        return _next_cron_time(line, now, ZoneInfo(self.zone))

    def in_words(self) -> str:
        """`Every 6 hours`, or `At 04:30 every day (UTC)`."""
        if self.is_adaptive:
            return "As often as it changes"
        if self.interval:
            return str(self).capitalize()
        line = _CRON_ALIASES.get(self.text.removeprefix("@"), self.text)
        return f"{CronSim(line, datetime.now(UTC)).explain()} ({self.zone})"

    def __str__(self) -> str:
        if found := _INTERVAL.fullmatch(self.text):
            count, unit = int(found[1]), _UNITS[found[2][0]]
            return f"every {unit}" if count == 1 else f"every {count} {unit}s"
        return self.text if self.is_adaptive else f"{self.text} ({self.zone})"


def _next_cron_time(line: str, now: datetime, zone: ZoneInfo) -> datetime:
    """A line's first time after `now`, in UTC.

    A line for every hour keeps its rhythm through a clock change. Any other runs once for each
    time of day: at the first of two, and at the end of the gap for one that does not exist.
    """
    clock = now.astimezone(zone).replace(tzinfo=None, fold=0)
    hourly = len(CronSim(line, clock).hours) == 24

    def in_utc(time: datetime, fold: int = 0) -> datetime:
        return time.replace(tzinfo=zone, fold=fold).astimezone(UTC)

    def is_skipped(time: datetime) -> bool:
        return in_utc(time) > in_utc(time, fold=1)

    def times(fold: int) -> Iterator[datetime]:
        repeated = in_utc(clock, fold=1) - in_utc(clock)
        for time in CronSim(line, clock - repeated):
            while is_skipped(time) and not hourly:
                time = time.replace(second=0) + timedelta(minutes=1)
            if not is_skipped(time) and in_utc(time, fold) > now:
                yield in_utc(time, fold)

    first = next(times(fold=0))
    return min(first, next(times(fold=1))) if hourly else first


def parse_interval(text: str) -> timedelta | None:
    found = _INTERVAL.fullmatch(text.lower())
    return timedelta(**{f"{_UNITS[found[2][0]]}s": int(found[1])}) if found else None
