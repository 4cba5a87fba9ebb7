"""A linear ranker: a softmax over a page's candidates for one field, and "none of these".

The weights are in `data/rankers/`. `scripts/train_page_ranker.py` learns them.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from mapper.values.data_files import load_data

Features = Mapping[str, float]
"""A candidate's signals by name. True counts as 1, and a name with no weight counts for nothing."""

NO_CANDIDATE: Features = {"none": 1}
"""The features of "none of these", unless the page has signals for it."""


@dataclass(frozen=True)
class Ranking:
    """The scores of a page's candidates, in the order in which they were given."""

    scores: list[float]
    probabilities: list[float]
    """For each candidate, that its value is right. "None of these" has what is left of 1."""
    best: int | None
    """The highest scored candidate of the likeliest value. None if "none of these" is likelier."""
    margin: float
    """How much likelier the best answer is than the next, either of which may be "none"."""


@dataclass(frozen=True)
class Ranker:
    weights: Features

    def score(self, features: Features) -> float:
        return sum(self.weights.get(name, 0) * value for name, value in features.items() if value)

    def rank(
        self,
        candidates: Sequence[Features],
        values: Sequence[Hashable] | None = None,
        none: Features = NO_CANDIDATE,
    ) -> Ranking:
        """Rank the candidates. Those with equal `values` add up their probabilities."""
        *scores, none_score = map(self.score, (*candidates, none))
        *shares, none_share = softmax([*scores, none_score])
        keys = range(len(scores)) if values is None else values
        totals: defaultdict[Hashable, float] = defaultdict(float)
        for key, share in zip(keys, shares, strict=True):
            totals[key] += share
        probabilities = [totals[key] for key in keys]
        first, second, *_ = sorted([*totals.values(), none_share, 0], reverse=True)
        is_found = first > none_share
        best = max(range(len(scores)), key=lambda at: (probabilities[at], scores[at]), default=None)
        return Ranking(scores, probabilities, best if is_found else None, first - second)


def softmax(scores: Sequence[float]) -> list[float]:
    highest = max(scores)
    powers = [math.exp(score - highest) for score in scores]
    total = sum(powers)
    return [power / total for power in powers]


@cache
def load_ranker(name: str) -> Ranker:
    """The ranker with the learned weights of `data/rankers/NAME.toml`."""
    features = load_data("mapper.shops", f"rankers/{name}")
    return Ranker({feature: each["weight"] for feature, each in features.items()})
