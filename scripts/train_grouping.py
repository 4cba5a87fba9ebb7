"""Learns the weights that score two offers, by logistic regression on labelled offers.

    python -m scripts.train_grouping [--two-shops FOLDER] [--many-shops FILE] [--without CATEGORY]

`benchmarks/grouping.py` describes both formats. To cross-validate, train without a category, and
read that category's line of the benchmark.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

from benchmarks.grouping import Labelled, read_many_shops, read_two_shops
from gatherer.catalog.groups.matching.items import MAX_PRICE_GAP
from gatherer.catalog.groups.matching.matcher import find_candidates
from gatherer.catalog.groups.matching.merging import Group
from gatherer.catalog.groups.matching.scoring import (
    Signals,
    price_signals,
    probability,
    text_signals,
)

WEIGHTS = Path(__file__).parents[1] / "gatherer/catalog/groups/matching/data/weights.toml"
_HEADER = "# Each signal's weight, in log-odds. Written by scripts/train_grouping.py.\n"
_SAMPLES = 6
_EXAMPLES_PER_SOURCE = 3000
"""Every source counts as this many examples, so that the largest does not drown the others."""
_TAKEN = 0.1
"""How much a wrong pair counts, if one of its offers has a partner in the other's shop."""
_RIDGE = 0.3
_STEPS = 10

Example = tuple[Signals, bool, float]
"""A pair's signals, whether it is one product, and how much it counts."""


def examples(labelled: Labelled, left_out: Iterable[int] = ()) -> Iterator[Example]:
    """The candidate pairs that nothing rules out.

    A group takes one offer of each shop, so a wrong pair counts for little where an offer has its
    partner in the other's shop: it only has to rank below the right pair.
    """
    items, true = labelled
    partnered = {(a, items[b].shop) for pair in true for a, b in (pair, pair[::-1])}
    listed, skipped = Counter((item.description, item.shop) for item in items), set(left_out)
    offers = defaultdict(list)
    for item in items:
        if listed[item.description, item.shop] == 1 and item.key not in skipped:
            offers[item.description].append(item)
    matcher, pairs = find_candidates(items)
    for pair in pairs:
        for one, other in product(offers[pair[0]], offers[pair[1]]):
            is_true = (min(one.key, other.key), max(one.key, other.key)) in true
            is_taken = (one.key, other.shop) in partnered or (other.key, one.shop) in partnered
            gap = Group(one, 0).price_gap(Group(other, 0))
            if one.shop == other.shop or (gap or 0) > MAX_PRICE_GAP:
                continue
            if comparison := matcher.comparison(*pair):
                signals = text_signals(comparison, matcher.word_weight)
                signals |= {} if gap is None else price_signals(gap)
                yield signals, is_true, _TAKEN if is_taken and not is_true else 1


def train(sources: list[list[Example]]) -> Signals:
    """Newton's method, with a ridge that keeps a seldom seen signal's weight small."""
    names = sorted({name for source in sources for signals, *_ in source for name in signals})
    rows: defaultdict[tuple[tuple[tuple[int, float], ...], bool], float] = defaultdict(float)
    for source in sources:
        scale = _EXAMPLES_PER_SOURCE / sum(count for *_, count in source)
        for signals, is_true, count in source:
            row = tuple((names.index(name), round(x, 2)) for name, x in signals.items() if x)
            rows[row, is_true] += count * scale
    weights = [0.0] * len(names)
    for _ in range(_STEPS):
        gradient = [_RIDGE * weight for weight in weights]
        hessian = [[_RIDGE * (one == other) for one in names] for other in names]
        for (row, is_true), count in rows.items():
            chance = probability(sum(weights[at] * x for at, x in row))
            for at, x in row:
                gradient[at] += count * (chance - is_true) * x
                for other, y in row:
                    hessian[at][other] += count * chance * (1 - chance) * x * y
        weights = [w - step for w, step in zip(weights, _solve(hessian, gradient), strict=True)]
    return {name: round(weight, 2) for name, weight in zip(names, weights, strict=True)}


def _solve(matrix: list[list[float]], vector: list[float]) -> list[float]:
    """Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting."""
    rows = [[*row, value] for row, value in zip(matrix, vector, strict=True)]
    for at in range(len(rows)):
        pivot = [value / rows[at][at] for value in rows[at]]
        rows = [[x - row[at] * y for x, y in zip(row, pivot, strict=True)] for row in rows]
        rows[at] = pivot
    return [row[-1] for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--two-shops", type=Path, action="append", default=[])
    parser.add_argument("--many-shops", type=Path, action="append", default=[])
    parser.add_argument("--without", action="append", default=[])
    args = parser.parse_args()
    sources = []
    for folder, codes in product(args.two_shops, (True, False)):
        # Half of each shop, so that many products have no partner.
        samples = (read_two_shops(folder, (0.5, 0.5), codes=codes, seed=n) for n in range(_SAMPLES))
        sources.append([each for sample in samples for each in examples(sample)])
    for path in args.many_shops:
        labelled, categories = read_many_shops(path)
        left_out = (key for key, category in enumerate(categories) if category in args.without)
        sources.append(list(examples(labelled, left_out)))
    if not sources:
        parser.error("name some labelled offers")
    lines = (f"{name} = {weight}\n" for name, weight in train(sources).items())
    WEIGHTS.write_text(_HEADER + "".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
