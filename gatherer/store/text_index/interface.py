"""What the text index of each database offers. An entry belongs to a product version."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import reduce
from operator import add
from typing import Any, NamedTuple, Protocol

import sqlalchemy as sa
from sqlalchemy import ColumnElement, Connection, Select

from gatherer.store.conditions import count_of, first
from gatherer.store.statements import BoundSql, sql_template
from gatherer.store.tables.core import versions
from gatherer.store.text_index.terms import (
    Clause,
    IndexEntry,
    Phrase,
    Tier,
)

Scale = Sequence[tuple[Clause, int]]
"""The points for a word: those of the first clause that holds.

Each clause holds wherever the one before it does, and the last for every match.
"""


class Entries(NamedTuple):
    """What a query of the index has found."""

    ids: BoundSql
    number: int


class TextIndex(Protocol):
    """The interface that each database's index implements."""

    def add(self, connection: Connection, entries: Sequence[IndexEntry]) -> None:
        """Index some versions."""

    def remove(self, connection: Connection, entries: Sequence[IndexEntry]) -> None:
        """Remove entries, which must be exactly as they were added."""

    def clear(self, connection: Connection) -> None:
        """Remove every entry."""

    def flush(self, connection: Connection) -> None:
        """Make the entries that were added as quick to search as the rest."""
        return

    def compact(self, connection: Connection) -> bool:
        """Do a little of the work that makes searches quicker. False if none was left."""
        return False

    def begin_search(self, connection: Connection) -> None:
        """Set up a transaction that is about to search."""
        return

    def matching(self, wanted: Sequence[Clause]) -> Select[Any]:
        """The ids of the versions for which every clause holds."""

    def bound_matching(self, connection: Connection, wanted: Sequence[Clause]) -> BoundSql:
        """`matching`, as an argument for a template."""
        return _as_built(self.matching(wanted))

    def attempts(self, connection: Connection, wanted: Sequence[Clause]) -> list[BoundSql]:
        """Queries to try in turn until one gives enough matches. Only the last gives them all."""
        return [self.bound_matching(connection, wanted)]

    def simplified(self, connection: Connection, phrases: Sequence[Phrase]) -> Sequence[Phrase]:
        """Phrases that have the same matches in this transaction, and are quicker to look up."""
        return phrases

    def materialized(self, connection: Connection, ids: BoundSql) -> BoundSql:
        """Run a `bound_matching` query once, so that several statements can use its result."""

    def first_entries(self, connection: Connection, ids: BoundSql, limit: int) -> Entries:
        """Like `materialized`, and counted. It is of use only if they are fewer than the limit."""
        return Entries(ids, count_of(first(ids, limit=limit)).scalar(connection))

    def in_ranking_order(self, connection: Connection, tiers: Sequence[Tier]) -> BoundSql | None:
        """The `id` and `place` of each version in any of the tiers, if it is kept in that order.

        The place goes by the title's length, and then by the id.
        """
        return None

    def among(
        self, connection: Connection, wanted: Sequence[Clause], ids: list[int], matches: int
    ) -> BoundSql:
        """Those of a few versions for which every clause holds, as for about so many `matches`."""
        return _only(self.bound_matching(connection, wanted), ids=ids)

    def count_named(self, term: ColumnElement[str]) -> Select[Any]:
        """How many entries have a word of the vocabulary in their title or names."""

    def score(
        self, connection: Connection, scales: Sequence[Scale], required: Sequence[Clause]
    ) -> BoundSql:
        """The sum of the points of a row of `versions` for which the `required` clauses hold."""

        def holds(clause: Clause, scale: Scale) -> BoundSql:
            others = [each for each in required if each != scale[-1][0]]
            return _is_one_of(self.bound_matching(connection, [clause, *others]))

        return sum_of_points(scales, holds)


def sum_of_points(scales: Sequence[Scale], holds: Callable[[Clause, Scale], BoundSql]) -> BoundSql:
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
def _only(found: Select[Any], *, ids: Any) -> Select[Any]:
    return found.where(found.selected_columns[0].in_(ids))


@sql_template
def _as_built(ids: Select[Any]) -> Select[Any]:
    return ids


@sql_template
def with_value(build: Callable[[Any], Any], *, value: Any) -> Any:
    return build(value)


@sql_template
def _aggregated(aggregate: Callable[[Any], Any], ids: Select[Any]) -> Select[Any]:
    return ids.with_only_columns(aggregate(ids.selected_columns[0]))


@sql_template
def _first_aggregated(aggregate: Callable[[Any], Any], ids: Select[Any], *, limit: Any) -> Any:
    found = sa.select(aggregate(ids.limit(limit).subquery().c[0]), sa.func.count())
    return found.execution_options(**ids.get_execution_options())


class NativeIndex(TextIndex):
    """One with a query language, so that a single parameter holds any clauses."""

    @abstractmethod
    def _query(self, wanted: Sequence[Clause]) -> str: ...

    @abstractmethod
    def _ids(self, query: ColumnElement[str]) -> Select[Any]: ...

    @abstractmethod
    def _as_list(self, key: ColumnElement[int]) -> ColumnElement[Any]:
        """An aggregate that gives ids as one text."""

    @abstractmethod
    def _listed(self, ids: ColumnElement[str]) -> Select[Any]:
        """The ids in such a text."""

    def materialized(self, connection: Connection, ids: BoundSql) -> BoundSql:
        return with_value(self._listed, value=_aggregated(self._as_list, ids).scalar(connection))

    def first_entries(self, connection: Connection, ids: BoundSql, limit: int) -> Entries:
        ((listed, number),) = _first_aggregated(self._as_list, ids, limit=limit).rows(connection)
        return Entries(with_value(self._listed, value=listed), number)

    def matching(self, wanted: Sequence[Clause]) -> Select[Any]:
        return self._ids(sa.literal(self._query(wanted)))

    def bound_matching(self, connection: Connection, wanted: Sequence[Clause]) -> BoundSql:
        return with_value(self._ids, value=self._quick_query(connection, wanted))

    def _quick_query(self, connection: Connection, wanted: Sequence[Clause]) -> str:
        return self._query([(self.simplified(connection, p), zone) for p, zone in wanted])
