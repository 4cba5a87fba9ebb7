import gzip
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import pandas as pd
import pytest

from dtd.errors import DocumentError
from mapper import read_tables
from mapper.tables import grouping

ORDERS = b"""<orders>
<order code="007" day="2030-03-01" paid="true" at="2030-03-01T10:00:00+02:00" boxes="2">
  <line price="19.99"/><line price="0.125"/></order>
<order code="012" day="2030-03-02"><line price="5.00"/></order>
</orders>"""


def only(source, **options):
    (table,) = read_tables(source, **options)
    return table


def test_rows_are_typed_and_stay_readable(tmp_path, monkeypatch):
    monkeypatch.setattr(grouping, "_CELLS_IN_MEMORY", 1)
    (tmp_path / "orders.xml.gz").write_bytes(gzip.compress(ORDERS))
    for source in (ORDERS, tmp_path, str(tmp_path / "orders.xml.gz")):
        orders, lines = read_tables(source)
        assert (orders.name, lines.name, lines.parent) == ("order", "line", "order")
        columns = [(column.name, column.type) for column in lines.columns]
        assert columns == [("@price", "decimal"), ("_row", "integer"), ("_parent", "integer")]
        rows = [(Decimal("19.99"), 1, 1), (Decimal("0.125"), 2, 1), (Decimal(5), 3, 2)]
        assert list(zip(lines.rows, lines.rows, strict=True)) == [(row, row) for row in rows]
        assert (len(lines.rows), lines.rows[-1], lines.rows[1:]) == (3, rows[-1], rows[1:])
        assert orders.rows[0][:3] == ("007", date(2030, 3, 1), True)


@pytest.mark.parametrize(
    "data",
    [
        b"item,count\nTea,1\nJam,2\n",
        b'[{"item": "Tea", "count": 1}, {"item": "Jam", "count": 2}]',
        b"<!doctype html><table><tr><th>item<th>count<tr><td>Tea<td>1<tr><td>Jam<td>2</table>",
    ],
)
def test_every_format_makes_a_data_frame_by_hand(data):
    table = only(data)
    frame = pd.DataFrame(table.rows, columns=table.columns)
    assert frame.to_dict("list") == {"item": ["Tea", "Jam"], "count": [1, 2]}


@pytest.mark.parametrize(
    ("data", "columns", "rows"),
    [
        (b"row,rows\nx,1\ny,2\n", ["row", "rows"], [("x", 1), ("y", 2)]),
        (b'[{"item": {"sku": "a"}, "json": 2}]', ["item/sku", "json"], [("a", 2)]),
        (b'[{"item": "a"}, "b"]', ["item", "#text"], [("a", None), (None, "b")]),
    ],
)
def test_a_field_may_have_the_name_that_converters_give_to_records(data, columns, rows):
    table = only(data)
    assert (table.columns, list(table.rows)) == (columns, rows)


def test_data_frames_keep_decimals_and_integers_with_gaps(monkeypatch):
    orders, lines = read_tables(ORDERS)
    assert orders.to_polars()["@boxes"].to_list() == [2, None]
    assert lines.to_polars()["@price"].sum() == Decimal("25.115")
    assert str(lines.to_arrow().schema.field("@price").type) == "decimal128(18, 3)"
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    frame = orders.to_pandas()
    kinds = ["string", "object", "boolean", "datetime64[us, UTC]", "Int64", "Int64"]
    assert list(map(str, frame.dtypes)) == kinds
    assert frame["@at"][0] == datetime(2030, 3, 1, 8, tzinfo=UTC)
    assert lines.to_pandas()["@price"].sum() == Decimal("25.115")
    with pytest.raises(ImportError, match="to_arrow needs pyarrow"):
        lines.to_arrow()


def test_pandas_gets_long_integers_and_distant_times():
    data = b"<r><i n='123456789012345679' at='0001-01-01T00:00:00'/><i/></r>"
    frame = only(data).to_pandas()
    assert (frame["@n"][0], frame["@at"][0].year) == (123456789012345679, 1)


def test_a_question_is_settled_by_an_option_or_an_answer():
    data = b"<r><i day='03/04/2030'/><i day='05/06/2030'/></r>"
    (question,) = only(data).questions
    assert only(data).rows[0] == ("03/04/2030",)
    assert only(data, dates="month-first").rows[0] == (date(2030, 3, 4),)
    assert only(data, answers={question.key: "day-first"}).rows[0] == (date(2030, 4, 3),)


def test_the_decimal_mark_and_the_encoding_can_be_given():
    data = "<r><i a='é' n='1,234'/><i a='e' n='2,500'/></r>".encode("cp850")
    assert only(data, decimal="comma", encoding="cp850").rows[0] == ("é", Decimal("1.234"))


@pytest.mark.parametrize("option", ["dates", "decimal", "language", "encoding"])
def test_a_wrong_option_is_refused_at_once(option):
    with pytest.raises(ValueError, match="klingon"):
        read_tables(ORDERS, **{option: "klingon"})


def test_repairs_and_skipped_files_are_warnings(tmp_path):
    (tmp_path / "a.xml").write_text("<r><i>tea & jam</i><i>milk</i></r>")
    (tmp_path / "notes.pdf").write_bytes(b"%PDF-1.7")
    skipped, repair = only(tmp_path).warnings
    assert "notes.pdf" in skipped
    assert "a.xml" in repair


def test_a_page_with_no_table_to_carry_its_warning():
    with pytest.warns(UserWarning, match="only frames"):
        assert not list(read_tables(b"<!doctype html><frameset><frame src=a></frameset>"))


def test_a_cut_off_document_gives_no_table():
    with pytest.raises(DocumentError):
        next(read_tables(ORDERS[:-20]))


def test_a_compressed_table_does_not_hide_the_plain_ones_beside_it(tmp_path):
    (tmp_path / "march.csv.gz").write_bytes(gzip.compress(b"station,days\nOslo,30\nBern,12\n"))
    (tmp_path / "april.csv").write_bytes(b"station,days\nRome,41\nBonn,22\n")
    (table,) = read_tables(tmp_path)
    assert [row[0] for row in table.rows] == ["Rome", "Bonn", "Oslo", "Bern"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("12.50 EUR|3.00 EUR", "its numbers have the unit EUR"),
        ("1|2|3|NA", "1 of its 4 values is not a number"),
        ("1,234.50|3.20", "its numbers have groups of digits, signs or notes"),
        ("007|008", None),
        ("1|2|3|4", None),
        ("1|tea|jam", None),
    ],
)
def test_a_column_of_numbers_that_stays_text_says_why(cells, cause):
    items = "".join(f"<i><a>{cell}</a></i>" for cell in cells.split("|"))
    (table,) = read_tables(f"<l>{items}</l>".encode())
    assert table.warnings == ([f'i: the column "a" is text, since {cause}.'] if cause else [])


def test_a_table_that_is_passed_over_beside_xml_comes_with_the_remedy(tmp_path):
    (tmp_path / "orders.xml").write_bytes(b"<l><i>1</i><i>2</i></l>")
    (tmp_path / "rain.csv").write_bytes(b"station,days\nRome,41\nBonn,22\n")
    (warning,) = only(tmp_path).warnings
    assert warning.endswith("rain.csv. To read a table that lies beside XML, name its file.")


def test_an_empty_key_gives_a_column_with_a_name():
    assert only(b'[{"a": 1, "": 2}, {"a": 3, "": 4}]').columns == ["a", '""']
