"""Time comparing pages of 1 MB and of 10 MB, against difflib on the smaller.

    python benchmarks/differences.py [PAGE...]

Each time is processor time, from the two pages' bytes to the counts. difflib gets the same words,
ready made, and is stopped after a while. Each PAGE is compared with itself, a few words replaced.
"""

import difflib
import gc
import random
import re
import signal
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from dtd.reading.documents import Document
from gatherer.changes.diffing.comparing import compare
from gatherer.changes.diffing.reading import read_version
from gatherer.changes.diffing.words import words_in

MB = 1_000_000
PEER_SECONDS = 20
VOCABULARY = [f"word{n}" for n in range(5000)]
WEIGHTS = [1 / rank for rank in range(1, 5001)]

Pair = tuple[list[str], list[str]]


def prose(size: int, seed: int = 0) -> list[str]:
    """Paragraphs of about 250 bytes, with a link each. Words follow Zipf's law."""
    words = random.Random(seed).choices(VOCABULARY, WEIGHTS, k=size // 250 * 30)
    return [
        f"<p>{' '.join(words[n : n + 30])} <a href='/{seed}/{n}'>more</a></p>\n"
        for n in range(0, len(words), 30)
    ]


def rows(size: int, seed: int = 0) -> list[str]:
    """A table with only eight different rows."""
    cells = partial(random.Random(seed).choices, ("<td>yes</td>", "<td>no</td>"), k=3)
    return ["<table>", *(f"<tr>{''.join(cells())}</tr>\n" for _ in range(size // 44))]


def edited(blocks: list[str]) -> Pair:
    """A word is put into one block in a hundred."""
    return blocks, [
        block.replace("</", " new</", 1) if n % 100 == 50 else block
        for n, block in enumerate(blocks)
    ]


def moved(blocks: list[str]) -> Pair:
    """The second tenth goes to the end."""
    tenth = len(blocks) // 10
    return blocks, blocks[:tenth] + blocks[2 * tenth :] + blocks[tenth : 2 * tenth]


CASES: dict[str, Callable[[int], Pair]] = {
    "prose, 1% of paragraphs edited": lambda size: edited(prose(size)),
    "prose, a tenth moved": lambda size: moved(prose(size)),
    "prose, all rewritten": lambda size: (prose(size), prose(size, seed=1)),
    "repeated rows, 1% edited": lambda size: edited(rows(size)),
    "repeated rows, a tenth moved": lambda size: moved(rows(size)),
    "repeated rows, all drawn again": lambda size: (rows(size), rows(size, seed=1)),
}


def with_gatherer(old: bytes, new: bytes, runs: int) -> tuple[float, int]:
    """The least time of several runs, and the words that are the same."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        counts = compare(Document.from_bytes("old", old), Document.from_bytes("new", new)).counts
        times.append(time.process_time() - start)
    return min(times), counts.of("total", "same")


def with_difflib(old: bytes, new: bytes) -> str:
    def stop(*_: object) -> None:
        raise TimeoutError

    pages = (Document.from_bytes("page", page) for page in (old, new))
    words = [words_in(compare(page, page).passages[0].old) for page in pages]
    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, PEER_SECONDS)
    start = time.process_time()
    try:
        blocks = difflib.SequenceMatcher(None, *words).get_matching_blocks()
    except TimeoutError:
        return f"{f'> {PEER_SECONDS}':>11}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return f"{time.process_time() - start:>11.2f}{sum(block.size for block in blocks):>10,}"


def real_pages(paths: list[str]) -> None:
    sizes, times = [], []
    for path in paths:
        page = read_version(Document.from_file(Path(path))).data
        sizes.append(len(page))
        times.append(with_gatherer(page, re.sub(rb">[A-Z][a-z]+ ", b">New ", page, count=10), 3)[0])
    print(
        f"{len(paths)} pages: median {statistics.median(sizes) / 1000:.0f} KB in "
        f"{statistics.median(times) * 1000:.0f} ms; "
        f"{sum(times) / sum(sizes) * 1e8:.0f} ms for each 100 KB; slowest {max(times):.2f} s"
    )


def main() -> None:
    gc.set_threshold(100_000, 10, 10)  # As the command line does.
    if sys.argv[1:]:
        return real_pages(sys.argv[1:])
    print(
        f"{'':32}{'1 MB s':>8}{'10 MB s':>9}{'ratio':>7}{'same':>10}{'difflib s':>11}{'same':>10}"
    )
    for name, make in CASES.items():
        small, large = (["".join(side).encode() for side in make(n * MB)] for n in (1, 10))
        (short, same), (long, _) = with_gatherer(*small, runs=3), with_gatherer(*large, runs=1)
        figures = f"{short:>8.2f}{long:>9.2f}{long / short:>7.1f}{same:>10,}"
        print(f"{name:<32}{figures}{with_difflib(*small)}", flush=True)
    return None


if __name__ == "__main__":
    main()
