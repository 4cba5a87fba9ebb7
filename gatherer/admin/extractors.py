"""Saving extractors for the sites that use them, and removing them."""

from dataclasses import replace

from gatherer.admin.sites import save_site
from gatherer.config.names import normalise_name
from gatherer.errors import GathererError
from gatherer.run.queue import Task, enqueue
from gatherer.store import extractors, sites
from gatherer.store.database import Database
from gatherer.store.documents.fetches import latest_fetches
from gatherer.store.sites import Site
from mapper.extractors.model import Extractor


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
