"""A backup on a database that, as Oracle does, refuses a table altered since the snapshot."""

from contextlib import closing

import pytest
import sqlalchemy as sa

from gatherer.config.installation import InstallationSettings
from gatherer.store.backups import dump
from gatherer.store.backups.file_format import BackupError
from gatherer.store.backups.restore import restore
from gatherer.store.database import Database
from tests.shops import KITCHEN, feed


class AsOnOracle:
    """Alters the table `t_rows` once the backup reads `trigger`, the first `times` times."""

    def __init__(self, database, trigger, times):
        self.database, self.trigger, self.times, self.altered = database, trigger, times, False
        with database.writing() as connection:
            connection.exec_driver_sql("CREATE TABLE t_rows (id INTEGER PRIMARY KEY)")
            connection.exec_driver_sql("INSERT INTO t_rows VALUES (1)")
        sa.event.listen(database.engine, "before_cursor_execute", self._check)

    def _check(self, connection, cursor, sql, *_):
        if "FROM alembic_version" in sql:
            self.altered = False
        if sql.endswith(f"FROM {self.trigger}") and self.times:
            self.times, self.altered = self.times - 1, True
            with self.database.writing() as run:
                run.exec_driver_sql(f"ALTER TABLE t_rows ADD c{self.times} INTEGER")
                run.exec_driver_sql("INSERT INTO t_rows (id) SELECT max(id) + 1 FROM t_rows t")
        if sql.endswith("FROM t_rows") and self.altered:
            cause = Exception("ORA-01466: unable to read data - table definition has changed")
            raise sa.exc.DatabaseError(sql, None, cause)


@pytest.fixture
def backed_up(shops, tmp_path, monkeypatch):
    """The rows and the number of columns of the table that a backup holds."""
    database = shops.database
    if database.engine.dialect.name != "sqlite":
        pytest.skip("the stand-in alters a table that is being read, which only SQLite allows")
    assert "oracle" in dump._LOSES_ALTERED_TABLES
    monkeypatch.setattr(dump, "_LOSES_ALTERED_TABLES", ("sqlite",))
    monkeypatch.setattr(dump, "_RETRY_SECONDS", 0)
    monkeypatch.setattr(dump, "_MAX_ATTEMPTS", 3)
    shops.gather(feed(*KITCHEN))

    def back_up(trigger, times):
        AsOnOracle(database, trigger, times)
        dump.back_up(database, tmp_path / "backup")
        with closing(Database(InstallationSettings(tmp_path / "second"))) as other:
            assert restore(other, tmp_path / "backup").rows["product_versions"] == 4
            with other.reading() as connection:
                rows = connection.exec_driver_sql("SELECT * FROM t_rows").all()
        return len(rows), len(rows[0])

    return back_up


@pytest.mark.long
def test_table_altered_during_the_long_part_is_backed_up_as_it_was(backed_up):
    assert backed_up("blob_chunks", 1) == (1, 1)


def test_table_altered_before_it_is_copied_makes_the_backup_start_again(backed_up):
    assert backed_up("t_rows", 2) == (3, 3)


def test_backup_gives_up_in_the_end_and_leaves_no_file(backed_up, tmp_path):
    with pytest.raises(BackupError, match="each of 3 attempts"):
        backed_up("t_rows", 3)
    assert not list(tmp_path.glob("*backup*"))
