"""Collects a site's documents, and keeps each as a raw document."""

from pathlib import Path

from dtd.reading.documents import Document, files_at
from gatherer.collect.errand import Collected, Errand
from gatherer.store.documents import Copies, Fetch, size_of
from gatherer.store.sites import Kind


def collect(errand: Errand) -> Collected:
    """The site's documents as they are now."""
    source = errand.site.source
    if source.upload_id is not None:
        size = size_of(errand.database, source.upload_id)
        return Collected([Fetch(source.address, source.upload_id, size)])
    if source.kind is Kind.PATH:
        return Collected([_copied(file, errand.copies) for file in files_at(Path(source.address))])

    from gatherer.collect.client import Client

    with Client(errand) as client:
        return Collected([client.fetch(source.address, typed=True)])


def _copied(file: Path, copies: Copies) -> Fetch:
    """Work from a copy, as the file may be rewritten while the run reads it."""
    name = str(file).encode(errors="backslashreplace").decode()
    with copies.incoming.open("wb") as copy:
        copy.writelines(Document.from_file(file, name).chunks())
    return Fetch(name, *copies.keep_incoming())
