"""`gather`, `runs` and `worker`."""

import logging
import threading

import click

from gatherer import actions
from gatherer.catalog.groups.regrouping import misused_gtins
from gatherer.cli import session
from gatherer.cli.terminal import warn
from gatherer.jobs.queue import Task
from gatherer.store.runs import run_with_id, runs_of
from gatherer.store.sites import all_sites, site_named


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
def gather(names: tuple[str, ...]) -> None:
    """Gather the named sites, or all of them, and wait.

    Exits 1 if a site failed or was held. The other sites are gathered all the same.
    """
    database = session.database()
    sites = [site_named(database, name) for name in dict.fromkeys(names)] or all_sites(database)
    if not sites:
        click.echo("There are no sites yet. Add one with `gatherer site add NAME URL`.")
    try:
        session.finish(database, ((s, actions.request(database, Task.GATHER, s)) for s in sites))
    finally:
        for text in dict.fromkeys(t for s in sites for t in misused_gtins(database, s.name)):
            warn(text)


@click.group()
def runs() -> None:
    """See a site's runs, and decide on one that is held."""


@runs.command("list")
@click.argument("name")
def list_runs(name: str) -> None:
    """List a site's latest runs."""
    database = session.database()
    for run in runs_of(database, site_named(database, name).id):
        when = f"{run.started_at:%Y-%m-%dT%H:%M:%SZ}"
        click.echo(f"{run.id}\t{when}\t{run.kind}\t{run.status}\t{run.cause or run.tally}")


@runs.command()
@click.argument("run_id", metavar="RUN", type=click.IntRange(min=1))
def show(run_id: int) -> None:
    """Print a run's report."""
    run = run_with_id(session.database(), run_id)
    click.echo(f"{run.status}: {run.cause or run.tally}")
    for label, lines in (
        ("warning", run.report.warnings),
        ("set aside", run.report.set_aside),
        ("schema", run.report.schema_changes),
        ("note", run.report.notes),
    ):
        for line in lines:
            click.echo(f"{label}: {line}")


@runs.command()
@click.argument("name")
def accept(name: str) -> None:
    """Publish a site's held run."""
    database = session.database()
    site = site_named(database, name)
    session.finish(database, [(site, actions.accept(database, site))])


@runs.command()
@click.argument("name")
def discard(name: str) -> None:
    """Drop a site's held run."""
    database = session.database()
    site = site_named(database, name)
    session.finish(database, [(site, actions.discard(database, site))])


@runs.command()
@click.argument("name")
def repair(name: str) -> None:
    """Take the mapping that a site's held run suggests, and re-map its documents."""
    database = session.database()
    site = site_named(database, name)
    session.finish(database, [(site, actions.repair(database, site))])


@click.command()
def worker() -> None:
    """Do the jobs that the UI queues, in a process of their own."""
    from gatherer.jobs.worker import work

    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(message)s")
    work(session.database(), threading.Event())
