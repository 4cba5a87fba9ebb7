import pytest

from gatherer.geo.place_choices import unclear_name
from mapper.places.gazetteer import Gazetteer

GAZETTEER = Gazetteer.built_in()


@pytest.mark.parametrize(
    "text",
    [
        *"Paris London Porto Lisboa Braga Faro Berlin Madrid Mexico Luxembourg PT EU world".split(),
        "New York",
        "Springfield, Illinois",
        "Córdoba, Spain",
    ],
)
def test_clear_name_is_not_asked_about(text):
    assert unclear_name(GAZETTEER, text) is None


@pytest.mark.parametrize(
    ("text", "is_known", "offered"),
    [
        ("Springfield", True, "Springfield, Illinois, United States"),
        ("Cordoba", True, "Córdoba, Andalusia, Spain"),
        ("Lisbonn", False, "Lisbon, Portugal"),
        ("Germny", False, "Germany"),
        ("Nethrlnds", False, "Netherlands"),
        ("Braga, Japan", False, "Braga, Portugal"),
    ],
)
def test_unclear_name_has_candidates(text, is_known, offered):
    found = unclear_name(GAZETTEER, text)
    assert found.is_known is is_known
    assert any(GAZETTEER.label(place).endswith(offered) for place in found.candidates)


@pytest.mark.parametrize("text", ["Qqxxzzyy", ",,,", "q" * 10_000], ids=len)
def test_nonsense_has_no_candidates(text):
    assert unclear_name(GAZETTEER, text).candidates == []
