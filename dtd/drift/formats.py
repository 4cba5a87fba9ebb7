"""Numbers, dates, addresses and codes that are now written in another way."""

import re
from collections import Counter
from collections.abc import Callable

from dtd.drift.columns import Column, name_kinds
from dtd.drift.findings import DriftKind, Finding, quoted
from dtd.drift.pairs import Pair
from dtd.drift.significance import RULE, Share
from dtd.inference.summaries.formats import TEXT, URL, formats_of

_USUAL = 0.02
"""The share of the values from which a pattern counts as one of the field's own."""
_REGULAR = 0.95
"""The share that must have such patterns, for the field to have a format at all."""
_MAX_PATTERNS = 4
_CLEAR_RISE = 0.3
_SEVERAL = 3
_NOTABLE = 0.1
_TYPED_AFTER = 100
"""After so many values of one type, a single value of another is reported."""
_TYPES = ("decimal", "date", "dateTime")

_AMOUNT = re.compile(r"(?P<before>[^9]{0,4})(?P<number>9(?:[.,' ]9)*)(?P<after>[^9]{0,4})")
_MAIL = re.compile(r"[^ @]+@[^ @]+\.A")
_DATE = re.compile(r"9{4}([-./])9{1,2}\1(?=9)|(?<!9)9{1,2}([-./])9{1,2}\2(?=9{4})")


def changed_format(pair: Pair, old: Column, new: Column) -> Finding | None:
    """Values that fit none of the few patterns that the field had."""
    if not (fits := _format_test(pair, old)):
        return None
    before, after = (_misfits(column, fits) for column in (old, new))
    is_clear = not before.hits or after.rate >= before.rate + _CLEAR_RISE
    is_amount = bool(old.profile.numbers or old.profile.dates)
    has_risen = (pair.departs if is_amount else pair.units.rose)(before, after)
    if is_clear and (has_risen or (not before.hits and _breaks_notation(pair, old, after))):
        return _finding(pair, old, new, fits, after)
    return None


def _breaks_notation(pair: Pair, old: Column, misfits: Share) -> bool:
    """A program writes dates and fractions in one way, so a few of them prove the rule."""
    profile = old.profile
    has_fractions = all(_pattern(form) in ("9.9", "9,9") for form in profile.formats.counts)
    is_rule = min(old.count, pair.units.before) >= RULE and not pair.is_irregular
    are_many = misfits.hits >= _SEVERAL and misfits.rate >= _NOTABLE
    return bool(profile.dates or has_fractions) and is_rule and are_many


def lost_type(pair: Pair, old: Column, new: Column) -> Finding | None:
    """Any value that is no number or date, where very many were and none was not."""
    family = next((name for name in _TYPES if name in old.values.types), None)
    count = min(old.values.count - old.values.empty, pair.units.before)
    if not family or family in new.values.types or count < _TYPED_AFTER or pair.is_irregular:
        return None
    whole = new.exact()
    usual = set(map(_pattern, old.profile.formats.counts))
    usual |= {"9", "9.9"} if family == "decimal" else set()

    def fits(form: str) -> bool:
        return _pattern(form) in usual

    after = _misfits(whole, fits)
    return _finding(pair, old, whole, fits, after) if after.hits else None


def changed_unit(pair: Pair, old: Column, new: Column) -> Finding | None:
    """Amounts that had one unit or currency, and now have another."""
    was, now = _units(old), _units(new)
    if len(was) != 1 or was.total() < _REGULAR * old.count or "" in was:
        return None
    others = Counter({unit: count for unit, count in now.items() if unit not in was})
    after = Share(others.total(), new.count)
    if not pair.units.rose(Share(0, old.count), after):
        return None
    unit = others.most_common(1)[0][0]
    example = next((value for value in new.known_values() if unit in value), None)
    now_text = f"{unit or 'none'} in {new.describe(after)}"
    return pair.finding(DriftKind.FORMAT, "another unit", next(iter(was)), now_text, example)


def _units(column: Column) -> Counter[str]:
    counts: Counter[str] = Counter()
    for (unit, _), numbers in column.profile.readings.readings.items():
        counts[unit] = max(counts[unit], numbers.count)
    return counts


