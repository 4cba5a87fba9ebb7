"""The edits within one text. A number, date or time is never split, so none shows in part."""

import re
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from mapper.diff.alignment import edits_between
from mapper.diff.noise import clock_shape

_RANDOM = r"(?=[a-z_]*\d+[a-z]+\d)[a-z\d_]{8,}"
_NUMBER = r"\d{1,3}(?: \d{3})+(?:[.,]\d+)?(?![\d:])|\d+(?:[.,:'’/-]\d+)*"
_SMALL_GAP = re.compile(r"[^\w.;|·]*(?:[^\W\d]+[^\w.;|·]*){0,2}")
"""Up to two words of one sentence. Edits of words that only this parts are one edit."""

_MIN_KEPT_SHARE = 0.3


class TextEdit(NamedTuple):
    """The characters that differ, in the old text and in the new."""

    old: slice
    new: slice


@cache
def _figure() -> re.Pattern[str]:
    return re.compile(f"{clock_shape()}|{_NUMBER}", re.IGNORECASE)


@cache
def _token() -> re.Pattern[str]:
    return re.compile(rf"{_RANDOM}|{_figure().pattern}|[^\W\d]+|.", re.IGNORECASE)


def is_figure(text: str) -> bool:
    """Whether a text is one number, date or time."""
    return bool(_figure().fullmatch(text))


def text_edits(old: str, new: str) -> list[TextEdit]:
    """A figure that replaces another is always an edit of its own: it may be a price."""
    before, after = ([found[0] for found in _token().finditer(text)] for text in (old, new))
    starts, new_starts = ([0, *accumulate(map(len, tokens))] for tokens in (before, after))
    edits: list[TextEdit] = []
    has_figures, may_join, kept = False, False, len(new)
    for i1, i2, j1, j2 in edits_between(before, after):
        edit = TextEdit(slice(starts[i1], starts[i2]), slice(new_starts[j1], new_starts[j2]))
        kept -= len(new[edit.new])
        of_figures = any(map(is_figure, before[i1:i2])) and any(map(is_figure, after[j1:j2]))
        if (
            may_join
            and not of_figures
            and _SMALL_GAP.fullmatch(new, edits[-1].new.stop, edit.new.start)
        ):
            first = edits.pop()
            edit = TextEdit(
                slice(first.old.start, edit.old.stop), slice(first.new.start, edit.new.stop)
            )
        edits.append(edit)
        has_figures, may_join = has_figures or of_figures, not of_figures
    shared = set(filter(is_figure, before)) & set(after)
    if edits[1:] and not (has_figures or shared) and kept < _MIN_KEPT_SHARE * len(new):
        return [TextEdit(slice(0, len(old)), slice(0, len(new)))]
    return edits
