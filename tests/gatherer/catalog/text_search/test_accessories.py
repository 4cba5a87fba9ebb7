import pytest

from gatherer.catalog.text_search.accessories import MAYBE, SURELY, accessory_level


@pytest.mark.parametrize(
    ("level", "titles"),
    [
        (SURELY, ["Nova 15 case", "Cases, Nova 15", "Nova 15 - Silicone Cover, red", "TV stand"]),
        (SURELY, ["Schutzhülle Nova 15", "Nova 15 Ledertasche schwarz", "Чехол Nova 15"]),
        (SURELY, ["Battery for Nova 15", "Coque pour Nova 15", "Kettle filters (3)"]),
        (MAYBE, ["Whistle for kettles", "Pfeife für Wasserkocher"]),
        (0, ["Nova 15 with case", "Nova 15 + charger", "Nova 15, 5000mAh battery, black"]),
        (0, ["Stand mixer", "Filter coffee machine", "Cable knit sweater", "Bag", "", "水壶"]),
    ],
)
def test_a_title_tells_an_accessory_from_the_thing(level, titles):
    assert {title: accessory_level(title) for title in titles} == dict.fromkeys(titles, level)
