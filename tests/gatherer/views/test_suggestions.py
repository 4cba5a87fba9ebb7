import pytest

from gatherer.views.suggestions import match_columns, suggest_join

CODES = ["KET-100", "MUG-200", "PAN-300"]
GTINS = ["4006381333931", "4006381333948", "4006381333955"]
NUMBERS = ["1", "2", "3"]


def test_columns_are_matched_by_spelling_meaning_or_values_and_prices_only_by_name():
    prices = ["1234.50", "2345.60"]
    existing = {"id": [], "title": [], "unit price": [], "price": prices, "x": CODES, "n": NUMBERS}
    new = {"Artikelnummer": [], "Bezeichnung": [], "UnitPrice": [], "price_net": prices}
    assert match_columns(existing, new | {"y": CODES, "m": NUMBERS}) == {
        "Artikelnummer": "id",
        "Bezeichnung": "title",
        "UnitPrice": "unit price",
        "y": "x",
    }


@pytest.mark.parametrize(
    ("master", "own", "expected"),
    [
        ({"id": CODES}, {"id": NUMBERS, "ref": CODES}, ("id", "ref", "exact")),
        ({"id": NUMBERS, "gtin": GTINS}, {"id": NUMBERS, "EAN": GTINS}, ("gtin", "EAN", "exact")),
        ({"a": CODES}, {"b": ["ket 100", *CODES[1:]]}, ("a", "b", "folded")),
        (
            {"currency": ["EUR"] * 3, "a": CODES},
            {"currency": ["EUR"] * 3, "b": CODES[:2]},
            ("a", "b", "exact"),
        ),
        (
            {"title": ["a"], "gtin": GTINS[:1]},
            {"name": ["b"], "ean": GTINS[1:]},
            ("gtin", "ean", "exact"),
        ),
        ({"price": ["19.90", "29.90"]}, {"price": ["19.90", "29.90"]}, None),
        ({"a": ["Phone 24+", "phone 9"]}, {"b": ["Phone 24", "Phone 9"]}, ("a", "b", "exact")),
        ({"a": CODES}, {"b": GTINS}, None),
    ],
)
def test_join_is_suggested(master, own, expected):
    found = suggest_join(master, own)
    assert (found and (found.master, found.own, found.match)) == expected
