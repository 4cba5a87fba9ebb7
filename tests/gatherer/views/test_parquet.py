import io
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

from gatherer.views.parquet import view_as_parquet


@pytest.mark.parametrize(
    ("stored", "exported"),
    [
        (["1.50", None, "2"], [Decimal("1.50"), None, Decimal(2)]),
        (["007", "12"], ["007", "12"]),
        (["1", "2", "3", "n/a"], ["1", "2", "3", "n/a"]),
        (["true", "false"], [True, False]),
        ([0.875, 1.0], [Decimal("0.875"), Decimal(1)]),
        (["7", ["a", "b"], "c"], [["7"], ["a", "b"], ["c"]]),
        ([{"x": "1"}, {"y": ["2"]}], [{"x": "1", "y": None}, {"x": None, "y": ["2"]}]),
        (["a", {"x": "1"}], ['"a"', '{"x": "1"}']),
        ([{}, None], ["{}", None]),
    ],
)
def test_a_column_has_the_type_that_holds_all_its_values(stored, exported):
    chunks = view_as_parquet("v", ["a"], lambda: ({"a": value} for value in stored))
    assert pq.read_table(io.BytesIO(b"".join(chunks)))["a"].to_pylist() == exported
