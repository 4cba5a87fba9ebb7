"""What a view can be built from: sites' products, tables and pages, extractors, and other views."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gatherer.catalog.offers import example_products
from gatherer.config.names import caseless_name
from gatherer.errors import NotFoundError
from gatherer.store.database import Database
from gatherer.store.extractors import SavedExtractor, all_extractors
from gatherer.store.sites import Site, all_sites
from gatherer.tables.reader import StoredTable, tables_by_site
from gatherer.views.plan import AUTO, PollFrequency, Reads, RefreshPolicy, ViewSource
from gatherer.views.source_reader import is_fetched
from gatherer.views.store import all_views
from gatherer.views.stored_sources import product_record, table_fields
from mapper.products.product import Product
from mapper.values.text import fold

DAILY = PollFrequency(minute="0", hour="6")


@dataclass(frozen=True)
class AvailableSource:
    """Something to build a view from, as a source with its usual name, identifiers and refresh."""

    source: ViewSource
    kind: str
    """What it is, in a few words."""
    rows: int | None = None
    columns: Sequence[str] = ()
    parameters: Sequence[str] = ()
    """The values that it needs. One that needs any can only be joined."""
    is_spare: bool = False
    """Whether its site is better read in another way."""

    @property
    def key(self) -> str:
        return "/".join(
            (self.source.reads, self.source.site, self.source.table, self.source.extractor)
        )


def available_sources(database: Database) -> list[AvailableSource]:
    """All of them: those with stored rows first, and each kind by name."""
    sites, tables = all_sites(database), tables_by_site(database)
    extractors = {saved.name: saved for saved in all_extractors(database)}
    products = example_products(database)
    found: list[AvailableSource] = []
    for site in sites:
        stored = list(_stored_sources(site, products.get(site.id), tables.get(site.id, [])))
        found += [*stored, *_document_sources(site, extractors, has_stored=bool(stored))]
    for view in all_views(database):
        source = _stored(view.name, view.name, Reads.VIEW)
        table = next(iter(tables.get(view.site.id, ())), None)
        columns = table_fields(table, source).names if table else []
        found.append(AvailableSource(source, "View", table.rows if table else None, columns))
    placed = {each.source.extractor for each in found}
    for saved in (each for each in extractors.values() if each.name not in placed):
        source = ViewSource(saved.name, "", saved.name, (), RefreshPolicy.POLLING, DAILY)
        found.append(
            AvailableSource(source, "Extractor, for any site", None, saved.extractor.names)
        )
    return sorted(found, key=lambda each: (each.is_spare, each.rows is None))


def search_sources(sources: list[AvailableSource], text: str) -> list[AvailableSource]:
    """Those with every word in their name, kind or columns. Matches by name come first."""
    words = fold(text).split()

    def has_words(*texts: str) -> bool:
        whole = fold(" ".join(texts))
        return all(word in whole for word in words)

    found = (s for s in sources if has_words(s.source.name, s.source.site, s.kind, *s.columns))
    return sorted(found, key=lambda each: not has_words(each.source.name, each.source.site))


def source_with_key(database: Database, key: str) -> AvailableSource:
    for each in available_sources(database):
        if each.key == key:
            return each
    raise NotFoundError("That source does not exist any more. Choose another.")


def _stored(name: str, site: str, reads: Reads, identifiers: Sequence[str] = ()) -> ViewSource:
    return ViewSource(name, site, AUTO, tuple(identifiers), RefreshPolicy.PUSHING, reads=reads)


def _stored_sources(
    site: Site, product: Product | None, tables: list[StoredTable]
) -> Iterator[AvailableSource]:
    if product:
        source = _stored(site.name, site.name, Reads.PRODUCTS, ["id"])
        columns = [name for name, value in product_record(product).items() if value]
        yield AvailableSource(source, "Products", site.product_count, columns)
    kept = [table for table in tables if table.state == "kept"]
    names = Counter(caseless_name(table.shape.name) for table in kept)
    for table in kept:
        shape = table.shape
        own = shape.name if names[caseless_name(shape.name)] == 1 else table.sql_name
        name = f"{site.name} {own}" if kept[1:] or site.product_count else site.name
        is_unique = shape.key and not shape.key.within_parent
        keys = [each.name for each in shape.key_fields if is_unique and "," not in each.name]
        source = replace(_stored(name, site.name, Reads.TABLE, keys), table=table.sql_name)
        yield AvailableSource(source, "Table", table.rows, table_fields(table, source).names)


def _document_sources(
    site: Site, extractors: dict[str, SavedExtractor], *, has_stored: bool
) -> Iterator[AvailableSource]:
    if site.is_affiliated:
        return
    source = ViewSource(site.name, site.name, policy=RefreshPolicy.PUSHING)
    if site.parameters:
        source = replace(source, policy=RefreshPolicy.TRIGGERING)
    elif is_fetched(site):
        source = replace(source, policy=RefreshPolicy.POLLING, frequency=DAILY)
    lookup = f"Looked up by {' and '.join(site.parameters)}" if site.parameters else ""
    saved = extractors.get(site.settings.extractor or site.name)
    if saved:
        kind = f"{lookup or 'Pages'}, with the extractor {saved.name}"
        taught = replace(source, extractor=saved.name)
        yield AvailableSource(taught, kind, None, saved.extractor.names, site.parameters)
    kind = lookup or "Feed or pages, with every field as the site gives it"
    yield AvailableSource(source, kind, None, (), site.parameters, has_stored or bool(saved))
