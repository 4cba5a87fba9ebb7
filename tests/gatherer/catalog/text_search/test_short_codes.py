"""A model code without its ending."""

import pytest

from gatherer.catalog.text_search.short_codes import short_code
from gatherer.store.text_index.terms import query_words


@pytest.mark.parametrize(
    ("query", "title", "expected"),
    [
        ("Fjellby WQ714X2S", "Fjellby WQ714X2 washer", True),
        ("Fjellby WQ 714X2S", "Fjellby WQ-714 X2", True),
        ("WQ714XBSUK", "WQ714XBS", True),
        ("WQ714X-80", "WQ714X", True),
        ("WQ714X.1", "WQ714X", True),
        ("WQ714/12", "WQ714", True),
        ("WQ714LMk2", "WQ714L", True),
        ("WQ714EU", "WQ714GB", True),
        ("8kg WQ714S", "WQ714", True),
        ("WQ714S", "WQ714W", False),
        ("WQ714S", "WQ7145", False),
        ("WQ714S", "AWQ714", False),
        ("WQ7145", "WQ714", False),
        ("WQ714X2", "WQ714X", False),
        ("WQ714X-80", "WQ714X-81", False),
        ("LX18-55", "LX18", False),
        ("Lumo Z7s", "Lumo Z7", False),
        ("Fjellby 2200G", "Fjellby 2200", False),
        ("phone 128gb", "phone 128g", False),
    ],
)
def test_only_an_ending_may_be_missing(query, title, expected):
    code = short_code(query_words(query))
    assert bool(code and code.is_in(title)) is expected
