"""Taking a backup, while the service goes on."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection, Table, select

from gatherer.store.backups.file import MAGIC, BackupError, Batch, Contents, write_contents
from gatherer.store.backups.layouts import Layout, layout_of, reflected
from gatherer.store.backups.numbering import last_numbers
from gatherer.store.database import Database, revision_of

Progress = Callable[[str], None]

_ROWS_AT_ONCE = 500
_BINARY_ROWS_AT_ONCE = 8


@dataclass(frozen=True)
class Summary:
    """What a backup holds."""

    taken_at: datetime
    rows: Counter[str]
    """By table."""

    def __str__(self) -> str:
        named = {"sites": "site", "product_versions": "product version", "blobs": "raw document"}
        counts = ((self.rows[table], name) for table, name in named.items())
        listed = ", ".join(f"{n:,} {name}{'s' * (n != 1)}" for n, name in counts)
        return f"{listed}, as of {self.taken_at:%Y-%m-%dT%H:%M:%SZ}"


def back_up(database: Database, path: Path, progress: Progress | None = None) -> Summary:
    """Write one state of the installation to a file, which is replaced only once that is whole."""
    path = path.resolve()
    replaces = _holds_backup(path)
    with snapshot_of(database) as contents, _replacing(path) as file:
        contents, summary = counted(contents, progress)
        write_contents(file, contents)
        if replaces and summary.rows.keys() <= {"counters"}:
            raise BackupError(
                f"this installation is empty, so the backup in {path} was kept. "
                "Check GATHERER_DATA and GATHERER_DATABASE_URL."
            )
    return summary


@contextmanager
def snapshot_of(database: Database) -> Iterator[Contents]:
    """Everything in a database, as it is at this moment."""
    with database.reading(frozen=True) as connection:
        revision, taken_at = str(revision_of(connection)), database.now()
        tables = reflected(connection).sorted_tables
        numbers = last_numbers(connection, tables)
        layouts = [layout_of(table, numbers.get(table.name)) for table in tables]
        pairs = zip(tables, layouts, strict=True)
        batches = (batch for pair in pairs for batch in _batches(connection, *pair))
        try:
            yield Contents(revision, taken_at, layouts, batches)
        finally:
            batches.close()


def counted(contents: Contents, progress: Progress | None) -> tuple[Contents, Summary]:
    """The same contents, and a summary that fills as they are read."""
    summary = Summary(contents.taken_at, Counter())

    def batches() -> Iterator[Batch]:
        for layout, rows in contents.batches:
            summary.rows[layout.name] += len(rows)
            if progress:
                progress(f"{layout.name}: {summary.rows[layout.name]:,} rows")
            yield layout, rows

    return replace(contents, batches=batches()), summary


def _batches(connection: Connection, table: Table, layout: Layout) -> Iterator[Batch]:
    binary = any(field.kind == "bytes" for field in layout.fields)
    size = _BINARY_ROWS_AT_ONCE if binary else _ROWS_AT_ONCE
    with connection.execute(select(table), execution_options={"yield_per": size}) as result:
        for rows in result.partitions(size):
            yield layout, list(map(tuple, rows))


def _holds_backup(path: Path) -> bool:
    """Any other file that has something in it, such as the database itself, is not replaced."""
    if not path.exists():
        return False
    if path.is_file():
        with path.open("rb") as file:
            if (start := file.read(len(MAGIC))) in (b"", MAGIC):
                return bool(start)
    raise BackupError(f"{path} exists and is not a Gatherer backup; name another file.")


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that only its owner can read, and that takes the path's place if all goes well."""
    try:
        handle, name = tempfile.mkstemp(prefix=f".{path.name}.", suffix=".part", dir=path.parent)
        try:
            with os.fdopen(handle, "wb") as file:
                yield file
                file.flush()
                os.fsync(handle)
            Path(name).replace(path)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise BackupError(f"{path} could not be written: {error.strerror or error}.") from error
    with suppress(OSError):  # Not every file system can sync a folder.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
