"""A new database for each test: SQLite, or one that the environment names."""

import os
import secrets
import shutil
from contextlib import ExitStack, closing, contextmanager

from sqlalchemy import MetaData, create_engine, inspect, make_url, text

from gatherer.config.installation import InstallationSettings
from gatherer.store.connections.engines import engine_for
from gatherer.store.database import Database
from gatherer.store.tables.core import counters

_CLAIM = "gatherer_test_claim"


@contextmanager
def empty_database(folder):
    """Settings for a database with no tables."""
    if url := os.environ.get("GATHERER_TEST_DATABASE_URL"):
        settings = InstallationSettings(folder, url)
        empty(settings)
        yield settings
    elif server := os.environ.get("GATHERER_TEST_SERVER"):
        with new_postgresql_database(server) as url:
            yield InstallationSettings(folder, url)
    else:
        yield InstallationSettings(folder)


@contextmanager
def template_database(folder):
    """Settings for a migrated database to make copies of. None if the environment names one."""
    if os.environ.get("GATHERER_TEST_DATABASE_URL"):
        yield None
        return
    with empty_database(folder) as settings:
        Database(settings).close()
        yield settings


@contextmanager
def migrated_database(folder, template):
    """The same as an empty one after its first use, but quicker."""
    with ExitStack() as stack:
        if template.database_url:
            server, name = (
                os.environ["GATHERER_TEST_SERVER"],
                make_url(template.database_url).database,
            )
            settings = InstallationSettings(
                folder, stack.enter_context(new_postgresql_database(server, name))
            )
        else:
            settings = InstallationSettings(shutil.copytree(template.data, folder))
        with closing(Database(settings)) as database, database.writing() as connection:
            era = counters.update().filter_by(name="era")
            connection.execute(era.values(value=secrets.randbits(48)))
        yield settings


@contextmanager
def new_postgresql_database(server, template="template1"):
    name = f"test_{secrets.token_hex(6)}"
    engine = create_engine(server, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.execute(text(f"CREATE DATABASE {name} TEMPLATE {template}"))
        try:
            yield make_url(server).set(database=name).render_as_string(hide_password=False)
        finally:
            connection.execute(text(f"DROP DATABASE {name} WITH (FORCE)"))
    engine.dispose()


def empty(settings):
    """Drop every table. A view marks the database as the tests', so real data is never dropped."""
    engine = engine_for(settings, 60)
    try:
        with engine.begin() as connection:
            found, dialect = inspect(connection), connection.dialect.name
            if _CLAIM not in found.get_view_names():
                if found.get_table_names():
                    raise RuntimeError(
                        "GATHERER_TEST_DATABASE_URL names a database with tables that the tests "
                        "did not make. Give them an empty one."
                    )
                source = " FROM DUAL" if dialect == "oracle" else ""
                connection.execute(text(f"CREATE VIEW {_CLAIM} AS SELECT 1 AS one{source}"))
            if dialect == "sqlite":  # It takes its own tables with it.
                connection.execute(text("DROP TABLE IF EXISTS product_search_instances"))
                connection.execute(text("DROP TABLE IF EXISTS product_search"))
            quote = connection.dialect.identifier_preparer.quote
            for view in set(found.get_view_names()) - {_CLAIM}:
                connection.execute(text(f"DROP VIEW {quote(view)}"))
            tables = MetaData()
            tables.reflect(connection)
            tables.drop_all(connection, checkfirst=False)
    finally:
        engine.dispose()
