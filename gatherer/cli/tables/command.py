"""The command `tables`, and its options."""

import os
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import click

from dtd.reading.documents import Document
from gatherer.cli.options import answer_option, encoding_option, format_option, paths_argument
from gatherer.cli.output_files import write_files
from gatherer.cli.tables import output
from gatherer.cli.tables.questions import QuestionPrinter
from gatherer.cli.tables.selection import TableFilter
from gatherer.cli.tables.versions import dated_versions
from gatherer.cli.terminal import open_documents, printable, warn
from mapper.convert.feed_files import DATA_AND_HTML_FILES
from mapper.convert.tables import document_tables
from mapper.output.extras import require_pyarrow
from mapper.tables.columns.conventions import MARK_WORDS, ORDER_WORDS
from mapper.tables.model import Tables, combine_tables, type_warnings, with_unique_names
from mapper.tables.type_inference import TypeOptions
from mapper.values.locales import is_known_language


def _check_language(context: click.Context, option: click.Parameter, tag: str | None) -> str | None:
    if tag is not None and not is_known_language(tag):
        raise click.BadParameter(f"{tag!r} is not a language tag, such as de or pt-BR.")
    return tag


@click.command()
@paths_argument
@format_option(["json", "csv", "sql", "parquet"], "json")
@click.option("--all", "blocks", is_flag=True, help="Also a page's lists, definitions and text.")
@click.option(
    "--table", "chosen", multiple=True, metavar="NAME", help="Only this; may be repeated."
)
@click.option("--list", "listing", is_flag=True, help="Print each table's name and size instead.")
@click.option(
    "--language", metavar="TAG", callback=_check_language, help="Of the pages, such as pt-BR."
)
@click.option("--dates", type=click.Choice(list(ORDER_WORDS)), help="What is meant by 01/02/2024.")
@click.option("--decimal", type=click.Choice(list(MARK_WORDS)), help="The decimal mark in 1.234.")
@answer_option
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="For csv and parquet: write a file for each table there.",
)
@click.option(
    "--dialect",
    type=click.Choice(["sqlite", "postgresql", "oracle"]),
    help="For sql. Default: sqlite.",
)
@click.option("--versions", is_flag=True, help="For sql: the files are dated versions of one page.")
@click.option("-v", "--verbose", is_flag=True, help="Say why a page's other tables are left out.")
@encoding_option
def tables(
    *,
    paths: tuple[str, ...],
    output_format: str,
    blocks: bool,
    chosen: tuple[str, ...],
    listing: bool,
    language: str | None,
    dates: str | None,
    decimal: str | None,
    answers: dict[str, str],
    folder: Path | None,
    dialect: str | None,
    versions: bool,
    verbose: bool,
    encoding: str | None,
) -> None:
    """Print the tables in HTML, XML, CSV, spreadsheets and JSON, with typed columns.

    PATH is a file, a folder or - for standard input, plain or compressed. A page gives its tables
    of data, or its lists and text if it has no table. A version is dated by its file's name, as
    in quotes-2024-03-18.html, or else by when the file was changed.
    """
    if output_format != "sql" and (versions or dialect):
        raise click.UsageError("--versions and --dialect need --format sql.")
    if output_format not in ("csv", "parquet") and folder:
        raise click.UsageError("--folder needs --format csv or parquet.")
    if output_format == "parquet" and not listing:
        if not folder:
            raise click.UsageError("--format parquet needs --folder, for a file for each table.")
        # Arrow's own allocator keeps about 50 MB of what it has freed, and is no faster here.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        require_pyarrow()
    options = TypeOptions(
        language, MARK_WORDS.get(decimal or ""), ORDER_WORDS.get(dates or ""), answers, versions
    )
    printer = QuestionPrinter(answers)
    selection = TableFilter(chosen, keep_keys=output_format != "sql")

    def read(documents: list[Document]) -> Iterator[Tables]:
        # A table that is asked for by name may be any block.
        found = document_tables(documents, blocks=blocks or bool(chosen), options=options)
        for each in with_unique_names(found):
            printer.check(each)
            shown = _print_warnings(selection.apply(each), verbose)
            if listing or output_format != "sql":  # A script's versions may settle one another.
                printer.ask(shown.questions)
            yield shown

    with open_documents(paths, encoding, DATA_AND_HTML_FILES) as documents:
        if versions and not listing:
            dated = [(t, combine_tables(read([each]))) for t, each in dated_versions(documents)]
            selection.check()
            lines = _sql([*dated], dialect, printer)
        else:
            found = selection.checked(read(documents))
            if listing:
                lines = output.listing_lines(found)
            elif output_format == "sql":
                lines = _sql([(None, combine_tables(found))], dialect, printer)
            elif output_format == "json":
                lines = output.json_lines(found)
            elif folder:
                files = output.csv_files if output_format == "csv" else output.parquet_files
                paths_written = write_files(
                    folder, files(found), output_format, whole_set=not chosen
                )
                lines = (f"{path}\n" for path in paths_written)
            else:
                lines = output.csv_stream(found)
        sys.stdout.writelines(lines)
    printer.report_unused()


def _print_warnings(found: Tables, verbose: bool) -> Tables:
    for reason in found.left_out if verbose else ():
        click.echo(reason, err=True)
    for warning in found.warnings:
        warn(warning)
    for table in found.tables:
        for warning in type_warnings(table):
            warn(printable(warning))
    return found


def _sql(
    versions: list[tuple[datetime | None, Tables]], dialect: str | None, printer: QuestionPrinter
) -> Iterator[str]:
    from gatherer.tables.sql_script import sql_script

    return sql_script(versions, dialect or "sqlite", printer.ask)
