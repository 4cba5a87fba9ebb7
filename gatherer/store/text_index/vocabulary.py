"""The words of products' titles and names, from which corrections and completions are drawn.

It is part of the text index: written with it, left out of backups, and rebuilt with it. It has the
words of every stored version, published or not, so ask the index before showing one to a user.
Numbers and codes are left out, as they are never corrected.
"""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, Select, func, select

from gatherer.store.connections.dialects import not_for_oracle
from gatherer.store.database import in_batches, insert_rows
from gatherer.store.statements import sql_template
from gatherer.store.tables.columns import metadata
from gatherer.store.tables.core import key_text
from gatherer.store.text_index.terms import IndexEntry
from mapper.values.text import fold

_MAX_LENGTH = 40
_WORD = re.compile(rf"\b[^\W\d_\u0900-\U0010ffff]{{2,{_MAX_LENGTH}}}\b")
"""Letters of the alphabets that set words apart, up to Arabic."""
_AFTER_ALL = "\u0900"
_MAX_AFFIX = 3
_MAX_PENDING = 100_000
_ASCII_CLASSES = bytes(
    ord(c.lower() if c.isalpha() else "0" if c.isdigit() or c == "_" else " ")
    for c in map(chr, range(128))
) + bytes(range(128, 256))
"""Splits UTF-8 at ASCII's punctuation, and makes codes that differ only in their digits alike."""

words = sa.Table(
    "product_search_words",
    sa.MetaData(naming_convention=metadata.naming_convention),
    sa.Column("word", key_text(_MAX_LENGTH), primary_key=True),
    # Finds a word whose beginning was mistyped.
    sa.Column("backwards", key_text(_MAX_LENGTH), nullable=False, index=True),
    sqlite_with_rowid=False,
)
_UNKNOWN_IN_SQLITE = sa.text(
    f"SELECT value FROM json_each(:words) WHERE value NOT IN (SELECT word FROM {words.name})"
).execution_options(**not_for_oracle("text index"))


def is_word(text: str) -> bool:
    """Whether folded text is something that the vocabulary could hold."""
    return bool(_WORD.fullmatch(text))


class PendingWords:
    """Collects the words of many index entries, so that each is folded and looked up once."""

    def __init__(self) -> None:
        self._chunks: set[bytes] = set()

    def __bool__(self) -> bool:
        return bool(self._chunks)

    @property
    def is_full(self) -> bool:
        return len(self._chunks) >= _MAX_PENDING

    def add(self, texts: Iterable[str]) -> None:
        """Note titles and names, as `indexed_texts` gives them."""
        for some in in_batches(texts):
            data = " ".join(some).encode(errors="replace")
            self._chunks.update(data.translate(_ASCII_CLASSES).split())

    def save(self, connection: Connection) -> None:
        """Call this once their entries are in the index, in only one transaction at a time."""
        found = set(_WORD.findall(fold(b" ".join(self._chunks).decode())))
        self._chunks.clear()
        new = sorted(_unknown(connection, found))
        insert_rows(connection, words, words.c.keys(), [(word, word[::-1]) for word in new])


def add_words(connection: Connection, entries: Sequence[IndexEntry]) -> None:
    """Only one transaction at a time may call this."""
    pending = PendingWords()
    pending.add(text for entry in entries for text in entry[1:3])
    pending.save(connection)


def _unknown(connection: Connection, candidates: set[str]) -> Iterable[str]:
    if connection.dialect.name != "sqlite":
        return candidates - known_words(connection, candidates)
    # One parameter, and no row for each known word.
    return connection.scalars(_UNKNOWN_IN_SQLITE, {"words": json.dumps(list(candidates))}).all()


def known_words(connection: Connection, candidates: Iterable[str]) -> set[str]:
    batches = in_batches(candidates)
    return {word for some in batches for word in _known(among=some).scalars(connection)}


@sql_template
def _known(*, among: Any) -> Select[str]:
    return select(words.c.word).where(words.c.word.in_(among))


def words_starting(connection: Connection, prefix: str, limit: int) -> list[str]:
    """The words that begin with some text, shortest first."""
    start = fold(prefix)[:_MAX_LENGTH]
    return _shortest(first=start or " ", last=start + _AFTER_ALL, limit=limit).scalars(connection)


@sql_template
def _shortest(*, first: Any, last: Any, limit: Any) -> Select[str]:
    word = words.c.word
    found = select(word).where(word.between(first, last))
    return found.order_by(func.length(word), word).limit(limit)


def words_resembling(connection: Connection, word: str, edits: int) -> Sequence[str]:
    """Words of about the same length that begin or end as this one does.

    One slip leaves the beginning or the end whole, so this has every word that is one edit away.
    """
    start = word[: min(len(word) // 2, _MAX_AFFIX)]
    end = word[::-1][: min((len(word) - 1) // 2, _MAX_AFFIX)]
    bounds = {
        "start": start,
        "after_start": start + _AFTER_ALL,
        "end": end,
        "after_end": end + _AFTER_ALL,
        "shortest": len(word) - edits,
        "longest": len(word) + edits,
    }
    return _with_affix(**bounds).scalars(connection)


@sql_template
def _with_affix(**bounds: Any) -> Select[str]:
    return select(words.c.word).where(
        words.c.word.between(bounds["start"], bounds["after_start"])
        | words.c.backwards.between(bounds["end"], bounds["after_end"]),
        func.length(words.c.word).between(bounds["shortest"], bounds["longest"]),
    )
