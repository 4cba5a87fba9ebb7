"""`site` and `schema`."""

from dataclasses import asdict
from pathlib import Path

import click

from gatherer import actions
from gatherer.cli import session
from gatherer.cli.options import (
    comments_option,
    defaults_options,
    output_option,
    schema_format_option,
)
from gatherer.cli.schemas import write_schema
from gatherer.defaults import checked_defaults
from gatherer.errors import GathererError
from gatherer.jobs.queue import Task
from gatherer.store import schemas, sites
from gatherer.store.runs import last_runs

_changes_only = click.option(
    "--changes-only/--whole-feed",
    default=None,
    help="Whether each document lists only what changed. Default: the whole feed.",
)
_max_age = click.option(
    "--max-age",
    type=click.IntRange(min=0),
    metavar="HOURS",
    help="Take offers out of search this long after the last good run; 0 for never.",
)


@click.group()
def site() -> None:
    """Register, list, change and remove sites."""


@site.command()
@click.argument("name")
@click.argument("source", metavar="URL-or-PATH")
@defaults_options
@_changes_only
@_max_age
def add(
    *,
    name: str,
    source: str,
    changes_only: bool | None,
    max_age: int | None,
    **defaults: str | None,
) -> None:
    """Register a site. Nothing is fetched until it is gathered."""
    options = sites.Options(checked_defaults(**defaults), bool(changes_only), max_age or None)
    address = sites.typed_source(source)
    sites.add_site(session.database(), name, address, options)
    click.echo(f"Added {name}. Run `gatherer gather` to fetch it.")


@site.command("list")
def list_sites() -> None:
    """List the sites, with their products and last runs."""
    database = session.database()
    last = last_runs(database)
    for each in sites.all_sites(database):
        state = last[each.id].status if each.id in last else "never gathered"
        click.echo(f"{each.name}\t{each.product_count}\t{state}\t{each.source}")


@site.command("set")
@click.argument("name")
@click.option("--source", metavar="URL-or-PATH", help="Another address.")
@defaults_options
@_changes_only
@_max_age
def change(
    *,
    name: str,
    source: str | None,
    changes_only: bool | None,
    max_age: int | None,
    **defaults: str | None,
) -> None:
    """Change a site's settings. An empty value clears one."""
    database = session.database()
    found = sites.site_named(database, name)
    old = found.options
    given = {key: value for key, value in defaults.items() if value is not None}
    options = sites.Options(
        checked_defaults(**asdict(old.defaults) | given),
        old.changes_only if changes_only is None else changes_only,
        old.max_age_hours if max_age is None else max_age or None,
    )
    address = sites.typed_source(source) if source else found.source
    session.finish(database, [(found, actions.change_site(database, found, address, options))])


@site.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a site and take its products out of the catalogue. Their history stays."""
    database = session.database()
    found = sites.site_named(database, name)
    session.finish(database, [(found, actions.request(database, Task.REMOVE, found))])


@site.command()
@click.argument("name")
def forget(name: str) -> None:
    """Forget old evidence after a redesign: learn the schema from the latest documents alone."""
    database = session.database()
    found = sites.site_named(database, name)
    session.finish(database, [(found, actions.request(database, Task.RELEARN, found))])


@click.command()
@click.argument("name")
@schema_format_option
@output_option
@comments_option
@click.option("--version", type=click.IntRange(min=1), metavar="N", help="An earlier version.")
@click.option("--history", is_flag=True, help="List the versions and what changed in each.")
def schema(
    *,
    name: str,
    form: str | None,
    output: Path | None,
    comments: bool,
    version: int | None,
    history: bool,
) -> None:
    """Print a site's schema."""
    database = session.database()
    site_id = sites.site_named(database, name).id
    found = schemas.schema_of(database, site_id, version)
    if found is None:
        lacking = f"version {version}" if version else "yet; gather it first"
        raise GathererError(f"{name} has no schema {lacking}.")
    if not history:
        write_schema(found.tree, form, output, comments)
        return
    for number, created_at, changes in schemas.schema_history(database, site_id):
        click.echo(
            f"{number}\t{created_at:%Y-%m-%dT%H:%M:%SZ}\t{'; '.join(changes) or 'first version'}"
        )
