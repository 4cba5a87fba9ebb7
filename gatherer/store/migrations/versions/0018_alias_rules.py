"""Aliases for one site and by pattern, dismissed suggestions, and the shops' own names."""

import sqlalchemy as sa
from alembic import op

from mapper.products.product_xml import from_xml

revision = "0018"
down_revision = "0017"

_BATCH_SIZE = 2000


def upgrade() -> None:
    for column in (
        sa.Column("is_pattern", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("site_id", sa.Integer(), nullable=False, server_default=sa.text("0")),
    ):
        op.add_column("aliases", column)
    with op.batch_alter_table("aliases", table_kwargs={"sqlite_autoincrement": True}) as table:
        table.drop_constraint("uq_aliases_field_source_key", type_="unique")
        table.create_unique_constraint(
            "uq_aliases_field_source_key_is_pattern_site_id",
            ["field", "source_key", "is_pattern", "site_id"],
        )
    op.create_table(
        "dismissed_aliases",
        sa.Column("pair", sa.String(length=64), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("pair", name="pk_dismissed_aliases"),
    )
    op.add_column("product_versions", sa.Column("own_brand", sa.String(200), nullable=True))
    op.add_column("product_versions", sa.Column("own_category", sa.String(400), nullable=True))
    if not op.get_context().as_sql:
        _fill(op.get_bind())


def _fill(connection: sa.Connection) -> None:
    names = "id", "xml", "own_brand", "own_category"
    versions, last = sa.table("product_versions", *map(sa.column, names)), 0
    renamed = sa.select(versions.c.id, versions.c.xml).where(versions.c.xml.like('%"shop%s %'))
    renamed = renamed.order_by(versions.c.id).limit(_BATCH_SIZE)
    update = versions.update().where(versions.c.id == sa.bindparam("number"))
    while rows := connection.execute(renamed.where(versions.c.id > last)).all():
        filled = []
        for number, xml in rows:
            kept = dict(from_xml(xml).attributes)
            brand = kept.get("shop's brand", "")[:200] or None
            category = kept.get("shop's category", "")[:400] or None
            filled.append({"number": number, "own_brand": brand, "own_category": category})
        connection.execute(update, filled)
        last = rows[-1].id
