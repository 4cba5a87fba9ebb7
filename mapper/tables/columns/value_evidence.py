"""Evidence for a column's decimal mark and unit, or for its date order and month names."""

from collections import Counter
from datetime import date

from mapper.questions import MAX_SAMPLES
from mapper.tables.columns.readers import DateReader, NumberReader
from mapper.tables.columns.types import ColumnType
from mapper.values import date_parts
from mapper.values.date_parts import ORDERS, DateParts, is_real_date
from mapper.values.locales import (
    date_order,
    date_words,
    decimal_mark,
    expected_decimal_mark,
    month_name_languages,
)
from mapper.values.numbers import NumberShape, notation_words

_MAX_SHAPES = 4096
_MAX_PATTERNS = 512
_LEAP_YEAR = 2000
_NEAR_DAYS, _FAR_DAYS = 7, 45


class _Samples:
    def __init__(self) -> None:
        self.samples: list[str] = []
        """Some ambiguous texts, to show in a question."""

    def add_sample(self, text: str) -> None:
        if len(self.samples) < MAX_SAMPLES and text not in self.samples:
            self.samples.append(text)


class NumberEvidence(_Samples):
    """Counts of the number shapes in a column."""

    style = ""
    """Unlike dates, numbers have no separator style."""

    def __init__(self) -> None:
        super().__init__()
        self.shapes: dict[NumberShape, int] = {}
        self.is_disputed = False
        """Whether ambiguous numbers come from a document that may use the other mark."""

    def add(self, shape: NumberShape, count: int) -> None:
        if shape in self.shapes or len(self.shapes) < _MAX_SHAPES:
            self.shapes[shape] = self.shapes.get(shape, 0) + count

    @property
    def proven(self) -> str | None:
        """The decimal mark that the numbers alone prove, allowing for a few outliers."""
        point, comma = (sum(n for f, n in self.shapes.items() if f.marks == m) for m in ".,")
        if self.is_disputed or point == comma or max(point, comma) < 2 * min(point, comma):
            return None
        return "." if point > comma else ","

    @property
    def choices(self) -> tuple[str, ...]:
        """Both marks, if either may be meant and they give different numbers."""
        return (".", ",") if self.ambiguous_marks and not self.proven else ()

    @property
    def ambiguous_marks(self) -> set[str]:
        return {shape.fraction_marks for shape in self.shapes if shape.is_ambiguous}

    @property
    def units(self) -> Counter[str]:
        """How many numbers have each unit. Those with none count under the empty one."""
        units: Counter[str] = Counter()
        for shape, count in self.shapes.items():
            units[shape.unit] += count
        return units

    def expected(self, language: str | None) -> str | None:
        """The mark that the language or currency implies, unless the numbers contradict it."""
        ambiguous_marks = self.ambiguous_marks
        if any(len(shape.marks) == 1 for shape in self.shapes):
            return None  # The column itself writes both ways.
        is_price = any(shape.is_ambiguous and _groups_by_comma(shape) for shape in self.shapes)
        if is_price and ambiguous_marks == {","} and decimal_mark(language) != ",":
            return "."
        mark = expected_decimal_mark(language, ambiguous_marks)
        # A template's language is often wrong, and `400` beside `15.000` says that it may be.
        hundreds = any(not s.fraction_marks and s.whole_digits == 3 for s in self.shapes)
        return None if hundreds and ambiguous_marks == {mark} else mark

    def level(self, mark: str) -> int:
        """The mean number of digits before the mark, in tenths."""
        sizes = sum(shape.whole_digits_with(mark) * count for shape, count in self.shapes.items())
        return 10 * sizes // max(sum(self.shapes.values()), 1)

    def continues(self, mark: str, level: int) -> bool:
        """False if the other mark gives numbers closer in size to an earlier `level`."""
        gaps = {each: abs(self.level(each) - level) for each in ".,"}
        return gaps[mark] == min(gaps.values())

    def reader(self, mark: str | None, unit: str) -> tuple[NumberReader, int]:
        """The reader for a mark from `choices`, or for None, and how many numbers it reads."""
        undecided = ".," if self.choices and mark is None else ""
        if not (self.choices and mark):
            mark = self.proven or (mark if mark in (".", ",") else max(".,", key=self._count))
            other = ".,".replace(mark, "")
            # Beside `1.50` and `3,75`, nothing says what the comma is in `1,234`.
            strays = any(shape.marks == other == shape.fraction_marks for shape in self.shapes)
            grouped = any(shape.marks == mark and shape.whole_digits > 3 for shape in self.shapes)
            undecided += other * (strays and not grouped)
        reader = NumberReader(ColumnType.DECIMAL, unit, mark, undecided)
        read = [shape for shape in self.shapes if reader.can_read(shape)]
        if not any(mark in shape.fraction_marks for shape in read):
            reader = NumberReader(ColumnType.INTEGER, unit, mark, undecided)
        return reader, sum(self.shapes[shape] for shape in read)

    def _count(self, mark: str) -> int:
        return sum(count for shape, count in self.shapes.items() if mark in shape.marks)


def _groups_by_comma(shape: NumberShape) -> bool:
    """A sign counts only in front: `1,085 $` is a rate of exchange in many languages."""
    is_placed = shape.start > 0 or shape.unit.isalpha()
    return is_placed and shape.unit.casefold() in notation_words("comma_grouped")


