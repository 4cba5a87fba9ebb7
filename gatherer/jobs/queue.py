"""The job table, which is the truth about what work is waiting and who is doing it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, select
from sqlalchemy.exc import IntegrityError

from gatherer.errors import GathererError
from gatherer.jobs.owners import is_dead, new_owner
from gatherer.store.database import Database
from gatherer.store.tables import jobs

LEASE = timedelta(seconds=90)


class Task(StrEnum):
    """What a job does. All but the last are runs of one site."""

    GATHER = "gather"
    REMAP = "remap"
    RELEARN = "relearn"
    ACCEPT = "accept"
    REMOVE = "remove"
    GROUP = "group"


class LeaseLostError(GathererError):
    """Another process has taken the job over, so this one may write no more."""


@dataclass(frozen=True)
class Job:
    """Work that is waiting or under way. A finished job is deleted."""

    id: int
    task: Task
    site_id: int | None
    argument: dict[str, Any]
    attempts: int
    running: bool
    progress: str | None

    @property
    def subject(self) -> str:
        """What only one job at a time may work on."""
        return f"site {self.site_id}" if self.site_id else self.task.value


class Lease:
    """The right to do a job. Every write checks that it is still held."""

    def __init__(self, database: Database, job: Job, owner: str) -> None:
        self.database = database
        self.job = job
        self.progress = "Starting"
        """Shown to the admin. It is saved with each write."""
        self._held = (jobs.c.id == job.id) & (jobs.c.lease_owner == owner)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A write transaction, which also renews the lease."""
        with self.database.writing() as connection:
            renewed = {"lease_until": self.database.now() + LEASE, "progress": self.progress[:200]}
            if not connection.execute(jobs.update().where(self._held).values(**renewed)).rowcount:
                raise LeaseLostError("another process took this run over after its lease ran out.")
            yield connection

    def finish(self) -> None:
        """Delete the job, if it is still ours."""
        with self.database.writing() as connection:
            connection.execute(jobs.delete().where(self._held))


def enqueue(
    connection: Connection, task: Task, site_id: int | None, now: datetime, **argument: object
) -> int:
    """Ask for work, unless the same is already waiting. Returns the job's id."""
    text = json.dumps(argument, sort_keys=True)
    alike = select(jobs.c.id, jobs.c.argument).filter_by(
        kind=task.value, site_id=site_id, holds=None
    )
    for job_id, waiting in connection.execute(alike).all():
        if waiting == text:
            return int(job_id)
    new = jobs.insert().values(kind=task.value, site_id=site_id, argument=text, created_at=now)
    return int(connection.execute(new.returning(jobs.c.id)).scalar_one())


def open_jobs(database: Database) -> list[Job]:
    """Every job that is not finished, oldest first."""
    with database.reading() as connection:
        return list(map(_job, connection.execute(select(jobs).order_by(jobs.c.id))))


def claim(database: Database, subject: str | None = None) -> Lease | None:
    """Take the oldest job that can start, or the oldest with one subject.

    A job whose lease has run out, or whose process has died, can start again.
    """
    with database.reading() as connection:
        rows = connection.execute(select(jobs).order_by(jobs.c.holds.is_(None), jobs.c.id)).all()
    now = database.now()
    blocked = set()
    for row in rows:
        job = _job(row)
        if job.subject in blocked or subject not in (None, job.subject):
            continue
        blocked.add(job.subject)
        if job.running and row.lease_until > now and not is_dead(row.lease_owner):
            continue
        owner = new_owner()
        taken = {"holds": job.subject, "lease_owner": owner, "lease_until": now + LEASE}
        as_seen = jobs.update().filter_by(
            id=job.id, lease_owner=row.lease_owner, lease_until=row.lease_until
        )
        try:
            with database.writing() as connection:
                if connection.execute(as_seen.values(attempts=job.attempts + 1, **taken)).rowcount:
                    return Lease(database, job, owner)
        except IntegrityError:  # Another process has just started on the same subject.
            continue
    return None


def _job(row: Any) -> Job:
    argument = json.loads(row.argument)
    running = row.holds is not None
    return Job(row.id, Task(row.kind), row.site_id, argument, row.attempts, running, row.progress)
