"""Runs the checks of one field's values."""

from dtd.drift.codes import new_codes
from dtd.drift.columns import columns_of
from dtd.drift.findings import Finding
from dtd.drift.formats import changed_format, changed_unit, lost_type
from dtd.drift.magnitudes import changed_magnitude, changed_sign, sudden_zeros
from dtd.drift.pairs import Pair
from dtd.drift.spellings import (
    lost_zeros,
    placeholders,
    swapped_day_and_month,
    whole_numbers_as_floats,
)

_CHECKS = (
    changed_format,
    lost_type,
    placeholders,
    sudden_zeros,
    changed_sign,
    lost_zeros,
    changed_unit,
    swapped_day_and_month,
    changed_magnitude,
    whole_numbers_as_floats,
    new_codes,
)
"""A cause comes before what follows from it: another unit brings another magnitude."""


def value_finding(pair: Pair) -> Finding | None:
    """The first way in which the values differ, if any."""
    if columns := columns_of(pair):
        return next(filter(None, (check(pair, *columns) for check in _CHECKS)), None)
    return None
