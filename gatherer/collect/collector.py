"""Collects a site's documents, and keeps each as a raw document."""

from pathlib import Path

from dtd import limits
from dtd.reading.documents import Document, files_at
from gatherer.collect.errand import Collected, Errand
from gatherer.store.documents import Fetch, size_of
from gatherer.store.sites import Kind


def collect(errand: Errand) -> Collected:
    """All of the site's documents as they are now, in a stable order.

    Raises DocumentError or GathererError if the run must fail.
    """
    source = errand.site.source
    if source.upload_id is not None:
        size = size_of(errand.database, source.upload_id)
        return Collected([Fetch(source.address, source.upload_id, size)])
    if source.kind is Kind.PATH:
        return Collected([_copied(file, errand) for file in files_at(Path(source.address))])

    from gatherer.collect.client import Client
    from gatherer.collect.web_site import collect_from

    with Client(errand) as client:
        return collect_from(client, errand)


def _copied(file: Path, errand: Errand) -> Fetch:
    """Work from a copy, as the file may be rewritten while the run reads it."""
    name, watch = str(file).encode(errors="backslashreplace").decode(), errand.watch()
    with errand.copies.new_file() as path:
        with path.open("wb") as copy:
            for chunk in Document.from_file(file, name).chunks():
                watch.check()
                copy.write(chunk)
                errand.show(f"Copying: {limits.in_words(copy.tell())}")
        return Fetch(name, *errand.copies.keep(path))
