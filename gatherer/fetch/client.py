"""The one way to fetch a document, in a run or in a dry run, over any transport."""

import hashlib
import io
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Self, cast

from dtd.reading.documents import Document
from gatherer.config.site_settings import SiteSettings
from gatherer.fetch import timeouts as defaults
from gatherer.fetch.address_guard import Resolver, resolve
from gatherer.fetch.context import FetchContext
from gatherer.fetch.errors import OutOfTimeError
from gatherer.fetch.request import FetchRequest
from gatherer.fetch.timeouts import CancelToken, Timeouts
from gatherer.fetch.transports import transport_for
from gatherer.fetch.transports.base import Download, TransportConfig
from gatherer.run.leases import Lease
from gatherer.store.database import Database
from gatherer.store.documents.cache import DocumentCache
from gatherer.store.documents.fetches import DocumentRole, FetchedDocument
from gatherer.store.site_sources import SiteSource

if TYPE_CHECKING:
    from gatherer.fetch.browser.renderer import Renderer
    from gatherer.fetch.transports.http import HttpTransport


@dataclass(frozen=True)
class FetchResponse:
    """A document that a run has fetched and not yet stored."""

    download: Download
    _content: Path | bytes
    _copies: DocumentCache
    _encoding: str | None

    def document(self) -> Document:
        return replace(self._body(), final_url=self.download.final_url)

    def _body(self) -> Document:
        download = self.download
        if download.stored and not download.sha256:
            return replace(self._copies.document(download.stored), encoding=self._encoding)
        if isinstance(self._content, bytes):
            labels = download.charset, self._encoding
            return Document.from_bytes(download.address, self._content, *labels)
        document = Document.from_file(self._content, download.address)
        return replace(document, charset=download.charset, encoding=self._encoding)

    def with_body(self, download: Download, body: bytes) -> Self:
        """The response with another body to store, such as the rendered page."""
        download = replace(download, sha256=hashlib.sha256(body).hexdigest())
        return replace(self, download=download, _content=body)

    def store(self, role: DocumentRole) -> FetchedDocument:
        download = self.download
        final_url = download.final_url if role is DocumentRole.PAGE else None
        if download.stored and not download.sha256:
            return replace(download.stored, final_url=final_url, role=role)
        address, now, cache = download.address, download.fetched_at, role is not DocumentRole.PAGE
        blob = self._copies.keep(self._content, download.sha256, cache=cache, address=address)
        headers = download.charset, download.etag, download.last_modified
        return FetchedDocument(address, *blob, *headers, now, now, final_url, role)


class Client:
    """Fetches one site's documents. Threads may share it. A failed fetch raises DocumentError."""

    def __init__(self, config: TransportConfig) -> None:
        self.config, self.cancel = config, config.cancel
        self.transport = transport_for(config.source)(config)
        self._http: HttpTransport | None = None
        self._renderer: Renderer | None = None
        self._lock = threading.Lock()

    @classmethod
    def for_run(
        cls, context: FetchContext, timeouts: Timeouts | None = None, resolver: Resolver = resolve
    ) -> closing[Self]:
        """A client that records its requests, and stops when the run does."""
        site, lease = context.site, context.lease
        cancel = CancelToken(lease.stopped, lease.check)
        timeouts = timeouts or defaults.DEFAULT_TIMEOUTS
        config = TransportConfig(
            context.database, site.source, site.settings, timeouts, cancel, resolver, context
        )
        return closing(cls(config))

    @classmethod
    def for_job(cls, lease: Lease, source: SiteSource) -> Self:
        """A client for an address that is no site's. It records nothing, and stops with the job."""
        cancel, timeouts = CancelToken(lease.stopped, lease.check), defaults.DEFAULT_TIMEOUTS
        settings = SiteSettings()
        return cls(
            TransportConfig(lease.database, source, settings, timeouts, cancel, resolve, None)
        )

    @classmethod
    @contextmanager
    def dry_run(
        cls,
        database: Database,
        source: SiteSource,
        settings: SiteSettings,
        seconds: float,
        timeouts: Timeouts | None = None,
    ) -> Iterator[Self]:
        """A client that records nothing, never retries, and raises OutOfTimeError when late."""

        def give_up() -> None:
            raise OutOfTimeError(f"the trial was stopped after {seconds:g} seconds.")

        late = threading.Event()
        timeouts = replace(timeouts or defaults.DEFAULT_TIMEOUTS, attempts=1)
        cancel = CancelToken(late, give_up)
        client = cls(TransportConfig(database, source, settings, timeouts, cancel, resolve, None))
        timer = threading.Timer(seconds, late.set)
        timer.start()
        try:
            yield client
        finally:
            timer.cancel()
            client.close()

    @property
    def http(self) -> "HttpTransport":
        """The transport for web addresses, which even a local site may have for its schema."""
        from gatherer.fetch.transports.http import HttpTransport

        if isinstance(self.transport, HttpTransport):
            return self.transport
        self._http = self._http or HttpTransport(self.config)
        return self._http

    @property
    def renderer(self) -> "Renderer":
        """The site's one browser. It needs the extra `browser`."""
        from gatherer.fetch.browser.renderer import Renderer

        with self._lock:
            self._renderer = self._renderer or Renderer(self.http)
        return self._renderer

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()
        for transport in {self.transport, self._http or self.transport}:
            transport.close()

    @contextmanager
    def fetch(self, request: FetchRequest) -> Iterator[FetchResponse]:
        """Fetch a document to memory or a scratch file, for a run to examine and store."""
        assert self.config.context, "a dry run has nowhere to store a document"
        copies = self.config.context.copies
        with copies.new_body() as body:
            download = self._download(request, cast("IO[bytes]", body))
            yield FetchResponse(download, body.content, copies, self.config.settings.encoding)

    def read(self, request: FetchRequest) -> tuple[Download, Document]:
        """Fetch a whole document into memory, without storing it."""
        body, request = io.BytesIO(), replace(request, conditional=False)
        download = self._download(request, body)
        labels = download.charset, self.config.settings.encoding
        return download, Document.from_bytes(download.address, body.getvalue(), *labels)

    def _download(self, request: FetchRequest, file: IO[bytes]) -> Download:
        """Any address that is not the site's own kind is fetched from the web, or refused."""
        transport = self.transport if self.transport.accepts(request.address) else self.http
        return transport.download(request, file)
