"""The stored groups follow changes one at a time, and always equal a grouping from scratch."""

import random
from collections import defaultdict
from contextlib import suppress
from decimal import Decimal

import pytest
from sqlalchemy import func, select

from gatherer.admin.catalog import join_groups, split_group
from gatherer.admin.runs import queue_job
from gatherer.catalog import version_rows, versions
from gatherer.catalog.change_feed import changes_since
from gatherer.catalog.groups import index_state, indexing, linking, regrouping
from gatherer.catalog.groups.matching import blocking
from gatherer.catalog.groups.matching.items import GroupItem
from gatherer.catalog.groups.matching.matcher import Matcher, match_all
from gatherer.catalog.groups.misused_gtins import misused_gtins
from gatherer.catalog.loading.identities import product_keys
from gatherer.errors import InvalidError
from gatherer.run.queue import Task, open_jobs
from gatherer.store import history, runs
from gatherer.store.documents.fetches import document_id
from gatherer.store.tables import groups as tables
from gatherer.store.tables.core import products
from gatherer.worker.loop import wait_for
from gatherer.worker.scheduler import queue_indexing
from mapper.products.product import Product
from tests.shops import feed, gtin, item, lease_next_job

BRANDS = "Fjellby Lumo Orbex".split()
WORDS = "steel kettle lamp desk oak travel garden compact classic studio".split()


class Catalogue:
    """Publishes shops' products as a run does, but with no feed to read, which is far quicker."""

    def __init__(self, shops, names):
        self.database = shops.database
        self.sites = {name: shops.add(name).id for name in names}
        self.listed = {name: {} for name in names}
        self.items = {}

    def publish(self, name, offers):
        site, before = self.sites[name], self.listed[name]
        with self.database.writing() as connection:
            run = runs.start_run(connection, site, "gather", self.database.now())
            keys = product_keys(connection, site, before | offers)
            changed = [id for id in keys if before.get(id) != offers.get(id)]
            versions.close_versions(connection, run, [keys[id] for id in changed])
            document, new = document_id(connection, site, name), []
            for id in changed:
                self.items.pop(keys[id], None)
                if p := offers.get(id):
                    period = version_rows.make_period(None, p)
                    new.append(versions.NewVersion(keys[id], document, None, 1, [period]))
                    codes = p.brand and p.brand.lower(), p.mpn, p.gtin and p.gtin.zfill(14), None
                    price = int(p.price * 10**6), p.currency
                    self.items[keys[id]] = GroupItem(keys[id], site, p.title, *codes, *price)
            versions.write_versions(connection, site, run, new)
            history.publish(connection, site, run, len(offers))
        self.listed[name] = offers

    def regroup(self, killed_at_write=None):
        queue_job(self.database, Task.GROUP)
        lease, writes = lease_next_job(self.database), 0
        writing = lease.writing

        def writing_until_killed():
            nonlocal writes
            if (writes := writes + 1) == killed_at_write:
                raise SystemExit
            return writing()

        lease.writing = writing_until_killed
        with suppress(SystemExit):
            regrouping.regroup(lease)
        lease.finish()

    def numbers(self):
        rows = self.database.rows(select(products.c.id, products.c.group_id))
        return {key: group or key for key, group in rows if key in self.items}

    def groups(self):
        members = defaultdict(set)
        for key, number in self.numbers().items():
            members[number].add(key)
        return {frozenset(keys) for keys in members.values() if len(keys) > 1}

    def from_scratch(self):
        rows = self.database.rows(select(tables.group_overrides))
        pairs = ([row[1:3] for row in rows if row.together is kind] for kind in (True, False))
        return match_all(self.items.values(), *pairs)

    def count(self, table):
        return self.database.scalar(select(func.count()).select_from(table))


def offer(title, price=10, **more):
    return Product(title=title, price=Decimal(price), currency="EUR", **more)


