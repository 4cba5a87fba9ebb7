"""The health of each site, for Home, the API and the metrics."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Label, Select, case, exists, func, or_, select, union_all

from gatherer.config.site_settings import ChangeAlert, Mode
from gatherer.run.queue import Job, open_jobs
from gatherer.store import runs
from gatherer.store.database import Database, in_batches
from gatherer.store.run_reports import NOTHING_FOUND
from gatherer.store.runs import FINISHED, GATHER_KINDS, SUCCESSFUL, Run, RunStatus
from gatherer.store.sites import IS_LISTED, Site, site_from_row
from gatherer.store.tables import core
from mapper.questions import Question

_FAILED_OR_DISCARDED = RunStatus.FAILED, RunStatus.DISCARDED
_SETTLED = *SUCCESSFUL, RunStatus.ACCEPTED, RunStatus.SUPERSEDED
_TROUBLE_IN_REPORT = '"questions": [{', '"incomplete": ["', '"stale": ["'
"""How each of these lists starts in a stored report, if it is not empty."""


@dataclass(frozen=True)
class SiteHealth:
    """A site's current job, latest runs and failures."""

    site: Site
    job: Job | None
    """The job that is running, or next."""
    last: Run | None
    last_good: Run | None
    held: Run | None
    last_gather: Run | None
    """The newest gather that ended and was not cancelled."""
    failures: int
    """Failed runs since the last success."""
    without_products: Run | None = None
    """The published run, if the site has no products."""

    @property
    def state(self) -> Run | None:
        """The run whose status is the site's. A re-map does not hide a failed gather."""
        if self.held or (self.last and self.last.status in (RunStatus.FAILED, RunStatus.RUNNING)):
            return self.held or self.last
        gather = self.last_gather
        return gather if gather and gather.status in _FAILED_OR_DISCARDED else self.last

    @property
    def failed(self) -> Run | None:
        """The run whose failure still stands."""
        newest = (run for run in (self.last, self.last_gather) if run and self.failures)
        return next((run for run in newest if run.status is RunStatus.FAILED), None)

    @property
    def yields_nothing(self) -> bool:
        """Whether it gave neither products nor data, and is not there for views or its changes."""
        run, settings = self.without_products, self.site.settings
        is_watched = settings.tables is Mode.NEVER or ChangeAlert.CHANGED in settings.alert_on
        if run is None or run.kind == "remove" or is_watched or self.site.parameters:
            return False
        # Of any page, the text at least is stored as a table.
        is_only_text = any(note.startswith(NOTHING_FOUND) for note in run.report.notes)
        return is_only_text or not run.report.tables

    @property
    def questions(self) -> list[Question]:
        run, answers = self.held or self.last_good, self.site.settings.defaults.answers
        return [
            question
            for question in (run.report.questions if run else ())
            if not any((question.key, choice.value) in answers for choice in question.choices)
        ]

    @property
    def needs_attention(self) -> bool:
        """Whether it is failing, in whole or in part, or waits for a decision or an answer."""
        return bool(self.failures or self.held or self.stale or self.questions or self.incomplete)

    @property
    def incomplete(self) -> list[str]:
        """Why the last good run did not read the whole site."""
        return self.last_good.report.incomplete if self.last_good else []

    @property
    def stale(self) -> int:
        """How many of its feeds could not be fetched in the last good run."""
        return len(self.last_good.report.stale) if self.last_good else 0


def health_of_sites(database: Database) -> list[SiteHealth]:
    """Every site's health, by name. The number of queries is constant."""
    return _load(database, IS_LISTED, open_jobs(database))


def health_of(database: Database, site: Site) -> SiteHealth:
    return _load(database, core.sites.c.id == site.id, open_jobs(database, site.id))[0]


def health_among(database: Database, sites: list[Site]) -> list[SiteHealth]:
    """The health of some sites, which may be those of views."""
    return _load_ids(database, [site.id for site in sites])


