"""`synonym`."""

from pathlib import Path

import click

from dtd.wording import plural
from gatherer.catalog.synonyms.rules import ARROW, parse_rule, parse_rules
from gatherer.catalog.synonyms.storage import add_rules, all_rules, remove_rules
from gatherer.cli import session
from gatherer.cli.options import FILE
from gatherer.errors import GathererError, InvalidError, NotFoundError


@click.group()
def synonym() -> None:
    """Manage the words and phrases that find each other in a search."""


@synonym.command()
@click.argument("phrases", nargs=-1, required=True)
@click.option("--one-way", is_flag=True, help="The first finds the others, but not the reverse.")
def add(phrases: tuple[str, ...], one_way: bool) -> None:
    """Let some words or quoted phrases find each other."""
    first, others = phrases[0], ", ".join(phrases[1:])
    rule = parse_rule(f"{first}{ARROW if one_way else ','}{others}")
    is_new = add_rules(session.database(), [rule])
    click.echo(f"Added {rule}" if is_new else "That rule is there already.")


@synonym.command("list")
def list_rules() -> None:
    """Print the rules, as `import` reads them."""
    for rule in all_rules(session.database()):
        click.echo(rule)


@synonym.command()
@click.argument("phrases", nargs=-1, required=True)
def remove(phrases: tuple[str, ...]) -> None:
    """Remove the rules that have all of these words or phrases."""
    database = session.database()
    named = [part for phrase in phrases for part in phrase.replace(ARROW, ",").split(",")]
    rules = [rule for rule in all_rules(database) if all(map(rule.has, named))]
    if not rules:
        raise NotFoundError("No rule has that. `gatherer synonym list` shows them.")
    remove_rules(database, (rule.id for rule in rules))
    for rule in rules:
        click.echo(f"Removed {rule}")


@synonym.command("import")
@click.argument("file", type=FILE)
@click.option("--replace", is_flag=True, help="Remove the rules that the file lacks.")
def import_file(file: Path, replace: bool) -> None:
    """Read a UTF-8 file with a rule on each line: `sofa, couch` or `tablet => ipad`."""
    try:
        rules = parse_rules(file.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise GathererError(f"{file}: save it as UTF-8.") from error
    except InvalidError as error:
        raise GathererError(f"{file}: {error}") from error
    click.echo(f"Added {plural(add_rules(session.database(), rules, replace=replace), 'rule')}.")
