"""`map`, which needs no database."""

import sys
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import click

from gatherer.cli.options import FILE, defaults_options, paths_argument
from gatherer.cli.terminal import opened, progress_line, warn
from gatherer.defaults import checked_defaults
from gatherer.errors import GathererError
from mapper.products.documents import current_products, learn_feed, unpacked
from mapper.products.feed import Feed
from mapper.products.formats import FORMATS
from mapper.products.mapping import Mapping, MappingError
from mapper.products.mapping_file import dump_mapping, load_mapping
from mapper.products.matching.suggesting import suggest_mapping


def read_mapping(path: Path) -> Mapping:
    """A mapping from its file."""
    try:
        return load_mapping(path.read_bytes())
    except MappingError as error:
        raise GathererError(f"{path}: {error}.") from error


@click.command("map")
@paths_argument
@click.option(
    "--format", "form", type=click.Choice(list(FORMATS)), default="xml", show_default=True
)
@click.option("--mapping", "mapping_file", type=FILE, help="Use this mapping, not a suggested one.")
@click.option("--save-mapping", type=FILE, help="Write the mapping, with its reasons, to FILE.")
@defaults_options
@click.option(
    "--no-profiles", is_flag=True, help="Use the general matcher even on a known standard."
)
@click.option("-v", "--verbose", is_flag=True, help="Also warn of minor faults, such as bad GTINs.")
def map_documents(
    *,
    paths: tuple[str, ...],
    form: str,
    mapping_file: Path | None,
    save_mapping: Path | None,
    no_profiles: bool,
    verbose: bool,
    **settings: str | None,
) -> None:
    """Print the products in XML documents.

    PATH is a file, a folder or - for standard input, plain or compressed. The xml format is
    valid against product.dtd.
    """
    defaults = checked_defaults(**settings)
    mapping = read_mapping(mapping_file) if mapping_file else None
    with opened(paths) as documents:
        with progress_line("Reading", sum(document.size for document in documents)) as progress:
            tree, repairs = learn_feed(documents, progress)
        for repair in repairs:
            warn(repair)
        mapping = mapping or suggest_mapping(tree, unpacked(documents), profiles=not no_profiles)
        for part in mapping.parts:
            if part.doubt and not mapping_file:
                warn(f"{part.record}: {part.doubt}. Settle it with --save-mapping and --mapping.")
        if save_mapping:
            save_mapping.write_text(dump_mapping(mapping), encoding="utf-8")
        feed = Feed(partial(unpacked, documents), mapping, defaults)
        products = current_products(feed, datetime.now(UTC))
        try:
            sys.stdout.writelines(FORMATS[form](((product, {}) for product in products), ()))
        except MappingError as error:
            raise GathererError(f"{error}.") from error
    for notice in feed.notices.all():
        if notice.serious or verbose:
            warn(notice)
