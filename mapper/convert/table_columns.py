"""What a table's ordinary rows are like, to tell shifted cells and a cut-off last row by."""

import re
from collections import Counter
from functools import cached_property
from itertools import pairwise
from statistics import median_high

from mapper.convert.table_header import (
    TableHeader,
    UnterminatedRow,
    count_filled,
    is_value,
    value_columns,
)
from mapper.vocabulary.meanings import means

ROUNDED_CODE = re.compile(r"\d(?:[.,]\d+)?E\+(?:0?[7-9]|1\d|2[0-4])")

_GTIN_EXPONENTS = ("E+11", "E+12", "E+13")
_PRICE = ("price", "cost", "amount", "sale", "discount")
_CODE = ("gtin", "id", "sku", "code", "mpn", "number", "item", "product")
_ZEROS = str.maketrans("123456789", "0" * 9)
_MAX_FORMS = 200
_CENTS = re.compile(r"(?<![\d.,])\d+[.,]\d\d(?![\d.,])")
_ENDING = re.compile(r"\d((?:[.,]\d+)?\D*)$")


class TableColumns:
    """The columns of a table, as its header and its first rows show them."""

    def __init__(self, header: TableHeader, body: list[list[str]]) -> None:
        self.header, self.names = header, header.names
        named = len(self.names)
        whole = [c for c in body if type(c) is not UnterminatedRow and count_filled(c) > 1]
        widths = Counter(len(cells) for cells in whole if not any(cells[named:]))
        usual = max(widths, key=widths.__getitem__, default=named)
        self.width = max(usual, named) if widths[usual] > widths[named] else named
        """Rows may all end in a separator that the header lacks."""
        short = sum(count for width, count in widths.items() if width < named)
        if widths[self.width]:  # A line break in a cell makes two short rows, which start unalike.
            halves = ((a, b) for a, b in pairwise(whole) if len(a) + len(b) == self.width + 1)
            short -= 2 * sum(_starts(a) != _starts(b) for a, b in halves)
        self.is_ragged = short > max(2, len(whole) / 5) or (short > 1 and short == len(whole))
        """Whether it is usual to leave out the empty cells at a row's end."""
        self._rows = [c for c in whole if len(c) == self.width or len(c) < named * self.is_ragged]
        self.usual_filled = min(median_high(list(map(count_filled, self._rows)) or [named]), 8)
        """A row with this many cells filled is no heading or sum."""
        self.with_values = value_columns(self._rows) if body else list(range(named))
        self.first_value = next((at for at in self.with_values if at < named), 0)
        self._last_cells: dict[str, str] = {}

    def note_last_cell(self, cells: list[str]) -> None:
        """Keep an example of each way that the last column is written in, all down the file."""
        if len(cells) == len(self.names) and len(self._last_cells) < _MAX_FORMS:
            self._last_cells.setdefault(cells[-1][:40].translate(_ZEROS), cells[-1])

    def may_be_price(self, at: int) -> bool:
        return self._may_mean(at, *_PRICE)

    def holds_codes(self, at: int) -> bool:
        """Whether its name says so, or else all its numbers are as long as a GTIN."""
        if self._may_mean(at, *_CODE):
            return True
        only_rounded = all(kinds <= {"", "code"} for kinds in self._kinds[at : at + 1])
        return only_rounded and all(c.endswith(_GTIN_EXPONENTS) for c in self.column(at) if c)

    def is_sparse_record(self, cells: list[str]) -> bool:
        """Whether a row's only text is like the others of its column, in a table with no prices."""
        at, text = next((at, cell) for at, cell in enumerate(cells) if cell)
        if len(cells) != self.width or self.has_prices or ":" in text:
            return False
        return "text" in self._kinds[at] and len(text) <= 2 * self._longest[at]

    def has_no_spaces(self, at: int) -> bool:
        return bool(self._rows) and not any(" " in cell for cell in self.column(at))

    def fits(self, cells: list[str]) -> bool:
        """Whether each cell is of a kind that its column holds in ordinary rows."""
        pairs = zip(cells, self._kinds, strict=False)
        return all(not cell or not kinds or _kind(cell) in kinds for cell, kinds in pairs)

    def is_in_place(self, cells: list[str]) -> bool:
        """Whether a row of unusual width fits as it stands, and in no way that moves a price."""
        prices = [at for at in range(len(self.names)) if self.may_be_price(at)]
        if not self.fits(cells) or any(cells[len(self.names) :]):
            return False
        if len(cells) < self.width:  # A cell may be missing in the middle.
            gaps = (at for at in range(min(max(prices, default=0), len(cells))) if at not in prices)
            return not any(self.fits([*cells[:at], "", *cells[at:]]) for at in gaps)
        if not prices or "" not in self._kinds[len(self.names) - 1]:
            return True
        # A separator in a cell may have pushed an empty last cell over the edge.
        splits = (at for at in range(prices[-1] + 1) if cells[at] and cells[at + 1])
        return not any(
            self.fits([*cells[:at], "", *cells[at + 2 :]])
            and (at not in prices or cells[at + 1].isdigit())
            for at in splits
        )

    def aligned_start(self, cells: list[str]) -> list[str]:
        """A misfit's cells up to an address that is in its place, if all prices come before it."""
        for at in reversed(range(min(len(cells), len(self.names)))):
            if self._may_mean(at, *_PRICE, "currency", "tax", "date"):
                break
            beside = self._kinds[at - 1] | self._kinds[(at + 1) % self.width]
            if _kind(cells[at]) == "address" and self._rows and self.fits(cells[: at + 1]):
                # One address among several could be its neighbour, a cell out of place.
                is_sure = "address" not in beside or _kind(cells[at - 1]) == "address"
                return cells[: at + 1] if is_sure else []
        return []

    def sign_of_cut(self, cells: list[str], previous: list[str]) -> str | None:
        """What shows that a last row with no line end is not whole."""
        at, named = len(cells) - 1, len(self.names)
        if len(cells) < min(min(map(len, self._rows)) if self.is_ragged else named, named):
            return f"has {len(cells)} of {named} cells"
        column = self.column(at) + previous[at : at + 1] * (previous not in self._rows)
        if at == named - 1:
            column += [cell for cell in self._last_cells.values() if cell not in column]
        if at < named and _is_cut(cells[at], column, self.may_be_price(at)):
            return f'ends in "{cells[at][-40:]}", unlike the rest of the column "{self.names[at]}"'
        return None

    def column(self, at: int) -> list[str]:
        return [cells[at] for cells in self._rows if at < len(cells)]

    def _may_mean(self, at: int, *concepts: str) -> bool:
        return not self.header.is_named or means("".join(self.names[at : at + 1]), *concepts)

    @cached_property
    def has_prices(self) -> bool:
        is_named = any(map(self.may_be_price, range(self.width)))
        return is_named or any(_CENTS.search(cell) for cells in self._rows for cell in cells)

    @cached_property
    def _longest(self) -> list[int]:
        return [max(map(len, self.column(at)), default=0) for at in range(self.width)]

    @cached_property
    def _kinds(self) -> list[set[str]]:
        return [set(map(_kind, self.column(at))) for at in range(self.width)]


