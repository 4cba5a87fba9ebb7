"""Sites: registering, changing and finding them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, bindparam, select
from sqlalchemy.exc import IntegrityError

from gatherer.config.agent import parameters_in
from gatherer.config.agent_file import map_texts
from gatherer.config.keys.masking import AddressKeys, without_credentials
from gatherer.config.names import stored_name, validate_name
from gatherer.config.site_settings import GathererKind, SiteSettings, dump_settings, load_settings
from gatherer.config.url_templates import names_in
from gatherer.errors import InvalidError, NotFoundError
from gatherer.store import source_changes
from gatherer.store.database import Database, insert_row
from gatherer.store.key_filter import KeyFilter
from gatherer.store.site_sources import SiteSource, SourceKind
from gatherer.store.tables.accounts import tokens
from gatherer.store.tables.changes import document_states, document_versions
from gatherer.store.tables.core import aliases, jobs, sites
from gatherer.store.tables.places import served_places, site_scopes

IS_LISTED = sites.c.removed_at.is_(None) & (sites.c.kind != SourceKind.VIEW.value)
_SELECT_NAMED = select(sites).where(sites.c.name == bindparam("name"))
_SELECT_SITE = select(sites).where(sites.c.id == bindparam("site"))


@dataclass(frozen=True)
class Site:
    """A registered site."""

    id: int
    name: str
    source: SiteSource
    settings: SiteSettings
    published_run_id: int | None
    confirmed_at: datetime | None
    product_count: int
    removed: bool
    paused: bool
    next_run_at: datetime | None

    @property
    def is_view(self) -> bool:
        return self.source.kind is SourceKind.VIEW

    @property
    def is_affiliated(self) -> bool:
        """Whether it is another Gatherer, whose products need no schema and no mapping."""
        return self.settings.gatherer is GathererKind.AFFILIATED

    @property
    def parameters(self) -> list[str]:
        """The values that its address and its agent need. A site with any is driven by views."""
        if not self.source.is_web:
            return []
        steps = self.settings.agent.steps if self.settings.agent else ()
        asked = (name for step in steps for name in parameters_in(step))
        return list(dict.fromkeys([*names_in(str(self.source)), *asked]))


def key_filter(connection: Connection, site_id: int | None = None) -> KeyFilter:
    chosen = [] if site_id is None else [sites.c.id == site_id]
    urls = select(sites.c.source).where(sites.c.kind == SourceKind.URL.value, *chosen)
    with_schema = select(sites.c.options).where(sites.c.options.like('%"schema_url": "%'), *chosen)
    schemas = [json.loads(text)["schema_url"] for text in connection.scalars(with_schema)]
    return _filter_for((*connection.scalars(urls), *schemas))


_filter_for = lru_cache(maxsize=8)(KeyFilter)


def key_filter_of(database: Database) -> KeyFilter:
    with database.reading() as connection:
        return key_filter(connection)


def check_name(database: Database, name: str) -> None:
    validate_name(name, "A site's name")
    with database.reading() as connection:
        name = _stored_name(connection, name)
        if (
            row := connection.execute(_SELECT_NAMED, {"name": name}).first()
        ) and not row.removed_at:
            raise InvalidError("name", f"There is already a site named {name}.")


def _stored_name(connection: Connection, name: str) -> str:
    """A typed name as the table spells it. An ASCII name has one spelling."""
    return name if name.isascii() else stored_name(name, connection.scalars(select(sites.c.name)))


def add_site(
    database: Database,
    name: str,
    source: SiteSource,
    settings: SiteSettings | None = None,
    *,
    paused: bool = False,
) -> Site:
    """Register a site. Under the name of a removed one, it takes over that one's history."""
    check_name(database, name)
    settings = settings or SiteSettings()
    values = _column_values(source, settings) | {
        "next_run_at": _first_run(settings, database.now()),
        "paused": paused,
    }
    try:
        with database.writing() as connection:
            name = _stored_name(connection, name)
            removed = (sites.c.name == name) & sites.c.removed_at.is_not(None)
            if site_id := connection.scalar(select(sites.c.id).where(removed)):
                if not _has_same_address(site_with_id(connection, site_id), source):
                    source_changes.record_change(connection, site_id, database.now())
                connection.execute(sites.update().where(removed).values(removed_at=None, **values))
            else:
                insert_row(connection, sites, name=name, created_at=database.now(), **values)
    except IntegrityError as error:
        raise InvalidError("name", f"There is already a site named {name}.") from error
    return site_named(database, name)


