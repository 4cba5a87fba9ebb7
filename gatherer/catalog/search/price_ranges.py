"""Divides prices into a few ranges with round bounds and similar counts. All are in millionths."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import accumulate, pairwise

_RANGES = 5
_UNIT = 10**6
_CENT = 10**4
_STEPS: list[int] = [digit * 10**power for power in range(18, -1, -1) for digit in (5, 2, 1)]


def price_ranges(counts: Mapping[int, int]) -> list[tuple[int, int]]:
    """The lowest and highest price of each range, given how often each price occurs.

    Both bounds are inclusive, as the price filters are, so a range ends just below the next:
    10 to 19.99, then 20 to 49.99. Each price is in one range, and no range is empty.
    """
    prices = sorted(counts)
    if not prices:
        return []
    tick = _tick(prices)
    low, high = prices[0], prices[-1]
    first = _roundest(low // 2, low, low)
    last = _roundest(high, max(high * 2, tick), high)
    cuts = sorted(set(_cuts(prices, counts)))
    # Two cuts in one gap between prices would make an empty range.
    cuts = list({bisect_left(prices, cut): cut for cut in cuts}.values())
    return [(start, end - tick) for start, end in pairwise([first, *cuts, last])]


def _cuts(prices: list[int], counts: Mapping[int, int]) -> Iterator[int]:
    """A round amount near each quantile."""
    ends = list(accumulate(counts[price] for price in prices))

    def quantile(part: float) -> int:
        return prices[bisect_left(ends, ends[-1] * part / _RANGES)]

    for part in range(1, _RANGES):
        above, up_to = quantile(part - 0.5), quantile(part + 0.5)
        if above < up_to:
            yield _roundest(above, up_to, quantile(part))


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
    while any(price % tick for price in prices):
        tick = min(tick // 10, _CENT)
    return tick
