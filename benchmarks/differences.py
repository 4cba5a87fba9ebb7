"""Time comparing pages of 1 MB and of 10 MB, against difflib and diff on the smaller.

    python benchmarks/differences.py [PAGE...]

Each time is processor time, from the two pages' bytes to the counts. The peers get the same
words, ready made, and difflib is stopped after a while. Each PAGE is compared with itself, a few
words replaced.
"""

import difflib
import random
import re
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path

from dtd.reading.documents import Document
from gatherer.cli import tune_garbage_collector
from mapper.diff.comparison import compare
from mapper.diff.inputs import read_input
from mapper.diff.words import words_in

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


def paragraph(size: int) -> list[str]:
    """The same prose as one block."""
    return ["<p>", *(block[3:].replace("</p>", "") for block in prose(size))]


def products(size: int) -> list[str]:
    """A feed's records, of about 300 bytes each."""
    return [
        f"<product><id>{n}</id><title>Kettle {n}</title><price>{n % 90 + 9}.99</price>"
        f"<description>{block[3 : block.index('<a')]}</description></product>\n"
        for n, block in enumerate(prose(size * 250 // 280))
    ]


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


def shuffled(old: list[str], new: list[str]) -> Pair:
    return old, random.Random(0).sample(new, len(new))


def repriced(records: list[str]) -> Pair:
    """One price in a hundred changes, and the products come in another order."""
    new = [r.replace(".99<", ".49<") if n % 100 == 50 else r for n, r in enumerate(records)]
    old, new = shuffled(records, new)
    return ["<products>", *old, "</products>"], ["<products>", *new, "</products>"]


CASES: dict[str, Callable[[int], Pair]] = {
    "prose, 1% of paragraphs edited": lambda size: edited(prose(size)),
    "prose, a tenth moved": lambda size: moved(prose(size)),
    "prose, shuffled": lambda size: shuffled(prose(size), prose(size)),
    "prose, all rewritten": lambda size: (prose(size), prose(size, seed=1)),
    "one paragraph, edited": lambda size: edited(paragraph(size)),
    "repeated rows, 1% edited": lambda size: edited(rows(size)),
    "repeated rows, a tenth moved": lambda size: moved(rows(size)),
    "repeated rows, all drawn again": lambda size: (rows(size), rows(size, seed=1)),
    "feed, shuffled, 1% repriced": lambda size: repriced(products(size)),
}


def with_gatherer(old: bytes, new: bytes, runs: int) -> tuple[float, int]:
    """The least time of several runs, and the words that are the same."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        counts = compare(Document.from_bytes("old", old), Document.from_bytes("new", new)).counts
        times.append(time.process_time() - start)
    return min(times), counts.get("total", "same")


def words_of(page: bytes) -> list[str]:
    found = compare(Document.from_bytes("empty", b""), Document.from_bytes("page", page))
    passages = chain(found.passages, *(product.passages for product in found.products or ()))
    return words_in([line for passage in passages for line in passage.new])


def with_diff(words: list[list[str]]) -> str:
    """The system's diff, on files of one word a line."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("old", "new")]
        for path, side in zip(paths, words, strict=True):
            path.write_text("\n".join(side) + "\n", encoding="utf-8")
        start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        output = subprocess.run(["diff", *paths], capture_output=True, check=False).stdout
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start
    same = len(words[0]) - output.count(b"\n< ")
    return f"{seconds:>8.2f}{same:>10,}"


def with_difflib(words: list[list[str]]) -> str:
    def stop(*_: object) -> None:
        raise TimeoutError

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
        page = read_input(Document.from_file(Path(path))).data
        sizes.append(len(page))
        times.append(with_gatherer(page, re.sub(rb">[A-Z][a-z]+ ", b">New ", page, count=10), 3)[0])
    print(
        f"{len(paths)} pages: median {statistics.median(sizes) / 1000:.0f} KB in "
        f"{statistics.median(times) * 1000:.0f} ms; "
        f"{sum(times) / sum(sizes) * 1e8:.0f} ms for each 100 KB; slowest {max(times):.2f} s"
    )


def main() -> None:
    tune_garbage_collector()
    if sys.argv[1:]:
        return real_pages(sys.argv[1:])
    peers = f"{'diff s':>8}{'same':>10}{'difflib s':>11}{'same':>10}"
    print(f"{'':32}{'1 MB s':>8}{'10 MB s':>9}{'ratio':>7}{'same':>10}{peers}")
    for name, make in CASES.items():
        small, large = (["".join(side).encode() for side in make(n * MB)] for n in (1, 10))
        (short, same), (long, _) = with_gatherer(*small, runs=3), with_gatherer(*large, runs=1)
        figures = f"{short:>8.2f}{long:>9.2f}{long / short:>7.1f}{same:>10,}"
        words = list(map(words_of, small))
        print(f"{name:<32}{figures}{with_diff(words)}{with_difflib(words)}", flush=True)
    return None


if __name__ == "__main__":
    main()
