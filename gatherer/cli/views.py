"""`view`: creating, refreshing and exporting views."""

import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import click

from gatherer.admin import views
from gatherer.admin.dependents import dependent_views
from gatherer.admin.view_health import health_of_views
from gatherer.cli import session
from gatherer.cli.dependents import warn_of_site
from gatherer.cli.options import FILE, format_option, time_option, version_option
from gatherer.cli.output_files import (
    OutputFile,
    check_output,
    folder_option,
    write_output,
)
from gatherer.cli.terminal import print_row
from gatherer.errors import GathererError, NotFoundError
from gatherer.store.runs import last_run
from gatherer.store.sites import site_named
from gatherer.views import exports, store
from gatherer.views.plan_file import MAX_PLAN_BYTES, load_plan


@click.group()
def view() -> None:
    """Join several sources into one table that keeps itself fresh."""


@view.command()
@click.argument("file", metavar="PLAN.xml", type=FILE)
def create(file: Path) -> None:
    """Store a WEBVIEW plan. If its view exists, this is its next version."""
    with file.open("rb") as opened:
        plan = load_plan(opened.read(MAX_PLAN_BYTES + 1))
    database, old = session.database(), None
    with suppress(NotFoundError):
        old = store.view_named(database, plan.name)
    if old and old.plan != plan:
        warn_of_site(database, old.site)
    views.save_view(database, plan, replacing=old, folder=file.parent)
    click.echo(f"{'Updated' if old else 'Created'} {plan.name}. `gatherer view refresh` fills it.")


@view.command()
@click.argument("name")
@click.option("--source", metavar="NAME", help="Only this source, and what it triggers.")
@click.option("--full", is_flag=True, help="Fetch everything again, triggered sources too.")
def refresh(name: str, source: str | None, full: bool) -> None:
    """Materialise or update a view, and wait. Exits 1 if it was held, or a source is stale."""
    database = session.database()
    found = store.view_named(database, name)
    job = views.refresh(database, found, source=source, full=full)
    session.run_and_report(database, [(found.site, job)])
    if (run := last_run(database, found.site.id)) and run.report.stale:
        stale = [state for state in store.freshness_of(database, found) if state.error]
        names, cause = ", ".join(state.source for state in stale), run.report.stale[0]
        raise GathererError(f"{found.name} keeps the last good rows of {names}. {cause}")


@view.command()
@click.argument("name")
@format_option(exports.FORMATS, "jsonl")
@time_option("--as-of", "The view as it was then")
@folder_option
def export(name: str, output_format: str, as_of: datetime | None, folder: Path | None) -> None:
    """Print a view's rows."""
    check_output(output_format, folder)
    database = session.database()
    found = store.view_named(database, name, even_removed=bool(as_of))
    chunks = exports.export(database, found, output_format, as_of)
    write_output(OutputFile(found.name, chunks), exports.file_suffix(output_format), folder)


@view.command("list")
def list_views() -> None:
    """List the views: rows, last refresh and SQL name."""
    database = session.database()
    for each in health_of_views(database):
        table, run = each.table, each.health.last
        state = run.status if run else "never refreshed"
        if run and run.succeeded and (run.report.stale or each.problems):
            state = "stale" if run.report.stale else "broken"
        print_row(each.view.name, table.rows if table else 0, state, table and table.sql_name)


@view.command()
@click.argument("name")
def sources(name: str) -> None:
    """List a view's sources: records, last check, next poll, and why one is stale or broken."""
    database = session.database()
    (health,) = health_of_views(database, store.view_named(database, name))
    problems = {each.source.name: each.cause or each.text for each in health.problems}
    for state in health.freshness:
        error = filter(None, [state.error or problems.get(state.source)])
        print_row(state.source, state.records, state.checked_at, state.next_run_at, *error)


@view.command()
@click.option("--site", metavar="NAME", multiple=True, help="A site, or view:NAME for a view.")
@click.option("--extractor", metavar="NAME", help="A saved extractor.")
def dependents(site: tuple[str, ...], extractor: str | None) -> None:
    """List the views that depend on a site, view or extractor, and through which other view."""
    if not (site or extractor):
        raise click.UsageError("Give --site or --extractor.")
    database = session.database()
    named = [site_named(database, name, even_removed=True) for name in site]
    for each in dependent_views(database, sites=named, extractor=extractor):
        print_row(each.name, each.through)


@view.command()
@click.argument("name")
@version_option
def plan(name: str, version: int | None) -> None:
    """Print a view's plan."""
    database = session.database()
    site = store.view_named(database, name).site
    with database.reading() as connection:
        versions = store.plan_versions(connection, site.id)
    if version and version > len(versions):
        raise GathererError(f"{name} has no version {version}.")
    sys.stdout.write(versions[-version if version else 0])


@view.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a view. The history of its rows stays."""
    database = session.database()
    found = store.view_named(database, name)
    warn_of_site(database, found.site)
    session.run_jobs(database, [views.remove(database, found)])
