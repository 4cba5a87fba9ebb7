"""The rows that a view shows: each change in its context, and folds for the rest."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from gatherer.changes.diffing.aligning import Passage
from gatherer.changes.diffing.excerpts import joined, shortened
from gatherer.changes.diffing.words import CODE, HIDDEN, TEXT, Lines, words_in

Side = Literal["same", "old", "new"]

_CONTEXT_LINES = 2
_CONTEXT_WORDS = 25
_LONGEST_PIECE = 4_000
_MOST_PIECES = 200
_CELL_END = re.compile(r"1</t[dh]>")


class Piece(NamedTuple):
    """A run of words of one mark, on one side."""

    side: Side
    mark: str
    text: str


class Fold(NamedTuple):
    """Unchanged lines that are not shown at first."""

    lines: Lines


Row = list[Piece]


def rows_of(passages: Sequence[Passage], *, tags: bool) -> Iterator[Row | Fold]:
    """With `tags`, unchanged tags are shown too: in XML they say what a value is."""
    groups = [
        (differs, list(group)) for differs, group in groupby(passages, lambda p: bool(p.edits))
    ]
    for number, (differs, group) in enumerate(groups):
        if differs:
            for passage in group:
                yield from _changed_rows(passage, tags)
            continue
        lines = [line for passage in group for line in passage.new if tags or _has_text(line)]
        head = _CONTEXT_LINES if number else 0
        tail = _CONTEXT_LINES if number < len(groups) - 1 else 0
        if len(lines) <= head + tail + 1:
            head, tail = len(lines), 0
        yield from plain_rows(lines[:head], tags=tags)
        if folded := lines[head : len(lines) - tail]:
            yield Fold(folded)
        yield from plain_rows(lines[len(lines) - tail :], tags=tags)


def plain_rows(lines: Lines, *, tags: bool) -> Iterator[Row]:
    """Unchanged lines, as a reader sees them."""
    return (_context(line.split("\t"), tags, code=False) for line in lines)


def _has_text(line: str) -> bool:
    return line[0] == TEXT or f"\t{TEXT}" in line


def _changed_rows(passage: Passage, tags: bool) -> Iterator[Row]:
    row: Row = []
    for side, words, ends_line in _stretches(passage):
        row += _context(words, tags, code=True) if side == "same" else _pieces(side, words)
        if row and (ends_line or len(row) > _MOST_PIECES):
            yield row
            row = []
    if row:
        yield row


def _stretches(passage: Passage) -> Iterator[tuple[Side, list[str], bool]]:
    """The words in reading order, cut at each edit and wherever a line ends."""
    old, new = words_in(passage.old), words_in(passage.new)
    old_ends, new_ends = (
        set(accumulate(line.count("\t") + 1 for line in side)) for side in passage[:2]
    )
    done = 0
    for i1, i2, j1, j2 in passage.edits:
        yield from _cut("same", new, done, j1, new_ends, ends_line=i1 == i2 or i1 in old_ends)
        gone, come = old[i1:i2], new[j1:j2]
        if len(gone) == len(come) and joined(gone) == joined(come):  # Only namespaces differ.
            old[i1:i2], new[j1:j2] = ([w.replace(HIDDEN, " in ") for w in s] for s in (gone, come))
        yield from _cut("old", old, i1, i2, old_ends, ends_line=not j1 or j1 in new_ends)
        yield from _cut("new", new, j1, j2, new_ends, ends_line=True)
        done = j2
    yield from _cut("same", new, done, len(new), new_ends, ends_line=True)


def _cut(
    side: Side, words: list[str], start: int, end: int, ends: set[int], *, ends_line: bool
) -> Iterator[tuple[Side, list[str], bool]]:
    for stop in range(start + 1, end + 1):
        if stop in ends or stop == end:
            yield side, words[start:stop], stop < end or (ends_line and stop in ends)
            start = stop


def _context(words: list[str], tags: bool, *, code: bool) -> Row:
    if not tags:
        shown = (TEXT, CODE) if code else (TEXT,)
        words = [
            "0|" if _CELL_END.match(w) else w for w in words if w[0] in shown or _CELL_END.match(w)
        ]
    if len(words) > 3 * _CONTEXT_WORDS:
        words = [*words[:_CONTEXT_WORDS], "0[…]", *words[-_CONTEXT_WORDS:]]
    return _pieces("same", words)


def _pieces(side: Side, words: Iterable[str]) -> Row:
    return [
        Piece(side, mark, shortened(joined(list(run)[:_LONGEST_PIECE]), _LONGEST_PIECE))
        for mark, run in groupby(words, lambda word: word[0])
    ]
