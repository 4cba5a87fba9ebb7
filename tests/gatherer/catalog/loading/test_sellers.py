"""In a network's or marketplace's feed, each seller counts as a shop."""

import pytest

from gatherer.catalog.groups.matching.items import GroupItem
from gatherer.catalog.groups.matching.matcher import match_all
from gatherer.catalog.loading import batches, transactions
from gatherer.catalog.offers import price_history
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.store.run_reports import RunTally
from mapper.products.mapping import Rule
from tests.shops import KITCHEN, feed, gtin, item

NOBODY = Rule("nothing")


def offer(seller, price, id="K1", title="Fjellby steel kettle", **more):
    return item(id, title, f"{price} EUR", who=seller, **more)


def start(shops, *items, seller="who", **options):
    """Gather with a mapping that does not depend on what the matcher makes of sellers."""
    shops.add(**options)
    shops.gather(feed(*(each | {"who": None} for each in KITCHEN)))
    shops.edit(seller=seller, url="url", gtin="gtin")
    shops.settle()
    return shops.gather(feed(*KITCHEN[1:], *items))


def listed(shops, *names, id="K1"):
    rows = (row for row in shops.products() if row["id"] == id)
    return {row["seller"]: tuple(row[name] for name in names) for row in rows}


@pytest.mark.parametrize("batch", [1, 2000])
def test_one_id_under_several_sellers_is_several_offers_that_keep_their_keys(
    shops, monkeypatch, batch
):
    monkeypatch.setattr(batches, "_MAX_BATCH_OFFERS", batch)
    monkeypatch.setattr(transactions, "_MAX_JOINED_OFFERS", batch)
    run = start(shops, offer("Ash", "30.00"), offer("Birch", "31.00"), offer(None, "32.00"))
    assert (run.report.questions, run.tally.set_aside) == ([], 0)
    assert listed(shops, "price") == {"Ash": ("30.00",), "Birch": ("31.00",), None: ("32.00",)}
    keys = listed(shops, "key")
    run = shops.gather(feed(offer("Cedar", "5.00"), offer("Birch", "29.00"), *KITCHEN[1:]))
    assert run.tally == RunTally(added=1, changed=1, removed=2, unchanged=3)
    back = offer(None, "33.00"), offer("Birch", "29.00"), offer("Ash", "28.00")
    shops.gather(feed(*back, *KITCHEN[1:]))
    assert listed(shops, "key") == keys


def test_one_seller_at_two_prices_is_still_a_question(shops):
    run = start(shops, offer("Ash", "30.00"), offer("Birch", "31.00"), offer("BIRCH", "35.00"))
    assert listed(shops, "price") == {"Ash": ("30.00",), "Birch": (None,)}
    assert [question.key for question in run.report.questions] == ["duplicates"]


@pytest.mark.parametrize("id", ["K1", None])
def test_stored_products_keep_their_keys_and_history_when_they_gain_a_seller(shops, id):
    offers = [
        offer(seller, price, id, url=f"https://shop.test/{seller if id else 'kettle'}")
        for seller, price in [("Ash", "30.00"), ("Birch", "31.00"), ("Cedar", "32.00")]
    ]
    start(shops, *offers, seller=NOBODY)
    keys = {row["key"]: row["price"] for row in shops.products()}
    shops.edit(seller="who")
    assert shops.settle().tally == RunTally(changed=3, unchanged=3)
    assert {row["key"]: row["price"] for row in shops.products()} == keys
    run = shops.gather(feed(*KITCHEN[1:], offers[2], offers[1] | {"price": "27.00 EUR"}, offers[0]))
    assert (run.tally, run.report.warnings) == (RunTally(changed=1, unchanged=5), [])
    (key,) = listed(shops, "key", id=id)["Birch"]
    history = price_history(shops.database, int(key))
    assert [str(state.price) for state in history] == ["31.00", "27.00"]


def test_a_change_reaches_only_its_own_seller(shops):
    mugs = offer("Ash", "8.00", "M1", "Mug"), offer("Ash", "30.00"), offer("Birch", "31.00")
    start(shops, *mugs, changes_only=True)
    unnamed = offer(None, "7.00", "M1", None), offer(None, "1.00", title=None)
    shops.gather(feed(offer("Birch", "29.00", title=None), *unnamed))
    assert listed(shops, "price") == {"Ash": ("30.00",), "Birch": ("29.00",)}
    assert listed(shops, "price", id="M1") == {"Ash": ("7.00",)}


def test_sellers_in_one_site_are_grouped_filtered_and_counted(shops):
    start(
        shops,
        offer("Ash", "30.00", "A1", "Fjellby steel kettle 1.7 l", gtin=gtin(1)),
        offer("Birch", "31.00", "B1", "Kettle, steel, by Fjellby", gtin=gtin(1)),
        offer("Birch", "90.00", "B2", "Lumo arc floor lamp AX-200 black"),
        offer("Cédar", "95.00", "C2", "Lumo AX-200 arc floor lamp, black"),
    )
    groups = {row["id"]: row["group"] for row in shops.products()}
    assert groups["A1"] == groups["B1"] != groups["B2"] == groups["C2"]
    assert shops.found(sellers=("cedar", "ASH")) == ["A1", "C2"]
    assert shops.found("lamp", sellers=("Birch",)) == ["B2"]
    page = search(shops.database, Query(sellers=("Ash",)), facets=["seller"])
    assert page.facets == {"seller": [("Birch", 2), ("Ash", 1), ("Cédar", 1)]}


def test_titles_pair_offers_of_different_sellers_only():
    def lamp(key, seller):
        return GroupItem(key, 1, "Lumo arc lamp AX-200", None, None, None, None, 90, "EUR", seller)

    assert match_all([lamp(1, "ash"), lamp(2, "ash")]).groups == []
    assert match_all([lamp(1, "ash"), lamp(2, "birch"), lamp(3, "cedar")]).groups == [[1, 2, 3]]
