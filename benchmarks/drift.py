"""Count the false alarms of `gatherer drift` on real data, and the injected faults that it finds.

    python benchmarks/drift.py SOURCE... [--part tuning|held-out] [--verbose]

A SOURCE is a folder, whose XML documents are the records, or a file in any format, which is split
at its main list of records. In the order given, every third source is held out from tuning.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from random import Random

from drift_faults import FAULTS
from lxml import etree

from dtd.drift.comparison import find_drift
from dtd.drift.findings import DriftKind, Finding
from dtd.inference.structure import StructureTree, learn_document
from dtd.reading.documents import Document
from dtd.reading.parser import Element
from mapper.convert.conversion import to_xml

MIN_RECORDS = 20
MAX_BYTES = 3_000_000
SEEDS = 3
FIELDS_PER_FAULT = 2
PARSER = etree.XMLParser(recover=True, remove_comments=True, remove_pis=True, no_network=True)
VALUE_KINDS = {"vanished", "empty", "magnitude", "format", "codes"}
"""These are judgements. Any other finding states that a thing never seen before has occurred."""

Tally = defaultdict[str, Counter[str]]


@dataclass
class Corpus:
    """Records in their own order. Without `holder`, each is a document."""

    name: str
    records: list[Element]
    holder: Element | None = None
    is_xml: bool = True

    def learn(self, records: list[Element], *, profile: bool = True) -> StructureTree:
        if self.holder is None:
            documents = [etree.tostring(record, encoding="utf-8") for record in records]
        else:
            self.holder.extend(map(deepcopy, records))
            documents = [etree.tostring(self.holder.getroottree(), encoding="utf-8")]
            del self.holder[-len(records) :]
        tree = StructureTree()
        for data in documents:
            learn_document(tree, Document.from_bytes(self.name, data), profile=profile)
        return tree


def read_folder(folder: Path) -> Corpus:
    """A seeded sample of the documents, in the order of their names."""
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".xml", ".conf"))
    chosen, size = [], 0
    for path in Random(1).sample(paths, len(paths)):
        if path.stat().st_size <= MAX_BYTES // 20 and size < MAX_BYTES:
            chosen.append(path)
            size += path.stat().st_size
    return Corpus(folder.name, [etree.parse(path, PARSER).getroot() for path in sorted(chosen)])


def read_file(path: Path) -> Corpus:
    """The main list is the one that holds most elements."""
    documents = to_xml([Document.from_file(path)])
    document = next(documents)
    root = etree.fromstring(b"".join(document.chunks()), PARSER)
    lists = [
        (holder, holder.findall(tag))
        for holder in root.iter("*")
        for tag, count in Counter(str(child.tag) for child in holder.iterchildren("*")).items()
        if count >= MIN_RECORDS
    ]
    if not lists:
        return Corpus(path.name, [])
    holder, records = max(lists, key=lambda each: sum(len(list(r.iter())) for r in each[1]))
    for record in records:
        holder.remove(record)
    return Corpus(path.name, records, holder, is_xml=not document.converted_from)


def splits(records: list[Element]) -> Iterator[tuple[str, list[Element], list[list[Element]]]]:
    """Each baseline, with the batches that are checked against it."""
    half = len(records) // 2
    yield "file order, halves", records[:half], [records[half:]]
    for seed in range(SEEDS):
        mixed = Random(seed).sample(records, len(records))
        yield "random, halves", mixed[:half], [mixed[half:]]
        yield "random, one record", mixed[:half], [[each] for each in mixed[-3:]]
        if half >= 2 * MIN_RECORDS:
            yield "random, baseline of 20", mixed[:MIN_RECORDS], [mixed[half:]]


def count_alarms(corpus: Corpus, tally: Tally, verbose: bool) -> None:
    for title, baseline, batches in splits(corpus.records):
        saved = corpus.learn(baseline)
        for batch in batches:
            findings = find_drift(saved, corpus.learn(batch))
            alarms = [finding for finding in findings if finding.kind in VALUE_KINDS]
            tally[title].update(checks=1, alarms=bool(alarms), novelty=len(findings) > len(alarms))
            for finding in findings if verbose else ():
                print(f"{corpus.name} ({title}) [{finding.kind}] {finding}")


def fields_of(records: list[Element]) -> dict[str, list[str]]:
    """The values of each leaf that every record has once, by its path."""
    values = defaultdict(list)
    for record in map(deepcopy, records):
        for leaf in record.iterdescendants("*"):
            if not len(leaf) and (text := (leaf.text or "").strip()):
                values[record.getroottree().getelementpath(leaf)].append(text)
    return {p: each for p, each in values.items() if len(each) == len(records) and "[" not in p}


def count_detections(corpus: Corpus, tally: Tally, verbose: bool) -> None:
    """A fault is found if it adds a finding to those of the same batch without it."""
    rng = Random(1)
    mixed = rng.sample(corpus.records, len(corpus.records))[:400]
    baseline, batch = mixed[: len(mixed) // 2], mixed[len(mixed) // 2 :]
    fields, clean = fields_of(mixed), corpus.learn(batch)
    trees = {"found": corpus.learn(baseline), "samples": corpus.learn(baseline, profile=False)}
    known = {name: set(map(_identity, find_drift(tree, clean))) for name, tree in trees.items()}
    for title, fault in FAULTS.items():
        paths = [path for path, values in fields.items() if fault.fits(values)]
        paths = paths if corpus.is_xml or not fault.needs_xml else []
        for path in rng.sample(paths, min(len(paths), FIELDS_PER_FAULT)):
            broken = list(map(deepcopy, batch))
            for record in rng.sample(broken, max(1, round(fault.share * len(broken)))):
                fault.apply(record.findall(path)[0])
            new = corpus.learn(broken)
            tally[title]["cases"] += 1
            for name, tree in trees.items():
                added = [f for f in find_drift(tree, new) if _identity(f) not in known[name]]
                tally[title][name] += bool(added)
                if name == "found":
                    tally[title]["once"] += len(added) == 1
                    if verbose and len(added) != 1:
                        where = f"{corpus.name} ({title}, {len(batch)}) {path} {fields[path][:4]}"
                        print("MISSED" if not added else "SEVERAL", where, *added[:3])


def _identity(finding: Finding) -> tuple[DriftKind, str]:
    return finding.kind, finding.path


def print_table(tally: Tally, columns: dict[str, str]) -> None:
    print(f"{'':28}", *(f"{heading:>16}" for heading in columns.values()))
    for title, counts in [*tally.items(), ("all", sum(tally.values(), Counter[str]()))]:
        print(f"{title:28}", *(f"{counts[column]:16}" for column in columns))


def main() -> None:
    """Print the figures."""
    parser = argparse.ArgumentParser(description="Measure `gatherer drift` on real data.")
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--part", choices=["tuning", "held-out"])
    parser.add_argument("--verbose", action="store_true", help="list each alarm and each miss")
    options = parser.parse_args()
    alarms: Tally = defaultdict(Counter)
    detections: Tally = defaultdict(Counter, {title: Counter() for title in FAULTS})
    corpora = (read_folder(p) if p.is_dir() else read_file(p) for p in options.sources)
    used = 0
    for number, corpus in enumerate((c for c in corpora if len(c.records) >= MIN_RECORDS), 1):
        if options.part in (None, "tuning" if number % 3 else "held-out"):
            used += 1
            count_alarms(corpus, alarms, options.verbose)
            count_detections(corpus, detections, options.verbose)
    print(f"{used} sources")
    print_table(alarms, {"checks": "checks", "alarms": "value alarms", "novelty": "new structure"})
    columns = {"cases": "cases", "found": "found", "once": "as one finding"}
    print_table(detections, columns | {"samples": "by samples alone"})


if __name__ == "__main__":
    main()
