"""`inbox` and `bulk`."""

import click

from dtd.wording import plural
from gatherer.admin.bulk import BulkAction, apply_to_sites, find_sites
from gatherer.admin.dependents import dependent_views, describe_dependents
from gatherer.admin.inbox import inbox_items
from gatherer.admin.site_search import SiteFilter, SiteState
from gatherer.cli import session
from gatherer.cli.terminal import print_row, printable
from gatherer.errors import NotFoundError


@click.command()
def inbox() -> None:
    """List what needs an admin, the most urgent first: kind, subject, cause, headline, detail."""
    items = inbox_items(session.database())
    for item in items:
        detail = " ".join([item.detail, *(question.text for question in item.questions)]).strip()
        cause = item.cause and item.cause.key
        print_row(
            item.kind,
            printable(item.subject) or None,
            cause,
            item.headline,
            printable(detail) or None,
        )
    if not items:
        click.echo("Nothing needs you right now.", err=True)


@click.command()
@click.argument("action", type=click.Choice([action.value for action in BulkAction]))
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "--match", "text", metavar="WORDS", help="Sites with these in their name, address or tags."
)
@click.option("--state", type=click.Choice([s.value for s in SiteState]), help="Sites in a state.")
@click.option("--tag", metavar="TAG", help="Sites with a tag.")
@click.option("--cause", metavar="KEY", help="Sites that fail for a cause, as `inbox` prints it.")
@click.option("--all", "takes_all", is_flag=True, help="Every site.")
@click.option("--value", help="The tag, or the schedule; an empty one means on demand.")
@click.option("--yes", is_flag=True, help="Remove without asking.")
def bulk(
    action: str,
    names: tuple[str, ...],
    takes_all: bool,
    value: str | None,
    yes: bool,
    **parts: str | None,
) -> None:
    """Act on the named sites, or on all that match, and wait."""
    wanted = SiteFilter(**{name: part.strip() for name, part in parts.items() if part})
    if bool(names) + bool(wanted) + takes_all != 1:
        raise click.UsageError("Give names, or --match, --state, --tag and --cause, or --all.")
    database = session.database()
    found, missing = find_sites(database, names or wanted.names_in(database))
    if missing:
        raise NotFoundError(f"There is no site named {missing[0]}.")
    chosen = [site.name for site in found]
    if action == BulkAction.REMOVE and found and not yes:
        views = describe_dependents(dependent_views(database, sites=found))
        question = f"Remove {plural(len(found), 'site')}: {', '.join(chosen)}? {views}"
        click.confirm(question.strip(), abort=True, err=True)
    result = apply_to_sites(database, BulkAction(action), chosen, value)
    click.echo(result)
    session.run_and_report(database, result.jobs)
