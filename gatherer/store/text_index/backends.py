"""The text index and its ranking: FTS5 on SQLite, tsvector on PostgreSQL, a table on Oracle.

An entry belongs to a product version.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from itertools import chain
from operator import add
from typing import Any, ClassVar, Protocol

import sqlalchemy as sa
from sqlalchemy import Column, ColumnElement, Connection, Select, func, select

from gatherer.store.connections.bulk_copy import copy_rows
from gatherer.store.connections.dialects import not_for_oracle
from gatherer.store.connections.sqlite_inserts import insert_into_fts5
from gatherer.store.database import in_batches, insert_rows
from gatherer.store.statements import BoundSql, sql_template
from gatherer.store.tables.columns import metadata
from gatherer.store.tables.core import versions
from gatherer.store.text_index import fts5_queries as fts5
from gatherer.store.text_index.sampling import sample_terms
from gatherer.store.text_index.terms import (
    MAX_POSITION,
    MAX_TERM_LENGTH,
    Clause,
    IndexEntry,
    Phrase,
    SearchZone,
    Tier,
    positioned_terms,
    tokenize,
)

Scale = Sequence[tuple[Clause, int]]
"""The points for a word: those of the first clause that holds.

Each clause holds wherever the one before it does, and the last for every match.
"""

_NATIVE = not_for_oracle("text index")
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


class TextIndex(Protocol):
    """The interface that each database's index implements."""

    is_in_ranking_order: ClassVar[bool] = False
    """Whether it gives matches by their `place`: the title's length, then the id."""

    def add(self, connection: Connection, entries: Sequence[IndexEntry]) -> None:
        """Index some versions."""

    def remove(self, connection: Connection, entries: Sequence[IndexEntry]) -> None:
        """Remove entries, which must be exactly as they were added."""

    def clear(self, connection: Connection) -> None:
        """Remove every entry."""

    def flush(self, connection: Connection) -> None:
        """Make the entries that were added as quick to search as the rest."""
        return

    def begin_search(self, connection: Connection) -> None:
        """Set up a transaction that is about to search."""
        return

    def matching(self, wanted: Sequence[Clause]) -> Select[Any]:
        """The ids of the versions for which every clause holds."""

    def bound_matching(self, connection: Connection, wanted: Sequence[Clause]) -> BoundSql:
        """`matching`, as an argument for a template."""
        return _as_built(self.matching(wanted))

    def simplified(self, connection: Connection, phrases: Sequence[Phrase]) -> Sequence[Phrase]:
        """Phrases that have the same matches in this transaction, and are quicker to look up."""
        return phrases

    def materialized(self, connection: Connection, ids: BoundSql) -> BoundSql:
        """Run a `bound_matching` query once, so that several statements can use its result."""

    def in_ranking_order(self, connection: Connection, tiers: Sequence[Tier]) -> BoundSql:
        """The `id` and `place` of each version in any of the tiers, if `is_in_ranking_order`."""
        raise NotImplementedError

    def count_named(self, term: ColumnElement[str]) -> Select[Any]:
        """How many entries have a word of the vocabulary in their title or names."""

    def score(
        self, connection: Connection, scales: Sequence[Scale], required: Sequence[Clause]
    ) -> BoundSql:
        """The sum of the points of a row of `versions` for which the `required` clauses hold."""

        def holds(clause: Clause, scale: Scale) -> BoundSql:
            others = [each for each in required if each != scale[-1][0]]
            return _is_one_of(self.bound_matching(connection, [clause, *others]))

        return _points(scales, holds)


def text_index(connection: Connection) -> TextIndex:
    return INDEXES[connection.dialect.name]


def _points(scales: Sequence[Scale], holds: Callable[[Clause, Scale], BoundSql]) -> BoundSql:
    steps = (
        [_step(holds(c, scale), points=points) for c, points in scale[:-1]] for scale in scales
    )
    return _sum_of_first_steps(*steps)


@sql_template
def _step(test: ColumnElement[bool], *, points: Any) -> tuple[Any, Any]:
    return test, points


@sql_template
def _sum_of_first_steps(*scales: list[tuple[Any, Any]]) -> Any:
    return reduce(add, (sa.case(*steps, else_=0) for steps in scales))


@sql_template
def _is_one_of(ids: Select[Any]) -> ColumnElement[bool]:
    return (versions.c.id + 0).in_(ids)


@sql_template
def _as_built(ids: Select[Any]) -> Select[Any]:
    return ids


@sql_template
def _with_query(build: Callable[[Any], Any], *, query: Any) -> Any:
    return build(query)


@sql_template
def _aggregated(aggregate: Callable[[Any], Any], ids: Select[Any]) -> Select[Any]:
    return ids.with_only_columns(aggregate(ids.selected_columns[0]))


