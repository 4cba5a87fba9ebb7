"""The dates of a sale."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

_NUMERIC = re.compile(r"(\d{1,4})([./-]) ?(\d{1,2})\2 ?(\d{1,4})(?:[ T](\d\d?):(\d\d)(?::\d\d)?)?")
_DAY_ONLY = re.compile(r"\d{4}-?\d\d-?\d\d")
_NEVER = re.compile(r"0+|0000-00-00.*|0001-01-01.*|1970-01-01.*|1900-01-01.*")


def moment(text: str, *, end: bool = False) -> datetime | None:
    """A time in UTC, or None for an export's "no date". Raises ValueError if it is unclear.

    A time with no zone is taken as UTC. As an `end`, a bare day lasts until its midnight.
    """
    text = text.strip()
    if not text or _NEVER.fullmatch(text):
        return None
    whole_day = bool(_DAY_ONLY.fullmatch(text))
    if re.fullmatch(r"\d{10}", text):
        return datetime.fromtimestamp(int(text), UTC)
    if found := _NUMERIC.fullmatch(text):
        parsed, whole_day = _numeric(found), found[5] is None
    else:
        try:
            parsed = datetime.fromisoformat(text.upper())
        except ValueError:
            parsed = parsedate_to_datetime(text)
    if parsed.year >= 9999:
        return None
    parsed = parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    return parsed + timedelta(days=1) if end and whole_day else parsed


def period(text: str) -> tuple[datetime | None, datetime | None]:
    """An ISO 8601 interval, `start/end`. Raises ValueError if it is anything else."""
    start, end = re.split(r"\s*/\s*|\s+-\s+", text.strip())
    return moment(start), moment(end, end=True)


def _numeric(found: re.Match[str]) -> datetime:
    first, second, third = int(found[1]), int(found[3]), int(found[4])
    if len(found[1]) == 4:
        year, month, day = first, second, third
    elif len(found[4]) != 4 or (found[2] == "/" and first != second and max(first, second) <= 12):
        raise ValueError(f"day and month cannot be told apart in {found[0]}")
    else:
        year, (day, month) = third, (first, second) if second <= 12 else (second, first)
    return datetime(year, month, day, int(found[5] or 0), int(found[6] or 0), tzinfo=UTC)
