"""`export` and `group`."""

from datetime import datetime
from pathlib import Path

import click

from gatherer.admin.catalog import answer_doubt, join_groups, split_group
from gatherer.catalog import offers
from gatherer.catalog.groups.review import doubtful_pairs
from gatherer.catalog.queries import Area
from gatherer.cli import session
from gatherer.cli.options import format_option, time_option
from gatherer.cli.output_files import (
    OutputFile,
    check_output,
    folder_option,
    write_output,
)
from gatherer.cli.terminal import print_row, printable
from gatherer.store.sites import site_named
from mapper.products.export import FORMATS

_KEY = click.IntRange(min=1)


@click.command()
@click.option("--site", "name", metavar="NAME", help="Only this site's products.")
@click.option(
    "--seller", "sellers", metavar="NAME", multiple=True, help="Only this seller's offers."
)
@click.option("--serves", metavar="PLACE", help="Only those of the sites that serve this place.")
@time_option("--as-of", "The catalogue as it was then")
@format_option(FORMATS, "jsonl")
@folder_option
def export(
    name: str | None,
    sellers: tuple[str, ...],
    serves: str | None,
    as_of: datetime | None,
    output_format: str,
    folder: Path | None,
) -> None:
    """Print the stored products."""
    check_output(output_format, folder)
    database = session.database()
    site = site_named(database, name, even_removed=bool(as_of)) if name else None
    areas: tuple[Area, ...] = ()
    if serves:
        from gatherer.geo.areas import parse_areas  # Loads the gazetteer's modules.

        areas = parse_areas(database, {"serves": serves})
    chunks = offers.export(database, output_format, site, as_of, areas, sellers)
    write_output(OutputFile(site.name if site else "products", chunks), output_format, folder)


@click.group()
def group() -> None:
    """Correct which products count as the same. A KEY is the `key` that export prints."""


@group.command()
@click.argument("key", type=_KEY)
def split(key: int) -> None:
    """Take a product out of its group, for good."""
    database = session.database()
    session.run_jobs(database, [split_group(database, key)])


@group.command()
@click.argument("key", type=_KEY)
@click.argument("other", metavar="OTHER-KEY", type=_KEY)
def join(key: int, other: int) -> None:
    """Put two products in one group, for good."""
    database = session.database()
    session.run_jobs(database, [join_groups(database, key, other)])


@group.command()
@click.option(
    "--limit", type=click.IntRange(1, 10_000), default=50, show_default=True, help="Pairs to list."
)
def review(limit: int) -> None:
    """List the pairs that were nearly grouped, the likeliest first.

    A line has the two keys, each product's site and title, and the reason for the doubt.
    """
    for pair in doubtful_pairs(session.database(), limit):
        both = pair.product, pair.other
        named = (text for each in both for text in (each.site, each.product.title or ""))
        print_row(*(each.key for each in both), *map(printable, (*named, pair.reason)))


@group.command()
@click.argument("key", type=_KEY)
@click.argument("other", metavar="OTHER-KEY", type=_KEY)
@click.argument("same", metavar="yes|no", type=click.Choice(["yes", "no"]))
def answer(key: int, other: int, same: str) -> None:
    """Say whether a pair that `review` lists is the same product, for good."""
    database = session.database()
    session.run_jobs(database, [answer_doubt(database, key, other, same=same == "yes")])
