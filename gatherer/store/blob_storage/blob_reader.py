"""Random access to a blob, through the chain of bases that its deltas refer to."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from typing import Any

from sqlalchemy import select

from gatherer.errors import StorageError
from gatherer.store.blob_storage import deltas, repacking
from gatherer.store.blob_storage.deltas import ByteSource
from gatherer.store.blob_storage.repacking import Packing, ScratchFile
from gatherer.store.database import Database
from gatherer.store.digests import stream_digest
from gatherer.store.statements import sql_template
from gatherer.store.tables.core import blob_chunks, blobs

CHUNK_BYTES = 2 << 20

_CACHED_CHUNKS = 3


@sql_template
def _blob_row(*, blob: Any) -> Any:
    return select(blobs).where(blobs.c.id == blob)


@sql_template
def _chunk_data(*, blob: Any, position: Any) -> Any:
    return select(blob_chunks.c.data).filter_by(blob_id=blob, position=position)


class DamagedBlobError(StorageError):
    """A blob, or one of its bases, is not what was stored."""

    def __init__(self) -> None:
        super().__init__("a stored document is damaged: it does not match its checksum.")


class BlobContent:
    """The bytes in a blob's chunks: the document, or its expanded form if it has a packing."""

    def __init__(self, database: Database, blob_id: int, scratch: ExitStack) -> None:
        self._database, self.id, self._scratch = database, blob_id, scratch
        with database.reading() as connection:
            row = next(iter(_blob_row(blob=blob_id).rows(connection)), None)
        if row is None:
            raise DamagedBlobError
        self.digest: str | None = row.digest
        self.span: int = row.span or 0
        self.packing = Packing.loads(row.packing) if row.packing else None
        self.size: int = self.packing.size if self.packing else row.size
        self._base_id: int | None = row.base_id
        self._cached: dict[int, bytes] = {}
        self._copy_offsets: dict[int, int] = {}
        self._seen: set[int] = set()
        self._spilled: dict[int, int] = {}

    @cached_property
    def base(self) -> "BlobContent | None":
        base_id = self._base_id
        return BlobContent(self._database, base_id, self._scratch) if base_id else None

    @cached_property
    def expanded(self) -> ByteSource:
        """The expanded form of an archive, which is the base for a later blob with a packing."""
        if self.packing or not repacking.is_archive(self):
            return self
        file = self._new_scratch_file()
        try:
            return file if repacking.expand(self, file) else self
        except OSError:
            file.close()
            return self if repacking.expand(self) is None else repacking.ExpandedStream(self)

    @cached_property
    def document(self) -> ByteSource:
        """The document as it was fetched.

        If this machine's compressor differs, an archive has the same members but other bytes.
        """
        if not self.packing:
            return self
        archive = self._new_scratch_file()
        for piece in repacking.repack(self, self.packing):
            archive.append(piece)
        if stream_digest(repacking.read_pieces(archive)) != self.digest:
            archive.file.truncate(archive.file.seek(0))
            for piece in self.rebuilt(self.packing):
                archive.append(piece)
        return archive

    def rebuilt(self, packing: Packing) -> Iterator[bytes]:
        """Verify the expanded form, and return an archive with the same members."""
        if stream_digest(repacking.read_pieces(self)) != packing.digest:
            raise DamagedBlobError
        return repacking.rebuild(self, packing)

    def read(self, offset: int, length: int) -> bytes:
        parts, end = [], min(offset + length, self.size)
        while offset < end:
            position, start = divmod(offset, CHUNK_BYTES)
            wanted = min(end - offset, CHUNK_BYTES - start)
            try:
                parts.append(self._read_part(position, start, wanted))
            except DamagedBlobError:
                if not self._base_id:
                    raise
                # Pruning may have made this blob whole meanwhile, and removed its base.
                self._base_id, self.base, self._copy_offsets = None, None, {}
                parts.append(self._read_part(position, start, wanted))
            offset += wanted
        return b"".join(parts)

    def _read_part(self, position: int, start: int, length: int) -> bytes:
        if position in self._spilled:
            return self._spill_file.read(self._spilled[position] + start, length)
        if position not in self._cached and position not in self._copy_offsets:
            self._load_chunk(position)
        if position in self._copy_offsets:
            part = self._delta_source().read(self._copy_offsets[position] + start, length)
        else:
            self._cached[position] = chunk = self._cached.pop(position)
            part = chunk[start : start + length]
        if len(part) != length:
            raise DamagedBlobError
        return part

    def _load_chunk(self, position: int) -> None:
        with self._database.reading() as connection:
            stored = _chunk_data(blob=self.id, position=position).scalar(connection)
        if stored is None:
            raise DamagedBlobError
        is_delta = deltas.is_delta(stored)
        try:
            if (offset := deltas.copy_offset(stored)) is not None:
                self._copy_offsets[position] = offset
                return
            if len(self._cached) == _CACHED_CHUNKS:
                del self._cached[next(iter(self._cached))]
            if is_delta:
                chunk = deltas.apply(stored, self._delta_source())
            else:
                chunk = deltas.decompress_whole(stored)
        except deltas.DAMAGE_ERRORS as error:
            raise DamagedBlobError from error
        self._cached[position] = chunk
        # Reading to and fro would otherwise multiply the work at each link of the chain.
        if is_delta and position in self._seen:
            with suppress(OSError):
                self._spilled[position] = self._spill_file.append(chunk)
        self._seen.add(position)

    def _delta_source(self) -> ByteSource:
        if self.base is None:
            raise DamagedBlobError
        return self.base.expanded if self.packing else self.base

    @cached_property
    def _spill_file(self) -> ScratchFile:
        return self._new_scratch_file()

    def _new_scratch_file(self) -> ScratchFile:
        return self._scratch.enter_context(closing(ScratchFile()))


@contextmanager
def open_blob(database: Database, blob_id: int) -> Iterator[BlobContent]:
    """Open a blob. Any scratch files that reading needs are deleted on exit."""
    with ExitStack() as scratch:
        yield BlobContent(database, blob_id, scratch)
