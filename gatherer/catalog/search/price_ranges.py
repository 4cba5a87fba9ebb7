"""Divides prices into a few ranges with round bounds and similar counts. All are in millionths."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, pairwise
from math import gcd

from gatherer.store.product_counts import bucket_end

_RANGES = 5
_NO_CUT = -1
_UNIT = 10**6
_CENT = 10**4
_STEPS: list[int] = [digit * 10**power for power in range(18, -1, -1) for digit in (5, 2, 1)]


def price_ranges(counts: Mapping[int, int], step: int = _UNIT) -> list[tuple[int, int]]:
    """The lowest and highest price of each range, given how often each price occurs.

    Both bounds are inclusive, as the price filters are, so a range ends just below the next:
    10 to 19.99, then 20 to 49.99. Each price is in one range, and no range is empty.
    For counts from `sharpened`, `step` is a power of ten that divides every real price.
    """
    prices = sorted(counts)
    if not prices:
        return []
    tick = min(_tick(prices), step)
    first, *middle, last = _bounds(_anchors(prices, counts), tick)
    # Two cuts in one gap between prices would make an empty range.
    cuts = {bisect_left(prices, cut): cut for cut in sorted(set(middle) - {_NO_CUT})}
    return [(start, end - tick) for start, end in pairwise([first, *cuts.values(), last])]


def sharpened(
    buckets: Mapping[int, int], step: int, look_up: Callable[[int, int], Mapping[int, int]]
) -> dict[int, int]:
    """Counts that give the same `price_ranges` as all the prices would, from those of buckets.

    Bounds are round, so most are the same wherever in its bucket a price lies. For any other
    bucket, `look_up` gives the counts of the prices between its two ends.
    """
    counts, ends = dict(buckets), {low: bucket_end(low) for low in buckets}
    while prices := sorted(counts):
        tick, lows = min(_tick(prices), step), _anchors(prices, counts)
        highs = [[ends.get(price, price) for price in some] for some in lows]
        bounds = zip(lows, _bounds(lows, tick), _bounds(highs, tick), strict=True)
        unsure = {p for some, a, b in bounds if a != b or a == _NO_CUT for p in some if p in ends}
        if not unsure:
            break
        for low in unsure:
            del counts[low]
            counts.update(look_up(low, ends.pop(low)))
    return counts


def _anchors(prices: list[int], counts: Mapping[int, int]) -> list[list[int]]:
    """The prices that decide each bound: the lowest, three around each quantile, the highest."""
    ends = list(accumulate(map(counts.__getitem__, prices)))

    def quantile(part: float) -> int:
        return prices[bisect_left(ends, ends[-1] * part / _RANGES)]

    around = [[quantile(part + more) for more in (-0.5, 0.5, 0)] for part in range(1, _RANGES)]
    return [prices[:1], *around, prices[-1:]]


def _bounds(anchors: Sequence[Sequence[int]], tick: int) -> list[int]:
    """A round amount below all prices, one near each quantile, and one above all."""
    (low,), *around, (high,) = anchors
    cuts = (_roundest(*span) if span[0] < span[1] else _NO_CUT for span in around)
    return [_roundest(low // 2, low, low), *cuts, _roundest(high, max(high * 2, tick), high)]


def _roundest(above: int, up_to: int, near: int) -> int:
    """The roundest number in a span; of several, the nearest to one."""
    for step in _STEPS:
        first, last = above // step + 1, up_to // step
        if first <= last:
            return min(max((near + step // 2) // step, first), last) * step
    return up_to


def _tick(prices: list[int]) -> int:
    """A step that no price falls between: a cent, unless prices are finer, or whole and large."""
    tick = _UNIT if prices[0] >= 100 * _UNIT else _CENT
    divisor = gcd(*prices)
    while divisor % tick:
        tick = min(tick // 10, _CENT)
    return tick
