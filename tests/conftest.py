"""Real parts for the tests: a database, a local shop server, and the command line."""

import os
import secrets
import threading

import pytest
from sqlalchemy import create_engine, make_url, text

from gatherer.settings import Settings
from gatherer.store.database import Database
from tests.shops import Clock, Installation, ShopServer


@pytest.fixture
def settings(tmp_path):
    """A new SQLite file, or a new database on the server that GATHERER_TEST_SERVER names."""
    server = os.environ.get("GATHERER_TEST_SERVER")
    if not server:
        yield Settings(tmp_path / "data")
        return
    name = f"test_{secrets.token_hex(6)}"
    engine = create_engine(server, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.execute(text(f"CREATE DATABASE {name}"))
        url = make_url(server).set(database=name).render_as_string(hide_password=False)
        yield Settings(tmp_path / "data", url)
        connection.execute(text(f"DROP DATABASE {name} WITH (FORCE)"))
    engine.dispose()


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def database(settings, clock):
    opened = Database(settings, clock)
    yield opened
    opened.close()


def _served():
    shop = ShopServer()
    threading.Thread(target=shop.serve_forever, args=(0.01,), daemon=True).start()
    yield shop
    shop.release.set()
    shop.shutdown()
    shop.server_close()


server = pytest.fixture(_served, name="server")
other_server = pytest.fixture(_served, name="other_server")


@pytest.fixture
def shops(database, server):
    """An installation whose sites are on the local server."""
    return Installation(database, server)


@pytest.fixture
def environment(settings):
    """The variables that point a `gatherer` process at the test's database."""
    url = settings.database_url or ""
    return {**os.environ, "GATHERER_DATA": str(settings.data), "GATHERER_DATABASE_URL": url}
