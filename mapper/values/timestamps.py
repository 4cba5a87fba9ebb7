"""Takes the time of day out of timestamps, so that each day's text is parsed only once."""

import re
from datetime import timedelta
from functools import lru_cache

_CLOCK = re.compile(
    r"(?<=[!-~][ T])((?:[01]?[0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.[0-9]{1,6})?)?)(?![\d:.,])"
)
_HALF_DAY = re.compile(r"[ap]\.? ?m\b|[오午]", re.IGNORECASE)
_MAX_LENGTH = 56
_NOON = timedelta(hours=12)


def split_clocks(texts: list[str]) -> tuple[list[str], list[str]] | None:
    """Each text with its clock set to zero, and that clock. None unless each has just one."""
    if not (texts and _CLOCK.search(texts[0])) or max(map(len, texts)) > _MAX_LENGTH:
        return None
    pieces = _CLOCK.split("\0".join(texts))
    # Between two clocks, one text must end and the next begin.
    if len(pieces) != 2 * len(texts) + 1 or not all("\0" in each for each in pieces[2:-1:2]):
        return None
    return "00:00:00".join(pieces[::2]).split("\0"), pieces[1::2]


def time_to_add(day: str, clock: str) -> timedelta | None:
    """What a clock adds to the value of its day's text. None if `12:30 am` or the like may not."""
    hours, _, rest = clock.partition(":")
    elapsed = _duration(hours, rest[:2])
    if elapsed >= _NOON and _HALF_DAY.search(day):
        return None
    return elapsed + _seconds(rest[3:]) if len(rest) > 2 else elapsed


@lru_cache(maxsize=2048)
def _duration(hours: str, minutes: str) -> timedelta:
    return timedelta(hours=int(hours), minutes=int(minutes))


@lru_cache(maxsize=2048)
def _seconds(text: str) -> timedelta:
    return timedelta(seconds=int(text[:2]), microseconds=int(text[3:].ljust(6, "0")))
