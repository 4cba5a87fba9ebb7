import pytest
from click.testing import CliRunner

from gatherer.cli import main
from tests.shops import KITCHEN, feed


@pytest.fixture
def run(environment):
    def invoke(*words, code=0):
        result = CliRunner().invoke(
            main, list(map(str, words)), env=environment, catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return result

    return invoke


@pytest.fixture
def shop(run, server):
    server.pages["/f"] = feed(*KITCHEN)
    run("site", "add", "shop.example", server.url("/f"))
    assert server.requests == []
    gathered = run("gather")
    assert (gathered.stdout, gathered.stderr) == ("shop.example: 4 added\n", "")
    return "shop.example"
