import sys
from decimal import Decimal

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from gatherer.cli import main

PAGE = (
    "<!doctype html><h1>Prices</h1><table><tr><th>Item<th>Price"
    "<tr><td>=Tea()<td>2.50 €<tr><td>Jam<td>free<tr><td>Nuts<td>3.25 €*"
    "<tr><td>Salt<td>1.00 €</table>"
)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def run(folder, *paths, given=None, form="parquet", code=0):
    words = ["tables", *map(str, paths or ["-"]), "--format", form, "--folder", str(folder)]
    result = CliRunner().invoke(main, words, input=given, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def tables_in(folder):
    return {path.stem: pq.read_table(path).to_pydict() for path in folder.iterdir()}


def test_keys_join_recursive_rows_and_keep_clear_of_the_documents_names(out):
    run(out, given="<r v='a'><g><_ROW>x</_ROW><g><_ROW>y</_ROW></g></g><g><_ROW>z</_ROW></g></r>")
    assert tables_in(out) == {
        "r": {"@v": ["a"], "_row": [1]},
        "g": {
            "_ROW": ["x", "y", "z"],
            "_row 2": [1, 2, 3],
            "_parent": [1, 1, 1],
            "_parent_table": ["r", "g", "r"],
        },
    }


def test_a_cell_that_does_not_fit_keeps_its_text(out):
    run(out, given=PAGE)
    assert tables_in(out)["prices"] == {
        "Item": ["=Tea()", "Jam", "Nuts", "Salt"],
        "Price": [Decimal("2.50"), None, Decimal("3.25"), Decimal(1)],
        "Price (as written)": ["2.50 €", "free", "3.25 €*", "1.00 €"],
    }
    assert pq.read_schema(out / "prices.parquet").field("Price").metadata == {b"unit": "€".encode()}


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_every_table_has_a_safe_name_of_its_own(out, form):
    names = ["a-b", "a.b", "a-b_2", "nul", "𠀀" * 70]
    run(out, given=f"<r>{''.join(f'<{n}>x</{n}>' * 2 for n in names)}</r>", form=form)
    stems = {"a-b", "a-b_2", "a-b_2_2", "nul_", "𠀀" * 57}
    assert {path.name for path in out.iterdir()} == {f"{stem}.{form}" for stem in stems}


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_failure_leaves_the_earlier_files(out, tmp_path, form):
    page, broken = tmp_path / "a.html", tmp_path / "b.xml"
    page.write_text(PAGE)
    broken.write_text("<r><i>1</i><i>")
    run(out, page, broken, form=form, code=1)
    assert not out.exists()
    run(out, given=PAGE.replace("Jam", "Rice"), form=form)
    before = {path: path.read_bytes() for path in out.iterdir()}
    run(out, page, broken, form=form, code=1)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_files_of_an_earlier_run_stay_with_a_warning(out):
    run(out, given=PAGE)
    result = run(out, given="<r><i>1</i><i>2</i></r>")
    assert result.stdout == f"{out / 'i.parquet'}\n"
    assert "did not write: prices.parquet" in result.stderr
    assert tables_in(out).keys() == {"i", "prices"}


def test_without_pyarrow_one_line_says_how_to_install_it(out, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    result = run(out, "no-such-file.xml", code=1)
    assert result.stderr == "Error: Parquet needs pyarrow: pip install 'xml-gatherer[parquet]'\n"
