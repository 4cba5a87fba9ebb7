"""`site` and `preview`, with the flags that are made from the settings' declarations."""

import sys
from collections.abc import Callable, Iterator
from typing import IO, Any

import click

from gatherer.admin import site_list
from gatherer.admin.health import health_of, health_of_sites
from gatherer.admin.questions import answer_questions, stored_answers
from gatherer.admin.runs import queue_run
from gatherer.admin.sites import chosen_source, edit_site, register_site
from gatherer.cli import session
from gatherer.cli.dependents import warn_of_site
from gatherer.cli.terminal import hide_keys, print_row
from gatherer.config.setting_model import Setting
from gatherer.config.setting_values import apply_changes, describe_secrets, settings_as_json
from gatherer.config.site_settings import SETTINGS, SiteSettings
from gatherer.errors import GathererError, InvalidError
from gatherer.run.queue import Task
from gatherer.store import sites
from gatherer.store.database import Database
from gatherer.store.host_keys import host_key_of
from gatherer.store.key_filter import KeyFilter
from gatherer.store.sites import Site

_push = click.option("--push", is_flag=True, help="No address: the shop uploads its feed.")
_MAX_PEM_BYTES = 1 << 20


def settings_flags(command: Callable[..., Any]) -> Callable[..., Any]:
    for flag in reversed([flag for each in SETTINGS.values() for flag in _flags(each)]):
        command = flag(command)
    return command


def _flags(setting: Setting) -> Iterator[Callable[..., Any]]:
    if not isinstance(setting.flag, str):
        for value, (flag, text) in (setting.flag or {}).items():
            yield click.option(flag, setting.name, flag_value=value, help=text)
        return
    names, text = setting.flag_names, setting.help
    if setting.type is bool:
        text += " Default: yes." if setting.default else " Default: no."
        yield click.option("/".join(names), setting.name, default=None, help=text)
        return
    text += f" Default: {setting.default_text}." if setting.default else ""
    text += " With -, it is asked for." if _can_prompt(setting) else ""
    yield click.option(
        *names,
        setting.name,
        metavar=setting.metavar,
        type=click.Choice(setting.choices) if setting.choices and not setting.is_list else str,
        multiple=setting.is_list or setting.type is dict,
        help=text,
    )


def _can_prompt(setting: Setting) -> bool:
    return setting.secret and setting.type is str and not (setting.mask or setting.is_pem_file)


def given_settings(flags: dict[str, Any]) -> dict[str, Any]:
    given = {name: flags[name] for name in SETTINGS if flags.get(name) not in (None, ())}
    return {name: _flag_value(SETTINGS[name], value) for name, value in given.items()}


def _flag_value(setting: Setting, value: Any) -> Any:
    if value == "-" and _can_prompt(setting):
        return click.prompt(setting.name.capitalize(), hide_input=True, err=True)
    if setting.separator:
        return setting.parse_pairs(value)
    if value and setting.is_pem_file:
        with click.open_file(value, "rb") as file:
            # A bundle's comments may be in any encoding, and OpenSSL takes only ASCII.
            value = file.read(_MAX_PEM_BYTES).decode("ascii", "ignore")
        if not value.strip():
            raise InvalidError(setting.name, f"The file for {setting.flag_names[0]} is empty.")
    return value


@click.group()
def site() -> None:
    """Register, list, change and remove sites."""


@site.command()
@click.argument("name")
@click.argument("source", metavar="URL-or-PATH", required=False)
@_push
@settings_flags
def add(name: str, source: str | None, push: bool, **flags: Any) -> None:
    """Register a site. Nothing is fetched until it is gathered."""
    if push == (source is not None):
        raise click.UsageError("Give either URL-or-PATH or --push.")
    address = chosen_source(None, source, push, local_paths=True)
    register_site(session.database(), name, address, given_settings(flags))
    if push:
        click.echo(f"Added {name}. Make its token with `gatherer token create shop --push {name}`.")
    else:
        click.echo(f"Added {name}. Run `gatherer gather` to fetch it.")


@site.command("list")
def list_sites() -> None:
    """List the sites: products, state, address, last success, next run, failures in a row."""
    for health in health_of_sites(session.database()):
        each = health.site
        status = health.state.status if health.state else "never gathered"
        if health.incomplete and health.state and health.state.succeeded:
            status = f"{status}, incomplete"
        state = session.with_questions(status, len(health.questions))
        times = each.confirmed_at, "paused" if each.paused else each.next_run_at
        print_row(each.name, each.product_count, state, each.source, *times, health.failures)


