"""How each view stands, and which of its sources are broken. Nothing is fetched to find out."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from gatherer.admin.health import SiteHealth, health_among
from gatherer.config.names import normalise_name
from gatherer.errors import GathererError
from gatherer.store.database import Database
from gatherer.store.extractors import SavedExtractor, all_extractors
from gatherer.store.runs import RunStatus
from gatherer.store.sites import Site, all_sites
from gatherer.tables.reader import StoredTable, tables_by_site
from gatherer.views.extraction import is_auto
from gatherer.views.graph import PlanGraph
from gatherer.views.plan import Reads, ViewSource
from gatherer.views.plan_rules import lost_fields
from gatherer.views.records import SourceFields
from gatherer.views.store import Freshness, View, all_views, freshness_of_views
from gatherer.views.stored_sources import choose_table, name_key, site_key, table_fields


class Fault(StrEnum):
    """How a source is broken."""

    REMOVED = "removed"
    """Its site, view, table or extractor is gone."""
    NOT_GATHERED = "not_gathered"
    FAILING = "failing"
    COLUMN_GONE = "column_gone"


@dataclass(frozen=True)
class SourceProblem:
    """A broken source."""

    source: ViewSource
    fault: Fault
    text: str
    """A sentence that quotes no document."""
    cause: str | None = None
    """The error itself, which may."""
    site: Site | None = None
    """The site or view that it reads, if that exists."""


@dataclass(frozen=True)
class ViewHealth:
    """A view's runs, rows and sources."""

    view: View
    health: SiteHealth
    table: StoredTable | None
    freshness: list[Freshness]
    problems: list[SourceProblem]

    @property
    def needs_attention(self) -> bool:
        return bool(self.problems or self.health.held or self.health.failures)

    @property
    def summary(self) -> str:
        """What is wrong, in words that quote no document."""
        if self.problems:
            return " ".join(problem.text for problem in self.problems[:2])
        if self.health.held:
            return "A refresh is held, as a source has changed more than usual."
        return "The last refresh failed." if self.health.failures else ""


def health_of_views(database: Database, only: View | None = None) -> list[ViewHealth]:
    """With the same few queries, however many views there are."""
    views = all_views(database)
    wanted = [only] if only else views
    if not wanted:
        return []
    origins = _Origins(database, views, wanted)
    freshness = freshness_of_views(database, wanted)
    return [origins.health_of(view, freshness[view.site.id]) for view in wanted]


def views_needing_attention(database: Database) -> list[ViewHealth]:
    return [each for each in health_of_views(database) if each.needs_attention]


class _Origins:
    """The sites, tables and extractors that some views read."""

    def __init__(self, database: Database, views: list[View], wanted: list[View]) -> None:
        self._database = database
        every = *all_sites(database), *(view.site for view in views)
        self._sites = {name_key(site.name): site for site in every}
        read = (self._site_of(source) for view in wanted for source in view.plan.sources)
        sites = {site.id: site for site in (*filter(None, read), *(view.site for view in wanted))}
        self._health = {each.site.id: each for each in health_among(database, [*sites.values()])}
        self._tables = tables_by_site(database, list(sites))

    @cached_property
    def _extractors(self) -> dict[str, SavedExtractor]:
        return {normalise_name(saved.name): saved for saved in all_extractors(self._database)}

    def health_of(self, view: View, freshness: list[Freshness]) -> ViewHealth:
        health, graph = self._health[view.site.id], PlanGraph(view.plan)
        found = ((source, self._fields(source, health)) for source in view.plan.sources)
        known = {source.name: fields for source, fields in found if fields}
        problems: list[SourceProblem] = []
        for source, state in zip(view.plan.sources, freshness, strict=True):
            lost = [source.original_name(name) for name in lost_fields(graph, source, known)]
            own = self._problems(source, lost, state, _last_error(source, health) or state.error)
            problems += filter(None, [next(own, None)])
        table = next(iter(self._tables.get(view.site.id, ())), None)
        return ViewHealth(view, health, table, freshness, problems)

    def _site_of(self, source: ViewSource) -> Site | None:
        return None if source.location else self._sites.get(site_key(source))

    def _problems(
        self, source: ViewSource, lost: list[str], state: Freshness, error: str | None
    ) -> Iterator[SourceProblem]:
        """The gravest comes first."""
        site, name = self._site_of(source), source.site
        what = f"The view {name}" if source.reads is Reads.VIEW else f"The site {name}"
        if site is None and not source.location:
            yield SourceProblem(source, Fault.REMOVED, f"{what} has been removed.")
        if not is_auto(source) and normalise_name(source.extractor) not in self._extractors:
            text = f"The extractor {source.extractor} has been removed."
            yield SourceProblem(source, Fault.REMOVED, text, site=site)
        if site and source.is_stored:
            yield from self._stored_problems(source, site, what)
        if lost:
            noun = "columns" if lost[1:] else "column"
            text = f"{source.name} no longer has the {noun} {', '.join(lost)}."
            yield SourceProblem(source, Fault.COLUMN_GONE, text, site=site)
        if error:
            yield SourceProblem(
                source, Fault.FAILING, f"{source.name} cannot be read.", error, site
            )
        # The view fetches for itself, but its next try is likely to go as the site's last one did.
        failed = self._health[site.id].failed if site else None
        if failed and (state.checked_at is None or state.checked_at < failed.started_at):
            yield SourceProblem(source, Fault.FAILING, f"{what} is failing.", failed.cause, site)

    def _stored_problems(
        self, source: ViewSource, site: Site, what: str
    ) -> Iterator[SourceProblem]:
        health = self._health[site.id]
        run = health.state
        if run and run.status in (RunStatus.FAILED, RunStatus.HELD):
            state = "has a run that is held" if health.held else "is failing"
            yield SourceProblem(source, Fault.FAILING, f"{what} {state}.", run.cause, site)
        if site.published_run_id is None:
            if health.job is None:
                done = "refreshed" if site.is_view else "gathered"
                yield SourceProblem(
                    source, Fault.NOT_GATHERED, f"{what} has never been {done}.", site=site
                )
        elif source.reads is Reads.TABLE and self._table(source, site) is None:
            text = f"{what} no longer has the table that {source.name} reads."
            yield SourceProblem(source, Fault.REMOVED, text, site=site)

    def _table(self, source: ViewSource, site: Site) -> StoredTable | None:
        try:
            return choose_table(self._tables.get(site.id, []), site, source)
        except GathererError:
            return None

    def _fields(self, source: ViewSource, health: SiteHealth) -> SourceFields | None:
        """A source's fields as declared now, or else as the view's last refresh found them."""
        site, saved = self._site_of(source), None
        if site and source.reads in (Reads.TABLE, Reads.VIEW):
            table = self._table(source, site)
            return table_fields(table, source).narrowed(source.fields) if table else None
        if not is_auto(source) and (
            saved := self._extractors.get(normalise_name(source.extractor))
        ):
            return SourceFields.named(saved.extractor.names).narrowed(source.fields)
        runs = [] if health.job else filter(None, (health.last, health.last_good))
        names = next(
            filter(None, (run.report.source_fields.get(source.name) for run in runs)), None
        )
        return SourceFields.named(names) if names else None


def _last_error(source: ViewSource, health: SiteHealth) -> str | None:
    """A source's error in a refresh that failed, and so left its freshness as it was."""
    lines = health.last.report.stale if health.last and health.failures else []
    start = f"{source.name} is stale: "
    return next((line.removeprefix(start) for line in lines if line.startswith(start)), None)
