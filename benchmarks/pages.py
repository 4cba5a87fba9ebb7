"""Time reading the products of saved pages, against extruct and against parsing alone.

    python benchmarks/pages.py PAGE...

Pages are HTML files, plain or compressed. Each time is the processor time of one first reading,
from the page's bytes, in a process that has read a few pages before. extruct comes with the `bench`
extra. It reads only the four kinds of markup that Gatherer reads too, and none of the text.
"""

import argparse
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles

import extruct

from dtd.reading.archives import unpack
from dtd.reading.documents import Document
from gatherer.cli import tune_garbage_collector
from mapper.convert.html_format import XML_AND_HTML_FILES
from mapper.html.page import read_page
from mapper.shops.page_products import page_products

WARM_UP_PAGES = 3
SYNTAXES = ["json-ld", "microdata", "opengraph", "rdfa"]


def with_gatherer(page: bytes) -> None:
    page_products(read_page(Document.from_bytes("page", page)))


def with_extruct(page: bytes) -> None:
    with suppress(ValueError):  # It raises this for some broken pages.
        extruct.extract(page, syntaxes=SYNTAXES, errors="ignore")


def parse(page: bytes) -> None:
    read_page(Document.from_bytes("page", page))


READERS = {"Gatherer": with_gatherer, "extruct": with_extruct, "parsing alone": parse}


def milliseconds(read: Callable[[bytes], None], page: bytes) -> float:
    start = time.process_time()
    read(page)
    return 1000 * (time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time reading the products of saved pages.")
    parser.add_argument("pages", nargs="+", type=Path, metavar="PAGE")
    files = map(Document.from_file, parser.parse_args().pages)
    pages = [b"".join(each.chunks()) for file in files for each in unpack(file, XML_AND_HTML_FILES)]
    if len(pages) <= WARM_UP_PAGES + 1:
        parser.error(f"give at least {WARM_UP_PAGES + 2} pages")
    tune_garbage_collector()
    rows = [[milliseconds(read, page) for read in READERS.values()] for page in pages]
    columns = list(zip(*rows[WARM_UP_PAGES:], strict=True))
    title = f"{len(columns[0])} pages"
    print(f"{title:<16}{'median ms':>11}{'90% ms':>9}{'most ms':>9}{'Gatherer / this':>17}")
    for name, times in zip(READERS, columns, strict=True):
        middle, high = median(times), quantiles(times, n=10)[-1]
        ratio = median(columns[0]) / middle
        print(f"{name:<16}{middle:>11.1f}{high:>9.1f}{max(times):>9.1f}{ratio:>17.2f}")


if __name__ == "__main__":
    main()
