"""Saving a site's mapping, and trying one on a sample of its stored documents."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from lxml import etree

from dtd.reading.documents import Document
from dtd.reading.parser import XmlReader
from gatherer.errors import GathererError
from gatherer.run.queue import Task, enqueue
from gatherer.store import mappings
from gatherer.store.database import Database
from gatherer.store.documents.cache import DocumentCache
from gatherer.store.documents.fetches import FetchedDocument, latest_fetches, product_documents
from gatherer.store.mappings import MappingOrigin
from gatherer.store.runs import RunStatus, last_run
from gatherer.store.schemas import site_schema
from gatherer.store.sites import Site
from mapper.convert.conversion import to_xml
from mapper.convert.products import current_products, learn_feed
from mapper.matching.sampler import sample_documents
from mapper.products.families import join_families
from mapper.products.feed import Feed
from mapper.products.lookups import LEVEL_SEPARATOR, LookupTables, read_lookup_tables
from mapper.products.mapping import Mapping, Part, check_cost
from mapper.products.path_names import PathNotation
from mapper.products.product import Product
from mapper.products.records import local_name, records_in
from mapper.products.rows import record_rows, rename_children
from mapper.products.rule_readers import RowScope, rule_reader
from mapper.questions import Question

_MAX_EXAMPLES = 3
_MAX_RECORD_PATHS = 50


def save_mapping(
    database: Database, site: Site, mapping: Mapping, origin: MappingOrigin = MappingOrigin.EDITED
) -> int | None:
    """Make a mapping the site's, and re-map its stored documents with it."""
    if site.is_affiliated:
        raise GathererError(f"{site.name} is another Gatherer, whose products need no mapping.")
    has_documents = bool(latest_fetches(database, site.id))
    with database.writing() as connection:
        mappings.add_mapping(connection, site.id, mapping, origin, database.now())
        return enqueue(connection, Task.REMAP, site.id, database.now()) if has_documents else None


@dataclass
class ValueSample:
    """How many sampled rows have a value, and the first few values."""

    rows: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, texts: list[str]) -> None:
        self.rows += bool(texts)
        if texts and len(self.examples) < _MAX_EXAMPLES:
            example = " ".join(texts[0].replace(LEVEL_SEPARATOR, " > ").split())[:120]
            self.examples += [example] if example not in self.examples else []


@dataclass(frozen=True)
class MappingPreview:
    """The result of applying one part of a mapping to the sample."""

    rows: int
    paths: dict[str, ValueSample]
    """Every path that the records have."""
    rules: dict[tuple[str, int], ValueSample]
    """By field and by the rule's index in that field."""
    products: list[Product]
    notices: list[str]
    questions: list[Question]


def preview_mapping(database: Database, site: Site, mapping: Mapping, part: Part) -> MappingPreview:
    """Apply a mapping to the sample. Raises MappingError if an XPath fails on it."""
    check_cost(mapping)
    documents = _site_sample(database, site)
    tables: LookupTables = {}
    for document in documents:
        tables |= read_lookup_tables(document, mapping.lookups)
    sources = {
        (name, index): rule_reader(rule, part.lists, tables)
        for name, rules in part.fields.items()
        for index, rule in enumerate(rules)
    }
    rules = {key: ValueSample() for key in sources}
    rows = list(_rows(documents, part))
    for row in rows:
        for key, source in sources.items():
            rules[key].add(list(source(row)))
    feed = Feed(lambda: documents, mapping, site.settings.defaults)
    products = list(current_products(feed, database.now()))
    counts = {notice.message: notice.count for notice in feed.notices.all()}
    notices = [f"{what} ({count:,} in the sample)" for what, count in counts.items()]
    return MappingPreview(len(rows), _paths(rows), rules, products, notices, feed.questions)


def source_paths(database: Database, site: Site, part: Part) -> dict[str, ValueSample]:
    """Every path that a part's sampled records have. No rule is applied."""
    return _paths(_rows(_site_sample(database, site), part))


def record_paths(database: Database, site: Site) -> list[str]:
    """The paths of the elements that could be records, those with the most values first."""
    values: Counter[str] = Counter()
    for document in _site_sample(database, site):
        for element in XmlReader(document).whole().iter("*"):
            if count := len(element) + len(element.attrib):
                steps = [*reversed(list(element.iterancestors())), element]
                values["".join(f"/{local_name(each.tag)}" for each in steps)] += count
    return [path for path, _ in values.most_common(_MAX_RECORD_PATHS)]


def _rows(documents: list[Document], part: Part) -> Iterator[RowScope]:
    for document in documents:
        records = list(records_in(XmlReader(document).whole(), [part.record]))
        for record in join_families(records, records.copy, [part.family]):
            rename_children(record.element, part.renames)
            for row in record_rows(record.element, part.variants, part.lists):
                yield RowScope(record, row)


def _paths(rows: Iterable[RowScope]) -> dict[str, ValueSample]:
    paths: dict[str, ValueSample] = {}
    for row in rows:
        for path, texts in row.values.items():
            paths.setdefault(path, ValueSample()).add(texts)
    return paths


def path_notation(database: Database, site: Site) -> PathNotation:
    """How the editor writes and reads a site's paths."""
    documents = _site_sample(database, site)
    roots = [XmlReader(document).whole() for document in documents]
    names = {local_name(element.tag) for root in roots for element in root.iter("*")}
    return PathNotation(names, is_converted=any(each.converted_from for each in documents))


def _site_sample(database: Database, site: Site) -> list[Document]:
    fetches = product_documents(latest_fetches(database, site.id))
    return _sample(database, site.id, tuple(fetches), site.settings.encoding)


@lru_cache(maxsize=4)
def _sample(
    database: Database, site_id: int, fetches: tuple[FetchedDocument, ...], encoding: str | None
) -> list[Document]:
    """Copies of the documents with fewer records. Cached, as making them reads the whole feed."""
    with tempfile.TemporaryDirectory(prefix="gatherer-") as scratch:
        cache = DocumentCache(database, Path(scratch), encoding=encoding)
        documents = list(map(cache.document, fetches))
        schema = site_schema(database, site_id)
        # A held run's documents are not in the site's tree yet.
        learned = schema and not last_run(database, site_id, RunStatus.HELD)
        tree = schema.tree if schema and learned else learn_feed(documents)[0]
        roots = sample_documents(tree, to_xml(documents))
        source_format = next((each.converted_from for each in to_xml(documents[:1])), None)
    copies = (Document.from_bytes("sample", etree.tostring(r, encoding="utf-8")) for r in roots)
    return [replace(copy, converted_from=source_format) for copy in copies]
