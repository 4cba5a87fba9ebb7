"""The text index on PostgreSQL."""

from collections.abc import Sequence
from functools import cache
from operator import add
from typing import Any

import sqlalchemy as sa
from sqlalchemy import ColumnElement, Connection, Select, func, select

from gatherer.store.connections.bulk_copy import copy_rows
from gatherer.store.connections.dialects import not_for_oracle
from gatherer.store.statements import BoundSql, sql_template
from gatherer.store.tables.core import versions
from gatherer.store.text_index.interface import NativeIndex, Scale, sum_of_points, with_value
from gatherer.store.text_index.sampling import sample_terms
from gatherer.store.text_index.terms import (
    MAX_POSITION,
    MAX_TERM_LENGTH,
    Clause,
    IndexEntry,
    Phrase,
    SearchZone,
    positioned_terms,
)

_NATIVE = not_for_oracle("text index")


class TsVectorIndex(NativeIndex):
    _table = sa.table("product_search", sa.column("version_id"), sa.column("terms"))
    # Every look-up reads the whole list of pending entries. Only the owner may merge it.
    _flush = sa.text(
        "SELECT gin_clean_pending_list(oid) FROM pg_class "
        "WHERE oid = to_regclass('ix_product_search_terms') AND pg_has_role(relowner, 'USAGE')"
    )
    # The planner underrates what `@@` costs, and under a limit would try it on every row. A generic
    # plan would also parse the query again for each. A forced scan looks dear enough to compile.
    _settings = select(
        func.set_config("enable_seqscan", "off", sa.true()),
        func.set_config("plan_cache_mode", "force_custom_plan", sa.true()),
        func.set_config("jit", "off", sa.true()),
    )

    def add(self, connection: Connection, entries: Sequence[IndexEntry]) -> None:
        if entries:  # Lazily, so that the server indexes some while the next are made.
            rows = ((e[0], f"{_tsvector(e[1:4])} {sample_terms(e[0])}") for e in entries)
            copy_rows(connection, self._table.name, self._table.c.keys(), rows)

    def remove(self, connection: Connection, entries: Sequence[IndexEntry]) -> None:
        which = self._table.c.version_id.in_([entry[0] for entry in entries])
        connection.execute(self._table.delete().where(which), execution_options=_NATIVE)

    def clear(self, connection: Connection) -> None:
        connection.execute(sa.text("TRUNCATE product_search"), execution_options=_NATIVE)

    def flush(self, connection: Connection) -> None:
        connection.execute(self._flush, execution_options=_NATIVE)

    def begin_search(self, connection: Connection) -> None:
        connection.execute(self._settings, execution_options=_NATIVE)

    def _ids(self, query: ColumnElement[str]) -> Select[Any]:
        found = select(self._table.c.version_id).where(self._matches(query))
        return found.execution_options(**_NATIVE)

    def _as_list(self, key: ColumnElement[int]) -> ColumnElement[Any]:
        return func.coalesce(sa.cast(func.array_agg(key), sa.Text), "{}")

    def _listed(self, ids: ColumnElement[str]) -> Select[Any]:
        array = sa.cast(sa.cast(ids, sa.Text), sa.ARRAY(sa.BigInteger))
        return select(func.unnest(array)).execution_options(**_NATIVE)

    def count_named(self, term: ColumnElement[str]) -> Select[Any]:
        matches = self._matches(term.concat(":AB"))
        return select(func.count()).where(matches).execution_options(**_NATIVE)

    def score(
        self, connection: Connection, scales: Sequence[Scale], required: Sequence[Clause]
    ) -> BoundSql:
        total = sum_of_points(
            scales, lambda c, _: with_value(self._matches, value=self._query([c]))
        )
        return _of_own_entry(self._table, total)

    def _matches(self, query: ColumnElement[str] | str) -> ColumnElement[bool]:
        from sqlalchemy.dialects.postgresql import TSQUERY  # SQLite is spared its slow import.

        return self._table.c.terms.bool_op("@@")(sa.cast(query, TSQUERY))

    def _query(self, wanted: Sequence[Clause]) -> str:
        clauses = []
        for phrases, zone in wanted:
            weights = "" if zone is SearchZone.ANYWHERE else "AB"[: zone.value]
            choices = (_phrase(phrase, weights) for phrase in phrases)
            clauses.append(f"({' | '.join(choices)})")
        return " & ".join(clauses)


@sql_template
def _of_own_entry(entries: sa.TableClause, value: ColumnElement[int]) -> ColumnElement[int]:
    own = select(value).where(entries.c.version_id == versions.c.id)
    return own.execution_options(**_NATIVE).scalar_subquery()


def _tsvector(parts: Sequence[str]) -> str:
    # A term holds no space, quote or colon, so it needs no quoting.
    pieces: list[str] = []
    for weight, (first, terms) in zip("ABD", positioned_terms(parts), strict=True):
        pieces += map(add, terms, _position_marks(weight)[first : first + len(terms)])
    return " ".join(pieces)


@cache
def _position_marks(weight: str) -> list[str]:
    return [f":{position}{weight}" for position in range(MAX_POSITION + 1)]


def _phrase(phrase: Phrase, weights: str) -> str:
    words, prefix = phrase
    flags = [weights] * (len(words) - 1) + ["*" * prefix + weights]
    pairs = zip(words, flags, strict=True)
    return " <-> ".join(
        f"'{term[:MAX_TERM_LENGTH]}'{':' * bool(flag)}{flag}" for term, flag in pairs
    )