def random_offer(rng):
    """One of a few products, as some shop might describe it."""
    number = rng.randrange(12)
    own = random.Random(number)
    if rng.random() < 0.3:  # Some have one title everywhere, and nothing like them.
        return offer(rng.choice("wxyz") * 9, rng.choice([10, 10, 10, 20, 29, 40, 0]))
    brand, words = own.choice(BRANDS), own.sample(WORDS, 3)
    words = rng.sample(words, rng.choice([2, 3, 3])) + rng.sample(WORDS, rng.choice([0, 0, 1]))
    code = f"TX{4000 + number}" if number % 2 and rng.random() < 0.7 else None
    return offer(
        " ".join([brand, *words, code or ""]).strip(),
        rng.choice([10, 10, 11, 14, 90]),
        brand=rng.choice([None, brand]),
        mpn=rng.choice([None, None, code]),
        gtin=rng.choice([None] * 9 + [gtin(number)] * 3 + [gtin(0)]),
    )


@pytest.fixture
def small_limits(monkeypatch):
    """Keys cross their limits, and work spans batches, with only a few offers."""
    monkeypatch.setattr(blocking, "_WORD_STEPS", (3, 7, 14))
    monkeypatch.setattr(blocking, "_OTHER_STEPS", (4,))
    monkeypatch.setattr(indexing, "_OFFERS_AT_ONCE", 9)
    monkeypatch.setattr(linking, "_SEARCHED_AT_ONCE", 8)
    monkeypatch.setattr(linking, "_SCORED_AT_ONCE", 5)
    monkeypatch.setattr(linking, "_MAX_CACHED", 30)
    monkeypatch.setattr(regrouping, "_SETS_AT_ONCE", 4)


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(n, marks=pytest.mark.long) for n in range(2, 21))]
)
def test_any_changes_give_the_groups_of_a_grouping_from_scratch(shops, seed):
    rng, catalogue, largest = random.Random(seed), Catalogue(shops, "abcde"), 0
    for name in "ab":
        catalogue.publish(name, {"kept": offer(name * 9)})
    for _ in range(20):
        name, kept = rng.choice("abcde"), rng.choice([0, 0.6, 1, 1])
        offers = {
            k: v for k, v in catalogue.listed[name].items() if k == "kept" or rng.random() < kept
        }
        offers |= {str(rng.randrange(15)): random_offer(rng) for _ in range(rng.choice([0, 1, 14]))}
        catalogue.publish(name, offers)
        if rng.random() < 0.3:
            with suppress(InvalidError):
                one, other = rng.sample(sorted(catalogue.items), 2)
                if rng.random() < 0.5:
                    split_group(shops.database, one)
                else:
                    join_groups(shops.database, one, other)
        if rng.random() < 0.3:
            catalogue.regroup(killed_at_write=rng.randrange(1, 12))
            continue
        catalogue.regroup()
        expected, numbers = catalogue.from_scratch(), catalogue.numbers()
        assert catalogue.groups() == set(map(frozenset, expected.groups))
        assert all(numbers.get(number, number) == number for number in numbers.values())
        overrides = shops.database.rows(select(tables.group_overrides))
        answered = [{numbers.get(key) for key in row[1:3]} for row in overrides]
        asked = [d[:2] for d in expected.doubts if {numbers[key] for key in d[:2]} not in answered]
        stored = shops.database.rows(select(tables.doubts))
        assert {row[:2] for row in stored} == {tuple(sorted(pair)) for pair in asked}
        largest = max(largest, len(expected.groups))
    assert largest >= 3


@pytest.fixture
def kettles(shops):
    """Three shops that each sell a kettle, and a thing of their own."""
    catalogue = Catalogue(shops, "abc")
    for name in "abc":
        catalogue.publish(name, {"k": offer("Orbex kettle TX4000"), "own": offer(name * 9)})
    catalogue.regroup()
    return catalogue


