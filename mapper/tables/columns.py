"""The type of a column, from its texts as they stream past."""

import re
from collections import Counter
from dataclasses import replace

from mapper.tables.date_evidence import DateEvidence
from mapper.tables.dates import written
from mapper.tables.languages import decimal_mark
from mapper.tables.model import Type
from mapper.tables.numbers import Form, form_of, is_scaled, plain, shapes
from mapper.tables.readings import NumberReading, Reading
from mapper.tables.words import is_missing, is_total

__all__ = ["Evidence", "Reading"]

_DIGIT = re.compile(r"\d")
_MOST_FORMS = 4096
_STRAY_SHARE = 0.1
_ODD_SHARE = 0.04


class Evidence:
    """What the texts of one column show, in bounded memory."""

    def __init__(self) -> None:
        self._forms: dict[Form, int] = {}
        self._dates = DateEvidence()
        self._example = ""
        self._filled = 0
        self._missing = 0
        self._words = 0
        """Texts such as `closed`, which may stand in for a value."""
        self._labelled = False

    def add(self, text: str, count: int = 1) -> None:
        """Count one cell's text, or several alike. An empty one says nothing."""
        if not (text := text.strip()):
            return
        self._filled += count
        text = plain(text)
        if not _DIGIT.search(text):
            if is_missing(text):
                self._missing += count
            elif self._words < 100 and is_total(text):
                self._labelled = True
            elif len(text) > (2 if text.isascii() else 1):
                self._words += count
        elif form := form_of(text):
            if form in self._forms:
                self._forms[form] += count
            elif len(self._forms) < _MOST_FORMS:
                self._forms[form] = count
                if not self._example and form.fraction and len(form.marks) == 2:
                    self._example = text
        elif parts := written(text):
            self._dates.add(text, parts, count)
        elif text[0] in "<>≤≥":
            self._words += count

    def add_all(self, texts: list[str]) -> None:
        """Count a whole column at once, which is faster. Each text is one stripped line."""
        if not texts:
            return
        shaped = shapes(texts)
        dated = set()
        for shape, count in Counter(shaped).items():
            if self._words * 2 > len(texts):
                self._filled += count  # It is text, whatever else comes.
            elif form := form_of(shape):
                wanted = not self._example and form.fraction and len(form.marks) == 2
                self.add(texts[shaped.index(shape)] if wanted else shape, count)
            elif _DIGIT.search(shape) and written(shape):
                dated.add(shape)
            else:
                self.add(shape, count)
        if dated:
            dates = Counter(t for t, shape in zip(texts, shaped, strict=True) if shape in dated)
            for text, count in dates.items():
                self.add(text, count)

    @property
    def needs_language(self) -> bool:
        """Whether its own values leave a convention open."""
        if self._dates.count:
            return self._dates.is_open
        return bool(self._example) and not self.proven_mark

    @property
    def proven_mark(self) -> str | None:
        """The decimal mark that the column's numbers alone show."""
        point, comma = (self._count(mark) for mark in ".,")
        if point == comma or max(point, comma) < 0.8 * (self._filled - self._missing):
            return None
        return "." if point > comma else ","

    @property
    def proven_order(self) -> str | None:
        """The order of day, month and year that the column's dates alone show."""
        return self._dates.proven_order if self._dates.count * 2 > self._filled else None

    def decide(
        self,
        language: str | None = None,
        *,
        lossless: bool = False,
        mark: str | None = None,
        order: str | None = None,
    ) -> Reading:
        """How to read the column.

        What its values leave open is settled by `mark` and `order` (`dmy`, `mdy` or `ymd`), then
        by the language. If `lossless`, it is text unless every value converts with nothing lost.
        """
        if self._dates.count * 2 > self._filled - self._missing:
            dates, read = self._dates.reading(language, order)
            if not lossless:
                return dates if self._is_enough(read) else Reading()
            if read < self._filled or not self._dates.exact:
                return Reading()
            if dates.doubt:
                return Reading(doubt=f"{dates.doubt.partition(', which')[0]}, so it stays text")
            return dates
        if not self._forms or any(form.code for form in self._forms):
            return Reading()
        if lossless:
            return self._exact_numbers()
        return self._numbers(language, mark)

    def _count(self, mark: str) -> int:
        return sum(count for form, count in self._forms.items() if mark in form.marks)

    def _is_enough(self, read: int) -> bool:
        """Whether what cannot be read is a few strays, and not a sign that the column is text."""
        total = self._filled - self._missing
        odd = total - read - self._words
        lone = self._words == 1 and read >= 3
        few = lone or self._words <= _STRAY_SHARE * total
        # Among plain whole numbers, `104A` shows that they are all codes.
        keys = self._dates.count < read and all(f.bare and not f.fraction for f in self._forms)
        allowed = 0 if keys else _ODD_SHARE * total
        return read > 0 and few and odd <= allowed and not self._labelled

    def _exact_numbers(self) -> Reading:
        for mark in ".,":
            # With nothing but `1,234`, the comma may group thousands.
            clear = mark == "." or self.proven_mark == ","
            fit = all(form.bare and form.fraction in ("", mark) for form in self._forms)
            if clear and fit and self._count(mark) == self._filled:
                fraction = any(form.fraction for form in self._forms)
                return NumberReading(Type.DECIMAL if fraction else Type.INTEGER, mark=mark)
        return Reading()

    def _numbers(self, language: str | None, hint: str | None) -> Reading:
        units: Counter[str] = Counter()
        for form, count in self._forms.items():
            units[form.unit] += count
        bare = units.pop("", 0)
        unit = max(units, key=units.__getitem__, default="")
        if len(units) > 1 or (bare and is_scaled(unit)):
            return Reading()
        if not self._is_enough(max(self._count("."), self._count(","))):
            return Reading()
        mark, doubt = self._mark(language, hint)
        fraction = any(mark in form.fraction for form in self._forms)
        reading = NumberReading(Type.DECIMAL if fraction else Type.INTEGER, mark=mark, unit=unit)
        if doubt:
            value = reading.value(self._example)
            return replace(reading, doubt=f"{self._example} has two readings, and became {value}")
        return reading

    def _mark(self, language: str | None, hint: str | None) -> tuple[str, bool]:
        """The decimal mark, and whether it is a guess."""
        if proven := self.proven_mark:
            return proven, False
        signs = {form.fraction for form in self._forms} - {""}
        if not signs:
            return ".", False
        if hint:
            return hint, False
        if usual := decimal_mark(language):
            # A template's language is often wrong, and `400` beside `15.000` says that it is.
            hundreds = any(not f.fraction and f.end - f.start == 3 for f in self._forms)
            return (
                (".,".replace(usual, ""), True) if hundreds and signs == {usual} else (usual, False)
            )
        if signs != {"."}:
            return ".", signs != {","}
        whole = any(not form.fraction and form.end - form.start > 1 for form in self._forms)
        return ("," if whole else "."), True
