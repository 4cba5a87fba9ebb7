"""Exchange rates, and shipping costs by country."""

from sqlalchemy import BigInteger, ForeignKey, String, Text

from gatherer.store.tables.columns import BigKey, UtcTime, primary_key, required, table

# Each row has all the rates of one day, as JSON; see `catalog.rates.storage`.
exchange_rates = table(
    "exchange_rates",
    primary_key("day", UtcTime),
    primary_key("edition", BigInteger),
    required("imported_at", UtcTime),
    required("rates", Text),
)
shipping_rates = table(
    "shipping_rates",
    required(
        "version_id",
        BigKey,
        ForeignKey("product_versions.id"),
        primary_key=True,
        autoincrement=False,
    ),
    primary_key("country", String(60)),
    required("cost_millionths", BigInteger),
    required("currency", String(3)),
)
