import shutil
import sqlite3
from contextlib import closing

import pytest

from gatherer.store.connections import wal_checkpoint
from gatherer.store.database import reserve_numbers


@pytest.mark.parametrize(("needed_bytes", "is_copied"), [(0, True), (1 << 60, False)])
def test_a_thread_copies_commits_into_the_file_unless_the_disk_is_low(
    database, tmp_path, monkeypatch, needed_bytes, is_copied
):
    if database.engine.dialect.name != "sqlite":
        pytest.skip("only SQLite has this log")
    monkeypatch.setattr(wal_checkpoint, "_BACKGROUND_FREE_BYTES", needed_bytes)
    with database.writing() as connection:
        number = reserve_numbers(connection, "versions")
    with wal_checkpoint.background_checkpoints(database.engine) as checkpoint:
        checkpoint()
    without_log = shutil.copy(database.engine.url.database, tmp_path / "copy.db")
    with closing(sqlite3.connect(without_log)) as copy:
        (copied,) = copy.execute("SELECT value FROM counters WHERE name = 'versions'").fetchone()
    assert (copied == number) == is_copied
