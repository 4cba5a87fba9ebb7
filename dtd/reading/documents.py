"""Documents, and which files of a folder or an archive are documents."""

import io
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import IO, NamedTuple, TypeAlias

from dtd import limits
from dtd.errors import DocumentError
from dtd.wording import short_list

Source: TypeAlias = str | os.PathLike[str] | bytes
"""A file, a folder, or the bytes of one document."""

CHUNK_BYTES = 64 * 1024
"""Small enough that the elements parsed from one chunk stay in the processor's cache."""

_MAX_LISTED = 5
_HEAD_BYTES = 8192
HTML_SUFFIXES = frozenset({".html", ".htm", ".xhtml", ".shtml"})
PARTIAL_SUFFIXES = (".part", ".tmp", ".filepart", ".partial", ".crdownload")

_XML_SUFFIXES = {".xml", ".rss", ".atom"}
_PACKED_SUFFIXES = {".gz", ".gzip", ".bz2", ".xz", ".zip"}
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".json", ".jsonl")
_SCHEMA_SUFFIXES = {".dtd", ".xsd", ".xsl", ".xslt", ".rng", ".rnc", ".svg"}
_GENERIC_SUFFIXES = {"", ".txt", ".yml", ".php", ".asp", ".aspx", ".dat", ".bin"}
_ASSET_SUFFIXES = set(".avif .css .gif .ico .jpeg .jpg .js .png .ttf .webp .woff .woff2".split())
_PACKED = (b"BZh", b"\xfd7zXZ\x00", b"PK\x03\x04")
_START = re.compile(
    rb"(?:\s|<!--.*?-->)*+<(?:(\?xml)|(?:!doctype\s+)?([a-z_\x80-\xff][\w:.\x80-\xff-]*)[\s/>])",
    re.DOTALL,
)
_AFTER_PHP_MESSAGE = re.compile(
    rb"(?:<br ?/?>|<b>|php|\s)*(?:warning|notice|deprecated)\b.*<\?xml", re.DOTALL
)
_HTML_ROOTS = set(
    b"a b br center details div h1 h2 h3 html img p picture script span style svg template".split()
)


class FileFilter(NamedTuple):
    """The formats that a caller reads. Any but XML is known by a suffix or by its first tag."""

    formats: tuple[str, ...]
    suffixes: frozenset[str] = frozenset()
    roots: frozenset[bytes] = frozenset()
    converted: "Callable[[Mapping[str, Document], Mapping[str, Document]], list[str]] | None" = None
    """Picks further files, given the others that may hold data and those taken."""


XML_FILES = FileFilter(("XML",))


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
    encoding: str | None = None
    """The encoding that the user named, which overrules every label. `utf-8:replace` also
    reads past bad bytes."""
    scratch: Path | None = None
    """A free path at which a converted copy may be kept. Whoever sets it deletes its folder."""
    converted_from: str | None = None
    """For XML that a converter made, the format that the user has, such as `JSON`."""
    final_url: str | None = None
    """Where redirects led, if not to `name`."""

    @classmethod
    def from_bytes(
        cls, name: str, data: bytes, charset: str | None = None, encoding: str | None = None
    ) -> "Document":
        return cls(name, partial(io.BytesIO, data), charset, len(data), encoding=encoding)

    @classmethod
    def from_file(cls, path: Path, name: str | None = None) -> "Document":
        """A document on disk. A file past the size limit is refused without being read."""
        name = name or str(path)
        try:
            size = path.stat().st_size
        except OSError as error:
            raise read_error(name, error) from error
        check_size(name, size)
        return cls(name, partial(_open, path), size=size)

    def preloaded(self) -> "Document":
        """The document in memory if it is small, since telling its format opens it many times."""
        if not 0 < self.size <= CHUNK_BYTES or len(data := self.head(self.size + 1)) > self.size:
            return self
        return replace(self, open=partial(io.BytesIO, data))

    def chunks(self, size: int | None = None) -> Iterator[bytes]:
        total = 0
        try:
            with self.open() as stream:
                while chunk := stream.read(size or CHUNK_BYTES):
                    total += len(chunk)
                    check_size(self.name, total)
                    yield chunk
        except OSError as error:
            raise read_error(self.name, error) from error

    def head(self, size: int) -> bytes:
        try:
            with self.open() as stream:
                return stream.read(size)
        except OSError as error:
            raise read_error(self.name, error) from error


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def take_bytes(size: int, chunks: Iterator[bytes]) -> list[bytes]:
    """The next chunks, until they hold so many bytes or there are no more."""
    taken = []
    while size > 0 and (chunk := next(chunks, None)) is not None:
        taken.append(chunk)
        size -= len(chunk)
    return taken


