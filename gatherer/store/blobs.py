"""Raw documents: compressed, in chunks, and stored once per content."""

import hashlib
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from itertools import count
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, select
from sqlalchemy.exc import IntegrityError

from gatherer.store.database import Database, StorageError, in_batches
from gatherer.store.tables import blob_chunks, blobs

_CHUNK_BYTES = 2 << 20
_THREADS = 4
_ABANDONED_AFTER = timedelta(minutes=10)


def digest_of(path: Path) -> str:
    """A file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def keep(database: Database, path: Path, digest: str) -> int:
    """Store a file unless its content is stored already, and return the blob's id."""
    if known := _find(database, digest):
        return known
    with database.writing() as connection:
        stale = blobs.c.touched_at < database.now() - _ABANDONED_AFTER
        _delete(connection, blobs.c.digest.is_(None) & stale)
        new = blobs.insert().values(size=path.stat().st_size, touched_at=database.now())
        blob_id: int = connection.execute(new.returning(blobs.c.id)).scalar_one()
    this = blobs.c.id == blob_id
    for position, data in enumerate(_compressed_chunks(path)):
        with database.writing() as connection:
            connection.execute(
                blob_chunks.insert(), {"blob_id": blob_id, "position": position, "data": data}
            )
            connection.execute(blobs.update().where(this).values(touched_at=database.now()))
    try:
        with database.writing() as connection:
            connection.execute(blobs.update().where(this).values(digest=digest))
    except IntegrityError:  # Another site's run stored the same content meanwhile.
        with database.writing() as connection:
            _delete(connection, this)
        return keep(database, path, digest)
    return blob_id


def chunks_of(database: Database, blob_id: int) -> Iterator[bytes]:
    """A blob's content, checked against its digest."""
    found = hashlib.sha256()
    for position in count():
        with database.reading() as connection:
            at = (blob_chunks.c.blob_id == blob_id) & (blob_chunks.c.position == position)
            data = connection.scalar(select(blob_chunks.c.data).where(at))
            expected = connection.scalar(select(blobs.c.digest).where(blobs.c.id == blob_id))
        if data is None:
            break
        found.update(chunk := zlib.decompress(data))
        yield chunk
    if found.hexdigest() != expected:
        raise StorageError("a stored document is damaged: it does not match its checksum.")


def _compressed_chunks(path: Path) -> Iterator[bytes]:
    """zlib lets go of the GIL, so several chunks are compressed at once."""
    with path.open("rb") as file, ThreadPoolExecutor(_THREADS) as pool:
        for chunks in in_batches(iter(partial(file.read, _CHUNK_BYTES), b""), _THREADS):
            yield from pool.map(partial(zlib.compress, level=1), chunks)


def _find(database: Database, digest: str) -> int | None:
    with database.reading() as connection:
        found: int | None = connection.scalar(select(blobs.c.id).filter_by(digest=digest))
    return found


def _delete(connection: Connection, which: ColumnElement[bool]) -> None:
    ids = select(blobs.c.id).where(which)
    connection.execute(blob_chunks.delete().where(blob_chunks.c.blob_id.in_(ids)))
    connection.execute(blobs.delete().where(which))