def _pattern(form: str) -> str:
    """A format less what varies among ordinary values: signs, and the numbers of digits."""
    year = ""
    if date := _DATE.search(form):
        year = "year first " if date[1] else "year last "
        form = re.sub(r"(?<=:99)\.9+", "", form)
    form = re.sub(r"(?<=[9 ])-(?=99:?99$)", "+", form) if ":" in form else form
    return year + re.sub("9+", "9", re.sub(r"^[+-](?=9)|^[+-]?(?=\.9)", "9", form))


def _format_test(pair: Pair, old: Column) -> Callable[[str], bool] | None:
    """Tells whether a format is one of the field's own. None if it may have any."""
    forms = old.profile.formats.counts
    patterns: Counter[str] = Counter()
    for form, count in forms.items():
        patterns[_pattern(form)] += count
    usual = {each for each, count in patterns.items() if count >= _USUAL * old.count}
    is_regular = sum(patterns[each] for each in usual) >= _REGULAR * old.count
    is_amount = _units(old).total() >= _REGULAR * old.count
    if is_regular and is_amount and len(usual) <= _MAX_PATTERNS:
        return _amount_test(usual)
    is_code = len(forms) == 1 and " " not in (only := next(iter(forms))) and "999" in only
    if is_code and "A" in only and "identifier" in name_kinds(pair):
        return lambda form: "A" in form  # A new series of identifiers may have any prefix.
    if is_regular and len(usual) <= _MAX_PATTERNS and (is_code or all(map(_is_technical, usual))):
        return lambda form: _pattern(form) in usual
    if (short := forms.keys() - {TEXT}) and all(map(_MAIL.fullmatch, short)):
        return lambda form: "@" in form or form == TEXT
    if not old.profile.readings.readings and all("A" in form or form == TEXT for form in forms):
        return lambda form: _pattern(form) not in ("9", "9.9", "9,9")
    return None


def _is_technical(pattern: str) -> bool:
    """Whether it is of an address, a date or a time."""
    is_dated = pattern.startswith("year ") or "9:9" in pattern
    return pattern == URL or is_dated or pattern in ("9/9/9", "9 A 9", "9-A-9", "A 9, 9")


def _amount_test(usual: set[str]) -> Callable[[str], bool]:
    """Whole numbers and fractions are alike, as long as the decimal mark stays."""
    amounts = list(filter(None, map(_AMOUNT.fullmatch, usual)))
    affixes = {(each["before"], each["after"]) for each in amounts}
    marks = {each["number"][-2:-1] for each in amounts} - {""} or {"."}

    def fits(form: str) -> bool:
        pattern = _pattern(form)
        if pattern in usual or not (found := _AMOUNT.fullmatch(pattern)):
            return pattern in usual
        has_affixes = (found["before"], found["after"]) in affixes
        return has_affixes and found["number"] in {"9", *(f"9{mark}9" for mark in marks)}

    return fits


def _misfits(column: Column, fits: Callable[[str], bool]) -> Share:
    formats = column.profile.formats
    if formats.complete:
        return Share(sum(n for form, n in formats.counts.items() if not fits(form)), column.count)
    fitting = sum(formats.at_most(form) for form in formats.counts if fits(form))
    listed = sum(count for form, count in formats.counts.items() if not fits(form))
    return Share(max(listed, column.count - fitting) if not fits("A") else listed, column.count)


def _finding(
    pair: Pair, old: Column, new: Column, fits: Callable[[str], bool], after: Share
) -> Finding:
    was = next((v for v in old.known_values() if fits(_format_of(v))), next(old.known_values()))
    example = next((value for value in new.known_values() if not fits(_format_of(value))), None)
    forms = (form for form, _ in new.profile.formats.ranked() if not fits(form))
    how = "otherwise" if example else f"of the pattern {quoted(next(forms, TEXT))}"
    now = f"{how} in {new.describe(after)}"
    return pair.finding(DriftKind.FORMAT, "another format", f"like {quoted(was)}", now, example)


def _format_of(value: str) -> str:
    return next(iter(formats_of({value: 1}, len(value), len(value))))
