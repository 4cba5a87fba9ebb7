import random
from collections import Counter
from decimal import Decimal

import pytest

from gatherer.catalog.search.price_ranges import price_ranges


def ranges(prices):
    counts = Counter(int(Decimal(price).scaleb(6)) for price in prices.split())
    bounds = (
        [Decimal(end).scaleb(-6).normalize() for end in pair] for pair in price_ranges(counts)
    )
    return " ".join(f"{low:f}-{high:f}" for low, high in bounds)


@pytest.mark.parametrize(
    ("prices", "expected"),
    [
        ("", ""),
        ("34.90", "20-49.99"),
        ("0 0", "0-0"),
        ("4.5 9.99 10 14.9 20 34.9 54 64 120 480", "4-9.99 10-19.99 20-49.99 50-99.99 100-499.99"),
        ("12000 19000 45000", "10000-14999 15000-19999 20000-49999"),
        ("1.459 1.499 1.629", "1-1.479 1.48-1.499 1.5-1.999"),
    ],
)
def test_bounds_are_round(prices, expected):
    assert ranges(prices) == expected


def test_each_price_is_in_one_range_and_no_range_is_empty():
    pick = random.Random(1)
    for _ in range(300):
        tick, spread = 10 ** pick.randrange(7), 10 ** pick.randrange(1, 12)
        prices = [pick.randrange(spread) * tick for _ in range(pick.randrange(1, 40))]
        held = [
            [p for p in prices if low <= p <= high] for low, high in price_ranges(Counter(prices))
        ]
        assert all(held)
        assert len(held) <= 5
        assert sorted(price for some in held for price in some) == sorted(prices)
