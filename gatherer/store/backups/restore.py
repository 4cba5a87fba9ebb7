"""Restoring a backup: one transaction replaces everything, or nothing."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Column, Connection, MetaData, Table, literal_column, select
from sqlalchemy.exc import IntegrityError

from gatherer.config.installation import InstallationSettings
from gatherer.errors import StorageError
from gatherer.store import row_tables
from gatherer.store.backups import dump
from gatherer.store.backups.file_format import BackupContents, BackupError, read_contents
from gatherer.store.backups.layouts import (
    BackupTable,
    build_table,
    column_kind,
    describe_table,
    reflect_tables,
    restart_sequence,
    sequence_values,
)
from gatherer.store.connections.dialects import not_for_oracle
from gatherer.store.database import REVISION, Database
from gatherer.store.deferred_indexes import build_index, missing_indexes
from gatherer.store.history import invalidate_cursors_and_logins
from gatherer.store.tables.columns import metadata
from gatherer.store.tables.core import counters, jobs
from gatherer.store.tables.site_tables import site_tables
from gatherer.store.text_index.maintenance import rebuild_text_index

_LEASE_COLUMNS = ("holds", "lease_owner", "lease_until", "progress", "announced_at")
_NATIVE = not_for_oracle("whole tables")


def restore(
    database: Database, path: Path, *, force: bool = False, progress: dump.Progress | None = None
) -> dump.BackupSummary:
    """Replace the installation's data with a backup's. If it has any data, this needs `force`."""
    with ExitStack() as stack:
        if path.exists() and not path.is_file():
            raise BackupError(f"{path} is not a file. A backup is read twice, to check it first.")
        contents = read_contents(stack.enter_context(path.open("rb")), str(path))
        if contents.revision > REVISION:
            raise BackupError(f"{path} was written by a newer Gatherer; upgrade to restore it.")
        if not force:
            with database.reading() as connection:
                _check_empty(connection, reflect_tables(connection))
        taken_at = contents.taken_at
        try:
            if contents.revision != REVISION:
                contents = stack.enter_context(_upgraded(database.settings, contents))
            contents, summary = dump.count_rows(contents, progress)
            with database.writing() as connection:
                _drop_views(connection)
                _load(connection, contents, force=force)
                connection.execute(jobs.update().values(dict.fromkeys(_LEASE_COLUMNS)))
                invalidate_cursors_and_logins(connection)
                if progress:
                    progress("Rebuilding the text index")
                rebuild_text_index(connection)
                for index in missing_indexes(connection):
                    build_index(connection, index)
                _create_views(connection)
        except IntegrityError as error:
            cause = " ".join(str(error.orig).split()).rstrip(".")
            raise BackupError(
                f"the database refused {path}: {cause}. Nothing was changed."
            ) from error
        except StorageError as error:
            raise BackupError(f"{error} The restore was undone.") from error
    return dump.BackupSummary(taken_at, summary.rows)


@contextmanager
def _upgraded(settings: InstallationSettings, contents: BackupContents) -> Iterator[BackupContents]:
    """Migrate an older backup in a scratch database, as Oracle could not undo a migration."""
    with tempfile.TemporaryDirectory(
        prefix="restore-", dir=dump.scratch_folder(settings)
    ) as folder:
        scratch = InstallationSettings(Path(folder))
        old = Database(scratch, revision=contents.revision)
        with closing(old), old.writing() as connection:
            _load(connection, contents, force=True)
        with closing(Database(scratch)) as new, dump.open_snapshot(new) as upgraded:
            yield upgraded


def _drop_views(connection: Connection) -> None:
    """Drop views, as their tables may be recreated. Oracle recreates none, and would commit."""
    if connection.dialect.name != "oracle":
        for name in connection.scalars(select(site_tables.c.sql_name)).all():
            row_tables.drop_views(connection, name)


def _create_views(connection: Connection) -> None:
    """This comes last, as Oracle commits here."""
    listed = select(site_tables.c.sql_name, site_tables.c.sql_columns)
    for name, columns in connection.execute(listed).all():
        if row_tables.exists(connection, name):
            row_tables.create_views(connection, name, row_tables.parse_columns(columns))


def _check_empty(connection: Connection, tables: MetaData) -> None:
    used = [
        name
        for name, table in sorted(tables.tables.items())
        if name != counters.name
        and connection.scalar(select(literal_column("1")).select_from(table).limit(1))
    ]
    if used:
        named = [name for name in ("sites", "users", "tokens") if name in used] or used[:3]
        raise BackupError(
            f"this installation is not empty: it has {', '.join(named)}. "
            "Use --force to replace all of it with the backup."
        )


def _load(connection: Connection, contents: BackupContents, *, force: bool) -> None:
    """Oracle commits at any change to a table's definition, so all of those come first."""
    tables = reflect_tables(connection)
    if not force:
        _lock_tables(connection, tables.sorted_tables)
        _check_empty(connection, tables)
    _create_tables(connection, tables, contents.layouts)
    targets = {layout.name: tables.tables[layout.name] for layout in contents.layouts}
    numbers = sequence_values(connection, targets.values())
    for layout in contents.layouts:
        if layout.name in numbers:
            last = max(numbers[layout.name], layout.last_number or 0)
            restart_sequence(connection, targets[layout.name], last)
    _delete_all_rows(connection, list(targets.values()))
    for layout, rows in contents.batches:
        _insert(connection, targets[layout.name], layout, rows)


