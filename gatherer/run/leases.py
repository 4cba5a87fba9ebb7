"""Leases: a process's exclusive, expiring right to do a job."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from gatherer.errors import GathererError
from gatherer.run.lease_owners import new_owner
from gatherer.run.queue import Job
from gatherer.store.database import Database
from gatherer.store.runs import RunStatus
from gatherer.store.tables.core import jobs, runs

LEASE_DURATION = timedelta(seconds=90)


class LeaseLostError(GathererError):
    """Another process has taken the job over, so this one may write no more."""


class StoppedError(Exception):
    """The job was cancelled, or its process is shutting down."""


class Lease:
    """One process's lock on a job. Every write checks that it is still held."""

    def __init__(self, database: Database, job: Job, owner: str) -> None:
        self.database = database
        self.job = job
        self.progress = "Starting"
        """Shown to the admin. It is saved with each write."""
        self.stopped = threading.Event()
        """Set once the job is cancelled, interrupted or taken over."""
        self.cancelled = job.cancelled
        self.free_retry = False
        """Whether this attempt is left out of the count, as the job did not cause its end."""
        self._stoppable = False
        self._held = (jobs.c.id == job.id) & (jobs.c.lease_owner == owner)
        self._renewal = jobs.update().where(self._held).returning(jobs.c.cancelled)

    @property
    def stop_cause(self) -> str:
        return "an admin cancelled it." if self.cancelled else "its process was told to stop."

    @contextmanager
    def writing(self, *, despite_stop: bool = False) -> Iterator[Connection]:
        """A write transaction, which also renews the lease."""
        with self.database.writing(keep_disk_reserve=self._stoppable) as connection:
            self._renew(connection)
            if self._stoppable and self.stopped.is_set() and not despite_stop:
                raise StoppedError
            yield connection

    def renew(self) -> None:
        """Extend the lease, and pick up any cancellation."""
        with self.database.writing() as connection:
            self._renew(connection)

    def _renew(self, connection: Connection) -> None:
        renewed = {
            "lease_until": self.database.now() + LEASE_DURATION,
            "progress": self.progress[:200],
        }
        row = connection.execute(self._renewal, renewed).first()
        if row is None:
            self.stopped.set()
            raise LeaseLostError("another process took this run over after its lease ran out.")
        if row.cancelled:
            self.cancelled = True
            self.stopped.set()

    def check(self) -> None:
        """Raise if the job has been stopped. It is cheap enough for any loop."""
        if self.stopped.is_set():
            with self.writing():
                pass

    @contextmanager
    def stoppable(self) -> Iterator[None]:
        """A block in which a stop raises StoppedError. Clean-up belongs outside it.

        Stopping interrupts I/O, so any other error after a stop also becomes StoppedError.
        """
        self._stoppable = True
        try:
            self.check()
            yield
        except (LeaseLostError, StoppedError):
            raise
        except Exception as error:
            if self.stopped.is_set():
                raise StoppedError from error
            raise
        finally:
            self._stoppable = False

    def interrupt(self, *, cancel: bool) -> None:
        """Ask the job to stop, from another thread. Unless it is cancelled, it is retried."""
        self.cancelled |= cancel
        self.free_retry = not cancel
        self.stopped.set()

    def finish(self) -> None:
        self.database.write(jobs.delete().where(self._held))

    def release(self, delay: timedelta = timedelta(0)) -> None:
        with self.database.writing() as connection:
            self._put_back(connection, delay)

    def abandon(self) -> None:
        """End an interrupted job from another thread, as its own is stuck in a long step.

        That thread can write no more, and the site's next run rolls back what it wrote.
        """
        with suppress(LeaseLostError), self.database.writing() as connection:
            self._renew(connection)
            running = runs.update().filter_by(
                site_id=self.job.site_id, status=RunStatus.RUNNING.value
            )
            ended = {"status": RunStatus.CANCELLED.value, "finished_at": self.database.now()}
            connection.execute(running.values(cause=self.stop_cause, **ended))
            if self.cancelled:
                connection.execute(jobs.delete().where(self._held))
            else:
                self._put_back(connection, timedelta(0))

    def _put_back(self, connection: Connection, delay: timedelta) -> None:
        free = dict.fromkeys(("holds", "lease_owner", "lease_until", "progress"))
        attempts = self.job.attempts + (not self.free_retry)
        back = jobs.update().where(self._held).values(attempts=attempts, **free)
        connection.execute(back.values(not_before=self.database.now() + delay))


def acquire_lease(database: Database, job: Job) -> Lease | None:
    """Lease a job from `startable_jobs`. Returns None if another process was quicker."""
    owner = new_owner()
    if_unchanged = jobs.update().filter_by(
        id=job.id, lease_owner=job.owner, lease_until=job.lease_until, attempts=job.attempts
    )
    taken = if_unchanged.values(
        holds=job.subject,
        lease_owner=owner,
        lease_until=database.now() + LEASE_DURATION,
        attempts=job.attempts + 1,
        announced_at=None,
    )
    try:
        with database.writing() as connection:
            return Lease(database, job, owner) if connection.execute(taken).rowcount else None
    except IntegrityError:  # Another process has just started on the same subject.
        return None
