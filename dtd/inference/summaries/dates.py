"""The earliest and latest of the values that are dates."""

import re
from datetime import UTC, datetime, timedelta

from dtd.inference.summaries.ranges import Range

_ISO = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}[0-9:.]*+ ?(?:Z|[+-][0-9:]{2,5})?)?"
_DOTTED = r"[0-9]{2}\.[0-9]{2}\.[0-9]{4}(?: [0-9]{2}:[0-9]{2}(?::[0-9]{2})?)?"
_MAIL = r"[A-Z][a-z]{2}, [0-9]{1,2} [A-Z][a-z]{2} [0-9]{4} [0-9:]{5,8} (?:[A-Z]{1,3}|[+-][0-9]{4})"
_DATE = re.compile(rf"\0({_ISO}|{_DOTTED}|{_MAIL})(?=\0)")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LOCAL_EPOCH = _EPOCH.replace(tzinfo=None)


def date_order(text: str) -> tuple[timedelta, str]:
    """A time with no zone counts as UTC. Raises ValueError if there is no such date."""
    if text[3:4] == ",":
        from email.utils import parsedate_to_datetime

        moment = parsedate_to_datetime(text)
    elif text[2:3] == ".":
        moment = datetime.fromisoformat(f"{text[6:10]}-{text[3:5]}-{text[:2]}{text[10:]}")
    else:
        moment = datetime.fromisoformat(text)
    return moment - (_EPOCH if moment.tzinfo else _LOCAL_EPOCH), text


def may_hold_dates(formats: str) -> bool:
    """Whether any of some joined formats is worth a look."""
    return "9999-99-99" in formats or "99.99.9999" in formats or " A 9999 99:" in formats


def date_range(counts: dict[str, int]) -> Range[str] | None:
    """Of the values in the form of ISO 8601, RFC 822 or `31.12.2025`."""
    dates = []
    for text in _DATE.findall("\0" + "\0".join(counts) + "\0"):
        try:
            dates.append(date_order(text))
        except ValueError:
            continue
    if not dates:
        return None
    least, greatest = min(dates)[1], max(dates)[1]
    count = sum(counts[text] for _, text in dates)
    return Range(count, least, greatest, counts[least], counts[greatest])
