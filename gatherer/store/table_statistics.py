"""Keeps PostgreSQL's planner informed after a bulk load, which autovacuum does only later."""

from sqlalchemy import text

from gatherer.store.connections.dialects import not_for_oracle
from gatherer.store.database import Database

_NATIVE = not_for_oracle("whole tables")
_TABLES = ["products", "product_versions", "product_search", "product_search_words"]
# Only a table's owner may analyse it.
_GROWN = text(
    "SELECT relname FROM unnest(CAST(:tables AS regclass[])) AS own JOIN pg_class ON oid = own "
    "WHERE pg_relation_size(oid) / current_setting('block_size')::int > 1.5 * relpages + :slack "
    "AND pg_has_role(relowner, 'USAGE')"
)
_SLACK_PAGES = 50


def analyse_grown_tables(database: Database) -> None:
    """Analyse the products' tables that have grown by half, so the cost follows the growth."""
    if database.engine.dialect.name != "postgresql":
        return
    with database.writing() as connection:
        values = {"tables": _TABLES, "slack": _SLACK_PAGES}
        for name in connection.scalars(_GROWN, values, execution_options=_NATIVE).all():
            connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {name}", None, _NATIVE)
