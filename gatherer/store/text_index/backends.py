"""The text index of each database: FTS5 on SQLite, tsvector on PostgreSQL, a table on Oracle."""

from sqlalchemy import Connection

from gatherer.store.text_index.fts5 import Fts5Index
from gatherer.store.text_index.interface import TextIndex
from gatherer.store.text_index.term_table import TermTable
from gatherer.store.text_index.tsvector import TsVectorIndex

INDEXES: dict[str, TextIndex] = {
    "sqlite": Fts5Index(),
    "postgresql": TsVectorIndex(),
    "oracle": TermTable(),
}


def text_index(connection: Connection) -> TextIndex:
    return INDEXES[connection.dialect.name]