def skip_bytes(size: int, chunks: Iterable[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        if size < len(chunk):
            yield chunk[size:]
        size = max(size - len(chunk), 0)


def check_size(name: str, size: int) -> None:
    if size > limits.DOCUMENT_BYTES:
        limit = limits.format_size(limits.DOCUMENT_BYTES)
        raise DocumentError(name, f"the document is larger than the limit of {limit}.")


def read_error(name: str, error: OSError) -> DocumentError:
    return DocumentError(name, f"it cannot be read: {(error.strerror or str(error)).lower()}.")


def documents_in(source: Source, wanted: FileFilter = XML_FILES) -> list[Document]:
    """The documents of a source, still packed if they are compressed."""
    if isinstance(source, bytes):
        return [Document.from_bytes("document", source)]
    return list(map(Document.from_file, wanted_and_skipped_files(Path(source), wanted)[0]))


def wanted_and_skipped_files(path: Path, wanted: FileFilter) -> tuple[list[Path], list[Path]]:
    """The file itself, or a folder's wanted files by name; and the others that may hold data."""
    if not path.is_dir():
        return [path], []
    files = files_under(path)
    found = wanted_files(path, files, wanted)
    if not found:
        raise no_files_error(str(path), wanted)
    taken = set(found)
    return found, [file for file in files if file not in taken and may_hold_data(file.name)]


def no_files_error(name: str, wanted: FileFilter, *, is_pattern: bool = False) -> DocumentError:
    subject = "the pattern matches" if is_pattern else "the folder holds"
    return DocumentError(name, f"{subject} no {' or '.join(wanted.formats)} file.")


def final_name(name: str) -> str:
    """The name that a file will have once its upload has ended."""
    return name.rpartition(".")[0] if name.lower().endswith(PARTIAL_SUFFIXES) else name


def skipped_message(names: Sequence[object], wanted: FileFilter = XML_FILES) -> str:
    what = ("neither " if wanted.formats[1:] else "no ") + " nor ".join(wanted.formats)
    message = f"passed over, being {what}: {short_list(names, _MAX_LISTED)}."
    if "data" in wanted.formats and any(
        str(name).lower().endswith(_TABLE_SUFFIXES) for name in names
    ):
        return f"{message} To read a table that lies beside XML, name its file."
    return message


def choose_files(files: Mapping[str, Document], wanted: FileFilter) -> list[str]:
    """Which of a folder's or an archive's files to read. They are named by their paths in it."""
    taken = [name for name, document in files.items() if is_wanted(name, document, wanted)]
    if wanted.converted:
        left = files.keys() - taken
        others = {name: files[name] for name in files if name in left and may_hold_data(name)}
        taken += wanted.converted(others, {name: files[name] for name in taken})
    return sorted(taken)


def wanted_files(folder: Path, files: list[Path], wanted: FileFilter) -> list[Path]:
    paths = {str(file.relative_to(folder)): file for file in files}
    named = {name: Document(str(file), partial(_open, file)) for name, file in paths.items()}
    return sorted(paths[name] for name in choose_files(named, wanted))


def files_under(path: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise read_error(str(error.filename), error)

    found: list[Path] = []
    for folder, subfolders, names in os.walk(path, onerror=refuse):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        found += filter(Path.is_file, (Path(folder, name) for name in names))
    return sorted(found)


def is_wanted(member: str, document: Document, wanted: FileFilter) -> bool:
    """Whether a file is XML data, or of another wanted format. In doubt, the content decides."""
    if _is_never_data(member):
        return False
    suffix = PurePath(member).suffix.lower()
    if suffix in _XML_SUFFIXES | _PACKED_SUFFIXES or suffix in wanted.suffixes:
        return True
    start = document.head(_HEAD_BYTES)
    if start.startswith(_PACKED):
        return suffix in _GENERIC_SUFFIXES and b"[Content_Types].xml" not in start
    if start.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            start = zlib.decompressobj(wbits=31).decompress(start, _HEAD_BYTES)
    start = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe").lower()
    if _AFTER_PHP_MESSAGE.match(start):
        return True
    if not (found := _START.match(start)):
        return False
    if found[1] or found[2] in wanted.roots:
        return True
    return found[2] not in _HTML_ROOTS and suffix not in HTML_SUFFIXES | {".md"}


def may_hold_data(member: str) -> bool:
    """Whether a user should be told that a file was skipped."""
    return not _is_never_data(member) and PurePath(member).suffix.lower() not in _ASSET_SUFFIXES


def _is_never_data(member: str) -> bool:
    path = PurePath(member)
    hidden = any(part.startswith((".", "__MACOSX")) and part != ".." for part in path.parts)
    is_backup = member.lower().endswith(("~", ".bak", *PARTIAL_SUFFIXES))
    return hidden or is_backup or path.suffix.lower() in _SCHEMA_SUFFIXES
