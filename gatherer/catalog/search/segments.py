"""A part of a search's results that one statement gives in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, literal, select

from gatherer.store.connections.dialects import sorts_after, sorts_before


@dataclass(frozen=True)
class Segment:
    """Results that one index gives in order. Prices have one for each currency."""

    name: str
    """Segments come in the order of their names."""
    tests: list[ColumnElement[bool]]
    keys: list[Any]
    """The last is the version's id."""
    descending: bool = False

    def rows(
        self,
        connection: Connection,
        tests: Sequence[ColumnElement[bool]],
        after: Sequence[Any],
        wanted: int,
    ) -> list[Sequence[Any]]:
        """The sort keys of the next results that pass `tests`, after those given, if any."""
        order = [key.desc() if self.descending else key for key in self.keys]
        statement = select(*self.keys).where(*tests, *self.tests).order_by(*order)
        if after:
            follows = sorts_before if self.descending else sorts_after
            statement = statement.where(follows(self.keys, list(map(literal, after))))
        return list(connection.execute(statement.limit(wanted)))
