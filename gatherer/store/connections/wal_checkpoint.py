"""Moves SQLite's write-ahead log into the database, where SQLite would do so too late."""

import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, Engine

from gatherer.store.connections.dialects import not_for_oracle

_AMPLE_FREE_BYTES = 16 << 20
_RESERVE_BYTES = 4 << 20
_LARGE_LOG_BYTES = 1 << 20
_BACKGROUND_FREE_BYTES = 256 << 20
"""With less, a checkpoint in the background might keep out one that has to make room."""
_NATIVE = not_for_oracle("transactions")


def checkpoint_if_disk_is_low(connection: Connection, file: str) -> bool:
    """Move a large log into the database while there is still space for that.

    Once the log has filled the disk, nothing can be deleted. Returns True if the log was large
    and the disk is nearly full even afterwards.
    """
    log = Path(f"{file}-wal")
    try:
        size = log.stat().st_size
    except OSError:
        return False
    if size < _LARGE_LOG_BYTES or shutil.disk_usage(log.parent).free > size + _AMPLE_FREE_BYTES:
        return False
    timeout = connection.exec_driver_sql("PRAGMA busy_timeout", None, _NATIVE).scalar()
    connection.exec_driver_sql("PRAGMA busy_timeout = 500", None, _NATIVE)  # A reader may be slow.
    try:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)", None, _NATIVE).all()
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {timeout}", None, _NATIVE)
    return shutil.disk_usage(log.parent).free < _RESERVE_BYTES + size


@contextmanager
def background_checkpoints(engine: Engine) -> Iterator[Callable[[], None]]:
    """Gives a function that has a thread copy and sync what has been committed so far.

    Otherwise a later commit would wait for all of it. If the thread fails, that commit still does.
    """
    running: Future[None] | None = None

    def start() -> None:
        nonlocal running
        if running and not running.done():
            # The disk is behind. The log starts over only after a checkpoint by a commit itself.
            wait([running])
        elif engine.dialect.name == "sqlite":
            running = thread.submit(_checkpoint, engine)

    with ThreadPoolExecutor(1, "checkpoint") as thread:
        yield start


def _checkpoint(engine: Engine) -> None:
    if shutil.disk_usage(str(engine.url.database)).free > _BACKGROUND_FREE_BYTES:
        with engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)", None, _NATIVE).all()
