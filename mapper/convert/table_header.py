"""Finds the header among the first rows of a table, and names the columns."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice, zip_longest
from statistics import median_high
from typing import NamedTuple, TypeAlias

from mapper.values.data_files import word_set
from mapper.vocabulary.meanings import is_understood

NumberedRow: TypeAlias = tuple[int, list[str]]
"""The number of a row's first line, and its cells."""

table_words = partial(word_set, "mapper.convert", "table_words")

_HEADER_WITHIN_ROWS = 60
_MAX_NAME_LENGTH = 120
_MAX_NAMES_LOOKED_UP = 40
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₽₩₺₴₪₫฿]|[A-Z]{3} |R[sp]\.? ?)"
_VALUE = re.compile(
    rf"""(?:="|')?[-+(]?(?:{_CURRENCY} ?)?\d[\d.,'’\s/:T-]*+(?:E[-+]\d+|Z)?"""
    r"(?:\s?[^\d,;|]{1,4})?|https?://[^\s,;|]+(?:,[^\s;|]+)?"
)


class UnterminatedRow(list[str]):
    """The cells of a last row that has no line end, and so may have been cut off."""


class TableHeader(NamedTuple):
    """The names of a table's columns, each of them unique."""

    names: list[str]
    rows: list[list[str]]
    """The rows that the names come from. A table with no header has none."""
    end: int
    """How many of the first rows stand above the body."""

    @property
    def is_named(self) -> bool:
        return bool(self.rows)


def sample_rows(rows: Iterable[NumberedRow], count: int) -> list[NumberedRow]:
    """The next rows that are not blank, trimmed."""
    trimmed = ((line, type(cells)(map(str.strip, cells))) for line, cells in rows)
    return list(islice((row for row in trimmed if any(row[1])), count))


def is_value(cell: str) -> bool:
    """Whether a cell is a number, an amount, a date or an address, which a name seldom is."""
    return _VALUE.fullmatch(cell) is not None


def count_filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def is_known_header(cells: Sequence[str], share: float = 0.25) -> bool:
    """Whether a row is made of names, and the vocabulary knows enough of them."""
    enough = max(2, min(count_filled(cells), _MAX_NAMES_LOOKED_UP) * share)
    return _is_labels(cells) and _count_known(cells) >= enough


