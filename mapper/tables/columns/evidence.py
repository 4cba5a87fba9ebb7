"""Collects evidence for a column's type as its texts stream past."""

import re
from collections import Counter
from itertools import compress

from mapper.questions import MAX_SAMPLES
from mapper.tables.columns.readers import BOOLEANS, BooleanReader, ColumnReader, NumberReader
from mapper.tables.columns.types import ColumnType
from mapper.tables.columns.value_evidence import DateEvidence, NumberEvidence
from mapper.tables.names import is_missing, is_total
from mapper.values.date_parts import is_iso_mask, iso_datetimes, split_date
from mapper.values.numbers import ascii_marks, digit_masks, is_currency, is_scaled, number_shape
from mapper.values.timestamps import split_clocks

_DIGIT = re.compile(r"\d")
_MAX_STRAY_SHARE = 0.1
_MAX_UNREADABLE_SHARE = 0.04
_FAIR_SAMPLE = 20
_MANY_TIMESTAMPS = 50
_MAX_WAITING_DATES = 12_000


class ColumnEvidence:
    """Counts of the numbers, dates, booleans and words in one column, in bounded memory."""

    def __init__(self, *, has_formats: bool = False, omits_midnight: bool = False) -> None:
        """`has_formats` says that numbers may be as a spreadsheet shows them, like `$1,200.50`."""
        self._has_formats, self._omits_midnight = has_formats, omits_midnight
        self._numbers = NumberEvidence()
        self._dates = DateEvidence()
        self._waiting_dates: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        """For each of those, the first text. The others differ at most in their time of day."""
        self.filled = 0
        self._missing = 0
        self._booleans = 0
        self._word_count = 0
        """Texts such as `closed`, which may stand in for a value."""
        self._has_total_row = False
        self.has_digits = False

    def add(self, text: str, count: int = 1) -> None:
        """Count a cell's text `count` times. An empty text is skipped."""
        if not (text := text.strip()):
            return
        self.filled += count
        if len(text) < 6 and text.lower() in BOOLEANS:
            self._booleans += count
            self._word_count += count
            return
        text = ascii_marks(text)
        if not _DIGIT.search(text):
            if is_missing(text):
                self._missing += count
            elif self._word_count < 100 and is_total(text):
                self._has_total_row = True
            elif len(text) > (2 if text.isascii() else 1):
                self._word_count += count
            return
        self.has_digits = True
        if shape := number_shape(text):
            self._numbers.add(shape, count)
            if shape.is_ambiguous:
                self._numbers.add_sample(text)
        elif parts := split_date(text):
            self._dates.add(text, parts, count)
        elif text[0] in "<>≤≥":
            self._word_count += count

    def add_all(self, texts: list[str]) -> None:
        """Count a whole column at once, which is faster."""
        self.add_part(texts, len(texts))
        self.finish()

    def add_part(self, texts: list[str], rows: int) -> None:
        """Count some texts of a column that has so many `rows`. `finish` must follow the last."""
        if not texts:
            return
        if len(self._waiting_dates) > _MAX_WAITING_DATES:
            self.finish()
        if len(texts) >= _MANY_TIMESTAMPS and self._add_timestamps(texts):
            return
        masks = digit_masks(texts)
        dated, ambiguous = set(), set()
        for mask, count in (counts := Counter(masks)).items():
            if shape := number_shape(bare := mask.strip()):
                self.filled += count
                self.has_digits = True
                self._numbers.add(shape, count)
                if shape.is_ambiguous:
                    ambiguous.add(mask)
            elif (self._word_count - self._booleans) * 2 > rows and not _DIGIT.search(mask):
                self.filled += count  # It is text, whatever else comes.
            elif _DIGIT.search(mask) and split_date(bare):
                dated.add(mask)
            else:
                self.add(mask, count)
        for text, mask in zip(texts, masks, strict=True) if ambiguous else ():
            if len(self._numbers.samples) == MAX_SAMPLES:
                break
            if mask in ambiguous:
                self._numbers.add_sample(ascii_marks(text.strip()))
        if dated:
            dates = list(compress(texts, map(dated.__contains__, masks)))
            if iso_datetimes(dates, dated):  # Those with one mask are all the same evidence.
                examples = dict(zip(masks, texts, strict=True))
                for mask in dated:
                    self.add(examples[mask], counts[mask])
            else:
                self._hold_dates(dates, dates)

    def finish(self) -> None:
        """Count the dates that `add_part` has held back, so as to parse each once."""
        for day, count in self._waiting_dates.items():
            self.add(self._examples[day], count)
        self._waiting_dates.clear()
        self._examples.clear()

    def _add_timestamps(self, texts: list[str]) -> bool:
        """Hold back texts by their days, if all have a time. Whether that is done."""
        if is_iso_mask(digit_masks(texts[:1])[0]) or not (found := split_clocks(texts)):
            return False
        self._hold_dates(found[0], texts)
        return True

    def _hold_dates(self, days: list[str], texts: list[str]) -> None:
        self._waiting_dates.update(days)
        for day, text in zip(days, texts, strict=True):
            self._examples.setdefault(day, text)

    @property
    def is_mostly_text(self) -> bool:
        """Whether most of a fair number of cells are neither numbers, dates nor booleans."""
        typed = self.readable_count(None) + self._booleans
        return self.total >= _FAIR_SAMPLE and 2 * typed < self.total

    @property
    def values(self) -> NumberEvidence | DateEvidence:
        """The evidence of the numbers, or of the dates if there are more of those."""
        numbers = sum(self._numbers.shapes.values())
        return self._dates if self._dates.count > numbers else self._numbers

    @property
    def clear_convention(self) -> str | None:
        """The decimal mark or date order, if it is clear enough to apply to other columns."""
        values = self.values
        if not values.proven:
            return None
        return values.proven if 5 * self.readable_count(values.proven) >= 4 * self.total else None

    @property
    def total(self) -> int:
        """The number of cells that are neither empty nor marked as missing."""
        return self.filled - self._missing

    @property
    def is_plain(self) -> bool:
        """Whether no number has a unit or an exponent, and no date lacks the time of others."""
        if isinstance(values := self.values, DateEvidence):
            return values.is_lossless(omits_midnight=False)
        return all(shape.is_bare for shape in values.shapes)

    def readable_count(self, convention: str | None) -> int:
        """The number of cells that parse as the kind of `values`."""
        if isinstance(values := self.values, DateEvidence):
            return values.count
        shapes = values.shapes.items()
        return sum(n for s, n in shapes if not s.is_code and (convention or "") in s.marks)

    def reader(
        self, convention: str | None, language: str | None, *, lossless: bool
    ) -> ColumnReader:
        """The column's reader, given one of `values.choices` if there are any.

        If `lossless`, the column is text unless every value converts with nothing lost.
        """
        if self._booleans == self.filled > 0:
            return BooleanReader()
        if self.values.choices and convention is None:
            return ColumnReader()
        if self.values is self._dates:
            if lossless and self._dates.count < self.filled:
                return ColumnReader()  # This spares loading the month names of many languages.
            dates, read = self._dates.reader(language, convention)
            exact = read == self.filled and self._dates.is_lossless(
                omits_midnight=self._omits_midnight
            )
            return dates if (exact if lossless else self._reads_enough(read)) else ColumnReader()
        shapes, units = self._numbers.shapes, self._numbers.units
        unitless = units.pop("", 0)
        unit = next(iter(units), "")
        if len(units) > 1 or (unitless and is_scaled(unit)) or any(s.is_code for s in shapes):
            return ColumnReader()
        numbers, read = self._numbers.reader(convention, unit)
        if lossless:
            exact = read == self.filled > 0 and self._is_exact(numbers)
            return numbers if exact else ColumnReader()
        misfits = sum(shapes.values()) - read
        is_mixed = misfits and not (convention or self._numbers.proven)
        return numbers if self._reads_enough(read, misfits) and not is_mixed else ColumnReader()

    def partial_reader(
        self, convention: str | None, language: str | None, unit: str | None = None
    ) -> ColumnReader:
        """A reader for the cells that parse, however few. It prefers `unit`."""
        reader: ColumnReader
        if self.values is self._dates:
            reader, read = self._dates.reader(language, convention)
        else:
            units = self._numbers.units
            if unit is None or unit not in units:
                unit = max(units, key=units.__getitem__, default="")
            reader, read = self._numbers.reader(convention, unit)
        return reader if read else ColumnReader()

    def _is_exact(self, reader: NumberReader) -> bool:
        """Whether the numbers' values, with the reader's unit, say all that their texts do."""
        shapes, unit = self._numbers.shapes, reader.unit
        dressed = [shape for shape in shapes if not (shape.is_bare or shape.is_scientific)]
        if not all(shape.is_formatted for shape in dressed):
            return False
        if unit:
            is_format = unit == "%" or (is_currency(unit) and not is_scaled(unit))
            return self._has_formats and is_format and all(shape.unit for shape in shapes)
        if not dressed or not self._has_formats:
            return not dressed
        # `552 100 554` may be a code, `100,200,300` a list and `(1)` a label.
        sizes = (shape.whole_digits for shape in dressed)
        has_short_group = any(size in (4, 5, 7, 8) for size in sizes)
        return has_short_group or reader.type is ColumnType.DECIMAL

    def _reads_enough(self, read: int, misfits: int = 0) -> bool:
        """Whether the unreadable cells are few enough for the column to be typed.

        `misfits` are numbers that are written with the other decimal mark.
        """
        strays = self._word_count + misfits
        unreadable = self.total - read - strays
        few = (strays == 1 and read >= 3) or strays <= _MAX_STRAY_SHARE * self.total
        # Among plain whole numbers, `104A` shows that they are all codes.
        shapes = self._numbers.shapes
        keys = self._dates.count < read and all(f.is_bare and not f.fraction_marks for f in shapes)
        allowed = 0 if keys else _MAX_UNREADABLE_SHARE * self.total
        return read > 0 and few and unreadable <= allowed and not self._has_total_row
