"""Times loading a feed against a baseline script, and queries at two sizes of catalogue.

    python benchmarks/loading.py load   --generator make_feed.py --baseline baseline.py
    python benchmarks/loading.py scale  --generator make_feed.py
    python benchmarks/loading.py formats --generator make_feed.py

`GENERATOR N [--changed SHARE]` prints a Google Merchant feed of N products, and
`BASELINE FEED DATABASE` loads one into SQLite with a text index and does nothing else.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from lxml import etree

from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.config.installation import InstallationSettings
from gatherer.store.database import Database


class Cost(NamedTuple):
    seconds: float
    peak: float
    """Megabytes, in the largest process."""
    cpu: float
    """Seconds, in all processes."""


def measured(*command: object, data: Path | None = None) -> Cost:
    environment = {**os.environ, "GATHERER_DATA": str(data), "GATHERER_DATABASE_URL": ""}
    start = time.perf_counter()
    words = [sys.executable, *map(str, command)]
    process = subprocess.Popen(words, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(words)}")
    seconds = time.perf_counter() - start
    return Cost(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def gatherer(data: Path, *words: object) -> Cost:
    return measured("-m", "gatherer", *words, data=data)


def generated(generator: Path, target: Path, *words: object) -> Path:
    with target.open("wb") as file:
        subprocess.run([sys.executable, generator, *map(str, words)], stdout=file, check=True)
    return target


def three_runs(work: Path, data: Path, first: Path, second: Path) -> dict[str, Cost]:
    """Load a feed into a new catalogue, then the same again, then its second version."""
    feed, costs = work / "feed.xml", {}
    shutil.copy(first, feed)
    gatherer(data, "site", "add", "shop", feed)
    for name, version in (("first load", first), ("unchanged", first), ("1% changed", second)):
        shutil.copy(version, feed)
        costs[name] = gatherer(data, "gather")
    return costs


def two_versions(generator: Path, work: Path, products: int) -> tuple[Path, Path]:
    first = generated(generator, work / "first.xml", products)
    return first, generated(generator, work / "second.xml", products, "--changed", 0.01)


def compared(name: str, pairs: list[tuple[Cost, Cost]]) -> str:
    """The median cost of some runs, and its ratios to those that each is paired with."""
    own = Cost(*map(median, zip(*(cost for cost, _ in pairs), strict=True)))
    ratios = [cost.seconds / other.seconds for cost, other in pairs]
    spread = f", {min(ratios):.2f} to {max(ratios):.2f}" if ratios[1:] else ""
    by_cpu = median(cost.cpu / other.cpu for cost, other in pairs)
    by_peak = median(cost.peak / other.peak for cost, other in pairs)
    return (
        f"{name}: {own.seconds:.1f} s ({median(ratios):.2f}x{spread}), {own.cpu:.1f} s of CPU "
        f"({by_cpu:.2f}x), {own.peak:.0f} MB at the peak ({by_peak:.2f}x)"
    )


def load(options: argparse.Namespace, work: Path) -> None:
    """Ratios are to the baseline in the same round."""
    first, second = two_versions(options.generator, work, options.products)
    results: dict[str, list[tuple[Cost, Cost]]] = {}
    for _ in range(options.rounds):
        baseline = measured(options.baseline, first, work / "baseline.db")
        costs = {"baseline": baseline} | three_runs(work, work / "data", first, second)
        for name, cost in costs.items():
            results.setdefault(name, []).append((cost, baseline))
        (work / "baseline.db").unlink()
        shutil.rmtree(work / "data")
    for name, pairs in results.items():
        print(compared(name, pairs))


def feed_rows(feed: Path) -> Iterator[dict[str, list[str]]]:
    for _, item in etree.iterparse(feed, tag="item"):
        row: dict[str, list[str]] = {}
        for field in item:
            row.setdefault(etree.QName(field).localname, []).append(field.text or "")
        yield row
        item.getparent().remove(item)


def save_as(form: str, feed: Path, target: Path) -> None:
    """Write the products of a Google Merchant feed in another format."""
    if form == "XML":
        shutil.copy(feed, target)
        return
    with target.open("w", encoding="utf-8", newline="") as file:
        if form == "CSV":
            columns = {name: None for row in feed_rows(feed) for name in row}
            writer = csv.DictWriter(file, list(columns))
            writer.writeheader()
            for row in feed_rows(feed):
                writer.writerow({name: ",".join(values) for name, values in row.items()})
            return
        file.write('{"products": [')
        for number, row in enumerate(feed_rows(feed)):
            record = {name: values if values[1:] else values[0] for name, values in row.items()}
            file.write(("," if number else "") + "\n" + json.dumps(record, ensure_ascii=False))
        file.write("]}")


def formats(options: argparse.Namespace, work: Path) -> None:
    """The same products as XML, CSV and JSON, taking turns. Ratios are to XML in the same round."""
    first, second = two_versions(options.generator, work, options.products)
    versions = {"first load": first, "1% changed": second}
    forms, feed = ("XML", "CSV", "JSON"), work / "feed"
    results: dict[tuple[str, str], list[Cost]] = {}
    for _ in range(options.rounds):
        for form in forms:
            feed.touch()
            gatherer(work / "data", "site", "add", "shop", feed)
            for name, version in versions.items():
                save_as(form, version, feed)
                results.setdefault((name, form), []).append(gatherer(work / "data", "gather"))
            shutil.rmtree(work / "data")
    for name in versions:
        for form in forms:
            pairs = list(zip(results[name, form], results[name, "XML"], strict=True))
            print(compared(f"{name}, {form}", pairs))


def queries(database: Database, products: int) -> dict[str, Callable[[], object]]:
    brand = search(database, Query(), limit=1).items[0].product.brand or ""
    cheap = Query(min_price=Decimal(100), max_price=Decimal(101))
    asked = {
        "selective search": partial(search, database, Query("M99999")),
        "brand filter": partial(search, database, Query(brands=(brand,))),
        "price filter": partial(search, database, cheap),
        "site by price": partial(search, database, Query(sites=("shop",), sort="price")),
    }
    for name, query in (("deep page", Query()), ("deep page by price", Query(sort="-price"))):
        cursor = None
        for _ in range(products * 3 // 10 // 1000):
            cursor = search(database, query, limit=1000, cursor=cursor).next
        asked[name] = partial(search, database, query, cursor=cursor)
    return dict(asked)


def scale(options: argparse.Namespace, work: Path) -> None:
    """Ten times the products, in one round. Ratios are to the smaller catalogue."""
    sizes, costs = (options.products, options.products * 10), list[dict[str, Cost]]()
    for size in sizes:
        versions = two_versions(options.generator, work, size)
        costs.append(three_runs(work, work / f"data{size}", *versions))
        for name, cost in costs[-1].items():
            print(compared(f"{size:,} products, {name}", [(cost, costs[0][name])]), flush=True)
    asked = [queries(Database(InstallationSettings(work / f"data{size}")), size) for size in sizes]
    for name in asked[0]:
        times: tuple[list[float], list[float]] = ([], [])
        for _ in range(41):
            for side in (0, 1):
                start = time.perf_counter()
                asked[side][name]()
                times[side].append(time.perf_counter() - start)
        small, large = map(median, times)
        print(f"{name}: {small * 1000:.1f} ms, then {large * 1000:.1f} ms: {large / small:.2f}x")


def main() -> None:
    jobs = {"load": load, "scale": scale, "formats": formats}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--generator", type=Path, required=True)
    parser.add_argument("--baseline", type=Path)
    parser.add_argument("--products", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if options.job == "load" and not options.baseline:
        parser.error("load needs --baseline")
    with tempfile.TemporaryDirectory() as work:
        jobs[options.job](options, Path(work))


if __name__ == "__main__":
    main()
