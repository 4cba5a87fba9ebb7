"""The text index on SQLite."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import sqlalchemy as sa
from sqlalchemy import ColumnElement, Connection, Select, func, select

from gatherer.store.connections.dialects import not_for_oracle
from gatherer.store.connections.sqlite_inserts import insert_into_fts5
from gatherer.store.statements import BoundSql
from gatherer.store.text_index import fts5_queries
from gatherer.store.text_index.interface import NativeIndex, with_value
from gatherer.store.text_index.sampling import sample_terms
from gatherer.store.text_index.terms import (
    Clause,
    IndexEntry,
    Phrase,
    Tier,
    tokenize,
)

_NATIVE = not_for_oracle("text index")
_MERGED_PAGES = 500
_MATCHES_PER_LOOK_UP = 3000
"""Skimming so many entries costs what finding one version's does."""


class Fts5Index(NativeIndex):
    _columns = ("rowid", "title", "names", "body")

    def add(self, connection: Connection, entries: Sequence[IndexEntry]) -> None:
        insert_into_fts5(connection, "product_search", self._columns, self._rows(entries))

    def remove(self, connection: Connection, entries: Sequence[IndexEntry]) -> None:
        rows = [("delete", *row) for row in self._rows(entries)]
        insert_into_fts5(connection, "product_search", ("product_search", *self._columns), rows)

    def clear(self, connection: Connection) -> None:
        insert_into_fts5(connection, "product_search", ["product_search"], [["delete-all"]])

    def compact(self, connection: Connection) -> bool:
        """A search looks each term up in every segment. This merges four or more of like size."""
        driver: Any = connection.connection.dbapi_connection
        before = driver.total_changes
        command = "merge", _MERGED_PAGES
        insert_into_fts5(connection, "product_search", ["product_search", "rank"], [command])
        return bool(driver.total_changes - before > 1)

    def _rows(self, entries: Sequence[IndexEntry]) -> list[tuple[int, str, str, str]]:
        rows = []
        for key, title, names, body, length in entries:
            # FTS5's ascii tokenizer gives ASCII text the same terms as `tokenize` does, and faster.
            if not (title.isascii() and names.isascii() and body.isascii()):
                parts = title, names, body
                title, names, body = (p if p.isascii() else " ".join(tokenize(p)) for p in parts)
            if marks := sample_terms(key):
                body = f"{body} {marks}"
            rows.append((fts5_queries.place(length, key), title, names, body))
        rows.sort()  # FTS5 starts a new segment whenever a rowid is lower than the last.
        return rows

    def _query(self, wanted: Sequence[Clause]) -> str:
        return fts5_queries.expression(wanted)

    def _ids(self, query: ColumnElement[str]) -> Select[Any]:
        found = select(fts5_queries.VERSION_ID.label("id")).where(fts5_queries.is_match(query))
        return found.execution_options(**_NATIVE)

    def simplified(self, connection: Connection, phrases: Sequence[Phrase]) -> Sequence[Phrase]:
        return fts5_queries.without_prefixes(connection, phrases, lossy=False)

    def attempts(self, connection: Connection, wanted: Sequence[Clause]) -> list[BoundSql]:
        some = [(fts5_queries.without_prefixes(connection, p, lossy=True), z) for p, z in wanted]
        queries = dict.fromkeys([self._query(some), self._quick_query(connection, wanted)])
        return [with_value(self._ids, value=query) for query in queries]

    def _as_list(self, key: ColumnElement[int]) -> ColumnElement[Any]:
        return func.json_group_array(key)

    def _listed(self, ids: ColumnElement[str]) -> Select[Any]:
        return select(func.json_each(ids).table_valued("value")).execution_options(**_NATIVE)

    def in_ranking_order(self, connection: Connection, tiers: Sequence[Tier]) -> BoundSql:
        query = partial(self._quick_query, connection)
        each = ([query(wanted), *(query([c]) for c in unwanted)] for wanted, unwanted in tiers)
        either = " OR ".join(f"(({') NOT ('.join(parts)}))" for parts in each)
        return fts5_queries.in_ranking_order(query=either)

    def among(
        self, connection: Connection, wanted: Sequence[Clause], ids: list[int], matches: int
    ) -> BoundSql:
        phrases = (each for some, _ in wanted for each in self.simplified(connection, some))
        # For a prefix, each look-up would read all its entries.
        if matches < len(ids) * _MATCHES_PER_LOOK_UP or any(each.prefix for each in phrases):
            return super().among(connection, wanted, ids, matches)
        return fts5_queries.among(query=self._quick_query(connection, wanted), ids=ids)

    def count_named(self, term: ColumnElement[str]) -> Select[Any]:
        query = sa.literal('{title names}: "').concat(term).concat('"')
        counted = select(func.count()).where(fts5_queries.is_match(query.self_group()))
        return counted.execution_options(**_NATIVE)
