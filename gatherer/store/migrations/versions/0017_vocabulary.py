"""The vocabulary of the text index, and which product versions are accessories."""

import sqlalchemy as sa
from alembic import op

from gatherer.catalog.text_search.accessories import accessory_level
from gatherer.store.text_index.maintenance import index_entries
from gatherer.store.text_index.vocabulary import add_words

revision = "0017"
down_revision = "0016"

_BATCH_SIZE = 2000
_WORD = sa.String(length=40).with_variant(sa.String(length=40, collation="C"), "postgresql")
_VERSIONS = sa.table("product_versions", *map(sa.column, ("id", "title", "xml", "accessory")))


def upgrade() -> None:
    op.add_column("product_versions", sa.Column("accessory", sa.Integer(), nullable=True))
    op.create_table(
        "product_search_words",
        sa.Column("word", _WORD, nullable=False),
        sa.Column("backwards", _WORD, nullable=False),
        sa.PrimaryKeyConstraint("word", name="pk_product_search_words"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_product_search_words_backwards", "product_search_words", ["backwards"])
    if not op.get_context().as_sql:
        _fill(op.get_bind())


def _fill(connection: sa.Connection) -> None:
    c, last = _VERSIONS.c, 0
    stored = sa.select(c.id, c.xml, c.title).order_by(c.id).limit(_BATCH_SIZE)
    update = _VERSIONS.update().where(c.id == sa.bindparam("key"))
    while rows := connection.execute(stored.where(c.id > last)).all():
        add_words(connection, index_entries(rows))
        levels = [{"key": row.id, "accessory": accessory_level(row.title)} for row in rows]
        if accessories := [values for values in levels if values["accessory"]]:
            connection.execute(update, accessories)
        last = rows[-1].id