def test_only_what_changed_is_matched_and_reported(kettles, monkeypatch):
    cursor, seen = changes_since(kettles.database, None, 100).cursor, set()
    keys = Matcher.keys
    monkeypatch.setattr(Matcher, "keys", lambda self, d: seen.add(d.title) or keys(self, d))
    kettles.publish("b", kettles.listed["b"] | {"new": offer("c" * 9)})
    kettles.publish("a", kettles.listed["a"] | {"new": offer("Garden hose")})
    kettles.regroup()
    assert seen == {"Garden hose"}
    changed = changes_since(kettles.database, cursor, 100).items
    assert sorted(each.product.title for each, _ in changed) == ["Garden hose", "c" * 9, "c" * 9]


def test_product_that_comes_back_as_another_takes_its_number_with_it(kettles):
    [group], first = kettles.groups(), min(kettles.items)
    kettles.publish("a", {})
    kettles.regroup()
    assert {kettles.numbers()[key] for key in group - {first}} == {first}
    kettles.publish("a", {"k": offer("Wool scarf")})
    kettles.regroup()
    assert kettles.groups() == {group - {first}}


def test_product_that_comes_back_does_not_bring_the_number_of_another(kettles):
    kettles.publish("b", {})
    kettles.publish("c", {"own": offer("c" * 9)})
    kettles.regroup()
    kettles.publish("b", {"k": offer("c" * 9)})
    kettles.regroup()
    assert list(map(len, kettles.groups())) == [2]


def test_removal_is_noticed_though_its_history_was_pruned_first(kettles):
    kettles.publish("b", {})
    kettles.publish("c", {"own": offer("c" * 9)})
    queue_job(kettles.database, Task.PRUNE)
    assert versions.prune_versions(lease_next_job(kettles.database), oldest=10**6) == 3
    kettles.regroup()
    assert kettles.groups() == set()
    assert kettles.count(tables.indexed_offers) == 3


def test_index_of_another_release_is_rebuilt_by_itself_with_the_same_numbers(kettles, monkeypatch):
    numbers = kettles.numbers()
    queue_indexing(kettles.database)
    assert not open_jobs(kettles.database)
    monkeypatch.setattr(index_state, "KEYS_VERSION", 0)
    kettles.database.write(tables.descriptions.update().values(title="as it was parsed then"))
    queue_indexing(kettles.database)
    regrouping.regroup(lease_next_job(kettles.database))
    assert kettles.numbers() == numbers
    assert "Orbex kettle TX4000" in kettles.database.scalars(select(tables.descriptions.c.title))


def test_one_shop_has_an_index_only_of_shared_gtins(shops):
    catalogue = Catalogue(shops, "ab")
    twins = {id: offer("Steel kettle", gtin=gtin(1)) for id in "12"}
    catalogue.publish("a", twins | {"3": offer("Orbex lamp TX4000", gtin=gtin(2))})
    catalogue.regroup()
    assert (len(catalogue.groups()), catalogue.count(tables.indexed_offers)) == (1, 2)
    for offers, groups in (({"1": offer("Orbex lamp TX4000")}, 2), ({}, 1)) * 2:
        catalogue.publish("b", offers)
        catalogue.regroup()
        assert len(catalogue.groups()) == groups
    catalogue.regroup()
    assert catalogue.count(tables.indexed_offers) == 2


@pytest.mark.usefixtures("small_limits")
def test_placeholder_gtin_is_reported_for_as_long_as_it_is_used(shops):
    catalogue = Catalogue(shops, "a")
    catalogue.publish("a", {word: offer(word, gtin=gtin(1)) for word in WORDS})
    catalogue.regroup()
    assert f"GTIN {gtin(1)} is shared by 10 unlike" in misused_gtins(shops.database)[0]
    catalogue.publish("a", {word: offer(word) for word in WORDS})
    catalogue.regroup()
    assert misused_gtins(shops.database) == []


def test_price_change_starts_no_grouping(shops):
    shops.gather(feed(item("a1", "Steel kettle", "10.00 EUR")))
    shops.server.pages["/shop"] = feed(item("a1", "Steel kettle", "13.00 EUR"))
    wait_for(shops.database, queue_job(shops.database, Task.GATHER, shops.site()))
    assert shops.prices() == {"a1": "13.00"}
    assert not open_jobs(shops.database)
