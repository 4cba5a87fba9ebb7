"""Compare Gatherer's RELAX NG with Trang's: right documents accepted, and wrong ones rejected.

    python benchmarks/relaxng.py CORPUS... [--each]

A CORPUS is a folder of XML files. Each tool learns from every second file; with `--each`, every
file is a corpus of its own. A mutant is a learned document with one edit that breaks a rule which
all learned documents keep. A document counts only if Jing and libxml2 both give the right answer,
and Jing again with Gatherer's compact syntax. `jing` and `trang` must be on the PATH.
"""

import argparse
import copy
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise
from pathlib import Path
from random import Random

from lxml import etree

from dtd import StructureTree, extract_rnc, extract_rng

Element = etree._Element
Place = tuple[str, str]
MUTANTS_PER_KIND = 25
PARSER = etree.XMLParser(remove_comments=True, remove_pis=True)
NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,9})(\.[0-9]{1,9})?")


def place_of(element: Element) -> Place:
    parent = element.getparent()
    return "" if parent is None else str(parent.tag), str(element.tag)


class Mutator:
    """Finds the rules that documents keep, with no help from either tool, and breaks them."""

    def __init__(self, roots: list[Element]) -> None:
        self._rng = Random(1)
        self._elements: defaultdict[Place, list[Element]] = defaultdict(list)
        for root in roots:
            for element in root.iter():
                self._elements[place_of(element)].append(element)
        self._edits: defaultdict[str, list[tuple[Element, list[Element] | str]]] = defaultdict(list)
        for place, elements in self._elements.items():
            self._find_edits(place, elements)

    def _find_edits(self, place: Place, elements: list[Element]) -> None:
        """One edit for each rule, so that a common element weighs no more than a rare one."""
        counts = [Counter(child.tag for child in element) for element in elements]
        orders = {
            pair
            for word in {tuple(child.tag for child in element) for element in elements}
            for pair in _ordered_pairs(word)
        }
        element = self._rng.choice(elements)
        children, own = list(element), {tag for each in counts for tag in each}
        self._edits["unknown element"].append((element, [*children, etree.Element("unheard-of")]))
        if not own and all(NUMBER.fullmatch(each.text or "") for each in elements):
            self._edits["wrong type"].append((element, "many"))
        for tag, child in {child.tag: child for child in children}.items():
            if all(each[tag] for each in counts):
                self._edits["missing child"].append(
                    (element, [c for c in children if c.tag != tag])
                )
            if all(each[tag] <= 1 for each in counts):
                at = children.index(child)
                self._edits["repeated child"].append((element, children[: at + 1] + children[at:]))
        swaps = {(a.tag, b.tag): at for at, (a, b) in enumerate(pairwise(children))}
        for (first, second), at in swaps.items():
            if first != second and (second, first) not in orders:
                swapped = [*children[:at], children[at + 1], children[at], *children[at + 2 :]]
                self._edits["wrong order"].append((element, swapped))
        for other_place, others in self._elements.items():
            if other_place[1] == place[1] and any(child.tag not in own for child in others[0]):
                self._edits["other parent's content"].append((element, list(others[0])))

    def mutants(self) -> Iterator[tuple[str, Element]]:
        for kind, edits in self._edits.items():
            for element, content in self._rng.sample(edits, min(len(edits), MUTANTS_PER_KIND)):
                tree = element.getroottree()
                root = copy.deepcopy(tree.getroot())
                target = root.find(tree.getelementpath(element))
                assert target is not None
                target.text = content if isinstance(content, str) else None
                target[:] = [] if isinstance(content, str) else map(copy.deepcopy, content)
                yield kind, root


def _ordered_pairs(word: tuple[object, ...]) -> set[tuple[object, object]]:
    first = {tag: at for at, tag in reversed(list(enumerate(word)))}
    last = {tag: at for at, tag in enumerate(word)}
    pairs = (pair for a, b in combinations(first, 2) for pair in ((a, b), (b, a)))
    return {(a, b) for a, b in pairs if first[a] < last[b]}


def rejected_by_jing(schema: Path, files: list[Path]) -> set[Path]:
    flags = ["-c"] if schema.suffix == ".rnc" else []
    command = ["jing", "-i", *flags, str(schema), *map(str, files)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    named = {Path(line.partition(":")[0]) for line in done.stdout.splitlines()}
    if done.returncode and not named & set(files):
        sys.exit(f"Jing cannot use {schema.name}: {done.stdout}{done.stderr}")
    return named


def score(corpus: list[Path], folder: Path, totals: Counter[tuple[str, str]]) -> None:
    """Add one corpus to the totals, which are by row and by tool."""
    roots = [etree.parse(path, PARSER).getroot() for path in corpus]
    cases = [("learned", root) for root in roots[::2]] + [("unseen", root) for root in roots[1::2]]
    cases += Mutator(roots[::2]).mutants()
    files = [folder / f"{number}.xml" for number in range(len(cases))]
    for file, (kind, root) in zip(files, cases, strict=True):
        file.write_bytes(etree.tostring(root, encoding="utf-8"))
        totals[kind, "of"] += 1
    learned, tree = files[: len(roots[::2])], StructureTree()
    for file in learned:
        tree.learn(file)
    (folder / "Gatherer.rng").write_text(extract_rng(tree), encoding="utf-8")
    (folder / "Gatherer.rnc").write_text(extract_rnc(tree), encoding="utf-8")
    subprocess.run(["trang", "-I", "xml", *learned, folder / "Trang.rng"], check=True)

    for tool in ("Gatherer", "Trang"):
        by_jing = [rejected_by_jing(schema, files) for schema in folder.glob(f"{tool}.rn?")]
        start = time.process_time()
        libxml2 = etree.RelaxNG(file=str(folder / f"{tool}.rng"))
        for file, (kind, root) in zip(files, cases, strict=True):
            verdicts = {libxml2.validate(root), *(file not in rejected for rejected in by_jing)}
            totals[kind, tool] += verdicts == {kind in ("learned", "unseen")}
            totals["validators disagree", tool] += len(verdicts) > 1
        totals["libxml2, ms of CPU", tool] += round(1000 * (time.process_time() - start))


def main() -> None:
    """Print the figures."""
    parser = argparse.ArgumentParser(description="Compare Gatherer's RELAX NG with Trang's.")
    parser.add_argument("corpora", metavar="CORPUS", type=Path, nargs="+")
    parser.add_argument("--each", action="store_true", help="learn from each file alone")
    options = parser.parse_args()
    totals: Counter[tuple[str, str]] = Counter()
    for folder in options.corpora:
        files = sorted(folder.rglob("*.xml"))
        if not files:
            parser.error(f"{folder} holds no .xml file")
        for corpus in [[file] for file in files] if options.each else [files]:
            with tempfile.TemporaryDirectory() as scratch:
                score(corpus, Path(scratch), totals)
    columns = "Gatherer", "Trang", "of"
    print(f"{'':24}", *(f"{column:>9}" for column in columns))
    for row in dict.fromkeys(row for row, _ in totals):
        print(f"{row:24}", *(f"{totals.get((row, column), ''):>9}" for column in columns))


if __name__ == "__main__":
    main()
