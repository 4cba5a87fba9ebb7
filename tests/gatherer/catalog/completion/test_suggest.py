from gatherer.catalog.completion import suggest as module
from gatherer.catalog.completion.suggest import suggest
from gatherer.catalog.queries import Query
from tests.shops import feed, item

TITLES = (
    "Fjellby steel kettle 1.7 l",
    "Fjellby steel kettle, black",
    "Fjellby cast iron pan",
    "Kettlebell for the gym",
    "Lumo USB-C cable (2 m)",
    "Lumo lamp LD-420",
    "Lumo phone 15",
    "Lumo phone 150 case",
    "Crème brûlée torch",
    "캔버스 여행가방",
)
COMPLETIONS = {
    "ket": ["kettle", "kettlebell", "kettle 1.7 l"],
    "kettle ": ["kettle", "kettle 1.7 l"],
    "FJ": ["fjellby", "fjellby steel kettle", "fjellby cast iron"],
    "fjell c": ["fjellby cast", "fjellby cast iron pan"],
    "fjellby k": ["fjellby kitchen", "fjellby kettle", "fjellby kettle 1.7 l"],
    "steel k": ["steel kettle", "steel kettle 1.7 l", "steel kitchen"],
    "kettle 1.7 ": ["kettle 1.7", "kettle 1.7 l"],
    "1.7 l": ["1.7 l"],
    "kettle bl": ["kettle black"],
    "iron ": ["iron", "iron pan"],
    "usbc": ["usb-c", "usb-c cable"],
    "ld-4": ["ld-420"],
    "phone 1": ["phone 15", "phone 150", "phone 150 case"],
    "15 lu": ["15 lumo", "15 lumo phone"],
    "creme b": ["crème brûlée", "crème brûlée torch"],
    "가": ["가방"],
    "kitc": ["kitchen"],
    "fjelby ca": ["fjellby cast", "fjellby cast iron pan"],
    "fjlel": ["fjellby", "fjellby steel kettle", "fjellby cast iron"],
    "steel ketl": ["steel kettle", "steel kettle 1.7 l"],
    "ld-43": [],
    "lumo kettle": [],
    "dishw": [],
    '"*:': [],
    " ": [],
}


def test_phrases_complete_what_is_typed_and_find_products(shops):
    more = {"category": "Kitchen", "description": "Dishwasher safe"}
    shops.gather(feed(*(item(f"P{at}", title, **more) for at, title in enumerate(TITLES))))
    assert {typed: suggest(shops.database, Query(typed)) for typed in COMPLETIONS} == COMPLETIONS
    for phrase in {phrase for phrases in COMPLETIONS.values() for phrase in phrases}:
        assert shops.found(phrase, exact=True), phrase


def test_only_listed_products_count_however_many_others_the_index_has(shops, clock, monkeypatch):
    monkeypatch.setattr(module, "_CANDIDATES", 1)
    shops.gather(feed(item("1", "Teapot"), item("2", "Teacup"), item("3", "Mug")))
    earlier = clock()
    shops.gather(feed(item("1", "Teaspoon"), item("2", "Teacup"), item("3", "Mug")))
    assert suggest(shops.database, Query("tea")) == ["teacup", "teaspoon"]
    assert suggest(shops.database, Query("tea", as_of=earlier)) == ["teacup", "teapot"]
    assert suggest(shops.database, Query("teapo ")) == []
    assert suggest(shops.database, Query("tea", sites=("other",))) == []
