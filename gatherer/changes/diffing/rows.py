"""The rows that a view shows: each change in its context, and folds for the rest."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from gatherer.changes.diffing.aligning import Passage
from gatherer.changes.diffing.excerpts import joined, shortened
from gatherer.changes.diffing.words import CODE, HIDDEN, TEXT, words_in

Side = Literal["same", "old", "new"]

_CONTEXT_LINES = 2
_CONTEXT_WORDS = 25
_LONGEST_PIECE = 4_000
_MOST_PIECES = 200
_CELL_ENDS = ("1</td>", "1</th>")
_CELL_RULE = "0|"


class Piece(NamedTuple):
    """A run of words of one mark, on one side."""

    side: Side
    mark: str
    text: str


Row = list[Piece]


class Fold(NamedTuple):
    """Unchanged lines that are not shown at first. Their rows are made when they are asked for."""

    size: int
    rows: Iterator[Row]


def rows_of(passages: Sequence[Passage], *, tags: bool) -> Iterator[Row | Fold]:
    """With `tags`, unchanged tags are shown too: in XML they say what a value is."""
    quiet: list[str | Row] = []
    head = 0
    for passage in passages:
        if not passage.edits:
            quiet += passage.new if tags else filter(_has_text, passage.new)
            continue
        for row in _changed_rows(passage, tags):
            if all(piece.side == "same" for piece in row):
                quiet.append(row)
                continue
            yield from _folded(quiet, head, _CONTEXT_LINES, tags)
            yield row
            quiet, head = [], _CONTEXT_LINES
    yield from _folded(quiet, head, 0, tags)


def _folded(quiet: list[str | Row], head: int, tail: int, tags: bool) -> Iterator[Row | Fold]:
    """Unchanged lines, of which so many at each end stay in view."""

    def rows(start: int, end: int) -> Iterator[Row]:
        for line in quiet[start:end]:
            yield _context(line.split("\t"), tags, code=False) if isinstance(line, str) else line

    end = len(quiet)
    if end <= head + tail + 1:
        yield from rows(0, end)
        return
    yield from rows(0, head)
    yield Fold(end - tail - head, rows(head, end - tail))
    yield from rows(end - tail, end)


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
            _CELL_RULE if word[0] not in shown else word
            for word, following in zip(words, [*words[1:], ""], strict=True)
            if word[0] in shown or (word in _CELL_ENDS and following != "0</tr>")
        ]
    if len(words) > 3 * _CONTEXT_WORDS:
        words = [*words[:_CONTEXT_WORDS], "0[…]", *words[-_CONTEXT_WORDS:]]
    return _pieces("same", words)


def _pieces(side: Side, words: Iterable[str]) -> Row:
    return [
        Piece(side, mark, shortened(joined(list(run)[:_LONGEST_PIECE]), _LONGEST_PIECE))
        for mark, run in groupby(words, lambda word: word[0])
    ]
