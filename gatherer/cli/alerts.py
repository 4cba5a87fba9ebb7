"""`alert`: the channels that alerts go to, and the sites that send them."""

import click

from gatherer.admin.alerts import switch_sites
from gatherer.alerts import channels, delivery
from gatherer.alerts.events import EVENT_LABELS, AlertEvent
from gatherer.cli import session
from gatherer.cli.terminal import print_row
from gatherer.config.site_settings import ChangeAlert
from gatherer.store.sites import all_sites, site_named

_channel_argument = click.argument("channel", metavar="ID|NAME")
_event_option = click.option(
    "--event",
    "events",
    type=click.Choice([event.value for event in AlertEvent]),
    multiple=True,
    help="Only this kind; see `alert events`. Repeat it for several.",
)


@click.group()
def alert() -> None:
    """Say where alerts go: on failures, price drops and watched prices."""


@alert.command()
@click.argument("address", metavar="URL")
@click.option("--name", default="", help="By default, the host or the service.")
@_event_option
def add(address: str, name: str, events: tuple[str, ...]) -> None:
    """Add a webhook (http, https) or an Apprise URL, and print its ID."""
    click.echo(channels.add_channel(session.database(), address, events or None, name).id)


@alert.command("set")
@_channel_argument
@click.option("--name", help="Its new name.")
@click.option("--url", "address", metavar="URL", help="Its new address.")
@_event_option
def change(channel: str, name: str | None, address: str | None, events: tuple[str, ...]) -> None:
    """Change a channel. What is not given stays as it is."""
    if name is None and address is None and not events:
        raise click.UsageError("Give --name, --url or --event.")
    database = session.database()
    found = channels.find_channel(database, channel)
    channels.change_channel(database, found, name=name, address=address, events=events or None)


@alert.command("list")
def list_channels() -> None:
    """List the channels: ID, address, events, how the last alert fared, and name."""
    for each in channels.all_channels(session.database()):
        state = each.error or ("delivered" if each.tried_at else "not used yet")
        print_row(each.id, each, ",".join(each.events), state, each.name)


@alert.command()
@click.argument("channel", metavar="ID|NAME|URL")
def test(channel: str) -> None:
    """Send a test message to a channel, or to an address that is not saved."""
    database = session.database()
    if "://" in channel:
        delivery.try_address(database, channel)
    else:
        delivery.send_test(database, channels.find_channel(database, channel).id)
    click.echo("The test message was delivered.", err=True)


@alert.command()
@_channel_argument
def remove(channel: str) -> None:
    """Remove a channel."""
    database = session.database()
    channels.remove_channel(database, channels.find_channel(database, channel).id)


@alert.command("events")
def list_events() -> None:
    """List the events: what each means, and the channels that take it."""
    found = channels.all_channels(session.database())
    for event, label in EVENT_LABELS.items():
        print_row(event, label, ", ".join(c.name for c in found if event in c.events) or None)


@alert.command("sites")
@click.argument("event", type=click.Choice([event.value for event in ChangeAlert]))
@click.argument("names", metavar="[SITE]...", nargs=-1)
@click.option("--on/--off", "is_on", default=None, help="Turn the event on or off for them.")
def sites(event: str, names: tuple[str, ...], is_on: bool | None) -> None:
    """Show or change whether some sites, or all, alert to an event."""
    database, kind = session.database(), ChangeAlert(event)
    chosen = [site_named(database, name) for name in names] or all_sites(database)
    if is_on is not None:
        switch_sites(database, kind, {site.id: is_on for site in chosen})
    for site in chosen:
        state = kind in site.settings.alert_on if is_on is None else is_on
        print_row(site.name, "on" if state else "off")