def health_of_suspects(database: Database) -> list[SiteHealth]:
    """The health of every site that needs attention or yields nothing, and of few others.

    The database picks them, so the reports of the sites that are fine are never parsed.
    """
    return _load_ids(database, [site_id for (site_id,) in database.rows(_suspects())])


def _load_ids(database: Database, ids: list[int]) -> list[SiteHealth]:
    jobs, batches = open_jobs(database), map(core.sites.c.id.in_, in_batches(ids))
    return [health for chosen in batches for health in _load(database, chosen, jobs)]


def _load(database: Database, chosen: ColumnElement[bool], jobs: list[Job]) -> list[SiteHealth]:
    columns = _run_id_columns()
    ids = union_all(*(select(each).select_from(core.sites).where(chosen) for each in columns))
    with database.reading(frozen=True) as connection:
        rows = connection.execute(
            select(core.sites, _failure_count(), *columns).where(chosen)
        ).all()
        loaded = runs.runs_with_ids(connection, ids)
    next_jobs = {job.site_id: job for job in reversed(jobs)}
    found = [
        SiteHealth(
            site=site_from_row(row),
            job=next_jobs.get(row.id),
            failures=row.failures,
            **{each.name: loaded.get(getattr(row, each.name)) for each in columns},
        )
        for row in rows
    ]
    return sorted(found, key=lambda health: health.site.name.casefold())


@cache
def _run_id_columns() -> list[Label[Any]]:
    """For a query of sites: the id of each run that a `SiteHealth` has, under its name there."""
    c = core.sites.c
    return [
        runs.newest_run_id().label("last"),
        runs.newest_run_id(*SUCCESSFUL).label("last_good"),
        runs.newest_run_id(RunStatus.HELD).label("held"),
        runs.newest_run_id(*FINISHED, RunStatus.FAILED, kinds=GATHER_KINDS).label("last_gather"),
        case((c.product_count == 0, c.published_run_id)).label("without_products"),
    ]


@cache
def _failure_count() -> Label[int]:
    c = core.runs.c
    failed = select(func.count()).where(
        c.site_id == core.sites.c.id,
        c.status == RunStatus.FAILED.value,
        c.id > func.coalesce(runs.newest_run_id(*_SETTLED, kinds=GATHER_KINDS), 0),
        c.kind.in_(GATHER_KINDS) | (c.id > func.coalesce(runs.newest_run_id(*SUCCESSFUL), 0)),
    )
    return failed.scalar_subquery().label("failures")


@cache
def _suspects() -> Select[tuple[int]]:
    c, report = core.sites.c, core.runs.c.report
    has_trouble = exists().where(
        core.runs.c.id == runs.newest_run_id(*SUCCESSFUL),
        or_(*(report.like(f"%{start}%") for start in _TROUBLE_IN_REPORT)),
    )
    return select(c.id).where(
        IS_LISTED,
        (_failure_count().element > 0)
        | runs.newest_run_id(RunStatus.HELD).is_not(None)
        | ((c.product_count == 0) & c.published_run_id.is_not(None))
        | has_trouble.correlate(core.sites),
    )


def run_counts(database: Database) -> list[tuple[str, str, int]]:
    """The number of runs by site and status. A held run counts as held after its decision."""
    runs_, sites = core.runs, core.sites
    query = (
        select(sites.c.name, runs_.c.status, func.count())
        .select_from(runs_.join(sites))
        .where(sites.c.removed_at.is_(None), runs_.c.status != RunStatus.RUNNING.value)
        .group_by(sites.c.name, runs_.c.status)
    )
    settled = (RunStatus.ACCEPTED, RunStatus.DISCARDED, RunStatus.SUPERSEDED)
    counts: Counter[tuple[str, str]] = Counter()
    with database.reading() as connection:
        for name, status, count in connection.execute(query):
            counts[name, RunStatus.HELD.value if status in settled else status] += count
    return [(*key, count) for key, count in sorted(counts.items())]
