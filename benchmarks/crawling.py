"""Crawls a made-up shop on loopback twice, with one price changed between, by the command line.

    python benchmarks/crawling.py [--pages 2000] [--shop small|large|unmarked] [--sitemap] [--token]

It prints the second crawl's time against the first's, and the first's peak memory against that
for a tenth of the pages. The server sends no ETag and no Last-Modified, and every page is fetched.
"""

import argparse
import json
import os
import random
import secrets
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

PER_LIST = 24
WORDS = (
    "oak steel linen wool copper maple slate amber cedar ivory lamp chair kettle shelf basket "
    "mirror stool blanket vase clock sturdy light folding round tall soft woven glazed plain warm"
).split()


@dataclass
class Shop:
    """About `pages` pages: the products', and their listings or a sitemap."""

    pages: int
    kind: str = "small"
    sitemap: bool = False
    token: bool = False
    """Whether each answer has a new token in a form."""
    reduced: int | None = None
    requests: int = 0

    @property
    def products(self) -> int:
        return self.pages - 2 if self.sitemap else (self.pages - 1) * PER_LIST // (PER_LIST + 1)

    def answer(self, origin: str, path: str) -> str | None:
        kind, _, number = path.strip("/").partition("/")
        lists = -(-self.products // PER_LIST)
        if path == "/" and self.sitemap:
            return self._page("Welcome", "", '<link rel="sitemap" href="/sitemap.xml">')
        if path == "/":
            links = (f'<li><a href="/list/{n}">{words(n, 2)}</a></li>' for n in range(lists))
            return self._page("Welcome", f"<ul>{''.join(links)}</ul>")
        if path == "/sitemap.xml" and self.sitemap:
            urls = "".join(f"<url><loc>{origin}/item/{n}</loc></url>" for n in range(self.products))
            return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>'
        if kind == "list":
            numbers = range(self.products)[int(number) * PER_LIST :][:PER_LIST]
            tiles = "".join(map(self._tile, numbers))
            return self._page(words(int(number), 2), f'<div class="products">{tiles}</div>')
        return self._product(int(number)) if kind == "item" else None

    def price(self, number: int) -> str:
        return f"{20 + number * 37 % 480 - (number == self.reduced)}.{number % 90 + 10}"

    def _tile(self, number: int) -> str:
        return (
            f'<div class="tile"><a href="/item/{number}"><img src="/{number}.jpg" alt="">'
            f'<h3>{title(number)}</h3></a><span class="price">€{self.price(number)}</span></div>'
        )

    def _product(self, number: int) -> str:
        offer = {"@type": "Offer", "price": self.price(number), "priceCurrency": "EUR"}
        markup = {"@context": "https://schema.org", "@type": "Product", "name": title(number)}
        markup |= {"sku": f"A-{number:05}", "description": words(number, 40)}
        script = json.dumps(markup | {"offers": offer})
        body = (
            f'<img src="/{number}.jpg" alt=""><p class="price">€{self.price(number)}</p>'
            f"<p>In stock</p><button>Add to cart</button><p>SKU: A-{number:05}</p>"
            f'<div class="description">{words(number, 120)}</div>'
        )
        if self.kind != "small":
            notes = (f"<li><p>{words(number * 100 + n, 100)}</p></li>" for n in range(60))
            others = (self._tile((number + n * 7) % self.products) for n in range(1, 9))
            body += f'<ul class="reviews">{"".join(notes)}</ul>'
            body += f'<aside class="related"><h2>You may also like</h2>{"".join(others)}</aside>'
        head = f'<script type="application/ld+json">{script}</script>'
        return self._page(title(number), body, "" if self.kind == "unmarked" else head)

    def _page(self, heading: str, body: str, head: str = "") -> str:
        menu = '<a href="/">Home</a>'
        if self.kind != "small":
            link = '<li class="menu-item"><a class="menu-link" href="{}"><span>{}</span></a></li>'
            own = ["/"] if self.sitemap else [f"/list/{n}" for n in range(7)]
            targets = [*own, *(f"https://help.example/topics/{n}" for n in range(200))]
            menu = "".join(link.format(each, words(n, 3)) for n, each in enumerate(targets))
            rules = "".join(f"window.setting{n} = '{words(n, 6)}';" for n in range(500))
            head += f"<script>{rules}</script>"
        token = secrets.token_hex(16) if self.token else ""
        return (
            f'<!doctype html><html lang="en"><head><title>{heading} | Corner Shop</title>{head}'
            f"</head><body><nav><ul>{menu}</ul></nav><main><h1>{heading}</h1>{body}</main>"
            f'<footer><form><input type="hidden" name="csrf" value="{token}"></form>'
            f"<p>{words(0, 40)}</p></footer></body></html>"
        )


def words(seed: int, count: int) -> str:
    return " ".join(random.Random(seed).choices(WORDS, k=count)).capitalize()


def title(number: int) -> str:
    return f"{words(number, 3)} no. {number}"


@contextmanager
def served(shop: Shop) -> Iterator[str]:
    """The shop's address. Answers are made beforehand, so that the server's time counts little."""
    ready: dict[tuple[str, bool], str | None] = {}

    def answer(path: str) -> str | None:
        key = path, shop.reduced is not None and not path.startswith("/item/")
        if shop.token or path == f"/item/{shop.reduced}" or key not in ready:
            ready[key] = shop.answer(origin, path)
        return ready[key]

    class Handler(socketserver.StreamRequestHandler):
        disable_nagle_algorithm = True

        def handle(self) -> None:
            while lines := list(iter(lambda: self.rfile.readline().strip(), b"")):
                text = answer(lines[0].split()[1].decode())
                shop.requests += text is not None
                status, body = "200 OK" if text else "404 Not Found", (text or "").encode()
                head = f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\n\r\n"
                self.wfile.write(head.encode() + body)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        origin = f"http://127.0.0.1:{server.server_address[1]}"
        for number in () if shop.token else range(shop.products):
            answer(f"/item/{number}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"{origin}/"
        finally:
            server.shutdown()


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def gatherer(data: Path, *words: object) -> Cost:
    """Run a command. A small process starts it, as a child's peak includes its parent's size."""
    environment = {**os.environ, "GATHERER_DATA": str(data), "GATHERER_DATABASE_URL": ""}
    starter = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "u = resource.getrusage(resource.RUSAGE_CHILDREN); "
        "print(u.ru_utime + u.ru_stime, u.ru_maxrss / 1024)"
    )
    command = [sys.executable, "-c", starter, sys.executable, "-m", "gatherer", *map(str, words)]
    start = time.perf_counter()
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    *output, usage = done.stdout.splitlines()
    cpu, peak = map(float, usage.split())
    return Cost(time.perf_counter() - start, cpu, peak, " ".join(output))


def crawls(shop: Shop, count: int) -> Iterator[Cost]:
    with tempfile.TemporaryDirectory() as folder, served(shop) as address:
        options = "--max-pages", 2 * shop.pages, "--fetch-every-page"
        gatherer(Path(folder), "site", "add", "shop", address, *options)
        for _ in range(count):
            shop.requests = 0
            cost = gatherer(Path(folder), "gather")
            print(
                f"{shop.requests:,} pages: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} s of CPU, "
                f"{cost.megabytes:.0f} MB. {cost.output}"
            )
            yield cost
            shop.reduced = shop.products // 2


def main() -> None:
    parser = argparse.ArgumentParser(description="Time two crawls of a made-up shop.")
    parser.add_argument("--pages", type=int, default=2000)
    parser.add_argument("--shop", choices=("small", "large", "unmarked"), default="small")
    parser.add_argument("--sitemap", action="store_true", help="a sitemap in place of listings")
    parser.add_argument("--token", action="store_true", help="a new token in every answer")
    options = parser.parse_args()
    shop = Shop(options.pages, options.shop, options.sitemap, options.token)
    (tenth,) = crawls(replace(shop, pages=shop.pages // 10), 1)
    first, second = crawls(shop, 2)
    by_cpu = second.cpu_seconds / first.cpu_seconds
    print(f"second crawl: {second.seconds / first.seconds:.2f}x ({by_cpu:.2f}x by CPU)")
    print(f"peak memory, against a tenth of the pages: {first.megabytes / tenth.megabytes:.2f}x")


if __name__ == "__main__":
    main()
