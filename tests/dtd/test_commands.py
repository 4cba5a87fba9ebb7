"""`gatherer infer` and `gatherer validate`, as a user runs them."""

import gzip
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

from dtd import StructureTree, extract_dtd, extract_rnc, extract_rng, extract_xsd
from gatherer.cli import main
from tests.dtd.generators import Grammar, learned

ONE = b"<feed><item><id>1</id></item></feed>"
TWO = b"<feed><item><id>2</id><gtin>012</gtin></item></feed>"
SPACED = b'<feed xmlns:g="urn:g"><g:id>1</g:id></feed>'
PROCESS = [sys.executable, "-c", "from gatherer.cli import main; main()"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, data in {"one": ONE, "two": TWO, "spaced": SPACED, "cut": ONE[:-9]}.items():
        Path(f"{name}.xml").write_bytes(data)


def run(command, stdin=None):
    result = CliRunner().invoke(main, command, stdin, catch_exceptions=False)
    return result.exit_code, result.stdout, result.stderr


def test_clean_input_gives_the_dtd_and_nothing_on_stderr():
    assert run("infer one.xml two.xml") == (0, extract_dtd(learned(ONE, TWO)), "")


def test_standard_input_may_be_compressed():
    assert run("infer -", gzip.compress(ONE)) == run("infer one.xml")


def test_a_repair_is_a_warning_with_its_place():
    code, _, errors = run("infer -", b"<a>\nR&D</a>")
    assert code == 0
    assert errors == "Warning: standard input:2: read a bare & as the character & (once)\n"


def test_comments_add_counts_and_values():
    assert '<!-- gtin: once, such as "012" -->' in run("infer two.xml --comments")[1]
    assert '<!-- once, such as "012" -->' in run("infer two.xml --comments --format xsd")[1]


def test_the_output_file_chooses_the_format_and_gets_its_namespaces_beside_it():
    assert run("infer spaced.xml -o shop.xsd") == run("infer spaced.xml -o shop.dtd") == (0, "", "")
    expected = extract_xsd(learned(SPACED), "shop.xsd") | {"shop.dtd": extract_dtd(learned(SPACED))}
    assert {path.name: path.read_text() for path in Path().glob("shop*")} == expected


@pytest.mark.parametrize(("name", "extract"), [("rng", extract_rng), ("rnc", extract_rnc)])
def test_relax_ng_by_flag_by_suffix_and_from_a_saved_tree(name, extract):
    tree = learned(SPACED)
    assert run(f"infer spaced.xml --format {name} --state tree.json") == (0, extract(tree), "")
    assert run(f"infer --state tree.json --comments -o shop.{name.upper()}") == (0, "", "")
    assert Path(f"shop.{name.upper()}").read_text() == extract(tree, comments=True)


def test_no_output_file_is_replaced_unless_all_can_be():
    Path("shop.xsd").write_text("earlier")
    Path("shop-g.xsd").mkdir()
    before = set(Path().iterdir())
    assert run("infer spaced.xml -o shop.xsd") == (1, "", "Error: shop-g.xsd: Is a directory.\n")
    assert (Path("shop.xsd").read_text(), set(Path().iterdir())) == ("earlier", before)


def test_an_output_file_keeps_its_link_and_permissions():
    Path("real").touch(0o600)
    Path("shop.rnc").symlink_to("real")
    assert run("infer one.xml -o shop.rnc")[0] == 0
    assert Path("real").read_text() == extract_rnc(learned(ONE))
    assert Path("real").stat().st_mode & 0o777 == 0o600


def test_an_xsd_on_stdout_is_one_file_and_warns_if_that_cannot_accept_the_input():
    _, schema, errors = run("infer spaced.xml --format xsd")
    assert ("xs:import" in schema, "xs:any " in schema, errors) == (False, True, "")
    assert "use -o FILE" in run("infer one.xml - --format xsd", b'<a xmlns="urn:a"/>')[2]


def test_state_goes_on_from_run_to_run_and_survives_a_failed_one():
    assert run("infer one.xml --state tree.json")[0] == 0
    assert run("infer cut.xml --state tree.json")[0] == 1
    assert run("infer two.xml --state tree.json") == run("infer one.xml two.xml")
    whole = StructureTree()
    for document in (ONE, TWO):
        whole.learn(document, profile=True)
    assert Path("tree.json").read_bytes() == whole.dumps()
    assert run("infer --state tree.json --format xsd") == run("infer one.xml two.xml --format xsd")


def test_a_file_that_is_no_saved_tree_is_not_overwritten():
    assert run("infer one.xml --state two.xml")[0] == 1
    assert Path("two.xml").read_bytes() == TWO


@pytest.mark.parametrize("flags", ["", "--comments"])
def test_several_processes_give_the_same_schema_and_warnings_as_one(flags):
    Path("many").mkdir()
    for number, data in enumerate([*Grammar(3).documents(12), b"<feed>&</feed>", b"<feed>"]):
        Path(f"many/{number}.xml").write_bytes(data)
    alone = run(f"infer many --skip-bad --jobs 1 {flags}")
    assert run(f"infer many --skip-bad --jobs 3 {flags}") == alone
    assert len(alone[2].splitlines()) == 2


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_broken_document_fails_the_run_in_one_line(jobs):
    code, schema, errors = run(f"infer one.xml cut.xml --jobs {jobs}")
    assert (code, schema) == (1, "")
    assert errors == "Error: cut.xml:1: the document ends inside <item>, so it was cut off.\n"


def test_skip_bad_lists_broken_documents_and_fails_only_if_none_is_left():
    code, schema, errors = run("infer cut.xml one.xml --skip-bad")
    assert (code, schema) == run("infer one.xml")[:2]
    assert errors.startswith("Warning: skipped cut.xml:1: ")
    assert run("infer cut.xml --skip-bad")[0] == 1


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("infer", 2),
        ("infer --state new.json", 2),
        ("infer one.xml --jobs 0", 2),
        ("infer one.xml --format pdf", 2),
        ("validate one.xml", 2),
        ("infer missing.xml", 1),
        ("infer one.xml -o missing/a.dtd", 1),
        ("validate one.xml --schema missing.dtd", 1),
    ],
)
def test_wrong_usage_exits_2_and_a_failure_1(command, code):
    assert run(command)[:2] == (code, "")


