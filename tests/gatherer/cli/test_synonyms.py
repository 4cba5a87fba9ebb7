"""`gatherer synonym`."""


def test_rules_are_added_listed_imported_removed_and_backed_up(run, tmp_path):
    run("synonym", "add", "sofa", "couch")
    assert "already" in run("synonym", "add", "Couch, sofa").stdout
    run("synonym", "add", "--one-way", "tablet", "ipad", "galaxy tab")
    assert run("synonym", "list").stdout == "sofa, couch\ntablet => ipad, galaxy tab\n"
    run("backup", tmp_path / "backup")

    file = tmp_path / "synonyms.txt"
    file.write_text("mug, cup\npan\n")
    assert "Line 2" in run("synonym", "import", str(file), "--replace", code=1).stderr
    assert run("synonym", "remove", "COUCH").stdout == "Removed sofa, couch\n"
    run("synonym", "remove", "couch", code=1)
    file.write_text("mug, cup\n")
    run("synonym", "import", str(file), "--replace")
    assert run("synonym", "list").stdout == "mug, cup\n"
    run("restore", tmp_path / "backup", "--force")
    assert run("synonym", "list").stdout.startswith("sofa, couch\ntablet")
