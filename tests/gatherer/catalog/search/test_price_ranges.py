import random
from collections import Counter
from decimal import Decimal

import pytest

from gatherer.catalog.search.price_ranges import price_ranges, sharpened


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


def test_buckets_give_the_ranges_of_all_their_prices():
    pick, looked_up, buckets_in_all = random.Random(2), [], 0
    for _ in range(300):
        step, spread = 10 ** pick.choice([0, 3, 4, 6]), 10 ** pick.randrange(1, 9)
        least = pick.choice([0, spread * 7])
        some = [(least + pick.randrange(spread)) * step for _ in range(pick.randrange(1, 200))]
        prices = Counter([*some, step, *some[:1] * pick.choice([0, 100])][: pick.choice([-1, 999])])
        buckets = Counter(int(str(p)[:2].ljust(len(str(p)), "0")) for p in prices.elements())
        step = next(10**n for n in (6, 4, 3, 2, 1, 0) if not any(p % 10**n for p in prices))

        def look_up(low, high, prices=prices):
            looked_up.append(low)
            return {price: count for price, count in prices.items() if low <= price <= high}

        counts = sharpened(buckets, step, look_up)
        assert price_ranges(counts, step) == price_ranges(prices)
        for low, high in price_ranges(prices):
            held = (sum(n for p, n in c.items() if low <= p <= high) for c in (counts, prices))
            assert len(set(held)) == 1
        buckets_in_all += len(buckets)
    assert 0 < len(looked_up) < buckets_in_all / 10
