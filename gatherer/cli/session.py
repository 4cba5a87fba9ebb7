"""What the commands with a database share."""

from collections.abc import Iterable

import click

from gatherer.cli.terminal import status, warn
from gatherer.errors import GathererError
from gatherer.jobs.queue import Task, open_jobs
from gatherer.store.database import Database
from gatherer.store.runs import Run, Status, last_run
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
            wait_for(database, job_id, lambda progress: status(f"{label}{progress}"))
    finally:
        status("")


def settle_groups(database: Database) -> None:
    """Bring the groups up to date, if a run has asked for that."""
    wait(database, [job.id for job in open_jobs(database) if job.task is Task.GROUP])


def run_now(database: Database, site: Site, job_id: int | None) -> str | None:
    """Do a site's job and report it. Returns what went wrong, if anything did."""
    if job_id is None:
        return None
    wait(database, [job_id], f"{site.name}: ")
    run = last_run(
        database, site.id, *(status for status in Status if status is not Status.RUNNING)
    )
    if run is None:
        return f"{site.name}: the site was removed."
    for warning in run.report.warnings:
        warn(f"{site.name}: {warning}")
    if not run.succeeded:
        return f"{site.name}: {_trouble(site, run)}"
    click.echo(f"{site.name}: {run.tally}")
    for change in run.report.schema_changes:
        click.echo(f"{site.name}: schema: {change}")
    return None


def finish(database: Database, site: Site, job_id: int | None) -> None:
    """`run_now` for a command with a single job."""
    trouble = run_now(database, site, job_id)
    settle_groups(database)
    if trouble:
        raise GathererError(trouble)


def _trouble(site: Site, run: Run) -> str:
    if run.status is Status.FAILED:
        return str(run.cause)
    choices = "repair, accept or discard" if run.proposal else "accept or discard"
    return f"the run is held: {run.cause} Use `gatherer runs` to {choices} it."
