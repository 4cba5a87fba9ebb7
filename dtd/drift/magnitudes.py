"""Numbers that have become far larger, far smaller, negative or zero."""

from itertools import filterfalse
from math import log10

from dtd.drift.columns import Column, name_kinds
from dtd.drift.findings import DriftKind, Finding
from dtd.drift.pairs import Pair
from dtd.drift.significance import ALPHA, UNLIKELY, Share
from dtd.inference.summaries.numbers import STEPS, Numbers

_FAR = 1.4
"""Powers of ten, here and below. A factor of 25 leaves room for chance in one of 100."""
_NEAR = 0.85
"""A factor of 7 counts if all quartiles have moved alike, as they do when the scale changes."""
_ALIKE = 0.3
_QUARTILES = (0.25, 0.5, 0.75)
_OUTLIERS = 0.02
"""The share of the earlier values that may lie outside of their usual range."""
_MIN_USUAL = 10
_MIN_OUTLIERS = 3
_GAPS = ((0.25, ALPHA), (0.75, UNLIKELY), (1.25, 0.05))
"""How far past that range outliers lie, and the level for each: a wide gap is evidence too."""
_CODE_DIGITS = 6
_DENSE = 5
"""Distinct whole numbers that fill a fifth of their range are serial numbers."""


def sudden_zeros(pair: Pair, old: Column, new: Column) -> Finding | None:
    """Nothing but zeros, or many where there was none."""
    was, now = old.profile.numbers, new.profile.numbers
    if not (was and now) or _is_flag(was):
        return None
    before, after = Share(was.zeros, was.count), Share(now.zeros, now.count)
    is_total = after.rate >= 0.98 and before.rate <= 0.7
    # Things sell out, so that whole numbers may well reach zero.
    is_partial = (
        not before.hits and not old.is_sample and after.rate >= (0.5 if _is_whole(old) else 0.1)
    )
    if (is_total or is_partial) and pair.units.rose(before, after):
        was_text, now_text = f"0 in {old.describe(before)}", f"0 in {new.describe(after)}"
        example = next(filterfalse(_is_not_zero, new.known_values()), None)
        return pair.finding(DriftKind.MAGNITUDE, "zeros", was_text, now_text, example)
    return None


def changed_sign(pair: Pair, old: Column, new: Column) -> Finding | None:
    """Nothing but negative numbers where there was none."""
    was, now = old.profile.numbers, new.profile.numbers
    if not (was and now) or was.negatives or now.negatives < now.count - now.zeros:
        return None
    if not pair.units.rose(Share(0, was.count), Share(now.negatives, now.count)):
        return None
    spans = _span(old, was), _span(new, now)
    return pair.finding(DriftKind.MAGNITUDE, "negative numbers", *spans, f"{now.least:f}")


def changed_magnitude(pair: Pair, old: Column, new: Column) -> Finding | None:
    """All the numbers, or a part of them, are on another scale."""
    was, now = old.profile.numbers, new.profile.numbers
    if not (was and now and was.magnitudes and now.magnitudes):
        return None
    shifts = [_quantile(now, each) - _quantile(was, each) for each in _QUARTILES]
    is_alike = max(shifts) - min(shifts) <= _ALIKE and len(was.magnitudes) > 1
    is_whole = _is_whole(old) and _is_whole(new)
    for sign, word in ((1, "larger"), (-1, "smaller")):
        if is_whole and _may_run_on(pair, old, new, sign):
            continue
        shift = sign * shifts[1]
        is_far = shift >= _FAR or (shift >= _NEAR and is_alike and not is_whole)
        if is_far and _has_moved(pair, was, now, sign):
            summary = f"numbers about {_rounded(shift)} times {word}"
            example: str | None = next(filter(_is_not_zero, new.known_values()), None)
            return pair.finding(
                DriftKind.MAGNITUDE, summary, _span(old, was), _span(new, now), example
            )
        if not old.is_sample and (outliers := _outliers(pair, was, now, sign)):
            summary = f"far {word} numbers in {outliers}"
            example = f"{end:f}" if (end := now.greatest if sign > 0 else now.least) > 0 else None
            return pair.finding(
                DriftKind.MAGNITUDE, summary, _span(old, was), _span(new, now), example
            )
    return None


def _has_moved(pair: Pair, was: Numbers, now: Numbers, sign: int) -> bool:
    """Whether, at some point between the medians, the shares beyond it differ."""
    low, high = sorted(round(sign * STEPS * _quantile(each, 0.5)) for each in (was, now))
    cuts = range(low, high + 1, max(1, (high - low) // 8))
    return any(pair.units.rose(_beyond(was, cut, sign), _beyond(now, cut, sign)) for cut in cuts)


def _outliers(pair: Pair, was: Numbers, now: Numbers, sign: int) -> Share | None:
    """The new numbers that lie far from the earlier median, and past the usual range."""
    if was.count - was.zeros < _MIN_USUAL:
        return None
    edge = sign * _quantile(was, 1 - _OUTLIERS if sign > 0 else _OUTLIERS)
    median = sign * _quantile(was, 0.5)
    for gap, level in _GAPS:
        cut = round(STEPS * max(edge + gap, median + _FAR))
        before, after = _beyond(was, cut, sign), _beyond(now, cut, sign)
        if after.hits >= _MIN_OUTLIERS and pair.units.chance_of_rise(before, after) < level:
            return after
    return None


def _beyond(numbers: Numbers, cut: int, sign: int) -> Share:
    counts = numbers.magnitudes
    hits = sum(count for step, count in counts.items() if sign * (step + 0.5) > cut)
    return Share(hits, sum(counts.values()))


def _may_run_on(pair: Pair, old: Column, new: Column, sign: int) -> bool:
    """Whether whole numbers are identifiers, of any size, or counters that have grown."""
    kinds, was, lengths = name_kinds(pair), old.profile.numbers, old.profile.lengths
    assert was and lengths
    if was.unit:
        return False
    is_distinct = old.profile.distinct >= 0.9 * old.count
    is_serial = is_distinct and was.greatest - was.least < _DENSE * old.values.count
    is_code = lengths.least == lengths.greatest >= _CODE_DIGITS or old.profile.zero_padded
    if "identifier" in kinds:
        return True
    if kinds == {"quantity"}:
        return False
    if (_round_share(new) - _round_share(old)) * sign >= 0.2:
        return False  # Zeros were appended, or cut off.
    return bool(is_serial or is_code or (sign > 0 and (is_distinct or "counter" in kinds)))


def _round_share(column: Column) -> float:
    values = set(column.known_values())
    return sum(value.endswith("00") for value in values) / len(values)


def _is_whole(column: Column) -> bool:
    return not any("9.9" in form or "9,9" in form for form in column.profile.formats.counts)


def _is_not_zero(value: str) -> bool:
    return not set(value).isdisjoint("123456789")


def _is_flag(numbers: Numbers) -> bool:
    return numbers.least == 0 and numbers.greatest == 1 and len(numbers.magnitudes) == 1


def _quantile(numbers: Numbers, share: float) -> float:
    return numbers.magnitude(share) or 0.0


def _rounded(shift: float) -> str:
    """The factor, as a power of ten if it is near one."""
    power = round(shift) if abs(shift - round(shift)) <= log10(2) else shift
    return f"{float(f'{10 ** min(power, 300):.1g}'):,.0f}"


def _span(column: Column, numbers: Numbers) -> str:
    least, greatest = f"{numbers.least:f}", f"{numbers.greatest:f}"
    span = least if least == greatest else f"{least} to {greatest}"
    return " ".join(filter(None, (span, numbers.unit, "in a sample" * column.is_sample)))