@pytest.mark.parametrize("schema", ["shop.dtd", "shop.xsd"])
def test_validate_prints_violations_with_lines(schema):
    run(f"infer one.xml -o {schema}")
    assert run(f"validate one.xml --schema {schema}") == (0, "", "")
    code, violations, errors = run(f"validate one.xml two.xml cut.xml --schema {schema}")
    assert code == 1
    assert {line.split(" ")[0] for line in violations.splitlines()} == {"two.xml:1:", "cut.xml:1:"}
    assert "2 documents are not valid" in errors


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_progress_shows_on_a_terminal_and_is_wiped(jobs):
    impatient = "from gatherer.cli import main, terminal; terminal._REDRAW_SECONDS = 0; main()"
    screen, terminal = pty.openpty()
    command = [*PROCESS[:2], impatient, "infer", "one.xml", "two.xml", "--jobs", jobs]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # Linux ends a closed terminal with an error.
        while piece := os.read(screen, 4096):
            shown += piece
    os.close(screen)
    assert shown.endswith(b"Learning: 88 bytes of 88 bytes (100%)\r\x1b[K")


def test_infer_loads_no_database_and_no_web_library():
    command = [sys.executable, "-X", "importtime", *PROCESS[1:], "infer", "one.xml"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "lxml" in imports
    assert [name for name in ("sqlalchemy", "flask", "httpx", "chardet") if name in imports] == []
