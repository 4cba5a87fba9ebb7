"""Words as text for people, and one line that tells of a change."""

import re
from collections.abc import Sequence

from gatherer.changes.diffing.aligning import Passage
from gatherer.changes.diffing.words import CODE, LINK, OBJECT, TEXT, UNSPACED, spelled, words_in

LONGEST_EXCERPT = 200
_EDITS_READ = 2_000
_CONTEXT_WORDS = 4
_TELLING = (TEXT, LINK, OBJECT, "2", "3", "1", "0", CODE)
"""The marks of the words that say most about a change, first."""

_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CLOSES = re.compile(rf"[{UNSPACED}]|[.,;:!?)\]]+$")
_WORD_END = re.compile(r"\w$")


def printable(text: str) -> str:
    """Without the characters that steer a terminal or turn text around."""
    return _UNPRINTABLE.sub("\ufffd", text)


def shortened(text: str, most: int = LONGEST_EXCERPT) -> str:
    """Printable, and cut to a length."""
    return printable(text if len(text) <= most else f"{text[: most - 1]}…")


def space_between(before: str, word: str) -> str:
    """White space is not kept, so it is put back where it usually stands."""
    if before[0] == word[0] == CODE:
        return " " if _WORD_END.match(before[-1]) else ""
    return "" if before[0] == word[0] == TEXT and _CLOSES.match(word, 1) else " "


def joined(words: Sequence[str]) -> str:
    """Words as running text."""
    spaces = ["", *map(space_between, words, words[1:])]
    return "".join(space + spelled(word) for space, word in zip(spaces, words, strict=False))


def first_edit(passages: Sequence[Passage]) -> str:
    """The first edit of text, or failing that of a link, an image or markup."""
    found: dict[str, tuple[list[str], list[str], list[str]]] = {}
    total = 0
    for passage in passages:
        if passage.edits and total < _EDITS_READ and TEXT not in found:
            old, new = words_in(passage.old), words_in(passage.new)
            for i1, i2, j1, j2 in passage.edits[:_EDITS_READ]:
                edit = (old[max(i1 - 3 * _CONTEXT_WORDS, 0) : i1], old[i1:i2], new[j1:j2])
                for word in (*edit[1], *edit[2]):
                    found.setdefault(word[0], edit)
        total += len(passage.edits)
    if not (mark := next(filter(found.__contains__, _TELLING), None)):
        return ""
    before, gone, come = ([word for word in words if word[0] == mark] for words in found[mark])
    lead = joined(before[-_CONTEXT_WORDS:]) if mark in (TEXT, CODE) else ""
    old_text, new_text = _apart(joined(gone[:100]), joined(come[:100]))
    change = f"“{old_text}” → “{new_text}”" if gone else f"added “{new_text}”"
    change = change if come else f"removed “{old_text}”"
    more = f" (and {total - 1:,} more)" if total > 1 else ""
    return f"{lead[-30:] + ' ' if lead and gone and come else ''}{change}{more}"


def _apart(old: str, new: str) -> tuple[str, str]:
    """Both cut short, but not before they differ."""
    most = 60 if old and new else 140
    shared = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), 0)
    if shared > most // 2:
        old, new = (f"…{text[shared - most // 2 :]}" for text in (old, new))
    return shortened(old, most), shortened(new, most)
