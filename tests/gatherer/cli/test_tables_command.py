import csv
import gzip
import io
import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner

from gatherer.cli import main
from mapper.tables import grouping

PAGE = (
    "<!doctype html><h1>Prices</h1><table><tr><th>Item<th>Price<th>Since"
    "<tr><td>=Tea()<td>-2.50 €<td>2024-03-01<tr><td>Jam<td>n/a<td></table>"
)
LIST = "<h2>Sizes</h2><ul><li>Small<ul><li>Tiny</ul><li>Large</ul>"
ORDERS = "<r><o id='1'><l>a</l><l>b</l></o><o id='2'><l>c</l></o></r>"


def run(*words, page=None, code=0):
    words = ["tables", *map(str, words), *(["-"] if page is not None else [])]
    result = CliRunner().invoke(main, words, input=page, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def tables(*words, page=None):
    return {table["name"]: table for table in json.loads(run(*words, page=page).stdout)["tables"]}


def test_json_has_numbers_iso_dates_and_nulls():
    result = run(page=PAGE + LIST)
    [table] = json.loads(result.stdout)["tables"]
    assert table["columns"] == [
        {"name": "Item", "type": "text"},
        {"name": "Price", "type": "decimal", "unit": "€"},
        {"name": "Since", "type": "date"},
    ]
    assert table["rows"] == [["=Tea()", -2.5, "2024-03-01"], ["Jam", None, None]]
    assert (table["unread"], result.stderr) == ([{"row": 1, "column": 1, "text": "n/a"}], "")


def test_csv_cannot_be_run():
    rows = list(csv.reader(io.StringIO(run("--format", "csv", page=PAGE).stdout)))
    assert rows == [
        ["Item", "Price", "Since"],
        ["'=Tea()", "-2.50", "2024-03-01"],
        ["Jam", "n/a", ""],
    ]


def test_several_tables_in_csv(tmp_path):
    lines = run("--format", "csv", "--all", page=PAGE + LIST).stdout.splitlines()
    assert [line for line in lines if line.startswith("#")] == ["# text", "# Prices", "# Sizes"]
    run("--format", "csv", "--folder", tmp_path, page=PAGE.replace("Prices", "../Prices"))
    assert [file.name for file in tmp_path.iterdir()] == ["prices.csv"]


def test_a_page_with_no_table_shows_its_other_blocks_with_their_keys():
    sizes = tables(page=f"<!doctype html>{LIST}")["Sizes"]
    assert [column["name"] for column in sizes["columns"]] == ["item", "_row", "_parent"]
    assert sizes["rows"] == [["Small", 1, None], ["Large", 2, None], ["Tiny", 3, 1]]


def test_a_page_that_tables_only_lay_out_shows_nothing():
    assert tables(page=f"<html><table><tr><td>{LIST}</table>") == {}


def test_a_table_is_chosen_by_name():
    assert list(tables("--table", "sizes", page=PAGE + LIST)) == ["Sizes"]
    wrong = run("--table", "Cost", page=PAGE, code=1)
    assert wrong.stdout == ""
    assert 'No table is named "Cost". The tables are "text", "Prices".' in wrong.stderr


def test_a_chosen_xml_table_keeps_its_parents_keys():
    assert tables("--table", "l", page=ORDERS)["l"]["rows"][-1] == ["c", 3, 2]


def test_verbose_says_why_a_table_is_left_out():
    menu = "<table>" + "<tr><td><a href=/a>Home</a><td><a href=/b>Help</a>" * 3
    assert '"Home" is left out: it is a set of links.' in run("-v", page=PAGE + menu).stderr


def test_the_list_of_tables():
    listed = run("--list", page=PAGE).stdout
    assert listed == "Prices\t2 rows\tItem (text), Price (decimal), Since (date)\n"


def test_a_folder_of_pages_and_xml(tmp_path, monkeypatch):
    monkeypatch.setattr(grouping, "_CELLS_IN_MEMORY", 20)
    (tmp_path / "a.html").write_text(PAGE, encoding="utf-8")
    (tmp_path / "b.html.gz").write_bytes(gzip.compress(PAGE.encode()))
    (tmp_path / "c.xml").write_text(ORDERS)
    found = tables(tmp_path)
    assert list(found) == ["Prices", "Prices 2", "o", "l"]
    assert found["l"]["rows"] == [["a", 1, 1], ["b", 2, 1], ["c", 3, 2]]


def column(*texts):
    return "<table><tr><th>Item<th>Price" + "".join(f"<tr><td>Tea<td>{text}" for text in texts)


def test_no_cell_loses_its_text():
    page = column(*["1.5"] * 40, "free", "&lt;5", "—", "2.5*")
    lines = run("--format", "csv", page=page).stdout.splitlines()
    assert lines[:2] == ["Item,Price,Price (as written)", "Tea,1.5,"]
    assert lines[-4:] == ["Tea,free,free", "Tea,<5,<5", "Tea,—,—", "Tea,2.5,2.5*"]
    [table] = tables(page=page).values()
    assert [cell["text"] for cell in table["unread"]] == ["free", "<5"]
    assert [cell["text"] for cell in table["written"]] == ["—", "2.5*"]
    script = run("--format", "sql", page=page).stdout
    assert all(f"'{text}'" in script for text in ("free", "<5", "—", "2.5*"))
    [long] = tables(page=column(*["1.5", "n/a"] * 1200)).values()
    assert len(long["unread"]) == 1200


@pytest.mark.parametrize("form", ["json", "csv", "sql"])
@pytest.mark.parametrize(
    "settled",
    [
        ("--dates", "month-first"),
        ("--language", "en-US"),
        ("--answer", "table:prices.since:dates=month-first"),
    ],
)
@pytest.mark.parametrize(
    "page",
    [PAGE.replace("2024-03-01", "03/01/2024"), "<prices><since>03/01/2024</since></prices>"],
    ids=["HTML", "XML"],
)
def test_an_open_date_is_text_until_it_is_settled(page, settled, form):
    asked = run("--format", form, page=page)
    assert "03/01/2024" in asked.stdout
    assert asked.stderr.count("(2024-01-03): --answer table:prices.since:dates=day-first") == 1
    result = run("--format", form, *settled, page=page)
    assert ("2024-03-01" in result.stdout, result.stderr) == (True, "")


@pytest.mark.parametrize(
    ("answer", "code", "said"),
    [
        ("table:prices.since:dates=soon", 2, "Give day-first or month-first or year-first."),
        ("table:prices.since:dates=year-first", 2, "Give day-first or month-first."),
        ("decimal:price=thousands", 2, "is not the key of a question about a table"),
        ("table:prices.until:dates=day-first", 0, "was not used"),
    ],
)
def test_a_wrong_answer_is_explained(answer, code, said):
    page = PAGE.replace("2024-03-01", "03/01/2024")
    assert said in run("--answer", answer, page=page, code=code).stderr


def test_an_empty_shell_is_said_to_be_one():
    result = run(page="<!doctype html><div id=root></div><script src=app.js></script>")
    assert (json.loads(result.stdout), "JavaScript" in result.stderr) == ({"tables": []}, True)


def test_versions_become_history(tmp_path):
    for day, price in (("01", "-2.50"), ("02", "3.75")):
        page = PAGE.replace("-2.50", price)
        (tmp_path / f"prices-2024-03-{day}.html").write_text(page, encoding="utf-8")
    (tmp_path / "prices-2024-03-03.html").write_text("<html><h1>Down for maintenance</h1>")
    script = run(tmp_path, "--format", "sql", "--versions").stdout
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(script)
        prices = database.execute("SELECT price FROM prices WHERE item = '=Tea()'").fetchall()
    assert sorted(float(price) for (price,) in prices) == [-2.5, 3.75]
    assert ("2024-03-02" in script, "2024-03-03" in script) == (True, False)


@pytest.mark.parametrize("words", [["--versions"], ["--folder", "x"], ["--language", "klingon"]])
def test_wrong_usage(words):
    assert words[0] in run(*words, page=PAGE, code=2).stderr


def test_json_loads_no_database_and_no_web_framework():
    code = (
        "import sys; from gatherer.cli import main; main(['tables', '-'], standalone_mode=False);"
        "sys.exit(bool({'sqlalchemy', 'flask'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", code], input=PAGE.encode(), capture_output=True)
    assert (done.returncode, b"Prices" in done.stdout) == (0, True)


def test_an_empty_page_is_refused(tmp_path):
    (tmp_path / "a.html").touch()
    assert "a.html: the document is empty." in run(tmp_path / "a.html", code=1).stderr
