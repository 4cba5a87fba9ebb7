"""A document's body as it arrives. A small one needs no file."""

import io
from contextlib import closing
from pathlib import Path
from typing import IO, Any

_MAX_IN_MEMORY_BYTES = 1 << 20


class IncomingBody(io.BufferedIOBase):
    """A file to write to. It is in memory at first, and moves to `path` when it grows large."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: IO[bytes] = io.BytesIO()

    @property
    def content(self) -> bytes | Path:
        return self._file.getvalue() if isinstance(self._file, io.BytesIO) else self._path

    def write(self, data: Any) -> int:
        file = self._file
        if isinstance(file, io.BytesIO) and file.tell() + len(data) > _MAX_IN_MEMORY_BYTES:
            self._file = self._path.open("wb")
            self._file.write(file.getvalue())
            self._file.seek(file.tell())
        return self._file.write(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def truncate(self, size: int | None = None) -> int:
        return self._file.truncate(size)

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        if not isinstance(self._file, io.BytesIO):
            self._path.unlink(missing_ok=True)  # First, as closing fails on a full disk.
        with closing(self._file):
            super().close()
