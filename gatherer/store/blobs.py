"""Raw documents: compressed, in chunks, and stored once per content."""

import hashlib
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from itertools import count
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, func, select
from sqlalchemy.exc import IntegrityError

from gatherer.store.database import Database, StorageError, in_batches, weighed_batches
from gatherer.store.tables import blob_chunks, blobs, learned

CHUNK_BYTES = 2 << 20
_THREADS = 4
_CLEARED_AT_ONCE = 16
_ABANDONED_AFTER = timedelta(minutes=10)
_TOO_SLOW = "storing a document stalled for so long that it was cleared away as abandoned."


def digest_of(path: Path) -> str:
    """A file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def keep(database: Database, path: Path, digest: str) -> int:
    """Store a file unless its content is stored already, and return the blob's id."""
    if known := _reuse(database, digest):
        return known
    try:
        if path.stat().st_size <= CHUNK_BYTES:
            return _keep_whole(database, path.read_bytes(), digest)
        return _keep_in_chunks(database, path, digest)
    except IntegrityError:  # Another site's run stored the same content meanwhile.
        if known := _reuse(database, digest):
            return known
        raise StorageError(_TOO_SLOW) from None


def clear_abandoned(database: Database) -> None:
    """Remove the blobs that were never finished or have been given up, in short transactions."""
    abandoned = blobs.c.digest.is_(None) & (blobs.c.touched_at < database.now() - _ABANDONED_AFTER)
    while True:
        with database.reading() as connection:
            found = connection.execute(select(blobs.c.id, blobs.c.size).where(abandoned).limit(500))
            sizes = dict(found.all())
        if not sizes:
            return
        for batch in weighed_batches(sizes, _CLEARED_AT_ONCE * CHUNK_BYTES):
            last = max(sizes[blob_id] for blob_id in batch) // CHUNK_BYTES
            which = blobs.c.id.in_(batch) & abandoned
            for start in reversed(range(0, last + 1, _CLEARED_AT_ONCE)):
                with database.writing() as connection:
                    _delete(connection, which, start)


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
        for chunks in in_batches(iter(partial(file.read, CHUNK_BYTES), b""), _THREADS):
            yield from pool.map(partial(zlib.compress, level=1), chunks)


def _reuse(database: Database, digest: str) -> int | None:
    """Touching a blob keeps it from being pruned before the caller has referred to it."""
    with database.reading() as connection:
        found: int | None = connection.scalar(select(blobs.c.id).filter_by(digest=digest))
    if found is None:
        return None
    with database.writing() as connection:
        touch = blobs.update().filter_by(id=found, digest=digest).values(touched_at=database.now())
        return found if connection.execute(touch).rowcount else None


def _keep_whole(database: Database, content: bytes, digest: str) -> int:
    data = zlib.compress(content, level=1)
    with database.writing() as connection:
        new = blobs.insert().values(digest=digest, size=len(content), touched_at=database.now())
        blob_id: int = connection.execute(new.returning(blobs.c.id)).scalar_one()
        connection.execute(blob_chunks.insert(), {"blob_id": blob_id, "position": 0, "data": data})
    return blob_id


def _keep_in_chunks(database: Database, path: Path, digest: str) -> int:
    clear_abandoned(database)
    with database.writing() as connection:
        new = blobs.insert().values(size=path.stat().st_size, touched_at=database.now())
        blob_id: int = connection.execute(new.returning(blobs.c.id)).scalar_one()
    touch, written = blobs.update().filter_by(id=blob_id), 0
    for data in _compressed_chunks(path):
        with database.writing() as connection:
            connection.execute(touch.values(touched_at=database.now()))
            connection.execute(
                blob_chunks.insert(), {"blob_id": blob_id, "position": written, "data": data}
            )
        written += 1
    with database.writing() as connection:
        connection.execute(touch.values(digest=digest))
        if (
            connection.scalar(select(func.count()).where(blob_chunks.c.blob_id == blob_id))
            != written
        ):
            raise StorageError(_TOO_SLOW)
    return blob_id


def _delete(connection: Connection, which: ColumnElement[bool], start: int) -> None:
    """Remove chunks from one position on; and with the first, the blobs themselves."""
    # This locks the rows, so that a stalled writer cannot finish one of them meanwhile.
    connection.execute(blobs.update().where(which).values(digest=None))
    ids = select(blobs.c.id).where(which)
    connection.execute(
        blob_chunks.delete().where(blob_chunks.c.blob_id.in_(ids), blob_chunks.c.position >= start)
    )
    if not start:
        connection.execute(learned.delete().where(learned.c.blob_id.in_(ids)))
        connection.execute(blobs.delete().where(which))
