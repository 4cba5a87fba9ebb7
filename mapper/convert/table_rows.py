"""Picks the records out of a table's rows, and refuses a table that was cut off."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.repairs import RepairLog
from mapper.convert.table_columns import ROUNDED_CODE, TableColumns
from mapper.convert.table_header import (
    NumberedRow,
    TableHeader,
    UnterminatedRow,
    count_filled,
    find_header,
    is_known_header,
    is_value,
    sample_rows,
    side_by_side,
    table_words,
    unique_names,
)

NO_RESULT = '="\ufffc"'
"""The cell that a sheet gives for a formula with no stored result."""

_SAMPLE_ROWS = 200
_DIGIT = re.compile(r"\d")
_SERVER_ERROR = re.compile(
    r"(?:<\w+ ?/?>|PHP )*Fatal error\b|Traceback \(most|<!DOCTYPE html", re.I
)
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'([-+]?\d[\w.,/ -]*)""")
_ROUNDED = "left out a code that a spreadsheet rounded, like 4.00638E+12; format its column as text"
_TOO_WIDE = "more cells than the header; quote a cell that holds the separator"
_TOO_NARROW = "fewer cells than the header, and values that do not fit their columns"


def _unfolded(rows: Iterable[NumberedRow], blocks: list[slice]) -> Iterator[NumberedRow]:
    """Each row as one row for each of the tables that stand side by side."""
    for line, cells in rows:
        if isinstance(cells, UnterminatedRow):
            *whole, last = [block for block in blocks if block.start < len(cells)] or blocks[:1]
            yield from ((line, cells[block]) for block in whole)
            yield line, UnterminatedRow(cells[last])
        else:
            yield from ((line, cells[block]) for block in blocks)


