"""The range and magnitudes of numbers, whether plain or as people write them: `1.299,00 €`."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import accumulate
from math import floor, log10

from dtd.inference.summaries import ranges
from dtd.inference.summaries.counting import CannotReviseError, add_to, take_from
from dtd.inference.summaries.ranges import Range

STEPS = 4
"""The histogram's bins for each power of ten."""
MAX_READINGS = 16

Reading = tuple[str, str]
"""A unit, and the decimal mark that is assumed."""

PLAIN = re.compile(r"[+-]?+(?:[0-9]++(?:\.[0-9]++)?+|\.[0-9]++)(?:[eE][+-]?+[0-9]{1,2}+)?+")
_ALL_PLAIN = re.compile(rf"(?:{PLAIN.pattern}\0)*+")
_ALL_SIMPLE = re.compile(r"(?:-?+[0-9]++(?:[.,][0-9]++)?+\0)*+")
_SPACES = " \u00a0\u202f"
_SYMBOL = "[$£¥\u20a0-\u20bf]"
_WRITTEN = re.compile(
    rf"\0((?:[A-Z]{{0,2}}{_SYMBOL}|[A-Z]{{3}}(?=.[0-9.,]+[.,][0-9]{{2}}\0))[{_SPACES}]?+|)"
    rf"({PLAIN.pattern}(?=\0)|[+-]?+[0-9]++(?:[.,'{_SPACES}][0-9]++)*+)"
    rf"([{_SPACES}]?+(?:{_SYMBOL}|%|°?[^\W\d_]{{1,4}}+\.?+)|)(?=\0)"
)
_IP_ADDRESS = r"(?:[12][0-9]{2}\.){3}[12][0-9]{2}$"
_GROUPED = {
    mark: re.compile(
        rf"(?!{_IP_ADDRESS})"
        rf"[+-]?+(?:[1-9][0-9]{{0,2}}([{other}'{_SPACES}])[0-9]{{3}}(?:\1[0-9]{{3}})*|[0-9]+)"
        rf"(?:[{mark}][0-9]+)?"
    )
    for mark, other in (".,", ",.")
}
_TO_PLAIN = {mark: str.maketrans(mark, ".", f"{other}'{_SPACES}") for mark, other in (".,", ",.")}


def _order(text: str) -> tuple[Decimal, str]:
    return Decimal(text), text


@dataclass
class Numbers:
    """The values that are numbers with one unit."""

    unit: str = ""
    """What stands before or after each, such as `EUR` or `%`."""
    ends: Range[str] | None = None
    zeros: int = 0
    negatives: int = 0
    magnitudes: dict[int, int] = field(default_factory=dict)
    """The counts of the numbers other than 0 by `floor(STEPS * log10(abs(number)))`."""

    @property
    def count(self) -> int:
        return self.ends.count if self.ends else 0

    @property
    def least(self) -> Decimal:
        return Decimal(self.ends.least if self.ends else "NaN")

    @property
    def greatest(self) -> Decimal:
        return Decimal(self.ends.greatest if self.ends else "NaN")

    def magnitude(self, quantile: float = 0.5) -> float | None:
        """About the `log10` of a quantile of the sizes of the numbers other than 0."""
        rank = quantile * sum(self.magnitudes.values())
        for step, count in sorted(self.magnitudes.items()):
            if rank <= count:
                return (step + rank / count) / STEPS
            rank -= count
        return None

    def merge(self, other: "Numbers") -> None:
        self.ends = ranges.merged(self.ends, other.ends, _order)
        self.zeros += other.zeros
        self.negatives += other.negatives
        add_to(self.magnitudes, other.magnitudes)

    def revise(self, removed: "Numbers", added: "Numbers") -> None:
        self.ends = ranges.revised(self.ends, removed.ends, added.ends, _order)
        self.zeros += added.zeros - removed.zeros
        self.negatives += added.negatives - removed.negatives
        take_from(self.magnitudes, removed.magnitudes)
        add_to(self.magnitudes, added.magnitudes)


