"""What is suggested for the names that shops use, and what is not."""

import pytest

from gatherer.catalog.name_keys import name_key
from gatherer.catalog.names.aliases import Alias, Aliases
from gatherer.catalog.names.suggestions import suggest
from gatherer.catalog.names.usage import NameUse


def suggested(field, *names, groups=(), aliases=()):
    """A name is in a shop of its own unless it is `(site, name)`. The first is the most common."""
    rules = Aliases(aliases)
    pairs = [each if type(each) is tuple else (f"s{n}", each) for n, each in enumerate(names)]
    uses = [
        NameUse(site, name, *rules.resolve(field, name, site), 10 - n, name)
        for n, (site, name) in enumerate(pairs)
    ]
    grouped = [{(uses[n].site, name_key(uses[n].served)) for n in group} for group in groups]
    return [each.alias[1:4] for each in suggest(field, uses, rules, grouped)]


@pytest.mark.parametrize(
    ("kept", "other"),
    [
        ("Fjellby", "FJELLBY"),
        ("Fjellby", "Fjellby AB"),
        ("Fjellby", "FJELLBY GmbH & Co. KG"),
        ("Fjellby", "Fjellby S.p.A."),
        ("Fjellby", "Fjellby Sp. z o.o."),
        ("Fjellby", "Fjellby A/S"),
        ("Fjellby", "Fjellby Co., Ltd."),
        ("Fjellby", "Fjellby™"),
        ("Ромашка", "ООО «Ромашка»"),
        ("De'Lumo", "De Lumo"),
        ("Oak & Iron", "Oak and Iron"),
        ("Oak & Iron", "OAK+IRON"),
        ("Oak Brothers", "Oak Bros."),
        ("Käfer", "Kaefer"),
        ("The Oak Works", "Oakworks"),
        ("HP", "Hewlett-Packard"),
    ],
)
def test_spellings_of_a_brand(kept, other):
    assert suggested("brand", kept, other) == [(other, kept, None)]


@pytest.mark.parametrize(
    "names",
    [
        ("Lumo", "Luma"),
        ("Lumo", "Lumos"),
        ("Lumo", "Lumo Sport"),
        ("Lumo", "Lumo+"),
        ("Aqua", "Aqua Spa"),
        ("Aqua", "AQUA SPA"),
        ("Oak 5.11", "Oak 511"),
        ("ABC", "A.B.C."),
        ("OI", "O&I"),
        ("OI", "Oak & Iron"),
        ("Delta AB", "Delta Inc."),
        ("???", "--"),
    ],
)
def test_brands_that_only_look_alike(names):
    assert suggested("brand", *names) == []


def test_the_plain_spelling_or_the_admins_is_kept():
    assert suggested("brand", "LUMOTEC LTD", "LUMOTEC", "Lumotec") == [
        ("LUMOTEC LTD", "Lumotec", None),
        ("LUMOTEC", "Lumotec", None),
    ]
    own = [Alias("brand", "Lumen", "Lumo Ltd")]
    assert suggested("brand", "Lumo", "Lumen", aliases=own) == [("Lumo", "Lumo Ltd", None)]
    own.append(Alias("brand", "Lumo", "Lumo"))
    assert suggested("brand", "Lumo", "Lumen", aliases=own) == []


@pytest.mark.parametrize(
    ("names", "groups", "expected"),
    [
        (("Oak & Iron", "OI"), [(0, 1)], [("OI", "Oak & Iron", None)]),
        (("Lumo", "Lumo Lighting"), [(0, 1)], [("Lumo Lighting", "Lumo", None)]),
        (("Lumo", "Люмо"), [(0, 1)] * 3, [("Люмо", "Lumo", None)]),
        (("Lumo", "Luma"), [(0, 1)] * 2, []),
        (("Lumo", "Generic"), [(0, 1)] * 5, []),
        (("Lumo", "Fjellby", "Corner Shop"), [(0, 2), (1, 2)] * 3, []),
    ],
)
def test_brands_in_the_same_groups(names, groups, expected):
    assert suggested("brand", *names, groups=groups) == expected


@pytest.mark.parametrize(
    ("kept", "other"),
    [
        ("Kettles", "Kettle"),
        ("TVs", "TV"),
        ("Batteries", "Battery"),
        ("Knives", "Knife"),
        ("Pots & Pans", "Pans and pots"),
        ("Smartphones", "Smart phones"),
        ("Men's shoes", "Men shoes"),
        ("Lampen", "Lampe"),
        ("Televisores", "Televisor"),
        ("Lavatrici", "Lavatrice"),
        ("Kitchen > Kettles", "Home > Kitchen > Kettle"),
        ("Kitchen > Kettles", "Kettles"),
        ("Kitchen > Kettles", "House > Kitchen & Dining > Kettles"),
    ],
)
def test_forms_of_a_category(kept, other):
    assert suggested("category", kept, other) == [(other, kept, None)]


@pytest.mark.parametrize(
    "names",
    [
        ("Glasses", "Glass"),
        ("Cars", "Care"),
        ("Caps", "Capes"),
        ("Milk chocolate", "Chocolate milk"),
        ("Men > Shoes", "Women > Shoes"),
        ("Women > Shoes", "Shoes"),
        ("Toys > Cars", "Cars"),
        ("Garden > Chairs", "Office > Chairs"),
        ("Phones > Accessories", "Accessories"),
        (("a", "Garden > Chairs"), ("a", "Office > Chairs"), "Chairs"),
        ("Kitchen > Tools", ("b", "Tools"), ("b", "Tools > Drills")),
    ],
)
def test_categories_that_differ(names):
    assert suggested("category", *names) == []


def test_path_without_a_top_level_is_kept():
    assert suggested("category", "Home > Woks", "Woks") == [("Home > Woks", "Woks", None)]


def test_shared_products_join_categories_across_languages():
    names = "Kettles", "Wasserkocher"
    assert suggested("category", *names, groups=[(0, 1)] * 3) == [("Wasserkocher", "Kettles", None)]
    assert suggested("category", *names, groups=[(0, 1)] * 2) == []


def test_narrow_category_is_not_put_in_a_broad_one():
    names = "Kitchen", ("de", "Töpfe"), ("de", "Messer")
    assert suggested("category", *names, groups=[(0, 1), (0, 2)] * 3) == []


def test_name_with_two_meanings_is_suggested_for_each_site():
    names = "Phone cases", "Garden hoses", ("a", "Zubehör"), ("b", "Zubehör")
    assert suggested("category", *names, groups=[(0, 2), (1, 3)] * 3) == [
        ("Zubehör", "Phone cases", "a"),
        ("Zubehör", "Garden hoses", "b"),
    ]


def test_category_below_an_alias_is_suggested_under_the_shops_own_name():
    own = [Alias("category", "Küche", "Kitchen", "s1")]
    found = suggested("category", "Kitchen > Woks", "Küche > Wok", aliases=own)
    assert found == [("Küche > Wok", "Kitchen > Woks", "s1")]


def test_no_suggestion_moves_the_target_of_another():
    names = "Kitchen", "Kitchens > Pans", "Kitchens", "Kitchen > Pan"
    assert suggested("category", *names) == [("Kitchens", "Kitchen", None)]