@site.command()
@session.site_argument
def show(database: Database, found: Site) -> None:
    """Print a site's settings, without its secrets."""
    shown = settings_as_json(found.settings) | describe_secrets(found.settings)
    shown |= {
        name: "set" for name, each in SETTINGS.items() if each.is_pem_file and shown.get(name)
    }
    shown["stored_host_key"] = host_key_of(database, found.source)
    shown["answers"] = ["=".join(pair) for pair in found.settings.defaults.answers]
    for key, value in {"source": found.source, "paused": found.paused, **shown}.items():
        if value not in (None, []):
            click.echo(f"{key}: {' '.join(value) if isinstance(value, list) else value}")


@site.command("set")
@session.site_argument
@click.option("--source", metavar="URL-or-PATH", help="Another address.")
@_push
@settings_flags
def change(database: Database, found: Site, source: str | None, push: bool, **flags: Any) -> None:
    """Change a site's settings. An empty value clears one."""
    address = found.source
    if push or source:
        address = chosen_source(found, None if push else source, push, local_paths=True)
    if not address.is_same_as(found.source) or "extractor" in given_settings(flags):
        warn_of_site(database, found)
    job = edit_site(database, found, address, given_settings(flags))
    session.run_and_report(database, [(found, job)])


@site.command()
@session.site_argument
def questions(database: Database, found: Site) -> None:
    """Print what a site's documents leave open, and the answers that were given."""
    asked = health_of(database, found).questions
    for question in asked:
        click.echo(session.describe_question(found, question))
    if not asked:
        click.echo(f"{found.name} has no open question.")
    for each in stored_answers(database, found):
        click.echo(f"answered: {each.key}={each.value} ({each.label})")


@site.command()
@click.argument("name")
@click.argument("given", metavar="KEY=VALUE...", nargs=-1, required=True)
def answer(name: str, given: tuple[str, ...]) -> None:
    """Answer a site's questions, and re-map its stored documents. KEY= takes an answer back."""
    if not all("=" in each for each in given):
        raise click.UsageError("Write each answer as KEY=VALUE, as `site questions` shows it.")
    database = session.database()
    found = sites.site_named(database, name)
    chosen = {key: value for key, _, value in (each.partition("=") for each in given)}
    session.run_and_report(database, [(found, answer_questions(database, found, chosen))])


@site.command()
@session.site_argument
def pause(database: Database, found: Site) -> None:
    """Stop a site's schedule and pushes. Its products stay."""
    sites.set_paused(database, found, paused=True)


@site.command()
@session.site_argument
def resume(database: Database, found: Site) -> None:
    """Start a paused site again."""
    sites.set_paused(database, found, paused=False)


@site.command()
@session.site_argument
def remove(database: Database, found: Site) -> None:
    """Remove a site and take its products out of the catalogue. Their history stays."""
    warn_of_site(database, found)
    session.run_and_report(database, [(found, queue_run(database, Task.REMOVE, found))])


@site.command()
@session.site_argument
def forget(database: Database, found: Site) -> None:
    """Forget old evidence after a redesign: learn the schema from the latest documents alone."""
    session.run_and_report(database, [(found, queue_run(database, Task.RELEARN, found))])


@site.command("export")
@click.option(
    "--with-secrets", is_flag=True, help="Include keys, passwords, tokens, headers and cookies."
)
def export_list(with_secrets: bool) -> None:
    """Print the list of sites and their settings, as JSON."""
    database = session.database(shows_keys=with_secrets)
    sys.stdout.write(site_list.export_sites(database, secrets=with_secrets))


@site.command("import")
@click.argument("file", type=click.File("rb"))
def import_list(file: IO[bytes]) -> None:
    """Add the sites in FILE, and update those that exist."""
    database, data = session.database(), file.read(site_list.MAX_LIST_BYTES + 1)
    done = site_list.import_sites(database, data, local_paths=True)
    click.echo(done)
    session.run_and_report(database, done.jobs)


@click.command()
@click.argument("source")
@settings_flags
def preview(source: str, **flags: Any) -> None:
    """Show what a URL or file would yield, without saving it. It takes the flags of `site add`."""
    from gatherer.admin.previews import describe_outcome, preview_source
    from gatherer.store.site_sources import url_or_path_source

    settings = apply_changes(SiteSettings(), given_settings(flags))
    found = preview_source(session.database(), url_or_path_source(source), settings)
    hide_keys(KeyFilter([source]))
    if found.platform:
        click.echo(f"platform: {found.platform}")
    for page in found.pages:
        click.echo(f"{page.address}\t{describe_outcome(page)}")
    for product in found.samples:
        amount = product.price
        price = "no price" if amount is None else f"{amount:f} {product.currency or ''}"
        click.echo(f"product: {product.title}: {price}".rstrip())
    for question in found.questions:
        click.echo(f"question: {question.text} ({' | '.join(question.samples)})")
    if found.summary:
        click.echo(f"summary: {found.summary}")
    if found.stopped_early:
        click.echo(f"note: {found.stopped_early}")
    if found.fault:
        raise GathererError(found.fault)
