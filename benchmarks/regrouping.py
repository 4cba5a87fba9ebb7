"""Times the grouping of many shops against their loads, and that of one more product.

    python benchmarks/regrouping.py shops   --generator make_feed.py [--shops 50] [--products 2000]
    python benchmarks/regrouping.py product --generator make_feed.py [--shops 50] [--products 2000]

`GENERATOR N` prints a Google Merchant feed of N products. Times are CPU seconds of this process.
"""

import argparse
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from gatherer.admin.runs import queue_run
from gatherer.cli import tune_garbage_collector
from gatherer.config.installation import InstallationSettings
from gatherer.config.site_settings import SiteSettings
from gatherer.run.queue import Task, open_jobs
from gatherer.store import site_sources, sites
from gatherer.store.database import Database
from gatherer.worker.loop import wait_for

ROOT = '<rss version="2.0" xmlns:g="http://base.google.com/ns/1.0">'
KINDS = {
    "distinct": "no two shops have a product in common",
    "shared": "every shop has the same products, under the same titles",
    "reworded": "each product is in five shops, which word its title differently",
}


def generated_items(generator: Path, count: int) -> list[str]:
    feed = subprocess.check_output([sys.executable, generator, str(count)], text=True)
    return re.findall(r"<item>.*?</item>", feed, re.DOTALL)


def reworded(item: str, rng: random.Random) -> str:
    """Drop a word from the middle of the title, and shuffle the others."""

    def reword(title: re.Match[str]) -> str:
        first, *middle, last = title[0].split()
        return " ".join([first, *rng.sample(middle, len(middle) - 1), last])

    return re.sub(r"(?<=<title>)[^<]+", reword, item)


def shop_feeds(options: argparse.Namespace, kind: str, shops: int) -> Iterator[list[str]]:
    sharing = {"distinct": 1, "shared": shops, "reworded": 5}[kind]
    size, ranges, rng = options.products, -(-shops // sharing), random.Random(0)
    items = generated_items(options.generator, size * ranges)
    if options.no_gtins:
        items = [re.sub(r"<g:gtin>\d+</g:gtin>", "", item) for item in items]
    for shop in range(shops):
        own = items[shop % ranges * size :][:size]
        yield [reworded(item, rng) for item in own] if kind == "reworded" else own


def job_seconds(database: Database, *job_ids: int) -> float:
    start = time.process_time()
    wait_for(database, *job_ids)
    return time.process_time() - start


def load(database: Database, name: str, items: list[str]) -> float:
    """Gather a shop, which is added if it is new."""
    feed = database.settings.data / f"{name}.xml"
    if not feed.exists():
        feed.touch()
        sites.add_site(database, name, site_sources.url_or_path_source(str(feed)), SiteSettings())
    feed.write_text(f"{ROOT}<channel>{''.join(items)}</channel></rss>", encoding="utf-8")
    return job_seconds(database, queue_run(database, Task.GATHER, sites.site_named(database, name)))


def group(database: Database) -> float:
    return job_seconds(database, *(job.id for job in open_jobs(database) if job.task is Task.GROUP))


def many_shops(options: argparse.Namespace, work: Path) -> None:
    for kind in options.kinds:
        with closing(Database(InstallationSettings(work / kind))) as database:
            loads = grouping = 0.0
            for shop, items in enumerate(shop_feeds(options, kind, options.shops), 1):
                loads += load(database, f"shop{shop}", items)
                if options.after_each or shop == options.shops:
                    grouping += group(database)
        ratio = (loads + grouping) / loads
        print(f"{kind}: loads {loads:.1f} s, grouping {grouping:.1f} s, {ratio:.2f}x the loads")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def one_product(options: argparse.Namespace, work: Path) -> None:
    """A small shop gains a product that another shop has, in a catalogue and in a tenth of it."""
    medians, tenth = [], max(options.shops // 10, 1)
    with closing(Database(InstallationSettings(work))) as database:
        for shop, items in enumerate(shop_feeds(options, "distinct", 10 * tenth), 1):
            load(database, f"shop{shop}", items)
            if shop in (tenth, 10 * tenth):
                added, seconds = [reworded(item, random.Random(0)) for item in items[:20]], []
                for count in range(5, len(added)):
                    load(database, f"small{shop}", added[:count])
                    seconds.append(group(database))
                medians.append(median(seconds[1:]))
                print(f"among {shop * options.products:,}: {medians[-1] * 1000:.0f} ms")
    print(f"ten times the size: {medians[1] / medians[0]:.2f}x")


def main() -> None:
    measures = {"shops": many_shops, "product": one_product}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--generator", type=Path, required=True)
    parser.add_argument("--shops", type=int, default=50)
    parser.add_argument("--products", type=int, default=2000, help="in each shop")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS), help=str(KINDS))
    parser.add_argument("--no-gtins", action="store_true")
    parser.add_argument("--after-each", action="store_true", help="group after every shop")
    options = parser.parse_args()
    tune_garbage_collector()
    with tempfile.TemporaryDirectory() as folder:
        measures[options.measure](options, Path(folder))


if __name__ == "__main__":
    main()
