"""Options that several commands have."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

FILE = click.Path(dir_okay=False, path_type=Path)

paths_argument = click.argument("paths", metavar="PATH...", nargs=-1, required=True)
schema_format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["dtd", "xsd"]),
    help="The schema language. Default: dtd, or xsd if FILE ends in .xsd.",
)
output_option = click.option(
    "-o", "--output", type=FILE, help="Write to FILE; further XSD namespaces go beside it."
)
comments_option = click.option(
    "--comments", is_flag=True, help="Add counts and sample values as comments."
)


def defaults_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The options for what a feed does not say itself."""
    for flag, metavar, text in (
        ("--link-template", "URL", "For products with no link: https://shop.example/p/{id}."),
        ("--base-url", "URL", "Resolve relative links against this."),
        ("--currency", "CODE", "For prices that name no currency."),
    ):
        command = click.option(flag, metavar=metavar, help=text)(command)
    return command
