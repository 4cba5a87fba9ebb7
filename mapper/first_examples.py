"""Examples to start teaching from: what the automatic readers find on a page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

from mapper.extractors.errors import ExtractorError
from mapper.extractors.learning.examples import MAX_FIELDS, read_examples
from mapper.extractors.learning.learner import PageKind, learn, unmet_examples
from mapper.extractors.learning.occurrences import Occurrence, ValueFinder, loose_key
from mapper.extractors.model import Extractor, Record
from mapper.extractors.values import NUMBER
from mapper.html.page import Page
from mapper.html.text_tree import Node, TextTree, common_ancestor
from mapper.html.visibility import is_for_screen_readers, is_hidden, is_struck_out
from mapper.shops.product import PageProduct
from mapper.tables.html_tables import page_tables
from mapper.values.money_words import sign_pattern

ExampleJson = dict[str, Any]

_CODE_FIELDS = ("brand", "sku", "gtin")
_MAX_CANDIDATES = 60
_MAX_EXAMPLES = 5
_MAX_TRIES = 8
_MAX_TITLE_PLACES = 20
_MAX_PRICE_DISTANCE = 3000
_MAX_TILE_LENGTH = 1500
_SIGN_LENGTH = 6


@dataclass(frozen=True)
class FirstExamples:
    """Examples that teach an extractor which finds them again."""

    examples: list[ExampleJson]
    kind: PageKind


def found_examples(
    page: Page, finder: ValueFinder, products: list[PageProduct]
) -> FirstExamples | None:
    """From a page's products, or else from its largest table. None if it has neither."""
    return _product_examples(finder, products) or _table_examples(finder, page)


def _product_examples(finder: ValueFinder, products: list[PageProduct]) -> FirstExamples | None:
    """From the product that a page is about, or else from those that it lists."""
    is_single = bool(products) and products[0].main
    shown = (_product_example(finder, each) for each in products[: 1 if is_single else None])
    candidates = list(islice(filter(None, shown), _MAX_CANDIDATES))
    for name in _CODE_FIELDS:
        # What only some tiles show is there by chance, as in the link to another colour.
        if sum(name in each for each in candidates) < 0.9 * len(candidates):
            candidates = [{n: v for n, v in each.items() if n != name} for each in candidates]
    return _chosen(finder, candidates, "page" if is_single else "list")


def _table_examples(finder: ValueFinder, page: Page) -> FirstExamples | None:
    """From the rows of a page's largest table."""
    found = page_tables(page)
    rows: dict[str, list[ExampleJson]] = {table.name: [] for table in found.tables}
    columns = {table.name: table.columns[:MAX_FIELDS] for table in found.tables}
    for row in found.rows():
        cells = zip(columns[row.table], row.cells, strict=False)
        rows[row.table].append({column.name.lstrip("_"): text for column, text in cells})
    largest = max(rows.values(), key=len, default=[])[:_MAX_CANDIDATES]
    on_page = ({n: t for n, t in row.items() if t and finder.occurrences(t)} for row in largest)
    return _chosen(finder, list(filter(None, on_page)), "list")


def extractor_examples(finder: ValueFinder, extractor: Extractor) -> FirstExamples | None:
    """From an extractor's own records, for one whose examples are unknown or out of date."""
    matches = finder.runner.read_records(extractor, finder.tree.root)[:_MAX_CANDIDATES]
    candidates = [
        {name: value for name, value in match.record.items() if value}
        | {"_near": min(value.span[0] for values in match.values.values() for value in values)}
        for match in matches
    ]
    return _chosen(finder, candidates, "list" if extractor.select else "page")


def other_prices(records: list[Record], products: list[PageProduct]) -> dict[int, Decimal]:
    """The price that was read automatically, by the index of each record that has another."""
    prices: dict[str, list[Decimal]] = {}
    for product in products:
        if product.title and product.price:
            prices.setdefault(loose_key(product.title), []).append(product.price)
    found = {}
    for index, record in enumerate(records):
        title, text = record.get("title"), record.get("sale_price") or record.get("price")
        if isinstance(title, str) and isinstance(text, str):
            known, numbers = prices.get(loose_key(title), []), NUMBER.findall(text)
            if known and not any(_spells(each, price) for each in numbers for price in known):
                found[index] = known[0]
    return found


def _chosen(
    finder: ValueFinder, candidates: list[ExampleJson], kind: PageKind
) -> FirstExamples | None:
    """The two fullest candidates, and then each that the extractor so far gets wrong."""
    waiting = sorted(candidates, key=len, reverse=True)
    chosen, waiting = waiting[:2], waiting[2:]
    best, best_count = None, -1
    for _ in range(_MAX_TRIES if chosen else 0):
        records = _records_taught(finder, chosen, kind)
        if records is None and best is None:
            chosen = _without_last_field(chosen)
            continue
        missed = [each for each in candidates if not _is_among(each, records or [], chosen[0])]
        if records is not None and len(candidates) - len(missed) > best_count:
            best, best_count = chosen, len(candidates) - len(missed)
        following = next((each for each in waiting if each in missed), None)
        if best is None or following is None or len(best) >= _MAX_EXAMPLES:
            break
        waiting.remove(following)
        chosen = [*best, {name: value for name, value in following.items() if name in best[0]}]
    return FirstExamples(best, kind) if best else None


