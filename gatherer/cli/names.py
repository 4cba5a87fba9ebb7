"""`alias`: the shared brands and categories."""

from collections.abc import Iterable

import click

from dtd.wording import plural
from gatherer.admin import names
from gatherer.catalog.names.alias_storage import all_aliases
from gatherer.catalog.names.aliases import FIELDS, WILDCARDS, Alias
from gatherer.catalog.names.suggestions import KINDS, Suggestion
from gatherer.cli import session
from gatherer.cli.options import encoding_option
from gatherer.cli.terminal import open_documents, print_row, warn
from gatherer.store.database import Database

_field_option = click.option("--field", type=click.Choice(FIELDS), help="Only names of this field.")
_kind_option = click.option(
    "--kind",
    "kinds",
    type=click.Choice(KINDS),
    multiple=True,
    help="Only suggestions of this kind. May be repeated.",
)


@click.group()
def alias() -> None:
    """Map the shops' brands and categories onto one shared list."""


@alias.command("set")
@click.argument("field", type=click.Choice(FIELDS))
@click.argument("shops_name", metavar="SHOP-NAME")
@click.argument("shared_name", metavar="SHARED-NAME")
@click.option("--site", metavar="NAME", help="Only for this site's products.")
@click.option("--pattern", is_flag=True, help="In SHOP-NAME, * is any text and ? one character.")
def change_alias(
    field: str, shops_name: str, shared_name: str, site: str | None, pattern: bool
) -> None:
    """Give a brand or category its shared name. An empty one takes the alias away."""
    database = session.database()
    done = names.set_alias(database, field, shops_name, shared_name, site, is_pattern=pattern)
    if not pattern and not done.renamed and WILDCARDS.search(shops_name):
        warn(f"{shops_name} is taken as it is written. For wildcards, add --pattern.")
    _apply(database, done)


@alias.command("list")
def list_aliases() -> None:
    """List the aliases. A pattern, or an alias for one site, says so in a fourth column."""
    with session.database().reading() as connection:
        for entry in all_aliases(connection):
            print_row(entry.field, entry.source, entry.target, *_scope(entry))


@alias.command()
@_field_option
@_kind_option
def suggest(field: str | None, kinds: tuple[str, ...]) -> None:
    """List suggestions: id, field, name, shared name, site, products, kind and reason."""
    for each in _suggestions(session.database(), field, kinds):
        print_row(each.id, *each.alias[:4], each.products, each.kind, each.reason)


@alias.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="All that `alias suggest` lists.")
@_field_option
@_kind_option
def accept(
    ids: tuple[str, ...], everything: bool, field: str | None, kinds: tuple[str, ...]
) -> None:
    """Make aliases of some suggestions, and apply them together."""
    if bool(ids) == everything:
        raise click.UsageError("Give either the ids of some suggestions, or --all.")
    database = session.database()
    offered = _suggestions(database, field, kinds)
    chosen = offered if everything else names.pick_suggestions(offered, ids)
    _apply(database, names.accept_suggestions(database, chosen))


@alias.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
def dismiss(ids: tuple[str, ...]) -> None:
    """Never make these suggestions again."""
    database = session.database()
    chosen = names.pick_suggestions(_suggestions(database), ids)
    names.dismiss_suggestions(database, chosen)
    click.echo(f"Dismissed {plural(len(chosen), 'suggestion')}.")


@alias.command("export")
@_field_option
@click.option("--unmapped", is_flag=True, help="Add the names that have no alias, to fill in.")
def export_aliases(field: str | None, unmapped: bool) -> None:
    """Print the aliases as CSV."""
    fields = [field] if field else FIELDS
    lines = names.export_aliases(session.database(), fields, with_unmapped=unmapped)
    click.echo("".join(lines).encode(), nl=False)


@alias.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@click.option("--replace", is_flag=True, help="Remove the aliases that the file does not have.")
@click.option("--dry-run", is_flag=True, help="List what would change, and change nothing.")
@encoding_option
def import_aliases(file: str, replace: bool, dry_run: bool, encoding: str | None) -> None:
    """Read aliases from delimited text or a spreadsheet. One bad row refuses the file."""
    database = session.database()
    with open_documents([file], encoding) as (document,):
        given = names.read_alias_file(database, document)
    done = names.change_aliases(database, given, replace_all=replace, dry_run=dry_run)
    if not dry_run:
        _apply(database, done)
        return
    for entry, before in done.changes:
        kind = names.change_kind(entry, before)
        print_row(kind, entry.field, entry.source, entry.target or before, *_scope(entry))
    click.echo(f"{done} This was a dry run, so nothing was saved.", err=True)


def _suggestions(
    database: Database, field: str | None = None, kinds: Iterable[str] = ()
) -> list[Suggestion]:
    lists = [names.NameList(database, each) for each in ([field] if field else FIELDS)]
    return [found for each in lists for found in each.suggestions if found.kind in (kinds or KINDS)]


def _scope(entry: Alias) -> list[str]:
    notes = ["pattern"] * entry.is_pattern + [f"only for {entry.site}"] * bool(entry.site)
    return [", ".join(notes)] if notes else []


def _apply(database: Database, done: names.AliasChanges) -> None:
    click.echo(done, err=True)
    session.run_and_report(database, done.jobs)
