"""Records which documents each run fetched, and reads the lists and the documents back."""

import io
import weakref
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from functools import cache, cached_property
from typing import Any

from sqlalchemy import Connection, Select, bindparam, select

from dtd.reading.documents import Document
from gatherer.errors import GathererError, GoneError
from gatherer.store.blob_storage import blobs
from gatherer.store.blob_storage.blob_reader import BlobContent, DamagedBlobError
from gatherer.store.blob_storage.deltas import ByteSource
from gatherer.store.database import Database, in_batches, insert_row, insert_rows
from gatherer.store.digests import text_digest
from gatherer.store.documents import archives
from gatherer.store.runs import SUCCESSFUL, Run, RunStatus, last_run, run_with_id
from gatherer.store.tables import core


class DocumentRole(StrEnum):
    """What a document is to its site."""

    DATA = "data"
    """XML that is learned and mapped."""
    PAGE = "page"
    """HTML."""
    RECORDS = "records"
    """The XML that was made of a page's products. It has the page's address."""
    SUPPLEMENT = "supplement"
    """The same, with only the products that the site's feeds leave out."""
    INDEX = "index"
    """A sitemap, a sitemap index or robots.txt."""
    SCHEMA = "schema"
    """A published DTD or XSD, or a part of one."""


DERIVED_ROLES = DocumentRole.RECORDS, DocumentRole.SUPPLEMENT
"""The roles of the documents that a run derives from pages."""

_FEEDS_AND_PAGES = DocumentRole.DATA, DocumentRole.PAGE
_HTTP_COLUMNS = "charset", "etag", "last_modified", "downloaded_at", "confirmed_at", "final_url"
ARCHIVED_FETCH_COLUMNS = "document_id", "blob_id", "role", *_HTTP_COLUMNS
"""The columns of a run's archived fetches, in their stored order. Older ones lack the last."""


@dataclass(frozen=True, slots=True)
class FetchedDocument:
    """One document as one run fetched it."""

    address: str
    blob_id: int
    size: int
    charset: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    downloaded_at: datetime | None = None
    """When the server last sent it in full."""
    confirmed_at: datetime | None = None
    """When the server last sent it, or said that it had not changed."""
    final_url: str | None = None
    """For a page that was served from another address: where its redirects ended."""
    role: DocumentRole = DocumentRole.DATA

    @property
    def is_data(self) -> bool:
        return self.role is DocumentRole.DATA

    @property
    def is_page(self) -> bool:
        return self.role is DocumentRole.PAGE

    @property
    def content(self) -> tuple[str, int, str | None]:
        """A key that is equal for two fetches with the same address and text."""
        return self.address, self.blob_id, self.charset

    def with_encoding(self, document: Document, encoding: str | None) -> Document:
        """Add the charset, the final URL and, for a feed or a page, the site's encoding."""
        encoding = encoding if self.role in _FEEDS_AND_PAGES else None
        return replace(document, charset=self.charset, encoding=encoding, final_url=self.final_url)


def product_documents(fetches: list[FetchedDocument]) -> list[FetchedDocument]:
    """The documents to map: the pages' records if there are any, or else the feeds."""
    records = [fetch for fetch in fetches if fetch.role is DocumentRole.RECORDS]
    return records or [fetch for fetch in fetches if fetch.role is DocumentRole.DATA]


def document_id(connection: Connection, site_id: int, address: str) -> int:
    """The permanent id of a site's document, created if it is new."""
    key = {"site_id": site_id, "address_digest": text_digest(address)}
    found = connection.scalar(select(core.documents.c.id).filter_by(**key))
    return found or insert_row(connection, core.documents, address=address, **key)


def record_fetches(
    connection: Connection, site_id: int, run_id: int, fetches: list[FetchedDocument]
) -> dict[str, int]:
    """Record a batch of a run's documents. Returns each address's permanent document id."""
    addresses = {text_digest(fetch.address): fetch.address for fetch in fetches}
    c = core.documents.c
    known = select(c.address_digest, c.id).where(
        c.site_id == site_id, c.address_digest.in_(list(addresses))
    )
    found = dict(connection.execute(known).all())
    if new := [(site_id, digest, addresses[digest]) for digest in addresses if digest not in found]:
        insert_rows(connection, core.documents, ("site_id", "address_digest", "address"), new)
        found = dict(connection.execute(known).all())
    ids = {address: found[digest] for digest, address in addresses.items()}
    rows = [
        {"run_id": run_id, "document_id": ids[fetch.address], "role": fetch.role.value}
        | {name: getattr(fetch, name) for name in ("blob_id", *_HTTP_COLUMNS)}
        for fetch in fetches
    ]
    connection.execute(core.fetches.insert(), rows)
    return ids


