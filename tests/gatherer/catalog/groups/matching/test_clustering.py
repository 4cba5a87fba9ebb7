"""Offers of several shops. Each is written `SHOP: title`, and groups are lists of their places."""

import random

import pytest

from gatherer.catalog.groups.matching.items import Description, GroupItem
from gatherer.catalog.groups.matching.matcher import Matcher, match_all


def offers(*lines, **fields):
    return [GroupItem(n, ord(line[0]), line[3:], **fields) for n, line in enumerate(lines)]


def groups(*lines):
    return match_all(offers(*lines)).groups


def test_offer_joins_the_group_that_its_code_is_short_for():
    assert groups(
        "a: Orbex OX65RV6300 smart TV",
        "b: ox65rv6300uxab",
        "a: Orbex OX55RV6300 smart TV",
        "b: ox55rv6300uxab",
        "c: Orbex 55 inch RV6300 television",
    ) == [[0, 1], [2, 3, 4]]


def test_vague_title_does_not_chain_two_colours():
    found = groups(
        "a: Snapix ZX-900 camera, black",
        "b: Snapix ZX900 black",
        "c: Snapix ZX-900 camera",
        "d: Snapix ZX-900",
        "e: Snapix ZX-900 camera, red",
        "f: Snapix ZX900 red",
    )
    assert found == [[0, 1], [2, 3], [4, 5]]


def test_title_that_fits_two_products_is_left_to_the_admin():
    lines = (
        "a: Fjellby Nord bottle 500 ml",
        "a: Fjellby Nord bottle 1 l",
        "b: Fjellby Nord bottle",
    )
    result = match_all(offers(*lines))
    assert result.groups == []
    assert sorted(sorted(doubt[:2]) for doubt in result.doubts) == [[0, 2], [1, 2]]
    assert {doubt.reason for doubt in result.doubts} == {"Another product fits as well."}


def test_one_added_word_is_a_doubt_and_a_stated_conflict_is_none():
    (doubt,) = match_all(offers("a: Fjellby Nord blender", "b: Fjellby Nord blender jug")).doubts
    assert "a word more" in doubt.reason
    assert match_all(offers("a: Fjellby Nord mug, red", "b: Fjellby Nord mug, blue")).doubts == []


def test_shop_that_sells_both_shows_that_a_longer_code_is_another_product():
    plain, longer = "Kelda GGD4710 dryer", "Kelda GGD4710X dryer"
    assert groups(f"a: {plain}", f"b: {longer}") == [[0, 1]]
    assert groups(f"a: {plain}", f"b: {longer}", f"a: {longer}") == [[1, 2]]


def test_letter_more_is_a_doubt_once_several_shops_write_each_code():
    plain = ("a: Kelda HMT75M421 microwave", "b: Kelda HMT75M421")
    longer = ("c: Kelda HMT75M421B microwave", "d: Kelda HMT75M421B")
    assert groups(*plain, longer[0]) == [[0, 1, 2]]
    result = match_all(offers(*plain, *longer))
    assert result.groups == [[0, 1], [2, 3]]
    assert [doubt.reason for doubt in result.doubts] == ["One model code has a letter more."]


def test_terse_title_joins_the_wordy_one_that_has_most_of_it():
    assert groups(
        "a: Noel's Zoo Activity Center",
        "b: Victor Multimedia 61208 The Beginners Library: Noel's Zoo Activity Center, ages 3-8",
        "b: Victor Multimedia 61311 The Beginners Library: Noel's Zoo Songs and Stories",
    ) == [[0, 1]]


def test_title_that_a_shop_repeats():
    lamp = "Lumo Aria arc lamp"
    assert groups(f"a: {lamp}", f"a: {lamp}") == []
    assert groups(f"a: {lamp}", f"a: {lamp}", f"b: {lamp}") == [[0, 1, 2]]
    assert groups(f"a: {lamp}", f"a: {lamp}", f"a: {lamp}", f"b: {lamp}") == []
    dearer = offers(f"a: {lamp}", f"a: {lamp}", f"b: {lamp}", price=100)
    dearer[1] = dearer[1]._replace(price=150)
    assert match_all(dearer).groups == []


@pytest.mark.parametrize(
    ("one", "other", "joined"),
    [
        ({"price": 100}, {"price": 200}, True),
        ({"price": 100}, {"price": 400}, False),
        ({"price": 100, "currency": "EUR"}, {"price": 15_000, "currency": "JPY"}, True),
        ({"brand": "Lumo"}, {"brand": "Lumo Lighting Ltd"}, True),
        ({"brand": "Lumo"}, {"brand": "Kanto"}, False),
        ({"gtin": "1"}, {"gtin": "2"}, False),
        ({"options": "Black XL"}, {"options": "XL schwarz"}, True),
        ({"options": "42"}, {"options": "43"}, False),
        ({"options": "Moss"}, {"options": "Sand"}, False),
    ],
)
def test_other_fields_of_offers_with_one_title(one, other, joined):
    title = "Ridge DV3853-001 trail shoe"
    found = match_all([GroupItem(1, 1, title, **one), GroupItem(2, 2, title, **other)])
    assert bool(found.groups) == joined


def test_admin_overrules_titles():
    items = offers("a: Lumo AX-200 lamp", "b: Lumo AX200", "c: Lumo AX-200 arc lamp", "d: Leuchte")
    assert match_all(items, together=[(0, 3)]).groups == [[0, 1, 2, 3]]
    assert not any({0, 1} <= set(group) for group in match_all(items, apart=[(0, 1)]).groups)


def test_order_keys_and_site_ids_do_not_matter():
    rng = random.Random(1)
    choices = (["Lumo", ""], ["AX-200", "AX 200 B", "AX210", "Aria"], ["lamp", "", "lamp shade"])
    choices += (["black", "red", ""], ["40 W", "60 W", ""])
    rows = sorted({(rng.randrange(12), " ".join(map(rng.choice, choices))) for _ in range(90)})

    def outcome():
        rng.shuffle(rows)
        sites = rng.sample(range(100), 12)
        result = match_all(GroupItem(n, sites[shop], title) for n, (shop, title) in enumerate(rows))
        doubts = {(rows[each.one][1], rows[each.other][1], each.score) for each in result.doubts}
        return {frozenset(rows[key] for key in group) for group in result.groups}, doubts

    first = outcome()
    assert all(first)
    assert [outcome(), outcome()] == [first, first]


def test_odd_titles_are_matched_without_error():
    titles = [
        "",
        " ",
        "-",
        "ǂ",
        "ǂ:",
        "5",
        "1/",
        "٣٤٥ ²³",
        "x 1 x",
        "size",
        "1.2.3.4",
        "9" * 5000,
        "a1-" * 999,
    ]
    items = [
        GroupItem(n * 2 + shop, shop, title + " ." * shop, brand=title, mpn=title, options=title)
        for n, title in enumerate(titles)
        for shop in (0, 1)
    ]
    assert all(len(group) == 2 for group in match_all(items).groups)


def test_score_reads_only_the_counts_of_the_two_descriptions_keys():
    """A stored score is worked out again only when one of those changes."""
    asked = set()

    class Counts(dict):
        def get(self, key, default):
            asked.add(key)
            return default

    words = " ".join(a + b + "word" for a in "abcdefgh" for b in "aeiou")
    one, other = Description(f"Lumo {words}", mpn="AX20"), Description(words, "Lumo", "ax-20")
    matcher = Matcher(Counts())
    assert matcher.link_score(one, other)
    assert asked
    assert asked <= matcher.keys(one) | matcher.keys(other)
