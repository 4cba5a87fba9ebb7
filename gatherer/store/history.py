"""History and atomic publishing, which are one mechanism.

A row carries the run that opened it and the run that closed it, and a run counts only once it
has a sequence number. Giving it that number shows all its rows at once, and reading with an
older number shows the past.
"""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, FromClause, exists, func, or_, select

from gatherer.store.database import take_numbers
from gatherer.store.tables import counters, runs, sites

_BY = runs.alias()


@dataclass(frozen=True)
class Snapshot:
    """One state of the whole catalogue."""

    sequence: int
    time: datetime
    """Decides which period of a dated sale applies."""


def snapshot(connection: Connection, now: datetime, as_of: datetime | None = None) -> Snapshot:
    """The state now, or at an earlier time."""
    if as_of is None or as_of >= now:
        latest = select(counters.c.value).where(counters.c.name == "sequence")
        return Snapshot(connection.execute(latest).scalar_one(), as_of or now)
    then = select(func.max(runs.c.sequence)).where(runs.c.finished_at <= as_of)
    return Snapshot(connection.scalar(then) or 0, as_of)


def visible(rows: FromClause, at: Snapshot) -> ColumnElement[bool]:
    """The test for a row being part of a snapshot."""

    def published(run: ColumnElement[int]) -> ColumnElement[bool]:
        return exists().where(_BY.c.id == run, _BY.c.sequence <= at.sequence).correlate(rows)

    return (
        or_(rows.c.closed_run.is_(None), ~published(rows.c.closed_run))
        & published(rows.c.opened_run)
        & or_(rows.c.valid_from.is_(None), rows.c.valid_from <= at.time)
        & or_(rows.c.valid_until.is_(None), rows.c.valid_until > at.time)
    )


def publish(connection: Connection, site_id: int, run_id: int, product_count: int) -> None:
    """Make a run's rows the site's catalogue, when this transaction commits."""
    sequence = take_numbers(connection, "sequence")
    connection.execute(
        runs.update().filter_by(id=run_id).values(sequence=sequence, left_rows=False)
    )
    moved = {"published_run_id": run_id, "product_count": product_count}
    connection.execute(sites.update().filter_by(id=site_id).values(**moved))
