"""A column has the same type, and loses no value, whichever format it comes in."""

import csv
import io
import json
from datetime import datetime, timedelta

import pytest

from dtd.reading.documents import Document
from mapper.convert.tables import document_tables
from mapper.tables.grouping import group_by_table
from mapper.tables.type_inference import TypeOptions
from mapper.tables.writers import table_as_csv, tables_as_json
from tests.gatherer.tables.pages import listed
from tests.mapper.convert.tables import ods, saved, workbook_of, xls, xlsx


def as_xml(rows):
    items = (f"<i><name>{name}</name><{rows[0][1]}>{v}</{rows[0][1]}></i>" for name, v in rows[1:])
    return f"<l>{''.join(items)}</l>".encode()


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def as_json(rows):
    return json.dumps([dict(zip(rows[0], row, strict=True)) for row in rows[1:]]).encode()


def as_html(rows):
    return listed(header=rows[0], rows=rows[1:])


def rows_of(name, values):
    return [("name", name), *((f"item {at}", value) for at, value in enumerate(values))]


def read(data, **options):
    documents = [Document.from_bytes("data", data)]
    (tables,) = document_tables(documents, blocks=False, options=TypeOptions(**options))
    return tables


def last_column(data):
    """Its type and its values, with numbers as the JSON output writes them."""
    text = "".join(tables_as_json(group_by_table(read(data))))
    (table,) = json.loads(text, parse_float=str, parse_int=str)["tables"]
    return table["columns"][-1]["type"], [row[-1] for row in table["rows"]]


@pytest.mark.parametrize("write", [as_xml, as_csv, as_json, as_html, xlsx, xls, ods])
def test_true_and_false_are_booleans_unless_anything_else_is_among_them(write):
    words = ["true", "FALSE", "", "True"]
    assert last_column(write(rows_of("code", words))) == ("boolean", [True, False, None, True])
    found = last_column(write(rows_of("code", [*words, "maybe"])))
    assert found == ("text", ["true", "FALSE", None, "True", "maybe"])


@pytest.mark.parametrize("write", [as_json, xlsx, xls])
def test_a_formats_own_booleans_are_never_taken_for_numbers(write):
    assert last_column(write(rows_of("a", [True, False]))) == ("boolean", [True, False])
    assert last_column(write(rows_of("a", [True, 1, 0]))) == ("text", ["true", "1", "0"])


def test_csv_has_booleans_in_lower_case():
    (found,) = group_by_table(read(as_xml(rows_of("sold", ["True", "FALSE"]))))
    assert "".join(table_as_csv(found)) == "name,sold\r\nitem 0,true\r\nitem 1,false\r\n"


@pytest.mark.parametrize("write", [as_xml, as_csv, as_json])
@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("gtin13", "4006381333931 4006381333948"),
        ("customer_phone_number", "4915112345678 4915112345679"),
        ("postalCode", "10115 80331"),
        ("version", "1.10 1.1"),
        ("duration", "3:45 12:01"),
        ("day", "2024-03-01-05:00 2024-03-02-05:00"),
        ("zone", "-01:00 -05:00"),
        ("hash", "12e3 45e10"),
        ("count", "-0 1"),
        ("serial", "1234567890123456789012 1"),
        ("at", "2024-03-01T10:00:00.123456789Z 2024-03-01T10:00:00Z"),
        ("at", "2024-03-01T10:00:00 2024-03-01"),
        ("weight", "5kg 6kg"),
    ],
)
def test_what_a_type_would_falsify_stays_text(write, name, texts):
    assert last_column(write(rows_of(name, texts.split()))) == ("text", texts.split())


@pytest.mark.parametrize("write", [as_xml, as_csv])
@pytest.mark.parametrize(
    ("name", "texts", "kind", "values"),
    [
        ("has_phone", "0 1", "integer", "0 1"),
        ("zip_bytes", "10115 80331", "integer", "10115 80331"),
        ("rate", "0.5 1e-05 -2.5E3 1.5E10", "decimal", "0.5 0.00001 -2500 15000000000"),
        ("rate", "0.00000000 0.0000001", "decimal", "0.00000000 0.0000001"),
        ("mass", "5.97E+15 3.3E+09", "decimal", "5970000000000000 3300000000"),
    ],
)
def test_quantities_are_numbers(write, name, texts, kind, values):
    assert last_column(write(rows_of(name, texts.split()))) == (kind, values.split())


def test_one_late_leading_zero_makes_the_column_text():
    texts = [*map(str, range(10_000, 16_000)), "01067"]
    assert last_column(as_csv(rows_of("a", texts))) == ("text", texts)


@pytest.mark.parametrize("write", [as_csv, xlsx])
def test_a_row_with_only_a_name_is_no_heading_outside_a_price_list(write):
    rows = [("Oslo", 30, "wet"), ("Bern", "", ""), ("Rome", 41, "dry"), ("Bonn", 22, "wet")]
    found = last_column(write([("station", "days", "kind"), *rows, ("Source: a survey", "", "")]))
    assert found == ("text", ["wet", None, "dry", "wet"])


