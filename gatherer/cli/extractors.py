"""`extractor`. The database is imported late, since `learn` and `run` do not need it."""

import json
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import get_args

import click

from dtd.reading.archives import unpack
from gatherer.cli.options import FILE, encoding_option, format_option, version_option
from gatherer.cli.terminal import errors_in, open_documents, print_row, warn
from gatherer.errors import GathererError
from mapper.convert.html_format import XML_AND_HTML_FILES
from mapper.extractors.errors import ExtractorError
from mapper.extractors.learning.examples import read_examples
from mapper.extractors.learning.learner import PageKind, learn, unmet_examples
from mapper.extractors.learning.occurrences import ValueFinder
from mapper.extractors.model import Record, dump_extractor, load_extractor, parse_user_json
from mapper.extractors.runner import extract
from mapper.html.javascript_shells import is_shell, shell_error
from mapper.html.page import Page, read_page
from mapper.html.text_tree import TextTree
from mapper.output.csv_writer import csv_records
from mapper.output.json_writer import json_line

_url_option = click.option("--url", metavar="URL", help="The page's address, for its links.")


@click.group()
def extractor() -> None:
    """Learn extractors from examples, run them, and save them."""


@extractor.command("learn")
@click.argument("page")
@click.option("--examples", "file", type=FILE, required=True, help="A JSON list of records.")
@click.option("-o", "--output", type=FILE, help="Write the extractor to FILE.")
@click.option(
    "--kind",
    type=click.Choice(get_args(PageKind)),
    default="auto",
    help="Whether PAGE is a list of records or one record. Default: tell from the page.",
)
@_url_option
@encoding_option
def learn_extractor(
    page: str,
    file: Path,
    output: Path | None,
    kind: PageKind,
    url: str | None,
    encoding: str | None,
) -> None:
    """Learn an extractor from one or two records of PAGE.

    The examples look like [{"title": "Kettle", "price": "24.90"}].
    """

    @cache
    def page_named(name: str | None) -> ValueFinder:
        path = page if name is None else str(file.parent / name)
        if name is not None and Path(path).resolve() == Path(page).resolve():
            return page_named(None)
        return ValueFinder(TextTree(_one_page(path, url, encoding)))

    with errors_in(file, ExtractorError):
        examples = read_examples(parse_user_json(file.read_bytes(), "the examples"), page_named)
        learned = learn(examples, kind)
    for miss in unmet_examples(learned, examples):
        warn(miss)
    if output:
        output.write_text(dump_extractor(learned), encoding="utf-8")
    else:
        sys.stdout.write(dump_extractor(learned))


@extractor.command("examples")
@click.argument("page")
@_url_option
@encoding_option
def print_examples(page: str, url: str | None, encoding: str | None) -> None:
    """Print examples from the products or the table that PAGE has, to edit and learn from."""
    from mapper.first_examples import found_examples
    from mapper.shops.page_products import page_products

    read = _one_page(page, url, encoding)
    found = found_examples(read, ValueFinder(TextTree(read)), page_products(read))
    if found is None:
        raise GathererError(f"{page} has no product or table to take examples from.")
    print(json.dumps(found.examples, ensure_ascii=False, indent=2))


@extractor.command("run")
@click.argument("model", type=FILE)
@click.argument("pages", metavar="PAGE...", nargs=-1, required=True)
@format_option(["jsonl", "csv"], "jsonl")
@_url_option
@encoding_option
def run_extractor(
    model: Path, pages: tuple[str, ...], output_format: str, url: str | None, encoding: str | None
) -> None:
    """Print the records that the extractor in MODEL finds.

    PAGE is a file, a folder or - for standard input, plain or compressed.
    """
    with errors_in(model, ExtractorError):
        loaded = load_extractor(model.read_bytes())

    def records() -> Iterator[Record]:
        for page in _read_pages(pages, url, encoding):
            found = extract(loaded, page)
            if not found:
                warn(shell_error(page) if is_shell(page) else f"{page.name}: it has no record.")
            yield from found

    is_csv, found = output_format == "csv", records()
    sys.stdout.writelines(csv_records(loaded.names, found) if is_csv else map(json_line, found))


@extractor.command("import")
@click.argument("name")
@click.argument("file", type=FILE)
@click.option("--examples", type=FILE, help="Keep these examples with it.")
def import_extractor(name: str, file: Path, examples: Path | None) -> None:
    """Save FILE as the next version of NAME, and re-map the sites that use it."""
    from gatherer.admin import extractors
    from gatherer.cli import dependents, session

    with errors_in(file, ExtractorError):
        loaded = load_extractor(file.read_bytes())
    kept = None
    if examples:
        with errors_in(examples, ExtractorError):
            parsed = parse_user_json(examples.read_bytes(), "the examples")
        kept = json.dumps(parsed, ensure_ascii=False)
    database = session.database()
    dependents.warn_of_extractor(database, name, loaded.names)
    if jobs := extractors.save(database, name, loaded, kept):
        session.run_and_report(database, jobs)


@extractor.command("export")
@click.argument("name")
@version_option
@click.option("--examples", is_flag=True, help="Print its examples instead.")
def export_extractor(name: str, version: int | None, examples: bool) -> None:
    """Print a saved extractor."""
    from gatherer.cli import session
    from gatherer.store.extractors import extractor_named

    saved = extractor_named(session.database(), name, version)
    if examples and saved.examples is None:
        raise GathererError(f"Version {saved.version} of {name} was saved without examples.")
    sys.stdout.write(f"{saved.examples}\n" if examples else saved.text)


@extractor.command("list")
def list_extractors() -> None:
    """List the saved extractors: name, version, fields and the sites that use each."""
    from gatherer.admin.extractors import sites_using
    from gatherer.cli import session
    from gatherer.store.extractors import all_extractors

    database = session.database()
    for saved in all_extractors(database):
        users = ", ".join(site.name for site in sites_using(database, saved.name))
        print_row(saved.name, saved.version, ", ".join(saved.extractor.names), users)


@extractor.command("remove")
@click.argument("name")
def remove_extractor(name: str) -> None:
    """Remove a saved extractor that no site uses."""
    from gatherer.admin import extractors
    from gatherer.cli import dependents, session

    database = session.database()
    dependents.warn_of_extractor(database, name)
    extractors.remove(database, name)


def _one_page(path: str, url: str | None, encoding: str | None) -> Page:
    first, *others = _read_pages((path,), url, encoding)
    if others:
        raise GathererError(f"{path} holds several pages; name one.")
    if is_shell(first):
        raise shell_error(first)
    return first


def _read_pages(paths: tuple[str, ...], url: str | None, encoding: str | None) -> Iterator[Page]:
    with open_documents(paths, encoding, XML_AND_HTML_FILES) as documents:
        for packed in documents:
            yield from (read_page(document, url) for document in unpack(packed, XML_AND_HTML_FILES))
