"""Collects a site's documents, and keeps each as a raw document."""

from collections.abc import Callable
from pathlib import Path

from dtd.reading.documents import Document, files_at
from gatherer.store.database import Database
from gatherer.store.documents import Copies, Fetch, size_of
from gatherer.store.sites import Kind, Source


def collect(
    database: Database,
    source: Source,
    previous: list[Fetch],
    copies: Copies,
    progress: Callable[[int], None],
) -> list[Fetch]:
    """The source's documents as they are now. `previous` allows a conditional request."""
    if source.upload_id is not None:
        return [Fetch(source.address, source.upload_id, size_of(database, source.upload_id))]
    if source.kind is Kind.PATH:
        return [_copied(file, copies, progress) for file in files_at(Path(source.address))]

    from gatherer.collect.http import Download, Downloader

    last = next((fetch for fetch in previous if fetch.address == str(source)), None)
    known = Download(False, None, last.etag, last.last_modified) if last else None
    answer = Downloader().download(source.address, copies.incoming, known, progress)
    if last and not answer.modified:
        return [last]
    blob_id, size = copies.keep_incoming()
    return [Fetch(str(source), blob_id, size, answer.charset, answer.etag, answer.last_modified)]


def _copied(file: Path, copies: Copies, progress: Callable[[int], None]) -> Fetch:
    """Work from a copy, as the file may be rewritten while the run reads it."""
    name = str(file).encode(errors="backslashreplace").decode()
    with copies.incoming.open("wb") as copy:
        for chunk in Document.from_file(file, name).chunks():
            progress(copy.write(chunk))
    return Fetch(name, *copies.keep_incoming())
