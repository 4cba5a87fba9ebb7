"""Alert channels, and the prices that admins watch."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, String, Text, UniqueConstraint

from gatherer.store.tables.columns import BigKey, UtcTime, id_table, required

alert_channels = id_table(
    "alert_channels",
    required("kind", String(10)),
    required("address", Text),
    required("events", String(200)),
    Column("tried_at", UtcTime),
    Column("fault", Text),
    # Null if the admin gave none.
    Column("name", String(100)),
)
# See `alerts.watches.model.Watch`.
watches = id_table(
    "watches",
    required("product_id", BigKey, ForeignKey("products.id")),
    required("whole_group", Boolean),
    required("title", String(400)),
    Column("target_millionths", BigInteger),
    required("saved_at", UtcTime),
    Column("alerted_at", UtcTime),
    # What it compares prices by, and what the last check saw, as JSON.
    required("state", Text),
    UniqueConstraint("product_id", "whole_group"),
)
