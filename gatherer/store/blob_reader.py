"""A stored document as a file that fetches only the chunks that are read."""

import io
import zlib
from typing import Any

from sqlalchemy import select

from dtd.reading.documents import Document
from gatherer.store.blobs import CHUNK_BYTES
from gatherer.store.database import Database
from gatherer.store.documents import Fetch
from gatherer.store.tables import blob_chunks


def stored_document(database: Database, fetch: Fetch) -> Document:
    """A fetch's content, for a reader that wants only a part of it."""
    chunks: dict[int, bytes] = {}

    def opened() -> io.BufferedReader:
        return io.BufferedReader(_Reader(database, fetch, chunks))

    return Document(fetch.address, opened, fetch.charset, fetch.size)


class _Reader(io.RawIOBase):
    def __init__(self, database: Database, fetch: Fetch, chunks: dict[int, bytes]) -> None:
        self._database, self._fetch, self._chunks, self._at = database, fetch, chunks, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(offset + (0, self._at, self._fetch.size)[whence], 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        if self._at >= self._fetch.size:
            return 0
        position, start = divmod(self._at, CHUNK_BYTES)
        if position not in self._chunks:
            at = {"blob_id": self._fetch.blob_id, "position": position}
            with self._database.reading() as connection:
                data = connection.scalar(select(blob_chunks.c.data).filter_by(**at))
            self._chunks[position] = zlib.decompress(data) if data else b""
        part = self._chunks[position][start : start + len(buffer)]
        buffer[: len(part)] = part
        self._at += len(part)
        return len(part)
