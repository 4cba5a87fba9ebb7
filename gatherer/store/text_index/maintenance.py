"""Keeps the text index and its vocabulary in step with the stored versions."""

from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, select

from gatherer.store.database import (
    BATCH_SIZE,
    Writing,
    repeat_in_transactions,
    reserve_numbers,
)
from gatherer.store.tables.core import versions
from gatherer.store.text_index import vocabulary
from gatherer.store.text_index.backends import text_index
from gatherer.store.text_index.terms import (
    IndexEntry,
    indexed_texts,
)
from mapper.products.product_xml import from_xml

_REBUILD_BATCH = 4000


def index_entries(rows: Iterable[Sequence[Any]]) -> list[IndexEntry]:
    """Each row has a version's id, XML and title."""
    return [(key, *indexed_texts(from_xml(xml)), len(title)) for key, xml, title in rows]


def save_words(writing: Writing, pending: vocabulary.PendingWords) -> None:
    """Add the words of versions that have been indexed to the vocabulary."""
    if pending:
        with writing() as connection:
            reserve_numbers(connection, "versions", 0)  # No other run may add a word meanwhile.
            pending.save(connection)


def compact_text_index(writing: Writing) -> None:
    """Do what loads leave for later, in short transactions."""
    repeat_in_transactions(writing, lambda connection: text_index(connection).compact(connection))


def prune_vocabulary(writing: Writing) -> None:
    """Delete the words that no stored version has any more, in short transactions."""
    word, last = vocabulary.words.c.word, " "
    while True:
        with writing() as connection:
            reserve_numbers(connection, "versions", 0)  # No run may add an entry meanwhile.
            following = select(word).where(word > last).order_by(word).limit(BATCH_SIZE)
            if not (batch := connection.scalars(following).all()):
                return
            last, uses = batch[-1], text_index(connection).count_named(word)
            unused = word.between(batch[0], last) & (uses.scalar_subquery() == 0)
            delete = vocabulary.words.delete().where(unused)
            connection.execute(delete, execution_options=uses.get_execution_options())


def rebuild_text_index(connection: Connection) -> None:
    index, last = text_index(connection), 0
    index.clear(connection)
    # Migrations call this too, some of them before there is a vocabulary.
    if has_vocabulary := sa.inspect(connection).has_table(vocabulary.words.name):
        connection.execute(vocabulary.words.delete())
    stored = select(*versions.c["id", "xml", "title"]).order_by("id").limit(_REBUILD_BATCH)
    while entries := index_entries(connection.execute(stored.where(versions.c.id > last))):
        index.add(connection, entries)
        if has_vocabulary:
            vocabulary.add_words(connection, entries)
        last = entries[-1][0]
    index.flush(connection)
