"""The text index: FTS5 on SQLite, tsvector on PostgreSQL. An entry belongs to a product version."""

from collections.abc import Sequence
from enum import Enum
from typing import Any, Protocol

from sqlalchemy import Connection, Select, cast, column, select, table, text
from sqlalchemy.dialects.postgresql import TSQUERY

from gatherer.catalog.terms import Word, terms
from gatherer.store.database import insert_into_sqlite

Entry = tuple[int, str, str, str]
"""A version's id, and its three `indexed_texts`."""

_LONGEST_TERM = 200
_MOST_POSITIONS = 16_000


class Zone(Enum):
    """Where a word may be found, as FTS5 columns and as tsvector weights."""

    TITLE = "{title}", "A"
    NAMES = "{title names}", "AB"
    ANYWHERE = "{title names body}", ""


class TextIndex(Protocol):
    """What each database does its own way."""

    def add(self, connection: Connection, entries: Sequence[Entry]) -> None:
        """Index some versions."""

    def remove(self, connection: Connection, entries: Sequence[Entry]) -> None:
        """Take out entries, which must be just as they were added."""

    def matching(self, wanted: Sequence[tuple[Word, Zone]]) -> Select[Any]:
        """The ids of the versions that have every word in its zone."""


def text_index(connection: Connection) -> TextIndex:
    """The index of a connection's database."""
    return _Fts5() if connection.dialect.name == "sqlite" else _TsVector()


class _Fts5:
    _table = table("product_search", column("rowid"), column("product_search"))

    _columns = ("rowid", "title", "names", "body")

    def add(self, connection: Connection, entries: Sequence[Entry]) -> None:
        insert_into_sqlite(connection, "product_search", self._columns, self._rows(entries))

    def remove(self, connection: Connection, entries: Sequence[Entry]) -> None:
        rows = [("delete", *row) for row in self._rows(entries)]
        insert_into_sqlite(connection, "product_search", ("product_search", *self._columns), rows)

    @staticmethod
    def _rows(entries: Sequence[Entry]) -> list[tuple[int | str, ...]]:
        # FTS5's ascii tokenizer gives ASCII text the same terms as `terms` does, and faster.
        return [
            (key, *[part if part.isascii() else " ".join(terms(part)) for part in parts])
            for key, *parts in entries
        ]

    def matching(self, wanted: Sequence[tuple[Word, Zone]]) -> Select[Any]:
        clauses = []
        for word, zone in wanted:
            forms = filter(None, (" ".join(word.terms), word.joined))
            choices = " OR ".join(f'"{form}"{"*" * word.prefix}' for form in forms)
            clauses.append(f"{zone.value[0]}: ({choices})")
        query = " AND ".join(clauses)
        return select(self._table.c.rowid).where(self._table.c.product_search.op("MATCH")(query))


class _TsVector:
    _table = table("product_search", column("version_id"), column("terms"))

    def add(self, connection: Connection, entries: Sequence[Entry]) -> None:
        rows = [{"id": key, "terms": _vector(parts)} for key, *parts in entries]
        if rows:
            connection.execute(
                text("INSERT INTO product_search VALUES (:id, CAST(:terms AS tsvector))"), rows
            )

    def remove(self, connection: Connection, entries: Sequence[Entry]) -> None:
        ids = [entry[0] for entry in entries]
        connection.execute(self._table.delete().where(self._table.c.version_id.in_(ids)))

    def matching(self, wanted: Sequence[tuple[Word, Zone]]) -> Select[Any]:
        clauses = []
        for word, zone in wanted:
            forms = [word.terms, *([(word.joined,)] if word.joined else [])]
            choices = (_phrase(form, zone.value[1], prefix=word.prefix) for form in forms)
            clauses.append(f"({' | '.join(choices)})")
        query = cast(" & ".join(clauses), TSQUERY)
        return select(self._table.c.version_id).where(self._table.c.terms.op("@@")(query))


def _vector(parts: Sequence[str]) -> str:
    weighted = (
        (term, weight) for part, weight in zip(parts, "ABD", strict=True) for term in terms(part)
    )
    numbered = zip(range(1, _MOST_POSITIONS), weighted, strict=False)
    return " ".join(f"'{term[:_LONGEST_TERM]}':{at}{weight}" for at, (term, weight) in numbered)


def _phrase(words: Sequence[str], weights: str, *, prefix: bool) -> str:
    flags = [weights] * (len(words) - 1) + ["*" * prefix + weights]
    pairs = zip(words, flags, strict=True)
    return " <-> ".join(f"'{term[:_LONGEST_TERM]}'{':' * bool(flag)}{flag}" for term, flag in pairs)
