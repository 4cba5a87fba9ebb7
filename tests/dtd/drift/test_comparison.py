import json
import re
from functools import cache
from pathlib import Path
from random import Random

import pytest

from dtd import StructureTree, find_drift
from dtd.drift.significance import Share, Units

BRANDS = ["Lumo", "Norda", "Kestrel", "Oakum"]
STATES = ["new", "used", "refurbished"]


def record(number, rng):
    return (
        f'<item id="{number}"><title>Kettle {number}</title><brand>{BRANDS[number % 4]}</brand>'
        f'<price currency="EUR">{rng.uniform(5, 300):.2f}</price>'
        f"<condition>{STATES[number % 3]}</condition>"
        f"<zip>{number % 5}{rng.randrange(10_000):04}</zip>"
        f"<added>2025-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}</added>"
        f"<views>{rng.randrange(100, 5000)}</views>"
        f"<parcel><weight>{rng.uniform(1, 9):.1f}</weight><depth>{rng.randint(10, 60)} cm</depth>"
        f"</parcel>{'<note>Boxed</note>' * (number % 20 == 7)}</item>"
    )


def feed(count, start=1, edit=None, every=1):
    """`edit` is a pattern and its replacement, for every so many records."""
    rng = Random(start)
    records = [record(number, rng) for number in range(start, start + count)]
    if edit:
        records[::every] = [re.sub(*edit, each) for each in records[::every]]
    return f"<feed><shop>Lumo</shop>{''.join(records)}</feed>"


@cache
def tree(*documents, profile=True):
    learned = StructureTree()
    for document in documents:
        learned.learn(document.encode(), profile=profile)
    return learned


def found(before, after, **options):
    return [(each.kind, each.path) for each in find_drift(before, after, **options)]


def scaled(name, factor, digits=2):
    return rf"(<{name}[^>]*>)([\d.]+)", lambda m: f"{m[1]}{float(m[2]) * factor:.{digits}f}"


FAULTS = {
    "new element": (("</item>", "<tax><rate>7</rate></tax></item>"), 1000, "new", "tax"),
    "new attribute": (("<title>", '<title lang="en">'), 1000, "new", "title/@lang"),
    "vanished": (("<parcel>.*</parcel>", ""), 1, "vanished", "parcel"),
    "vanished attribute": ((' currency="EUR"', ""), 1, "vanished", "price/@currency"),
    "renamed": ((r"\bprice\b", "cost"), 1, "renamed", "price"),
    "renamed parent": (("parcel>", "box>"), 1, "renamed", "parcel"),
    "renamed in part": (("title>", "titel>"), 4, "renamed", "title"),
    "now an attribute": ((r"><title>(.*)</title>", r' title="\1">'), 1, "renamed", "title"),
    "wrapped": ((r"<title>.*</brand>", r"<text>\g<0></text>"), 1, "moved", "text"),
    "unwrapped": (("</?parcel>", ""), 1, "moved", "parcel"),
    "required": (("<title>.*</title>", ""), 10, "required", "title"),
    "repeats": (("<brand>.*</brand>", r"\g<0>\g<0>"), 10, "repeats", "brand"),
    "namespace": (("<parcel>", '<parcel xmlns="urn:v2">'), 1, "namespace", "parcel"),
    "order": (("(<title>.*</title>)(.*</added>)", r"\2\1"), 1, "order", ""),
    "empty": (("<title>[^<]*", "<title>"), 1, "empty", "title"),
    "half empty": (("<added>[^<]*", "<added>"), 2, "empty", "added"),
    "empty parent": (("<parcel>.*</parcel>", "<parcel/>"), 1, "empty", "parcel"),
    "cents": (scaled("price", 100, 0), 1, "magnitude", "price"),
    "cents in part": (scaled("price", 100), 3, "magnitude", "price"),
    "a hundredth": (scaled("price", 0.01), 1, "magnitude", "price"),
    "whole numbers": (scaled("views", 1000, 0), 1, "magnitude", "views"),
    "zeros": (scaled("price", 0), 1, "magnitude", "price"),
    "negative": (scaled("price", -1), 1, "magnitude", "price"),
    "placeholders": (("<title>[^<]*", "<title>NULL"), 1, "empty", "title"),
    "decimal comma": ((r"\.(\d\d</price)", r",\1"), 1, "format", "price"),
    "unit": (("</weight>", " kg</weight>"), 1, "format", "parcel/weight"),
    "another unit": ((" cm<", " in<"), 1, "format", "parcel/depth"),
    "text": ((r"[\d.]+</price", "on request</price"), 2, "format", "price"),
    "date": ((r"(\d{4})-(\d\d)-(\d\d)", r"\3-\2-\1"), 1, "format", "added"),
    "floats": (("</views>", ".0</views>"), 1, "format", "views"),
    "leading zeros": (("<zip>0+", "<zip>"), 1, "format", "zip"),
    "code": ((r"<condition>\w+", "<condition>broken"), 10, "codes", "condition"),
    "currency": (("EUR", "USD"), 1, "codes", "price/@currency"),
}
BEYOND_SAMPLES = {"cents in part"}


