"""`schema` and `mapping`: a site's inferred schema and its saved mappings."""

import sys
from pathlib import Path

import click

from dtd.writers.formats import WriteOptions
from gatherer.admin.mappings import save_mapping
from gatherer.admin.schemas import tree_to_write
from gatherer.cli import options, session
from gatherer.cli.infer import format_to_write, write_schema
from gatherer.cli.map import read_mapping
from gatherer.cli.terminal import print_row, warn
from gatherer.errors import GathererError
from gatherer.store import schemas
from gatherer.store.database import Database
from gatherer.store.mappings import mapping_versions, site_mapping
from gatherer.store.sites import Site, key_filter_of
from mapper.products.product_xml import product_dtd


@click.group()
def mapping() -> None:
    """Export and replace a site's mapping."""


@mapping.command("export")
@session.site_argument
@options.version_option
def export_mapping(database: Database, site: Site, version: int | None) -> None:
    """Print a site's mapping, with the reasons for each rule."""
    saved = site_mapping(database, site.id, version)
    if saved is None:
        raise GathererError(
            f"{site.name} has no mapping {f'version {version}' if version else 'yet'}."
        )
    sys.stdout.write(saved.text)


@mapping.command("import")
@session.site_argument
@click.argument("file", type=options.FILE)
def import_mapping(database: Database, site: Site, file: Path) -> None:
    """Make FILE the site's mapping, and re-map its stored documents."""
    session.run_and_report(database, [(site, save_mapping(database, site, read_mapping(file)))])


@mapping.command("list")
@session.site_argument
def list_mappings(database: Database, site: Site) -> None:
    """List a site's mapping versions. The first is in use."""
    for saved in mapping_versions(database, site.id):
        print_row(saved.version, saved.created_at, saved.origin)


@mapping.command()
def target() -> None:
    """Print product.dtd, the form that every mapping rewrites to."""
    sys.stdout.write(product_dtd())


@click.command()
@session.site_argument
@options.schema_format_option
@options.output_option
@options.comments_option
@options.samples_option
@options.version_option
@click.option("--history", is_flag=True, help="List the versions and what changed in each.")
def schema(
    database: Database,
    site: Site,
    output_format: str | None,
    output: Path | None,
    comments: bool,
    samples: bool,
    version: int | None,
    history: bool,
) -> None:
    """Print a site's schema or data dictionary."""
    if site.is_affiliated:
        raise GathererError(
            f"{site.name} is another Gatherer: `gatherer mapping target` prints its DTD."
        )
    found = schemas.site_schema(database, site.id, version)
    if found is None:
        lacking = f"version {version}" if version else "yet; gather it first"
        raise GathererError(f"{site.name} has no schema {lacking}.")
    if not history:
        schema_format = format_to_write(output_format, output, samples)
        tree = tree_to_write(database, site, found, schema_format, latest=version is None)
        how = WriteOptions(None, comments, warn, site.name, samples)
        write_schema(tree, schema_format, output, how, key_filter_of(database))
        return
    for number, created_at, changes in schemas.schema_history(database, site.id):
        print_row(number, created_at, "; ".join(changes) or "first version")
