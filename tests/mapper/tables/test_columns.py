from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapper.tables.columns.evidence import ColumnEvidence
from mapper.tables.columns.types import ColumnType
from mapper.tables.type_inference import PageLanguages, TypeOptions, infer_columns


def typed(texts, language=None, *, lossless=False, **given):
    evidence = ColumnEvidence()
    for text in texts:
        evidence.add(text)
    tables = {"t": {"c": evidence}}
    return infer_columns(tables, TypeOptions(**given), PageLanguages(language), lossless=lossless)[
        "t"
    ][0]


def reading(texts, language=None, **how):
    return typed(texts, language, **how)[1]


def values(column, language=None, **how):
    texts = column.split("|")
    return list(map(reading(texts, language, **how).value, texts))


@pytest.mark.parametrize(
    ("column", "language", "expected"),
    [
        ("0,92|1.000", None, "0.92 1000"),
        ("0.92|1,000", "de", "0.92 1000"),
        ("1.000|15.000", "pt-BR", "1000 15000"),
        ("1.250|2.375", "en", "1.250 2.375"),
        ("1,250|2,375", "fr", "1.250 2.375"),
        ("1'234.50|12,34,567.00", None, "1234.50 1234567.00"),
        ("($1,200)|$(5)|-$3|$−4", None, "-1200 -5 -3 -4"),
        ("R$ 1.234,50|R$ 3,-", None, "1234.50 3"),
        (".786|-.5|1.2e-3", None, "0.786 -0.5 0.0012"),
        ("12*|14 (e)|15[2]|16 p", None, "12 14 15 16"),
        ("١٢٣|４５", None, "123 45"),
    ],
)
def test_numbers_follow_their_column_and_then_the_language(column, language, expected):
    assert " ".join(map(str, values(column, language))) == expected


@pytest.mark.parametrize(
    ("column", "language", "first"),
    [
        ("03/04/2024|25/04/2024", "en-US", date(2024, 4, 3)),
        ("03/04/2024", "en-US", date(2024, 3, 4)),
        ("03/04/2024", "pt", date(2024, 4, 3)),
        ("03.04.2024", None, date(2024, 4, 3)),
        ("24/03/04", "ja", date(2024, 3, 4)),
        ("Sept. 3rd, 2024", "de", date(2024, 9, 3)),
        ("Jan-20-2020", None, date(2020, 1, 20)),
        ("martes, 5 de marzo de 2024", None, date(2024, 3, 5)),
        ("5 listopada 2024", "pl", date(2024, 11, 5)),
        ("5 listopada 2024", "hr", date(2024, 10, 5)),
        ("2024년 3월 5일 오후 2:30", None, datetime.fromisoformat("2024-03-05T14:30")),
        ("21.06.2019 24:00 Uhr", None, datetime.fromisoformat("2019-06-22")),
        ("12:05 am|4 PM", None, time(0, 5)),
        (
            "Thu, 24 May 2001, 5:18pm EDT",
            None,
            datetime(2001, 5, 24, 17, 18, tzinfo=timezone(timedelta(hours=-4))),
        ),
    ],
)
def test_dates_and_times(column, language, first):
    assert values(column, language)[0] == first


@pytest.mark.parametrize(
    "column",
    [
        "01234|56789",
        "+4915112345678|+4915112345679",
        "12345678901234567890|1",
        "5 kg|300 g",
        "$5|€6",
        "1.2M|900",
        "3G|4G",
        "18.10.|19.10.",
        "1.2.3|3.9.18",
        "10-2-11|9-3-12",
        "192.168.100.200|10.0.0.1",
        "2019|2020|2021|Total",
        "1|2|T3|T3|5",
        "May 2020|June 2020",
        "31 February 2020|30 February 2020",
        "5-8 April 1951",
        "09:00-17:00",
        "12:30|45:10",
        "|".join([*map(str, range(100)), "104A"]),
        "—|n/a",
    ],
)
def test_what_only_looks_like_a_value_stays_text(column):
    assert values(column) == column.split("|")


@pytest.mark.parametrize("stray", ["Não disp.", "..", "em manutenção"])
def test_a_stray_is_null_and_its_text_is_kept(stray):
    found = reading(["3.380 €", "12 €", "7 €", stray], "de")
    assert (found.type, found.unit) == (ColumnType.INTEGER, "€")
    assert [found.read(text) for text in (stray, "3.380 €", "12", "")] == [
        (None, False),
        (3380, False),
        (12, True),
        (None, True),
    ]


@pytest.mark.parametrize(
    "column", ["5|n/a", "5 kg", "+5", "1,234", "03/04/2024", "2024-01-01|2024-01-01T10:00"]
)
def test_lossless_typing_keeps_what_it_cannot_convert_whole(column):
    assert values(column, lossless=True) == column.split("|")


def test_lossless_typing_converts_what_programs_write():
    assert values("1.000|0.5|-2", lossless=True) == [Decimal("1.000"), Decimal("0.5"), -2]


PIECES = [*"0159.,-+:/ %$()eé٣", "12", "2024", "000", "May", "pm", "年", "月", "日", "T", "Z"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=7).map("".join), max_size=4))
def test_a_column_at_once_is_read_as_it_is_cell_by_cell(texts):
    texts = [" ".join(text.split()) for text in texts]
    whole = ColumnEvidence()
    whole.add_all(texts)
    [(_, found)] = infer_columns({"t": {"c": whole}}, TypeOptions(), PageLanguages())["t"]
    assert found.type is reading(texts).type
    unsaid = [row for row, text in enumerate(texts) if not found.read(text)[1]]
    assert found.read_all(texts) == (list(map(found.value, texts)), unsaid)


@pytest.mark.parametrize("lossless", [False, True])
@pytest.mark.parametrize(
    ("column", "kind", "expected"),
    [
        ("true|FALSE||True", "boolean", [True, False, None, True]),
        ("false", "boolean", [False]),
        ("true|" * 50 + "maybe", "text", ["true"] * 50 + ["maybe"]),
        ("True|n/a", "text", ["True", "n/a"]),
        ("true|0", "text", ["true", "0"]),
        ("yes|no", "text", ["yes", "no"]),
        ("0|1", "integer", [0, 1]),
    ],
)
def test_only_true_and_false_make_a_boolean_column(column, kind, expected, lossless):
    texts, whole = column.split("|"), ColumnEvidence()
    whole.add_all(texts)
    reader = reading(texts, lossless=lossless)
    assert reader == whole.reader(None, None, lossless=lossless)
    assert reader.type == kind
    assert repr(reader.read_all(texts)) == repr((expected, []))
