"""`inbox` and `bulk`."""

import pytest


@pytest.mark.long
def test_sites_that_fail_for_a_cause_are_paused_and_removed(run, server):
    assert run("inbox").stdout == ""
    for name in "ab":
        run("site", "add", name, server.url(f"/{name}"))
    run("bulk", "gather", "a", code=1)
    assert "failed\ta\tnot-found\tNothing is at the address\tthe server" in run("inbox").stdout
    assert run("bulk", "pause", "--cause", "not-found").stdout == "Paused a.\n"
    assert "failed" not in run("inbox").stdout
    for words in ((), ("--match", " "), ("a", "--all")):
        run("bulk", "pause", *words, code=2)
    run("bulk", "pause", "b", "typo", code=1)
    assert "Remove 1 site: a?" in run("bulk", "remove", "--state", "paused", code=1).stderr
    run("bulk", "remove", "--state", "paused", "--yes")
    assert [line[0] for line in run("site", "list").stdout.splitlines()] == ["b"]