@pytest.mark.parametrize("name", FAULTS)
def test_one_fault_gives_one_finding(name):
    edit, every, kind, path = FAULTS[name]
    expected = [(kind, f"/feed/item/{path}".rstrip("/"))]
    for size in (20, 200):
        assert found(tree(feed(size)), tree(feed(40, 501, edit, every))) == expected, size
    if name not in BEYOND_SAMPLES:
        without_statistics = tree(feed(200), profile=False)
        assert found(without_statistics, tree(feed(40, 501, edit, every))) == expected


@pytest.mark.parametrize("name", ["vanished", "empty", "cents", "zeros", "date", "leading zeros"])
def test_a_change_that_was_learned_is_accepted(name):
    changed = feed(40, 501, FAULTS[name][0])
    assert found(tree(feed(200), changed), tree(changed)) == []
    assert found(tree(feed(200), feed(40, 501)), tree(changed)) != []


ORDINARY = {
    "new ids": feed(100, 7_000_001),
    "one record": feed(1, 900),
    "no rare element": feed(5, 908),
    "later dates": feed(100, 501, ("2025-", "2031-")),
    "grown counters": feed(100, 501, (r"(<views>\d+)", r"\g<1>37")),
    "new titles": feed(100, 501, (r"Kettle \d+", "2-slice toaster, model X-200")),
    "new brands": feed(100, 501, (r"<brand>\w+", "<brand>Tamber"), 2),
    "dearer": feed(100, 501, scaled("price", 1.6)),
    "whole prices": feed(100, 501, scaled("price", 1, 0)),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_values_are_no_drift(name):
    for saved in (tree(feed(20)), tree(feed(200)), tree(feed(200), profile=False)):
        assert found(saved, tree(ORDINARY[name])) == []


def test_a_finding_says_before_after_and_an_example():
    (finding,) = find_drift(tree(feed(200)), tree(feed(40, 501, FAULTS["code"][0], 10)))
    assert str(finding) == (
        '/feed/item/condition: new codes: was "new", "refurbished", "used", '
        'now also "broken" in 4 of 40, e.g. "broken"'
    )


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("feed>", "export>", [("root", "/feed")]),
        ("<feed>", '<feed xmlns="urn:v2">', [("namespace", "/feed")]),
        ("<item.*</item>", "", [("vanished", "/feed/item")]),
        (">Lumo</shop>", "></shop>", [("empty", "/feed/shop")]),
        (".+", "<error>Try later</error>", [("root", "/error")]),
    ],
)
def test_the_frame_of_a_feed(old, new, expected):
    assert found(tree(feed(20)), tree(re.sub(old, new, feed(20, 501)))) == expected


def test_the_walk_goes_on_below_a_renamed_element():
    changed = feed(40, 501, scaled("price", 100)).replace("item", "product")
    expected = [("renamed", "/feed/item"), ("magnitude", "/feed/item/price")]
    assert found(tree(feed(200)), tree(changed)) == expected


def test_a_prefix_is_no_drift():
    def with_prefix(prefix):
        text = re.sub(r"<(/?)price", rf"<\1{prefix}:price", feed(20))
        return tree(text.replace("<feed>", f'<feed xmlns:{prefix}="urn:prices">'))

    assert found(with_prefix("a"), with_prefix("b")) == []


def test_the_order_counts_only_where_it_was_fixed():
    swap = FAULTS["order"][0]
    assert found(tree(feed(200, 1, swap, 2)), tree(feed(40, 501, swap))) == []


def test_serial_numbers_outgrow_their_zeros():
    def serials(start):
        return tree(f"<a>{''.join(f'<b><n>{n:04}</n></b>' for n in range(start, start + 50))}</a>")

    assert found(serials(1), serials(2000)) == []


