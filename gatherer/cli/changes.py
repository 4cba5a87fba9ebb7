"""`changes`: the stored versions of sites' documents, and the figures of how they change."""

import json
import math
from collections.abc import Callable
from datetime import datetime
from typing import Any

import click

from gatherer.changes import filters, ignore_rules
from gatherer.changes.differences import shown_parts
from gatherer.changes.documents import (
    KINDS,
    SORTS,
    STATES,
    DocumentQuery,
    document_with_id,
    find_documents,
)
from gatherer.changes.news import latest_news
from gatherer.changes.statistics import measure_dynamics
from gatherer.changes.summaries import compare_outdated
from gatherer.changes.versions import compare_versions, stored_versions
from gatherer.cli import session
from gatherer.cli.diff import DIFF_FORMATS
from gatherer.cli.options import time_option
from gatherer.cli.terminal import print_row, printable
from mapper.products.product import time_text

_PAGE_SIZE = 1000

_document = click.argument("document_id", metavar="DOCUMENT", type=int)


def _site_and_tag(command: Callable[..., Any]) -> Callable[..., Any]:
    command = click.option("--tag", help="Only the sites with this tag.")(command)
    return click.argument("site", metavar="[SITE]", required=False)(command)


@click.group()
def changes() -> None:
    """See how documents change. A DOCUMENT is the number that `changes list` starts with."""


@changes.command()
@_site_and_tag
@click.option("--limit", type=click.IntRange(1, 500), default=20, show_default=True, help="Runs.")
def news(site: str | None, tag: str | None, limit: int) -> None:
    """Print what the latest runs found: products, rows, or the text that changed."""
    database = session.database()
    sites = filters.select_sites(database, site, tag)
    compare_outdated(database, sites[0].id if site else None, math.inf)
    for each in latest_news(database, sites, limit):
        _print_cleaned(time_text(each.run.finished_at), each.site.name, f"run {each.run.id}")
        lines = [
            line for g in each.groups for line in (g.heading(), *(f"  {i}" for i in g.samples))
        ]
        for version in () if each.groups else each.versions:
            edits = version.summary.snippets or filter(None, [version.excerpt])
            lines += [version.fetch.address, *(f"  {edit}" for edit in edits)]
        for line in lines:
            click.echo(f"  {printable(line)}")


@changes.command("list")
@_site_and_tag
@click.option("--match", "text", metavar="TEXT", help="Only addresses that hold this.")
@click.option("--kind", type=click.Choice(KINDS), help="Only this kind.")
@click.option("--state", type=click.Choice(STATES), help="Only this state.")
@time_option("--changed-since", "Only those that have changed since then")
@click.option("--sort", type=click.Choice(SORTS), default=SORTS[0], show_default=True)
@click.option("--json", "as_json", is_flag=True, help="A line of JSON each, with the reasons.")
def list_documents(as_json: bool, **given: Any) -> None:
    """Print each document's number, site, versions, changes a day, last change, next fetch and
    address.
    """
    database, cursor = session.database(), None
    columns = "id", "site", "versions", "rate", "changed_at", "next_fetch_at", "address"
    while True:
        items, cursor = find_documents(database, DocumentQuery(**given), _PAGE_SIZE, cursor)
        for item in (each.as_json() for each in items):
            if as_json:
                click.echo(json.dumps(item))
            else:
                _print_cleaned(*(item[name] for name in columns))
        if not cursor:
            return


@changes.command()
@_document
def versions(document_id: int) -> None:
    """Print each version's number, time, size, whether its copy is kept, and what changed."""
    database, before = session.database(), None
    document = document_with_id(database, document_id)
    compare_outdated(database, document.site.id, math.inf)
    while found := stored_versions(database, document, _PAGE_SIZE, before):
        for each in found:
            seen, state = time_text(each.seen_at), "kept" if each.kept else "removed"
            _print_cleaned(
                each.number,
                seen,
                each.fetch.size,
                state,
                "ignored" if each.ignored else each.excerpt,
            )
        before = found[-1].number


@changes.command()
@_document
@click.argument("old", type=int, required=False)
@click.argument("new", type=int, required=False)
@click.option("--format", "output_format", type=click.Choice(list(DIFF_FORMATS)), default="text")
def diff(document_id: int, old: int | None, new: int | None, output_format: str) -> None:
    """Compare two stored versions under the site's ignore rules: by default, the last two."""
    database = session.database()
    found = compare_versions(database, document_with_id(database, document_id), old, new)
    click.echo(DIFF_FORMATS[output_format](found.difference), nl=False)


@changes.command()
@_document
@click.argument("old", type=int, required=False)
@click.argument("new", type=int, required=False)
def parts(document_id: int, old: int | None, new: int | None) -> None:
    """Print each part in which two versions differ, and the rule that ignores it."""
    database = session.database()
    document = document_with_id(database, document_id)
    found = compare_versions(database, document, old, new)
    for each in shown_parts(database, document.site, found)[0]:
        _print_cleaned(str(each.snippets[0]), each.rule)


@changes.command()
@click.argument("name", metavar="SITE")
@click.argument("rule", required=False)
@click.option("--undo", is_flag=True, help="Remove the rule instead.")
def ignore(name: str, rule: str | None, undo: bool) -> None:
    """Add a rule to those of a site, or with no RULE print them."""
    database = session.database()
    [site] = filters.select_sites(database, name)
    if rule is None:
        if undo:
            raise click.UsageError("Name the rule to undo.")
        for each in site.settings.ignore:
            _print_cleaned(each)
    elif undo:
        ignore_rules.remove_rule(database, site, rule)
    else:
        ignore_rules.add_rules(database, site, [rule])


@changes.command()
@_site_and_tag
@time_option("--since", f"The first day, or else {filters.DEFAULT_DAYS} days are shown")
@time_option("--until", "The last day, or else today")
def figures(
    site: str | None, tag: str | None, since: datetime | None, until: datetime | None
) -> None:
    """Print the figures of a period as JSON."""
    database = session.database()
    period = filters.make_period(database.now(), since, until)
    found = measure_dynamics(database, filters.select_sites(database, site, tag), period)
    click.echo(json.dumps(found.as_json(), indent=2))


@changes.command()
@click.argument("name", metavar="SITE")
@click.option("--add", is_flag=True, help="Add them to the site's rules too.")
def suggest(name: str, add: bool) -> None:
    """Print ignore rules for what differs at every fetch: the rule, the reason, and examples."""
    database = session.database()
    [site] = filters.select_sites(database, name)
    found = ignore_rules.suggestions_for(database, site)
    if add:
        ignore_rules.add_rules(database, site, [each.rule for each in found])
    for each in found:
        _print_cleaned(each.rule, each.reason, *each.examples)


def _print_cleaned(*values: object) -> None:
    print_row(*(printable(value) if isinstance(value, str) else value for value in values))
