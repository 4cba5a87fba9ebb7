"""A throwaway database, for trying a run without storing anything."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from gatherer.config.installation import InstallationSettings
from gatherer.store.database import Database

_FILE = "gatherer.db"
_MIGRATING = threading.Lock()
"""Alembic keeps its state in a module, so only one thread may use it."""


@contextmanager
def scratch_database(clock: Callable[[], datetime]) -> Iterator[Database]:
    """An empty SQLite database, in a folder that is deleted afterwards."""
    with _MIGRATING:
        empty = _empty_file()
    with TemporaryDirectory(prefix="gatherer-") as folder:
        Path(folder, _FILE).write_bytes(empty)
        with closing(Database(InstallationSettings(Path(folder)), clock)) as database:
            yield database


@cache
def _empty_file() -> bytes:
    with TemporaryDirectory(prefix="gatherer-") as folder:
        Database(InstallationSettings(Path(folder))).close()
        return Path(folder, _FILE).read_bytes()
