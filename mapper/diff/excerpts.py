"""Turns words back into text, and summarises a change in one line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from operator import ne
from typing import NamedTuple

from mapper.diff.alignment import Passage
from mapper.diff.words import CODE, HIDDEN, LINK, OBJECT, TEXT, UNSPACED, word_text, words_in

MAX_EXCERPT = 200
_MAX_EDITS = 2_000
_CONTEXT_WORDS = 4
_PRIORITY = (TEXT, LINK, OBJECT, "2", "3", "1", "0", CODE)
"""The marks of the words that say most about a change, first."""

_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CLOSES = re.compile(rf"[{UNSPACED}]|[.,;:!?)\]]+$")
_START_TAG = re.compile(r"\d<[^/!?]")
_ATTRIBUTE = re.compile(r'\d[^<\s]+="')
_WORD_END = re.compile(r"\w$")


def shorten(text: str, limit: int = MAX_EXCERPT) -> str:
    """Cut to a length, and replace the characters that steer a terminal or reverse text."""
    return _UNPRINTABLE.sub("\ufffd", text if len(text) <= limit else f"{text[: limit - 1]}…")


def _space_between(before: str, word: str) -> str:
    """White space is not kept, so it is put back where it usually stands."""
    if before[0] == word[0] == CODE:
        return " " if _WORD_END.match(before[-1]) else ""
    return "" if before[0] == word[0] == TEXT and _CLOSES.match(word, 1) else " "


def join_words(words: Sequence[str]) -> str:
    spaces = ["", *map(_space_between, words, words[1:])]
    return "".join(space + word_text(word) for space, word in zip(spaces, words, strict=False))


def merge_attributes(words: Iterable[str]) -> list[str]:
    """Attributes that are words of their own, put back into the start tag before them."""
    found: list[str] = []
    for word in words:
        if found and _ATTRIBUTE.match(word) and _START_TAG.match(found[-1]):
            found[-1] = f"{found[-1][0]}{word_text(found[-1])[:-1]} {word_text(word)}>"
        else:
            found.append(word)
    return found


def reveal_hidden(removed: list[str], added: list[str]) -> tuple[list[str], list[str]]:
    """Words that differ only in a namespace or a group, with that spelled out."""
    if len(removed) != len(added) or any(map(ne, map(word_text, removed), map(word_text, added))):
        return removed, added
    return [w.replace(HIDDEN, " in ") for w in removed], [w.replace(HIDDEN, " in ") for w in added]


def first_edit(passages: Sequence[Passage], *, tags: bool) -> str:
    """The first edit of text, or failing that of a link, an image or markup.

    A replacement is led by the words before it, and with `tags` by the tag that holds it.
    """
    found: dict[str, _Excerpt] = {}
    for excerpt in islice(_excerpts(passages), _MAX_EDITS):
        for word in (*excerpt.removed, *excerpt.added):
            found.setdefault(word[0], excerpt)
        if TEXT in found:
            break
    if not (mark := next(filter(found.__contains__, _PRIORITY), None)):
        return ""
    before, removed, added = found[mark]
    old, new = shorten_pair(
        *(join_words([w for w in words if w[0] == mark][:100]) for words in (removed, added))
    )
    lead = list(takewhile(lambda w: w[0] == mark and mark in (TEXT, CODE), reversed(before)))
    if tags and len(lead) < len(before):
        lead.append(before[-len(lead) - 1])
    if old and new:
        change = f"{join_words(lead[::-1])[-40:]} “{old}” → “{new}”".lstrip()
    else:
        change = f"removed “{old}”" if old else f"added “{new}”"
    others = sum(len(passage.edits) for passage in passages) - 1
    return f"{change} (and {others:,} more)" if others else change


class _Excerpt(NamedTuple):
    before: list[str]
    removed: list[str]
    added: list[str]


def _excerpts(passages: Sequence[Passage]) -> Iterator[_Excerpt]:
    for passage in passages:
        if passage.edits:
            old, new = words_in(passage.old), words_in(passage.new)
            for i1, i2, j1, j2 in passage.edits:
                before = merge_attributes(old[max(i1 - _CONTEXT_WORDS, 0) : i1])
                yield _Excerpt(before, *reveal_hidden(old[i1:i2], new[j1:j2]))


def shorten_pair(old: str, new: str) -> tuple[str, str]:
    """Shorten both, keeping their first difference in view."""
    limit = 60 if old and new else 140
    shared = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), 0)
    if shared > limit // 2:
        old, new = (f"…{text[shared - limit // 2 :]}" for text in (old, new))
    return shorten(old, limit), shorten(new, limit)
