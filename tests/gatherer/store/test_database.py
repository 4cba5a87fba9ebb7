import threading
from dataclasses import replace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import select, text
from sqlalchemy.exc import IntegrityError

from gatherer.errors import StorageError
from gatherer.store.database import REVISION, Database, insert_rows
from gatherer.store.tables.columns import metadata
from gatherer.store.tables.core import preferences


def test_migrations_build_the_tables_that_the_code_uses(database):
    def ours(name, kind, _):
        return kind != "table" or not name.startswith("product_search")

    with database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": ours})
        assert compare_metadata(context, metadata) == []


def test_revision_constant_is_the_newest_migration():
    config = Config()
    config.set_main_option("script_location", "gatherer.store:migrations")
    assert ScriptDirectory.from_config(config).get_current_head() == REVISION


def test_database_of_a_newer_release_is_left_alone(database, settings):
    with database.writing() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StorageError, match="newer Gatherer"):
        Database(settings)


def test_several_first_users_at_once_all_succeed(settings):
    opened = []
    threads = [threading.Thread(target=lambda: opened.append(Database(settings))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for each in opened:
        each.close()
    assert len(opened) == 4


def test_file_that_is_no_database_is_explained(settings, tmp_path):
    (tmp_path / "junk.db").write_text("not a database " * 100)
    with pytest.raises(StorageError, match="not a database"):
        Database(replace(settings, database_url=f"sqlite:///{tmp_path}/junk.db"))


def test_bulk_insert_keeps_text_as_it_is(database):
    texts = ["a\tb", "a\nb\r\n", "\\N", "\\.", "back\\slash", "'); --", '"x",y', "Łódź 靴"]
    rows = [(f"name {number}", value) for number, value in enumerate(texts)]
    with database.writing() as connection:
        insert_rows(connection, preferences, ("name", "value"), rows)
    stored = select(preferences).where(preferences.c.name.like("name %")).order_by("name")
    assert list(map(tuple, database.rows(stored))) == rows


@pytest.mark.parametrize("bad", [("first", "again"), ("second", None)])
def test_bulk_insert_that_breaks_a_constraint_stores_nothing(database, bad):
    with pytest.raises(IntegrityError), database.writing() as connection:
        insert_rows(connection, preferences, ("name", "value"), [("first", "good"), bad])
    assert database.rows(select(preferences).filter_by(name="first")) == []
