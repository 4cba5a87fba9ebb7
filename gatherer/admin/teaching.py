"""Teaching an extractor on a site's stored pages: where to start, trying it, and saving it."""

import json
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import count

from dtd.wording import plural
from gatherer.admin import extractors
from gatherer.admin.stored_pages import StoredPages
from gatherer.config.names import normalise_name
from gatherer.errors import GathererError, InvalidError
from gatherer.store.database import Database
from gatherer.store.extractors import SavedExtractor, extractor_versions
from gatherer.store.sites import Site
from mapper.extractors.errors import ExtractorError
from mapper.extractors.learning.examples import read_examples
from mapper.extractors.learning.learner import PageKind, learn, unmet_examples
from mapper.extractors.model import Extractor, parse_user_json
from mapper.extractors.runner import RecordMatch
from mapper.first_examples import (
    FirstExamples,
    extractor_examples,
    found_examples,
    other_prices,
)


@dataclass(frozen=True)
class ExtractorTrial:
    """What an extractor makes of one page."""

    extractor: Extractor
    matches: list[RecordMatch]
    warnings: list[str]
    other_prices: dict[int, Decimal]
    """The price that is read automatically, by the index of each record that has another."""


def saved_extractor(database: Database, site: Site) -> SavedExtractor | None:
    name = site.settings.extractor
    return next(iter(extractor_versions(database, name)), None) if name else None


def default_name(database: Database, site: Site) -> str:
    """The name of the site's extractor, or else the site's own with a number if that is taken."""
    names = (site.name if n == 1 else f"{site.name[:90].rstrip()} {n}" for n in count(1))
    return site.settings.extractor or next(n for n in names if not extractor_versions(database, n))


def first_examples(
    pages: StoredPages, address: str | None, saved: SavedExtractor | None
) -> FirstExamples | None:
    """The saved examples if the pages still hold them, or else examples from one page."""
    analysis = pages.analysis(address)
    if saved is None:
        return found_examples(pages.page(address), analysis.finder, analysis.products)
    with suppress(ExtractorError, GathererError):
        given = parse_user_json(saved.examples or "", "the examples")
        examples = read_examples(given, pages)
        if examples and not any(unmet_examples(saved.extractor, examples)):
            listed = given if isinstance(given, list) else [given]
            return FirstExamples(listed, "list" if saved.extractor.select else "page")
    return extractor_examples(analysis.finder, saved.extractor)


def try_examples(
    pages: StoredPages, address: str | None, examples: str, kind: PageKind
) -> ExtractorTrial:
    """Learn from examples in JSON. Raises ExtractorError."""
    read = read_examples(parse_user_json(examples, "the examples"), pages)
    extractor = learn(read, kind)
    misses = [f"{miss[:1].upper()}{miss[1:]}" for miss in unmet_examples(extractor, read)]
    return try_extractor(pages, address, extractor, misses)


def try_extractor(
    pages: StoredPages, address: str | None, extractor: Extractor, misses: list[str] | None = None
) -> ExtractorTrial:
    """Run an extractor on a page, and compare its records with what is found automatically."""
    analysis = pages.analysis(address)
    matches = analysis.finder.runner.read_records(extractor, analysis.finder.tree.root)
    records, products = [match.record for match in matches], analysis.products
    warnings = list(misses or ())
    for name in extractor.names if records else ():
        if not any(record[name] for record in records):
            warnings.append(f"No {name} is found on this page. If it has one, click it.")
    if prices := other_prices(records, products):
        differ = "differs" if len(prices) == 1 else "differ"
        warnings.append(f"{plural(len(prices), 'price')} {differ} from what Gatherer reads itself.")
    found = 1 if products and products[0].main else len({each.title for each in products})
    if found > len(records):
        warnings.append(f"By itself, Gatherer finds {plural(found, 'product')} on this page.")
    return ExtractorTrial(extractor, matches, warnings, prices)


def save_examples(database: Database, site: Site, name: str, examples: str, kind: PageKind) -> None:
    """Save what examples teach, and have the site's pages read with it."""
    name = normalise_name(name.strip()) or default_name(database, site)
    if name != site.settings.extractor and extractor_versions(database, name):
        raise InvalidError("name", f"There is already an extractor named {name}.")
    try:
        given = parse_user_json(examples or "[]", "the examples")
        if not given:
            raise InvalidError("examples", "There is nothing new to save. Click a value first.")
        extractor = learn(read_examples(given, StoredPages(database, site)), kind)
    except ExtractorError as error:
        raise InvalidError("examples", f"This cannot be saved: {error}.") from error
    extractors.save(database, name, extractor, json.dumps(given, ensure_ascii=False))
    extractors.use(database, site, name)
