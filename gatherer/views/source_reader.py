"""Reads the records of a view's source: through its site's agent, or from what is stored."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.documents import Document
from gatherer.config.agent_file import stable_repr
from gatherer.config.site_settings import Mode
from gatherer.errors import GathererError, StorageError
from gatherer.fetch.errors import is_gone_error
from gatherer.fetch.transports import transport_for
from gatherer.fetch.transports.base import LocalTransport
from gatherer.run.leases import LeaseLostError
from gatherer.sources.agents.browser import Browser, LoadedPage
from gatherer.sources.agents.steps import NoMatchError
from gatherer.store.database import Database
from gatherer.store.digests import text_digest
from gatherer.store.documents.cache import DocumentCache
from gatherer.store.documents.fetches import DocumentRole, FetchedDocument, run_fetches
from gatherer.store.runs import SUCCESSFUL, RunStatus, last_run
from gatherer.store.site_sources import SiteSource, SourceKind
from gatherer.store.sites import Site
from gatherer.views.broken_sources import probe_known_keys
from gatherer.views.extraction import MAX_DOCUMENT_BYTES, Extraction, NoRecordError, arguments_for
from gatherer.views.list_pages import all_pages
from gatherer.views.plan import ViewPlan, ViewSource
from gatherer.views.records import Answer, Key, Record, SourceFields, narrowed
from gatherer.views.soft_404 import without_soft_404s
from gatherer.views.stored_sources import StoredRecords, site_of

Browse = Callable[[Site], AbstractContextManager[Browser]]


class SourceReader:
    """Reads one source for one refresh or preview. An error is returned in the `Answer`.

    A `sample` has up to that many records, with all their fields under their own names.
    """

    def __init__(
        self,
        database: Database,
        plan: ViewPlan,
        source: ViewSource,
        copies: DocumentCache,
        sample: int | None = None,
    ) -> None:
        self._database, self._source, self._copies = database, source, copies
        self._sample, self._chosen = sample, () if sample else source.fields
        self._stored: StoredRecords | None = None
        self.browser: Browser | None = None
        self._site: Site | None = None
        self._extraction: Extraction | None = None
        self._unusable: str | None = None
        try:
            self._extraction = Extraction(database, plan, source)
            self._site = None if source.location else site_of(database, source)
            if self._site and source.is_stored:
                self._stored = StoredRecords(database, self._site, source)
        except (LeaseLostError, StorageError):
            raise
        except GathererError as error:
            self._unusable = str(error)
        self._encoding = self._site.settings.encoding if self._site else None

    @cached_property
    def declared(self) -> SourceFields | None:
        """The fields of its saved extractor, or of its table."""
        origin = self._stored or self._extraction
        return origin.declared.narrowed(self._chosen) if origin and origin.declared else None

    @property
    def site(self) -> Site | None:
        return self._site

    @cached_property
    def config_hash(self) -> str:
        """A hash of all that decides the source's records, apart from its documents."""
        site, source = self._site, self._source
        saved = self._extraction.saved if self._extraction else None
        uploaded = site and site.source.kind is SourceKind.UPLOAD
        where = site and (site.id if uploaded else site.source.identity, site.settings.agent)
        keyed = source.join.attributes if source.join and source.per_key else None
        parts = where, source.location, saved and (saved.name, saved.version), keyed
        text = stable_repr(parts) + (self._encoding or "")
        if source.is_stored:  # Joined on another field, it is not compared with its old records.
            own = () if self._sample else tuple(source.own_attributes)
            text = stable_repr((site and site.id, source.reads.value, source.table, own))
        if self._chosen:
            text += stable_repr(tuple(map(tuple, self._chosen)))
        return text_digest(text)[:16]

    def read(
        self, keys: Iterable[Key], old: Mapping[Key, Answer], browse: Browse
    ) -> dict[Key, Answer]:
        """The answers for some keys. `old` answers help to detect soft 404s and a broken source."""
        with ExitStack() as stack:
            ask = partial(self._answer, lambda site: stack.enter_context(browse(site)))
            answers = {key: ask(key) for key in keys}
            if not (self._source.per_key and answers):
                return answers
            checked = partial(without_soft_404s, old, declared=self.declared)
            return probe_known_keys(
                self._source, old, checked(answers), lambda key: checked({key: ask(key)})[key]
            )

    def _answer(self, open_browser: Callable[[Site], Browser], key: Key) -> Answer:
        if self._unusable or self._extraction is None:
            return Answer(fault=self._unusable)
        try:
            if self._stored:
                return self._stored_answer(self._stored)
            if self._site and self.browser is None and not _reads_stored(self._site):
                self.browser = open_browser(self._site)
            incomplete = self.browser.incomplete if self.browser else []
            incomplete.clear()
            documents = [replace(d, encoding=self._encoding) for d in self._documents(key)]
            answer = self._extraction.answer(self._linkable(documents), key)
            cause = next(iter(incomplete), None)
            records = [narrowed(record, self._chosen) for record in answer.records[: self._sample]]
            answer = replace(answer, records=records, recipe=self.config_hash, fault=cause)
            return self._dated(answer)
        except (LeaseLostError, StorageError):
            raise
        except GathererError as error:
            if key and (isinstance(error, NoMatchError | NoRecordError) or is_gone_error(error)):
                return self._dated(Answer([], self.config_hash, missing=True, cause=str(error)))
            return Answer(fault=str(error))

    def _stored_answer(self, stored: StoredRecords) -> Answer:
        records: list[Record] = []
        size = 0
        for record in islice(stored, self._sample):
            records.append(narrowed(record, self._chosen))
            if (size := size + len(str(records[-1]))) > MAX_DOCUMENT_BYTES:
                limit = limits.format_size(MAX_DOCUMENT_BYTES)
                raise GathererError(f"a view reads up to {limit} of a source. Take fewer columns.")
        expires_at = stored.expires_at.timestamp() if stored.expires_at else None
        return self._dated(Answer(records, self.config_hash, expires_at=expires_at))

    def _dated(self, answer: Answer) -> Answer:
        """Date an answer. One from a site's own runs has their age, and their error."""
        site, time = self._site, self._database.now()
        if site and (self._stored or (_reads_stored(site) and not local_transport(site.source))):
            time = site.confirmed_at or time
            run = last_run(self._database, site.id, *SUCCESSFUL, RunStatus.FAILED, RunStatus.HELD)
            cause = run and (next(iter(run.report.stale), None) if run.succeeded else run.cause)
            if run and run.succeeded and self._stored and not site.is_view:
                cause = None  # One stale feed of a crawl does not make all its products stale.
            if run and cause:
                state = "is held" if run.status is RunStatus.HELD else "failed"
                answer = replace(answer, fault=f"the last run of {site.name} {state}: {cause}")
        return replace(answer, checked_at=time.timestamp())

    def _linkable(self, documents: list[Document]) -> list[Document]:
        """Put the keys back in the names, as another site may be given a relative link."""
        if not (self._site and (keys := self._site.source.keys)):
            return documents
        return [replace(each, name=keys.identity(each.name)) for each in documents]

    def _documents(self, key: Key) -> list[Document]:
        site = self._site
        origin = origin_of(self._source, site)
        if transport := local_transport(origin):
            return transport.documents(self._database, origin, self._copies)
        assert site is not None
        if self.browser and origin.is_file_server:
            return [loaded.document for loaded in self.browser.load_listed()]
        if self.browser:
            positions = arguments_for(self._source, site.parameters)
            pages = all_pages(self.browser, site, {name: key[at] for name, at in positions.items()})
            return _all_documents(pages)
        if not (fetches := stored_documents(self._database, site)):
            raise GathererError(f"the site {site.name} has no documents yet.")
        return list(map(self._copies.document, fetches))


