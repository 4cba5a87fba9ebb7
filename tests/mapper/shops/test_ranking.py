"""The softmax over candidates, and the shipped weights."""

import pytest

from mapper.shops.ranking import Ranker, softmax
from mapper.values.data_files import load_data

RANKER = Ranker({"near": 2, "bold": 1, "hidden": -3, "none": 0.5})


def test_the_best_candidate_wins_and_none_keeps_a_share():
    ranking = RANKER.rank([{"bold": True}, {"near": True, "unknown": 9}])
    assert (ranking.best, ranking.scores) == (1, [1, 2])
    assert ranking.probabilities == pytest.approx([0.231, 0.629], abs=0.001)
    assert ranking.margin == pytest.approx(0.398, abs=0.001)


def test_candidates_with_one_value_outweigh_a_better_one():
    candidates = [{"near": 1}, {"bold": 1.5}, {"bold": 1.6}]
    assert RANKER.rank(candidates).best == 0
    assert RANKER.rank(candidates, ["9.99", "5.00", "5.00"]).best == 2


@pytest.mark.parametrize("candidates", [[], [{"hidden": True}]])
def test_weak_candidates_give_no_answer(candidates):
    assert RANKER.rank(candidates).best is None


def test_huge_scores_do_not_overflow():
    assert softmax([5000, 5000]) == [0.5, 0.5]


@pytest.mark.parametrize("name", ["price", "title", "product_page"])
def test_training_has_not_turned_a_strong_signal_around(name):
    weights = load_data("mapper.shops", f"rankers/{name}")
    strong = {signal: each for signal, each in weights.items() if abs(each["start"]) >= 1}
    assert [signal for signal, each in strong.items() if each["start"] * each["weight"] <= 0] == []
