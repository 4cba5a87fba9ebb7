"""The least and greatest of some values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from dtd.inference.summaries.counting import CannotReviseError, difference

_T = TypeVar("_T")


@dataclass(frozen=True)
class Range(Generic[_T]):
    """The ends are counted, so that it is known whether a removal takes the last of one."""

    count: int
    """How many values it covers."""
    least: _T
    greatest: _T
    at_least: int
    """How many of them are the least."""
    at_greatest: int


Order = Callable[[_T], Any]
"""A sort key that gives no two values the same place."""


def range_of(counts: dict[_T, int], order: Order[_T]) -> Range[_T] | None:
    if not counts:
        return None
    least, greatest = min(counts, key=order), max(counts, key=order)
    return Range(sum(counts.values()), least, greatest, counts[least], counts[greatest])


def merged(one: Range[_T] | None, other: Range[_T] | None, order: Order[_T]) -> Range[_T] | None:
    if one is None or other is None:
        return one or other
    least, at_least = one.least, one.at_least
    if other.least == least:
        at_least += other.at_least
    elif order(other.least) < order(least):
        least, at_least = other.least, other.at_least
    greatest, at_greatest = one.greatest, one.at_greatest
    if other.greatest == greatest:
        at_greatest += other.at_greatest
    elif order(other.greatest) > order(greatest):
        greatest, at_greatest = other.greatest, other.at_greatest
    return Range(one.count + other.count, least, greatest, at_least, at_greatest)


def revised(
    whole: Range[_T] | None, removed: Range[_T] | None, added: Range[_T] | None, order: Order[_T]
) -> Range[_T] | None:
    if removed == whole:
        return added
    both = merged(whole, added, order)
    if removed is None:
        return both
    if both is None:
        raise CannotReviseError
    at_least = both.at_least - (removed.at_least if removed.least == both.least else 0)
    at_greatest = both.at_greatest
    at_greatest -= removed.at_greatest if removed.greatest == both.greatest else 0
    if at_least <= 0 or at_greatest <= 0:
        raise CannotReviseError
    count = difference(both.count, removed.count)
    return Range(count, both.least, both.greatest, at_least, at_greatest)
