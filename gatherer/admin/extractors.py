"""Teaching an extractor on a site's stored pages, and saving it for the sites that use it."""

from dataclasses import replace

from dtd.reading.archives import unpack
from dtd.reading.documents import Document
from gatherer.admin.sites import save_site
from gatherer.config.names import normalise_name
from gatherer.errors import GathererError, NotFoundError
from gatherer.run.queue import Task, enqueue
from gatherer.store import extractors, sites
from gatherer.store.blob_storage import blobs
from gatherer.store.database import Database
from gatherer.store.documents.fetches import DocumentRole, FetchedDocument, latest_fetches
from gatherer.store.sites import Site
from mapper.convert.html_format import XML_AND_HTML_FILES
from mapper.extractors.learning.occurrences import ValueFinder
from mapper.extractors.model import Extractor
from mapper.html.page import MAX_PAGE_BYTES, read_page
from mapper.html.text_tree import TextTree


class StoredPages:
    """A site's latest pages by address, each parsed once."""

    def __init__(self, database: Database, site: Site) -> None:
        found = latest_fetches(database, site.id)
        self.fetches = {fetch.address: fetch for fetch in found if fetch.role is DocumentRole.PAGE}
        self._database, self._site = database, site
        self._parsed: dict[str, ValueFinder] = {}

    def __call__(self, address: str | None) -> ValueFinder:
        if address is None or address not in self.fetches:
            named = address or "of that name"
            raise NotFoundError(f"{self._site.name} has no stored page {named}.")
        if address not in self._parsed:
            page = read_page(self._document(self.fetches[address]))
            self._parsed[address] = ValueFinder(TextTree(page))
        return self._parsed[address]

    def _document(self, fetch: FetchedDocument) -> Document:
        data = bytearray()
        for chunk in blobs.read_chunks(self._database, fetch.blob_id):
            data += chunk
            if len(data) > MAX_PAGE_BYTES:
                break
        packed = fetch.with_encoding(
            Document.from_bytes(fetch.address, bytes(data)), self._site.settings.encoding
        )
        return next(unpack(packed, XML_AND_HTML_FILES), packed)


def sites_using(database: Database, name: str) -> list[Site]:
    name = normalise_name(name)
    return [site for site in sites.all_sites(database) if site.settings.extractor == name]


def save(
    database: Database, name: str, extractor: Extractor, examples: str | None
) -> list[tuple[Site, int]]:
    """Save a new version, and re-map the sites that use it. Returns their jobs."""
    users = [site for site in sites_using(database, name) if latest_fetches(database, site.id)]
    with database.writing() as connection:
        now = database.now()
        extractors.add_extractor(connection, name, extractor, examples, now)
        return [(site, enqueue(connection, Task.REMAP, site.id, now)) for site in users]


def use(database: Database, site: Site, name: str | None) -> int | None:
    """Have a site's pages read by a saved extractor, or with None automatically."""
    if name is not None:
        extractors.extractor_named(database, name)
    return save_site(database, site, site.source, replace(site.settings, extractor=name))


def remove(database: Database, name: str) -> None:
    """Delete an extractor that no site uses."""
    extractors.extractor_named(database, name)
    if users := sites_using(database, name):
        names = ", ".join(site.name for site in users)
        raise GathererError(f"The extractor {name} is in use by {names}, so it cannot be removed.")
    with database.writing() as connection:
        extractors.delete_extractor(connection, name)
