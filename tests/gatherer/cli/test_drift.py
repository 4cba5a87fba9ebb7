import json

import pytest

COLUMNS = ["id", "Unit price", "state"]


def rows(start, factor=1):
    return [
        dict(
            zip(
                COLUMNS,
                (n, f"{(n % 37 + 5.25) * factor:.2f}", ("open", "shut")[n % 2]),
                strict=True,
            )
        )
        for n in range(start, start + 60)
    ]


def write(path, records, columns=COLUMNS):
    if path.suffix == ".json":
        path.write_text(json.dumps([{key: each[key] for key in columns} for each in records]))
    else:
        lines = [columns, *([str(each[key]) for key in columns] for each in records)]
        path.write_text("".join(",".join(line) + "\n" for line in lines))
    return path


@pytest.fixture
def state(run, tmp_path):
    run("infer", write(tmp_path / "old.csv", rows(1)), "--state", tmp_path / "tree.json")
    return tmp_path / "tree.json"


@pytest.mark.parametrize("name", ["data.csv", "data.json"])
def test_columns_and_keys_may_come_in_any_order(run, tmp_path, name):
    run("infer", write(tmp_path / name, rows(1)), "--state", tmp_path / "tree")
    new = write(tmp_path / name, rows(100), COLUMNS[::-1])
    assert run("drift", new, "--state", tmp_path / "tree").output == ""


def test_drift_is_told_and_can_be_ignored_or_accepted(run, tmp_path, state):
    new, saved = write(tmp_path / "new.csv", rows(100, 100)), state.read_bytes()
    told = run("drift", new, "--state", state, code=1)
    (line,) = told.stdout.splitlines()
    assert line.startswith(
        "/rows/row/Unit price: numbers about 100 times larger: "
        "was 5.25 to 41.25, now 525.00 to 4125.00, e.g. "
    )
    assert f"gatherer infer {new} --state {state}" in told.stderr
    report = json.loads(run("drift", new, "--state", state, "--format", "json", code=1).stdout)
    assert (report["drift"], [each["kind"] for each in report["findings"]]) == (True, ["magnitude"])
    run("drift", new, "--state", state, "--ignore", "Unit price")
    assert state.read_bytes() == saved
    run("infer", new, "--state", state)
    run("drift", new, "--state", state)


def test_the_saved_tree_has_statistics(run, tmp_path, state):
    mixed = write(tmp_path / "new.csv", rows(100) + rows(200) + rows(300, 100)[:30])
    assert "far larger numbers in 30 of 150" in run("drift", mixed, "--state", state, code=1).stdout


def test_an_error_has_a_status_of_its_own(run, tmp_path, state):
    good, cut = tmp_path / "old.csv", tmp_path / "cut.xml"
    cut.write_text("<rows><row>")
    assert "cut off" in run("drift", cut, "--state", state, code=1).stderr
    assert "infer PATH --state" in run("drift", good, "--state", tmp_path / "no", code=1).stderr
    mistyped = "https://shop.example/feed?api_key=a1b2c3d4e5f6"
    assert "a1b2c3" not in run("drift", mistyped, "--state", state, code=1).stderr
    state.write_bytes(state.read_bytes()[:-20])
    assert "damaged" in run("drift", good, "--state", state, code=1).stderr
