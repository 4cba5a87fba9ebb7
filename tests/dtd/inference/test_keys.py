"""Likely keys and references, and the look-alikes that are neither."""

import pytest

from dtd import StructureTree
from dtd.inference.keys import find_keys, find_references


def tree_of(*bodies):
    tree = StructureTree()
    for body in bodies:
        tree.learn(f"<shop>{body}</shop>".encode(), profile=True)
    return tree


def each(template, values):
    return "".join(template.format(value) for value in values)


def keys(*bodies):
    return [str(key.field) for key in find_keys(tree_of(*bodies))]


def references(body):
    return [f"{found.field} {found.key.field}" for found in find_references(tree_of(body))]


@pytest.mark.parametrize(
    ("name", "values", "is_key"),
    [
        ("id", [7, 9], True),
        ("itemid", [7, 9], True),
        ("商品编号", range(6), True),
        ("ТоварИд", range(6), True),
        ("order_no", range(0, 90, 9), True),
        ("x", range(30), True),
        ("x", [f"AB-{n}" for n in range(30)], True),
        ("id", [7, 9, 7], False),
        ("id", [7, 9, ""], False),
        ("x", range(5), False),
        ("x", [n * n * 7 for n in range(30)], False),
        ("x", [f"{n}.50" for n in range(30)], False),
        ("x", [f"2024-01-{n:02}" for n in range(1, 30)], False),
        ("x", range(1_700_000_000, 1_700_009_000, 300), False),
        ("title", [f"Blue mug {n}" for n in range(30)], False),
        ("imageLabel", range(30), False),
        ("reference_name", ["Blue mug", "Red mug", *"abcd"], False),
        ("price", range(30), False),
        ("unpaid", range(0, 90, 9), False),
        ("phone_number", range(55500000, 55500030), False),
    ],
)
def test_keys(name, values, is_key):
    found = keys(each(f"<item><{name}>{{}}</{name}></item>", values))
    assert found == [f"item/{name}"] * is_key


def test_a_child_that_repeats_or_is_missing_is_no_key():
    assert keys("<item><id>1</id><id>2</id></item><item/>") == []


def test_ids_may_be_unique_only_within_each_document():
    lines = each('<line id="{}"/>', range(4))
    (key,) = find_keys(tree_of(lines, lines))
    assert (str(key.field), key.per_document, key.certain) == ("line/@id", True, True)
    assert keys(lines, lines + '<line id="0"/>') == []


def test_a_foreign_id_that_happens_to_be_unique_is_no_key():
    assert keys(each('<order id="o{0}" customer_id="{0}"/>', range(8))) == ["order/@id"]


PRODUCTS = each('<product id="{}"/>', range(1, 101))
PEOPLE = each('<person id="p{}"/>', range(20))
TWICE = [1, 2, 3, 4, 5] * 2


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (PRODUCTS + each('<line productId="{}"/>', TWICE), "line/@productId product/@id"),
        (PRODUCTS + each('<line ref="{}"/>', [3, 3, 90]), "line/@ref product/@id"),
        (PRODUCTS + each('<set products="{}"/>', ["1 2", "2 9"]), "set/@products product/@id"),
        (PEOPLE + each("<book><by>p{}</by></book>", TWICE), "book/by person/@id"),
        (PEOPLE + each('<a href="#p{}"/>', [1, 1]), "a/@href person/@id"),
        (each('<group id="{}" parent="1"/>', range(5)), "group/@parent group/@id"),
        (
            PRODUCTS + each('<order><product id="{}"/></order>', TWICE),
            "order/product/@id shop/product/@id",
        ),
        (PRODUCTS + each('<line quantity="{}"/>', TWICE), None),
        (PRODUCTS + each('<line x="{}"/>', TWICE), None),
        (PRODUCTS + each('<line brand_id="{}"/>', TWICE), None),
        (PRODUCTS + each('<line product_count="{}"/>', TWICE), None),
        (PRODUCTS + each('<order id="{}"/>', range(1, 60)), None),
        (PRODUCTS + each('<line product_id="{}"/>', [1, 1, 200, 300]), None),
        (each('<item id="A{0}" mpn="A{0}"/>', range(30)), None),
    ],
    ids=range(14),
)
def test_references(body, expected):
    assert references(body) == ([expected] if expected else [])


def test_a_reference_says_how_sure_it_is():
    (found,) = find_references(tree_of(PEOPLE + each('<a person="p{}"/>', [*TWICE, 99])))
    assert (found.share, found.certain, found.is_list) == (5 / 6, True, False)
    (found,) = find_references(tree_of(PEOPLE + '<a refs="p1 p2"/>'))
    assert (found.certain, found.is_list) == (False, True)