@dataclass
class NumberReadings:
    """Each value is read with a decimal point and with a decimal comma, so none is guessed at."""

    readings: dict[Reading, Numbers] = field(default_factory=dict)
    commas: int = 0
    """How many of the numbers hold a comma."""

    def best(self) -> Numbers | None:
        """The reading that fits the most values. None if `1,299` could be either number."""
        if not self.readings:
            return None
        unit, mark = min(self.readings, key=lambda r: (-self.readings[r].count, r[0], r[1] != "."))
        best, rival = self.readings[unit, mark], self.readings.get((unit, ","))
        tied = mark == "." and rival is not None and rival.count == best.count and rival != best
        return None if tied and (unit or self.commas) else best

    def add(self, counts: dict[str, int]) -> None:
        """Add distinct values, which must be short."""
        for unit, texts in _by_unit(counts).items():
            joined = "\0".join(texts) + "\0"
            if "," in joined:
                self.commas += sum(count for text, count in texts.items() if "," in text)
            if joined.replace("\0", "").replace("-", "").isdigit():
                point = comma = _summary(texts)
            else:
                point = _summary(texts if _ALL_PLAIN.fullmatch(joined) else _read(texts, "."))
                comma = _summary(_read(texts, ","))
            self._include((unit, "."), point)
            self._include((unit, ","), comma)
        self._trim()

    def merge(self, other: "NumberReadings") -> None:
        self.commas += other.commas
        for reading, numbers in other.readings.items():
            self._include(reading, numbers)
        self._trim()

    def revise(self, removed: "NumberReadings", added: "NumberReadings") -> None:
        last = max(self.readings) if len(self.readings) == MAX_READINGS else None
        self.commas += added.commas - removed.commas
        for reading in removed.readings.keys() | added.readings.keys():
            if last is None or reading <= last:
                numbers = self.readings.setdefault(reading, Numbers(reading[0]))
                numbers.revise(
                    *(part.readings.get(reading, Numbers()) for part in (removed, added))
                )
                if not numbers.count:
                    del self.readings[reading]
        if last and len(self.readings) < MAX_READINGS:  # One that was left out would belong.
            raise CannotReviseError
        self._trim()

    def _include(self, reading: Reading, numbers: Numbers | None) -> None:
        if numbers:
            self.readings.setdefault(reading, Numbers(reading[0])).merge(numbers)

    def _trim(self) -> None:
        if len(self.readings) > MAX_READINGS:
            self.readings = {
                key: self.readings[key] for key in sorted(self.readings)[:MAX_READINGS]
            }


def _by_unit(counts: dict[str, int]) -> dict[str, dict[str, int]]:
    """The values that look like numbers, without their units."""
    joined = "\0".join(counts) + "\0"
    if _ALL_PLAIN.fullmatch(joined):
        return {"": counts} if counts else {}
    if (first := _WRITTEN.match("\0" + joined)) and (after := first[3]):
        bare = joined.replace(f"{after}\0", "\0")
        if len(joined) - len(bare) == len(after) * len(counts) and _ALL_SIMPLE.fullmatch(bare):
            return {after.strip(): dict(zip(bare.split("\0"), counts.values(), strict=False))}
    found: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for before, text, after in _WRITTEN.findall("\0" + joined):
        if not (before and after):
            texts = found[(before or after).strip()]
            texts[text] = texts.get(text, 0) + counts[before + text + after]
    return found


def _read(texts: dict[str, int], mark: str) -> dict[str, int]:
    """The numbers that are well formed with this decimal mark, in plain form."""
    found: dict[str, int] = {}
    for text in filter(_GROUPED[mark].fullmatch, texts):
        plain = text.translate(_TO_PLAIN[mark])
        found[plain] = found.get(plain, 0) + texts[text]
    if mark == ".":
        found |= {text: texts[text] for text in texts.keys() - found if PLAIN.fullmatch(text)}
    return found


def _summary(counts: dict[str, int]) -> Numbers | None:
    """Floats sort the numbers into bins. Exact decimals decide between the ends."""
    if not counts:
        return None
    texts = sorted(counts, key=float)
    floats = list(map(float, texts))
    before = [0, *accumulate(map(counts.__getitem__, texts))]
    least = min(texts[: bisect_right(floats, floats[0])], key=_order)
    greatest = max(texts[bisect_left(floats, floats[-1]) :], key=_order)
    ends = Range(before[-1], least, greatest, counts[least], counts[greatest])
    zero, positive = bisect_left(floats, 0), bisect_right(floats, 0)
    numbers = Numbers("", ends, before[positive] - before[zero], before[zero])
    for start, stop, sign in (0, zero, -1), (positive, len(floats), 1):
        while start < stop:
            step = _step(floats[start])
            end = bisect_right(floats, sign * step, start, stop, key=lambda n: sign * _step(n))
            numbers.magnitudes[step] = numbers.magnitudes.get(step, 0) + before[end] - before[start]
            start = end
    return numbers


def _step(number: float) -> int:
    return floor(STEPS * log10(abs(number)))
