"""Times runs that find nothing new: a whole command on a large feed, and small feeds in a worker.

    python benchmarks/repeats.py --generator make_feed.py --baseline baseline.py

The two scripts are those of `loading.py`. The server sends no ETag, and ignores conditions.
"""

import argparse
import shutil
import tempfile
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from loading import gatherer, generated, measured

from gatherer.admin.runs import queue_run
from gatherer.config.installation import InstallationSettings
from gatherer.run.queue import Task
from gatherer.store import site_sources, sites
from gatherer.store.database import Database
from gatherer.worker.loop import wait_for

SMALL_FEEDS, SMALL_PRODUCTS = 20, 50


def served(feed: Path) -> str:
    """Start a server with one feed, and return its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if self.path != "/feed.xml":
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(feed.stat().st_size))
            self.end_headers()
            with feed.open("rb") as file:
                self.connection.sendfile(file)
            return None

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/feed.xml"


def large(options: argparse.Namespace, work: Path) -> None:
    original = generated(options.generator, work / "original.xml", options.products)
    feed = Path(shutil.copy(original, work / "feed.xml"))
    sources = {"file": str(feed), "HTTP": served(feed)}
    for name, source in sources.items():
        gatherer(work / name, "site", "add", "shop", source)
        gatherer(work / name, "gather")
    ratios = defaultdict(list)
    for turn in range(options.rounds):
        baseline = measured(options.baseline, feed, work / f"baseline{turn}.db")[0]
        for name in sources:
            shutil.copy(original, feed)
            ratios[name].append(gatherer(work / name, "gather")[0] / baseline)
    for name, found in ratios.items():
        print(f"unchanged, {name}: {median(found):.2f}x ({min(found):.2f} to {max(found):.2f})")


def small(options: argparse.Namespace, work: Path) -> None:
    content = generated(options.generator, work / "small.xml", SMALL_PRODUCTS).read_bytes()
    database, added = Database(InstallationSettings(work / "small")), []
    for number in range(SMALL_FEEDS):
        (feed := work / f"{number}.xml").write_bytes(content + b" " * number)
        source = site_sources.url_or_path_source(str(feed))
        added.append(sites.add_site(database, f"s{number}", source))

    def milliseconds(runs: int) -> float:
        start = time.process_time()
        for _ in range(runs):
            wait_for(database, *(queue_run(database, Task.GATHER, s) for s in added), threads=1)
        return (time.process_time() - start) / runs / SMALL_FEEDS * 1000

    first, again = milliseconds(1), milliseconds(10)
    print(f"a small feed in a worker: {first:.0f} ms of CPU, then {again:.0f} ms when unchanged")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--generator", type=Path, required=True)
    parser.add_argument("--baseline", type=Path, required=True)
    parser.add_argument("--products", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        large(options, Path(work))
        small(options, Path(work))


if __name__ == "__main__":
    main()
