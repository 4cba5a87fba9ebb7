"""The hold check for tables: whether a table's next version loses too much."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection, case, func, select

from gatherer.run.context import RunContext
from gatherer.run.queue import Task
from gatherer.store.lookback import MIN_COUNT_FOR_HALVING, lookback_start
from gatherer.store.row_tables import rows_table
from gatherer.store.tables.core import runs
from gatherer.store.tables.site_tables import table_versions
from gatherer.tables.model import Field, KnownTable, TableShape, family
from gatherer.tables.plan import quoted
from gatherer.tables.registry import RegisteredTable
from mapper.tables.columns.types import ColumnType
from mapper.tables.names import stable_name

_MAX_VERSIONS = 400
_MIN_EMPTIED_ROWS = 3
_MIN_EMPTIED_SHARE = 1 / 50
"""Among a great many pages, one with no rows is ordinary."""
_MAX_TURNOVER_SHRINK = 5
"""A table whose rows are being replaced may shrink by this factor."""


class VersionStats(NamedTuple):
    """The shape and size of one version of a table."""

    shape: TableShape
    rows: int
    added: int
    is_superseded: bool = False
    """Whether the admin has accepted a run since it ended."""
    emptied: tuple[str, ...] = ()
    """The pages that are still linked to, and have lost all of their rows."""
    lost: int = 0
    """How many rows went with those."""


def table_damage(run: RunContext, table: RegisteredTable, now: VersionStats) -> str | None:
    """Why a version must be held, if it must. A page's lists and text are never a reason."""
    if not now.shape.kind.is_data or not table.total:
        return None
    recent = _recent_versions(run, table)
    relevant = [version for version in recent if not version.is_superseded]
    lost = None if _has_recovered(recent, now.rows) else _lost_rows(relevant, now)
    return lost or _emptied_pages(table, now) or next(_emptied_columns(relevant, now), None)


def _emptied_pages(table: RegisteredTable, now: VersionStats) -> str | None:
    if now.lost < max(_MIN_EMPTIED_ROWS, table.total * _MIN_EMPTIED_SHARE):
        return None
    pages = now.emptied[0] + " and other pages" * (len(now.emptied) > 1)
    return f"the table {quoted(now.shape.name)} would lose the {now.lost:,} rows of {pages}"


def _recent_versions(run: RunContext, table: RegisteredTable) -> list[VersionStats]:
    c, start = table_versions.c, lookback_start(run.site, run.database.now())
    last_accepted = select(func.max(runs.c.id)).where(
        runs.c.site_id == run.site.id,
        runs.c.kind == Task.ACCEPT.value,
        runs.c.sequence.is_not(None),
    )
    query = (
        select(c.shape, c.total, c.added, c.closed_run)
        .outerjoin_from(table_versions, runs, runs.c.id == c.closed_run)
        .where(c.table_id == table.id, c.closed_run.is_(None) | (runs.c.finished_at >= start))
        .order_by(c.id.desc())
    )
    with run.database.reading() as connection:
        accepted = connection.scalar(last_accepted) or 0
        versions = [
            VersionStats(TableShape.loads(shape), total, added, 0 < (closed or 0) <= accepted)
            for shape, total, added, closed in connection.execute(query.limit(_MAX_VERSIONS))
        ]
        if versions[0].shape.filled is None:
            counted = replace(versions[0].shape, filled=_count_filled(connection, table.known))
            versions[0] = versions[0]._replace(shape=counted)
    return versions


def _has_recovered(recent: list[VersionStats], rows: int) -> bool:
    """Whether it has lately run about as low and filled up again, as a timetable does each day."""
    sizes = [version.rows for version in recent]
    return any(
        size <= 2 * rows and 2 * size < min(max(sizes[:at]), max(sizes[at + 1 :]))
        for at, size in enumerate(sizes[1:-1], 1)
    )


def _lost_rows(recent: list[VersionStats], now: VersionStats) -> str | None:
    table, arrived = f"the table {quoted(now.shape.name)}", now.added
    for version in recent if now.rows < recent[0].rows else ():
        if not now.rows and version.rows >= _MIN_EMPTIED_ROWS:
            return f"it would empty {table}"
        is_turnover = 2 * arrived >= now.rows and _MAX_TURNOVER_SHRINK * now.rows >= version.rows
        if 2 * now.rows < version.rows >= MIN_COUNT_FOR_HALVING and not is_turnover:
            left = f"{now.rows:,} of the {version.rows:,} rows"
            return f"it would leave {left} that {table} lately had"
        arrived += version.added
    return None


def _emptied_columns(recent: list[VersionStats], now: VersionStats) -> Iterator[str]:
    """A reason for each mostly filled column that loses over half of its share of values."""
    fields = {each.id: each for each in now.shape.fields}
    for version in (each for each in recent if each.rows and now.rows):
        known = {each.id for each in version.shape.shown}
        new = {stable_name(each.name) for each in now.shape.shown if each.id not in known}
        for old in version.shape.shown:
            field = fields[old.id]
            # Values that rested on no evidence are withdrawn when the admin is asked about them.
            in_question = field.awaited and not field.precedent
            is_renamed = not field.present and stable_name(old.name) in new  # As from 2019 to 2024.
            had, has = _count_values(version, old, old.type), _count_values(now, field, old.type)
            if in_question or is_renamed or 2 * had < version.rows:
                continue
            if had < (MIN_COUNT_FOR_HALVING if has or new else _MIN_EMPTIED_ROWS):
                continue
            if 2 * has * version.rows < had * now.rows:
                why = " until the question about it is answered" * bool(field.awaited)
                yield (
                    f"it would leave the column {quoted(old.name)} of the table "
                    f"{quoted(now.shape.name)} with no value in {now.rows - has:,} of "
                    f"{now.rows:,} rows{why}"
                )


def _count_values(version: VersionStats, field: Field, kind: ColumnType) -> int:
    """How many rows have a value of a type. Any value will do in place of text or a boolean."""
    filled = version.shape.filled or {}
    is_any = kind in (ColumnType.TEXT, ColumnType.BOOLEAN)
    slots = field.slots.values() if is_any else [field.slots.get(family(kind), "")]
    return max((filled.get(slot, 0) for slot in slots), default=0)


def _count_filled(connection: Connection, known: KnownTable) -> dict[str, int]:
    """Count each column's values, for a version that was stored without those counts."""
    if not (names := list(known.shape.columns)):
        return {}
    c = rows_table(known.sql_name, known.columns).c
    counts = (func.count(case((c[name].is_not(None), 1))) for name in names)
    found = connection.execute(select(*counts).where(c.closed_run.is_(None))).one()
    return dict(zip(names, found, strict=True))
