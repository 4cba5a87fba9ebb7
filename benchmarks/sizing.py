"""Measures what an offer costs in time and disk, on SQLite and on PostgreSQL.

    bash .ci/with-postgresql python benchmarks/sizing.py --generator make_feed.py

`GENERATOR N` prints a Google Merchant feed of N products. Each product is in two of the shops.
Without GATHERER_TEST_SERVER, only SQLite is measured. Times are wall seconds of one process
that does the jobs in turn, as a worker would.
"""

import argparse
import os
import random
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from statistics import median

from regrouping import generated_items, group, load
from sqlalchemy import func, select, text
from workers import new_database

from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.cli import tune_garbage_collector
from gatherer.config.installation import InstallationSettings
from gatherer.store.database import Database

Figures = Iterator[tuple[str, float]]


def repriced(items: list[str], share: float) -> list[str]:
    rng = random.Random(0)
    return [i.replace("<g:price>", "<g:price>1") if rng.random() < share else i for i in items]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def stored_bytes(database: Database) -> int:
    if database.engine.dialect.name == "postgresql":
        return int(database.scalar(select(func.pg_database_size(func.current_database()))))
    pages = "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()"
    return int(database.first_row(text(pages))[0])


def run_figures(database: Database, shops: dict[str, list[str]]) -> Figures:
    offers = sum(map(len, shops.values()))

    def gather(changed: float) -> float:
        feeds = ((name, repriced(items, changed)) for name, items in shops.items())
        return sum(seconds(load, database, *feed) for feed in feeds) / offers * 1e6

    yield "first load, µs an offer", gather(0)
    yield "grouping, µs an offer", seconds(group, database) / offers * 1e6
    yield "disk, bytes an offer", (size := stored_bytes(database)) / offers
    yield "unchanged feeds, µs an offer", gather(0)
    yield "1% changed, µs an offer", gather(0.01) + seconds(group, database) / offers * 1e6
    yield "11% changed, µs an offer", gather(0.12) + seconds(group, database) / offers * 1e6
    yield "disk, bytes a change", (stored_bytes(database) - size) / (0.12 * offers)


def search_figures(database: Database, items: list[str]) -> Figures:
    titles = [re.findall(r"<title>([^<]+)", item)[0].split() for item in items[:25]]
    kinds = {
        "a model code": [Query(words[-1]) for words in titles],
        "a word": [Query(words[1]) for words in titles],
        "a brand by price": [Query(brands=(words[0],), sort="price") for words in titles],
        "a price range": [Query(min_price=Decimal(n), max_price=Decimal(n + 1)) for n in range(25)],
    }
    for kind, queries in kinds.items():
        yield f"search for {kind}, ms", median(seconds(search, database, q) for q in queries) * 1e3


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--generator", type=Path, required=True)
    parser.add_argument("--shops", type=int, default=4)
    parser.add_argument("--products", type=int, default=50_000, help="in each shop")
    options = parser.parse_args()
    size = options.products
    items = generated_items(options.generator, size * -(-options.shops // 2))
    shops = {f"shop{n}": items[n // 2 * size :][:size] for n in range(options.shops)}
    urls = {"SQLite": None}
    if "GATHERER_TEST_SERVER" in os.environ:
        urls["PostgreSQL"] = new_database()
    tune_garbage_collector()
    on_sqlite: dict[str, float] = {}
    for name, url in urls.items():
        with (
            tempfile.TemporaryDirectory() as data,
            closing(Database(InstallationSettings(Path(data), url))) as database,
        ):
            for figures in (run_figures(database, shops), search_figures(database, items)):
                for what, value in figures:
                    ratio = value / on_sqlite.setdefault(what, value or 1)
                    print(f"{name}: {what}: {value:,.1f} ({ratio:.2f}x SQLite)", flush=True)


if __name__ == "__main__":
    main()
