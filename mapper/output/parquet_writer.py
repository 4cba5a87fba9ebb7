"""Writes a table as Parquet, in flat memory."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from mapper.output.columns import Batch, OutputColumn
from mapper.output.extras import require_pyarrow
from mapper.output.spool import Spool

if TYPE_CHECKING:
    from pyarrow import RecordBatch

T = TypeVar("T")
R = TypeVar("R")
_GROUP_BYTES = 8 << 20
_GROUP_BYTES_PER_COLUMN = 16 << 10
"""The footer is held in memory, and has an entry for each column of each row group."""


def as_parquet(
    columns: Sequence[OutputColumn],
    batches: Iterable[Batch],
    metadata: Mapping[str, str] | None = None,
    warn: Callable[[str], None] | None = None,
) -> Iterator[bytes]:
    """The file, a row group at a time. `batches` is read once, and to its end before any is given.

    `warn` hears of each column that had to be text. Raises MissingLibraryError at once.
    """
    require_pyarrow()
    return _chunks(columns, batches, metadata or {}, warn)


def _chunks(
    columns: Sequence[OutputColumn],
    batches: Iterable[Batch],
    metadata: Mapping[str, str],
    warn: Callable[[str], None] | None,
) -> Iterator[bytes]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    from mapper.output.arrow_arrays import Array
    from mapper.output.arrow_encoder import ArrowEncoder

    encoder, spool = ArrowEncoder(columns), Spool[list[Array]]()
    offsets = list(_overlapped(lambda batch: spool.add(encoder.stage(batch)), batches))
    if warn:
        for warning in encoder.warnings():
            warn(warning)
    details = {key: text.encode(errors="backslashreplace") for key, text in metadata.items()}
    schema, sink = encoder.schema().with_metadata(details), _Sink()
    limit = max(_GROUP_BYTES, _GROUP_BYTES_PER_COLUMN * len(columns))
    finished = (encoder.finish(spool.read(offset), schema) for offset in offsets)
    first = list(islice(finished, 1))
    repetitive: Any = _repetitive_columns(first[0]) if first else True
    file = pa.PythonFile(sink, "w")
    with ParquetWriter(file, schema, compression="zstd", use_dictionary=repetitive) as writer:

        def write(group: list[pa.RecordBatch]) -> bytes:
            writer.write_table(pa.Table.from_batches(group))
            return sink.take()

        yield from _overlapped(write, _row_groups(chain(first, finished), limit))
    yield sink.take()


def _repetitive_columns(sample: "RecordBatch") -> list[str]:
    """The columns for which a dictionary pays. For the others it costs time and space."""
    flat = (each.name for each in sample.schema if not each.type.num_fields)
    return [name for name in flat if 2 * len(sample.column(name).unique()) <= len(sample)]


def _row_groups(batches: Iterable["RecordBatch"], limit: int) -> Iterator[list["RecordBatch"]]:
    group, size = [], 0
    for batch in batches:
        group.append(batch)
        size += batch.get_total_buffer_size()
        if size >= limit:
            yield group
            group, size = [], 0
    if group:
        yield group


def _overlapped(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, but a thread works on each item while the next is made. Arrow frees the GIL."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        running = []
        for item in items:
            running.append(thread.submit(work, item))
            if len(running) > 1:
                yield running.pop(0).result()
        yield from (each.result() for each in running)


class _Sink(io.RawIOBase):
    """Holds what was written until it is taken."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._chunks.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)
