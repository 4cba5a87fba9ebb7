import io
import sys
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

from mapper.output import parquet_writer
from mapper.output.columns import Instant, OutputColumn
from mapper.output.parquet_writer import as_parquet

NOON = datetime.fromisoformat("2030-03-01T12:00:00.250")
INDIA = timezone(timedelta(hours=5, minutes=30))


def written(kind, values, warn=None):
    """A file of one column, with each value in a batch of its own."""
    chunks = as_parquet([OutputColumn("a", kind)], ([[each]] for each in values), warn=warn)
    return pq.ParquetFile(io.BytesIO(b"".join(chunks)))


@pytest.mark.parametrize(
    ("kind", "values", "arrow_type"),
    [
        (str, ["007", "=1+1", "", "日本\0"], "string"),
        (bool, [True, False], "bool"),
        (int, [2**63 - 1, -(2**63)], "int64"),
        (int, [1, 2**63], "decimal128(38, 0)"),
        (int, [2**62, Decimal("0.5")], "decimal128(38, 1)"),
        (Decimal, [Decimal("19.99"), 3, Decimal("-0.00001")], "decimal128(18, 5)"),
        (Decimal, [Decimal("1E+20"), Decimal("1E-18").scaleb(1)], "decimal128(38, 17)"),
        (Decimal, [Decimal("0." + "9" * 38)], "decimal128(38, 38)"),
        (Decimal, [], "decimal128(18, 0)"),
        (date, [date.min, date.max], "date32[day]"),
        (time, [time(0), time(23, 59, 59, 999999)], "time64[us]"),
        (datetime, [NOON, NOON.replace(year=1)], "timestamp[us]"),
        (datetime, [NOON.replace(tzinfo=UTC)], "timestamp[us, tz=UTC]"),
        (Instant, [], "timestamp[us, tz=UTC]"),
        ([str], [[], ["a", None]], "list<element: string>"),
        (
            [{"cost": Decimal}],
            [[{"cost": Decimal(5)}, None], [{"cost": Decimal("4.95")}]],
            "list<element: struct<cost: decimal128(18, 2)>>",
        ),
    ],
)
def test_values_come_back_exactly(kind, values, arrow_type):
    table = written(kind, [None, *values]).read()
    assert [str(each) for each in table.schema.types] == [arrow_type]
    assert table["a"].to_pylist() == [None, *values]


@pytest.mark.parametrize(
    ("kind", "values", "texts", "cause"),
    [
        (int, [1, 10**38], ["1", "1" + "0" * 38], "need 39 digits"),
        (Decimal, [10**20, Decimal("1E-20")], [f"{10**20}", f"0.{'0' * 19}1"], "need 41 digits"),
        (time, [time(9), time(9, tzinfo=INDIA)], ["09:00:00", "09:00:00+05:30"], "have a zone"),
        (
            datetime,
            [NOON, NOON.replace(tzinfo=UTC)],
            ["2030-03-01T12:00:00.250000", "2030-03-01T12:00:00.250000+00:00"],
            "only some",
        ),
    ],
)
def test_what_no_type_holds_is_text_with_a_warning(kind, values, texts, cause):
    warnings = []
    assert written(kind, values, warnings.append).read()["a"].to_pylist() == texts
    (warning,) = warnings
    assert cause in warning


def test_an_offset_is_kept_beside_its_instant():
    moments = [NOON.replace(tzinfo=INDIA), None, NOON.replace(tzinfo=timezone(-timedelta(hours=3)))]
    assert written(datetime, moments).read().to_pydict() == {
        "a": moments,
        "a (offset)": ["+05:30", None, "-03:00"],
    }


def test_half_a_surrogate_pair_is_escaped():
    assert written(str, ["a\udcff"]).read()["a"].to_pylist() == ["a\\udcff"]


def test_a_long_table_has_several_row_groups(monkeypatch):
    monkeypatch.setattr(parquet_writer, "_GROUP_BYTES", 0)
    values = [letter * 10_000 for letter in "abcde"]
    file = written(str, values)
    assert (file.num_row_groups, file.read()["a"].to_pylist()) == (3, values)


def test_without_pyarrow_nothing_is_read(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ImportError, match=r"pip install 'xml-gatherer\[parquet\]'"):
        as_parquet([], None)
