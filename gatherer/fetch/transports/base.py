"""The interface of a transport. Only `Client` calls one."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO, ClassVar

from dtd.reading.documents import Document
from gatherer.config.site_settings import SiteSettings
from gatherer.fetch.address_guard import Resolver
from gatherer.fetch.context import FetchContext
from gatherer.fetch.headers import ResponseHints
from gatherer.fetch.request import FetchRequest
from gatherer.fetch.timeouts import CancelToken, Timeouts
from gatherer.fetch.urls import normalise_url
from gatherer.store.database import Database
from gatherer.store.documents.cache import DocumentCache
from gatherer.store.documents.fetches import FetchedDocument
from gatherer.store.site_sources import SiteSource


@dataclass(frozen=True)
class TransportConfig:
    """What a transport needs to fetch for one site."""

    database: Database
    source: SiteSource
    settings: SiteSettings
    timeouts: Timeouts
    cancel: CancelToken
    resolver: Resolver
    context: FetchContext | None
    """None in a dry run, which records nothing."""


@dataclass(frozen=True)
class SourceListing:
    """The documents at a source."""

    addresses: list[str]
    warnings: list[str] = field(default_factory=list)
    expects_feed: bool = False
    """Whether HTML is an error here, instead of a page to read."""


@dataclass(frozen=True)
class Download:
    """What a transport reports about one document."""

    address: str
    """The name that the document is stored under, with keys masked."""
    hints: ResponseHints
    sha256: str | None = None
    """None if no body was transferred, because `stored` has it."""
    stored: FetchedDocument | None = None
    """A stored copy with the same content."""
    status: int | None = None
    charset: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    fetched_at: datetime | None = None
    """None for a local file, which never goes stale."""
    headers: tuple[tuple[str, str], ...] = ()

    @property
    def final_url(self) -> str | None:
        """Where any redirects ended, less a session id, which would differ from run to run."""
        url = normalise_url(self.hints.base) if self.hints.base != self.address else None
        return url if url != self.address else None


class Transport(ABC):
    """Lists and downloads the documents of one kind of source. Threads may share it."""

    follows_links: ClassVar[bool] = False
    """Whether the site's other documents are found by crawling from the one that is listed."""

    def __init__(self, config: TransportConfig) -> None:
        self.config = config

    def list_documents(self) -> SourceListing:
        """The source's documents, in a stable order."""
        return SourceListing([str(self.config.source)])

    def accepts(self, address: str) -> bool:
        return address == str(self.config.source)

    @abstractmethod
    def download(self, request: FetchRequest, file: IO[bytes]) -> Download:
        """Write a document to a file with `write_body`, unless it is already stored.

        Raises DocumentError if it fails, or if the address leads where the site may not go.
        """

    def close(self) -> None:  # noqa: B027
        """Close any idle connections."""


class LocalTransport(Transport):
    """A transport whose documents are always at hand, so that a view reads them without a run."""

    @staticmethod
    @abstractmethod
    def documents(database: Database, source: SiteSource, copies: DocumentCache) -> list[Document]:
        """The source's current documents."""

    @staticmethod
    @abstractmethod
    def versions(source: SiteSource) -> list[tuple[object, ...]]:
        """For each document, plain values that change when its content does."""
