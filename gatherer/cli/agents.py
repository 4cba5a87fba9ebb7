"""`agent`: the steps from a site's address to its pages of interest."""

from pathlib import Path

import click

from gatherer.admin.runs import queue_samples
from gatherer.admin.sites import set_agent
from gatherer.cli import session
from gatherer.cli.dependents import warn_of_site
from gatherer.cli.options import FILE
from gatherer.cli.terminal import print_row, warn
from gatherer.config.agent import Agent, describe_step
from gatherer.config.agent_file import MAX_AGENT_BYTES, dump_agent, load_agent
from gatherer.errors import GathererError
from gatherer.sources.agents.runner import parameter_values, sample_values, try_agent
from gatherer.sources.agents.step_check import check_steps
from gatherer.store.database import Database
from gatherer.store.sites import Site


@click.group()
def agent() -> None:
    """Export, replace and try a site's agent."""


@agent.command("export")
@session.site_argument
def export_agent(database: Database, site: Site) -> None:
    """Print a site's agent."""
    click.echo(dump_agent(_agent_of(site)), nl=False)


@agent.command("import")
@session.site_argument
@click.argument("file", type=FILE)
def import_agent(database: Database, site: Site, file: Path) -> None:
    """Make FILE the site's agent. Fetches nothing."""
    with file.open("rb") as stream:
        loaded = load_agent(stream.read(MAX_AGENT_BYTES + 1))
    warn_of_site(database, site)
    set_agent(database, site, loaded)


@agent.command()
@session.site_argument
def remove(database: Database, site: Site) -> None:
    """Take a site's agent away."""
    _agent_of(site)
    warn_of_site(database, site)
    set_agent(database, site, None)


@agent.command()
@session.site_argument
@click.argument("pairs", metavar="[PARAMETER=VALUE]...", nargs=-1)
@click.option("--keep", is_flag=True, help="Store the pages as samples to teach an extractor on.")
@click.option(
    "--seconds", type=click.IntRange(1, 86_400), default=300, show_default=True, help="Time limit."
)
def run(database: Database, site: Site, pairs: tuple[str, ...], keep: bool, seconds: int) -> None:
    """Print the address and title of each page that a site's agent reaches.

    A parameter that is not given has the value that the agent was taught with.
    """
    values = parameter_values(site, sample_values(site) | _parse_parameters(site, pairs))
    if keep:
        if not site.parameters:
            raise click.UsageError(
                f"{site.name} has no parameters, so `gatherer gather` stores it."
            )
        session.run_and_report(database, [(site, queue_samples(database, site, [values]))])
        return
    result = try_agent(database, site, values, seconds)
    for address, title in result.pages:
        print_row(address, title)
    for warning in result.warnings:
        warn(warning)
    if result.error:
        raise GathererError(result.error)


@agent.command()
@session.site_argument
@click.argument("pairs", metavar="[PARAMETER=VALUE]...", nargs=-1)
@click.option(
    "--seconds", type=click.IntRange(1, 86_400), default=60, show_default=True, help="Time limit."
)
def check(database: Database, site: Site, pairs: tuple[str, ...], seconds: int) -> None:
    """Print how many pages each step of a site's agent reaches, and which step fails."""
    values = sample_values(site) | _parse_parameters(site, pairs)
    names = ["open the site's address", *map(describe_step, _agent_of(site).steps)]
    *reaches, kept = check_steps(database, site, values, seconds)
    for name, reach in zip([*names, "keep these pages"], [*reaches, kept], strict=True):
        print_row(name, reach.summary)
        for warning in reach.warnings:
            warn(warning)
        if reach.error:
            raise GathererError(reach.error)


def _agent_of(site: Site) -> Agent:
    if site.settings.agent is None:
        advice = "Add steps in its settings, under “Steps to reach pages”."
        raise GathererError(f"{site.name} has no agent. {advice}")
    return site.settings.agent


def _parse_parameters(site: Site, pairs: tuple[str, ...]) -> dict[str, str]:
    names, given = {name.casefold(): name for name in site.parameters}, {}
    for name, equals, value in (pair.partition("=") for pair in pairs):
        if not equals or name.casefold() not in names:
            has = ", ".join(f"{each}=VALUE" for each in site.parameters) or "no parameters"
            raise click.UsageError(f"{name} cannot be used: {site.name} takes {has}.")
        given[names[name.casefold()]] = value
    return given
