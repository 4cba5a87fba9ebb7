"""Time reading a page's tables, against pandas.read_html and as the rows grow.

    python benchmarks/tables.py [PAGE...]

Pages are HTML files, plain or compressed. Each time is the least processor time of several runs,
from the page's bytes to all its typed rows. pandas comes with the `bench` extra.
"""

import io
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas

from dtd.reading.archives import unpack
from dtd.reading.documents import Document
from gatherer.cli import tune_garbage_collector
from mapper.convert.html_format import XML_AND_HTML_FILES
from mapper.html.page import read_page
from mapper.tables.html_tables import page_tables

SIZES = (1_000, 10_000, 100_000)


def made_up_page(rows: int) -> bytes:
    """One table of text, whole numbers, grouped decimals and dates."""
    lines = (
        f"<tr><td>{n}</td><td><a href='/{n}'>Item {n}</a></td><td>{n * 7.31:,.2f}</td>"
        f"<td>{1990 + n % 35}-{n % 12 + 1:02}-{n % 28 + 1:02}</td><td>{n % 97}%</td></tr>\n"
        for n in range(rows)
    )
    head = "<tr><th>No.</th><th>Name</th><th>Price</th><th>Date</th><th>Share</th></tr>"
    return f"<html lang='en'><body><table>{head}{''.join(lines)}</table></body></html>".encode()


def with_gatherer(page: bytes) -> None:
    list(page_tables(read_page(Document.from_bytes("page", page))).rows())


def with_pandas(page: bytes) -> None:
    with suppress(ValueError):  # It raises this when a page has no table.
        pandas.read_html(io.BytesIO(page), flavor="lxml")


def seconds(work: Callable[[], None], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def compare(name: str, page: bytes, runs: int) -> tuple[float, float]:
    ours, theirs = (seconds(partial(read, page), runs) for read in (with_gatherer, with_pandas))
    report(name, ours, theirs)
    return ours, theirs


def report(name: str, ours: float, theirs: float) -> None:
    print(f"{name:<32}{ours * 1000:>12.1f}{theirs * 1000:>12.1f}{theirs / ours:>9.2f}", flush=True)


def main() -> None:
    tune_garbage_collector()
    print(f"{'page':<32}{'Gatherer ms':>12}{'pandas ms':>12}{'ratio':>9}")
    times = [
        compare(path.name, b"".join(document.chunks()), runs=7)
        for path in map(Path, sys.argv[1:])
        for document in unpack(Document.from_file(path), XML_AND_HTML_FILES)
    ]
    if times:
        report(f"all {len(times)} pages", sum(t[0] for t in times), sum(t[1] for t in times))
    for rows in SIZES:
        compare(f"made up, {rows:,} rows", made_up_page(rows), runs=3)


if __name__ == "__main__":
    main()
