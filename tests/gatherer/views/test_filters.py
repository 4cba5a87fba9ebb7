import pytest

from gatherer.views.filters import filter_error, value_test
from gatherer.views.plan import Comparison, Filter


@pytest.mark.parametrize(
    ("test", "wanted", "passing", "failing"),
    [
        ("is", "café", ["CAFE", ["tea", "Café"]], ["cafes", None]),
        ("is", "34.9", ["34.90", "34,90 €"], ["349", "x"]),
        ("is", "417", ["417"], ["00417"]),
        ("is-not", "a", ["b", None], ["A", ["b", "a"]]),
        ("contains", "ett", ["Kettle", {"name": "kettle"}], ["Mug", None]),
        ("lacks", "ett", ["Mug", None], ["Kettle"]),
        (
            "at-most",
            "30",
            ["30.00", "9", "$12.50", "-4"],
            ["100", "1.299", "1,299", "2 million", None],
        ),
        ("over", "29,90", ["1.299,00 €", "30"], ["29.90", "soon"]),
        ("under", "2031-03-01", ["2031-02-28T23:00Z"], ["2031-03-01T00:00Z", "12"]),
        ("filled", "", ["0", ["a"]], [None, "", []]),
        ("empty", "", [None, []], ["0"]),
    ],
)
def test_values_pass_or_fail(test, wanted, passing, failing):
    passes = value_test(Filter("s", "f", Comparison(test), wanted), typed=False)
    assert [value for value in (*passing, *failing) if passes(value)] == passing


def test_stored_number_has_a_decimal_point():
    assert value_test(Filter("s", "f", Comparison.UNDER, "2"), typed=True)("1.299")


@pytest.mark.parametrize(("test", "value"), [("is", ""), ("over", "cheap"), ("over", "1,000")])
def test_value_that_says_nothing_definite_is_refused(test, value):
    assert "needs a" in filter_error(Filter("s", "f", Comparison(test), value))
