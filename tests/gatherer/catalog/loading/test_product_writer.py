"""Batches that are joined into one transaction give what they give one by one."""

import random

import pytest
from sqlalchemy import select

from gatherer.catalog.loading import batches, transactions
from gatherer.store.tables import core
from gatherer.store.text_index import vocabulary
from gatherer.store.text_index.vocabulary import words
from tests.shops import feed, item


def shuffled_feed(seed):
    """It has repeats, twins, records that disagree on a price, and some with no title."""
    draw, things = random.Random(seed), ["Steel kettle", "Iron pan", "Tea cosy", "Oak board"]
    items = [item(f"K{n}", f"{things[n % 4]} {'abcdefg'[n % 7] * 3}") for n in range(24)]
    for each in draw.sample(items, 8):
        items.append(each | draw.choice([{}, {"price": "11.00 EUR"}, {"title": "Jug"}]))
    items.append(item("K99", ""))
    draw.shuffle(items)
    return feed(*items)


@pytest.mark.parametrize(("offers", "characters"), [(9, 10**6), (1000, 1500)])
def test_joining_changes_nothing_that_is_stored(shops, monkeypatch, offers, characters):
    def loaded(name):
        run, c = shops.gather(shuffled_feed(1), name), core.versions.c
        own = select(c.xml).filter_by(site_id=shops.site(name).id).order_by(c.title, c.shop_id)
        known = shops.database.scalars(select(words.c.word).order_by(words.c.word))
        return run.tally, shops.database.scalars(own), known

    monkeypatch.setattr(batches, "_MAX_BATCH_OFFERS", 3)
    monkeypatch.setattr(transactions, "_MAX_JOINED_OFFERS", offers)
    monkeypatch.setattr(transactions, "_MAX_JOINED_CHARACTERS", characters)
    joined = loaded("joined")
    monkeypatch.setattr(transactions, "_MAX_JOINED_OFFERS", 1)
    assert loaded("single") == joined
    assert joined[0].added > 24 and joined[0].set_aside > 1
    assert {"kettle", "jug", "ggg"} <= set(joined[2])


def test_words_that_are_saved_along_the_way_are_all_kept(shops, monkeypatch):
    monkeypatch.setattr(batches, "_MAX_BATCH_OFFERS", 1)
    monkeypatch.setattr(transactions, "_MAX_JOINED_OFFERS", 1)
    monkeypatch.setattr(vocabulary, "_MAX_PENDING", 1)
    shops.gather(feed(item("K1", "Steel kettle"), item("K2", "Steel pan"), item("K3", "Jug")))
    assert {"steel", "kettle", "pan", "jug"} <= set(shops.database.scalars(select(words.c.word)))
