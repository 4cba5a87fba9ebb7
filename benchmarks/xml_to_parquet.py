"""Compare `gatherer tables --format parquet` with `pandas.read_xml`, in time and peak memory.

    python benchmarks/xml_to_parquet.py [SHAPE...] [--megabytes 100] [--rounds 3] [--file XML]

Each shape is a made-up input. pandas is timed on `read_xml(path)` alone, which leaves out nested
records and reads none of a feed, and then with the records' XPath and `to_parquet`. Gatherer is
also run on ten times the input. It alone reads the shapes that are not one XML file. Linux only.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import count, islice
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

from inference import MB, measure

from mapper.tables.xml_rows import compiled_collect

WORDS = [a + b + c for a in ("ka", "lo", "mi", "zu") for b in "bdgnrstv" for c in ("a", "en", "ö")]
RECORDS_PER_FILE = 40
READ = "import pandas, sys; pandas.read_xml(sys.argv[1])"
CONVERT = "import pandas, sys; _, i, x, o = sys.argv; pandas.read_xml(i, xpath=x).to_parquet(o)"

Fields = dict[str, object]


def words(rng: Random, number: int) -> str:
    return " ".join(rng.choices(WORDS, k=number))


def moment(rng: Random) -> datetime:
    return datetime(2000, 1, 1, tzinfo=UTC) + timedelta(seconds=rng.randrange(800_000_000))


def fields(number: int, rng: Random) -> Fields:
    optional: Fields = {"town": rng.choice(WORDS)} if rng.random() < 0.7 else {}
    return optional | {
        "id": number,
        "code": f"{rng.randrange(10**6):07}",
        "hash": f"{rng.getrandbits(64):016x}",
        "name": f"{words(rng, 3)} {rng.randrange(1000)}",
        "count": rng.randrange(500),
        "price": f"{rng.randrange(10**6) / 100:.2f}",
        "day": moment(rng).date().isoformat(),
        "changed": moment(rng).isoformat(),
        "active": rng.choice(("true", "false")),
    }


def elements(values: Fields) -> str:
    return "".join(f"<{name}>{value}</{name}>" for name, value in values.items())


def flat(number: int, rng: Random) -> str:
    return f"<row>{elements(fields(number, rng))}</row>\n"


def attributes(number: int, rng: Random) -> str:
    pairs = (f'{name}="{value}"' for name, value in fields(number, rng).items())
    return f"<row {' '.join(pairs)}/>\n"


def nested(number: int, rng: Random) -> str:
    lines = "".join(
        f'\n  <line no="{n + 1}"><sku>A{rng.randrange(9999)}</sku><count>{rng.randrange(9)}</count>'
        f'<price currency="EUR">{rng.randrange(10**5) / 100:.2f}</price></line>'
        for n in range(rng.randint(1, 5))
    )
    buyer = elements({"name": words(rng, 2), "address": elements({"town": rng.choice(WORDS)})})
    inner = elements({"day": moment(rng).date(), "buyer": buyer, "lines": lines})
    return f'<order id="{number}">{inner}</order>\n'


def item(number: int, rng: Random) -> str:
    values: Fields = {
        "title": words(rng, 5),
        "link": f"https://news.example/{number}",
        "description": words(rng, rng.randrange(15, 90)),
        "pubDate": format_datetime(moment(rng)),
    }
    categories = "".join(elements({"category": word}) for word in rng.sample(WORDS, 2))
    return f"<item>{elements(values)}{categories}</item>\n"


def csv_line(number: int, rng: Random) -> str:
    return ",".join(map(str, ({"town": ""} | fields(number, rng)).values())) + "\n"


def json_line(number: int, rng: Random) -> str:
    return json.dumps(fields(number, rng)) + "\n"


class Shape(NamedTuple):
    """A kind of input."""

    record: Callable[[int, Random], str]
    start: str = "<data>\n"
    end: str = "</data>\n"
    xpath: str | None = "./*"
    """Where pandas finds the records, if it is compared."""
    suffix: str = ".xml"
    """Empty for a folder of small files."""


SHAPES = {
    "flat": Shape(flat),
    "attributes": Shape(attributes),
    "nested": Shape(nested),
    "rss": Shape(item, "<rss><channel>\n", "</channel></rss>\n", "channel/item"),
    "folder": Shape(nested, xpath=None, suffix=""),
    "csv": Shape(csv_line, ",".join({"town": ""} | fields(0, Random())) + "\n", "", None, ".csv"),
    "json": Shape(lambda n, rng: "," * (n > 1) + json_line(n, rng), "[", "]", None, ".json"),
    "jsonl": Shape(json_line, "", "", None, ".jsonl"),
}


def records(shape: Shape, size: float) -> Iterator[str]:
    rng, numbers = Random(0), count(1)
    while size > 0:
        yield (record := shape.record(next(numbers), rng))
        size -= len(record.encode())


def generate(shape: Shape, size: float, folder: Path) -> Path:
    path, rest = folder / f"input{shape.suffix}", records(shape, size)
    if shape.suffix:
        with path.open("w", encoding="utf-8") as file:
            file.write(shape.start)
            file.writelines(rest)
            file.write(shape.end)
        return path
    path.mkdir()
    for number, some in enumerate(iter(lambda: "".join(islice(rest, RECORDS_PER_FILE)), "")):
        (path / f"{number:07}.xml").write_text(shape.start + some + shape.end, encoding="utf-8")
    return path


def gatherer(path: Path, work: Path) -> list[str]:
    flags = ["--format", "parquet", "--folder", str(work / "tables")]
    return [sys.executable, "-m", "gatherer", "tables", str(path), *flags]


def compare(path: Path, xpath: str | None, work: Path, rounds: int) -> float:
    """Run the commands in turn, so that a noisy machine slows them alike. Gives our peak memory."""
    commands = {"gatherer": gatherer(path, work)}
    if xpath:
        output = str(work / "pandas.parquet")
        commands["read_xml"] = [sys.executable, "-c", READ, str(path)]
        commands["and to_parquet"] = [sys.executable, "-c", CONVERT, str(path), xpath, output]
    results = [{name: measure(line) for name, line in commands.items()} for _ in range(rounds)]
    for name in commands:
        wall, cpu, memory = map(median, zip(*(each[name] for each in results), strict=True))
        ratio = median(each["gatherer"].wall / each[name].wall for each in results)
        share = f"  Gatherer takes {ratio:.2f} of the time" * (name != "gatherer")
        print(f"  {name:<16}{wall:7.2f} s{cpu:7.2f} s of CPU{memory:7.0f} MB{share}", flush=True)
    return median(each["gatherer"].memory for each in results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--times", type=int, default=10, help="of the larger input; 1 skips it")
    parser.add_argument("--file", type=Path, help="an XML file of your own")
    parser.add_argument("--xpath", default="./*", help="of its records")
    options = parser.parse_args()
    if unknown := set(options.shapes) - set(SHAPES):
        parser.error(f"there is no shape {min(unknown)}")
    print(f"The inner loop is {'compiled' if compiled_collect else 'Python'}.")
    with tempfile.TemporaryDirectory() as folder:
        work, size = Path(folder, "work"), options.megabytes * MB
        if options.file:
            print(f"{options.file.name}, {options.file.stat().st_size / MB:.0f} MB")
            compare(options.file, options.xpath, Path(folder), options.rounds)
        for name in options.shapes or (() if options.file else SHAPES):
            print(f"{name}, {options.megabytes:g} MB")
            shape = SHAPES[name]
            (larger := work / "larger").mkdir(parents=True)
            peak = compare(generate(shape, size, work), shape.xpath, work, options.rounds)
            if options.times > 1:
                cost = measure(gatherer(generate(shape, size * options.times, larger), larger))
                growth = f"{cost.memory:.0f} MB, or {cost.memory / peak:.2f} times the memory"
                print(f"  {options.times} times the input: {cost.wall:.2f} s, {growth}", flush=True)
            shutil.rmtree(work)


if __name__ == "__main__":
    main()
