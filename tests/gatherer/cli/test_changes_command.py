import json

from tests.four_days import gather_a_clock


def test_changes_are_listed_compared_counted_and_ignored(run, shops, clock, server):
    gather_a_clock(shops, clock)
    [line] = run("changes", "list", "hours", "--sort", "rate").stdout.splitlines()
    key, site, versions, rate, changed, following, address = line.split("\t")
    assert (site, versions, following, address) == ("hours", "3", "-", server.url("/hours"))
    listed = json.loads(run("changes", "list", "--json").stdout)
    assert (listed["rate"], listed["changed_at"]) == (float(rate), changed)
    assert run("changes", "list", "--changed-since", "2030-02-01").stdout == ""

    versions = run("changes", "versions", key).stdout.splitlines()
    assert [line.split("\t")[::3] for line in versions] == [[n, "kept"] for n in "321"]
    assert "[-00:14:00-] {+00:21:00+}" in run("changes", "diff", key).stdout
    assert "<del>00:07:00</del>" in run("changes", "diff", key, 1, 2, "--format", "html").stdout
    assert "has no version 9" in run("changes", "diff", key, 9, code=1).stderr
    assert "no document" in run("changes", "versions", 10**30, code=1).stderr

    period = "--since", "2030-01-03", "--until", "2030-01-04"
    figures = json.loads(run("changes", "figures", "hours", *period).stdout)
    assert figures["versions"] == [{"versions": 3, "documents": 1}]
    assert "not a time" in run("changes", "figures", "--since", "soon", code=2).stderr

    assert run("changes", "suggest", "hours", "--add").stdout.startswith("#clock\ta clock")
    assert json.loads(run("changes", "diff", key, "--format", "json").stdout)["changed"] is False
