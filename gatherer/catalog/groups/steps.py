"""The steps that a description still has to go through.

They are stored with the changes that call for them, so a killed job is taken up where it ended.
"""

from collections.abc import Iterable
from enum import IntEnum

from sqlalchemy import Connection, bindparam, func, select

from gatherer.store.database import IDS, execute_in_batches
from gatherer.store.tables.groups import descriptions

_c = descriptions.c
_UPDATE = descriptions.update().where(_c.id.in_(IDS))


class Step(IntEnum):
    """A description goes through them from the highest down."""

    CLUSTER = 1
    """Work out the groups of its connected set."""
    SCORE = 2
    """Score its candidate pairs."""
    SEARCH = 3
    """Look for its candidates in the index."""


def require_step(connection: Connection, step: Step, ids: Iterable[int]) -> None:
    """Send descriptions back to a step, unless they have yet to take it."""
    taken = func.coalesce(_c.pending, 0) < step.value
    execute_in_batches(connection, _UPDATE.where(taken).values(pending=step.value), ids)


def advance(connection: Connection, step: Step | None, ids: Iterable[int]) -> None:
    execute_in_batches(connection, _UPDATE.values(pending=step and step.value), ids)


def waiting_for(connection: Connection, step: Step, limit: int) -> set[int]:
    query = select(_c.id).where(_c.pending == bindparam("step")).limit(limit)
    return set(connection.scalars(query, {"step": step.value}))