def find_header(sample: Sequence[NumberedRow]) -> TableHeader:
    """The header of a table, from its first rows as `sample_rows` gives them."""
    if not (rows := [cells for _, cells in sample]):
        return TableHeader([], [], 0)
    usual = median_high([n for n in map(count_filled, rows[len(rows) // 3 :]) if n > 1] or [1])
    at = _header_index(rows, usual)
    if at is None:
        widths = Counter(len(cells) for cells in rows if count_filled(cells) >= usual)
        start = next((i for i, cells in enumerate(rows) if 2 * count_filled(cells) > usual), 0)
        return TableHeader(unique_names([""] * max(widths, key=widths.__getitem__)), [], start)
    names, start, end = rows[at], at, at + 1
    if at and _is_labels(rows[at - 1]) and _completes(rows[at - 1], names, rows[end:]):
        names, start = _stacked(rows[at - 1], names), at - 1
    while end < min(at + 4, len(rows)) and _is_under_header(rows[end], rows[end + 1 :]):
        lower = rows[end]
        is_partial = count_filled(lower) < count_filled(names) or "" in names[: len(lower)]
        if end == start + 1 and (is_partial or _completes(names, lower, rows[end + 1 :])):
            names = _stacked(names, lower)
        elif _count_known(lower) > _count_known(names):
            names = lower
        end += 1
    header = TableHeader(unique_names(names), rows[start:end], end)
    has_rule = end < len(rows) and _is_rule(rows[end], rows[end + 1 :])
    return header._replace(end=end + 1) if has_rule else header


def side_by_side(header: TableHeader) -> list[slice]:
    """The columns of each table, if the header is one run of names several times over."""
    cells = header.rows[0] if len(header.rows) == 1 else []
    names = list(filter(None, cells))
    run = list(dict.fromkeys(names))
    if len(run) < 2 or len(run) == len(names):
        return []
    blocks = [slice(at, at + len(run)) for at, cell in enumerate(cells) if cell == run[0]]
    is_repeated = len(blocks) * len(run) == len(names) and all(cells[b] == run for b in blocks)
    return blocks if is_repeated else []


def unique_names(cells: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    counts: Counter[str] = Counter()
    for position, cell in enumerate(cells, 1):
        text = " ".join(cell.replace("\ufeff", "").split())[:_MAX_NAME_LENGTH]
        if position == 1 and len(text) > 1:  # A header may be written as a comment.
            text = text.removeprefix("#").strip()
        name = text = text or f"column{position}"
        while name in names:
            counts[text] += 1
            name = f"{text} ({counts[text] + 1})"
        names[name] = None
    return list(names)


def value_columns(rows: Sequence[list[str]]) -> list[int]:
    """The columns in which most filled cells are values."""
    columns = zip_longest(*[cells for cells in rows if count_filled(cells) > 1][:40], fillvalue="")
    return [
        at
        for at, cells in enumerate(columns)
        if sum(map(is_value, cells)) > 0.6 * count_filled(cells)
    ]


def _header_index(rows: list[list[str]], usual: int) -> int | None:
    """The row of known names, or else the fullest row of text before the first row of data."""
    top = rows[:_HEADER_WITHIN_ROWS]
    wide = [at for at, cells in enumerate(top) if 2 * count_filled(cells) > usual]
    above: list[int] = []
    for at in wide:
        if _is_labels(top[at]):
            above.append(at)
        elif count_filled(top[at]) >= usual and any(map(is_value, top[at])):
            break
    if not value_columns(rows[len(rows) // 3 :]) and above:  # Any row of text could be a header.
        fullest = max(count_filled(top[at]) for at in above[:10])
        return next(a for a in above if count_filled(top[a]) == fullest or is_known_header(top[a]))
    # A letterhead may hold dates and telephone numbers.
    if known := [at for at in wide[: len(above) + 12] if is_known_header(top[at])]:
        near = [at for at in known if at <= known[0] + 1 or at in above]
        return max(near, key=lambda at: (_count_known(top[at]), count_filled(top[at])))
    if above:
        return max(above, key=lambda at: count_filled(top[at]))
    # Years or quantities may name some columns, if another name stands above values.
    for at in wide[:1]:
        first = top[at]
        named = [c for c in value_columns(rows[at + 1 :]) if c < len(first) and first[c]]
        years = [cell for cell in first if is_value(cell)]
        are_years = all(re.fullmatch(r"(19|20)\d\d", cell) for cell in years)
        if are_years and len(years) > 1 and len(named) > 1:
            return at
    return None


def _is_labels(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    values = [cell for cell in filled if is_value(cell)]
    if 2 * sum(len(cell) > _MAX_NAME_LENGTH for cell in filled) > len(filled):
        return False
    if not values:
        return bool(filled)
    # Prices by quantity have names such as `10+` and `100 pcs`.
    are_counts = not any(re.search(r"\d[.,]\d|\d{5}|://", value) for value in values)
    known = _count_known(filled) if are_counts and not is_value(filled[0]) else 0
    return known >= max(2, 0.75 * min(len(filled) - len(values), _MAX_NAMES_LOOKED_UP))


def _count_known(cells: Sequence[str]) -> int:
    names = islice(filter(None, cells), _MAX_NAMES_LOOKED_UP)
    return sum(len(name) < 50 and not is_value(name) and is_understood(name) for name in names)


def _is_under_header(cells: list[str], body: list[list[str]]) -> bool:
    """Whether a row names or describes the columns, where a record would have values."""
    typed = [cells[at] for at in value_columns(body) if at < len(cells) and cells[at]]
    typed = [cell for cell in typed if cell.casefold() not in table_words("no_value")]
    if _is_rule(cells, body):
        return False
    if not typed or any(map(is_value, cells)) or (cells[0] and count_filled(cells) == 1):
        return False
    filled = [cell for cell in cells if cell]
    words = {word for cell in filled for word in re.findall(r"\w+", cell.casefold())[:2]}
    if not words.isdisjoint(table_words("instructions")) or 2 * _count_known(cells) > len(filled):
        return True
    return len(typed) == len(filled) or len(set(typed)) > 1 or len(typed[0].split()) > 3


def _is_rule(cells: list[str], body: list[list[str]]) -> bool:
    """Whether a row only underlines the columns, or numbers them where a record has text."""
    filled = list(filter(None, cells))
    if len(filled) > 3 and filled == [str(n + 1) for n in range(len(filled))]:
        return any(cell and not is_value(cell) for below in body[:40] for cell in below)
    return all(len(cell) > 1 and not cell.strip("-=_:+") for cell in filled)


def _completes(upper: list[str], lower: list[str], body: list[list[str]]) -> bool:
    """Whether the lower of two rows lacks a name, or repeats one, where the upper one helps."""
    used = {at for cells in body[:40] for at, cell in enumerate(cells) if cell}
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    if count_filled(upper) == 1 and upper[0]:  # A title.
        return False
    return any(
        above and at in used and (not below or lower.count(below) > 1 or above == below)
        for at, (above, below) in enumerate(pairs)
    )


def _stacked(upper: list[str], lower: list[str]) -> list[str]:
    """Names from two rows. An upper name spans the empty cells to its right."""
    names, group = [], ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        group = above or (group if below else "")
        is_note = len(below.split()) > 4 or below.casefold() in table_words("instructions")
        names.append(group if group == below or (group and is_note) else f"{group} {below}".strip())
    return names
