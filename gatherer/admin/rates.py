"""Importing exchange rates, fetching them now, and what is known about them."""

from dataclasses import dataclass
from datetime import date, datetime

from dtd.reading.documents import Document
from dtd.wording import plural
from gatherer.catalog.prices.ordering import currencies_in_use
from gatherer.catalog.rates.exchange import BASE, Rates
from gatherer.catalog.rates.files import read_rates
from gatherer.catalog.rates.source import RateSource, rate_source
from gatherer.catalog.rates.storage import EXPIRED_AFTER, rates_at, save_rates, stored_days
from gatherer.errors import GathererError
from gatherer.run.queue import Task, enqueue
from gatherer.store.database import Database
from gatherer.store.offer_terms import NO_CURRENCY

_OLD_AFTER_DAYS = 7
"""The bank publishes on working days, so a week without rates is no holiday."""


@dataclass(frozen=True)
class RateStatus:
    """The rates of one time, and where they stand."""

    time: datetime
    rates: Rates
    days: int
    """How many days have stored rates."""
    first_day: date | None
    last_day: date | None
    currencies: list[str]
    """Those that stored offers have."""
    source: RateSource | None

    @property
    def warnings(self) -> list[str]:
        found, today = [], self.time.date()
        if self.first_day and self.first_day > today:
            found.append(f"No rate applies before {self.first_day}.")
        elif self.days and not self.rates.day:
            found.append(f"No rate applies: the last are over {EXPIRED_AFTER.days} days old.")
        elif self.rates.day and (age := (today - self.rates.day).days) > _OLD_AFTER_DAYS:
            found.append(f"The rates are of {self.rates.day}, {age:,} days old. Import newer ones.")
        missing = [code for code in self.currencies if self.rates.unit(code) != BASE]
        if missing and len(self.currencies) > 1:
            codes = ", ".join(missing)
            found.append(
                f"There is no rate for {codes}, so those offers cannot be compared with others."
            )
        return found


def rate_status(database: Database, as_of: datetime | None = None) -> RateStatus:
    time = as_of or database.now()
    with database.reading() as connection:
        used = [code for code in currencies_in_use(connection) if code != NO_CURRENCY]
        stored = stored_days(connection)
        return RateStatus(time, rates_at(connection, time), *stored, used, rate_source(connection))


def import_rates(database: Database, document: Document) -> str:
    """Store a file's rates, all or none. Returns what was done, in words."""
    given = read_rates(document)
    with database.writing() as connection:
        changed = save_rates(connection, given, database.now())
    count = len({code for rates in given.values() for code in rates})
    currencies = f"{count} {'currency' if count == 1 else 'currencies'}"
    first, last = min(given), max(given)
    days = f"{len(given):,} days, {first} to {last}" if first < last else str(first)
    news = f"{plural(changed, 'day')} added or corrected" if changed else "nothing new"
    return f"Read the rates of {currencies} for {days}: {news}."


def queue_rates_fetch(database: Database) -> int:
    with database.writing() as connection:
        if not rate_source(connection):
            raise GathererError(
                "No address is set for rates. `gatherer rates source URL` sets one."
            )
        return enqueue(connection, Task.RATES, None, database.now())
