"""List the likely keys and references of corpora, and what collecting the statistics costs.

    python benchmarks/keys.py PATH...

Each PATH is a file or a folder, and is one corpus. Refused documents are skipped.
"""

import argparse
import time
from functools import partial
from pathlib import Path

from dtd.inference.keys import find_keys, find_references
from dtd.inference.parallel import learn_all
from dtd.inference.structure import StructureTree
from dtd.reading.documents import documents_in
from gatherer.cli import tune_garbage_collector
from mapper.convert.conversion import to_xml
from mapper.convert.feed_files import DATA_FILES


def learn(corpus: Path, *, profile: bool) -> tuple[StructureTree, float]:
    """The tree, and the seconds of CPU that it took to learn and save."""
    documents, start = list(documents_in(corpus, DATA_FILES)), time.process_time()
    convert = partial(to_xml, wanted=DATA_FILES)
    tree = learn_all(documents, jobs=1, skip_bad=True, profile=profile, to_xml=convert).tree
    tree.dumps()
    return tree, time.process_time() - start


def main() -> None:
    """Print the findings."""
    parser = argparse.ArgumentParser(description="List likely keys and references.")
    parser.add_argument("corpora", type=Path, nargs="+", metavar="PATH")
    parser.add_argument("--cost", action="store_true", help="also learn without statistics")
    options = parser.parse_args()
    tune_garbage_collector()
    for corpus in options.corpora:
        tree, seconds = learn(corpus, profile=True)
        ratio = f", {seconds / learn(corpus, profile=False)[1]:.2f}x" if options.cost else ""
        print(f"{corpus.name}: {seconds:.2f} s of CPU{ratio}")
        for key in find_keys(tree):
            print(f"  key {key.field}: {key.reason}")
        for reference in find_references(tree):
            print(f"  reference {reference.field} -> {reference.key.field} ({reference.share:.0%})")


if __name__ == "__main__":
    main()
