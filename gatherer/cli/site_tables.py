"""`table`: the SQL tables that are stored from sites' documents."""

from datetime import datetime
from pathlib import Path

import click

from gatherer.admin.sites import set_tables_kept
from gatherer.cli import session
from gatherer.cli.options import format_option, time_option
from gatherer.cli.output_files import (
    OutputFile,
    check_output,
    folder_option,
    write_files,
    write_output,
)
from gatherer.cli.terminal import print_row, printable
from gatherer.store.sites import all_sites, site_named
from gatherer.tables import reader
from gatherer.tables.export import FORMATS, export_rows, file_stem

_as_of = time_option("--as-of", "As it was then")
_site = click.argument("site_name", metavar="SITE")
_tables = click.argument("names", metavar="TABLE...", nargs=-1, required=True)


@click.group()
def table() -> None:
    """List, export and choose stored tables. A TABLE is its SQL name, or its own."""


@table.command("list")
@click.argument("site_name", metavar="[SITE]", required=False)
@_as_of
def list_tables(site_name: str | None, as_of: datetime | None) -> None:
    """Print each table's site, SQL name, state, number of rows and own name."""
    database = session.database()
    named = [site_named(database, site_name, even_removed=bool(as_of))] if site_name else []
    for site in named or all_sites(database):
        for each in reader.list_tables(database, site, as_of):
            print_row(site.name, each.sql_name, each.state, each.rows, printable(each.shape.name))


@table.command()
@_site
@click.argument("names", metavar="[TABLE]...", nargs=-1)
@_as_of
@click.option("--history", is_flag=True, help="Every version of every row.")
@format_option(FORMATS, "csv")
@folder_option
def export(
    site_name: str,
    names: tuple[str, ...],
    as_of: datetime | None,
    history: bool,
    output_format: str,
    folder: Path | None,
) -> None:
    """Print a table's rows. With --folder, write several tables, or by default all."""
    if len(names) != 1 and not folder:
        raise click.UsageError("Give one TABLE, or --folder for several.")
    check_output(output_format, folder)
    database = session.database()
    site = site_named(database, site_name, even_removed=bool(as_of) or history)
    stored = reader.list_tables(database, site, as_of)  # One snapshot, so that the keys match.
    named = {reader.find_table(stored, site, name, as_of).id for name in names}
    files = (
        OutputFile(
            file_stem(each, past=history), export_rows(database, each, output_format, past=history)
        )
        for each in stored
        if (each.id in named if names else history or each.state == "kept")
    )
    if not folder:
        write_output(next(files), output_format, None)
        return
    for path in write_files(folder, files, output_format, whole_set=not (names or history)):
        click.echo(path)


@table.command()
@_site
@_tables
def keep(site_name: str, names: tuple[str, ...]) -> None:
    """Store dropped tables again, starting with the documents that the site has now."""
    _set_kept(site_name, names, kept=True)


@table.command()
@_site
@_tables
def drop(site_name: str, names: tuple[str, ...]) -> None:
    """Stop storing tables. Their history stays."""
    _set_kept(site_name, names, kept=False)


def _set_kept(site_name: str, names: tuple[str, ...], *, kept: bool) -> None:
    database = session.database()
    site = site_named(database, site_name)
    tables = [reader.table_named(database, site, name) for name in names]
    session.run_and_report(database, [(site, set_tables_kept(database, site, tables, kept=kept))])