def test_mixed_content_is_text():
    assert last_column(b"<l><i>5<sup>2</sup></i><i>3<sup>4</sup></i></l>") == ("text", ["52", "34"])


@pytest.mark.parametrize(
    ("cell_format", "cells", "kind", "values"),
    [
        ("00-000", [950, 31042], "text", "00950 31042"),
        ("0.0%", [0.125, 0], "decimal", "12.5 0"),
        ('#,##0.00 "€"', [1.234, -1200], "decimal", "1.2340 -1200"),
        ("General", [1234567890123.45, 0.1 + 0.2], "decimal", "1234567890123.45 0.3"),
        ("[h]:mm", [timedelta(hours=25.5), timedelta(hours=2)], "text", "25:30:00 2:00:00"),
        (
            "yyyy-mm-dd hh:mm",
            list(map(datetime.fromisoformat, ["2024-03-01T23:00", "2024-03-02"])),
            "datetime",
            "2024-03-01T23:00:00 2024-03-02T00:00:00",
        ),
    ],
)
def test_a_sheets_formatted_cells_keep_their_type_and_digits(cell_format, cells, kind, values):
    workbook = workbook_of(rows_of("a", cells))
    for cell in workbook.active["B"][1:]:
        cell.number_format = cell_format
    assert last_column(saved(workbook)) == (kind, values.split())


@pytest.mark.parametrize("write", [as_csv, xlsx])
@pytest.mark.parametrize(
    ("texts", "kind", "values"),
    [
        ("1,234.50|3.20|1,200", "decimal", "1234.50|3.20|1200"),
        ("1.234,50|3,20", "decimal", "1234.50|3.20"),
        ("123 456,50|3", "decimal", "123456.50|3"),
        ("1'200|34 000|5", "integer", "1200|34000|5"),
        ("1,234,567|5", "integer", "1234567|5"),
        ("(7.25)|3.20", "decimal", "-7.25|3.20"),
        ("$1,234.50|-$3.20|($1.00)", "decimal", "1234.50|-3.20|-1.00"),
        ("5 €|6 €", "integer", "5|6"),
        ("12.5%|0.0%", "decimal", "12.5|0.0"),
    ],
)
def test_numbers_as_a_spreadsheet_shows_them_are_numbers(write, texts, kind, values):
    assert last_column(write(rows_of("a", texts.split("|")))) == (kind, values.split("|"))
    assert last_column(as_xml(rows_of("a", texts.split("|")))) == ("text", texts.split("|"))


@pytest.mark.parametrize(
    "texts",
    [
        "552 100 554|732 829 320",
        "100,200,300|5",
        "10.100.200.123|10.100.200.124",
        "(1)|(2)",
        "+1,234.50|3.20",
        "1,234.50*|3.20",
        "$5|6",
        "$5|€6",
        "5 kg|6 kg",
        "$1.5m|$2.5m",
    ],
)
def test_what_only_looks_like_a_formatted_number_stays_text(texts):
    assert last_column(as_csv(rows_of("a", texts.split("|")))) == ("text", texts.split("|"))


@pytest.mark.parametrize("write", [as_xml, as_csv])
@pytest.mark.parametrize(
    "options",
    [{"mark": "."}, {"answers": {f"table:{t}.a:comma": "thousands" for t in ("i", "row")}}],
)
def test_a_mark_that_is_said_to_group_thousands_gives_numbers(write, options):
    data = write(rows_of("a", ["1,200", "340,000"]))
    assert [row.values[-1] for row in read(data, **options).rows()] == [1200, 340_000]


def test_a_first_row_that_counts_from_one_is_kept_in_a_table_of_numbers():
    assert last_column(b"a,b,c,d\n1,2,3,4\n5,6,7,8\n") == ("integer", ["4", "8"])
    assert last_column(b"a,b,c,d\n1,2,3,4\n5,tea,7,8\n6,jam,7,9\n") == ("integer", ["8", "9"])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("company,wells\nAlpha,5\nTotal,3\nGamma,2\n", "Alpha Total Gamma"),
        ("name,price\nTea,5.00\nJam,3.00\nTotal,8.00\n", "Tea Jam"),
        (
            "order,town,boxes\n#101,Oslo,1\n#102,,\n#103,Rome,3\n#104,Bonn,4\n",
            "#101 #102 #103 #104",
        ),
        ("order,town,boxes\nA1,Oslo,1\n#late,,\nA3,Rome,3\nA4,Bonn,4\n", "A1 A3 A4"),
    ],
)
def test_a_record_is_not_taken_for_a_total_or_a_comment(text, names):
    assert [row.values[0] for row in read(text.encode()).rows()] == names.split()