def run_fetches(database: Database, run: Run | None) -> list[FetchedDocument]:
    if run is None:
        return []
    with database.reading() as connection:
        # Read the rows first: they are deleted only once their archive exists.
        rows = connection.execute(_select_fetches(), {"run": run.id}).all()
        return _archived_fetches(connection, run.id) or [_from_columns(*row) for row in rows]


@cache
def _select_fetches() -> Select[Any]:
    seen = core.fetches.c
    return (
        select(core.documents.c.address, seen.blob_id, core.blobs.c.size)
        .add_columns(*seen[_HTTP_COLUMNS], seen.role)
        .select_from(core.fetches.join(core.documents).join(core.blobs))
        .where(seen.run_id == bindparam("run"))
        .order_by(seen.id)
    )


def content_digest(connection: Connection, run_id: int) -> str:
    """Equal for two runs that saw the same documents. The run must not be archived yet."""
    seen = select(core.fetches.c.document_id, core.fetches.c.blob_id).filter_by(run_id=run_id)
    return text_digest(repr(sorted(map(tuple, connection.execute(seen)))))


def _from_columns(*values: Any) -> FetchedDocument:
    return FetchedDocument(*values[:-1], role=DocumentRole(values[-1]))  # type: ignore[misc]


def _archived_fetches(connection: Connection, run_id: int) -> list[FetchedDocument]:
    found = []
    for rows in in_batches(archives.read_archive(connection, run_id, archives.ArchiveKind.FETCHES)):
        addresses = _values_by_id(connection, core.documents.c.address, {row[0] for row in rows})
        sizes = _values_by_id(connection, core.blobs.c.size, {row[1] for row in rows})
        found += [
            _from_columns(addresses[document], blob, sizes[blob], *rest, role)
            for document, blob, role, *rest in rows
            if blob in sizes
        ]
    return found


def _values_by_id(connection: Connection, column: Any, ids: set[int]) -> dict[int, Any]:
    key = column.table.c.id
    return dict(connection.execute(select(key, column).where(key.in_(ids))).all())


def latest_fetches(database: Database, site_id: int) -> list[FetchedDocument]:
    """The documents of the site's held run, or else of its last successful one."""
    run = last_run(database, site_id, RunStatus.HELD) or last_run(database, site_id, *SUCCESSFUL)
    return run_fetches(database, run)


def have_same_content(some: list[FetchedDocument], others: list[FetchedDocument]) -> bool:
    a, b = ({f.content for f in each if f.role in _FEEDS_AND_PAGES} for each in (some, others))
    return a == b


def require_held_run(database: Database, site_id: int, run_id: int) -> Run:
    """The site's held run. Raises GathererError unless it has the same documents as `run_id`."""
    held, given = last_run(database, site_id, RunStatus.HELD), run_with_id(database, run_id)
    if held is None:
        raise GathererError(f"run {run_id} is not held any more.")
    mine, theirs = (
        [f.content for f in product_documents(run_fetches(database, r))] for r in (given, held)
    )
    if given.site_id != site_id or mine != theirs:
        raise GathererError(f"run {held.id} is held now, with other documents; read its report.")
    return held


def blob_size(database: Database, blob_id: int) -> int:
    return int(database.first_row(select(core.blobs.c.size).filter_by(id=blob_id)).size)


def load_document(database: Database, fetch: FetchedDocument, encoding: str | None) -> Document:
    """A small document's content, in memory. Raises GoneError if retention has removed it."""
    try:
        content = b"".join(blobs.read_chunks(database, fetch.blob_id))
    except DamagedBlobError:
        if database.scalar(select(core.blobs.c.digest).filter_by(id=fetch.blob_id)):
            raise
        gone = f"This copy of {fetch.address} is past its retention, and is gone."
        raise GoneError(gone) from None
    return fetch.with_encoding(Document.from_bytes(fetch.address, content), encoding)


def lazy_document(
    database: Database, fetch: FetchedDocument, encoding: str | None = None
) -> Document:
    blob = _SharedBlob(database, fetch.blob_id)
    document = Document(fetch.address, lambda: io.BufferedReader(_Reader(blob)), size=fetch.size)
    return fetch.with_encoding(document, encoding)


class _SharedBlob:
    """A blob that a document's readers share. Its scratch files are deleted with the last one."""

    def __init__(self, database: Database, blob_id: int) -> None:
        self._database, self._id, self._scratch = database, blob_id, ExitStack()
        weakref.finalize(self, self._scratch.close)

    @cached_property
    def content(self) -> ByteSource:
        return BlobContent(self._database, self._id, self._scratch).document


class _Reader(io.RawIOBase):
    def __init__(self, blob: _SharedBlob) -> None:
        self._blob, self._position = blob, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._blob.content.size)[whence], 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        part = self._blob.content.read(self._position, len(buffer))
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)
