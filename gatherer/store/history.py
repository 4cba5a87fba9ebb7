"""History and atomic publishing, which are one mechanism.

A row carries the run that opened it and the run that closed it, and a run counts only once it
has a sequence number. Giving it that number shows all its rows at once, and reading with an
older number shows the past.
"""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, ColumnElement, Connection, FromClause, func, select

from gatherer.errors import GoneError
from gatherer.store.database import BATCH_SIZE, Writing, repeat_in_transactions, reserve_numbers
from gatherer.store.read_cache import until_changed
from gatherer.store.statements import sql_template
from gatherer.store.tables.core import counters, runs, sites

_RUN = runs.alias()


@dataclass(frozen=True)
class Snapshot:
    """One state of the whole catalogue."""

    sequence: int
    time: datetime
    """Decides which period of a dated sale applies."""


@dataclass(frozen=True)
class VersionedTable:
    """A table whose rows have `opened_run` and `closed_run`: product versions, or a site's rows."""

    table: sa.Table
    before_delete: Callable[[Connection, Sequence[int]], None] | None = None
    """Called with the ids of rows that are about to go."""

    def roll_back(self, connection: Connection, run_id: int, *only: ColumnElement[bool]) -> int:
        """Undo one batch of what an unpublished run wrote. Returns its size, or 0 at the end."""
        c = self.table.c
        if opened := self._select_batch(connection, c.opened_run == run_id, *only):
            return self._delete(connection, opened)
        closed = self._select_batch(connection, c.closed_run == run_id, *only)
        connection.execute(self.table.update().where(self._id.in_(closed)).values(closed_run=None))
        return len(closed)

    def prune(self, writing: Writing, run_id: int, sequence: int) -> int:
        """Delete the rows that a published run closed. Returns how many."""

        def delete_batch(connection: Connection) -> int:
            record_pruned(connection, "versions_pruned", sequence)
            closed = self._select_batch(connection, self.table.c.closed_run == run_id)
            return self._delete(connection, closed)

        return repeat_in_transactions(writing, delete_batch)

    @property
    def _id(self) -> Column[int]:
        return self.table.primary_key.columns[0]

    def _select_batch(self, connection: Connection, *which: ColumnElement[bool]) -> Sequence[int]:
        return connection.scalars(select(self._id).where(*which).limit(BATCH_SIZE)).all()

    def _delete(self, connection: Connection, ids: Sequence[int]) -> int:
        if ids and self.before_delete:
            self.before_delete(connection, ids)
        connection.execute(self.table.delete().where(self._id.in_(ids)))
        return len(ids)


def snapshot(connection: Connection, now: datetime, as_of: datetime | None = None) -> Snapshot:
    """The state now, or at an earlier time. Raises GoneError if that has been pruned."""
    if as_of is None or as_of >= now:
        return Snapshot(counter_value(connection, "sequence"), as_of or now)
    at = Snapshot(sequence_at(connection, as_of), as_of)
    check_not_pruned(connection, at)
    return at


def sequence_at(connection: Connection, time: datetime) -> int:
    """The number of the last run that had been published by some time."""
    then = select(func.max(runs.c.sequence)).where(runs.c.finished_at <= time)
    return connection.scalar(then) or 0


def counter_value(connection: Connection, name: str) -> int:
    return _counters(connection)[name]


@until_changed
def _counters(connection: Connection) -> dict[str, int]:
    return dict(_all_counters().rows(connection))


@sql_template
def _all_counters() -> sa.Select[Any, Any]:
    return select(counters.c.name, counters.c.value)


def check_not_pruned(connection: Connection, at: Snapshot) -> None:
    """Raise GoneError if a snapshot has lost rows. Call it after reading: pruning runs any time."""
    oldest = counter_value(connection, "versions_pruned")
    if at.sequence < oldest:
        start = connection.execute(select(runs.c.finished_at).filter_by(sequence=oldest)).one()[0]
        raise GoneError(
            f"History before {start + timedelta(seconds=1):%Y-%m-%dT%H:%M:%SZ} has been pruned. "
            "Ask for that time or a later one, and start again without any cursor."
        )


def record_pruned(connection: Connection, name: str, sequence: int) -> None:
    """Raise a counter to the sequence number up to which this transaction deletes rows."""
    behind = (counters.c.name == name) & (counters.c.value < sequence)
    connection.execute(counters.update().where(behind).values(value=sequence))


def invalidate_cursors_and_logins(connection: Connection) -> None:
    """Change the counter `era` after a restore, which makes sequence numbers repeat."""
    connection.execute(counters.update().filter_by(name="era").values(value=secrets.randbits(48)))


def is_published_at(rows: FromClause, at: Snapshot) -> ColumnElement[bool]:
    """SQL condition: the runs of a snapshot have opened the row and not closed it."""

    def published(run: ColumnElement[int]) -> ColumnElement[bool]:
        return sa.exists().where(_RUN.c.id == run, _RUN.c.sequence <= at.sequence).correlate(rows)

    not_closed = sa.or_(rows.c.closed_run.is_(None), ~published(rows.c.closed_run))
    return not_closed & published(rows.c.opened_run)


def is_visible_at(rows: FromClause, at: Snapshot) -> ColumnElement[bool]:
    """`is_published_at` for a product version, which a dated sale may also limit to a period."""
    return is_published_at(rows, at) & is_valid_at(rows, at.time)


def is_valid_at(rows: FromClause, time: Any) -> ColumnElement[bool]:
    has_begun = sa.or_(rows.c.valid_from.is_(None), rows.c.valid_from <= time)
    return has_begun & sa.or_(rows.c.valid_until.is_(None), rows.c.valid_until > time)


@sql_template
def visible(rows: FromClause, *, sequence: Any, time: Any) -> ColumnElement[bool]:
    """`is_visible_at`, for a statement that is built once."""
    return is_visible_at(rows, Snapshot(sequence, time))


def publish(connection: Connection, site_id: int, run_id: int, product_count: int) -> None:
    """Make a run's rows the site's catalogue, when this transaction commits."""
    sequence = reserve_numbers(connection, "sequence")
    connection.execute(
        runs.update().filter_by(id=run_id).values(sequence=sequence, left_rows=False)
    )
    moved = {"published_run_id": run_id, "product_count": product_count}
    connection.execute(sites.update().filter_by(id=site_id).values(**moved))
