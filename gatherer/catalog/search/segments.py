"""A part of a search's results that one statement gives in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, select

from gatherer.store.connections.dialects import sorts_after, sorts_before
from gatherer.store.statements import Condition, sql_template


@dataclass(frozen=True)
class Segment:
    """Results that one index gives in order. Prices have one for each currency."""

    name: str
    """Segments come in the order of their names."""
    tests: list[Condition]
    keys: list[Any]
    """The last is the version's id."""
    descending: bool = False

    def rows(
        self,
        connection: Connection,
        tests: Sequence[Condition],
        after: Sequence[Any],
        wanted: int,
    ) -> list[Sequence[Any]]:
        """The sort keys of the next results that pass `tests`, after those given, if any."""
        tests = [*tests, *self.tests]
        if after:
            last = {f"key{at}": value for at, value in enumerate(after)}
            tests.append(_follows(self.keys, self.descending, **last))
        return list(_in_order(self.keys, self.descending, tests, limit=wanted).rows(connection))


@sql_template
def _follows(keys: list[Any], descending: bool, **last: Any) -> ColumnElement[bool]:
    return (sorts_before if descending else sorts_after)(keys, list(last.values()))


@sql_template
def _in_order(keys: list[Any], descending: bool, tests: list[Any], *, limit: Any) -> Select[Any]:
    order = [key.desc() if descending else key for key in keys]
    return select(*keys).where(*tests).order_by(*order).limit(limit)