def _kind(cell: str) -> str:
    if cell.isdigit():
        return "code" if len(cell) > 7 else "whole number"
    if "://" in cell[:8]:
        return "address"
    if ROUNDED_CODE.fullmatch(cell):
        return "code"
    return "amount" if is_value(cell) else cell and "text"


def _starts(cells: list[str]) -> list[bool]:
    return [is_value(cell) or cell[-1:].isdigit() for cell in cells[:2]]


def _is_cut(cell: str, column: list[str], may_be_price: bool) -> bool:
    """Whether a cell looks like the start of a value of its column, and unlike a whole one."""
    filled = [value for value in column if value]
    if not filled or cell in column:
        return False
    if not cell:
        return may_be_price or len(filled) >= 20
    if len(filled) > 2 and not cell.isdigit() and all(v.startswith(cell) for v in filled):
        return True
    amounts = list(filter(is_value, filled))  # A few rows may say `on request`.
    if len(amounts) < 0.9 * len(filled) or not may_be_price:
        return False
    filled = amounts
    ending, endings = _ending(cell), set(map(_ending, filled))
    if ending in endings:  # Whole numbers show a cut only by their length.
        shortest = min(map(len, filled))
        is_short = len(cell) < shortest - (len(filled) < 10 or shortest < 3)
        return endings == {""} and len(filled) > 2 and is_short
    if ending in (".", ","):
        return True
    if len(endings) == 1 and any(other.startswith(ending) for other in endings):
        # A spreadsheet writes 12.5 beside 3, unless its format asks for 3.0.
        return endings not in ({".0"}, {",0"}) or any(value[-1] == "0" for value in filled)
    unit, units = ending.lstrip(".,0"), {other.lstrip(".,0") for other in endings}
    if not {"", unit} & units:
        return any(other.startswith(unit) for other in units)
    # `1.234` is cut from `1.234,50`, where every other price has cents.
    cents = {other[:4].rstrip() for other in endings}
    return cents in ({".00"}, {",00"}) and len(ending.rstrip()) != 3 and ending[:1] != min(cents)[0]


def _ending(value: str) -> str:
    """What follows the whole part of a number, with 0 for each digit: `.00 EUR`."""
    found = _ENDING.search(value)
    return re.sub(r"\d", "0", found[1]) if found else ""