def origin_of(source: ViewSource, site: Site | None) -> SiteSource:
    """Where the documents of a view's source come from: its site, or else its own path."""
    return site.source if site else SiteSource(SourceKind.PATH, source.location or "")


def local_transport(origin: SiteSource) -> type[LocalTransport] | None:
    transport = transport_for(origin)
    return transport if issubclass(transport, LocalTransport) else None


def is_fetched(site: Site) -> bool:
    """Whether a view that reads a site's documents asks a server for them."""
    return not _reads_stored(site)


def _reads_stored(site: Site) -> bool:
    """Whether a view leaves the fetching to the site's own runs, as it does for a crawl."""
    if site.source.is_file_server:
        return False
    return not transport_for(site.source).follows_links or site.settings.crawl.mode is Mode.ALWAYS


def stored_documents(database: Database, site: Site) -> list[FetchedDocument]:
    """What was last pushed or crawled. A held run's documents wait for an admin."""
    fetches = run_fetches(database, last_run(database, site.id, *SUCCESSFUL))
    data = [fetch for fetch in fetches if fetch.role is DocumentRole.DATA]
    return data or [fetch for fetch in fetches if fetch.role is DocumentRole.PAGE]


def _all_documents(pages: Iterator[LoadedPage]) -> list[Document]:
    """Once a page has loaded, a 404 for a later one is an error, and not "no match"."""
    found: list[Document] = []
    try:
        for loaded in pages:
            found.append(loaded.document)
    except DocumentError as error:
        if found:
            raise DocumentError(error.source, error.cause) from error
        raise
    return found
