"""Learns the weights in `mapper/shops/data/rankers/` from saved pages, which label themselves.

    python scripts/train_page_ranker.py FOLDER... [--model NAME] [--write]

A folder holds `.html` or `.html.gz` files. An `index.tsv` in it may give each one's `file`, `type`
and `url`: a page of a type other than `product` teaches "none of these". A page's markup says what
its product is. The markup is then hidden, and a model learns to find the same values in the text.
"""

import argparse
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dtd.reading.documents import Document
from mapper.html.links import preferred_url, url_key
from mapper.html.page import Page, read_page
from mapper.shops.brand import brand_candidates
from mapper.shops.main_product import find_candidates, main_candidates, page_titles
from mapper.shops.product import PageProduct, fill_gaps
from mapper.shops.product_code import code_candidates
from mapper.shops.product_page import page_features
from mapper.shops.ranking import NO_CANDIDATE, Features, Ranker, softmax
from mapper.shops.structured.jsonld import jsonld_items
from mapper.shops.structured.microdata import microdata_items, rdfa_items
from mapper.shops.structured.opengraph import opengraph_item
from mapper.shops.structured.products import read_product
from mapper.shops.visible.amounts import ShownAmount, find_amounts
from mapper.shops.visible.headings import find_headings
from mapper.shops.visible.page_text import PageText
from mapper.shops.visible.price_pairs import paid_price
from mapper.shops.visible.product_area import find_cards
from mapper.shops.visible.shown_product import ShownProduct, find_shown_product
from mapper.shops.words import bare, name_similarity
from mapper.values.data_files import load_data

WEIGHTS = Path(__file__).parents[1] / "mapper" / "shops" / "data" / "rankers"

_FOLDS = 5
_STEPS = 60
_PRIOR = 1.0
"""How strongly a weight is drawn to its starting value: the inverse variance of a normal prior."""
_MARKUP = (
    'script[type*="ld+json" i], meta[itemprop], link[itemprop], meta[property^="product:"], '
    'meta[property*="price"], meta[property="og:type"], meta[property="og:availability"]'
)
_UNSHOWN: Features = {"markup_sku": 1}
_MARKUP_ATTRIBUTES = ("itemprop", "itemscope", "itemtype", "typeof")
_NAMING_ATTRIBUTES = ("class", "id", "data-testid", "data-price-type")


@dataclass(frozen=True)
class TrainingPage:
    """A page with its markup hidden, and what the markup said."""

    page: Page
    domain: str
    stated: list[PageProduct]
    """The page's own product and its variants. Empty if the page is about no product."""
    is_augmented: bool
    """Whether this is an altered copy of a real page."""

    @cached_property
    def text(self) -> PageText:
        return PageText(self.page)

    @cached_property
    def amounts(self) -> list[ShownAmount]:
        return find_amounts(self.text, self.page.language)

    @cached_property
    def titles(self) -> list[str]:
        return page_titles(self.page, opengraph_item(self.page))

    @cached_property
    def shown(self) -> ShownProduct | None:
        site = opengraph_item(self.page).text("site")
        return find_shown_product(self.text, self.amounts, self.titles, site)


@dataclass(frozen=True)
class Example:
    """One page's candidates for a field. If no value is right, the answer is "none of these"."""

    candidates: Sequence[Features]
    values: Sequence[Hashable]
    right: frozenset[Hashable]
    none: Features | None = None


def price_example(page: TrainingPage) -> Example | None:
    if page.shown is None:
        return None
    area, prices = page.shown.area, page.shown.prices
    payable = [each for each in prices if each.is_payable]
    values = [paid_price(area, each, prices).value for each in payable]
    right = frozenset(each.price for each in page.stated).intersection(values)
    # Where the page does not show the markup's price, either may be wrong.
    if not payable or (page.stated and not right):
        return None
    return Example([each.features for each in payable], values, right)


