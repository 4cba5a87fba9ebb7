"""The text index on Oracle."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, ColumnElement, Connection, Select, func, select

from gatherer.store.database import in_batches, insert_rows
from gatherer.store.statements import BoundSql
from gatherer.store.tables.columns import metadata
from gatherer.store.text_index.interface import TextIndex
from gatherer.store.text_index.sampling import sample_terms
from gatherer.store.text_index.terms import (
    MAX_TERM_LENGTH,
    Clause,
    IndexEntry,
    Phrase,
    SearchZone,
    positioned_terms,
)

term_rows = sa.Table(
    "product_search_terms",
    sa.MetaData(naming_convention=metadata.naming_convention),
    Column("version_id", sa.BigInteger, primary_key=True, autoincrement=False),
    Column("place", sa.Integer, primary_key=True, autoincrement=False),
    Column("part", sa.Integer, nullable=False),
    Column("term", sa.String(MAX_TERM_LENGTH), nullable=False),
    sa.Index("ix_product_search_terms_term", "term", "part", "version_id", "place"),
)
_INSERT_BATCH_SIZE = 20_000


class TermTable(TextIndex):
    """The `TextIndex` for Oracle, in plain SQL: one row for each term of each version."""

    def add(self, connection: Connection, entries: Sequence[IndexEntry]) -> None:
        rows = (
            (key, place, part, term)
            for key, title, names, body, _ in entries
            for part, (first, terms) in enumerate(positioned_terms((title, names, body)))
            for place, term in enumerate(terms, first)
        )
        marks = (
            (key, -place, SearchZone.NAMES.value, term)
            for key, *_ in entries
            for place, term in enumerate(sample_terms(key).split(), 1)
        )
        for batch in in_batches(chain(rows, marks), _INSERT_BATCH_SIZE):
            insert_rows(connection, term_rows, term_rows.c.keys(), batch)

    def remove(self, connection: Connection, entries: Sequence[IndexEntry]) -> None:
        for ids in in_batches(entry[0] for entry in entries):
            connection.execute(term_rows.delete().where(term_rows.c.version_id.in_(ids)))

    def clear(self, connection: Connection) -> None:
        connection.execute(term_rows.delete())

    def matching(self, wanted: Sequence[Clause]) -> Select[Any]:
        words = []
        for phrases, zone in wanted:
            choices = [_phrase_query(phrase, zone) for phrase in phrases]
            words.append(select(sa.union_all(*choices).subquery().c.version_id).distinct())
        return _intersection(words)

    def materialized(self, connection: Connection, ids: BoundSql) -> BoundSql:
        return ids  # Oracle takes a list of at most 1,000 values.

    def count_named(self, term: ColumnElement[str]) -> Select[Any]:
        c = term_rows.c
        return select(func.count()).where(c.term == term, c.part < SearchZone.NAMES.value)


def _phrase_query(phrase: Phrase, zone: SearchZone) -> Select[Any]:
    (terms, prefix), c, found = phrase, term_rows.c, []
    for offset, whole in enumerate(terms):
        term = whole[:MAX_TERM_LENGTH]  # It holds neither % nor _.
        test = c.term.like(f"{term}%") if prefix and offset == len(terms) - 1 else c.term == term
        start = (c.place - sa.literal_column(str(offset))).label("opening")
        found.append(select(c.version_id, start).where(test, c.part < zone.value))
    return _intersection(found)


def _intersection(selects: Sequence[Select[Any]]) -> Select[Any]:
    """The versions of the rows that every select gives. None may give a row twice."""
    rows = sa.union_all(*selects).subquery()
    return select(rows.c.version_id).group_by(*rows.c).having(func.count() == len(selects))
