"""`rates`."""

from datetime import datetime
from pathlib import Path

import click

from dtd.reading.documents import Document
from gatherer.admin.rates import RateStatus, import_rates, queue_rates_fetch, rate_status
from gatherer.catalog.rates.source import DEFAULT_SCHEDULE, remove_rate_source, set_rate_source
from gatherer.cli import session
from gatherer.cli.options import FILE, time_option
from gatherer.cli.terminal import print_row, warn
from gatherer.errors import GathererError


@click.group()
def rates() -> None:
    """Manage the exchange rates by which offers in different currencies are compared."""


@rates.command("import")
@click.argument("file", type=FILE)
def import_file(file: Path) -> None:
    """Read the European Central Bank's reference rates: XML, CSV or zip."""
    database = session.database()
    click.echo(import_rates(database, Document.from_file(file)))
    _warn(rate_status(database))


@rates.command("list")
@time_option("--as-of", "The rates that applied then")
def list_rates(as_of: datetime | None) -> None:
    """List each currency, how much of it a euro buys, and the day of that rate."""
    status = rate_status(session.database(), as_of)
    for code, rate in sorted(status.rates.by_currency.items()):
        print_row(code, f"{rate.per_euro:f}", str(rate.day))
    _warn(status)


@rates.command()
@click.argument("url", required=False)
@click.option("--schedule", help=f"An interval or a cron line; {DEFAULT_SCHEDULE} at first.")
@click.option("--remove", is_flag=True, help="Stop fetching. The stored rates stay.")
def source(url: str | None, schedule: str | None, remove: bool) -> None:
    """Show or set the address that a server or worker fetches rates from."""
    if remove and (url or schedule):
        raise click.UsageError("--remove takes no address or schedule.")
    database = session.database()
    if remove:
        remove_rate_source(database)
    elif url is not None or schedule:
        set_rate_source(database, url, schedule)
    found = rate_status(database).source
    click.echo(f"{found.source}, {found.schedule}" if found else "No address is set.")
    if found and found.fault:
        warn(f"the last fetch failed: {found.fault}")


@rates.command()
def fetch() -> None:
    """Fetch the rates from their address now."""
    database = session.database()
    session.run_jobs(database, [queue_rates_fetch(database)])
    status = rate_status(database)
    if status.source and status.source.fault:
        raise GathererError(f"{status.source.fault} The stored rates are unchanged.")
    click.echo(f"The newest rates are of {status.last_day}.")
    _warn(status)


def _warn(status: RateStatus) -> None:
    for warning in status.warnings:
        warn(warning)
