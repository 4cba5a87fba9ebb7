"""The versions that a plan's words find in the text index, published or not."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Select, select, union

from gatherer.catalog.text_search.plan import COUNTED, Plan
from gatherer.catalog.text_search.probes import count_up_to
from gatherer.store.conditions import count_of, first
from gatherer.store.statements import BoundSql, sql_template
from gatherer.store.tables.core import versions
from gatherer.store.text_index.backends import text_index
from gatherer.store.text_index.interface import Entries
from gatherer.store.text_index.sampling import sample_phrase
from gatherer.store.text_index.terms import Clause, SearchZone


class TextMatches:
    """For one search. Nothing is looked up until it is needed."""

    def __init__(
        self,
        connection: Connection,
        plan: Plan,
        within: BoundSql | None = None,
        implied: Sequence[Clause] = (),
        entries: Entries | None = None,
    ) -> None:
        """`within` are a few ids, if only those can be results. `implied` holds for them all.

        `entries` are all that the words find, if planning has kept them.
        """
        self.plan, self.within, self._entries = plan, within, entries
        self._connection, self._index = connection, text_index(connection)
        self.clauses: list[Clause] = [(w.phrases, SearchZone.ANYWHERE) for w in plan.required]
        self.clauses += implied

    @property
    def most(self) -> int:
        """The entries of the rarest word, as far as planning has counted them."""
        return min(n for at, n in enumerate(self.plan.counts) if at not in self.plan.ignored)

    @property
    def may_be_many(self) -> bool:
        return not (self.plan.is_small or self.within) and self.most >= COUNTED

    @cached_property
    def ids(self) -> BoundSql:
        ids = self._entries.ids if self._entries else self._looked_up()
        return _with_related(ids, related=list(self.plan.related)) if self.plan.related else ids

    def _looked_up(self) -> BoundSql:
        """Several statements may need them, so several terms are looked up once for all."""
        ids = self._with_words
        if self.within or sum(len(word.typed.terms) for word in self.plan.required) > 1:
            return self._index.materialized(self._connection, ids)
        return ids

    @property
    def _with_words(self) -> BoundSql:
        return self.restricted(self._index.bound_matching(self._connection, self.clauses))

    def among(self, ids: list[int], total: int) -> set[int]:
        """The matches among a few versions that pass the filters. There are `total` or more."""
        index, connection = self._index, self._connection
        found = index.among(connection, self.clauses, ids, total).scalars(connection)
        return {*found, *(self.plan.related.keys() & ids)}

    def sample(self, level: int) -> BoundSql:
        """The ids of one in `2**level` of those that have the words."""
        in_sample = [sample_phrase(level)], SearchZone.ANYWHERE
        return self._index.bound_matching(self._connection, [in_sample, *self.clauses])

    def count(self, without: BoundSql | None = None, *, level: int = 0) -> int:
        """How many have the words, or how many of a sample do. This reads only the index."""
        if self._entries and not (without or level):
            return self._entries.number
        ids = self.sample(level) if level else self._with_words
        return int(count_of(_except(ids, without) if without else ids).scalar(self._connection))

    def count_up_to(self, limit: int, without: BoundSql | None) -> int:
        attempts = self._index.attempts(self._connection, self.clauses)
        shown = (_except(ids, without) if without else ids for ids in attempts)
        return count_up_to(
            self._connection, (count_of(first(ids, limit=limit)) for ids in shown), limit
        )

    def restricted(self, ids: BoundSql) -> BoundSql:
        """A query of the index, less what is not `within`, so that those rows are never read."""
        return _among(ids, self.within) if self.within else ids


@sql_template
def _with_related(ids: Select[Any], *, related: Any) -> Select[Any]:
    others = select(versions.c.id).where(versions.c.id.in_(related)).correlate(None)
    return select(union(ids, others).subquery().c[0]).execution_options(
        **ids.get_execution_options()
    )


@sql_template
def _except(ids: Select[Any], others: Select[Any]) -> Select[Any]:
    return ids.where(ids.selected_columns[0].not_in(others))


@sql_template
def _among(ids: Select[Any], others: Select[Any]) -> Select[Any]:
    return ids.where(ids.selected_columns[0].in_(others.correlate(None)))
