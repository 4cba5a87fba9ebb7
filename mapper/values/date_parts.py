"""Splits dates and times in any language into parts. The caller supplies order and month names."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from functools import lru_cache
from typing import NamedTuple

from mapper.values.locales import notation

ORDERS = ("dmy", "mdy", "ymd")

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?(?:Z|[-+]\d\d:[0-5]\d)?)?")
_OFFSET = re.compile(r"\d{4}-\d\d-\d\d-(?:0\d|1[0-2]):[03]0|-\d\d?:\d\d(?::\d\d)?")
"""What only looks like a time of day: the zone of XML Schema's date, or a negative offset."""
_ISO_MASK = re.compile(
    r"[01]{4}-[01]{2}-[01]{2}"
    r"(?:[T ][01]{2}:[01]{2}(?::[01]{2}(?:\.[01]{1,6})?)?(?:Z|[-+][01]{2}:[01]{2})?)?"
)
_CLOCK = re.compile(
    r"(?:(?P<half>오전|오후|午前|午後|上午|下午) ?)?(?<![\d:+])(?P<hour>\d\d?)"
    r"(?:(?::|h|[時时시] ?)(?P<minute>\d\d)[分분]?"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,6})0{0,3})?)?|(?= ?[ap]\.?m\b))(?![\d:])"
    r"(?: ?(?P<noon>[ap])\.? ?m\b\.?)?(?: ?(?:uhr|hrs?|hs?)\b\.?)?"
    r"(?: ?\(?(?P<zone>[a-z]{1,4})\b\)?)?(?: ?(?P<offset>[-+]\d\d(?::?\d\d)?)$)?"
)
_NUMERIC = re.compile(r"(?<!\d)(\d{1,4})([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?!\d)")
_ASIAN = re.compile(r"(\D\D)?(\d{1,4}|元) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일](?: ?\(.\))?")
_TOKEN = re.compile(r"(\d+)(?:st|nd|rd|th|er|º|°)?|([^\d\s,./()'@|·-]+)")
_RANGE = re.compile(r"(?<![-/\d])\d+ ?[-/] ?\d")
_IN_TEXT = re.compile(
    r"(?:[^\W\d_]+(?:-feira)?\.?,\s*)?(?:"
    r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}/\d{1,2}"
    r"|\d{1,2}\w{0,2}\.?\s+(?:de\s+)?[^\W\d_]{3,}\.?,?\s+(?:de\s+)?\d{4}"
    r"|[^\W\d_]{3,}\.?\s+\d{1,2}\w{0,2},?\s+\d{4}"
    r"|\d{4}\s*[年년]\s*\d{1,2}\s*[月월]\s*\d{1,2}\s*[日일])"
    r"|\d{1,2}:\d\d(?::\d\d)?(?:\s*[ap]m\b)?",
    re.IGNORECASE,
)
_AFTERNOON = ("오후", "午後", "下午")
_MAX_SHORT_YEAR = 49
_BUDDHIST_ERA = 543

_Days = tuple[tuple[str, int, int, int], ...]


class DateParts(NamedTuple):
    """The parts of a date, a time or both."""

    days: _Days
    """Each possible order, with its year, month and day. The month is 0 if it is a name."""
    words: tuple[str, ...]
    clock: time | None
    ends_day: bool = False
    """Whether the time is 24:00."""
    separator: str = ""
    """The mark between day and month, if both are numbers."""
    short_year: bool = False


@lru_cache(maxsize=4096)
def split_date(text: str) -> DateParts | None:
    """The parts of a text from `ascii_marks`, or None if the text is no date or time."""
    if not 3 <= len(text) <= 64 or _OFFSET.fullmatch(text):
        return None
    if _ISO.fullmatch(text):
        with suppress(ValueError):
            iso = datetime.fromisoformat(text)
            day = ("ymd", iso.year, iso.month, iso.day)
            return DateParts((day,), (), iso.timetz() if len(text) > 10 else None)
    text = text.casefold().rstrip("*†‡ ")
    clock, ends_day = None, False
    if found := _CLOCK.search(text):
        try:
            clock, ends_day, end = _parse_clock(found)
        except ValueError:
            return None
        text = f"{text[: found.start()].removesuffix('t')} {text[end:]}".strip(" ,-")
        if not text:
            return DateParts((), (), clock, ends_day)
    if found := _ASIAN.fullmatch(text):
        start = notation()["dates"]["eras"].get(found[1]) if found[1] else 0
        year = 1 if found[2] == "元" else int(found[2])
        if start is None or start + year < 1000:
            return None
        day = ("ymd", start + year, int(found[3]), int(found[4]))
        return DateParts((day,), (), clock, ends_day)
    numeric = _NUMERIC.search(text)
    rest = f"{text[: numeric.start()]} {text[numeric.end() :]}" if numeric else text
    tokens = _TOKEN.findall(rest)
    numbers = [digits for digits, _ in tokens if digits]
    words = tuple(word for _, word in tokens if word)
    if numeric:
        days = () if numbers else _numeric_candidates(*numeric.groups())
        short_year = max(len(numeric[1]), len(numeric[4])) < 4
        return DateParts(days, words, clock, ends_day, numeric[2], short_year) if days else None
    if len(numbers) != 2 or not 1 <= len(words) <= 5:
        return None
    first, years = numbers[::-1] if len(numbers[0]) == 4 else numbers
    if len(first) > 2 or len(years) not in (2, 4) or _RANGE.search(text):
        return None
    year = _full_year(years) - (_BUDDHIST_ERA if "ก" <= words[0][0] <= "๛" and years > "24" else 0)
    day = ("named", year, 0, int(first))
    return DateParts((day,), words, clock, ends_day, short_year=len(years) == 2)


