import pytest

from gatherer.collect import patience
from tests.gatherer.agents.driving import Driven
from tests.gatherer.collect.servers import QUICK


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(patience, "USUAL", QUICK)


@pytest.fixture
def driven(database, server, tmp_path):
    """Registers a site at a path on the local server, with an agent of some steps."""
    return lambda path, *steps, **settings: Driven(
        database, tmp_path, server.url(path), steps, **settings
    )
