"""Loads pages for agents and views, in a run or in a dry run."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property, partial
from io import BytesIO

from dtd import limits
from dtd.errors import DocumentError, HtmlPageError
from dtd.reading.decoding import decode
from dtd.reading.documents import Document
from gatherer.fetch.client import Client
from gatherer.fetch.context import FetchContext
from gatherer.fetch.errors import SkippedError, SoftNotFoundError
from gatherer.fetch.headers import ResponseHints
from gatherer.fetch.request import FetchRequest
from gatherer.fetch.transports.base import Download
from gatherer.sources.agents.forms import forms_of
from gatherer.sources.crawl.classify import html_page, page_of
from gatherer.sources.crawl.rendering import PageRenderer
from gatherer.store.database import Database
from gatherer.store.documents.fetches import DocumentRole, FetchedDocument
from gatherer.store.sites import Site
from mapper.convert.conversion import to_xml
from mapper.convert.detection import detect_format
from mapper.convert.formats import Format
from mapper.html.javascript_shells import is_shell
from mapper.html.page import MAX_PAGE_BYTES, Page
from mapper.shops.error_pages import says_not_found

_MAX_IN_MEMORY = limits.MIB
_ENTRY_MAX_AGE = timedelta(minutes=5)


@dataclass(frozen=True)
class LoadedPage:
    """A fetched HTML page or XML document. `document.name` is the URL after redirects."""

    address: str
    document: Document
    is_html: bool
    hints: ResponseHints

    @cached_property
    def page(self) -> Page:
        return page_of(self.document)

    @property
    def title(self) -> str:
        """A page's title, fit to print. Data has none."""
        return "".join(filter(str.isprintable, self.page.title)) if self.is_html else ""


class EntryPages:
    """The cached pages on which an agent first uses its parameters.

    They are the same for all values, but a form on them may have a token that works only once.
    """

    def __init__(self, pages: list[LoadedPage], now: datetime) -> None:
        self.pages, self.loaded_at = pages, now
        self.reusable = not _hidden_fields(pages)
        """Whether they have no hidden fields, or ones that a reload left unchanged."""

    def is_reusable_at(self, now: datetime) -> bool:
        return self.reusable and now - self.loaded_at < _ENTRY_MAX_AGE

    def reload(self, load: Callable[[], list[LoadedPage]], now: datetime) -> None:
        """Load the pages again, and note whether their hidden fields changed."""
        self.reusable = False
        pages = load()
        self.reusable = _hidden_fields(pages) == _hidden_fields(self.pages)
        self.pages, self.loaded_at = pages, now


class Browser:
    """Loads one site's documents over the same connections, and with the same cookies."""

    def __init__(self, client: Client) -> None:
        self.now = client.config.database.now
        self.warnings: list[str] = []
        self.incomplete: list[str] = []
        """The warnings that say that there are more pages than were read."""
        self.dead_ends: dict[str, str] = {}
        """The pages on which a step found nothing, though it did on others, with the cause."""
        self.dead_links: set[str] = set()
        """The broken links of `FollowAll` steps."""
        self.entry_pages: dict[object, EntryPages] = {}
        self.failed: dict[str, DocumentError] | None = None
        """If set, the errors of a final `FollowAll` step are put here instead of raised."""
        self._client = client
        self.renderer = PageRenderer(client)
        self.fetches: dict[str, FetchedDocument] = {}
        """The latest stored document from each address."""

    def report_incomplete(self, cause: str) -> None:
        self.warnings.append(cause)
        self.incomplete.append(cause)

    def refuse_shell(self, loaded: LoadedPage) -> None:
        """Raise for a shell that was not rendered, in place of reporting it as incomplete."""
        if (cause := self.renderer.incomplete.get(loaded.address)) and is_shell(loaded.page):
            del self.renderer.incomplete[loaded.address]
            for reported in (self.warnings, self.incomplete):
                reported.remove(f"{loaded.address}: {cause}")
            raise HtmlPageError(loaded.address, cause)

    def load_listed(self) -> list[LoadedPage]:
        """Fetch every document of a site that lists them, as a file server does."""
        addresses = self._client.transport.list_documents().addresses
        return [self.load(FetchRequest(address)) for address in addresses]

    def load(self, request: FetchRequest) -> LoadedPage:
        """Fetch HTML or XML. Raises DocumentError, or GathererError if the work must end."""
        if context := self._client.config.context:
            with self._client.fetch(request) as response:
                if rendered := self._rendered(response.download, response.document()):
                    response = response.with_body(*rendered)
                download, document = response.download, response.document()
                if is_small := document.size <= _MAX_IN_MEMORY:
                    data = document.head(document.size)
                    document = replace(document, open=partial(BytesIO, data))
                is_html = _is_html(document)
                fetch = response.store(DocumentRole.PAGE if is_html else DocumentRole.DATA)
            self.fetches[fetch.address] = fetch
            if not is_small:
                document = replace(document, open=context.copies.document(fetch).open)
        else:
            download, document = self._client.read(replace(request, max_bytes=MAX_PAGE_BYTES))
            if rendered := self._rendered(download, document):
                download, data = rendered
                document = Document.from_bytes(download.address, data, download.charset)
            is_html = _is_html(replace(document, name=download.hints.base))
        document = replace(document, name=download.hints.base)
        return LoadedPage(download.address, document, is_html, download.hints)

    def _rendered(self, download: Download, document: Document) -> tuple[Download, bytes] | None:
        page = html_page(document)
        rendered = self.renderer.rendered(download, page) if page else None
        if cause := self.renderer.incomplete.get(download.address):
            self.report_incomplete(f"{download.address}: {cause}")
        return rendered


@contextmanager
def recording_browser(context: FetchContext) -> Iterator[Browser]:
    with Client.for_run(context) as client:
        yield Browser(client)


@contextmanager
def dry_run_browser(database: Database, site: Site, seconds: float = 20) -> Iterator[Browser]:
    with Client.dry_run(database, site.source, site.settings, seconds) as client:
        yield Browser(client)


def _sentences_of(document: Document) -> str:
    start = next(decode(document, errors="ignore"))[:2000]
    return re.sub(r"(?:\s*<[^<>]*>)+", ". ", start.decode(errors="ignore"))


def _is_html(document: Document) -> bool:
    """True for a page and False for a document with records. Raises for anything else."""
    found, error = detect_format(document)
    if found in (Format.UNSUPPORTED, Format.URL_LIST):
        raise SkippedError(error.source, error.cause)
    if found is Format.ERROR and says_not_found(_sentences_of(next(to_xml([document])))):
        raise SoftNotFoundError(error.source, "it is an error that says that nothing was found.")
    if found in (Format.BROKEN, Format.ERROR):
        raise error
    return found is Format.HTML


def _hidden_fields(pages: list[LoadedPage]) -> list[tuple[str, list[str]]]:
    forms = (form for loaded in pages if loaded.is_html for form in forms_of(loaded.page))
    return [(f.name, f.values) for form in forms for f in form.fields if f.kind == "hidden"]
