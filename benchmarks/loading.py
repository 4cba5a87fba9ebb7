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

from lxml import etree

from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.config.installation import InstallationSettings
from gatherer.store.database import Database


def measured(*command: object, data: Path | None = None) -> tuple[float, float, float]:
    """A command's wall seconds, peak megabytes, and CPU seconds with those of its children."""
    environment = {**os.environ, "GATHERER_DATA": str(data), "GATHERER_DATABASE_URL": ""}
    start = time.perf_counter()
    words = [sys.executable, *map(str, command)]
    process = subprocess.Popen(words, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(words)}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime


def gatherer(data: Path, *words: object) -> tuple[float, float, float]:
    return measured("-m", "gatherer", *words, data=data)


def generated(generator: Path, target: Path, *words: object) -> Path:
    with target.open("wb") as file:
        subprocess.run([sys.executable, generator, *map(str, words)], stdout=file, check=True)
    return target


def load(options: argparse.Namespace, work: Path) -> None:
    first = generated(options.generator, work / "first.xml", options.products)
    second = generated(options.generator, work / "second.xml", options.products, "--changed", 0.01)
    ratios: dict[str, list[float]] = {"first load": [], "unchanged": [], "1% changed": []}
    baselines = []
    for turn in range(options.rounds):
        data, feed = work / f"data{turn}", work / "feed.xml"
        baselines.append(measured(options.baseline, first, work / f"baseline{turn}.db")[0])
        shutil.copy(first, feed)
        gatherer(data, "site", "add", "shop", feed)
        for name, version in zip(ratios, (first, first, second), strict=True):
            shutil.copy(version, feed)
            ratios[name].append(gatherer(data, "gather")[0] / baselines[-1])
    print(f"baseline: {median(baselines):.1f} s")
    for name, found in ratios.items():
        print(f"{name}: {median(found):.2f}x ({min(found):.2f} to {max(found):.2f})")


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
    versions = {
        "first load": generated(options.generator, work / "first.xml", options.products),
        "1% changed": generated(
            options.generator, work / "second.xml", options.products, "--changed", 0.01
        ),
    }
    forms, feed = ("XML", "CSV", "JSON"), work / "feed"
    results: dict[tuple[str, str], list[tuple[float, float, float]]] = {}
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
            wall, peak, cpu = (median(own[at] for own, _ in pairs) for at in range(3))
            by_wall, by_cpu = (median(own[at] / xml[at] for own, xml in pairs) for at in (0, 2))
            print(
                f"{name}, {form}: {wall:.1f} s ({by_wall:.2f}x), "
                f"{cpu:.1f} s of CPU ({by_cpu:.2f}x), {peak:.0f} MB at the peak"
            )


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
    sizes, asked, loads = (options.products, options.products * 10), [], []
    for size in sizes:
        data = work / f"data{size}"
        gatherer(data, "site", "add", "shop", generated(options.generator, work / "feed.xml", size))
        seconds, peak, _ = gatherer(data, "gather")
        print(f"{size:,} products: {seconds:.0f} s, {peak:.0f} MB at the peak", flush=True)
        loads.append((seconds, peak))
    print(f"time: {loads[1][0] / loads[0][0]:.1f}x, memory: {loads[1][1] / loads[0][1]:.2f}x")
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
