"""Compare `gatherer infer` with Trang: speed on a corpus, a small file, and peak memory.

    python benchmarks/inference.py CORPUS [--rounds N]
    python benchmarks/inference.py FEED --baseline SCRIPT [--rounds N]

CORPUS is a folder of XML files, such as `usr/share/games/mame/hash` in Debian's `mame-data`.
Both `gatherer` and `trang` must be on the PATH. Linux only.

The second form times a first load's learning of a feed against `SCRIPT FEED DATABASE`.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

from dtd.inference.walker import compiled_walk
from dtd.reading.documents import documents_in
from gatherer.cli import tune_garbage_collector
from mapper.convert.products import learn_feed

MB = 1_000_000


class Cost(NamedTuple):
    """Seconds of wall and CPU time, and the peak memory of the largest process in MB."""

    wall: float
    cpu: float
    memory: float


def measure(command: list[str]) -> Cost:
    """Run a command, which must succeed."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed.")
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start, cpu, usage.ru_maxrss * 1024 / MB)


def compare(title: str, files: list[Path], variants: list[list[str]], rounds: int) -> None:
    """Run Trang and each variant in turn, so that a noisy machine slows them alike."""
    paths, output = list(map(str, files)), str(files[0].with_name("out.dtd"))
    commands = {"trang": ["trang", "-I", "xml", "-O", "dtd", *paths, output]}
    for flags in variants:
        commands[" ".join(["gatherer", *flags])] = ["gatherer", "infer", *paths, *flags]
    results = [{name: measure(line) for name, line in commands.items()} for _ in range(rounds)]
    print(f"{title}, medians of {rounds} rounds")
    for name in commands:
        wall, cpu, memory = map(median, zip(*(result[name] for result in results), strict=True))
        ratio = median(result[name].wall / result["trang"].wall for result in results)
        print(
            f"  {name:18} {wall:6.2f} s wall {cpu:6.2f} s CPU {memory:5.0f} MB"
            f"  {ratio:.2f} of Trang's wall time"
        )


def compare_learning(feed: Path, baseline: Path, rounds: int) -> None:
    """Run the baseline and `learn_feed` in turn. Each uses one core, so CPU time is compared."""
    tune_garbage_collector()
    pairs = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as scratch:
            floor = measure([sys.executable, str(baseline), str(feed), f"{scratch}/feed.db"]).cpu
        start = time.process_time()
        learn_feed(documents_in(feed))
        pairs.append((time.process_time() - start, floor))
    learning, floor = map(median, zip(*pairs, strict=True))
    ratio = median(ours / theirs for ours, theirs in pairs)
    print(f"Learning {learning:.2f} s CPU, the baseline {floor:.2f} s: {ratio:.2f}x")


def without_doctypes(corpus: Path, folder: Path) -> list[Path]:
    """Copy a corpus. Trang would load the DTD that a document names."""
    copies = []
    for number, path in enumerate(sorted(corpus.rglob("*.xml"))):
        copies.append(folder / f"{number}.xml")
        with path.open("rb") as lines, copies[-1].open("wb") as copy:
            copy.writelines(re.sub(rb"<!DOCTYPE[^>\[]*>", b"", line) for line in lines)
    return copies


def write_feed(path: Path, size: int) -> Path:
    """A seeded feed of about so many bytes, in which no two products are alike."""
    rng = Random(1)
    optional = ["brand", "colour", "gtin", "image", "size", "weight"]
    with path.open("w") as feed:
        written = feed.write("<feed>\n")
        while written < size:
            tags = ["title", "price", *(tag for tag in optional if rng.random() < 0.6)]
            fields = "".join(f"<{tag}>{rng.randbytes(20).hex()}</{tag}>" for tag in tags)
            written += feed.write(f'<item id="{written}">{fields}</item>\n')
        feed.write("</feed>\n")
    return path


def main() -> None:
    """Print the figures."""
    parser = argparse.ArgumentParser(description="Compare `gatherer infer` with Trang.")
    parser.add_argument("corpus", type=Path, help="a folder of XML files, or a feed")
    parser.add_argument("--baseline", type=Path, help="a script that loads the feed")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print(f"The inner loop is {'compiled' if compiled_walk else 'Python'}.")
    if options.baseline:
        compare_learning(options.corpus, options.baseline, options.rounds)
        return
    if missing := [program for program in ("gatherer", "trang") if not shutil.which(program)]:
        parser.error(f"{' and '.join(missing)} must be on the PATH")
    with tempfile.TemporaryDirectory() as scratch:
        files = without_doctypes(options.corpus, Path(scratch))
        if not files:
            parser.error(f"{options.corpus} holds no .xml file")
        title = f"{len(files)} files, {sum(file.stat().st_size for file in files) / MB:.0f} MB"
        compare(title, files, [[], ["--jobs", "1"]], options.rounds)
        feed = Path(scratch, "feed.xml")
        compare("One file of 10 kB", [write_feed(feed, 10_000)], [[]], 3 * options.rounds)
        small, large = (
            measure(["gatherer", "infer", str(write_feed(feed, size)), "--format", "xsd"]).memory
            for size in (15 * MB, 150 * MB)
        )
    print(f"Peak memory: {small:.0f} MB on 15 MB, {large:.0f} MB on 150 MB ({large / small:.2f}x)")


if __name__ == "__main__":
    main()