def title_example(page: TrainingPage) -> Example | None:
    names, site = page.titles, opengraph_item(page.page).text("site")
    headings = (
        find_headings(page.text, page.amounts, names, site, find_cards(page.text, page.amounts))
        if page.stated
        else []
    )
    stated = [each.title for each in page.stated]
    right = frozenset(each.text for each in headings if name_similarity(each.text, *stated) > 0.9)
    values = [each.text for each in headings]
    return Example([each.features for each in headings], values, right) if right else None


def product_page_example(page: TrainingPage) -> Example | None:
    if page.shown is None:
        return None
    has_price = page.shown.price is not None and page.shown.price.is_likely
    features = page_features(page.page, page.shown, has_price=has_price)
    return Example([features], ["product"], frozenset(["product"] if page.stated else []))


def code_example(page: TrainingPage) -> Example | None:
    """A page that labels another code than the markup's is left out: either may be right."""
    if page.shown is None or not page.stated:
        return None
    bare_product = PageProduct(title=page.shown.heading.text)
    found = code_candidates([bare_product], page.page, page.shown)
    shown = [each for each in found if each.features.get("shown")]
    values = [bare(each.text) for each in shown]
    stated = (code for each in page.stated for code in (each.sku, each.variant_group) if code)
    right = frozenset(map(bare, stated)).intersection(values)
    is_labelled = any(each.features.get("label_sku") for each in shown)
    if not right and (is_labelled or not page.stated[0].sku):
        return None
    # Where the sku is not shown, what beats the shown words is the markup, and not "no code".
    return Example([each.features for each in shown], values, right, None if right else _UNSHOWN)


def stock_example(page: TrainingPage) -> Example | None:
    """Only signs that disagree teach: the markup cannot tell when the text says nothing."""
    signs = page.shown.stock_signs if page.shown else []
    values = [each.state for each in signs]
    stated = {each.availability for each in page.stated}
    right = frozenset({"in_stock"} & stated or stated).intersection(values)
    is_contest = bool(right) and not right.issuperset(values)
    return Example([each.features for each in signs], values, right) if is_contest else None


def brand_example(page: TrainingPage) -> Example | None:
    if page.shown is None or not page.stated or not page.stated[0].brand:
        return None
    found = brand_candidates(page.page, page.shown, page.shown.heading.text)
    stated = bare(page.stated[0].brand)
    values = [bare(each.name) for each in found]
    right = frozenset([stated])
    return Example([each.features for each in found], values, right)


MODELS: dict[str, Callable[[TrainingPage], Example | None]] = {
    "price": price_example,
    "title": title_example,
    "product_page": product_page_example,
    "code": code_example,
    "stock": stock_example,
    "brand": brand_example,
}
"""For each weights file, what makes an example of a page. None leaves the page out."""

Labelled = tuple[TrainingPage, Example]


def training_pages(folder: Path) -> Iterator[TrainingPage]:
    index = next(folder.glob("*.tsv"), None)
    rows = [line.split("\t") for line in index.read_text().splitlines()] if index else []
    known = {Path(row[0]).name.partition(".")[0]: row[1:3] for row in rows}
    for file in sorted(folder.glob("*.html*")):
        data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        name = file.name.partition(".")[0]
        kind, url = known.get(name, ("product", None))
        document = Document.from_bytes(name, data)
        page = read_page(document)
        stated = stated_products(page) if kind == "product" else []
        if kind == "product" and not stated:
            continue
        domain = url_key(url or preferred_url(page)).partition("/")[0] or name.partition("-")[0]
        yield TrainingPage(hide_markup(page), domain, stated, is_augmented=False)
        if stated:
            copy = scramble_names(hide_markup(read_page(document)))
            yield TrainingPage(copy, domain, stated, is_augmented=True)


def stated_products(page: Page) -> list[PageProduct]:
    """The page's own product and its variants, by the markup alone."""
    opengraph = opengraph_item(page)
    syntaxes = [read(page) for read in (jsonld_items, microdata_items, rdfa_items)]
    candidates, _ = find_candidates(syntaxes, None, None)
    main = main_candidates(candidates, None, page_titles(page, opengraph), preferred_url(page))
    extra = read_product(opengraph, [], None, None)
    rows = [row for candidate in main for row in candidate.rows]
    if not rows:
        return [extra] if extra.price else []
    return [fill_gaps(rows[0], extra), *rows[1:]]


