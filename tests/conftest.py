"""Real parts for the tests: a database, a local shop server, and the command line."""

import gc
import json
import os
import threading
from functools import partial

import pytest
from werkzeug.security import generate_password_hash

from gatherer.accounts import users
from gatherer.fetch.browser import chromium
from gatherer.store.database import Database
from tests.caches import shared_caches
from tests.databases import empty_database, migrated_database, template_database
from tests.oracle.watch import Watch
from tests.shops import Clock, Installation, ShopServer


def pytest_collection_finish():
    """Collect garbage less often, and spare the collector every module and collected test."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    with template_database(tmp_path_factory.mktemp("template") / "data") as made:
        yield made


@pytest.fixture
def settings(tmp_path, request, template):
    """A new SQLite file, unless GATHERER_TEST_SERVER or GATHERER_TEST_DATABASE_URL is set.

    It is empty, unless the test would open it anyway.
    """
    folder, is_opened = tmp_path / "data", template and "database" in request.fixturenames
    with migrated_database(folder, template) if is_opened else empty_database(folder) as made:
        yield made


@pytest.fixture(scope="session", autouse=True)
def quick_password_hashes():
    """The real hash is slow by design. Tests that start a process still use it."""
    with pytest.MonkeyPatch.context() as patch:
        quick = partial(generate_password_hash, method="pbkdf2:sha256:1")
        patch.setattr(users, "generate_password_hash", quick)
        yield


@pytest.fixture(scope="session", autouse=True)
def compiled_once():
    with shared_caches():
        yield


@pytest.fixture
def rendering():
    """Lets a test start Chromium."""


@pytest.fixture(autouse=True)
def no_rendering(request, monkeypatch):
    """A shell starts Chromium only in a test that asks for `rendering`."""
    if "rendering" not in request.fixturenames:
        monkeypatch.setattr(chromium, "find_chromium", lambda: None)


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
def received(other_server):
    """What the other server's hook has been sent."""
    messages = []

    def hook(handler):
        messages.append(json.loads(handler.body))
        handler.answer(200)

    other_server.pages["/hook/s3cret"] = hook
    return messages


@pytest.fixture
def hook(other_server):
    return other_server.url("/hook/s3cret")


@pytest.fixture
def shops(database, server):
    """An installation whose sites are on the local server."""
    return Installation(database, server)


@pytest.fixture
def environment(settings):
    """The variables that point a `gatherer` process at the test's database."""
    url = settings.database_url or ""
    return {**os.environ, "GATHERER_DATA": str(settings.data), "GATHERER_DATABASE_URL": url}


@pytest.fixture(scope="session")
def oracle_watch():
    watch = Watch()
    yield watch
    watch.close()


@pytest.fixture(autouse=True)
def sound_on_oracle(oracle_watch):
    """Fails any test in which Gatherer issues a statement that would be wrong on Oracle."""
    with oracle_watch.watching() as reports:
        yield
    if reports:
        pytest.fail("On Oracle:\n" + "\n\n".join(reports), pytrace=False)
