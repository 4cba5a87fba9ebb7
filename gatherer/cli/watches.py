"""`watch`: the prices that an admin watches."""

import click

from gatherer.admin import watches
from gatherer.alerts.watches.model import money_text
from gatherer.alerts.watches.prices import NO_PRICE_LABELS, PricedWatch
from gatherer.cli import session
from gatherer.cli.terminal import print_row, printable, warn

_id_argument = click.argument("watch_id", metavar="ID", type=click.IntRange(min=1))
_GROUP_HELP = "Watch the cheapest offer of the product in any shop."


@click.group()
def watch() -> None:
    """Be alerted when a product's price changes, or reaches a target."""


@watch.command()
@click.argument("key", type=click.IntRange(min=1))
@click.option("--target", metavar="PRICE", help="Alert only at this price or less, such as 29.90.")
@click.option("--group", "whole_group", is_flag=True, help=_GROUP_HELP)
def add(key: int, target: str | None, whole_group: bool) -> None:
    """Watch a product, and print the watch's ID. KEY is the `key` that export prints."""
    priced = watches.add_watch(session.database(), key, target, whole_group=whole_group)
    click.echo(priced.watch.id)
    _report(priced)


@watch.command("set")
@_id_argument
@click.option("--target", metavar="PRICE", help='Its new target. With "", every change is told.')
@click.option("--group/--no-group", "whole_group", default=None, help=_GROUP_HELP)
def change(watch_id: int, target: str | None, whole_group: bool | None) -> None:
    """Change a watch. What is not given stays as it is."""
    if target is None and whole_group is None:
        raise click.UsageError("Give --target, --group or --no-group.")
    database = session.database()
    found = watches.watch_with_id(database, watch_id).watch
    _report(watches.change_watch(database, found, target, whole_group=whole_group))


@watch.command("list")
def list_watches() -> None:
    """List the watches: ID, key, product or group, price, target, state, shop and title."""
    for each in watches.list_watches(session.database()):
        own, price = each.watch, each.price
        scope = "group" if own.whole_group else "product"
        target = own.target and money_text(own.target, each.currency)
        shop = price and printable(price.shop)
        print_row(own.id, own.key, scope, price, target, _state(each), shop, own.title)


@watch.command()
@_id_argument
def remove(watch_id: int) -> None:
    """Stop watching."""
    database = session.database()
    watches.remove_watch(database, watches.watch_with_id(database, watch_id).watch)


def _state(priced: PricedWatch) -> str:
    if priced.no_price:
        return NO_PRICE_LABELS[priced.no_price].lower()
    return "target met" if priced.meets_target else "watching"


def _report(priced: PricedWatch) -> None:
    click.echo(watches.describe_watch(priced), err=True)
    if warning := watches.unchecked_warning(priced):
        click.echo(warning, err=True)
    if not watches.has_watch_channel(session.database()):
        warn("no channel takes the event `watch`. Add one with `gatherer alert add URL`.")
