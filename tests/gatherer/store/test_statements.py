"""A template gives what the same statement gives when it is built in the ordinary way."""

import random
from datetime import UTC, datetime, timedelta, timezone
from operator import eq, ge, le

import pytest
from sqlalchemy import column, select, table

from gatherer.errors import StorageError
from gatherer.store.conditions import NEVER, all_of, any_of, compares, is_in
from gatherer.store.statements import sql_template
from gatherer.store.tables.core import sites

START = datetime(2030, 1, 1, tzinfo=UTC)
c = sites.c


@sql_template
def first(columns, tests, *, limit):
    return select(*columns).where(*tests, c.kind != "other").order_by(c.id).limit(limit)


@pytest.fixture
def connection(database):
    shared = {"kind": "url", "source": "-", "options": "{}", "created_at": START}
    rows = [
        shared | {"name": f"s{n}?", "paused": n % 2 == 0, "confirmed_at": hour(n) if n else None}
        for n in range(8)
    ]
    with database.writing() as writing:
        writing.execute(sites.insert(), rows)
    with database.reading() as reading:
        yield reading


def hour(number):
    return (START + timedelta(hours=number)).astimezone(timezone(timedelta(hours=5)))


def any_test(draw):
    some = draw.sample(range(9), draw.randrange(6))
    return draw.choice(
        [
            lambda: is_in(c.id, draw.random() < 0.5, values=some),
            lambda: is_in(c.name, draw.random() < 0.5, values=[f"s{n}?" for n in some]),
            lambda: compares(c.confirmed_at, draw.choice([le, ge]), value=hour(len(some))),
            lambda: compares(c.paused, eq, value=draw.random() < 0.5),
            lambda: any_of(any_test(draw), NEVER, any_test(draw)),
            lambda: all_of(any_test(draw), c.id != len(some)),
        ]
    )()


def test_rows_are_those_of_the_ordinary_statement(connection):
    draw, found = random.Random(1), 0
    for _ in range(60):
        tests, limit = [any_test(draw), any_test(draw)], draw.randrange(1, 9)
        columns = [c.name, c.paused, c.confirmed_at]
        ordinary = select(*columns).where(*tests).order_by(c.id).limit(limit)

        rows = first(columns, tests, limit=limit).rows(connection)

        assert repr(list(map(tuple, rows))) == repr(connection.execute(ordinary).all())
        assert [row.name for row in rows] == [row[0] for row in rows]
        found += len(rows)
    assert found > 30


def test_a_statement_is_built_once_for_all_values(connection):
    built = []

    @sql_template
    def names(*, among):
        built.append(among)
        return select(c.name).where(c.name.in_(among)).order_by(c.name)

    for among in (["s1?"], [], ["s2?", "s3?"]):
        assert names(among=among).scalars(connection) == among
    assert len(built) == 1


def test_a_failure_is_a_storage_error(database):
    missing = sql_template(lambda: select(table("nowhere", column("id"))))
    with pytest.raises(StorageError, match="nowhere"), database.reading() as connection:
        missing().rows(connection)
