"""The job queue: a table of the work that is waiting or running."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Select, select

from gatherer.run.lease_owners import is_dead
from gatherer.store.database import Database, insert_row
from gatherer.store.statements import sql_template
from gatherer.store.tables.core import jobs

MAX_RUNS_PER_HOST = 4
"""Sites of one server that are gathered at once. The rest wait without taking up a thread."""

_GROUPING_DELAY = timedelta(minutes=1)
"""One grouping for many runs costs less, so it gives those under way this long to end."""

_OPEN_JOBS = select(
    *jobs.c["id", "kind", "site_id", "argument", "created_at", "attempts", "progress", "host"],
    *jobs.c["blob_id", "cancelled", "lease_owner", "lease_until", "not_before", "announced_at"],
).order_by(jobs.c.id)
"""The columns are in the order of `Job`'s fields."""


class Task(StrEnum):
    """What a job does. The first five are runs of one site."""

    GATHER = "gather"
    REMAP = "remap"
    RELEARN = "relearn"
    ACCEPT = "accept"
    REMOVE = "remove"
    GROUP = "group"
    ALERT = "alert"
    WATCH = "watch"
    PRUNE = "prune"
    PLAN = "plan"
    PLACE = "place"
    RATES = "rates"


@dataclass(frozen=True)
class Job:
    """Work that is waiting or under way. A finished job is deleted."""

    id: int
    task: Task
    site_id: int | None
    argument: dict[str, Any]
    created_at: datetime
    attempts: int
    progress: str | None
    host: str | None
    blob_id: int | None
    """A document that was pushed."""
    cancelled: bool
    owner: str | None
    lease_until: datetime | None
    not_before: datetime | None
    announced_at: datetime | None

    @property
    def running(self) -> bool:
        """Whether a process has taken it. That process may since have died."""
        return self.owner is not None

    @property
    def subject(self) -> str:
        """The lock key: only one job with the same subject runs at a time."""
        if self.task is Task.ALERT:
            return f"channel {self.argument['channel']}"
        if self.task is Task.WATCH:  # It must not see groups that are half made.
            return Task.GROUP.value
        return f"site {self.site_id}" if self.site_id else self.task.value

    def is_alive(self, now: datetime) -> bool:
        """Whether its lease is held, by a process that is not known to be dead."""
        owner, until = self.owner, self.lease_until
        return bool(owner and until and until > now and not is_dead(owner))


def enqueue(
    connection: Connection,
    task: Task,
    site_id: int | None,
    now: datetime,
    *,
    host: str | None = None,
    blob_id: int | None = None,
    **argument: object,
) -> int:
    """Queue a job, unless an identical one is waiting. Returns the job's id."""
    text = json.dumps(argument, sort_keys=True)
    if blob_id is None:  # Of three pushes, the first and the last may be the same.
        similar = _waiting(bool(site_id), kind=task.value, site=site_id or 0)
        for job_id, waiting in similar.rows(connection):
            if waiting == text:
                return int(job_id)
    row = {"argument": text, "created_at": now, "host": host, "blob_id": blob_id}
    return insert_row(connection, jobs, kind=task.value, site_id=site_id, **row)


@sql_template
def _waiting(of_site: bool, *, kind: Any, site: Any) -> Select[Any]:
    similar = select(jobs.c.id, jobs.c.argument).filter_by(kind=kind, holds=None)
    return similar.filter_by(site_id=site if of_site else None)


def cancel_jobs(connection: Connection, site_id: int) -> int:
    """Drop a site's waiting jobs, and tell its running one to stop. Returns how many."""
    dropped = connection.execute(jobs.delete().filter_by(site_id=site_id, holds=None)).rowcount
    flagged = connection.execute(jobs.update().filter_by(site_id=site_id).values(cancelled=True))
    return dropped + flagged.rowcount


def open_jobs(database: Database, site_id: int | None = None) -> list[Job]:
    rows = database.rows(_OPEN_JOBS.where(jobs.c.site_id == site_id) if site_id else _OPEN_JOBS)
    return [
        Job(key, Task(kind), site, json.loads(argument), *rest)
        for key, kind, site, argument, *rest in rows
    ]


def startable_jobs(
    queued: list[Job], now: datetime, subjects: set[str] | None = None
) -> Iterator[Job]:
    """The jobs that can start together now, oldest first, including those of dead owners."""
    alive = [job for job in queued if job.is_alive(now)]
    taken = {job.subject for job in alive}
    hosts = Counter(job.host for job in alive)
    if subjects is None and any(job.site_id for job in queued):
        recent = (job for job in queued if now - job.created_at < _GROUPING_DELAY)
        taken |= {job.subject for job in recent if job.task in (Task.GROUP, Task.PLACE)}
    for job in sorted(queued, key=lambda job: not job.running):
        if job.subject in taken or (subjects is not None and job.subject not in subjects):
            continue
        taken.add(job.subject)
        host_is_busy = job.host and hosts[job.host] >= MAX_RUNS_PER_HOST
        if not host_is_busy and not (job.not_before and job.not_before > now):
            hosts[job.host] += 1
            yield job
