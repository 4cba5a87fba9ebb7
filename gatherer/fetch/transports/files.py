"""The transport for a local file, folder or pattern."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from dtd.errors import DocumentError
from dtd.reading import documents
from dtd.reading.documents import Document
from gatherer.config.file_addresses import split_pattern
from gatherer.fetch.headers import ResponseHints
from gatherer.fetch.request import BLOCK_BYTES, FetchRequest, write_body
from gatherer.fetch.transports.base import Download, LocalTransport, SourceListing, TransportConfig
from gatherer.store.database import Database
from gatherer.store.documents.cache import DocumentCache
from gatherer.store.site_sources import SiteSource
from mapper.convert.feed_files import FEED_AND_HTML_FILES


class FileTransport(LocalTransport):
    """Copies files, as one may be rewritten while a run reads it."""

    def __init__(self, config: TransportConfig) -> None:
        super().__init__(config)
        self._root = Path(config.source.address)
        self._listed: dict[str, Path] = {}

    def list_documents(self) -> SourceListing:
        """A file that was a document stays one, so that it fails the run if it is half written."""
        known = self.config.context.previous_by_address if self.config.context else {}
        wanted, others = _chosen_files(self._root)
        files = [*wanted, *(file for file in others if _name(file) in known)]
        self._listed = {_name(file): file for file in sorted(files)}
        skipped = [_name(file) for file in others if _name(file) not in known]
        warnings = [documents.skipped_message(skipped, FEED_AND_HTML_FILES)] if skipped else []
        return SourceListing(list(self._listed), warnings)

    def accepts(self, address: str) -> bool:
        return Path(address).is_absolute()

    def download(self, request: FetchRequest, file: IO[bytes]) -> Download:
        name = request.address
        document = Document.from_file(self._listed.get(name) or self._path_inside(name), name)
        digest, _ = write_body(request, name, self._chunks(document), file, document.size)
        return Download(name, ResponseHints(name), digest)

    def _chunks(self, document: Document) -> Iterator[bytes]:
        for chunk in document.chunks(BLOCK_BYTES):
            self.config.cancel.check()
            yield chunk

    def _path_inside(self, address: str) -> Path:
        path = Path(address)
        root = self._root if self._root.exists() else Path(split_pattern(str(self._root))[0])
        try:
            folder = root if root.is_dir() else root.parent
            inside = path.resolve().is_relative_to(folder.resolve())
            present = inside and path.is_file()
        except (OSError, RuntimeError, ValueError):
            inside, present = True, False
        if not present:
            cause = "there is no such file." if inside else "it is outside the site's folder."
            raise DocumentError(address, cause)
        return path

    @staticmethod
    def documents(database: Database, source: SiteSource, copies: DocumentCache) -> list[Document]:
        return list(map(Document.from_file, _chosen_files(Path(source.address))[0]))

    @staticmethod
    def versions(source: SiteSource) -> list[tuple[object, ...]]:
        files, _ = _chosen_files(Path(source.address))
        return [(str(file), file.stat().st_mtime_ns, file.stat().st_size) for file in files]


def _chosen_files(path: Path) -> tuple[list[Path], list[Path]]:
    """The documents at a path, and the other files there that may hold data."""
    folder, pattern = split_pattern(str(path))
    if not pattern or path.exists():
        return documents.wanted_and_skipped_files(path, FEED_AND_HTML_FILES)
    matches = [
        match
        for match in Path(folder).glob("/".join(pattern))
        if not any(name.startswith(".") for name in match.relative_to(folder).parts)
    ]
    files = {f for m in matches for f in (documents.files_under(m) if m.is_dir() else [m])}
    wanted = set(
        documents.wanted_files(Path(folder), list(filter(Path.is_file, files)), FEED_AND_HTML_FILES)
    )
    if not wanted:
        raise documents.no_files_error(str(path), FEED_AND_HTML_FILES, is_pattern=True)
    return sorted(wanted), sorted(f for f in files - wanted if documents.may_hold_data(f.name))


def _name(file: Path) -> str:
    return str(file).encode(errors="backslashreplace").decode()