def hide_markup(page: Page) -> Page:
    for node in page.tree.css(_MARKUP):
        node.decompose()
    return _drop_attributes(page, _MARKUP_ATTRIBUTES)


def scramble_names(page: Page) -> Page:
    """The page as a build tool would write it, with a hash for each class name and id."""
    for name in _NAMING_ATTRIBUTES:
        for node in page.tree.css(f"[{name}]"):
            words = (node.attrs[name] or "").split()
            node.attrs[name] = " ".join(f"x{zlib.crc32(word.encode())}x" for word in words)
    return page


def _drop_attributes(page: Page, names: Iterable[str]) -> Page:
    for name in names:
        for node in page.tree.css(f"[{name}]"):
            del node.attrs[name]
    return page


def train(examples: Sequence[Labelled], start: Features) -> Ranker:
    """Maximise the probability of the right values, by gradient descent with AdaGrad's steps."""
    weights, squares = dict(start), dict.fromkeys(start, 1e-6)
    # A shop counts once, however many of its pages and their copies there are.
    counts = Counter((page.domain, bool(each.right)) for page, each in examples)
    cases = [
        (*_choices(each), 1 / counts[page.domain, bool(each.right)]) for page, each in examples
    ]
    for _ in range(_STEPS):
        ranker = Ranker(weights)
        gradient = {name: _PRIOR * (weights[name] - start[name]) for name in start}
        for choices, is_right, share in cases:
            predicted = softmax([ranker.score(features) for features in choices])
            total = sum(p for p, right in zip(predicted, is_right, strict=True) if right) or 1e-300
            for features, p, right in zip(choices, predicted, is_right, strict=True):
                error = share * (p - right * p / total)
                for name, value in features.items() if abs(error) > 1e-5 else ():
                    gradient[name] += error * value
        for name, slope in gradient.items():
            squares[name] += slope * slope
            weights[name] -= 0.3 * slope / squares[name] ** 0.5
    return Ranker({name: round(weight, 2) for name, weight in weights.items()})


def _choices(example: Example) -> tuple[list[Features], list[bool]]:
    is_right = [value in example.right for value in example.values]
    choices = [*example.candidates, example.none or NO_CANDIDATE]
    sparse: list[Features] = [{k: v for k, v in each.items() if v} for each in choices]
    return sparse, [*is_right, not any(is_right)]


def outcome(ranker: Ranker, example: Example) -> str:
    best = ranker.rank(example.candidates, example.values, example.none or NO_CANDIDATE).best
    if best is None:
        return "missed" if example.right.intersection(example.values) else "right"
    return "right" if example.values[best] in example.right else "wrong"


def report(name: str, examples: Sequence[Labelled], start: Features, *, verbose: bool) -> None:
    """Print how the starting weights do, and weights learned without the page's domain."""
    domains = sorted({page.domain for page, _ in examples})
    fold = {domain: number % _FOLDS for number, domain in enumerate(domains)}
    learned = [
        train([each for each in examples if fold[each[0].domain] != number], start)
        for number in range(_FOLDS)
    ]
    print(f"{name}: {len(examples)} examples from {len(domains)} domains")
    for label, rankers in (("starting", [Ranker(start)] * _FOLDS), ("cross-validated", learned)):
        tallies: dict[str, Counter[str]] = {"real": Counter(), "scrambled": Counter()}
        for page, example in examples:
            kind = "scrambled" if page.is_augmented else "real"
            result = outcome(rankers[fold[page.domain]], example)
            tallies[kind][result] += 1
            if verbose and result != "right" and rankers is learned:
                print(f"    {result}: {page.page.name} ({kind})")
        for kind, tally in tallies.items():
            counts = ", ".join(f"{tally[each]} {each}" for each in ("right", "wrong", "missed"))
            print(f"  {label} weights, {kind} pages: {counts}")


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
