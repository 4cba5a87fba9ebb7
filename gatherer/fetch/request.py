"""A request for one document, and writing its body within the request's limits."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import IO, Any

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.documents import take_bytes

HEAD_BYTES = 16 * 1024
BLOCK_BYTES = limits.MIB
"""How much to read at once. With less, the work on each piece outweighs a fast transfer."""
_MAX_SCREENED_BYTES = 80 * 1024


@dataclass(frozen=True)
class FormPost:
    """A filled form that is sent by POST."""

    body: bytes = field(repr=False)
    content_type: str
    page: str
    """The URL of the form's page, which servers check to detect forged requests."""


@dataclass(frozen=True)
class FetchRequest:
    """A request for one document."""

    address: str
    """For a POST, it ends in a fragment that tells it from other POSTs to the same URL."""
    post: FormPost | None = None
    trusted: bool = False
    """Whether an admin typed the address, so that its origin may be a private one."""
    conditional: bool = True
    """Whether the last good run's copy will do if the server says that it is unchanged."""
    obey_robots: bool = True
    max_bytes: int = limits.DOCUMENT_BYTES
    truncate: bool = False
    """Whether a longer body is cut at the limit instead of refused."""
    max_seconds: float = float("inf")
    screen: Callable[[bytes], int] | None = None
    """Called with the start of a long body. Returns a lower size limit, or raises to stop."""
    progress: Callable[[int], None] | None = None
    """Called with the number of bytes received so far."""
    from_script: Mapping[str, str] | None = None
    """The headers of a request that a rendered page makes. It is given any answer but an outage."""


def write_body(
    request: FetchRequest, name: str, chunks: Iterator[bytes], file: IO[bytes], stated_size: int
) -> tuple[str, int]:
    """Overwrite the file with the body. Returns the body's SHA-256 and size."""
    limit = request.max_bytes

    def check(size: int) -> None:
        if size > limit and not request.truncate:
            cause = f"the document is larger than the limit of {limits.format_size(limit)}."
            raise DocumentError(name, cause)

    file.seek(0)
    file.truncate()
    check(stated_size)
    head = b"".join(take_bytes(HEAD_BYTES, chunks))
    if request.screen and len(head) >= HEAD_BYTES:
        limit = min(limit, request.screen(head[:_MAX_SCREENED_BYTES]))
    size = 0
    with _HashingWriter(file) as writer:
        for chunk in chain([head], chunks):
            check(size + len(chunk))
            writer.write(kept := chunk[: limit - size])
            size += len(kept)
            if request.progress:
                request.progress(size)
            if request.truncate and size == limit:
                break
        return writer.finish(), size


class _HashingWriter(ExitStack):
    """Hashes and writes each block of a long body in other threads, while the next arrives."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__()
        self._file, self._digest = file, hashlib.sha256()
        self._block: list[bytes] = []
        self._size = 0
        self._under_way: list[Future[Any]] = []

    def write(self, chunk: bytes) -> None:
        self._block.append(chunk)
        self._size += len(chunk)
        if self._size >= BLOCK_BYTES:
            block = self._next_block()
            self._under_way = [
                self._threads.submit(self._hash, block),
                self._threads.submit(self._file.writelines, block),
            ]

    def finish(self) -> str:
        """Write the rest, and return the SHA-256."""
        self._hash(block := self._next_block())
        self._file.writelines(block)
        self._file.flush()
        return self._digest.hexdigest()

    def _next_block(self) -> list[bytes]:
        """What has arrived since the last block, as soon as that is hashed and written."""
        for each in self._under_way:
            each.result()
        block, self._block, self._size = self._block, [], 0
        return block

    def _hash(self, block: list[bytes]) -> None:
        for chunk in block:
            self._digest.update(chunk)

    @cached_property
    def _threads(self) -> ThreadPoolExecutor:
        return self.enter_context(ThreadPoolExecutor(2))
