import json

PLAN = """<WEBVIEW name="Shows">
<PRIMARY name="List" identifiers="title"><FETCH agent="list"/></PRIMARY>
<DEPENDENT name="Card" master="list"><FETCH agent="card" usejoinattributes="yes"/>
<JOIN><ATTRIBUTE dependent="title" master="title"/></JOIN></DEPENDENT></WEBVIEW>"""


def test_view_from_its_plan_to_its_removal(run, server, tmp_path):
    server.pages["/list"] = b"<films><film><title>Tide</title></film></films>"
    server.pages["/card/Tide"] = b"<card><title>Tide</title><year>2029</year></card>"
    run("site", "add", "list", server.url("/list"))
    run("site", "add", "card", server.url("/card/{title}"))
    (tmp_path / "plan.xml").write_text(PLAN)
    run("view", "create", tmp_path / "plan.xml")
    assert "refresh it first" in run("view", "export", "Shows", code=1).stderr
    assert run("view", "refresh", "shows").stderr == ""
    row = {"title": "Tide", "year": "2029", "_source": "List"}
    assert json.loads(run("view", "export", "Shows", "--format", "jsonl").stdout) == row
    assert run("view", "list").stdout.startswith("Shows\t1\tpublished\t")

    del server.pages["/list"]
    assert "last good rows of List" in run("view", "refresh", "Shows", code=1).stderr
    assert "404" in run("view", "sources", "Shows").stdout
    (tmp_path / "plan.xml").write_text(PLAN.replace('identifiers="title"', ""))
    assert run("view", "create", tmp_path / "plan.xml").stdout.startswith("Updated")
    plans = (run("view", "plan", "Shows", *more).stdout for more in ((), ("--version", 1)))
    assert ["identifiers" in plan for plan in plans] == [False, True]
    assert run("view", "dependents", "--site", "card").stdout == "Shows\t-\n"
    warning = "Warning: 1 view depends on card: Shows."
    assert warning in run("site", "set", "card", "--source", server.url("/c/{title}")).stderr
    assert warning in run("site", "remove", "card").stderr
    assert "The site card has been removed." in run("view", "sources", "Shows").stdout
    run("view", "remove", "Shows")
    assert run("view", "list").stdout == ""
