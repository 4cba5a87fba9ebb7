"""More processes for a command that gathers many local files, which is bound by the CPU.

They take jobs from the same queue as the command, as any worker would, and the command reports all.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress

import click

from gatherer.cli import tune_garbage_collector
from gatherer.cli.terminal import hide_keys
from gatherer.errors import GathererError
from gatherer.store.database import Database
from gatherer.store.sites import key_filter_of
from gatherer.worker.loop import wait_for

_JOBS_PER_PROCESS = 40
"""Fewer small feeds are done before another process has started."""
_MAX_PROCESSES = 3
"""More would only wait for SQLite's one writer."""
_STOP_SECONDS = 10


def process_count(jobs: int) -> int:
    """How many more processes are worth starting for this many jobs."""
    return min(_usable_cores() - 1, jobs // _JOBS_PER_PROCESS, _MAX_PROCESSES)


@contextmanager
def extra_processes(count: int, job_ids: Sequence[int], threads: int) -> Iterator[None]:
    """Let other cores help with some jobs during a block. They stop as the block does."""
    with ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(_process(job_ids, threads))
        yield


def _usable_cores() -> int:
    if os.name != "posix":
        return 1
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def _process(job_ids: Sequence[int], threads: int) -> Iterator[None]:
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(threads)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        bufsize=0,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        start_new_session=True,  # Ctrl+C is the command's to handle.
    ) as child:
        assert child.stdin
        try:
            with suppress(BrokenPipeError):
                child.stdin.write(f"{' '.join(map(str, job_ids))}\n".encode())
            yield
        except KeyboardInterrupt:
            with suppress(BrokenPipeError):
                child.stdin.write(b"cancel")
            raise
        finally:
            child.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                child.wait(_STOP_SECONDS)
            child.kill()


def _stop_with_parent() -> None:
    """Standard input closes when the command ends, even if it is killed."""
    cancelled = bool(os.read(sys.stdin.fileno(), 1))
    os.kill(os.getpid(), signal.SIGINT if cancelled else signal.SIGTERM)


@click.command()
@click.argument("threads", type=int)
def _main(threads: int) -> None:
    tune_garbage_collector()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits "ignore".
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as unbuffered:
        job_ids = list(map(int, unbuffered.readline().split()))
    # Whatever this process leaves undone, the command does, and reports any error.
    with (
        suppress(GathererError, KeyboardInterrupt),
        closing(Database.from_environment()) as database,
    ):
        hide_keys(key_filter_of(database))
        threading.Thread(target=_stop_with_parent, daemon=True).start()
        wait_for(database, *job_ids, threads=threads)


if __name__ == "__main__":
    _main()
