import sqlite3
from contextlib import closing

import pytest

from gatherer.store.text_index import fts5
from gatherer.store.text_index.backends import text_index
from gatherer.store.text_index.maintenance import compact_text_index
from gatherer.store.text_index.terms import Phrase, SearchZone


def test_compacting_leaves_one_segment_with_the_same_entries(database, monkeypatch):
    if database.engine.dialect.name != "sqlite":
        pytest.skip("only SQLite's index has segments")

    def segments():
        with closing(sqlite3.connect(database.engine.url.database)) as driver:
            return len(driver.execute("SELECT DISTINCT segid FROM product_search_idx").fetchall())

    for start in range(0, 3000, 500):
        entries = [(n, f"Kettle K{n}", "", "", 11) for n in range(start + 1, start + 501)]
        with database.writing() as connection:
            text_index(connection).add(connection, entries)
    assert segments() == 6

    monkeypatch.setattr(fts5, "_MERGED_PAGES", 2)
    compact_text_index(database.writing)
    assert segments() == 1
    with database.reading() as connection:
        kettles = text_index(connection).matching([([Phrase(("kettle",))], SearchZone.TITLE)])
        assert sorted(connection.scalars(kettles)) == list(range(1, 3001))
