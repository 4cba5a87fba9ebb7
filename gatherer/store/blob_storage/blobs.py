"""Stores raw documents once per content, in chunks, whole or as deltas from an earlier version.

A base outlasts the blobs that are stored against it: only a blob that still has its digest can
become one, and a blob that has lost its digest is deleted only once none is stored against it.
"""

import hashlib
import io
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import datetime, timedelta
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, exists, func, select
from sqlalchemy.exc import IntegrityError

from gatherer.errors import StorageError
from gatherer.store.blob_storage import blob_reader, deltas, repacking
from gatherer.store.blob_storage.blob_reader import BlobContent, DamagedBlobError, open_blob
from gatherer.store.blob_storage.deltas import ByteSource
from gatherer.store.blob_storage.repacking import ScratchFile
from gatherer.store.database import Database, batches_by_weight, insert_row
from gatherer.store.digests import stream_digest
from gatherer.store.statements import sql_template
from gatherer.store.tables.core import blob_chunks, blobs, learned

MAX_DELTA_CHAIN = 8
"""The most deltas that reading a version has to apply."""

_NO_BASE = {"base_id": None, "span": None}
_LOCK = (
    blobs.update()
    .where(blobs.c.id == bindparam("blob"), blobs.c.digest.is_not(None))
    .values(size=blobs.c.size)
)
_THREADS = 3
_CHUNKS_PER_DELETE = 16
_ABANDONED_AFTER = timedelta(minutes=10)
_STALLED_MESSAGE = "storing a document stalled for so long that it was cleared away as abandoned."


class _BaseGoneError(Exception):
    """Pruning abandoned the base before the new blob could refer to it."""


def file_digest(source: Path | bytes) -> str:
    with _open(source) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _open(source: Path | bytes) -> io.BytesIO | io.BufferedReader:
    return io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")


def store_file(
    database: Database, source: Path | bytes, digest: str, earlier: int | None = None
) -> int:
    """Store a file unless its content is stored already, and return the blob's id.

    `earlier` is a blob that may be similar, such as the same document's last version.
    """
    if known := touch_existing(database, digest):
        return known
    try:
        with _open(source) as file:
            content = ScratchFile(file)
            if earlier:
                # An OSError is a full scratch disk, which storing it whole does not need.
                failures = DamagedBlobError, _BaseGoneError, OSError
                with suppress(*failures), open_blob(database, earlier) as last:
                    if blob_id := _store_as_delta(database, content, digest, last):
                        return blob_id
            jobs = (partial(deltas.compress_whole, chunk) for chunk in _chunks(content))
            with closing(_compressed(jobs, content.size)) as chunks:
                return _write_blob(database, chunks, digest, {"size": content.size})
    except IntegrityError:  # Another site's run stored the same content meanwhile.
        if known := touch_existing(database, digest):
            return known
        raise StorageError(_STALLED_MESSAGE) from None


def detach_from_base(database: Database, blob_id: int) -> Iterator[None]:
    """Rewrite a blob without deltas, yielding after each chunk. It stays readable throughout."""
    with open_blob(database, blob_id) as content:
        for position, chunk in enumerate(_chunks(content)):
            at = blob_chunks.update().filter_by(blob_id=blob_id, position=position)
            data = deltas.compress_whole(chunk)
            with database.writing(keep_disk_reserve=True) as connection:
                connection.execute(at, {"data": data})
            yield
    database.write(blobs.update().filter_by(id=blob_id).values(base_id=None, span=None))


def delete_abandoned(database: Database) -> None:
    """Delete the blobs that are unfinished or pruned, in short transactions."""
    later, stale = blobs.alias(), database.now() - _ABANDONED_AFTER
    abandoned = blobs.c.digest.is_(None) & (blobs.c.touched_at < stale)
    abandoned &= ~exists().where(later.c.base_id == blobs.c.id)
    chunks = select(func.count()).where(blob_chunks.c.blob_id == blobs.c.id).scalar_subquery()
    listed = select(blobs.c.id, blobs.c.size, chunks.label("chunks")).where(abandoned).limit(500)
    while True:
        rows = {row.id: row for row in database.rows(listed)}
        if not rows:
            return
        sizes = {blob_id: row.size for blob_id, row in rows.items()}
        for batch in batches_by_weight(sizes, _CHUNKS_PER_DELETE * blob_reader.CHUNK_BYTES):
            max_chunks = max(rows[blob_id].chunks for blob_id in batch)
            which = blobs.c.id.in_(batch) & abandoned
            for start in reversed(range(0, max_chunks or 1, _CHUNKS_PER_DELETE)):
                with database.writing() as connection:
                    _delete_chunks(connection, which, start)


def read_chunks(database: Database, blob_id: int) -> Iterator[bytes]:
    """A blob's content, checked against its digest."""
    with open_blob(database, blob_id) as stored:
        if stored.digest is None:
            raise DamagedBlobError
        chunks, checksum = _chunks(stored), hashlib.sha256()
        if stored.packing:
            try:
                archive = stored.document
            except OSError:  # With no disk left, it is made once to be checked and once to be sent.
                if stream_digest(repacking.repack(stored, stored.packing)) != stored.digest:
                    yield from stored.rebuilt(stored.packing)
                    return
                chunks = repacking.repack(stored, stored.packing)
            else:
                yield from _chunks(archive)
                return
        for chunk in chunks:
            checksum.update(chunk)
            yield chunk
        if checksum.hexdigest() != stored.digest:
            raise DamagedBlobError


