from collections import defaultdict

from gatherer.admin.catalog import answer_doubt, join_groups, split_group
from gatherer.admin.runs import queue_run
from gatherer.catalog.groups.matching import joining
from gatherer.catalog.groups.misused_gtins import misused_gtins
from gatherer.catalog.groups.review import count_doubtful_pairs, doubtful_pairs
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.run.queue import Task
from tests.shops import feed, gtin, item


def groups(shops):
    members = defaultdict(list)
    for row in shops.products():
        members[row["group"]].append(row["id"])
    return sorted(" ".join(sorted(ids)) for ids in members.values() if len(ids) > 1)


def key_of(shops, product_id):
    return next(int(row["key"]) for row in shops.products() if row["id"] == product_id)


def test_gtin_then_brand_and_mpn_then_text(shops):
    shops.gather(
        feed(
            item("a1", "Steel kettle", gtin=gtin(1), brand="Fjellby"),
            item("a2", "Desk lamp", brand="Lumo", mpn="LD-420"),
            item("a3", "Orbex turntable TX-350H with belt drive"),
            item("a4", "Fjellby insulated bottle 750 ml"),
            item("a5", "Garden hose"),
        ),
        name="a",
    )
    shops.gather(
        feed(
            item("b1", "Fjellby Wasserkocher", gtin="0" + gtin(1)),
            item("b2", "Schreibtischlampe", brand="LUMO", mpn="ld420"),
            item("b3", "Orbex TX350H Stereo Turntable"),
            item("b4", "Fjellby Insulated Bottle, 0.75 l"),
            item("b5", "Wool scarf"),
        ),
        name="b",
    )
    assert groups(shops) == ["a1 b1", "a2 b2", "a3 b3", "a4 b4"]


def test_near_twins_stay_apart(shops):
    pairs = [
        ("Orbex 40 inch television KDL-40V4100", "Orbex television KDL-46V4100"),
        ("Fjellby insulated bottle 500 ml", "Fjellby insulated bottle 750 ml"),
        ("Voltix alkaline batteries, 4 pack", "Voltix alkaline batteries, 12 pack"),
        ("Snapix ZX-900 camera", "Leather case for Snapix ZX-900 camera"),
        ("Tallgrove oak dining chair", "Tallgrove oak dining table"),
        ("Pearphone 15", "Pearphone 15 Pro Max"),
        ("Northlight enamel mug, red", "Northlight enamel mug, blue"),
        ("Ledgerly accounts suite 2024", "Ledgerly accounts suite 2025"),
    ]
    for name, titles in zip("ab", zip(*pairs, strict=True), strict=True):
        shops.gather(
            feed(*(item(f"{name}{n}", title) for n, title in enumerate(titles))), name=name
        )
    assert groups(shops) == []


def test_different_gtins_or_brands_overrule_equal_titles(shops):
    shops.gather(
        feed(item("a1", "Steel kettle", gtin=gtin(1)), item("a2", "Iron pan", brand="Kanto")),
        name="a",
    )
    shops.gather(
        feed(item("b1", "Steel kettle", gtin=gtin(2)), item("b2", "Iron pan", brand="Lumo")),
        name="b",
    )
    assert groups(shops) == []


def test_gtin_on_unlike_products_is_reported_and_groups_nothing(shops):
    shops.gather(
        feed(item("a1", "Steel kettle", gtin=gtin(1)), item("a2", "Garden hose", gtin=gtin(1))),
        name="a",
    )
    assert f"GTIN {gtin(1)} is shared by 2 unlike products" in misused_gtins(shops.database, "a")[0]
    shops.gather(feed(item("b1", "Wool scarf", gtin=gtin(1))), name="b")
    assert groups(shops) == []


def test_gtin_that_two_shops_put_on_unlike_products_groups_nothing(shops):
    pairs = [
        ("Black leather wallet", "Fridge freezer, black"),
        ("Garden hose", "Italian cookbook"),
        ("Kettle", "주전자"),
    ]
    for name, titles in zip("ab", zip(*pairs, strict=True), strict=True):
        shops.gather(
            feed(*(item(f"{name}{n}", t, gtin=gtin(n)) for n, t in enumerate(titles, 1))), name=name
        )
    assert groups(shops) == ["a3 b3"]
    assert len(misused_gtins(shops.database)) == 2


def test_split_and_join_outlast_later_runs(shops):
    def gather(price, names):
        for name in names:
            things = (
                item(f"{name}1", "Steel kettle", price, gtin=gtin(1)),
                item(f"{name}2", name * 9),
            )
            shops.gather(feed(*things), name=name)

    gather("1.00", "ab")
    split_group(shops.database, key_of(shops, "b1"))
    join_groups(shops.database, key_of(shops, "a2"), key_of(shops, "b2"))
    gather("2.00", "abc")
    assert groups(shops) == ["a1 c1", "a2 b2"]
    join_groups(shops.database, key_of(shops, "b1"), key_of(shops, "c1"))
    shops.settle("a")
    assert groups(shops) == ["a1 b1 c1", "a2 b2"]


def test_group_keeps_its_number_when_its_first_offer_goes(shops):
    for name in "abc":
        shops.gather(
            feed(item(name, "Steel kettle", gtin=gtin(1)), item(name * 2, name * 9)), name=name
        )
    number = shops.products()[0]["group"]
    shops.gather(feed(item("aa", "a" * 9)), name="a")
    assert {row["group"] for row in shops.products() if row["id"] in "bc"} == {number}


def test_grouped_search_gives_the_cheapest_matching_offer_once(shops):
    for name, price in (("a", "30.00 EUR"), ("b", "20.00 EUR"), ("c", None)):
        shops.gather(
            feed(item(name, "Steel kettle", price, gtin=gtin(1)), item(name * 2, name * 9)),
            name=name,
        )
    assert shops.found(one_per_group=True) == ["aa", "b", "bb", "cc"]
    assert shops.found("kettle", one_per_group=True, sites=("a", "c")) == ["a"]
    page = search(shops.database, Query("kettle", one_per_group=True))
    assert [offer.site for offer in page.offers[page.items[0].group]] == ["b", "a", "c"]


DOUBTFUL = [
    ("Fjellby Aurora kettle", "Fjellby Aurora cordless kettle"),
    ("Lumo Vega desk lamp", "Lumo Vega adjustable desk lamp"),
]


def gather_doubtful(shops, monkeypatch, names="ab"):
    """Shop `a` has the first title of each pair, and any other shop the second.

    No score is high enough to join them, so this holds however titles are scored.
    """
    monkeypatch.setattr(joining, "THRESHOLD", 9)
    for name in names:
        titles = [pair[name != "a"] for pair in DOUBTFUL]
        shops.gather(feed(*(item(f"{name}{n}", t) for n, t in enumerate(titles))), name=name)


def test_answer_holds_for_both_groups_and_is_never_asked_again(shops, monkeypatch):
    gather_doubtful(shops, monkeypatch, "abc")
    pairs = doubtful_pairs(shops.database, 10)
    assert [bool(pair.reason) for pair in pairs] == [True, True]
    for pair in pairs:
        same = pair.product.product.id == "a0"
        answer_doubt(shops.database, pair.product.key, pair.other.key, same=same)
    assert doubtful_pairs(shops.database, 10) == []
    gather_doubtful(shops, monkeypatch, "d")
    queue_run(shops.database, Task.REMOVE, shops.site("b"))
    shops.settle("a")
    assert groups(shops) == ["a0 c0 d0", "c1 d1"]
    assert count_doubtful_pairs(shops.database) == 0
