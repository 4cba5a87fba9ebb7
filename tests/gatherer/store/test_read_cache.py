"""What is kept between transactions never hides a change."""

from contextlib import closing, suppress

import pytest

from gatherer.accounts import tokens
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.store import preferences
from gatherer.store.connections.sqlite_readers import MAPPED_BYTES
from gatherer.store.database import Database
from gatherer.store.read_cache import until_changed
from gatherer.store.statements import send_to_sqlite
from tests.shops import feed, item


def test_another_process_s_changes_show_at_once(shops, database, settings):
    shops.gather(feed(item("A", "Steel kettle")))
    with closing(Database(settings, database.now)) as server:
        secret = tokens.create_token(database, "front end")
        token = tokens.find_token(server, secret)
        assert search(server, Query("kettle")).total == 1

        tokens.revoke_token(database, token.id)
        assert tokens.find_token(server, secret) is None
        shops.gather(feed(item("A", "Steel kettle"), item("B", "Glass kettle")))
        assert search(server, Query("kettle")).total == 2


def test_an_answer_lasts_only_while_the_state_does(database):
    asked = []

    @until_changed
    def colour(connection):
        asked.append(preferences.read(connection, "colour"))
        return asked[-1]

    for value in ("red", "blue"):
        with database.writing() as connection:
            preferences.write(connection, "colour", "none")
            assert colour(connection) == "none"
            preferences.write(connection, "colour", value)
            assert colour(connection) == value
        asked.clear()
        with database.reading(frozen=True) as connection:
            assert colour(connection) == colour(connection) == value
        assert asked == [value]


def test_only_a_connection_for_scattered_reads_maps_the_file(database):
    if database.engine.dialect.name != "sqlite":
        pytest.skip("only SQLite has a file")

    def mapped(connection):
        return send_to_sqlite(connection, "PRAGMA mmap_size")[0][0]

    with suppress(KeyError), database.reading(scattered=True) as connection:
        assert mapped(connection) == MAPPED_BYTES
        raise KeyError  # This returns the connection to the pool that all draw on.
    with database.reading() as first, database.reading() as second:
        assert mapped(first) == mapped(second) == 0
