"""When a view's source is refreshed: as the fields of a form, and in words."""

import re
from collections.abc import Mapping

from gatherer.errors import InvalidError
from gatherer.views.plan import PollFrequency, RefreshPolicy, ViewSource

PRESETS = {
    "adaptive": "As often as it is seen to change",
    "quarterly": "Every 15 minutes",
    "hourly": "Every hour",
    "daily": "Every day",
    "weekly": "Every week",
    "custom": "By the fields of a cron line",
}
DAYS = {
    day[:3]: day
    for day in ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
}
CRON = "minute", "hour", "day", "month", "dayofweek"
_PRESET_FREQUENCIES = {
    "adaptive": PollFrequency(adaptive=True),
    "quarterly": PollFrequency("*/15"),
    "hourly": PollFrequency("0"),
}
POLICIES = {
    RefreshPolicy.DEMAND: "Only when you refresh the view",
    RefreshPolicy.PUSHING: "Whenever its source changes",
    RefreshPolicy.POLLING: "On a schedule",
    RefreshPolicy.TRIGGERING: "When there are new rows to match",
}


def frequency_values(frequency: PollFrequency | None) -> dict[str, str]:
    frequency = frequency or _PRESET_FREQUENCIES["hourly"]
    values = {"time": "06:00", "weekday": "Mon", "rhythm": "custom"}
    values |= {name: getattr(frequency, name) for name in CRON}
    if frequency.adaptive:
        return values | {"rhythm": "adaptive"}
    minute, hour, day, month, weekday = (values[name].strip() for name in CRON)
    if day or month:
        return values
    if not hour and not weekday:
        rhythm = {"0": "hourly", "00": "hourly", "*/15": "quarterly"}.get(minute, "custom")
        return values | {"rhythm": rhythm}
    time = f"{hour:0>2}:{minute:0>2}"
    if not (hour and minute and _is_time(time)):
        return values
    if weekday.capitalize() in DAYS:
        return values | {"rhythm": "weekly", "time": time, "weekday": weekday.capitalize()}
    return values if weekday else values | {"rhythm": "daily", "time": time}


def read_frequency(form: Mapping[str, str], old: PollFrequency | None) -> PollFrequency:
    """The frequency that a form describes. One that is not changed keeps its spelling."""
    if old and all(form.get(name) == value for name, value in frequency_values(old).items()):
        return old
    rhythm = form.get("rhythm", "")
    if rhythm in _PRESET_FREQUENCIES:
        return _PRESET_FREQUENCIES[rhythm]
    if rhythm == "custom":
        minute, hour, day, month, weekday = (form.get(name, "") for name in CRON)
        return PollFrequency(minute, hour, day, month, weekday)
    if not _is_time(time := form.get("time", "")):
        raise InvalidError("time", "Give a time of day, such as 06:30.")
    weekday = form.get("weekday", "") if rhythm == "weekly" else ""
    return PollFrequency(str(int(time[3:])), str(int(time[:2])), dayofweek=weekday)


def describe_refresh(source: ViewSource) -> str:
    """When a source is refreshed: `Fridays at 12:00`."""
    if source.policy is not RefreshPolicy.POLLING:
        return POLICIES[source.policy]
    values = frequency_values(source.frequency)
    return {
        "adaptive": "As often as it changes",
        "daily": f"Daily at {values['time']}",
        "weekly": f"{DAYS[values['weekday']]}s at {values['time']}",
        "custom": "At " + " ".join(values[name] or "*" for name in CRON),
    }.get(values["rhythm"], PRESETS[values["rhythm"]])


def _is_time(text: str) -> bool:
    return bool(re.fullmatch(r"([01][0-9]|2[0-3]):[0-5][0-9]", text))
