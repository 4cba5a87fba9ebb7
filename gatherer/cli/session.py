"""What the commands with a database share."""

from collections.abc import Iterable

import click

from gatherer.cli.terminal import status, warn
from gatherer.errors import GathererError
from gatherer.jobs.queue import Task, open_jobs
from gatherer.store.database import Database
from gatherer.store.runs import Run, Status, last_run, runs_of
from gatherer.store.sites import Site


def database() -> Database:
    """The installation's database, closed when the command ends."""
    opened = Database.from_environment()
    click.get_current_context().call_on_close(opened.close)
    return opened


def wait(database: Database, job_ids: Iterable[int | None], label: str = "") -> None:
    """Do some jobs now, showing their progress on a terminal."""
    from gatherer.jobs.worker import wait_for

    try:
        for job_id in filter(None, job_ids):
            wait_for(database, job_id)
    finally:
        status("")


def run_now(database: Database, site: Site, job_id: int | None) -> str | None:
    """Do a site's job and report it. Returns what went wrong, if anything did."""
    if job_id is None:
        return None
    ended = [status for status in Status if status is not Status.RUNNING]
    before = last_run(database, site.id, *ended)
    wait(database, [job_id], f"{site.name}: ")
    latest = runs_of(database, site.id, *ended)
    if not latest:
        return f"{site.name}: the site was removed."
    run = latest[0]
    for warning in run.report.warnings:
        warn(f"{site.name}: {warning}")
    # A job that was ahead of ours, such as one that a killed process left, may have done the work.
    ahead = [
        r for r in latest[1:] if r.status is Status.PUBLISHED and (not before or r.id > before.id)
    ]
    for each in [*reversed(ahead), *([run] if run.succeeded else [])]:
        click.echo(f"{site.name}: {each.tally}")
        for change in each.report.schema_changes:
            click.echo(f"{site.name}: schema: {change}")
    return None if run.succeeded else f"{site.name}: {_trouble(run)}"


def finish(database: Database, jobs: Iterable[tuple[Site, int | None]]) -> None:
    """Do each site's job, then the grouping. One that goes wrong does not stop the others."""
    troubles = [run_now(database, site, job_id) for site, job_id in jobs]
    wait(database, [job.id for job in open_jobs(database) if job.task is Task.GROUP])
    if failed := list(filter(None, troubles)):
        raise GathererError("\nError: ".join(failed))


def _trouble(run: Run) -> str:
    if run.status is Status.FAILED:
        return str(run.cause)
    choices = "repair, accept or discard" if run.proposal else "accept or discard"
    return f"the run is held: {run.cause} Use `gatherer runs` to {choices} it."
