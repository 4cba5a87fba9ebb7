"""Collects a site's documents, and keeps each as a raw document."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.documents import Document, files_at
from gatherer.collect.errand import Collected, Errand
from gatherer.collect.sniffing import Form, sniff
from gatherer.store.documents import Fetch, Role, size_of
from gatherer.store.sites import Kind

_FEED_SUFFIXES = (".xml", ".xml.gz", ".rss", ".atom", ".zip")


def collect(errand: Errand) -> Collected:
    """All of the site's documents as they are now, in a stable order.

    Raises DocumentError or GathererError if the run must fail.
    """
    source = errand.site.source
    if source.upload_id is not None:
        size = size_of(errand.database, source.upload_id)
        return Collected([with_role(Fetch(source.address, source.upload_id, size), errand)])
    if source.kind is Kind.PATH:
        files = files_at(Path(source.address), html=True)
        return Collected([with_role(_copied(file, errand), errand) for file in files])

    from gatherer.collect.client import Client
    from gatherer.collect.web_site import collect_from

    with Client(errand) as client:
        return collect_from(client, errand)


def with_role(fetch: Fetch, errand: Errand) -> Fetch:
    """HTML is a page, unless its name or an earlier push says that it should be a feed."""
    if fetch.address.lower().endswith(_FEED_SUFFIXES):
        return fetch
    if errand.site.source.kind is Kind.PUSH and any(f.role is Role.DATA for f in errand.previous):
        return fetch
    with suppress(DocumentError):
        if sniff(errand.copies.document(fetch)).form is Form.HTML:
            return replace(fetch, role=Role.PAGE)
    return fetch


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
