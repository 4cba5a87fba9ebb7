"""Options that several commands have."""

from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from dtd.reading.decoding import check_encoding
from dtd.writers.formats import FORMATS
from gatherer.config.times import parse_time
from gatherer.errors import InvalidError

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FILE = click.Path(dir_okay=False, path_type=Path)
THREADS = click.IntRange(1, 256)

paths_argument = click.argument("paths", metavar="PATH...", nargs=-1, required=True)
schema_format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(list(FORMATS)),
    help="A schema language, or html for a data dictionary. Default: by FILE's suffix, or dtd.",
)
output_option = click.option(
    "-o", "--output", type=FILE, help="Write to FILE; further XSD namespaces go beside it."
)
version_option = click.option(
    "--version", type=click.IntRange(min=1), metavar="N", help="An earlier version."
)
comments_option = click.option(
    "--comments", is_flag=True, help="Add counts and sample values as comments."
)
samples_option = click.option(
    "--samples/--no-samples",
    default=True,
    help="With --format html: show values of the data, or leave them all out.",
)


def format_option(choices: Iterable[str], default: str, text: str | None = None) -> Decorator:
    """`--format`, which the command takes as `output_format`."""
    kind = click.Choice(list(choices))
    return click.option(
        "--format", "output_format", type=kind, default=default, show_default=True, help=text
    )


def time_option(flag: str, text: str) -> Decorator:

    def parsed(_: click.Context, __: click.Parameter, given: str | None) -> datetime | None:
        try:
            return parse_time(flag, given) if given else None
        except InvalidError as error:
            raise click.BadParameter(str(error)) from error

    hint = f"{text}: ISO 8601, UTC by default."
    return click.option(flag, metavar="TIME", callback=parsed, help=hint)


def _check_encoding(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    try:
        return name if name is None else check_encoding(name)
    except ValueError as error:
        raise click.BadParameter(str(error)) from error


encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    callback=_check_encoding,
    help="Read the files in this encoding, such as windows-1252, whatever they declare.",
)


def _parse_answers(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    answers = {}
    for text in given:
        key, _equals, value = text.partition("=")
        if not (key and value):
            raise click.BadParameter(f'"{text}" is not of the form KEY=VALUE.')
        answers[key] = value
    return answers


answer_option = click.option(
    "--answer",
    "answers",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_parse_answers,
    help="Answer a question about values that have two readings. May be repeated.",
)
