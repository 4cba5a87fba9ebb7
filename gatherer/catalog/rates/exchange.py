"""Exact conversion between currencies, with the rates of one time."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from mapper.values.money import minor_digits

BASE = "EUR"
MAX_RATE_SIZE = 2**62
"""Of a rate's numerator times its denominator, so that 64-bit integers can convert with it."""

_ONE = Fraction(1)


class Rate(NamedTuple):
    """How much of a currency one euro bought on a day."""

    per_euro: Decimal
    day: date


@dataclass(frozen=True)
class Rates:
    """The rates that apply at one time."""

    by_currency: Mapping[str, Rate] = field(default_factory=dict, hash=False)
    edition: int = 0
    """The number of the last import that counts. With a time, it gives the same rates for ever."""

    @property
    def day(self) -> date | None:
        """That of the newest rate."""
        return max((rate.day for rate in self.by_currency.values()), default=None)

    def unit(self, currency: str) -> str:
        """What a currency's amounts are compared in: euros, or without a rate only themselves."""
        return BASE if currency in self.by_currency else currency

    def in_unit(self, currency: str) -> Fraction:
        """What 1 of a currency is worth in its `unit`."""
        rate = self.by_currency.get(currency)
        return 1 / Fraction(rate.per_euro) if rate else _ONE

    def factor(self, source: str, target: str) -> Fraction | None:
        """What to multiply by to convert, or None without a rate."""
        if source == target:
            return _ONE
        if self.unit(source) != self.unit(target):
            return None
        return self.in_unit(source) / self.in_unit(target)


def rounded(amount: Fraction, currency: str) -> Decimal:
    """An amount rounded half up to a currency's minor unit."""
    digits = minor_digits(currency)
    units = (2 * amount.numerator * 10**digits + amount.denominator) // (2 * amount.denominator)
    return Decimal(f"{units}e-{digits}")
