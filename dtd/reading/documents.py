"""Documents, and finding them in files and folders."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, TypeAlias

from dtd import limits
from dtd.errors import DocumentError

Source: TypeAlias = str | os.PathLike[str] | bytes
"""A file, a folder, or the bytes of one document."""

CHUNK_BYTES = 64 * 1024
"""Small enough that the elements parsed from one chunk stay in the processor's cache."""

_XML_SUFFIXES = {".xml", ".rss", ".atom"}
_HTML_SUFFIXES = {".html", ".htm", ".xhtml", ".shtml"}
_PACKED_SUFFIXES = {".gz", ".gzip", ".bz2", ".xz", ".zip"}
_SCHEMA_SUFFIXES = {".dtd", ".xsd", ".xsl", ".xslt", ".rng", ".svg"}


@dataclass(frozen=True)
class Document:
    """Bytes that can be opened any number of times, and the name that messages give them."""

    name: str
    open: Callable[[], IO[bytes]]
    charset: str | None = None
    """What the transport (an HTTP header) says the encoding is."""
    size: int = 0
    """The size as stored, where that is known."""
    origin: str | None = None
    """For a member of an archive, the archive's name."""

    @classmethod
    def from_bytes(cls, name: str, data: bytes, charset: str | None = None) -> "Document":
        """A document held in memory."""
        return cls(name, partial(io.BytesIO, data), charset, len(data))

    @classmethod
    def from_file(cls, path: Path, name: str | None = None) -> "Document":
        """A document on disk. A file past the size limit is refused without being read."""
        name = name or str(path)
        try:
            size = path.stat().st_size
        except OSError as error:
            raise unreadable(name, error) from error
        check_size(name, size)
        return cls(name, partial(_open, path), size=size)

    def chunks(self) -> Iterator[bytes]:
        """The bytes, a piece at a time."""
        total = 0
        try:
            with self.open() as stream:
                while chunk := stream.read(CHUNK_BYTES):
                    total += len(chunk)
                    check_size(self.name, total)
                    yield chunk
        except OSError as error:
            raise unreadable(self.name, error) from error

    def head(self, size: int) -> bytes:
        """The first bytes."""
        try:
            with self.open() as stream:
                return stream.read(size)
        except OSError as error:
            raise unreadable(self.name, error) from error


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def at_least(size: int, chunks: Iterator[bytes]) -> list[bytes]:
    """The next chunks, until they hold so many bytes or there are no more."""
    taken = []
    while size > 0 and (chunk := next(chunks, None)) is not None:
        taken.append(chunk)
        size -= len(chunk)
    return taken


def skipping(size: int, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The chunks without their first so many bytes."""
    for chunk in chunks:
        if size < len(chunk):
            yield chunk[size:]
        size = max(size - len(chunk), 0)


def check_size(name: str, size: int) -> None:
    """Refuse a document past the size limit."""
    if size > limits.DOCUMENT_BYTES:
        limit = limits.in_words(limits.DOCUMENT_BYTES)
        raise DocumentError(name, f"the document is larger than the limit of {limit}.")


def unreadable(name: str, error: OSError) -> DocumentError:
    """The refusal for a file that the system would not give us."""
    return DocumentError(name, f"it cannot be read: {(error.strerror or str(error)).lower()}.")


def is_wanted(member: str, head: Callable[[], bytes], *, html: bool = False) -> bool:
    """Whether a file in a folder or an archive is XML data or, with `html`, a web page."""
    path = Path(member)
    if any(part.startswith((".", "__MACOSX")) and part != ".." for part in path.parts):
        return False
    suffix = path.suffix.lower()
    if suffix in _XML_SUFFIXES | _PACKED_SUFFIXES or (html and suffix in _HTML_SUFFIXES):
        return True
    if suffix in _SCHEMA_SUFFIXES or member.endswith(("~", ".bak", ".part", ".tmp")):
        return False
    return head().replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"<?xml")


def documents_in(source: Source, *, html: bool = False) -> list[Document]:
    """The documents of a source, still packed if they are compressed."""
    if isinstance(source, bytes):
        return [Document.from_bytes("document", source)]
    return [Document.from_file(file) for file in files_at(Path(source), html=html)]


def files_at(path: Path, *, html: bool = False) -> list[Path]:
    """The file itself, or the wanted files anywhere under a folder, in order of name."""
    if not path.is_dir():
        return [path]

    def refuse(error: OSError) -> None:
        raise unreadable(str(error.filename), error)

    found = []
    for folder, subfolders, names in os.walk(path, onerror=refuse):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for file in (Path(folder, name) for name in names):
            document = Document(str(file), partial(_open, file))
            if file.is_file() and is_wanted(file.name, partial(document.head, 64), html=html):
                found.append(file)
    if not found:
        raise DocumentError(str(path), f"the folder holds no XML {'or HTML ' * html}file.")
    return sorted(found)
