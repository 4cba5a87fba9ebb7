"""Exchange rates, and what offers are compared by besides their price."""

import sqlalchemy as sa
from alembic import op

from gatherer.store.offer_terms import millionths, offer_tier, shipping_costs
from mapper.products.product_xml import from_xml

revision = "0015"
down_revision = "0014"

_BATCH_SIZE = 1000
_MARKS = ("<shipping", "includes-tax=", 'condition="used"', 'condition="refurbished"')


def upgrade() -> None:
    op.create_table(
        "exchange_rates",
        sa.Column("day", sa.TIMESTAMP(), nullable=False),
        sa.Column("edition", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("imported_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("rates", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("day", "edition", name="pk_exchange_rates"),
    )
    op.execute("INSERT INTO counters VALUES ('rates', 0)")
    key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    shipping = op.create_table(
        "shipping_rates",
        sa.Column("version_id", key, autoincrement=False, nullable=False),
        sa.Column("country", sa.String(length=60), nullable=False),
        sa.Column("cost_millionths", sa.BigInteger(), nullable=False),
        sa.Column("currency", sa.String(length=3), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["product_versions.id"], name="fk_shipping_rates_version_id"
        ),
        sa.PrimaryKeyConstraint("version_id", "country", name="pk_shipping_rates"),
    )
    for column in (
        sa.Column("offer_tier", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("includes_tax", sa.Boolean(), nullable=True),
        sa.Column("shipping_millionths", sa.BigInteger(), nullable=True),
    ):
        op.add_column("product_versions", column)
    if not op.get_context().as_sql:
        _fill(op.get_bind(), shipping)


def _fill(connection: sa.Connection, shipping: sa.Table) -> None:
    """Parse only the versions that may need more than the columns' defaults."""
    names = "id", "xml", "price_millionths", "availability", "offer_tier", "shipping_millionths"
    versions = sa.table(
        "product_versions", *map(sa.column, names), sa.column("includes_tax", sa.Boolean)
    )
    c = versions.c
    marked = (c.xml.like(f"%{mark}%") for mark in _MARKS)
    unusual = sa.or_(c.price_millionths.is_(None), c.availability == "out_of_stock", *marked)
    query = sa.select(c.id, c.xml).where(unusual).order_by(c.id).limit(_BATCH_SIZE)
    last = 0
    while rows := connection.execute(query.where(c.id > last)).all():
        products = {row.id: from_xml(row.xml) for row in rows}
        values = [
            {
                "number": number,
                "offer_tier": offer_tier(product),
                "includes_tax": product.includes_tax,
                "shipping_millionths": millionths(product.shipping_cost),
            }
            for number, product in products.items()
        ]
        connection.execute(versions.update().where(c.id == sa.bindparam("number")), values)
        costs = [
            dict(zip(shipping.c.keys(), (number, *cost), strict=True))
            for number, product in products.items()
            for cost in shipping_costs(product)
        ]
        if costs:
            connection.execute(shipping.insert(), costs)
        last = rows[-1].id
