"""A version's options, condition, sale and variants, to filter and count by."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from gatherer.store.filter_columns import (
    FILTER_COLUMNS,
    filter_columns,
    variant_hash,
    variant_name,
)
from gatherer.store.text_index.maintenance import rebuild_text_index
from mapper.products.product_xml import from_xml

revision = "0014"
down_revision = "0013"

_BATCH_SIZE = 2000


def upgrade() -> None:
    added: list[sa.Column[Any]] = [
        sa.Column("option_values", sa.String(length=1000), nullable=True),
        sa.Column("option_keys", sa.String(length=1000), nullable=True),
        sa.Column("condition", sa.String(length=12), nullable=True),
        sa.Column("on_sale", sa.Boolean(), nullable=True),
        sa.Column("variant_hash", sa.BigInteger(), nullable=True),
    ]
    for column in added:
        op.add_column("product_versions", column)
    if not op.get_context().as_sql:
        _fill(op.get_bind(), [sa.column(column.name, column.type) for column in added])
        rebuild_text_index(op.get_bind())
    op.create_index(
        "ix_product_versions_variant_hash",
        "product_versions",
        ["variant_hash"],
        sqlite_where=sa.text("variant_hash IS NOT NULL"),
        postgresql_where=sa.text("variant_hash IS NOT NULL"),
    )


def _fill(connection: sa.Connection, added: list[sa.ColumnClause[Any]]) -> None:
    read: list[sa.ColumnClause[Any]] = list(map(sa.column, ("id", "site_id", "origin", "xml")))
    versions, last = sa.table("product_versions", *read, *added), 0
    stored = sa.select(*read).order_by(versions.c.id).limit(_BATCH_SIZE)
    update = versions.update().where(versions.c.id == sa.bindparam("number"))
    while rows := connection.execute(stored.where(versions.c.id > last)).all():
        filled = []
        for number, site_id, origin, xml in rows:
            product = from_xml(xml)
            shared = variant_hash(variant_name(product), site_id, origin)
            values = dict(zip(FILTER_COLUMNS, filter_columns(product), strict=True))
            filled.append({"number": number, "variant_hash": shared, **values})
        connection.execute(update, filled)
        last = rows[-1].id
