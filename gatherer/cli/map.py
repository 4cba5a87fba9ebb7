"""`map`, which needs no database."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import click

from dtd.reading.documents import Document
from dtd.wording import short_list
from gatherer.cli.options import FILE, answer_option, encoding_option, format_option, paths_argument
from gatherer.cli.output_files import (
    OutputFile,
    check_output,
    folder_option,
    write_output,
)
from gatherer.cli.terminal import errors_in, open_documents, progress_line, warn
from gatherer.config.product_defaults import parse_defaults
from gatherer.errors import GathererError
from mapper.convert.feed_files import FEED_AND_HTML_FILES
from mapper.convert.products import PageReader, ProductInputs, current_products, learn_feed
from mapper.html.page import Page
from mapper.matching.matcher import suggest_mapping
from mapper.products.export import FORMATS
from mapper.products.feed import Feed
from mapper.products.mapping import Mapping, MappingError
from mapper.products.mapping_file import dump_mapping, load_mapping
from mapper.products.price_questions import check_answered_columns, check_answers


def read_mapping(path: Path) -> Mapping:
    with errors_in(path, MappingError):
        return load_mapping(path.read_bytes())


def _extractor_reader(path: Path) -> PageReader:
    from mapper.extractors.errors import ExtractorError
    from mapper.extractors.model import load_extractor
    from mapper.extractors.runner import extracted_document

    with errors_in(path, ExtractorError):
        extractor = load_extractor(path.read_bytes())

    def read(pages: Iterator[Page]) -> Iterator[Document]:
        return filter(None, (extracted_document(extractor, page, page.name) for page in pages))

    return read


def _warn_of_unused(names: list[str]) -> None:
    if names:
        warn(f"{short_list(names, 1)}: an HTML page with no product, or only those of other pages.")


@click.command("map")
@paths_argument
@format_option(FORMATS, "xml")
@folder_option
@click.option("--mapping", "mapping_file", type=FILE, help="Use this mapping, not a suggested one.")
@click.option("--save-mapping", type=FILE, help="Write the mapping, with its reasons, to FILE.")
@click.option(
    "--extractor", type=FILE, help="Read HTML pages with this extractor, not automatically."
)
@click.option("--currency", metavar="CODE", help="For prices that name no currency.")
@click.option("--base-url", metavar="URL", help="Resolve relative links against this.")
@click.option(
    "--link-template", metavar="URL", help="For products with no link: https://shop.example/p/{id}."
)
@answer_option
@click.option(
    "--no-profiles", is_flag=True, help="Use the general matcher even on a known standard."
)
@click.option("-v", "--verbose", is_flag=True, help="Also warn of minor faults, such as bad GTINs.")
@encoding_option
def map_documents(
    *,
    paths: tuple[str, ...],
    output_format: str,
    folder: Path | None,
    mapping_file: Path | None,
    save_mapping: Path | None,
    extractor: Path | None,
    answers: dict[str, str],
    no_profiles: bool,
    verbose: bool,
    encoding: str | None,
    **settings: str | None,
) -> None:
    """Print the products in feeds (XML, CSV, spreadsheets, JSON) and HTML pages.

    PATH is a file, a folder or - for standard input, plain or compressed. The xml format is
    valid against product.dtd.
    """
    check_output(output_format, folder)
    with _as_bad_answer():
        check_answers(answers)
    defaults = replace(parse_defaults(**settings), answers=tuple(answers.items()))
    mapping = read_mapping(mapping_file) if mapping_file else None
    reader = _extractor_reader(extractor) if extractor else None
    with open_documents(paths, encoding, FEED_AND_HTML_FILES) as documents:
        inputs = ProductInputs(documents, reader)
        _warn_of_unused(inputs.unused)
        with progress_line("Reading", sum(document.size for document in documents)) as progress:
            tree, repairs = learn_feed(inputs(), progress)
        for repair in repairs:
            warn(repair)
        mapping = mapping or suggest_mapping(tree, inputs(), profiles=not no_profiles)
        with _as_bad_answer():
            check_answered_columns(answers, mapping.parts)
        if extractor and not mapping.parts:
            warn("the records do not look like products. Name their fields title, price and so on.")
        if save_mapping:
            save_mapping.write_text(dump_mapping(mapping), encoding="utf-8")
        feed = Feed(inputs, mapping, defaults)
        products = current_products(feed, datetime.now(UTC))
        try:
            chunks = FORMATS[output_format](((each, {}) for each in products), ())
            write_output(OutputFile("products", chunks), output_format, folder)
        except MappingError as error:
            raise GathererError(f"{error}.") from error
    for notice in feed.notices.all():
        if notice.serious or verbose:
            warn(notice)
    for question in feed.questions:
        warn(question.describe("--answer"))


@contextmanager
def _as_bad_answer() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise click.BadParameter(f"{error}.", param_hint="--answer") from error