def taken_names(database: Database, source: SiteSource) -> set[str]:
    """The names that must not be suggested: in use, or with another source's history."""
    every = map(site_from_row, database.rows(select(sites)))
    return {site.name for site in every if not (site.removed and _has_same_address(site, source))}


def _has_same_address(removed: Site, source: SiteSource) -> bool:
    return source.kind in (SourceKind.URL, SourceKind.PATH) and source.is_same_as(removed.source)


def change_site(database: Database, site: Site, source: SiteSource, settings: SiteSettings) -> Site:
    """Give a site another address or other settings. They apply from its next run."""
    if site.is_view:
        raise InvalidError("name", f"{site.name} is a view. Change its plan.")
    if settings.agent and settings.agent != site.settings.agent:
        settings = replace(settings, agent=map_texts(settings.agent, source.keys.restore))
    values = _column_values(source, settings)
    old = site.settings
    timing_changed = (settings.pace, settings.max_age_hours) != (old.pace, old.max_age_hours)
    if settings.schedule != old.schedule or (
        settings.is_adaptive and (timing_changed or source != site.source)
    ):
        values["next_run_at"] = _first_run(settings, database.now())
    with database.writing() as connection:
        connection.execute(sites.update().filter_by(id=site.id).values(**values))
        if old.is_adaptive and not settings.is_adaptive:
            _clear_fetch_times(connection, site.id)
        if settings.ignore != old.ignore:
            _mark_versions_outdated(connection, site.id, set(old.ignore) <= set(settings.ignore))
        if not source.is_same_as(site.source):
            source_changes.record_change(connection, site.id, database.now())
        return site_with_id(connection, site.id)


def change_answers(database: Database, site: Site, given: Mapping[str, str | None]) -> None:
    """Store some answers beside the site's others. An empty one is taken back."""
    with database.writing() as connection:
        settings = site_with_id(connection, site.id).settings
        merged = {**dict(settings.defaults.answers), **given}
        answers = tuple((key, value) for key, value in sorted(merged.items()) if value)
        settings = replace(settings, defaults=replace(settings.defaults, answers=answers))
        options = dump_settings(settings)
        connection.execute(sites.update().filter_by(id=site.id).values(options=options))


def save_view_site(connection: Connection, name: str, site_id: int | None, now: datetime) -> int:
    """Create a view's site, or rename or restore the one that it had. Returns its id."""
    values = _column_values(SiteSource(SourceKind.VIEW, "view"), SiteSettings())
    values |= {"name": name, "removed_at": None}
    if site_id:
        connection.execute(sites.update().filter_by(id=site_id).values(**values))
        return site_id
    return insert_row(connection, sites, created_at=now, **values)


def set_paused(database: Database, site: Site, paused: bool) -> None:
    """Stop or restart a site's schedule. A run that fell due meanwhile starts on resuming."""
    database.write(sites.update().filter_by(id=site.id).values(paused=paused))


def mark_removed(connection: Connection, site_id: int, now: datetime) -> None:
    """Take a site off the list, drop its jobs, tokens and aliases, and forget any credentials."""
    address = without_credentials(site_with_id(connection, site_id).source.address)
    forgotten = {"source": address, "options": dump_settings(SiteSettings()), "upload_id": None}
    stopped = {"removed_at": now, "next_run_at": None, "paused": False}
    connection.execute(sites.update().filter_by(id=site_id).values(**forgotten, **stopped))
    connection.execute(jobs.delete().filter_by(site_id=site_id))
    for table in (tokens, aliases, served_places, site_scopes):
        connection.execute(table.delete().filter_by(site_id=site_id))
    _clear_fetch_times(connection, site_id)


