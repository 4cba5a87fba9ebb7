import sqlite3

import pytest
from sqlalchemy import create_engine

from gatherer.store.connections.sqlite_inserts import insert_into_fts5, insert_into_sqlite


@pytest.fixture
def connection():
    """With the limit on parameters that SQLite has by default, which Debian's build raises."""
    engine = create_engine("sqlite://")
    with engine.begin() as made:
        made.connection.driver_connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 32_766)
        yield made
    engine.dispose()


@pytest.mark.parametrize("insert", [insert_into_sqlite, insert_into_fts5])
@pytest.mark.parametrize(("count", "width"), [(0, 4), (1, 4), (3, 4), (64, 4), (823, 4), (401, 90)])
def test_every_row_arrives_once_and_in_order(connection, insert, count, width):
    columns = [f"c{number}" for number in range(width)]
    connection.exec_driver_sql(f"CREATE TABLE t ({', '.join(columns)})")
    rows = [
        (-n, n % 2 == 0, f"{n}" if n % 3 else None, *[None] * (width - 3)) for n in range(count)
    ]
    insert(connection, "t", columns, rows)
    assert connection.exec_driver_sql("SELECT * FROM t ORDER BY rowid").all() == rows


def test_text_index_gets_one_segment(connection):
    connection.exec_driver_sql("CREATE VIRTUAL TABLE t USING fts5(body)")
    insert_into_fts5(connection, "t", ["rowid", "body"], [(n, f"w{n}") for n in range(1, 1500)])
    connection.exec_driver_sql("COMMIT")
    assert connection.exec_driver_sql("SELECT count(DISTINCT segid) FROM t_idx").scalar() == 1
