"""Adding and changing sites. `given` holds the JSON values of settings by name."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gatherer.admin.runs import queue_remap, queue_run
from gatherer.config.agent import Agent
from gatherer.config.keys.masking import without_credentials
from gatherer.config.setting_values import apply_changes
from gatherer.config.site_settings import SETTINGS, SiteSettings
from gatherer.errors import InvalidError, NotFoundError
from gatherer.run.queue import Task
from gatherer.store import sites
from gatherer.store.database import Database
from gatherer.store.runs import last_gather_failed
from gatherer.store.site_sources import (
    PUSHED,
    SiteSource,
    SourceKind,
    keeps_credentials,
    parse_source,
    uploaded_source,
)
from gatherer.store.sites import Site
from gatherer.store.tables.core import runs
from gatherer.store.tables.site_tables import site_tables
from gatherer.tables.reader import StoredTable

UNFETCHED_KINDS = SourceKind.UPLOAD, SourceKind.PUSH
"""The kinds of source that a schedule would do nothing for."""


def register_site(
    database: Database,
    name: str,
    source: SiteSource,
    given: Mapping[str, Any],
    *,
    paused: bool = False,
) -> Site:
    """Add a site. Nothing is fetched until it is gathered."""
    return sites.add_site(database, name, source, settings_for(None, source, given), paused=paused)


def edit_site(
    database: Database, site: Site, source: SiteSource, given: Mapping[str, Any]
) -> int | None:
    """Change a site's source and some of its settings. Returns the job of any re-map."""
    return save_site(database, site, source, settings_for(site, source, given))


def update_site(
    database: Database, site: Site, source: SiteSource, given: Mapping[str, Any]
) -> bool:
    """Edit a site, and gather it if it has moved or the edit may end a failure. True if so."""
    if source.kind is not site.source.kind and source.kind in UNFETCHED_KINDS:
        given = {**given, "schedule": None, "time_zone": None}
    edit_site(database, site, source, given)
    edited = sites.site_named(database, site.name)
    with database.reading() as connection:
        may_mend = edited.settings != site.settings and last_gather_failed(connection, site.id)
    gathers = (source != site.source or may_mend) and is_gatherable(edited)
    if gathers:
        queue_run(database, Task.GATHER, edited)
    return gathers


def is_gatherable(site: Site) -> bool:
    return site.source.kind is not SourceKind.PUSH and not site.parameters


def save_site(
    database: Database, site: Site, source: SiteSource, settings: SiteSettings
) -> int | None:
    """Replace a site's source and settings, and re-map its stored documents if that matters."""
    if source == site.source and _changes_endpoint(site, settings):
        source = replace(source, address=without_credentials(source.address))
    sites.change_site(database, site, source, settings)
    old = site.settings
    matters = any(s.remaps and s.value_in(old) != s.value_in(settings) for s in SETTINGS.values())
    applies = matters and settings.gatherer is old.gatherer and not site.is_affiliated
    return queue_remap(database, site) if applies and source.is_same_as(site.source) else None


def set_agent(database: Database, site: Site, agent: Agent | None) -> Site:
    """Give a site an agent, or take its agent away. Nothing is fetched."""
    return sites.change_site(database, site, site.source, replace(site.settings, agent=agent))


def chosen_source(site: Site | None, address: object, push: object, **rules: bool) -> SiteSource:
    """The source that an address or the choice to push names. See `parse_source` for `rules`."""
    if push and address:
        raise InvalidError("push", "A site has a source or is pushed, not both.")
    return PUSHED if push else parse_source(address, site.source if site else None, **rules)


def settings_for(site: Site | None, source: SiteSource, given: Mapping[str, Any]) -> SiteSettings:
    """The settings that a site would have at a source.

    Answers were given for one source, and credentials for one server, so a move drops them.
    """
    if site is None:
        return apply_changes(SiteSettings(), given)
    moved = {
        "source": not site.source.is_same_as(source),
        "server": not keeps_credentials(site.source, source)
        or _changes_endpoint(site, apply_changes(site.settings, given)),
    }
    dropped = {name: None for name, each in SETTINGS.items() if moved.get(each.reset_by or "")}
    return apply_changes(site.settings, {**dropped, **given})


def _changes_endpoint(site: Site, settings: SiteSettings) -> bool:
    """An S3 address names only a bucket. Its server is a setting."""
    before, after = (each.file_server.s3_endpoint for each in (site.settings, settings))
    return before != after and site.source.address.lower().startswith("s3:")


def upload_file(database: Database, name: str, file: Path) -> int:
    """Make a file the source of a site, which is added if need be, and queue its run."""
    try:
        site = sites.site_named(database, name)
    except NotFoundError:
        sites.check_name(database, name)
        site = sites.add_site(database, name, uploaded_source(database, name, file))
    else:
        source = uploaded_source(database, name, file, site.source)
        site = sites.change_site(database, site, source, settings_for(site, source, {}))
    return queue_run(database, Task.GATHER, site)


def set_tables_kept(
    database: Database, site: Site, tables: list[StoredTable], *, kept: bool
) -> int | None:
    """Store some tables from now on, or stop. Returns the job that applies it. History stays."""
    with database.writing() as connection:
        for table in tables:
            connection.execute(site_tables.update().filter_by(id=table.id).values(kept=kept))
        # With its old config hash, the next run would skip the unchanged documents.
        made = runs.update().where(runs.c.site_id == site.id, runs.c.recipe.is_not(None))
        connection.execute(made.values(recipe=None))
    return queue_remap(database, site)