def _records_taught(
    finder: ValueFinder, chosen: list[ExampleJson], kind: PageKind
) -> list[Record] | None:
    """The page's records, if the examples teach an extractor that finds them again."""
    try:
        examples = read_examples(chosen, lambda _: finder)
        extractor = learn(examples, kind)
    except ExtractorError:
        return None
    if any(unmet_examples(extractor, examples)):
        return None
    return [match.record for match in finder.runner.read_records(extractor, finder.tree.root)]


def _without_last_field(examples: list[ExampleJson]) -> list[ExampleJson]:
    last = [name for name in examples[0] if name != "_near"][-1:]
    return [{name: value for name, value in each.items() if name not in last} for each in examples]


def _is_among(candidate: ExampleJson, records: list[Record], fields: ExampleJson) -> bool:
    wanted = {n: loose_key(str(v)) for n, v in candidate.items() if n in fields and n != "_near"}
    return any(
        all(loose_key(str(record.get(name))) == key for name, key in wanted.items())
        for record in records
    )


def _product_example(finder: ValueFinder, product: PageProduct) -> ExampleJson | None:
    """The product's values as the page writes them. Those that it does not write are left out."""
    text = product.title
    if product.main and not (text and finder.occurrences(text)):
        headings = (node for node in finder.tree.nodes if node.tag == "h1")
        text = next(filter(None, (finder.tree.excerpt(h.start, h.end) for h in headings)), None)
    places = finder.occurrences(text) if text else []
    titles = sorted(places, key=lambda place: place.cost)[:_MAX_TITLE_PLACES]
    if not titles:
        return None
    price = _shown_price(finder.tree, product.price, titles) if product.price else None
    example = {"title": text, "price": price and price[1]}
    others = {
        "url": None if product.main else product.url,
        "image": next(iter(product.images), None),
        "brand": product.brand,
        "sku": product.sku,
        "gtin": product.gtin,
    }
    title = price[0] if price else titles[0]
    for name, value in others.items():
        # A value from elsewhere, or from inside the title, would teach a wrong rule.
        clear = (place for place in finder.occurrences(value) if place.cost < 1) if value else ()
        if any(product.main or _is_in_one_tile(title, place) for place in clear):
            example[name] = None if value and text and value in text else value
    near = title.span[0]
    return {name: value for name, value in example.items() if value} | {"_near": near}


def _is_in_one_tile(one: Occurrence, other: Occurrence) -> bool:
    return common_ancestor([one.node, other.node]).length <= _MAX_TILE_LENGTH


def _shown_price(
    tree: TextTree, price: Decimal, titles: list[Occurrence]
) -> tuple[Occurrence, str] | None:
    """The price as it is shown nearest to one of the title's places, with that place."""
    found = [
        (abs(start - title.span[0]) * (1 + title.cost), order, title, tree.excerpt(start, end))
        for order, title in enumerate(titles)
        for start, end in _amounts_near(tree, title.span[0], price)
    ]
    return min(found, key=lambda each: each[:2])[2:] if found else None


def _amounts_near(tree: TextTree, offset: int, price: Decimal) -> Iterator[tuple[int, int]]:
    """The spans of a price with its currency sign."""
    text, first = tree.text, max(offset - _MAX_PRICE_DISTANCE, 0)
    for number in NUMBER.finditer(text, first, offset + _MAX_PRICE_DISTANCE):
        start, end = number.span()
        if not _spells(number[0], price) or any(map(_is_unseen, tree.owner_at(start).lineage())):
            continue
        signs = sign_pattern().finditer(text, max(start - _SIGN_LENGTH, 0), end + _SIGN_LENGTH)
        own = tree.piece_at(start)
        for sign in sorted(signs, key=lambda sign: tree.piece_at(sign.start()) != own):
            if not text[min(sign.end(), end) : max(sign.start(), start)].strip(" "):
                start, end = min(sign.start(), start), max(sign.end(), end)
                break
        yield start, end


def _is_unseen(node: Node) -> bool:
    given = node.attributes
    is_off_screen = is_for_screen_readers(given.get("class", "")) or node.tag == "head"
    return is_off_screen or is_hidden(given) or is_struck_out(node.tag, given)


def _spells(number: str, price: Decimal) -> bool:
    """Whether a number is the price, with either mark taken for the decimal one."""
    whole, fraction = re.split(r"[.,](?=\d+$)|$", number.lstrip("-−"), maxsplit=1)
    digits = re.sub(r"\D", "", whole)
    as_groups = len(fraction) == 3 and Decimal(digits + fraction) == price
    return as_groups or Decimal(f"{digits}.{fraction}0") == price
