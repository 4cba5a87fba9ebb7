import json
import subprocess
import sys

import pytest

from tests.mapper.extractors.sites import BOOKS, LISTS, framed

SITE = LISTS["grid beside a side bar"]


@pytest.fixture
def model(run, tmp_path):
    (tmp_path / "page.html").write_text(framed(SITE.body(BOOKS[:6])))
    (tmp_path / "examples.json").write_text(json.dumps(SITE.records(BOOKS[:2])))
    files = tmp_path / "page.html", "--examples", tmp_path / "examples.json"
    assert run("extractor", "learn", *files, "-o", tmp_path / "model").output == ""
    return tmp_path / "model"


def test_run_prints_records_and_loads_no_database(model):
    command = [sys.executable, "-X", "importtime", "-m", "gatherer", "extractor", "run", model, "-"]
    page = framed(SITE.body(BOOKS[6:]))
    done = subprocess.run(command, input=page, capture_output=True, text=True, check=True)
    assert [json.loads(line) for line in done.stdout.splitlines()] == SITE.records(BOOKS[6:])
    assert "sqlalchemy" not in done.stderr and "flask" not in done.stderr


def test_csv_runs_no_formula_and_an_empty_page_is_mentioned(run, model, tmp_path):
    (tmp_path / "a.html").write_text(framed(SITE.body([{**BOOKS[0], "title": "=1+1"}])))
    (tmp_path / "b.html").write_text(framed("<p>Closed</p>"))
    done = run("extractor", "run", model, tmp_path / "a.html", tmp_path / "b.html", "--format=csv")
    assert done.stdout.splitlines() == ["title,price,url", "'=1+1,12.50,/book/100"]
    assert "b.html: it has no record" in done.stderr


def test_value_that_is_not_on_the_page_is_named(run, model, tmp_path):
    (tmp_path / "typo.json").write_text('[{"title": "Winter Beez"}]')
    files = tmp_path / "page.html", "--examples", tmp_path / "typo.json"
    assert 'nearest text is "Winter Bees"' in run("extractor", "learn", *files, code=1).stderr


def test_saved_extractor_has_versions_and_stays_while_it_is_used(run, model, tmp_path):
    run("extractor", "import", "books", model, "--examples", tmp_path / "examples.json")
    run("site", "add", "shop", tmp_path / "page.html", "--extractor", "books")
    assert "shop: 6 added" in run("gather").stdout
    edited = tmp_path / "edited"
    edited.write_text(model.read_text().replace('"title"', '"name"'))
    assert "shop:" in run("extractor", "import", "books", edited).stdout
    assert run("extractor", "list").stdout == "books\t2\tname, price, url\tshop\n"
    assert run("extractor", "export", "books", "--version", 1).stdout == model.read_text()
    examples = run("extractor", "export", "books", "--version", 1, "--examples").stdout
    assert json.loads(examples) == SITE.records(BOOKS[:2])
    assert "in use by shop" in run("extractor", "remove", "books", code=1).stderr


def test_version_numbers_are_not_used_twice(run, model):
    run("extractor", "import", "books", model)
    run("extractor", "remove", "books")
    assert "no extractor named books" in run("extractor", "export", "books", code=1).stderr
    run("extractor", "import", "books", model)
    assert run("extractor", "list").stdout.startswith("books\t2\t")
    assert "name has up to 100" in run("extractor", "import", "a/b", model, code=1).stderr


def test_examples_come_from_a_pages_table(run, tmp_path):
    rows = "".join(f"<tr><td>Island {name}<td>{20 + n}" for n, name in enumerate("ABCD"))
    (tmp_path / "a.html").write_text(f"<html><table><tr><th>Route<th>Cars{rows}</table>")
    assert json.loads(run("extractor", "examples", tmp_path / "a.html").output) == [
        {"Route": "Island A", "Cars": "20"},
        {"Route": "Island B", "Cars": "21"},
    ]