class _NativeIndex(TextIndex):
    """One with a query language, so that a single parameter holds any clauses."""

    @abstractmethod
    def _query(self, wanted: Sequence[Clause]) -> str: ...

    @abstractmethod
    def _ids(self, query: ColumnElement[str]) -> Select[Any]: ...

    def matching(self, wanted: Sequence[Clause]) -> Select[Any]:
        return self._ids(sa.literal(self._query(wanted)))

    def bound_matching(self, connection: Connection, wanted: Sequence[Clause]) -> BoundSql:
        return _with_query(self._ids, query=self._quick_query(connection, wanted))

    def _quick_query(self, connection: Connection, wanted: Sequence[Clause]) -> str:
        return self._query([(self.simplified(connection, p), zone) for p, zone in wanted])


class _Fts5(_NativeIndex):
    is_in_ranking_order = True

    _columns = ("rowid", "title", "names", "body")

    def add(self, connection: Connection, entries: Sequence[IndexEntry]) -> None:
        insert_into_fts5(connection, "product_search", self._columns, self._rows(entries))

    def remove(self, connection: Connection, entries: Sequence[IndexEntry]) -> None:
        rows = [("delete", *row) for row in self._rows(entries)]
        insert_into_fts5(connection, "product_search", ("product_search", *self._columns), rows)

    def clear(self, connection: Connection) -> None:
        insert_into_fts5(connection, "product_search", ["product_search"], [["delete-all"]])

    def _rows(self, entries: Sequence[IndexEntry]) -> list[tuple[int, str, str, str]]:
        rows = []
        for key, title, names, body, length in entries:
            # FTS5's ascii tokenizer gives ASCII text the same terms as `tokenize` does, and faster.
            if not (title.isascii() and names.isascii() and body.isascii()):
                parts = title, names, body
                title, names, body = (p if p.isascii() else " ".join(tokenize(p)) for p in parts)
            if marks := sample_terms(key):
                body = f"{body} {marks}"
            rows.append((fts5.place(length, key), title, names, body))
        rows.sort()  # FTS5 starts a new segment whenever a rowid is lower than the last.
        return rows

    def _query(self, wanted: Sequence[Clause]) -> str:
        return fts5.expression(wanted)

    def _ids(self, query: ColumnElement[str]) -> Select[Any]:
        found = select(fts5.VERSION_ID.label("id")).where(fts5.is_match(query))
        return found.execution_options(**_NATIVE)

    def simplified(self, connection: Connection, phrases: Sequence[Phrase]) -> Sequence[Phrase]:
        return fts5.without_prefixes(connection, phrases)

    def materialized(self, connection: Connection, ids: BoundSql) -> BoundSql:
        found = _aggregated(self._as_list, ids).scalar(connection)
        return _with_query(self._listed, query=found)

    @staticmethod
    def _as_list(key: ColumnElement[int]) -> ColumnElement[Any]:
        return func.json_group_array(key)

    @staticmethod
    def _listed(ids: ColumnElement[str]) -> Select[Any]:
        return select(func.json_each(ids).table_valued("value")).execution_options(**_NATIVE)

    def in_ranking_order(self, connection: Connection, tiers: Sequence[Tier]) -> BoundSql:
        query = partial(self._quick_query, connection)
        each = ([query(wanted), *(query([c]) for c in unwanted)] for wanted, unwanted in tiers)
        either = " OR ".join(f"(({') NOT ('.join(parts)}))" for parts in each)
        return fts5.in_ranking_order(query=either)

    def count_named(self, term: ColumnElement[str]) -> Select[Any]:
        query = sa.literal('{title names}: "').concat(term).concat('"')
        counted = select(func.count()).where(fts5.is_match(query.self_group()))
        return counted.execution_options(**_NATIVE)


class _TsVector(_NativeIndex):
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

    def materialized(self, connection: Connection, ids: BoundSql) -> BoundSql:
        found = _aggregated(self._as_list, ids).scalar(connection)
        return _with_query(self._listed, query=found or "{}")

    @staticmethod
    def _as_list(key: ColumnElement[int]) -> ColumnElement[Any]:
        return sa.cast(func.array_agg(key), sa.Text)

    @staticmethod
    def _listed(ids: ColumnElement[str]) -> Select[Any]:
        array = sa.cast(sa.cast(ids, sa.Text), sa.ARRAY(sa.BigInteger))
        return select(func.unnest(array)).execution_options(**_NATIVE)

    def count_named(self, term: ColumnElement[str]) -> Select[Any]:
        matches = self._matches(term.concat(":AB"))
        return select(func.count()).where(matches).execution_options(**_NATIVE)

    def score(
        self, connection: Connection, scales: Sequence[Scale], required: Sequence[Clause]
    ) -> BoundSql:
        total = _points(scales, lambda c, _: _with_query(self._matches, query=self._query([c])))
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


INDEXES: dict[str, TextIndex] = {
    "sqlite": _Fts5(),
    "postgresql": _TsVector(),
    "oracle": TermTable(),
}
