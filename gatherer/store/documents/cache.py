"""Stores a run's documents as blobs, and caches them as local files."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path

from sqlalchemy import bindparam, exists, func, select

from dtd.reading.documents import Document
from gatherer.store.blob_storage import blobs
from gatherer.store.blob_storage.blob_reader import open_blob
from gatherer.store.database import IDS, Database
from gatherer.store.documents.fetches import DERIVED_ROLES, FetchedDocument
from gatherer.store.documents.incoming import IncomingBody
from gatherer.store.runs import SUCCESSFUL, last_run_id
from gatherer.store.tables.core import blobs as blob_table
from gatherer.store.tables.core import documents, fetches, runs

_LAST_WITH_FETCHES = select(func.max(runs.c.id)).where(
    runs.c.site_id == bindparam("site"), exists().where(fetches.c.run_id == runs.c.id)
)
_BLOBS_OF_RUNS = (
    select(documents.c.address, fetches.c.role, blob_table.c.id, blob_table.c.size)
    .select_from(fetches.join(documents).join(blob_table))
    .where(fetches.c.run_id.in_(IDS))
    .order_by(fetches.c.id)
)
_DIGESTS_OF_RUN = (
    select(blob_table.c.digest, blob_table.c.id)
    .select_from(fetches.join(blob_table))
    .where(fetches.c.run_id == bindparam("run"))
)


class DocumentCache:
    """Stored documents as files in a scratch folder, which can be read many times."""

    def __init__(
        self,
        database: Database,
        folder: Path,
        site_id: int | None = None,
        encoding: str | None = None,
    ) -> None:
        """With a `site_id`, files are stored as deltas from that site's earlier documents."""
        self.incoming = folder / "incoming"
        """Where a gatherer writes a document that it makes or fetches."""
        self._encoding = encoding
        self._database = database
        self._folder, self._numbers = folder, count()
        self._bases = DeltaBases(database, site_id) if site_id else None

    @contextmanager
    def new_file(self) -> Iterator[Path]:
        """A temporary path for one thread to write to. Any file left there is deleted."""
        path = self._folder / f"incoming-{next(self._numbers)}"
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    def new_body(self) -> IncomingBody:
        """For one thread to write a document to. Closing it deletes what was not kept."""
        return IncomingBody(self._folder / f"incoming-{next(self._numbers)}")

    def keep(
        self,
        content: Path | bytes,
        digest: str | None = None,
        *,
        cache: bool = True,
        address: str | None = None,
        derived: bool = False,
    ) -> tuple[int, int]:
        """Store a document, and return the blob's id and size. `cache` moves it into the cache."""
        size = len(content) if isinstance(content, bytes) else content.stat().st_size
        digest = digest or blobs.file_digest(content)
        if not (blob_id := self.published_blob(digest)):
            earlier = self._bases.best_for(size, address, derived=derived) if self._bases else None
            blob_id = blobs.store_file(self._database, content, digest, earlier)
        if cache and isinstance(content, bytes):
            self._cache(blob_id, [content])
        elif cache and isinstance(content, Path):
            content.replace(self._folder / str(blob_id))
        return blob_id, size

    def published_blob(self, digest: str) -> int | None:
        """The blob of the site's last successful run with a digest. No pruning can remove it."""
        return self._bases.published.get(digest) if self._bases else None

    def _cache(self, blob_id: int, chunks: Iterable[bytes]) -> None:
        with self.new_file() as unfinished:
            with unfinished.open("wb") as file:
                file.writelines(chunks)
            unfinished.replace(self._folder / str(blob_id))

    def is_zip(self, fetch: FetchedDocument) -> bool:
        """Whether a document is a zip archive. This does not copy it into the cache."""
        if (self._folder / str(fetch.blob_id)).exists():
            return self.document(fetch).head(2) == b"PK"
        with open_blob(self._database, fetch.blob_id) as stored:
            return stored.read(0, 2) == b"PK"

    def document(self, fetch: FetchedDocument) -> Document:
        """A fetch's content, copied from the database unless it is cached."""
        path = self._folder / str(fetch.blob_id)
        if not path.exists():
            self._cache(fetch.blob_id, blobs.read_chunks(self._database, fetch.blob_id))
        document = replace(
            Document.from_file(path, fetch.address), scratch=path.with_suffix(".xml")
        )
        return fetch.with_encoding(document, self._encoding)


class DeltaBases:
    """Candidate bases: the documents of a site's last successful run and of its last to fetch."""

    def __init__(self, database: Database, site_id: int) -> None:
        self._database, self._site_id = database, site_id

    def best_for(
        self, size: int, address: str | None = None, *, derived: bool = False
    ) -> int | None:
        """The blob last seen at the address; else, as addresses change, the nearest in size.

        `derived` asks for a page's records, which have the same address as the page.
        """
        if address and (blob := self._by_address.get((address, derived))):
            return blob[1]
        sizes = self._by_size[derived]
        at = bisect_left(sizes, (size, 0))
        near = sizes[max(at - 1, 0) : at + 1]
        return min(near, key=lambda each: abs(each[0] - size))[1] if near else None

    @cached_property
    def published(self) -> dict[str, int]:
        """The blobs of the last successful run, by their digests."""
        with self._database.reading() as connection:
            good = last_run_id(connection, self._site_id, *SUCCESSFUL)
            return dict(connection.execute(_DIGESTS_OF_RUN, {"run": good}).all()) if good else {}

    @cached_property
    def _by_size(self) -> dict[bool, list[tuple[int, int]]]:
        return {
            derived: sorted(blob for key, blob in self._by_address.items() if key[1] == derived)
            for derived in (False, True)
        }

    @cached_property
    def _by_address(self) -> dict[tuple[str, bool], tuple[int, int]]:
        """The size and id of the newest blob, by its address and whether it is derived."""
        with self._database.reading() as connection:
            good = last_run_id(connection, self._site_id, *SUCCESSFUL)
            last = connection.scalar(_LAST_WITH_FETCHES, {"site": self._site_id})
            rows = connection.execute(_BLOBS_OF_RUNS, {"ids": [good, last or 0]})
            return {(row.address, row.role in DERIVED_ROLES): (row.size, row.id) for row in rows}
