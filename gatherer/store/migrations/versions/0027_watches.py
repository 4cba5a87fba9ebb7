"""Watched prices, names for alert channels, and price drops as an alert that is on by default."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0027"
down_revision = "0026"


def upgrade() -> None:
    op.add_column("alert_channels", sa.Column("name", sa.String(100)))
    op.create_table(
        "watches",
        sa.Column("id", sa.Integer(), sa.Identity(), nullable=False),
        sa.Column("product_id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), nullable=False),
        sa.Column("whole_group", sa.Boolean(), nullable=False),
        sa.Column("title", sa.String(400), nullable=False),
        sa.Column("target_millionths", sa.BigInteger()),
        sa.Column("saved_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("alerted_at", sa.TIMESTAMP()),
        sa.Column("state", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_watches"),
        sa.ForeignKeyConstraint(["product_id"], ["products.id"], name="fk_watches_product_id"),
        sa.UniqueConstraint("product_id", "whole_group", name="uq_watches_product_id_whole_group"),
        sqlite_autoincrement=True,
    )
    if not op.get_context().as_sql:
        _subscribe_to_watches(op.get_bind())
        _turn_on_price_drops(op.get_bind())


def _subscribe_to_watches(connection: sa.Connection) -> None:
    """A channel that takes price drops takes watched prices too."""
    channels = sa.table("alert_channels", sa.column("id"), sa.column("events"))
    for key, events in connection.execute(sa.select(channels)).all():
        if "price_drop" in events.split():
            connection.execute(channels.update().filter_by(id=key).values(events=f"{events} watch"))


def _turn_on_price_drops(connection: sa.Connection) -> None:
    """For the sites with no choice of alerts. An admin who picked sites for it keeps just those."""
    sites = sa.table("sites", sa.column("id"), sa.column("options"))
    stored = {key: json.loads(text) for key, text in connection.execute(sa.select(sites))}
    is_picked = any("price_drop" in (each.get("alert_on") or ()) for each in stored.values())
    for key, options in stored.items():
        if not options.get("alert_on"):
            text = json.dumps(options | {"alert_on": [] if is_picked else ["price_drop"]})
            connection.execute(sites.update().filter_by(id=key).values(options=text))
