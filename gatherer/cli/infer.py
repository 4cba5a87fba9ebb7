"""`infer` and `validate`, which need no database."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from dtd.inference.parallel import learn_all
from dtd.inference.structure import StructureTree
from dtd.writers.formats import SchemaFormat, WriteOptions, choose_format
from gatherer.cli import options
from gatherer.cli.output_files import replace_files
from gatherer.cli.terminal import open_documents, progress_line, warn
from gatherer.errors import GathererError
from mapper.convert.conversion import to_xml
from mapper.convert.feed_files import DATA_FILES


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1)
@options.schema_format_option
@options.output_option
@options.comments_option
@options.samples_option
@click.option(
    "--state", type=options.FILE, help="Go on from the tree saved in FILE, and save it again."
)
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Learn in N processes. Default: one per core, from 8 MiB or 512 files on.",
)
@click.option("--skip-bad", is_flag=True, help="List broken documents and go on without them.")
@options.encoding_option
def infer(
    *,
    paths: tuple[str, ...],
    output_format: str | None,
    output: Path | None,
    comments: bool,
    samples: bool,
    state: Path | None,
    jobs: int | None,
    skip_bad: bool,
    encoding: str | None,
) -> None:
    """Infer a schema or a data dictionary from XML, CSV, spreadsheets or JSON.

    PATH is a file, a folder or - for standard input, plain or compressed.
    """
    saved = state is not None and state.exists()
    if not paths and not saved:
        raise click.UsageError("Give a PATH, or --state with a saved tree.")
    tree = StructureTree.load(state) if state and saved else StructureTree()
    schema_format = format_to_write(output_format, output, samples)
    dtd_only = schema_format.needs == "structure" and not (state or comments)
    with (
        open_documents(paths, encoding) as documents,
        progress_line("Learning", sum(document.size for document in documents)) as progress,
    ):
        learned = learn_all(
            documents,
            jobs=jobs,
            skip_bad=skip_bad,
            dtd_only=dtd_only,
            profile=schema_format.needs == "statistics" or state is not None,
            progress=progress,
            to_xml=partial(to_xml, wanted=DATA_FILES),
        )
    for repair in learned.repairs:
        warn(repair)
    for error in learned.errors:
        warn(f"skipped {error}")
    tree.merge(learned.tree)
    if not tree.originals:
        raise GathererError("no document could be read, so there is no schema.")
    # A file's name can be as private as its values.
    is_named = samples and len(paths) == 1 and paths[0] != "-" and not saved
    title = click.format_filename(paths[0].rstrip("/."), shorten=True) if is_named else ""
    write_schema(tree, schema_format, output, WriteOptions(None, comments, warn, title, samples))
    if state and paths:
        tree.save(state)


def format_to_write(name: str | None, output: Path | None, samples: bool) -> SchemaFormat:
    chosen = choose_format(name, output)
    if not samples and chosen.name != "html":
        raise click.UsageError("--no-samples is for a data dictionary; add --format html.")
    return chosen


def write_schema(
    tree: StructureTree,
    schema_format: SchemaFormat,
    output: Path | None,
    how: WriteOptions,
    hide_keys: Callable[[str], str] = str,
) -> None:
    if output is None or str(output) == "-":
        sys.stdout.writelines(schema_format.files(tree, how).values())
        return
    files = schema_format.files(tree, replace(how, file_name=output.name))
    replace_files({output.with_name(name): hide_keys(text) for name, text in files.items()})


@click.command()
@options.paths_argument
@click.option("--schema", type=options.FILE, required=True, help="The schema to check against.")
@options.encoding_option
def validate(paths: tuple[str, ...], schema: Path, encoding: str | None) -> None:
    """Check documents against a DTD, an XSD (1.0 or 1.1) or RELAX NG.

    Prints each violation with its line, and exits 1 if there is any.
    """
    from dtd.validation.validator import Validator

    validator = Validator(schema)
    invalid = set()
    with open_documents(paths, encoding) as documents:
        for document in documents:
            for violation in validator.check(document, lambda each: to_xml([each], DATA_FILES)):
                invalid.add(violation.source)
                click.echo(violation)
    if invalid:
        count = "1 document is" if len(invalid) == 1 else f"{len(invalid):,} documents are"
        raise GathererError(f"{count} not valid against {schema}.")
