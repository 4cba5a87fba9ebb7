import io
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

from gatherer.tables.export import export_rows


def exported(quotes, **how):
    chunks = export_rows(quotes.database, quotes.tables()["t_shop_i"], "parquet", **how)
    return pq.read_table(io.BytesIO(b"".join(chunks))).to_pydict()


def items(*values, name="v"):
    rows = (f"<i id='{chr(97 + at)}'><{name}>{v}</{name}></i>" for at, v in enumerate(values))
    return f"<l>{''.join(rows)}</l>".encode()


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (("007", "12"), ["007", "12"]),
        (("true", "false"), [True, False]),
        (("2.00", "0.12345678901234567891"), [2, Decimal("0.12345678901234567891")]),
        (("1", "123456789012345679"), [1, 123456789012345679]),
        (("2030-03-01", ""), [date(2030, 3, 1), None]),
        (("2030-03-01T10:00:00+02:00", ""), [datetime(2030, 3, 1, 8, tzinfo=UTC), None]),
        (("2030-03-01T10:00:00", ""), [datetime.fromisoformat("2030-03-01T10:00"), None]),
    ],
)
def test_values_are_those_of_the_document(shops, quotes, texts, values):
    shops.gather(items(*texts))
    assert exported(quotes)["v"] == values


def test_the_history_keeps_values_of_an_earlier_type_as_text(shops, quotes):
    shops.gather(items("1.5", "2.5"))
    shops.gather(items("2030-03-01", "2030-03-02"))
    found = exported(quotes, past=True)
    shown = zip(found["v"], found.get("v (as written)", found["v"]), strict=True)
    assert [str(v or text) for v, text in shown] == ["1.5", "2.5", "2030-03-01", "2030-03-02"]
    assert found["valid_to"] == [*found["valid_from"][2:], None, None]


def test_a_documents_column_gives_way_to_a_key(shops, quotes):
    shops.gather(items("x", "y", name="Row_ID"))
    found = exported(quotes)
    assert found["Row_ID_"] == ["x", "y"]
    assert found["row_id"] == list(quotes.keys("t_shop_i").values())
