"""Run records: each attempt to update a site's catalogue, with its status."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from enum import StrEnum
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    ScalarSelect,
    Select,
    SelectBase,
    bindparam,
    func,
    select,
)

from gatherer.errors import NotFoundError
from gatherer.store.database import Database, insert_row
from gatherer.store.run_changes import ChangeGroup
from gatherer.store.run_reports import RunReport, RunTally
from gatherer.store.statements import sql_template
from gatherer.store.tables.core import runs, sites
from mapper.questions import Question


class RunStatus(StrEnum):
    """The state of a run."""

    RUNNING = "running"
    PUBLISHED = "published"
    UNCHANGED = "unchanged"
    FAILED = "failed"
    CANCELLED = "cancelled"
    HELD = "held"
    ACCEPTED = "accepted"
    DISCARDED = "discarded"
    SUPERSEDED = "superseded"


SUCCESSFUL = RunStatus.PUBLISHED, RunStatus.UNCHANGED
FINISHED = (
    *SUCCESSFUL,
    RunStatus.HELD,
    RunStatus.ACCEPTED,
    RunStatus.DISCARDED,
    RunStatus.SUPERSEDED,
)
"""The statuses of a run that fetched and read its documents."""

_tally_of = attrgetter(*(count.name for count in fields(RunTally)))
_MAX_ID = 2**31 - 1
_UPDATE = runs.update().where(runs.c.id == bindparam("run"))
_UPDATE_BY_STATUS = runs.update().filter_by(site_id=bindparam("site"), status=bindparam("was"))
_UPDATE_SITE = sites.update().where(sites.c.id == bindparam("site"))
_LAST_RUN_ID = select(func.max(runs.c.id)).where(
    runs.c.site_id == bindparam("site"), runs.c.status.in_(bindparam("statuses", expanding=True))
)
GATHER_KINDS = "gather", "remove"
"""The kinds of run that clear a failed gather. The others only read stored documents."""


@dataclass(frozen=True)
class Run:
    """One run of one site."""

    id: int
    site_id: int
    kind: str
    status: RunStatus
    started_at: datetime
    finished_at: datetime | None
    tally: RunTally
    report: RunReport
    cause: str | None
    """Why it failed or was held."""
    proposal: str | None
    """A mapping that would repair a held run."""
    config_hash: str | None
    mapping_version: int | None
    schema_version: int | None

    @property
    def succeeded(self) -> bool:
        return self.status in SUCCESSFUL


def start_run(connection: Connection, site_id: int, kind: str, now: datetime) -> int:
    """Record a new run. The caller holds the site's lease, so any other that is running is dead."""
    cause = "its process stopped or lost the database. The catalogue was left as it was."
    ended = {"status": RunStatus.FAILED.value, "finished_at": now, "cause": cause}
    running = RunStatus.RUNNING.value
    connection.execute(_UPDATE_BY_STATUS, {"site": site_id, "was": running, **ended})
    return insert_row(connection, runs, site_id=site_id, kind=kind, status=running, started_at=now)


def end_run(
    connection: Connection,
    run_id: int,
    status: RunStatus,
    now: datetime,
    tally: RunTally,
    report: RunReport,
    *,
    confirms: bool = False,
    supersedes: bool = True,
    **details: object,
) -> None:
    """Record how a run ended. Unless it failed or was cancelled, it supersedes a held run."""
    site_id = _with_id(run=run_id).rows(connection)[0].site_id
    if confirms:
        connection.execute(_UPDATE_SITE, {"site": site_id, "confirmed_at": now})
    if supersedes and status not in (RunStatus.FAILED, RunStatus.CANCELLED):
        supersede_held(connection, site_id)
    ended = {
        "status": status.value,
        "finished_at": now,
        "report": json.dumps(asdict(report)),
        "confirms": confirms,
        **asdict(tally),
    }
    connection.execute(_UPDATE, {"run": run_id, **ended, **details})


def supersede_held(connection: Connection, site_id: int) -> None:
    change = {"was": RunStatus.HELD.value, "status": RunStatus.SUPERSEDED.value}
    connection.execute(_UPDATE_BY_STATUS, {"site": site_id, **change})


def is_running(connection: Connection, run_id: int) -> bool:
    running = select(runs.c.id).filter_by(id=run_id, status=RunStatus.RUNNING.value)
    return connection.scalar(running) is not None


def settle_held(connection: Connection, run_id: int, status: RunStatus) -> bool:
    """Mark a held run accepted or discarded. False if it is no longer held."""
    held = (runs.c.id == run_id) & (runs.c.status == RunStatus.HELD.value)
    return bool(connection.execute(runs.update().where(held).values(status=status.value)).rowcount)


def run_with_id(database: Database, run_id: int) -> Run:
    with database.reading() as connection:
        if 0 < run_id < 2**31 and (found := _with_id(run=run_id).rows(connection)):
            return _run_from_row(found[0])
    raise NotFoundError(f"There is no run {run_id}.")


@sql_template
def _with_id(*, run: Any) -> Select[Any]:
    return select(runs).where(runs.c.id == run)


def site_runs(
    database: Database,
    site_id: int,
    *statuses: RunStatus,
    limit: int = 50,
    before: int | None = None,
) -> list[Run]:
    """A site's runs, newest first."""
    below = min(before, _MAX_ID) if before and before > 0 else _MAX_ID
    with database.reading() as connection:
        rows = connection.execute(_newest_first(statuses, limit), {"site": site_id, "below": below})
        return list(map(_run_from_row, rows))


