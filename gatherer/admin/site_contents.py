"""What kinds of data a site has yielded, and so which tools apply to it."""

from dataclasses import dataclass

from sqlalchemy import Select, select

from gatherer.store.database import Database
from gatherer.store.documents.fetches import DocumentRole
from gatherer.store.runs import SUCCESSFUL, RunStatus, last_run
from gatherer.store.sites import Site
from gatherer.store.tables.core import fetches, schemas
from gatherer.store.tables.site_tables import site_tables


@dataclass(frozen=True)
class SiteContents:
    """An affiliated site has none of these: its products come ready-made."""

    has_schema: bool = False
    has_tables: bool = False
    awaits_first_run: bool = False
    can_have_extractor: bool = False
    can_have_agent: bool = False
    may_be_crawled: bool = False
    """Whether it has pages or several documents on the web, or is not known yet."""


def contents_of(database: Database, site: Site) -> SiteContents:
    """The number of queries does not depend on the site's size."""
    if site.is_affiliated:
        return SiteContents()

    def has_any(query: Select[tuple[int]]) -> bool:
        return database.scalar(query.limit(1)) is not None

    run = last_run(database, site.id, RunStatus.HELD, *SUCCESSFUL)
    pages = select(fetches.c.id).filter_by(role=DocumentRole.PAGE.value)
    has_pages = run is not None and has_any(pages.filter_by(run_id=run.id))
    second = select(fetches.c.id).filter_by(run_id=run.id if run else 0).order_by(fetches.c.id)
    return SiteContents(
        has_schema=has_any(select(schemas.c.id).filter_by(site_id=site.id)),
        has_tables=has_any(select(site_tables.c.id).filter_by(site_id=site.id)),
        awaits_first_run=run is None and not site.parameters,
        can_have_extractor=has_pages or bool(site.settings.extractor),
        can_have_agent=bool(site.settings.agent)
        or (site.source.is_web and (has_pages or run is None)),
        may_be_crawled=site.source.is_web
        and (has_pages or run is None or has_any(second.offset(1))),
    )
