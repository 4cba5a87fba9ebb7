"""Times forgiving searches against exact ones, or searches in two sizes of catalogue, by the API.

    python benchmarks/searching.py --generator make_feed.py [--products 100000]
    python benchmarks/searching.py --data FOLDER
    python benchmarks/searching.py --generator make_feed.py --growth [--products 100000]

`GENERATOR N` prints a Google Merchant feed of N products. `--data` uses an installation's products.
Each query is the first three words of a title. It is asked with `exact=true`, and then forgivingly:
as it is, and with each kind of mistake.

`--growth` times common words, facets and both, against the same among a tenth of the products.
A word's rank is by how many of 1,000 products have it.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import median

from loading import gatherer, generated

from gatherer.accounts.tokens import create_token
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.config.installation import InstallationSettings
from gatherer.store.database import Database
from gatherer.store.text_index.terms import tokenize
from web.app import create_app


def with_typo(words: list[str]) -> list[str]:
    word = max(filter(str.isalpha, words), key=len, default=words[0])
    return [word[:3] + word[2:] if each == word else each for each in words]


MISTAKES: dict[str, Callable[[list[str]], list[str]]] = {
    "no mistake": lambda words: words,
    "a typo": with_typo,
    "a plural": lambda words: [*words[:-1], f"{words[-1]}s"],
    "an unknown word": lambda words: [*words, "xylophonic"],
    "a typo and an unknown word": lambda words: [*with_typo(words), "xylophonic"],
}
FACETS = "brand,category,availability,site,price,option:*"
RANKS = [(1,), (3,), (10,), (30,), (100,), (1, 2), (3, 10), (10, 20)]
REPEATS = 5


def timer(database: Database) -> Callable[..., float]:
    """Gives the CPU seconds of a search for some words, with other parameters."""
    client = create_app(database).test_client()
    headers = {"Authorization": f"Bearer {create_token(database, f'benchmark {time.time()}')}"}

    def seconds(words: list[str], **more: str) -> float:
        start, asked = time.process_time(), {"q": " ".join(words), **more}
        assert (
            client.get("/api/v1/products", query_string=asked, headers=headers).status_code == 200
        )
        return time.process_time() - start

    return seconds


def growth(small: Path, large: Path) -> None:
    databases = [Database(InstallationSettings(data)) for data in (small, large)]
    timers, uses = list(map(timer, databases)), Counter[str]()
    items = search(databases[0], Query(), limit=1000).items
    for item in items:
        uses.update(sorted(set(tokenize(f"{item.product.title} {item.product.description}"))))
    common = [word for word, _ in uses.most_common()]

    def report(name: str, words: list[str], **more: str) -> None:
        pairs = [[seconds(words, **more) for seconds in timers] for _ in range(REPEATS)]
        before, after = (1000 * median(times) for times in zip(*pairs, strict=True))
        print(f"{name}: {after / before:.1f}x ({before:.1f} and {after:.1f} ms of CPU)")

    report("no parameter", [])
    report("facets", [], facets=FACETS)
    report("facets, in stock", [], facets=FACETS, availability="in_stock")
    for ranks in RANKS:
        name, words = f"rank {' and '.join(map(str, ranks))}", [common[at - 1] for at in ranks]
        report(name, words)
        report(f"{name}, with facets", words, facets=FACETS)
    report("rank 1, in stock", common[:1], availability="in_stock")
    for rank in (1, 10, 100):
        report(f"rank {rank}, by price", [common[rank - 1]], sort="price")
    report("rank 1, newest first", common[:1], sort="newest")
    report("rank 1, of one brand", common[:1], brand=items[0].product.brand or "")
    report("rank 1, one row a product", common[:1], grouped="true", group_variants="true")


def compare(data: Path, count: int) -> None:
    database, draw = Database(InstallationSettings(data)), random.Random(1)
    seconds = timer(database)
    items = search(database, Query(sort="title"), limit=count * 50).items
    titles = [item.product.title or "" for item in draw.sample(items, min(count, len(items)))]
    exact: list[float] = []
    times: dict[str, list[float]] = {name: [] for name in (*MISTAKES, "another product's word")}
    for title, other in zip(titles, [*titles[1:], titles[0]], strict=True):
        words = title.split()[:3]
        seconds(words, exact="true")  # So that no kind pays for reading the disk.
        exact.append(seconds(words, exact="true"))
        for name, spoil in MISTAKES.items():
            times[name].append(seconds(spoil(words)))
        times["another product's word"].append(seconds([*words, *other.split()[1:2]]))
    print(f"exact: {median(exact) * 1000:.1f} ms of CPU")
    for name, taken in times.items():
        ratios = sorted(own / base for own, base in zip(taken, exact, strict=True))
        print(f"{name}: {median(ratios):.2f}x, and {ratios[len(ratios) * 9 // 10]:.2f}x at p90")


def loaded(generator: Path, work: str, products: int) -> Path:
    data = Path(work, str(products))
    gatherer(data, "site", "add", "shop", generated(generator, data.with_suffix(".xml"), products))
    gatherer(data, "gather")
    return data


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--generator", type=Path)
    source.add_argument("--data", type=Path)
    parser.add_argument("--products", type=int, default=100_000)
    parser.add_argument("--queries", type=int, default=50)
    parser.add_argument("--growth", action="store_true")
    options = parser.parse_args()
    if options.growth and not options.generator:
        parser.error("--growth needs --generator")
    with tempfile.TemporaryDirectory() as work:
        data = options.data or loaded(options.generator, work, options.products)
        if options.growth:
            growth(loaded(options.generator, work, options.products // 10), data)
        else:
            compare(data, options.queries)


if __name__ == "__main__":
    main()
