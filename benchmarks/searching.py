"""Times forgiving searches against exact ones, through the API.

    python benchmarks/searching.py --generator make_feed.py [--products 100000]
    python benchmarks/searching.py --data FOLDER

`GENERATOR N` prints a Google Merchant feed of N products. `--data` uses an installation's products.
Each query is the first three words of a title. It is asked with `exact=true`, and then forgivingly:
as it is, and with each kind of mistake.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from loading import gatherer, generated

from gatherer.accounts.tokens import create_token
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.config.installation import InstallationSettings
from gatherer.store.database import Database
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


def compare(data: Path, count: int) -> None:
    database, draw = Database(InstallationSettings(data)), random.Random(1)
    client = create_app(database).test_client()
    headers = {"Authorization": f"Bearer {create_token(database, f'benchmark {time.time()}')}"}

    def seconds(words: list[str], **more: str) -> float:
        start, asked = time.process_time(), {"q": " ".join(words), **more}
        assert (
            client.get("/api/v1/products", query_string=asked, headers=headers).status_code == 200
        )
        return time.process_time() - start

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


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--generator", type=Path)
    source.add_argument("--data", type=Path)
    parser.add_argument("--products", type=int, default=100_000)
    parser.add_argument("--queries", type=int, default=50)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        data = options.data or Path(work, "data")
        if options.generator:
            feed = generated(options.generator, Path(work, "feed.xml"), options.products)
            gatherer(data, "site", "add", "shop", feed)
            gatherer(data, "gather")
        compare(data, options.queries)


if __name__ == "__main__":
    main()
