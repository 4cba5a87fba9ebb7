"""From a source's documents to its records."""

from collections.abc import Iterable, Iterator

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.archives import unpack
from dtd.reading.documents import Document
from dtd.reading.parsing import Reading
from gatherer.errors import GathererError
from gatherer.store.database import Database
from gatherer.store.extractors import extractor_named
from gatherer.views.element_records import record_of
from gatherer.views.graph import Graph
from gatherer.views.main_record import listed_records, records_for_key
from gatherer.views.plan import AUTO, Plan, Source, same
from gatherer.views.records import Fields, Key, Record, distinct
from mapper.pages.extractors.running import extract
from mapper.pages.notices import is_notice
from mapper.pages.page import Page, is_html, read_page

MOST_BYTES = 256 * limits.MIB
_ERROR_ROOTS = ("error", "errors", "errorresponse", "exception", "fault")


def is_auto(source: Source) -> bool:
    """Whether a source has no saved extractor."""
    return same(source.extractor, AUTO)


def arguments_for(source: Source, parameters: list[str]) -> dict[str, int]:
    """For each parameter of a source's agent, which of the join attributes fills it."""
    pairs = source.join.attributes if source.join and source.join.per_key else ()
    if parameters and not (source.join and source.join.per_key):
        raise GathererError(
            f"The site {source.site} needs a value for {parameters[0]}, so {source.name} must be a "
            'dependent source that is fetched for each key (usejoinattributes="yes").'
        )
    if not pairs:
        return {}
    if len(parameters) == len(pairs) == 1:
        return {parameters[0]: 0}
    places = {}
    for name in parameters:
        named = (at for side in (1, 0) for at, pair in enumerate(pairs) if same(pair[side], name))
        if (place := next(named, None)) is None:
            cause = f"no join attribute of {source.name} has that name"
            raise GathererError(f"The site {source.site} needs a value for {name}, but {cause}.")
        places[name] = place
    return places


class Extraction:
    """One source's extractor. Raises NotFoundError if there is none of its name."""

    def __init__(self, database: Database, plan: Plan, source: Source) -> None:
        self.saved = None if is_auto(source) else extractor_named(database, source.extractor)
        graph = Graph(plan)
        outer = next(iter(graph.unions_of(source)), source)
        joined = (m.join for node in graph.dependents(outer) for m in graph.members(node))
        self._wanted = {*source.identifiers, *(n for j in joined if j for n, _ in j.attributes)}
        self._own = [own for _, own in source.join.attributes] if source.join else []

    @property
    def declared(self) -> Fields | None:
        """The fields of a saved extractor."""
        if self.saved is None:
            return None
        found = self.saved.extractor
        nested = frozenset(field.name for field in found.fields if field.many or field.records)
        return Fields(found.names, frozenset(found.names), nested)

    def records(self, documents: Iterable[Document], key: Key = ()) -> list[Record]:
        """The distinct records of some documents, which may be compressed."""
        plain = (inner for document in documents for inner in unpack(document, html=True))
        return distinct(record for document in plain for record in self._records(document, key))

    def _records(self, document: Document, key: Key) -> list[Record]:
        if self.saved or is_html(document):
            page = read_page(document)
            if is_notice(page, key):
                raise DocumentError(page.name, "this is a maintenance, error or login notice.")
            if self.saved:
                return extract(self.saved.extractor, page, absolute=True)
            return list(self._page_records(page))
        root = Reading(document, progress=_Limit(document.name).add).whole()
        if (name := str(root.tag).rpartition("}")[2]).lower() in _ERROR_ROOTS:
            raise DocumentError(document.name, f"its root element is <{name}>.")
        if key:
            return records_for_key(root, dict(zip(self._own, key, strict=True)))
        return listed_records(root, {*self._wanted, *self._own})

    def _page_records(self, page: Page) -> Iterator[Record]:
        """A page's main record is its product, or else the row of its largest table."""
        from mapper.pages.records import records_document
        from mapper.tables.of_pages import page_tables

        if products := records_document(page, page.name):
            yield from map(record_of, Reading(products).whole())
            return
        found = page_tables(page)
        rows = list(found.rows())
        if not rows:
            cause = "this is an HTML page with no product or table. Teach an extractor for it."
            raise DocumentError(page.name, cause)
        table = max(found.tables, key=lambda each: sum(row.table == each.name for row in rows))
        for row in (row for row in rows if row.table == table.name):
            texts = (row.texts.get(at) or value for at, value in enumerate(row.values))
            pairs = zip(table.columns, texts, strict=True)
            yield {column.name: None if text is None else str(text) for column, text in pairs}


class _Limit:
    """A view holds its sources in memory, so it refuses a document that would not fit."""

    def __init__(self, name: str) -> None:
        self._name, self._read = name, 0

    def add(self, size: int) -> None:
        self._read += size
        if self._read > MOST_BYTES:
            limit = limits.in_words(MOST_BYTES)
            raise DocumentError(self._name, f"a view reads documents of up to {limit}.")