def _clear_fetch_times(connection: Connection, site_id: int) -> None:
    own = document_states.update().filter_by(site_id=site_id)
    connection.execute(own.values(next_fetch_at=None, interval_days=None))


def _mark_versions_outdated(connection: Connection, site_id: int, only_added: bool) -> None:
    """More ignore rules cannot bring back a change that is ignored already."""
    v = document_versions.c
    compared = document_versions.update().where(v.site_id == site_id, v.counts.is_not(None))
    compared = compared.where(v.ignored.is_(None)) if only_added else compared
    connection.execute(compared.values(outdated=True))


def all_sites(database: Database) -> list[Site]:
    rows = database.rows(select(sites).where(IS_LISTED))
    return sorted(map(site_from_row, rows), key=lambda site: site.name.casefold())


def has_sites(database: Database) -> bool:
    return database.scalar(select(sites.c.id).where(IS_LISTED).limit(1)) is not None


def site_named(database: Database, name: str, *, even_removed: bool = False) -> Site:
    """Raises NotFoundError if there is none."""
    with database.reading() as connection:
        stored = _stored_name(connection, name.replace("\0", ""))
        row = connection.execute(_SELECT_NAMED, {"name": stored}).first()
    if row is None or (row.removed_at and not even_removed):
        raise NotFoundError(f"There is no site named {name}.")
    return site_from_row(row)


def site_with_id(connection: Connection, site_id: int) -> Site:
    """The site, even if it is removed."""
    return site_from_row(connection.execute(_SELECT_SITE, {"site": site_id}).one())


def _first_run(settings: SiteSettings, now: datetime) -> datetime | None:
    return settings.schedule.first(now) if settings.schedule else None


def check_settings_suit_source(source: SiteSource, settings: SiteSettings) -> None:
    is_affiliated = settings.gatherer is GathererKind.AFFILIATED
    if is_affiliated and not source.is_web:
        raise InvalidError("source", "An affiliated site needs the other Gatherer's URL.")
    if is_affiliated and settings.changes_only:
        raise InvalidError("changes_only", "An affiliated site follows changes by itself.")
    if settings.agent and (not source.is_web or is_affiliated):
        raise InvalidError("agent", "Only a site with the URL of a web page can have an agent.")
    if settings.schedule and source.kind is SourceKind.PUSH:
        raise InvalidError("schedule", "A site that pushes its feed has no schedule.")
    if settings.is_adaptive and (settings.agent or is_affiliated):
        cause = "which an agent or another Gatherer cannot give one by one"
        raise InvalidError("schedule", f"An adaptive schedule fetches single documents, {cause}.")


def _column_values(source: SiteSource, settings: SiteSettings) -> dict[str, Any]:
    check_settings_suit_source(source, settings)
    return {
        "kind": source.kind.value,
        "source": source.address,
        "upload_id": source.upload_id,
        "max_age_hours": settings.max_age_hours,
        "options": dump_settings(settings),
    }


def mask_settings(settings: SiteSettings, keys: AddressKeys) -> SiteSettings:
    """Settings that repeat a key are shown masked, and are applied to masked addresses."""
    if not keys:
        return settings
    crawl, defaults = settings.crawl, settings.defaults
    include, exclude = (tuple(map(keys.mask, each)) for each in (crawl.include, crawl.exclude))
    base, link = (
        url and keys.mask_data(url) for url in (defaults.base_url, defaults.link_template)
    )
    return replace(
        settings,
        crawl=replace(crawl, include=include, exclude=exclude),
        defaults=replace(defaults, base_url=base, link_template=link),
    )


def site_from_row(row: Any) -> Site:
    source = SiteSource(SourceKind(row.kind), row.source, row.upload_id)
    return Site(
        row.id,
        row.name,
        source,
        mask_settings(load_settings(row.options), source.keys),
        row.published_run_id,
        row.confirmed_at,
        row.product_count,
        row.removed_at is not None,
        row.paused,
        None if row.paused else row.next_run_at,
    )
