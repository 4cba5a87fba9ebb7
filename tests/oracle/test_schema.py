import re

import pytest
from sqlalchemy.schema import CreateIndex, CreateTable

from gatherer.store.tables.columns import metadata
from gatherer.store.text_index import vocabulary
from gatherer.store.text_index.term_table import term_rows
from tests.oracle.definitions import migration_sql, sql_faults, table_faults
from tests.oracle.lint import VERSIONS, dialect_of

TABLES = [*metadata.tables.values(), term_rows, vocabulary.words]


def test_tables_are_sound():
    assert {table.name: found for table in TABLES if (found := table_faults(table))} == {}


@pytest.mark.parametrize("version", VERSIONS)
def test_migrations_are_sound_and_define_what_was_linted(version):
    sql, dialect = migration_sql(version), dialect_of(version)
    assert sql_faults(sql) == []
    assert ("BOOLEAN" in sql) == (version >= 23)

    def lines(text):
        return {re.sub(r"[,;/]$", "", line.strip()) for line in text.splitlines()}

    creates = [*map(CreateTable, TABLES), *(CreateIndex(i) for t in TABLES for i in t.indexes)]
    wanted = lines("\n".join(str(create.compile(dialect=dialect)) for create in creates))
    added = {re.sub(r"^ALTER TABLE \S+ ADD ", "", line) for line in lines(sql)}
    assert wanted - added == set()
