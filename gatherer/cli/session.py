"""What the commands with a database share: opening it, and running jobs."""

import shlex
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import click

from dtd.wording import plural
from gatherer.cli.terminal import hide_keys, show_status, status_line, warn
from gatherer.errors import GathererError
from gatherer.run.queue import Job, Task, open_jobs
from gatherer.store.database import Database
from gatherer.store.runs import Run, RunStatus, max_run_id, site_runs
from gatherer.store.sites import Site, key_filter_of, site_named
from mapper.questions import Question

_RUNS_BEFORE = "gatherer.runs_before"
_THREADS_FOR_FILES = 3
"""With no server to wait for, more threads only get in each other's way."""
_ENDED = [each for each in RunStatus if each is not RunStatus.RUNNING]


def database(*, shows_keys: bool = False) -> Database:
    """The installation's database, closed when the command ends.

    From here on, what the command prints is without the keys in the sites' addresses.
    """
    opened, context = Database.from_environment(), click.get_current_context()
    context.call_on_close(opened.close)
    context.meta[_RUNS_BEFORE] = max_run_id(opened)
    if not shows_keys:
        hide_keys(key_filter_of(opened))
    return opened


def site_argument(command: Callable[..., None]) -> Callable[..., None]:
    """Add the argument NAME. The command takes the database and that site first."""

    @wraps(command)
    def with_site(name: str, **given: Any) -> None:
        opened = database()
        command(opened, site_named(opened, name), **given)

    return click.argument("name")(with_site)


def run_jobs(database: Database, job_ids: Iterable[int]) -> None:
    """Do some jobs now, showing their progress on a terminal."""
    if not (job_ids := list(job_ids)):
        return
    from gatherer.worker.loop import wait_for

    with status_line():
        wait_for(database, *job_ids, show=lambda left: show_status(_progress_text(left, {})))


def run_and_report(
    database: Database, jobs: Iterable[tuple[Site, int | None]], threads: int = 32
) -> None:
    """Do the sites' jobs side by side, then the grouping and the alerts that they lead to.

    Each site is reported as it ends. One that fails does not stop the others.
    """
    waiting = {job_id: site for site, job_id in jobs if job_id}
    failed = _run_sites(database, waiting, threads) if waiting else []
    for follow_ups in ((Task.GROUP, Task.WATCH, Task.ALERT, Task.PLAN), (Task.ALERT,)):
        run_jobs(database, [job.id for job in open_jobs(database) if job.task in follow_ups])
    if failed:
        raise GathererError("\nError: ".join(failed))


def _run_sites(database: Database, waiting: dict[int, Site], threads: int) -> list[str]:
    """Do some jobs, given by id, and report each. Returns the errors."""
    from gatherer.cli.extra_processes import extra_processes, process_count
    from gatherer.worker.loop import wait_for

    errors: list[str | None] = []

    def show(left: list[Job]) -> None:
        for job_id in sorted(waiting.keys() - {job.id for job in left}):
            show_status("")
            errors.append(_report(database, waiting.pop(job_id)))
        show_status(_progress_text(left, waiting))

    local = [job_id for job_id, site in waiting.items() if not site.source.host]
    extra = process_count(len(local)) if threads > 1 and not database.settings.broker_url else 0
    for_files = min(threads, _THREADS_FOR_FILES)
    if len(local) == len(waiting) and database.engine.dialect.name == "sqlite":
        # A thread that waits for the GIL while it has the write lock holds up every process.
        threads = for_files = 1 if extra else for_files
    with status_line(), extra_processes(extra, local, for_files):
        wait_for(database, *waiting, show=show, threads=threads)
    return sorted(filter(None, errors))


def describe_question(site: Site, question: Question) -> str:
    return question.describe(f"gatherer site answer {shlex.quote(site.name)}")


def with_questions(text: str, count: int) -> str:
    """A site's state or tally, and how many questions it has, if any."""
    return f"{text}, {plural(count, 'question')}" if count else text


def _progress_text(left: list[Job], sites: dict[int, Site]) -> str:
    if not left:
        return ""
    job = next((job for job in left if job.running), left[0])
    label = f"{sites[job.id].name}: " if job.id in sites else ""
    others = f" (and {len(left) - 1:,} more)" if len(left) > 1 else ""
    return f"{label}{job.progress or 'Waiting'}{others}"


def _report(database: Database, site: Site) -> str | None:
    """Print how a site's job ended. Returns the error, if it failed."""
    before = click.get_current_context().meta[_RUNS_BEFORE]
    latest = [run for run in site_runs(database, site.id, *_ENDED, limit=5) if run.id > before]
    if not latest:
        return f"{site.name}: the run was cancelled before it started."
    run = latest[0]
    for warning in run.report.warnings:
        warn(f"{site.name}: {warning}")
    for question in run.report.questions:
        click.echo(f"Question: {site.name}: {describe_question(site, question)}", err=True)
    # A job that was ahead of ours, such as one that a killed process left, may have done the work.
    ahead = [each for each in latest[1:] if each.status is RunStatus.PUBLISHED]
    for each in [*reversed(ahead), *([run] if run.succeeded else [])]:
        tally = str(each.tally).replace("products", "rows") if site.is_view else each.tally
        tally = f"{tally}, incomplete" if each.report.incomplete else tally
        asked = len(each.report.questions) if each is run else 0
        click.echo(f"{site.name}: {with_questions(str(tally), asked)}")
        if spared := each.report.spared_pages:
            pages = plural(spared, "product page")
            click.echo(f"{site.name}: {pages} spared, as the listings show no change")
        if each.report.tables:
            click.echo(f"{site.name}: {each.report.tables}")
        for change in each.report.schema_changes:
            click.echo(f"{site.name}: schema: {change}")
        for finding in each.report.drift:
            click.echo(f"{site.name}: drift: {finding}")
    return None if run.succeeded else f"{site.name}: {_describe_failure(run)}"


def _describe_failure(run: Run) -> str:
    if run.status is RunStatus.FAILED:
        return str(run.cause)
    if run.status is RunStatus.CANCELLED:
        return f"the run was stopped: {run.cause}"
    choices = "repair, accept or discard" if run.proposal else "accept or discard"
    see = f" `gatherer runs show {run.id}` lists what would change." * bool(run.report.changes)
    how = "Answer its questions, or use" if run.report.questions else "Use"
    return (
        f"the run is held: {run.cause} {how} `gatherer runs` to {choices} it (--run {run.id}).{see}"
    )
