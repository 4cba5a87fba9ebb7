"""Scores the matching of offers against known products.

    python benchmarks/grouping.py FOLDER
    python benchmarks/grouping.py OFFERS.csv.gz

FOLDER holds two shops: left.xml and right.xml (`<product>` elements with `<id>`, `<title>` and
perhaps `<price>`), and pairs.csv, whose columns `left` and `right` give the ids that are the same
product. They are scored whole, with partners removed, and with the model codes removed.

OFFERS holds many shops, in the columns `title`, `shop`, `product` and `category`.
"""

import csv
import gzip
import random
import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from gatherer.catalog.groups.matching.items import GroupItem
from gatherer.catalog.groups.matching.matcher import match_all

Pairs = set[tuple[int, int]]
MODEL_CODE = re.compile(r" - [A-Z\d/.-]+$|(?<!\S)(?![\d.]+-?[A-Za-z]+(?!\S))(?=\S*\d)[A-Z\d/-]{5,}")


class Labelled(NamedTuple):
    items: list[GroupItem]
    """Each one's key is its place in the list."""
    true: Pairs
    """The offers of two shops that are one product, the lower key first."""


def pairs_across_shops(groups: Iterable[list[int]], items: list[GroupItem]) -> Pairs:
    pairs = (pair for group in groups for pair in combinations(sorted(group), 2))
    return {(a, b) for a, b in pairs if items[a].shop != items[b].shop}


def figures(found: Pairs, true: Pairs) -> str:
    right = len(found & true)
    f1 = 2 * right / (len(found) + len(true))
    return (
        f"precision {right / max(len(found), 1):.3f}, recall {right / len(true):.3f}, F1 {f1:.3f}"
    )


def read_two_shops(
    folder: Path, shares: tuple[float, float], *, codes: bool, seed: int = 1
) -> Labelled:
    """A random share of each shop's products."""
    rng, keys = random.Random(seed), {}
    items: list[GroupItem] = []
    for site, (side, share) in enumerate(zip(("left", "right"), shares, strict=True)):
        products = list(etree.parse(folder / f"{side}.xml").getroot())
        for product in rng.sample(products, round(share * len(products))):
            title, price = product.findtext("title", ""), product.findtext("price", "0")
            key = keys[side, product.findtext("id")] = len(items)
            title = title if codes else MODEL_CODE.sub("", title)
            items.append(GroupItem(key, site, title, price=round(float(price) * 1e6)))
    with (folder / "pairs.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if keys.keys() >= set(row.items())]
    return Labelled(
        items, {(keys["left", row["left"]], keys["right", row["right"]]) for row in rows}
    )


def read_many_shops(path: Path) -> tuple[Labelled, list[str]]:
    """The offers, and the category of each."""
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    items = [GroupItem(key, int(row["shop"]), row["title"]) for key, row in enumerate(rows)]
    products = defaultdict(list)
    for key, row in enumerate(rows):
        products[row["product"]].append(key)
    true = pairs_across_shops(products.values(), items)
    return Labelled(items, true), [row["category"] for row in rows]


def many_shops(path: Path) -> None:
    (items, true), categories = read_many_shops(path)
    start = time.process_time()
    result = match_all(items)
    print(f"{len(items):,} offers: {time.process_time() - start:.1f} s of CPU")
    found = pairs_across_shops(result.groups, items)
    for category in sorted(set(categories)):
        own = {key for key, each in enumerate(categories) if each == category}
        print(
            f"{category}:", figures(*(set(filter(own.issuperset, each)) for each in (found, true)))
        )
    right = sum(tuple(sorted(each[:2])) in true for each in result.doubts)
    print(f"{len(result.doubts):,} doubtful pairs, of which {right:,} are one product")


def main(path: Path) -> None:
    if not path.is_dir():
        many_shops(path)
        return
    for codes in (True, False):
        for left, right in ((1, 1), (1, 0.25), (0.25, 1), (0.4, 0.4)):
            name = (
                f"{left:.0%} of the left, {right:.0%} of the right{'' if codes else ', no codes'}"
            )
            items, true = read_two_shops(path, (left, right), codes=codes)
            print(f"{name}: {figures(pairs_across_shops(match_all(items).groups, items), true)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
