"""Extracts a source's records from its documents."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.documents import Document
from dtd.reading.parser import Element, XmlReader
from dtd.xml_names import to_xml_name
from gatherer.errors import GathererError
from gatherer.store.database import Database
from gatherer.store.extractors import extractor_named
from gatherer.views.graph import PlanGraph
from gatherer.views.plan import AUTO, ViewPlan, ViewSource, same_name
from gatherer.views.records import Answer, Key, Record, SourceFields, distinct, filled_fields
from gatherer.views.xml_records import (
    children_of,
    listed_records,
    name_of,
    record_of,
    records_for_key,
    with_source_names,
)
from mapper.convert.conversion import to_xml_or_html
from mapper.convert.xml_format import ERROR_ROOTS
from mapper.extractors.runner import extract
from mapper.html.page import Page, read_page
from mapper.html.text import leading_text
from mapper.shops.error_pages import is_error_page, is_not_found, says_not_found

MAX_DOCUMENT_BYTES = 256 * limits.MIB
_MAX_TEXT_LENGTH = 200


class NoRecordError(DocumentError):
    """The document has no record. For one key among others, that means no match."""


def is_auto(source: ViewSource) -> bool:
    return same_name(source.extractor, AUTO)


def arguments_for(source: ViewSource, parameters: list[str]) -> dict[str, int]:
    """For each parameter of a source's agent, which of the join attributes fills it."""
    pairs = source.join.attributes if source.join and source.per_key else ()
    if parameters and not source.per_key:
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
        named = (
            at for side in (1, 0) for at, pair in enumerate(pairs) if same_name(pair[side], name)
        )
        if (place := next(named, None)) is None:
            cause = f"no join attribute of {source.name} has that name"
            raise GathererError(f"The site {source.site} needs a value for {name}, but {cause}.")
        places[name] = place
    return places


class Extraction:
    """Applies one source's extractor. Raises NotFoundError if the extractor does not exist."""

    def __init__(self, database: Database, plan: ViewPlan, source: ViewSource) -> None:
        self.saved = None if is_auto(source) else extractor_named(database, source.extractor)
        graph = PlanGraph(plan)
        joined = graph.joined_sources(graph.outermost(source))
        wanted = (*source.identifiers, *(n for m in joined for n in m.master_attributes))
        self._wanted = set(map(source.original_name, wanted))
        self._own = list(map(source.original_name, source.own_attributes))

    @property
    def declared(self) -> SourceFields | None:
        if self.saved is None:
            return None
        found = self.saved.extractor
        nested = frozenset(field.name for field in found.fields if field.many or field.records)
        return SourceFields(found.names, frozenset(found.names), nested)

    def answer(self, documents: Iterable[Document], key: Key) -> Answer:
        """The documents' distinct records. Raises NoRecordError if the first has none."""
        records: list[Record] = []
        heading = title = None
        for document, is_page in to_xml_or_html(documents, lambda _: self.saved is not None):
            try:
                if is_page:
                    page = read_page(document)
                    heading = heading or (_heading_of(page) if key else None)
                    title = title or page.title
                    records += self._page_records(page, key, records[:1], title)
                else:
                    records += self._xml_records(document, key, records[:1])
            except NoRecordError as error:
                if records:
                    raise DocumentError(error.source, error.cause) from error
                raise
        return Answer(distinct(records), heading=heading)

    def _xml_records(self, document: Document, key: Key, earlier: list[Record]) -> list[Record]:
        root = XmlReader(document, progress=_size_limit(document.name)).whole()
        if message := _error_in(root):
            error = NoRecordError if says_not_found(message, key) else DocumentError
            raise error(document.name, f"it reports an error: {message}")
        as_element = to_xml_name if document.converted_from else str
        if key:
            found = records_for_key(root, dict(zip(map(as_element, self._own), key, strict=True)))
        else:
            found = listed_records(root, set(map(as_element, (*self._wanted, *self._own))))
        is_root = len(found) == 1 and found[0] == record_of(root)
        if document.converted_from:
            found = list(map(with_source_names, found))
        # The last page of a feed may hold nothing but its own number and links.
        fields = filled_fields(earlier)
        is_empty = fields and is_root and fields.isdisjoint(found[0])
        return [] if is_empty else found

    def _page_records(
        self, page: Page, key: Key, earlier: list[Record], title: str
    ) -> list[Record]:
        """A page's records. A list may end in an empty page with the `title` of its first."""
        may_be_empty = bool(earlier and title) and page.title.startswith(title)
        if is_not_found(page, key):
            if may_be_empty and not is_not_found(page):
                return []
            raise NoRecordError(page.name, "the page says that it was not found.")
        if is_error_page(page, key):
            raise DocumentError(page.name, "this is a maintenance, error or login notice.")
        if self.saved:
            return extract(self.saved.extractor, page, absolute=True)
        found = list(self._main_records(page, earlier))
        if not (found or may_be_empty):
            cause = "this is an HTML page with no product or table. Teach an extractor for it."
            raise NoRecordError(page.name, cause)
        return found

    def _main_records(self, page: Page, earlier: list[Record]) -> Iterator[Record]:
        """A page's products, or else the rows of the table that best fits the plan or its list."""
        from mapper.shops.records import records_document
        from mapper.tables.html_tables import page_tables

        if products := records_document(page, page.name):
            yield from map(record_of, XmlReader(products).whole())
            return
        found = page_tables(page)
        rows = list(found.rows())
        if not rows:
            return
        wanted = {name.casefold() for name in (earlier[0] if earlier else self._wanted)}
        sizes = Counter(row.table for row in rows)
        table = max(
            found.tables,
            key=lambda t: (sum(c.name.casefold() in wanted for c in t.columns), sizes[t.name]),
        )
        for row in (row for row in rows if row.table == table.name):
            texts = (row.texts.get(at) or value for at, value in enumerate(row.values))
            pairs = zip(table.columns, texts, strict=True)
            yield {column.name: None if text is None else str(text) for column, text in pairs}


def _heading_of(page: Page) -> str:
    element = page.tree.css_first("main h1") or page.tree.css_first("h1")
    return leading_text(element or page.tree.css_first("h2"), _MAX_TEXT_LENGTH) or page.title


def _error_in(root: Element) -> str | None:
    """The message of a document that is an error, or holds nothing but one."""
    children = children_of(root)
    for element in (root, *(children if len(children) == 1 else ())):
        text = " ".join(" ".join(map(str, element.itertext())).split())[:_MAX_TEXT_LENGTH]
        if (name := name_of(element.tag)).lower() in ERROR_ROOTS and (text or element is root):
            return f"<{name}> {text}".strip()
    return None


def _size_limit(name: str) -> Callable[[int], None]:
    """A callback that refuses a large document, as a view holds its sources in memory."""
    read = 0

    def add(size: int) -> None:
        nonlocal read
        if (read := read + size) > MAX_DOCUMENT_BYTES:
            limit = limits.format_size(MAX_DOCUMENT_BYTES)
            raise DocumentError(name, f"a view reads documents of up to {limit}.")

    return add