def is_iso_mask(mask: str) -> bool:
    return _ISO_MASK.fullmatch(mask) is not None


def iso_datetimes(texts: Iterable[str], masks: Iterable[str]) -> list[datetime] | None:
    """The texts' values, if all are real dates in ISO 8601. `masks` are their distinct masks."""
    if all(map(is_iso_mask, masks)):
        with suppress(ValueError):
            return list(map(datetime.fromisoformat, texts))
    return None


def without_dates(text: str) -> str:
    """Running text with a space for whatever looks like a date or a time."""
    return _IN_TEXT.sub(" ", text)


def month_in(words: tuple[str, ...], names: Mapping[str, int]) -> int | None:
    """The month that some words name: 0 if none does, and None if a word is not in `names`."""
    if not all(word in names for word in words):
        return None
    # The last, because `mar` is Tuesday as well as March in Spanish.
    return next((names[word] for word in reversed(words) if names[word]), 0)


def is_real_date(year: int, month: int, day: int) -> bool:
    try:
        date(year, month, day)
    except ValueError:
        return False
    return True


def to_datetime(parts: DateParts, order: str, names: Mapping[str, int]) -> datetime | None:
    """The date and time under an order, or None if invalid. A bare date is at midnight."""
    named = month_in(parts.words, names)
    for candidate_order, year, month, day in parts.days:
        if named is not None and (candidate_order == order or _has_fixed_order(parts)):
            try:
                start = datetime.combine(date(year, month or named, day), parts.clock or time())
                return start + timedelta(days=1) if parts.ends_day else start
            except (ValueError, OverflowError):
                return None
    return None


def _has_fixed_order(parts: DateParts) -> bool:
    return parts.days[0][0] == "named" or (parts.days[0][0] == "ymd" and not parts.short_year)


def possible_orders(parts: DateParts) -> tuple[str, ...]:
    if _has_fixed_order(parts):
        return ORDERS if parts.days[0][0] == "named" or is_real_date(*parts.days[0][1:]) else ()
    return tuple(order for order, year, month, day in parts.days if is_real_date(year, month, day))


def is_ambiguous(parts: DateParts) -> bool:
    return len({day[1:] for day in parts.days if is_real_date(*day[1:])}) > 1


def _numeric_candidates(first: str, separator: str, second: str, third: str) -> _Days:
    if len(first) == 4:
        return (("ymd", int(first), int(second), int(third)),) if len(third) < 3 else ()
    if len(first) == 3 or len(third) == 1:
        return ()
    # `3.9.18` is a version and `10-2-11` a team's record.
    if len(third) == 2 and separator != "/" and len(first + second) < 4:
        return ()
    year = _full_year(third)
    days = (("dmy", year, int(second), int(first)), ("mdy", year, int(first), int(second)))
    if len(third) == len(first) == 2:
        return (*days, ("ymd", _full_year(first), int(second), int(third)))
    return days


def _full_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) > 2 else year + (2000 if year <= _MAX_SHORT_YEAR else 1900)


def _parse_clock(found: re.Match[str]) -> tuple[time, bool, int]:
    """The time, whether it is 24:00, and where it ends in the text."""
    hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
    if (found["noon"] or found["half"]) and hour <= 12:
        hour = hour % 12 + (12 if found["noon"] == "p" or found["half"] in _AFTERNOON else 0)
    ends_day = (hour, minute, second) == (24, 0, 0)
    hours = notation()["dates"]["zones"].get(found["zone"])
    end = found.start("zone") if found["zone"] and hours is None else found.end()
    shift = None if hours is None else timedelta(hours=hours)
    if (offset := found["offset"]) and end == found.end():
        minutes = int(offset[0] + offset[-2:]) if len(offset) > 3 else 0
        shift = timedelta(hours=int(offset[:3]), minutes=minutes)
        if found.start() == 0 and not found["second"]:
            raise ValueError("this is a span of hours, such as 09:00-17:00")
    zone = None if shift is None else timezone(shift)
    microsecond = int((found["fraction"] or "").ljust(6, "0"))
    return time(0 if ends_day else hour, minute, second, microsecond, zone), ends_day, end
