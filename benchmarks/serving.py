"""Searches per CPU second of `gatherer serve`, against another checkout's.

    python benchmarks/serving.py --generator make_feed.py --against CHECKOUT [--products 10000]

`GENERATOR N` prints a Google Merchant feed of N products. Each checkout loads it, prunes as a
server or worker does at its first start, and serves it. The servers take turns to answer the same
requests over loopback. No request is sent twice. Words are drawn evenly from the distinct words of
some titles, and the CPU time is read from Linux's `/proc`.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from loading import generated

Product = dict[str, Any]
Request = Callable[[Product, str], str]
"""The path to ask for, given a product and a word of its title."""

BATCH = 25


def search(text: str, **more: object) -> str:
    return f"products?{urlencode({'q': text, **more})}"


def two_words(product: Product, word: str) -> str:
    return f"{product['brand']} {word}"


MIX: dict[str, Request] = {
    "one word": lambda p, word: search(word),
    "two words": lambda p, word: search(two_words(p, word)),
    "a model code": lambda p, word: search(p["title"].split()[-1]),
    "a filter": lambda p, word: search(word, availability="in_stock", min_price=int(p["key"]) % 99),
    "a sort": lambda p, word: search(word, sort="price"),
}
OTHERS: dict[str, Request] = {
    "a typo": lambda p, word: search(two_words(p, word[:3] + word[2:])),
    "an unknown word": lambda p, word: search(f"{two_words(p, word)} xylophonic"),
    "grouped": lambda p, word: search(word, grouped="true"),
    "one product": lambda p, word: f"products/{p['key']}",
    "suggest": lambda p, word: f"suggest?q={word[:5]}",
}


class Server:
    """A running `gatherer serve`."""

    def __init__(self, pid: int, port: int, token: str) -> None:
        self._stat = Path(f"/proc/{pid}/stat")
        self._connection = HTTPConnection("127.0.0.1", port)
        self._headers = {"Authorization": f"Bearer {token}"}

    def get(self, path: str) -> tuple[int, bytes]:
        self._connection.request("GET", f"/api/v1/{path}", headers=self._headers)
        response = self._connection.getresponse()
        return response.status, response.read()

    def cpu_seconds(self) -> float:
        ticks = self._stat.read_text().rpartition(")")[2].split()[11:13]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def time(self, paths: list[str]) -> float:
        """Infinite if it lacks the route."""
        start = self.cpu_seconds()
        answered = all(self.get(path)[0] == 200 for path in paths)
        return self.cpu_seconds() - start if answered else float("inf")


@contextmanager
def served(checkout: Path, data: Path, feed: Path) -> Iterator[Server]:
    variables = {"PYTHONPATH": checkout, "GATHERER_DATA": data, "GATHERER_DATABASE_URL": ""}
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    options: dict[str, Any] = {"cwd": checkout, "env": environment, "text": True}
    command = [sys.executable, "-u", "-m", "gatherer"]
    if not data.exists():
        for words in (["site", "add", "shop", str(feed)], ["gather"], ["prune"]):
            subprocess.check_output([*command, *words], **options)
    token = subprocess.check_output([*command, "token", "create", "benchmark"], **options).strip()
    serve = [*command, "serve", "--port", "0", "--no-jobs"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, **options) as process:
        try:
            (port,) = re.findall(r":(\d+)/", process.stdout.readline())
            yield Server(process.pid, int(port), token)
        finally:
            process.terminate()


def subjects(server: Server, count: int) -> list[tuple[Product, str]]:
    """Different products, each with another word."""
    by_word: dict[str, Product] = {}
    page: dict[str, Any] = {"next": ""}
    while len(by_word) < count and page["next"] is not None:
        page = json.loads(server.get(f"products?limit=1000&cursor={page['next']}")[1])
        for product in page["items"]:
            new = (word for word in product["title"].split()[1:-1] if word not in by_word)
            by_word[next(new, "")] = product
    found = [(product, word) for word, product in by_word.items() if word]
    return random.Random(1).sample(found, count)


def compare(servers: list[Server], count: int) -> None:
    kinds = MIX | OTHERS
    drawn = iter(subjects(servers[0], (count + BATCH) * len(kinds)))
    seconds = {name: [0.0] * len(servers) for name in kinds}
    for turn in range(count // BATCH + 1):
        for name, request in kinds.items():
            paths = [request(*next(drawn)) for _ in range(BATCH)]
            for at, server in enumerate(servers):
                taken = server.time(paths)
                seconds[name][at] += taken if turn else 0  # The first turn warms it up.
    mix = [sum(seconds[name][at] for name in MIX) / len(MIX) for at in range(len(servers))]
    for name, (own, *other) in (seconds | {f"the first {len(MIX)} together": mix}).items():
        line = f"{name}: {count / own:.0f} per CPU second"
        if other and other[0] < float("inf"):
            line += f", against {count / other[0]:.0f}: {other[0] / own:.1f}x"
        print(line)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--generator", type=Path, required=True)
    parser.add_argument("--against", type=Path, nargs="?", metavar="CHECKOUT")
    parser.add_argument("--products", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=8, help=f"of {BATCH} requests of each kind")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the catalogues for reuse")
    options = parser.parse_args()
    checkouts = filter(None, [Path(__file__).parent.parent, options.against])
    with ExitStack() as stack:
        work = (options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        if not (feed := work / "feed.xml").exists():
            generated(options.generator, feed, options.products)
        servers = [
            stack.enter_context(served(checkout.resolve(), work / f"data{at}", feed))
            for at, checkout in enumerate(checkouts)
        ]
        compare(servers, options.rounds * BATCH)


if __name__ == "__main__":
    main()