def test_the_name_tells_a_quantity_from_a_running_number():
    def column(name, form, start):
        cells = (f"<b><{name}>{form.format(start * n + 1)}</{name}></b>" for n in range(150, 200))
        return tree(f"<a>{''.join(cells)}</a>")

    def kinds(name, old="{}", new="{}"):
        return [kind for kind, _ in found(column(name, old, 7), column(name, new, 7001))]

    assert (kinds("weight"), kinds("meter")) == (["magnitude"], [])
    assert (kinds("sku", "P{}", "N-{}"), kinds("sku", "P{}", "{}")) == ([], ["format"])


def test_day_and_month_change_places():
    def dates(form):
        return tree(f"<a>{''.join(f'<b>{form.format(day)}</b>' for day in range(10, 29))}</a>")

    assert found(dates("{}/03/2025"), dates("04/{}/2025")) == [("format", "/a/b")]
    assert found(dates("{}/03/2025"), dates("{}/04/2025")) == []


@pytest.mark.parametrize(
    ("pattern", "is_left_out"),
    [
        ("weight", True),
        ("parcel", True),
        ("/feed/*/parcel/w*", True),
        ("/parcel", False),
        ("eight", False),
    ],
)
def test_ignored_paths(pattern, is_left_out):
    new = tree(feed(40, 501, FAULTS["unit"][0]))
    assert (not found(tree(feed(200)), new, ignore=[pattern])) == is_left_out


def test_rare_new_names_are_tolerated_only_among_irregular_documents():
    def pages(*extras):
        return tree(*(f"<page><p>Text</p>{extra}</page>" for extra in extras))

    irregular, rare = pages(*[""] * 27, "<a/>", "<b/>", "<c/>"), pages(*[""] * 29, "<d/>")
    assert found(irregular, rare) == []
    assert found(irregular, rare, strict=True) == [("new", "/page/d")]
    assert found(irregular, pages(*["<d/>"] * 30)) == [("new", "/page/d")]
    assert found(pages(*[""] * 30), rare) == [("new", "/page/d")]
    feeds = [feed(10, 10 * day, ("</item>", f"<x{day}/></item>"), 100) for day in range(13)]
    assert found(tree(*feeds[:12]), tree(feeds[12])) == [("new", "/feed/item/x12")]


def test_a_version_1_tree_is_compared_and_no_tree_is_changed():
    saved = json.loads(tree(feed(200), profile=False).dumps()) | {"version": 1}
    old, new = (
        StructureTree.loads(json.dumps(saved).encode()),
        tree(feed(40, 9, FAULTS["cents"][0])),
    )
    dumps = old.dumps(), new.dumps()
    assert found(old, new) == [("magnitude", "/feed/item/price")]
    assert (old.dumps(), new.dumps()) == dumps


def test_recursion_and_depth_end():
    def nested(leaf):
        opening = "".join(f"<n{level % 400}>" for level in range(490))
        closing = "".join(f"</n{level % 400}>" for level in reversed(range(490)))
        return tree(f"{opening}{leaf}{closing}")

    assert [kind for kind, _ in found(nested("x"), nested("<leaf/>"))] == ["new"]


def test_fishers_test_and_its_bound_on_sample_sizes():
    assert Units(4, 4).chance_of_rise(Share(1, 4), Share(3, 4)) == pytest.approx(17 / 70)
    million = Units(10**6, 10**6)
    assert not million.rose(Share(100_000, 10**6), Share(120_000, 10**6))
    assert million.rose(Share(0, 10**6), Share(50_000, 10**6))


def test_the_example_in_the_manual_runs():
    manual = (Path(__file__).parents[3] / "docs/reference/drift.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    names = {}
    exec(example, names)
    assert ",95" in str(names["finding"])


def test_one_large_document_does_not_speak_for_documents_that_differ_in_kind():
    def listing(kind, size, count=8):
        return f"<list>{f'<entry><{kind}>1</{kind}><size>{size}.5</size></entry>' * count}</list>"

    varied = tree(*(listing("abc"[n % 3], n + 1) for n in range(12)))
    alike = tree(*(listing("a", n + 1) for n in range(12)))
    batch = tree(listing("a", 9000, 50))
    assert found(varied, batch) == []
    assert found(alike, batch) == [("magnitude", "/list/entry/size")]