@lru_cache(maxsize=64)
def _newest_first(statuses: tuple[RunStatus, ...], limit: int) -> Select[Any]:
    query = select(runs).where(runs.c.site_id == bindparam("site"), runs.c.id < bindparam("below"))
    if statuses:
        query = query.where(runs.c.status.in_([status.value for status in statuses]))
    return query.order_by(runs.c.id.desc()).limit(limit)


def runs_where(
    database: Database, condition: ColumnElement[bool], limit: int, before: int | None = None
) -> list[Run]:
    """Newest first."""
    query = select(runs).where(condition, runs.c.id < min(before or _MAX_ID, _MAX_ID))
    return list(map(_run_from_row, database.rows(query.order_by(runs.c.id.desc()).limit(limit))))


def runs_by_id(database: Database, ids: Collection[int]) -> dict[int, Run]:
    return {run.id: run for run in runs_where(database, runs.c.id.in_(ids), len(ids))}


def max_run_id(database: Database) -> int:
    """The highest id so far, which every later run exceeds."""
    return database.scalar(select(func.max(runs.c.id))) or 0


def last_run_id(connection: Connection, site_id: int, *statuses: RunStatus) -> int:
    wanted = {"site": site_id, "statuses": [status.value for status in statuses]}
    return connection.scalar(_LAST_RUN_ID, wanted) or 0


def last_run(database: Database, site_id: int, *statuses: RunStatus) -> Run | None:
    return next(iter(site_runs(database, site_id, *statuses, limit=1)), None)


def last_gather_failed(connection: Connection, site_id: int) -> bool:
    """Whether the site's newest gather, ignoring cancelled ones, failed."""
    status = connection.scalar(_last_gather_status(), {"site": site_id})
    return bool(status == RunStatus.FAILED.value)


@cache
def _last_gather_status() -> Select[Any]:
    newest = newest_run_id(*FINISHED, RunStatus.FAILED, kinds=GATHER_KINDS)
    last = select(newest).select_from(sites).where(sites.c.id == bindparam("site"))
    return select(runs.c.status).where(runs.c.id.in_(last))


def largest_run(database: Database, site_id: int) -> Run | None:
    """The published gather that read the most products."""
    size = runs.c.added + runs.c.changed + runs.c.unchanged
    query = select(runs).filter_by(site_id=site_id, kind="gather", status=RunStatus.PUBLISHED.value)
    return _first_run(database, query.order_by(size.desc(), runs.c.id.desc()))


def has_held_run(connection: Connection, site_id: int) -> bool:
    return bool(last_run_id(connection, site_id, RunStatus.HELD))


def last_asked(database: Database, site_id: int, key: str) -> Question | None:
    """The question with a key, from the newest of the site's runs that asked it."""
    pattern = json.dumps({"key": key})[1:-1].replace("\\", "_")  # PostgreSQL's escape in LIKE.
    has_question = runs.c.report.like(f"%{pattern}%")
    query = select(runs).where(runs.c.site_id == site_id, has_question).order_by(runs.c.id.desc())
    run = _first_run(database, query)
    return next((q for q in run.report.questions if q.key == key), None) if run else None


def last_runs(database: Database, *statuses: RunStatus) -> dict[int, Run]:
    """Each site's newest run with one of some statuses, by the site's id."""
    with database.reading() as connection:
        found = runs_with_ids(connection, select(newest_run_id(*statuses)).select_from(sites))
    return {run.site_id: run for run in found.values()}


def runs_with_ids(connection: Connection, ids: SelectBase) -> dict[int, Run]:
    """The runs whose ids a query gives, by id."""
    rows = connection.execute(select(runs).where(runs.c.id.in_(ids)))
    return {row.id: _run_from_row(row) for row in rows}


def newest_run_id(*statuses: RunStatus, kinds: Sequence[str] = ()) -> ScalarSelect[Any]:
    """For a query of sites: the id of each one's newest run, with one of some statuses if given."""
    own = runs.alias()
    query = select(func.max(own.c.id)).where(own.c.site_id == sites.c.id)
    if statuses:
        query = query.where(own.c.status.in_([status.value for status in statuses]))
    query = query.where(own.c.kind.in_(kinds)) if kinds else query
    return query.correlate(sites).scalar_subquery()


def _first_run(database: Database, query: Select[Any]) -> Run | None:
    row = database.first_row(query.limit(1))
    return _run_from_row(row) if row else None


def _run_from_row(row: Any) -> Run:
    report = json.loads(row.report or "{}")
    report["questions"] = [Question.from_json(each) for each in report.get("questions", ())]
    report["changes"] = [ChangeGroup.from_json(each) for each in report.get("changes", ())]
    return Run(
        id=row.id,
        site_id=row.site_id,
        kind=row.kind,
        status=RunStatus(row.status),
        started_at=row.started_at,
        finished_at=row.finished_at,
        tally=RunTally(*_tally_of(row)),
        report=RunReport(**report),
        cause=row.cause,
        proposal=row.proposal,
        config_hash=row.recipe,
        mapping_version=row.mapping_version,
        schema_version=row.schema_version,
    )


def unpublished_runs(database: Database, site_id: int) -> list[int]:
    """The ids of a site's runs that may have written rows which were never published."""
    with database.reading() as connection:
        return _with_left_rows(site=site_id).scalars(connection)


@sql_template
def _with_left_rows(*, site: Any) -> Select[Any]:
    return select(runs.c.id).filter_by(site_id=site, left_rows=True).order_by(runs.c.id)