class DateEvidence(_Samples):
    """Counts of the orders, words and clocks in a column."""

    def __init__(self) -> None:
        super().__init__()
        self.count = 0
        self.times = 0
        """How many values are a time alone."""
        self._patterns: Counter[tuple[tuple[str, ...], tuple[str, ...], int]] = Counter()
        """By possible orders, words, and the days that a named month must have."""
        self._clocks: set[str] = set()

        self._ambiguous = 0
        self._separators: set[str] = set()
        self._latest: dict[str, tuple[int, int, int]] = {}
        self._is_lossy = False
        self._has_time = False

    def add(self, text: str, parts: DateParts, count: int) -> None:
        clock = parts.clock
        self._clocks.add("none" if clock is None else "zoned" if clock.tzinfo else "local")
        self._is_lossy |= parts.ends_day or parts.short_year or text[-1] in "*†‡"
        self.count += count
        if not parts.days:
            self.times += count
            self._is_lossy |= "zoned" in self._clocks
            return
        self._has_time |= clock is not None
        order, year, _, day = parts.days[0]
        orders, needed = date_parts.possible_orders(parts), 0
        if order == "named":
            needed = 99 if not (day and year) else max(day, 28)
            needed += day == 29 and not is_real_date(year, 2, 29)
        elif len(parts.days) > 1:
            self._separators.add(parts.separator)
            for each in parts.days:
                if each[0] in orders:
                    self._latest[each[0]] = max(each[1:], self._latest.get(each[0], each[1:]))
            if date_parts.is_ambiguous(parts):
                self._ambiguous += count
                self.add_sample(text)
        kind = (orders, parts.words, needed)
        if kind in self._patterns or len(self._patterns) < _MAX_PATTERNS:
            self._patterns[kind] += count

    @property
    def proven(self) -> str | None:
        """The order that the values alone prove. The year is first only if nothing else fits."""
        best = self._best_orders()
        if self._separators != {"-"}:  # `24-03-15` may well be ISO 8601, cut short.
            best = [order for order in best if order != "ymd"] or best
        return best[0] if len(best) == 1 else None

    @property
    def choices(self) -> tuple[str, ...]:
        """The orders that fit, if there are several and they give different dates."""
        best = self._best_orders()
        return tuple(best) if self.samples and len(best) > 1 else ()

    @property
    def style(self) -> str:
        """The separators between day and month."""
        return "".join(sorted(self._separators))

    def expected(self, language: str | None) -> str | None:
        """The order that the language or the separator implies."""
        expected, dotted = date_order(language), self._separators == {"."}
        if expected in self.choices:
            # Month-first locales do not separate with points.
            return self.proven if dotted and expected == "mdy" else expected
        return self.proven or ("dmy" if dotted and "dmy" in self.choices else None)

    def level(self, order: str) -> int:
        """The ordinal of the latest date under an order."""
        return date(*self._latest[order]).toordinal() if order in self._latest else 0

    def continues(self, order: str, level: int) -> bool:
        """False if this order jumps far from an earlier `level` and another stays close."""
        gaps = {each: abs(self.level(each) - level) for each in self.choices}
        return gaps[order] <= _FAR_DAYS or min(gaps.values()) > _NEAR_DAYS

    def reader(self, language: str | None, order: str | None) -> tuple[DateReader, int]:
        """The reader for an order from `choices`, or for None, and how many dates it reads."""
        if self.times * 2 > self.count:
            return DateReader(ColumnType.TIME), self.times
        undecided = bool(self.choices) and order is None
        best = self._best_orders()
        order = order if order and order in best else best[0]
        names: dict[str, int] = {}
        most = self._count_readable(order, names)
        possible = self._count_fitting(order)
        for candidate in month_name_languages(language):
            if most >= 0.9 * possible and (names or most == possible):
                break
            if (read := self._count_readable(order, date_words(candidate))) > most:
                names, most = date_words(candidate), read
        kind = ColumnType.DATETIME if self._has_time else ColumnType.DATE
        read = max(most - self._ambiguous, 0) if undecided else most
        return DateReader(kind, order=order, names=names, undecided=undecided), read

    def is_lossless(self, *, omits_midnight: bool) -> bool:
        """With `omits_midnight`, a date among local times stands for the start of its day."""
        return not self._is_lossy and (
            len(self._clocks) == 1 or (omits_midnight and self._clocks == {"none", "local"})
        )

    def _count_fitting(self, *orders: str) -> int:
        """How many dates are valid under all of some orders."""
        return sum(n for (valid, _, _), n in self._patterns.items() if set(orders) <= set(valid))

    def _best_orders(self) -> list[str]:
        fits = {order: self._count_fitting(order) for order in ORDERS}
        best = [order for order in ORDERS if fits[order] == max(fits.values())]
        # A stray or two decide nothing, but a column that often shows both orders has neither.
        both = self._count_fitting("dmy", "mdy")
        fewer, more = sorted(fits[order] - both for order in ("dmy", "mdy"))
        return ["dmy", "mdy"] if 2 * fewer > more and best != ["ymd"] else best

    def _count_readable(self, order: str, names: dict[str, int]) -> int:
        total = 0
        for (orders, words, needed), count in self._patterns.items():
            month = date_parts.month_in(words, names)
            if order in orders and month is not None:
                total += count if not needed or is_real_date(_LEAP_YEAR, month, needed) else 0
        return total
