"""Exports write nothing. Here no file may grow at all, and no process has the database open."""

import json
import os
import resource
import subprocess
import sys

import pytest

from gatherer.accounts import tokens
from gatherer.config.installation import InstallationSettings
from gatherer.store.database import Database
from tests.gatherer.tables.pages import ALBA, BDLL, CLSC, EMBR, page, table
from tests.shops import KITCHEN, Installation, eventually, feed
from tests.web.api.test_admin_api import caller
from tests.web.api.test_view_api import PLAN
from tests.web.server.live_server import bearer, served
from web.app import create_app


@pytest.fixture
def installation(tmp_path, server):
    """Its variables, and an admin's token."""
    database = Database(InstallationSettings(tmp_path / "own data"))
    shops, token = Installation(database, server), tokens.create_token(database, "t", admin=True)
    shops.gather(feed(*KITCHEN))
    shops.gather(page(table(ALBA, BDLL, CLSC, EMBR)), "quotes")
    admin = caller(create_app(database), token)
    admin("PUT /admin/views/All", data=PLAN.format(""))
    admin("POST /admin/views/All/refresh", 202)
    shops.settle()
    database.close()
    assert not list(database.settings.data.glob("*-shm"))
    own = {"GATHERER_DATA": str(database.settings.data), "GATHERER_DATABASE_URL": ""}
    return os.environ | own, bearer(token)


@pytest.mark.long
def test_commands_export(installation):
    def gatherer(line):
        return subprocess.run(
            [sys.executable, "-m", "gatherer", *line.split()],
            env=installation[0],
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        )

    for line in ("export", "table export quotes t_quotes_cotacoes", "view export All"):
        done = gatherer(f"{line} --format jsonl")
        assert (done.returncode, done.stderr, len(done.stdout.splitlines())) == (0, "", 4)
    refused = gatherer("site pause shop")
    assert (refused.returncode, refused.stderr.endswith("is full.\n")) == (1, True)


@pytest.mark.long
def test_server_starts_exports_and_writes_again_once_there_is_room(installation):
    environment, token = installation
    with served(environment, file_bytes=0) as server:
        for path in ("export", "views/All/export"):
            lines = server.ask(f"GET /api/v1/{path}?format=jsonl", token).data.splitlines()
            assert [json.loads(line)["id"] for line in lines] == ["K1", "K2", "K3", "K4"]
        assert server.ask("GET /api/v1/admin/runs/1/documents/0", token).data == feed(*KITCHEN)

        def refresh():
            return server.ask("POST /api/v1/admin/views/All/refresh", token).status

        assert refresh() == 503
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        eventually(lambda: refresh() == 202)
