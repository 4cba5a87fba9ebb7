"""Sums up the values of a field."""

from dtd.inference.stats import Values
from dtd.writers.dictionary.labels import shorten
from dtd.writers.dictionary.model import ValueSummary


def summarise(values: Values, samples: bool, *, mixed: bool = False) -> ValueSummary:
    return ValueSummary(
        values.simple_type, examples=tuple(shorten(v, 60) for v in values.examples(3))
    )