def _store_as_delta(
    database: Database, content: ScratchFile, digest: str, last: BlobContent
) -> int | None:
    base, span = _choose_base(last)
    if base.digest is None:
        return None
    with closing(ScratchFile()) as expanded:
        packing = repacking.is_archive(content) and repacking.find_packing(content, expanded)
        row: dict[str, Any] = {"size": content.size, "base_id": base.id, "span": span}
        if packing:
            row["packing"], content = packing.dumps(), expanded
        encoder = deltas.DeltaEncoder(base.expanded if packing else base)
        with closing(_compressed(map(encoder.encode, _chunks(content)), content.size)) as chunks:
            return _write_blob(database, chunks, digest, row)


def _choose_base(last: BlobContent) -> tuple[BlobContent, int]:
    """The base for the version after `last`, and the new delta's span.

    When a chain is full, one delta of the next span takes the place of its newest links of equal
    span. So a change is stored a few times in thousands of versions, and no chain grows longer.
    """
    links = [last]
    while base := links[-1].base:
        links.append(base)
    if len(links) <= MAX_DELTA_CHAIN:
        return last, 0
    return next(each for each in links if each.span != last.span or not each.base), last.span + 1


def _chunks(content: ByteSource) -> Iterator[bytes]:
    size = blob_reader.CHUNK_BYTES
    return (content.read(offset, size) for offset in range(0, content.size or 1, size))


def _compressed(jobs: Iterator[Callable[[], bytes]], size: int) -> Generator[bytes, None, None]:
    """The results, in order. Zstandard releases the GIL, so a few chunks are done at once."""
    if size <= blob_reader.CHUNK_BYTES:
        yield from (job() for job in jobs)
        return
    with ThreadPoolExecutor(_THREADS) as pool:
        started = deque(map(pool.submit, islice(jobs, _THREADS)))
        for job in jobs:
            started.append(pool.submit(job))
            yield started.popleft().result()
        yield from (each.result() for each in started)


@sql_template
def _blob_with(*, digest: Any) -> Any:
    return select(blobs.c.id).where(blobs.c.digest == digest)


def touch_existing(database: Database, digest: str) -> int | None:
    """The id of the blob with a digest, if any. Touching it keeps it from being pruned."""
    with database.reading() as connection:
        found: int | None = _blob_with(digest=digest).scalar(connection)
    if found is None:
        return None
    with database.writing() as connection:
        touch = blobs.update().filter_by(id=found, digest=digest).values(touched_at=database.now())
        return found if connection.execute(touch).rowcount else None


def _write_blob(
    database: Database, chunks: Iterator[bytes], digest: str, row: dict[str, Any]
) -> int:
    """Write each chunk in its own transaction. The blob gets its digest after the last one."""
    first = list(islice(chunks, 2))
    if len(first) == 1:
        clear_base = {} if deltas.is_delta(first[0]) else _NO_BASE
        with database.writing() as connection:
            blob_id = _insert_blob(
                connection, row | clear_base | {"digest": digest}, database.now()
            )
            _add_chunk(connection, blob_id, 0, first[0])
        return blob_id
    delete_abandoned(database)
    with database.writing() as connection:
        blob_id = _insert_blob(connection, row, database.now())
    touch, written, clear_base = blobs.update().filter_by(id=blob_id), 0, _NO_BASE
    for data in chain(first, chunks):
        with database.writing() as connection:
            connection.execute(touch.values(touched_at=database.now()))
            _add_chunk(connection, blob_id, written, data)
        written, clear_base = written + 1, {} if deltas.is_delta(data) else clear_base
    with database.writing() as connection:
        connection.execute(touch.values(digest=digest, **clear_base))
        stored = select(func.count()).where(blob_chunks.c.blob_id == blob_id)
        if connection.scalar(stored) != written:
            raise StorageError(_STALLED_MESSAGE)
    return blob_id


def _insert_blob(connection: Connection, row: dict[str, Any], now: datetime) -> int:
    # Lock the base, so that pruning cannot abandon it before it can see the new blob.
    if (base := row.get("base_id")) and not connection.execute(_LOCK, {"blob": base}).rowcount:
        raise _BaseGoneError
    return insert_row(connection, blobs, touched_at=now, **row)


def _add_chunk(connection: Connection, blob_id: int, position: int, data: bytes) -> None:
    row = {"blob_id": blob_id, "position": position, "data": data}
    connection.execute(blob_chunks.insert(), row)


def _delete_chunks(connection: Connection, which: ColumnElement[bool], start: int) -> None:
    """Delete the chunks from position `start` on. If that is 0, delete the blobs too."""
    # This locks the rows, so that a stalled writer cannot finish one of them meanwhile.
    connection.execute(blobs.update().where(which).values(digest=None))
    ids = select(blobs.c.id).where(which)
    connection.execute(
        blob_chunks.delete().where(blob_chunks.c.blob_id.in_(ids), blob_chunks.c.position >= start)
    )
    if not start:
        connection.execute(learned.delete().where(learned.c.blob_id.in_(ids)))
        connection.execute(blobs.delete().where(which))