def _create_tables(connection: Connection, tables: MetaData, layouts: list[BackupTable]) -> None:
    """Tables that no migration makes are made, or made anew, to match the backup.

    One that the backup lacks is dropped only if it refers to what is being replaced.
    """
    wanted = {layout.name: layout for layout in layouts}
    stale: list[Table] = []
    for table in tables.sorted_tables:
        parents = {key.column.table for key in table.foreign_keys}
        if table.name in wanted:
            usable = (
                table.name in metadata.tables
                or describe_table(table).shape == wanted[table.name].shape
            )
        else:
            usable = not any(parent.name in wanted for parent in parents)
        if not usable or parents.intersection(stale):
            stale.append(table)
    if stale and connection.dialect.name == "oracle":
        raise BackupError(
            f"the table {stale[0].name} would have to be dropped, which Oracle cannot undo. "
            "Restore into an empty schema."
        )
    for table in reversed(stale):
        table.drop(connection)
        tables.remove(table)
    for layout in layouts:
        if layout.name not in tables.tables:
            build_table(layout, tables).create(connection)


def _lock_tables(connection: Connection, tables: list[Table]) -> None:
    """Keep other writers out. On SQLite, any writer does."""
    if connection.dialect.name != "sqlite":
        lock = f"LOCK TABLE {_quoted_names(connection, tables)} IN EXCLUSIVE MODE"
        connection.exec_driver_sql(lock, None, _NATIVE)


def _delete_all_rows(connection: Connection, tables: list[Table]) -> None:
    if connection.dialect.name == "postgresql":  # Only here can TRUNCATE be undone.
        connection.exec_driver_sql(f"TRUNCATE {_quoted_names(connection, tables)}", None, _NATIVE)
        return
    _lock_tables(connection, tables)
    for table in reversed(tables):
        connection.execute(table.delete())


def _quoted_names(connection: Connection, tables: list[Table]) -> str:
    return ", ".join(map(connection.dialect.identifier_preparer.format_table, tables))


def _insert(
    connection: Connection, table: Table, layout: BackupTable, rows: Sequence[Sequence[Any]]
) -> None:
    names = [field.name for field in layout.fields]
    records = [dict(zip(names, row, strict=True)) for row in rows]
    for name in names:
        if convert := _value_converter(connection.dialect.name, table.c[name]):
            for record in records:
                if record[name] is not None:
                    record[name] = convert(record[name])
    connection.execute(table.insert(), records)


def _value_converter(dialect: str, column: Column[Any]) -> Callable[[Any], Any] | None:
    kind = column_kind(column)
    if kind == "text" and dialect == "postgresql":
        return lambda text: text.replace("\0", "\ufffd")
    if kind == "text" and dialect == "oracle" and not column.nullable:
        return lambda text: text or " "
    if kind == "integer" and dialect == "oracle":
        return int
    return bool if kind == "boolean" else None
