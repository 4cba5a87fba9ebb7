"""The damage that spreadsheets and data frames do to values, which leaves their pattern alone."""

import re

from dtd.drift.columns import Column
from dtd.drift.findings import DriftKind, Finding, quoted
from dtd.drift.pairs import Pair
from dtd.drift.significance import RULE, Share

_PADDED = re.compile(r"0[0-9]+")
_DAY_AND_MONTH = re.compile(r"([0-9]{1,2})[-./]([0-9]{1,2})[-./][0-9]{4}\b")
_PLACEHOLDERS = {"-", "?", "n/a", "#n/a", "nan", "nil", "none", "null", "undefined", "\\n"}
_MONTHS = 12
_MOSTLY = 0.9


def lost_zeros(pair: Pair, old: Column, new: Column) -> Finding | None:
    """Codes that had leading zeros, and are now shorter. A serial number outgrows its zeros."""
    before, after = (Share(each.profile.zero_padded, each.count) for each in (old, new))
    was, now = _widths(old), _widths(new)
    if not (before.hits and now) or sum(was.values()) < _MOSTLY * old.count:
        return None
    shorter = Share(sum(count for width, count in now.items() if width < min(was)), new.count)
    is_fixed = len(was) == 1 and min(old.values.count, pair.units.before) >= RULE
    is_cut = is_fixed and (
        pair.units.rose(Share(0, old.count), shorter) if after.hits else bool(shorter.hits)
    )
    are_gone = not after.hits and _mean(now) < _mean(was) and pair.units.fell(before, after)
    if not (is_cut or are_gone):
        return None
    padded = next(filter(_PADDED.fullmatch, old.known_values()), None)
    digits = [value for value in new.known_values() if value.isdigit()]
    was_text = f"in {old.describe(before)}" + (f", like {quoted(padded)}" if padded else "")
    example = min(digits, key=len, default=None)
    now_text = f"in {new.describe(after)}"
    return pair.finding(DriftKind.FORMAT, "leading zeros lost", was_text, now_text, example)


def _widths(column: Column) -> dict[int, int]:
    """How many of the values that are all digits have each length."""
    forms = column.profile.formats.counts
    return {len(form): count for form, count in forms.items() if not form.strip("9")}


def _mean(widths: dict[int, int]) -> float:
    return sum(width * count for width, count in widths.items()) / sum(widths.values())


def placeholders(pair: Pair, old: Column, new: Column) -> Finding | None:
    """A field that is empty in all but name, since many of its values are `null` or the like."""
    was, now = (
        {text: n for text, n in each.profile.values.counts.items() if text.lower() in _PLACEHOLDERS}
        for each in (old, new)
    )
    before, after = Share(sum(was.values()), old.count), Share(sum(now.values()), new.count)
    least_rise = 0.5 if before.hits else 0.1
    if (
        after.rate < before.rate + least_rise
        or before.rate > 0.1
        or not pair.units.rose(before, after)
    ):
        return None
    shares = f"in {old.describe(before)}", f"in {new.describe(after)}"
    return pair.finding(DriftKind.EMPTY, "placeholders", *shares, max(now, key=now.__getitem__))


def swapped_day_and_month(pair: Pair, old: Column, new: Column) -> Finding | None:
    """Dates whose day, which alone can pass 12, has changed places with the month."""
    was, now = _day_places(old), _day_places(new)
    if len(was) != 1 or not (other := now.keys() - was.keys()):
        return None
    (usual,), (place,) = was, other
    before = f"{usual}, like {quoted(was[usual])}"
    return pair.finding(DriftKind.FORMAT, "another order in dates", before, place, now[place])


def _day_places(column: Column) -> dict[str, str]:
    """An example of each order that the dates prove. Empty if there are other values too."""
    places = {}
    for value in column.known_values():
        if not (date := _DAY_AND_MONTH.match(value)):
            return {}
        if (int(date[1]) > _MONTHS) != (int(date[2]) > _MONTHS):
            places["day first" if int(date[1]) > _MONTHS else "month first"] = value
    return places


def whole_numbers_as_floats(pair: Pair, old: Column, new: Column) -> Finding | None:
    """`1042` has become `1042.0`."""
    was_whole = sum(_widths(old).values()) == old.count
    if not was_whole or not all(value.endswith(".0") for value in new.known_values()):
        return None
    after = Share(new.count, new.count)
    if not pair.units.rose(Share(0, old.count), after):
        return None
    before, now = f"like {quoted(next(old.known_values()))}", f"with .0 in {new.describe(after)}"
    return pair.finding(DriftKind.FORMAT, "another format", before, now, next(new.known_values()))