class TableBody:
    """The records of a table: its rows without titles, headers, headings, totals and misfits.

    `names` and `heading` are those of the row that was given last. In a grid, which a sheet is,
    no cell can slip into another column.
    """

    def __init__(self, rows: Iterable[NumberedRow], log: RepairLog, is_grid: bool = False) -> None:
        self._log, self._is_grid, rest = log, is_grid, iter(rows)
        sample = sample_rows(rest, _SAMPLE_ROWS)
        for line, cells in sample:
            if any(cells[limits.COLUMNS :]):
                cause = f"the table has more than the limit of {limits.COLUMNS:,} columns."
                raise DocumentError(log.source, cause, line)
            del cells[limits.COLUMNS :]
        if is_grid:
            width = max((len(cells) for _, cells in sample), default=0)
            sample = [(line, cells + [""] * (width - len(cells))) for line, cells in sample]
        header = find_header(sample)
        body = sample[header.end :]
        if sample and not body and type(sample[-1][1]) is UnterminatedRow:
            cause = "the file ends in its header, with no line end, so it was cut off."
            raise DocumentError(log.source, cause, sample[-1][0])
        self._has_headings = not (blocks := side_by_side(header))
        if blocks:
            names = header.rows[0][blocks[0]]
            header = TableHeader(unique_names(names), [names], header.end)
            body, rest = list(_unfolded(body, blocks)), _unfolded(rest, blocks)
        self._columns = TableColumns(header, [cells for _, cells in body])
        self._rows = chain(body, rest)
        self._kept, self._misfits, self._first_misfit = 0, 0, (0, "")
        self.names, self.heading = header.names, ""

    def __iter__(self) -> Iterator[NumberedRow]:
        held: NumberedRow | None = None
        previous: list[str] = []
        blank_line = -1
        for line, raw in self._rows:
            cells = list(map(str.strip, raw))
            if not (filled := len(cells) - cells.count("")):
                blank_line = line
                continue
            if held and (joined := self._joined(held[1], cells)):
                line, cells, filled = held[0], joined, count_filled(joined)
            elif held and (record := self._record(*held)):
                yield held[0], record
            held, columns = None, self._columns
            if type(raw) is UnterminatedRow:
                self._check_complete(line, cells, previous, is_apart=line == blank_line + 1)
            if 1 < len(cells) < columns.width and not (columns.is_ragged or self._is_grid):
                held = line, cells
            elif (
                len(cells) == columns.width
                and filled >= columns.usual_filled > 2
                and not any(cells[len(self.names) :])
                and (_DIGIT.search(cells[columns.first_value]) or not self._is_header(cells))
            ) or (cells := self._record(line, cells)):
                yield line, cells
                columns.note_last_cell(cells)
                previous, self._kept = cells, self._kept + 1
        if held and (record := self._record(*held)):
            yield held[0], record
        if self._misfits > self._kept:
            line, fault = self._first_misfit
            raise DocumentError(self._log.source, f"most rows have {fault}.", line)

    def _joined(self, start: list[str], rest: list[str]) -> list[str]:
        """Two short rows as one, if a line break in a cell with no quotes has parted them."""
        columns = self._columns
        joined = [*start[:-1], f"{start[-1]}\n{rest[0]}".strip(), *rest[1:]]
        if len(joined) > columns.width or is_value(start[-1]) or not columns.fits(joined):
            return []
        return joined if len(rest) == 1 or len(joined) == columns.width else []

    def _record(self, line: int, cells: list[str]) -> list[str]:
        """What counts of a row that is unusual in its width, or in what it has filled."""
        columns, filled = self._columns, list(filter(None, cells))
        if len(cells) < columns.width and _SERVER_ERROR.match(filled[0]):
            cause = "the server's error message stands among the rows, so the file was cut off."
            raise DocumentError(self._log.source, cause, line)
        if self._is_header(cells) or self._is_totals(filled) or self._is_comment(cells):
            return []
        is_alone = len(filled) == 1 and not is_value(filled[0])
        # A table in sections starts with a heading.
        is_sparse = is_alone and self._kept and not self.heading and columns.is_sparse_record(cells)
        if is_alone and not is_sparse and columns.with_values and columns.usual_filled > 2:
            self.heading = filled[0] if self._has_headings else ""
            return []
        is_wide = any(cells[len(self.names) :]) or len(cells) > columns.width
        is_usual = not is_wide and (len(cells) == columns.width or columns.is_ragged)
        if is_usual or self._is_grid or columns.is_in_place(cells):
            return cells
        fault = _TOO_WIDE if is_wide else _TOO_NARROW
        if start := columns.aligned_start(cells):
            self._log.note(f"left out the end of a row with {fault}", line)
            return start
        self._log.note_lost_row(
            f"set aside a row with {fault}", line, " ".join(c[:80] for c in filled)
        )
        self._first_misfit = self._first_misfit if self._misfits else (line, fault)
        self._misfits += 1
        return []

    def _is_header(self, cells: list[str]) -> bool:
        """Whether a row repeats the header, or starts another table, which then takes over."""
        header = self._columns.header
        if cells in header.rows:
            return True
        typed = [cells[at] for at in self._columns.with_values if at < len(cells)]
        if not header.is_named or not any(typed) or any(map(is_value, cells)):
            return False
        known = [name.casefold() for name in self.names]
        shared = len(set(known).intersection(map(str.casefold, cells)))
        if shared < 2 and not (count_filled(cells) > 2 and is_known_header(cells, share=0.6)):
            return False
        names = unique_names(cells[: limits.COLUMNS])
        if [name.casefold() for name in names] != known:
            self.names, self._columns = names, TableColumns(TableHeader(names, [cells], 0), [])
        return True

    def _is_comment(self, cells: list[str]) -> bool:
        """Whether a row is a remark: marked as one, or a sentence that its commas have split."""
        columns = self._columns
        if len(cells) >= columns.width and (count_filled(cells) > 1 or len(cells) == 1):
            return False
        if cells[0].startswith(("#", "//")):  # Unless the first column is like that: `#1001`.
            firsts = columns.column(0)
            return len(cells) < columns.width or {first[:1] for first in firsts} != {cells[0][0]}
        is_text = " " in cells[0] and count_filled(cells) > 1 and not any(map(is_value, cells))
        return is_text and bool(columns.with_values) and columns.has_no_spaces(0)

    def _is_totals(self, filled: list[str]) -> bool:
        columns, usual = self._columns, self._columns.usual_filled
        is_whole = len(filled) >= usual and (usual > 2 or not columns.has_prices)
        if is_whole or not columns.with_values:
            return False
        label = next((cell for cell in filled[:3] if not is_value(cell)), "")
        phrase, colon, _ = label.casefold().strip(" *=-.#").partition(":")
        words = table_words("totals")
        # `Total garden tools:` is a sum, and `Total Quartz oil` a product.
        if phrase.strip() not in words and not (colon and phrase.partition(" ")[0] in words):
            return False
        return all(cell is label or len(cell) < 4 or is_value(cell) for cell in filled)

    def _check_complete(
        self, line: int, cells: list[str], previous: list[str], *, is_apart: bool
    ) -> None:
        """Refuse a last row with no line end, if it shows that the file was cut off."""
        if self._is_totals(list(filter(None, cells))) or self._is_comment(cells):
            return
        is_text = (
            " " in cells[0] and len(cells) < self._columns.width and not any(map(is_value, cells))
        )
        if is_text and (is_apart or self._columns.has_no_spaces(0)) and previous:
            return  # A footnote.
        if sign := self._columns.sign_of_cut(cells, previous):
            cause = f"the last row {sign}, and has no line end, so the file was cut off."
            raise DocumentError(self._log.source, f"{cause} If it is whole, end the line.", line)

    def restore_codes(self, line: int, cells: list[str]) -> Iterator[str]:
        """The cells without a spreadsheet's marks for text, and without codes that it rounded."""
        for at, cell in enumerate(cells):
            if cell == NO_RESULT:
                cell = self._uncomputed(line, at)
            elif found := _KEPT_AS_TEXT.fullmatch(cell):
                cell = found[1] or found[2] or ""
            if "E+" in cell and ROUNDED_CODE.fullmatch(cell) and self._columns.holds_codes(at):
                number = Decimal(cell.replace(",", "."))
                cell = str(number) if number.as_tuple().exponent == 0 else ""
                if not cell:
                    self._log.note(_ROUNDED, line)
            yield cell.replace("\0", "")

    def _uncomputed(self, line: int, at: int) -> str:
        what = "a formula with no stored result; open the workbook in a spreadsheet and save it"
        if self._columns.may_be_price(at):  # An empty sale price would make the regular one count.
            raise DocumentError(self._log.source, f"a price is {what}.", line)
        self._log.note(f"left out {what}", line)
        return ""
