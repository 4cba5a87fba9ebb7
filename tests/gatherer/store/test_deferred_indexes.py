"""A first load may drop indexes, but no published product is ever without them."""

import pytest

from gatherer.catalog import versions
from gatherer.catalog.loading import batches, product_writer, transactions
from gatherer.store.backups.dump import back_up
from gatherer.store.backups.restore import restore
from gatherer.store.deferred_indexes import defer_indexes, missing_indexes
from gatherer.store.runs import RunStatus
from tests.shops import KITCHEN, feed


@pytest.fixture(autouse=True)
def small_loads_defer(database, monkeypatch):
    if database.engine.dialect.name != "sqlite":
        pytest.skip("only SQLite defers indexes")
    monkeypatch.setattr(product_writer, "_MIN_DEFERRED", 1)
    monkeypatch.setattr(transactions, "_MAX_JOINED_OFFERS", 1)
    monkeypatch.setattr(batches, "_MAX_BATCH_OFFERS", 1)


@pytest.fixture
def deferred(monkeypatch):
    """For each write of versions, whether indexes were missing."""
    seen, write = [], versions.write_versions

    def watched(connection, *rest):
        seen.append(bool(missing_indexes(connection)))
        return write(connection, *rest)

    monkeypatch.setattr(versions, "write_versions", watched)
    return seen


def indexes(database):
    with database.reading() as connection:
        query = "SELECT name, sql FROM sqlite_master WHERE type = 'index'"
        return dict(connection.exec_driver_sql(query).all())


def test_only_the_first_site_defers_and_the_same_indexes_come_back(shops, deferred):
    before = indexes(shops.database)
    shops.gather(feed(*KITCHEN))
    assert indexes(shops.database) == before
    shops.gather(feed(*KITCHEN), "second")
    assert deferred == [True] * 4 + [False] * 4


def test_building_them_leaves_the_writer_its_cache(shops):
    shops.gather(feed(*KITCHEN))
    with shops.database.writing() as writer, shops.database.reading() as reader:
        sizes = [each.exec_driver_sql("PRAGMA cache_size").scalar() for each in (writer, reader)]
    assert sizes[0] == sizes[1]


def test_very_large_load_builds_them_before_its_end(shops, deferred, monkeypatch):
    monkeypatch.setattr(product_writer, "_MAX_DEFERRED", 1)
    shops.gather(feed(*KITCHEN))
    assert deferred == [True, True, False, False]


def test_any_load_builds_what_a_failed_one_left_missing(shops, monkeypatch):
    def fail(*_):
        raise OSError("full")

    before = indexes(shops.database)
    with monkeypatch.context() as patch:
        patch.setattr(product_writer, "build_indexes", fail)
        assert shops.gather(feed(*KITCHEN)).status is RunStatus.FAILED
    assert indexes(shops.database) != before
    assert shops.found() == []
    monkeypatch.setattr(product_writer, "_MIN_DEFERRED", 1000)
    shops.gather(feed(KITCHEN[0]), "small")
    assert indexes(shops.database) == before


def test_restore_builds_them(database, tmp_path):
    before = indexes(database)
    with database.writing() as connection:
        defer_indexes(connection)
    assert indexes(database) != before
    back_up(database, tmp_path / "backup")
    restore(database, tmp_path / "backup", force=True)
    assert indexes(database) == before
