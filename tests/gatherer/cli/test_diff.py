"""`gatherer diff`, as the contract has it."""

import gzip
import json

import pytest
from click.testing import CliRunner

from gatherer.cli import main
from tests.shops import KITCHEN, feed

OLD = '<html><body><p>Tea costs 3</p><a href="/a">more</a><i>10:01</i></body></html>'
NEW = '<html><body><p>Tea costs 40</p><a href="/a">more</a><i>10:02</i><img src="t"></body></html>'


@pytest.fixture
def diff(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.html").write_text(OLD)
    (tmp_path / "new.html").write_text(NEW)

    def invoke(*words, code=0, stdin=None):
        environment = {"GATHERER_DATA": str(tmp_path / "data")}
        result = CliRunner().invoke(
            main, ["diff", *words], input=stdin, env=environment, catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        assert not (result.stdout if code else result.stderr)
        assert not (tmp_path / "data").exists()
        return result.stderr if code else result.stdout

    return invoke


def cells(**given):
    kinds = ("same", "deleted", "changed", "appended", "updated")
    return {k: dict(zip(("words", "bytes"), given.get(k, (0, 0)), strict=True)) for k in kinds}


def test_json_has_every_level_and_kind(diff):
    assert json.loads(diff("old.html", "new.html", "--format", "json"))["levels"] == {
        "L0": cells(same=(6, 39)),
        "L1": cells(same=(7, 26), changed=(2, 6), updated=(2, 7)),
        "L2": cells(same=(2, 17)),
        "L3": cells(appended=(1, 13)),
        "total": cells(same=(15, 82), changed=(2, 6), updated=(2, 7), appended=(1, 13)),
    }


def test_text_is_the_default_and_html_a_whole_page(diff):
    assert diff("old.html", "new.html").startswith("! Tea costs [-3-] {+40+}\n")
    assert diff("old.html", "old.html").startswith("No word differs.\n")
    view = diff("old.html", "new.html", "--format", "html")
    assert view.startswith("<!DOCTYPE html>")
    assert "Tea costs <del>3</del> <ins>40</ins>" in view


def test_standard_input_and_gzip_give_what_files_give(diff, tmp_path):
    (tmp_path / "old.html.gz").write_bytes(gzip.compress(OLD.encode()))
    expected = diff("old.html", "new.html")
    assert diff("old.html.gz", "-", stdin=NEW) == expected
    assert diff("-", "new.html", stdin=gzip.compress(OLD.encode())) == expected


def test_rules_add_up(diff):
    rules = ("--ignore", "img", "--ignore", r"/\d+:\d+/")
    found = json.loads(diff("old.html", "new.html", "--format", "json", *rules))
    assert found["excerpt"] == "Tea costs “3” → “40”"


def test_a_feeds_products_are_named(diff, tmp_path):
    (tmp_path / "old.xml").write_bytes(feed(*KITCHEN[:3]))
    (tmp_path / "new.xml").write_bytes(feed(*KITCHEN[2:], KITCHEN[1] | {"price": "1.00 EUR"}))
    found = json.loads(diff("old.xml", "new.xml", "--format", "json"))
    assert found["products"] == {"changed": ["K2"], "added": ["K4"], "removed": ["K1"]}
    assert "== Changed product K2: Iron pan\n" in diff("old.xml", "new.xml")


@pytest.mark.parametrize(
    ("path", "stdin", "message"),
    [
        ("gone.html", None, "gone.html: it cannot be read: no such file or directory."),
        (".", None, ".: the folder holds several documents. Name one."),
        ("-", b"\x89PNG\r\n", "standard input: it is not HTML, XML or text, so it has no words."),
        ("-", gzip.compress(NEW.encode())[:30], "standard input: the compressed data ends early"),
    ],
    ids=["missing", "folder", "binary", "cut off"],
)
def test_bad_input_fails_in_one_line(diff, path, stdin, message):
    (line,) = diff("old.html", path, stdin=stdin, code=1).splitlines()
    assert line.startswith(f"Error: {message}")


def test_wrong_usage(diff):
    assert "Only one of OLD and NEW" in diff("-", "-", code=2)
    assert "p[ is no CSS selector" in diff("old.html", "new.html", "--ignore", "p[", code=2)
