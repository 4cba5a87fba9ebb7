"""The worker's main loops: unattended, inside the server, or for a command that waits."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from gatherer.alerts.change_alerts import alert_for_sales
from gatherer.alerts.watches.schedule import queue_due_check
from gatherer.catalog.rates.source import queue_due_rates
from gatherer.errors import GathererError
from gatherer.run.queue import Job, open_jobs, startable_jobs
from gatherer.store.database import Database
from gatherer.worker import scheduler
from gatherer.worker.broker import Broker, BrokerError
from gatherer.worker.pool import DEFAULT_THREADS, JobPool, log_failure
from gatherer.worker.signals import Terminated, raise_on_sigterm

_POLL_SECONDS = 0.25
_RETRY_SECONDS = 2
_MAX_AWAITED_DELAY = timedelta(seconds=10)


@raise_on_sigterm()
def run_worker(database: Database, threads: int = DEFAULT_THREADS) -> None:
    pool = JobPool(database, threads)
    if database.settings.broker_url:
        broker = Broker(database)
        with _background_threads(pool, broker.announce, is_worker=True, check=broker.check):
            broker.consume(pool)
    else:
        with _background_threads(pool, pool.start, is_worker=True):
            while True:
                time.sleep(3600)


@contextmanager
def background_worker(database: Database, threads: int = DEFAULT_THREADS) -> Iterator[None]:
    """Run the scheduler in the background, and run jobs or send them to the broker."""
    pool, brokered = JobPool(database, threads), bool(database.settings.broker_url)
    dispatch = Broker(database).announce if brokered else pool.start
    with _background_threads(pool, dispatch, is_worker=not brokered):
        yield


@contextmanager
def _background_threads(
    pool: JobPool,
    dispatch: Callable[[Iterable[Job]], None],
    *,
    is_worker: bool,
    check: Callable[[], None] = lambda: None,
) -> Iterator[None]:
    """Run the scheduler and the dispatcher, apart so that a slow broker delays no schedule."""
    database, stop = pool.database, threading.Event()
    last_check = 0.0

    def dispatch_jobs() -> None:
        nonlocal last_check
        if is_worker and time.monotonic() - last_check >= 1:
            last_check = time.monotonic()
            check()
            if not stop.is_set():
                scheduler.record_worker_alive(database)
        dispatch(startable_jobs(open_jobs(database), database.now()))
        pool.wait(_POLL_SECONDS)

    def schedule_jobs() -> None:
        _queue_due_jobs(database)
        stop.wait(1)

    def repeat(step: Callable[[], None]) -> None:
        while not stop.is_set():
            try:
                step()
            except Exception as error:
                log_failure(error)
                stop.wait(_RETRY_SECONDS)

    threads = [
        threading.Thread(target=repeat, args=(step,), name=name, daemon=True)
        for name, step in (("scheduler", schedule_jobs), ("dispatcher", dispatch_jobs))
    ]
    try:
        for thread in threads:
            thread.start()
        yield
    finally:
        stop.set()
        pool.stop(cancel=False)
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(2)
        if is_worker:
            scheduler.record_worker_stopped(database)


def _queue_due_jobs(database: Database) -> None:
    scheduler.queue_due_sites(database)
    scheduler.queue_due_views(database)
    alert_for_sales(database)
    queue_due_check(database)
    queue_due_rates(database)
    scheduler.queue_indexing(database)
    scheduler.queue_pruning(database)
    scheduler.queue_planning(database)
    scheduler.queue_places_update(database)


@raise_on_sigterm()
def wait_for(
    database: Database,
    *job_ids: int,
    show: Callable[[list[Job]], None] | None = None,
    threads: int = DEFAULT_THREADS,
) -> None:
    """Run some jobs, and earlier ones with the same subjects, or wait while others run them.

    With a broker and a live worker, they are left to the workers. `show` is called regularly with
    the unfinished ones. Ctrl+C cancels them; SIGTERM puts them back in the queue.
    """
    failures: list[Exception] = []
    pool = JobPool(database, threads, failures.append)
    broker = Broker(database) if database.settings.broker_url else None
    wanted = set(job_ids)
    try:
        while not failures:
            found = open_jobs(database)
            # A postponed job, such as an alert that did not arrive, is not waited for.
            horizon = database.now() + _MAX_AWAITED_DELAY
            postponed = {j.subject for j in found if j.not_before and j.not_before > horizon}
            left = [job for job in found if job.id in wanted and job.subject not in postponed]
            if show:
                show(left)
            if not left:
                break
            last = {job.subject: job.id for job in left}
            ready = startable_jobs(found, database.now(), set(last))
            due = [job for job in ready if job.running or job.id <= last[job.subject]]
            if broker and scheduler.has_worker(database):
                try:
                    broker.announce(due)
                except BrokerError:
                    broker = None
            else:
                pool.start(due)
            pool.wait(_POLL_SECONDS)
        pool.join()
    except Terminated as signal:
        pool.stop(cancel=False)
        raise GathererError(
            "stopped by SIGTERM. What was unfinished starts again with a worker, or this command."
        ) from signal
    except BaseException:
        pool.stop(cancel=True)
        raise
    if failures:
        raise failures[0]
