"""Chromium ends with Gatherer, however that ends."""

import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.shops import eventually
from tests.web.chromium import needs_chromium

LOOPING = b"""<!doctype html><div id=root></div><script>
  const request = new XMLHttpRequest();
  request.open("GET", "/started", false);
  request.send();
  while (true);
</script>"""


def running():
    """The parent of each process that has not ended."""
    parents = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent, *_ = path.read_text().rpartition(")")[2].split()
            if state != "Z":
                parents[int(path.parent.name)] = int(parent)
    return parents


def descendants(process_id, parents):
    children = {each for each, parent in parents.items() if parent == process_id}
    return children.union(*(descendants(each, parents) for each in children))


@needs_chromium
@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("stop", ["SIGTERM", "SIGKILL"])
def test_no_process_or_profile_outlasts_gatherer(shops, environment, tmp_path_factory, stop):
    shops.server.pages["/shop"] = LOOPING
    shops.add()
    scratch = tmp_path_factory.mktemp("t")
    command = [sys.executable, "-m", "gatherer", "gather"]
    with subprocess.Popen(command, env=environment | {"TMPDIR": str(scratch)}) as process:
        try:
            eventually(lambda: shops.server.asked("/started"))
            started = descendants(process.pid, running())
        finally:
            process.send_signal(signal.Signals[stop])
    assert len(started) > 2
    eventually(lambda: started.isdisjoint(running()))
    assert not list(scratch.glob("playwright*"))
