"""Numbers rows in document order, so that adding or moving one leaves the others as they are."""

from bisect import bisect_left
from collections.abc import Sequence

_STEP = 1 << 20


def renumbered(old: Sequence[int | None]) -> list[int]:
    """Rising numbers, as many as can be of them the `old` ones."""
    numbers: list[int] = []
    for at in _longest_rise(old):
        high, missing = old[at] or 0, at - len(numbers)
        low = numbers[-1] if numbers else high - (missing + 1) * _STEP
        if high - low > missing:  # Otherwise this row gives way, to make room.
            step = (high - low) // (missing + 1)
            numbers += [*range(low + step, low + step * missing + 1, step), high]
    last = numbers[-1] if numbers else 0
    return numbers + [last + _STEP * n for n in range(1, len(old) - len(numbers) + 1)]


def _longest_rise(numbers: Sequence[int | None]) -> list[int]:
    """The places of a longest increasing subsequence."""
    tips: list[int] = []
    places: list[int] = []
    previous = [-1] * len(numbers)
    for at, number in enumerate(numbers):
        if number is not None:
            length = bisect_left(tips, number)
            previous[at] = places[length - 1] if length else -1
            tips[length : length + 1], places[length : length + 1] = [number], [at]
    rise = []
    at = places[-1] if places else -1
    while at >= 0:
        rise.append(at)
        at = previous[at]
    return rise[::-1]
