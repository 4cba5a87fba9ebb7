"""Scores a comparison, as the log-odds that two offers are one product.

The score is a weighted sum of signals. `scripts/train_grouping.py` learns the weights.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from math import exp, sqrt

from gatherer.catalog.groups.matching.amounts import MEASURE
from gatherer.catalog.groups.matching.comparison import Comparison
from gatherer.catalog.groups.matching.lexicon import look_up
from mapper.values.data_files import load_data

THRESHOLD = -1.0
"""The score at which two offers are joined. It is below even odds, as the weights are learned on
hard cases, and a rival or a conflict can still keep the two apart."""
MIN_LINK = -1.7
"""The lowest score that is worth an admin's look."""
_IN_DOUBT = THRESHOLD - 0.1

# Words' weights are whole numbers, which add up alike in any order.
_COMMON = 40
WORD_WEIGHTS = (100, 85, 65, _COMMON)
"""By frequency class, from the rarest."""
_ATTRIBUTE_WEIGHTS = {"colour": 30, "size": 30, "packaging": 15, "platform": 40}
_AMOUNT_WEIGHT, _CODE_WEIGHT, _DEFAULT_PLATFORM_WEIGHT = 35, 25, 10
_SPECIFIC = 120
"""The weight, beyond that of common words, that shared words need to identify a product."""
_LONG = 400
"""The weight of shared words beyond which more of them say nothing more."""

Signals = dict[str, float]


@cache
def signal_weights() -> Signals:
    return load_data("gatherer.catalog.groups.matching", "weights")


def text_signals(comparison: Comparison, weight: Callable[[str], int]) -> Signals:
    """`weight` gives a word's weight, which is greater for a rarer one."""
    shared = list(map(weight, comparison.shared))
    own, theirs = sum(map(weight, comparison.own)), sum(map(weight, comparison.theirs))
    rarity = sum([each - _COMMON for each in shared if each > _COMMON])
    return _signals(comparison, sum(shared), own, theirs, rarity)


def _signals(comparison: Comparison, shared: int, own: int, theirs: int, rarity: int) -> Signals:
    """The stronger a shared code is, the less the words count."""
    code, words = comparison.code_strength, 1 - comparison.code_strength
    cosine = shared and shared / sqrt((shared + own) * (shared + theirs))
    signals = {
        "bias": 1,
        "code": code,
        "cosine_beside_code": code * cosine,
        "cosine": words * cosine,
        "containment": shared and words * shared / (shared + min(own, theirs)),
        "rarity": words * (min(1, rarity / _SPECIFIC) if own or theirs else 1),
        "length": words * min(1, shared / _LONG),
        "short_code": words * comparison.shares_short_code,
    }
    for each in comparison.differences:
        signals[each.name] = 1
    return signals


def price_signals(gap: float) -> Signals:
    """`gap` is in price bands. Prices within a fifth speak for a pair, twofold ones against."""
    return {"price_gap": max(1, gap) - 2}


def weigh(signals: Signals) -> float:
    weights = signal_weights()
    return round(sum([weights[name] * value for name, value in signals.items()]), 4)


def score(comparison: Comparison, weight: Callable[[str], int]) -> float:
    found = weigh(text_signals(comparison, weight))
    return min(found, _IN_DOUBT) if comparison.is_decided else found


def best_score(comparison: Comparison) -> float:
    """About the most that `score` can give, however rare the words are."""
    own, theirs = (_COMMON * len(words) for words in (comparison.own, comparison.theirs))
    return weigh(_signals(comparison, 2 * _COMMON * len(comparison.shared), own, theirs, _SPECIFIC))


def probability(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))


@lru_cache(maxsize=100_000)
def fixed_weight(word: str) -> int | None:
    """The weight of a word that shops give or leave out as they please."""
    if word[0] == MEASURE:
        return _AMOUNT_WEIGHT
    if len(word) > 4 and word.isascii() and not word.isalpha():
        return _CODE_WEIGHT
    if word == "windows":
        return _DEFAULT_PLATFORM_WEIGHT
    return _ATTRIBUTE_WEIGHTS.get(term.kind) if (term := look_up(word)) else None
