"""Warns of the views that a command's change affects. The command then goes on."""

from collections.abc import Collection

from gatherer.admin.dependents import dependent_views, describe_dependents, extractor_dependents
from gatherer.cli.terminal import warn
from gatherer.store.database import Database
from gatherer.store.sites import Site


def warn_of_site(database: Database, site: Site) -> None:
    if views := dependent_views(database, sites=[site]):
        warn(describe_dependents(views, site.name))


def warn_of_extractor(database: Database, name: str, fields: Collection[str] | None = None) -> None:
    if views := extractor_dependents(database, name, fields):
        warn(describe_dependents(views, f"the extractor {name}"))
