"""Does jobs: in the background of a server, or at once for a command that waits."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from gatherer import pipeline
from gatherer.catalog.groups.regrouping import regroup
from gatherer.errors import GathererError
from gatherer.jobs.queue import Lease, Task, claim, open_jobs
from gatherer.store.database import Database, StorageError

_log = logging.getLogger(__name__)

_BEAT_SECONDS = 1.0
_POLL_SECONDS = 0.3


def perform(lease: Lease, show: Callable[[str], None] | None = None) -> None:
    """Do one job. If the database fails, the job stays, and is tried again once its lease ends."""
    with _heartbeat(lease, show):
        try:
            if lease.job.task is Task.GROUP:
                regroup(lease)
            else:
                pipeline.run_site(lease)
        except (Exception, KeyboardInterrupt) as error:
            # Nothing else would ask for an interrupted grouping again, so that job stays too.
            unfinished = (
                lease.job.task is Task.GROUP and lease.job.attempts < pipeline.MOST_ATTEMPTS
            )
            if not unfinished and not isinstance(error, StorageError):
                lease.finish()
            raise
    lease.finish()


def wait_for(database: Database, job_id: int, show: Callable[[str], None] | None = None) -> None:
    """Do a job, and any before it on the same subject, or wait while another process does."""
    while job := next((job for job in open_jobs(database) if job.id == job_id), None):
        if lease := claim(database, job.subject):
            perform(lease, show)
        else:
            if show:
                show(job.progress or "Waiting for another run")
            time.sleep(_POLL_SECONDS)


def work(database: Database, stop: threading.Event) -> None:
    """Do jobs as they come, until told to stop."""
    while not stop.is_set():
        try:
            if lease := claim(database):
                perform(lease)
                continue
        except GathererError as error:
            _log.error("%s", error)
            stop.wait(5)
        except Exception:
            _log.exception("A job failed")
        stop.wait(_POLL_SECONDS)


def start_workers(database: Database, count: int) -> threading.Event:
    """Work in background threads until the returned event is set."""
    stop = threading.Event()
    for number in range(count):
        name = f"worker-{number}"
        threading.Thread(target=work, args=(database, stop), name=name, daemon=True).start()
    return stop


@contextmanager
def _heartbeat(lease: Lease, show: Callable[[str], None] | None) -> Iterator[None]:
    """Keep the lease, and its progress, fresh through steps that write nothing."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(_BEAT_SECONDS):
            if show:
                show(lease.progress)
            # The job's own next write meets the same fault, and reports it.
            with suppress(GathererError), lease.writing():
                pass

    thread = threading.Thread(target=beat, name="heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
