"""`gather` and `runs`."""

import click

from gatherer.admin.runs import cancel_runs, queue_run, why_not_gathered
from gatherer.catalog.groups.misused_gtins import misused_gtins
from gatherer.cli import session
from gatherer.cli.options import THREADS
from gatherer.cli.terminal import print_row, printable, warn
from gatherer.run.queue import Task
from gatherer.store.database import Database
from gatherer.store.fetching.visits import run_visits
from gatherer.store.runs import run_with_id, site_runs
from gatherer.store.site_sources import SourceKind
from gatherer.store.sites import Site, all_sites, site_named


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "--threads", type=THREADS, default=32, show_default=True, help="Sites at once, at most."
)
def gather(names: tuple[str, ...], threads: int) -> None:
    """Gather the named sites, or all that are neither paused nor pushed, and wait.

    A site with parameters is skipped, as views drive it.
    Exits 1 if a site failed or was held. The other sites are gathered all the same.
    """
    database = session.database()
    sites = [site_named(database, name) for name in dict.fromkeys(names)]
    if not names:
        every = all_sites(database)
        sites = [s for s in every if not s.paused and s.source.kind is not SourceKind.PUSH]
        if not every:
            click.echo("There are no sites yet. Add one with `gatherer site add NAME URL`.")
    for site in sites:
        if site.parameters and names:
            click.echo(why_not_gathered(site))
    sites = [site for site in sites if not site.parameters]
    try:
        jobs = [(site, queue_run(database, Task.GATHER, site)) for site in sites]
        session.run_and_report(database, jobs, threads)
    finally:
        for text in misused_gtins(database, *(site.name for site in sites)) if sites else ():
            warn(text)


@click.group()
def runs() -> None:
    """See a site's runs, and decide on one that is held."""


@runs.command("list")
@session.site_argument
def list_runs(database: Database, site: Site) -> None:
    """List a site's latest runs."""
    for run in site_runs(database, site.id):
        print_row(run.id, run.started_at, run.kind, run.status, run.cause or run.tally)


@runs.command()
@click.argument("run_id", metavar="RUN", type=click.IntRange(min=1))
@click.option("--log", is_flag=True, help="Add its steps, and each request that it made.")
@click.option("--changes", is_flag=True, help="Add every product and row that it changed.")
def show(run_id: int, log: bool, changes: bool) -> None:
    """Print a run's report. That of a held run lists what it would change."""
    from gatherer.changes.run_details import all_items

    database = session.database()
    run = run_with_id(database, run_id)
    click.echo(f"{run.status}: {run.cause or run.tally}")
    for group in run.report.changes if changes or not run.succeeded else ():
        click.echo(f"change: {printable(group.heading(held=not run.succeeded))}")
        for item in all_items(database, run, group) if run.succeeded else group.samples:
            click.echo(f"  {printable(str(item))}")
    for label, lines in (
        ("tables", filter(None, [run.report.tables])),
        ("question", [question.text for question in run.report.questions]),
        ("warning", run.report.warnings),
        ("set aside", run.report.set_aside),
        ("schema", run.report.schema_changes),
        ("drift", run.report.drift),
        ("violation", run.report.violations),
        ("difference", run.report.differences),
        ("note", run.report.notes),
        ("step", [f"{seconds:.2f} s: {step}" for seconds, step in run.report.log if log]),
    ):
        for line in lines:
            click.echo(f"{label}: {line}")
    after = None
    while log and (visits := run_visits(database, run.id, 1000, after)):
        for visit in visits:
            outcome = visit.error or visit.status
            click.echo(f"request: {visit.address}: {outcome} ({visit.seconds:.2f} s)")
        after = visits[-1].id


def _add_decision(decision: str, text: str) -> None:
    @runs.command(decision, help=text)
    @session.site_argument
    @click.option("--run", type=int, metavar="RUN", help="Only if that run is what is held.")
    def decide(database: Database, site: Site, run: int | None) -> None:
        from gatherer.admin.held_runs import decide_run

        session.run_and_report(database, [(site, decide_run(database, site, decision, run))])


_add_decision("accept", "Publish a site's held run.")
_add_decision("discard", "Drop a site's held run.")
_add_decision(
    "repair", "Take the mapping that a site's held run suggests, and re-map its documents."
)


@runs.command()
@session.site_argument
def cancel(database: Database, site: Site) -> None:
    """Stop a site's run, and drop those that wait. The catalogue stays as it was."""
    cancel_runs(database, site)
