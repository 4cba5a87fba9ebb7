"""Learning the weights that score two offers."""

from math import log

import pytest

from benchmarks.grouping import Labelled
from gatherer.catalog.groups.matching import differences
from gatherer.catalog.groups.matching.differences import Difference
from gatherer.catalog.groups.matching.items import GroupItem
from gatherer.catalog.groups.matching.scoring import signal_weights
from scripts.train_grouping import examples, train


def test_weights_are_the_log_odds_of_the_examples():
    plain, coded = {"bias": 1}, {"bias": 1, "code": 1}
    source = [(plain, True, 1), (plain, False, 4), (coded, True, 3), (coded, False, 1)]
    assert train([source]) == pytest.approx({"bias": log(1 / 4), "code": log(12)}, abs=0.02)


def test_wrong_pair_counts_less_if_one_of_its_offers_has_a_partner():
    lines = ("a: Lumo Aria arc lamp", "b: Lumo Aria lamp", "b: Lumo Aria lamp, new", "c: Lumo Aria")
    items = [GroupItem(n, ord(line[0]), line[3:]) for n, line in enumerate(lines)]
    found = sorted(each[1:] for each in examples(Labelled(items, {(0, 1)})))
    assert found == [(False, 0.1), (False, 1), (False, 1), (False, 1), (True, 1)]


def test_every_difference_has_a_weight():
    names = {each.name for each in vars(differences).values() if isinstance(each, Difference)}
    assert names
    assert names <= signal_weights().keys()
