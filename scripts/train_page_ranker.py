"""Learns the weights in `mapper/shops/data/rankers/` from saved pages, which label themselves.

    python -m scripts.train_page_ranker FOLDER... [--model NAME] [--write]

A folder holds `.html` or `.html.gz` files. An `index.tsv` in it may give each one's `file`, `type`
and `url`: a page of a type other than `product` teaches "none of these". A page's markup says what
its product is. The markup is then hidden, and a model learns to find the same values in the text.
"""

import argparse
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from mapper.shops.ranking import Features, Ranker
from mapper.values.data_files import load_data
from scripts.page_ranker.examples import MODELS, Labelled
from scripts.page_ranker.learning import cross_validate, outcome, train
from scripts.page_ranker.pages import training_pages

WEIGHTS = Path(__file__).parents[1] / "mapper" / "shops" / "data" / "rankers"


def report(name: str, examples: Sequence[Labelled], start: Features, *, verbose: bool) -> None:
    """Print how the starting weights do, and weights learned without the page's domain."""
    domains = {page.domain for page, _ in examples}
    print(f"{name}: {len(examples)} examples from {len(domains)} domains")
    kinds = ["scrambled" if page.is_augmented else "real" for page, _ in examples]
    starting = [outcome(Ranker(start), example) for _, example in examples]
    learned = cross_validate(examples, start)
    for label, outcomes in (("starting", starting), ("cross-validated", learned)):
        tally = Counter(zip(kinds, outcomes, strict=True))
        for kind in ("real", "scrambled"):
            counts = (f"{tally[kind, each]} {each}" for each in ("right", "wrong", "missed"))
            print(f"  {label} weights, {kind} pages: {', '.join(counts)}")
    for (page, _), kind, result in zip(examples, kinds, learned, strict=True):
        if verbose and result != "right":
            print(f"    {result}: {page.page.name} ({kind})")


def write_weights(file: Path, ranker: Ranker) -> None:
    text = file.read_text(encoding="utf-8")
    for name, weight in ranker.weights.items():
        text = re.sub(rf"(?m)^({name} = .*?weight = )[-\d.]+", rf"\g<1>{weight}", text)
    file.write_text(text, encoding="utf-8")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Learn the page rankers' weights.")
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--model", action="append", choices=MODELS, help="default: every model")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    parser.add_argument("--verbose", action="store_true", help="name the pages that are misread")
    options = parser.parse_args(arguments)
    pages = [page for folder in options.folders for page in training_pages(folder)]
    if not pages:
        parser.error("the folders hold no page with product markup, and none that an index names")
    for name in options.model or MODELS:
        start = {k: v["start"] for k, v in load_data("mapper.shops", f"rankers/{name}").items()}
        examples = [(page, each) for page in pages if (each := MODELS[name](page))]
        report(name, examples, start, verbose=options.verbose)
        if options.write:
            write_weights(WEIGHTS / f"{name}.toml", train(examples, start))


if __name__ == "__main__":
    main()
