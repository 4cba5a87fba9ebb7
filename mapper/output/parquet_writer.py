"""Writes a table as Parquet, in flat memory."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from mapper.output.columns import Batch, OutputColumn
from mapper.output.extras import require_pyarrow
from mapper.output.spool import Spool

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
    offsets = [spool.add(encoder.stage(batch)) for batch in batches]
    if warn:
        for warning in encoder.warnings():
            warn(warning)
    details = {key: text.encode(errors="backslashreplace") for key, text in metadata.items()}
    schema, sink = encoder.schema().with_metadata(details), _Sink()
    limit = max(_GROUP_BYTES, _GROUP_BYTES_PER_COLUMN * len(columns))
    with ParquetWriter(pa.PythonFile(sink, "w"), schema, compression="zstd") as writer:
        group, size = [], 0
        for offset in offsets:
            group.append(encoder.finish(spool.read(offset), schema))
            size += group[-1].get_total_buffer_size()
            if size >= limit or offset == offsets[-1]:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
                yield sink.take()
    yield sink.take()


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
