"""Runs one job of any kind. Every task is safe to retry after an interruption."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pkgutil import resolve_name

from gatherer.alerts.delivery import deliver
from gatherer.alerts.watches.schedule import any_watch
from gatherer.errors import GathererError, StorageError
from gatherer.pipeline import runner
from gatherer.run.leases import Lease, StoppedError
from gatherer.run.queue import Task

_HEARTBEAT_SECONDS = 2.0

# By name, so that a process imports only the jobs that it does.
_MAINTENANCE = {
    Task.GROUP: "gatherer.catalog.groups.regrouping:regroup",
    Task.WATCH: "gatherer.alerts.watches.checking:check_watches",
    Task.PRUNE: "gatherer.worker.pruning:prune_and_record",
    Task.PLACE: "gatherer.geo.update.job:update_places",
    Task.RATES: "gatherer.catalog.rates.job:fetch_rates",
    Task.PLAN: "gatherer.changes.adaptive.planner:replan_in_job",
}


def run_job(lease: Lease) -> None:
    """Run a job. If the database fails, the job stays queued until its lease expires."""
    try:
        with heartbeat(lease):
            retry_in = _dispatch(lease)
    except StorageError:
        raise
    except Exception:
        # Nothing else would queue a maintenance job again.
        retry = lease.job.task in _MAINTENANCE and lease.job.attempts < runner.MAX_ATTEMPTS
        _end(lease, timedelta(seconds=5) if retry else None)
        raise
    _end(lease, retry_in)


def _dispatch(lease: Lease) -> timedelta | None:
    """Returns the delay before a retry, or None when the job is finished."""
    if lease.job.task is Task.ALERT:
        return deliver(lease)
    if lease.job.task not in _MAINTENANCE:
        return runner.run_site(lease)
    try:
        with lease.stoppable():
            resolve_name(_MAINTENANCE[lease.job.task])(lease)
            if lease.job.task is Task.GROUP and any_watch(lease.database):
                resolve_name(_MAINTENANCE[Task.WATCH])(lease)
    except StoppedError:
        return timedelta(0)
    return None


def _end(lease: Lease, retry_in: timedelta | None) -> None:
    if retry_in is None:
        lease.finish()
    else:
        lease.release(retry_in)


@contextmanager
def heartbeat(lease: Lease) -> Iterator[None]:
    """Renew the lease, and pick up cancellations, during steps that write nothing."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(_HEARTBEAT_SECONDS):
            # The job's own next write gets the same error, and reports it.
            with suppress(GathererError):
                lease.renew()

    thread = threading.Thread(target=beat, name="heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
