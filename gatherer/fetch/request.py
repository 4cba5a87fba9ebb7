"""A request for one document, and writing its body within the request's limits."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import IO

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.documents import take_bytes

HEAD_BYTES = 16 * 1024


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
        limit = min(limit, request.screen(head))
    digest, size = hashlib.sha256(), 0
    for chunk in chain([head], chunks):
        check(size + len(chunk))
        digest.update(kept := chunk[: limit - size])
        size += file.write(kept)
        if request.progress:
            request.progress(size)
        if request.truncate and size == limit:
            break
    file.flush()
    return digest.hexdigest(), size
