"""Rewrites a large feed in a child process, while this one learns its structure and stores it.

The child starts on the mapping that is expected. It writes only scratch files, so if the
mapping turns out to be another, it is simply stopped.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dtd.errors import DocumentError
from gatherer.catalog.loading.batches import Batch, RewriteRequest, rewrite_batches
from gatherer.catalog.loading.inventory import Inventory
from gatherer.errors import GathererError
from mapper.products.mapping import Mapping, MappingError


class RewriteProcess:
    """The child process. It ends when it is closed, or when this process dies."""

    def __init__(self, scratch: Path) -> None:
        """Start the child, which imports its code while it waits for `start`."""
        self.mapping: Mapping | None = None
        self._job_file = job_file = scratch / "request"
        with _child_ignores_sigterm():
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as it; it.child_main()", job_file],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,  # Ctrl-C is the parent's to handle.
            )

    def start(self, request: RewriteRequest, inventory: Inventory) -> None:
        assert self._child.stdin
        self.mapping = request.mapping
        with self._job_file.open("wb") as file:
            pickle.dump((request, inventory), file)
        with suppress(BrokenPipeError), self._child.stdin as pipe:  # `batches` reports a death.
            pipe.write(b"start")

    def batches(self, progress: Callable[[int], None]) -> Iterator[Batch]:
        """The child's batches. They come as files, so that neither process waits on a full pipe."""
        assert self._child.stdout
        try:
            while (message := pickle.load(self._child.stdout)) is not None:
                if isinstance(message, Exception):
                    raise message
                size, file = message
                progress(size)
                if file:
                    yield Batch.load(file)
                    file.unlink()
        except (EOFError, pickle.UnpicklingError) as error:
            raise GathererError("the process that rewrites the products stopped.") from error

    def close(self) -> None:
        with self._child:
            self._child.kill()


@contextmanager
def _child_ignores_sigterm() -> Iterator[None]:
    """Block SIGTERM in a child that starts in this block, from its first instruction on.

    A service manager signals every process of a service, and a child that died first would look
    like a failure.
    """
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def child_main() -> None:
    """The child's entry point. It sends each batch's file name, and then None or an error."""
    gc.set_threshold(100_000)
    if not sys.stdin.buffer.read():  # The parent has died.
        return
    with suppress(BrokenPipeError), os.fdopen(sys.stdout.fileno(), "wb", buffering=0) as pipe:
        try:
            for message in _messages(Path(sys.argv[1])):
                pipe.write(pickle.dumps(message))
            pipe.write(pickle.dumps(None))
        except (DocumentError, MappingError, OSError) as error:
            pipe.write(pickle.dumps(error))


def _messages(job_file: Path) -> Iterator[tuple[int, Path | None]]:
    with job_file.open("rb") as job:
        request, inventory = pickle.load(job)
    read: list[int] = []
    delayed = []

    def save(batch: Batch, name: object) -> Path:
        batch.save(file := job_file.with_name(f"batch-{os.getpid()}-{name}"))
        return file

    has_products = bool(inventory.open)
    for number, batch in enumerate(rewrite_batches(request, read.append, inventory.skip_record)):
        delayed.append(save(batch, number))
        yield sum(read), None if has_products else delayed.pop()
        read.clear()
    # The unchanged products go first, so that no changed record with the same id takes their key.
    for file in (save(Batch(unchanged=inventory.seen), "unchanged"), *delayed):
        yield 0, file
