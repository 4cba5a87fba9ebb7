"""Arithmetic on counts, in forms that leave the loops to C where they can."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import TypeVar

_K = TypeVar("_K")


class CannotReviseError(Exception):
    """What is left after a removal cannot be told without reading the values again."""


def tally(keys: Iterable[_K], weights: Collection[int]) -> dict[_K, int]:
    """The sum of the weights of each key."""
    if sum(weights) == len(weights):
        return dict(Counter(keys))
    sums: dict[_K, int] = {}
    for key, weight in zip(keys, weights, strict=True):
        sums[key] = sums.get(key, 0) + weight
    return sums


def add_to(counts: dict[_K, int], more: Mapping[_K, int]) -> None:
    sums = {key: counts[key] + more[key] for key in counts.keys() & more.keys()}
    counts.update(more)
    counts.update(sums)


def take_from(counts: dict[_K, int], part: Mapping[_K, int]) -> None:
    for key, count in part.items():
        counts[key] = difference(counts.get(key, 0), count)
        if not counts[key]:
            del counts[key]


def difference(whole: int, part: int) -> int:
    if part > whole:
        raise CannotReviseError
    return whole - part
