"""Description length: the bits that a model costs, and the bits that its choices cost."""

import os
from collections.abc import Collection, Sequence
from math import lgamma, log


def _e(k, d):
    return float(os.environ.get(k, d))


# What writing a model costs, beyond naming each child once. The docs say how these were set.
MARK = _e("MARK", 1.5)
"""A `?` or a `+`."""
STEP = _e("STEP", 2.0)
"""Each further part of a sequence, which fixes an order."""
ALTERNATIVE = _e("ALT", 1.5)
"""Each further part of a choice."""
GROUP = _e("GROUP", 2.0)
"""An optional or repeated sequence, or a choice."""
SECOND_NAME = _e("SECOND", 8.0)
"""Writing a name again."""
CHOICE = _e("CHOICE", 2)
NESTING = _e("NEST", 0)
FREE_ORDER = _e("FREE", 0.0)
UNSEEN_DISORDER = _e("UNSEEN", 0.0)
TWICE = _e("TWICE", 20)

_PRIOR = _e("PRIOR", 1.0)
_MOST_WEIGHT = _e("CAP", 120)
_POW = _e("POW", 0.7)


def decisions(counts: Collection[float]) -> float:
    """The bits for a series of choices whose odds are learned on the way (a Dirichlet code)."""
    prior = _PRIOR * len(counts)
    nats = lgamma(sum(counts) + prior) - lgamma(prior)
    nats -= sum(lgamma(count + _PRIOR) - lgamma(_PRIOR) for count in counts)
    return nats / log(2)


def weights(counts: Sequence[int]) -> list[float]:
    """What sequences seen so many times are worth as evidence.

    Real documents copy each other, so a repeat is worth less than a first sighting, and no
    amount of data buys a long model for a slight gain.
    """
    damped = [float(count**_POW) for count in counts]
    scale = min(1.0, _MOST_WEIGHT / sum(damped))
    return [weight * scale for weight in damped]


def optional_group(names: int) -> float:
    return GROUP + _e("WIDE", 0) * log(names, 2)
