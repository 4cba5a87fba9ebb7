"""The values that one field had and has, in a form that the checks of values can compare."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dtd.drift.pairs import Pair
from dtd.drift.significance import Share
from dtd.inference.field_names import FieldName
from dtd.inference.profile import Profile
from dtd.inference.stats import SAMPLE_VALUES, Values


@dataclass(frozen=True)
class Column:
    """One side's values that are not empty."""

    values: Values
    profile: Profile
    is_sample: bool
    """Whether the profile is of a few distinct values, which stand for the rest."""

    @property
    def count(self) -> int:
        return self.profile.count

    def exact(self) -> "Column":
        """With true counts, where the tree has them."""
        return _column(self.values, not (self.values.profile or self.values.complete))

    def describe(self, share: Share) -> str:
        return f"{share} sampled" if self.is_sample else str(share)

    def known_values(self) -> Iterator[str]:
        """Every value that the tree has kept, the commonest first."""
        yield from (text.partition("\0")[0] for text, _ in self.profile.values.ranked())
        yield from self.values.examples()
        for numbers in self.profile.readings.readings.values():
            if numbers.ends and not numbers.unit:
                yield from (numbers.ends.least, numbers.ends.greatest)


def columns_of(pair: Pair) -> tuple[Column, Column] | None:
    """None if a side has no values.

    If a side has neither statistics nor all its values, both are judged by their samples.
    """
    old, new = pair.old.values, pair.new.values
    if not (+old.sample and +new.sample):
        return None
    is_sample = not all(values.profile or values.complete for values in (old, new))
    return _column(old, is_sample), _column(new, is_sample)


def _column(values: Values, is_sample: bool) -> Column:
    if values.profile and not is_sample:
        return Column(values, values.profile, False)
    sample = +values.sample
    most = SAMPLE_VALUES // len(sample) if is_sample else values.count
    profile = Profile()
    profile.add({text: min(count, most) for (_, text), count in sample.items()})
    return Column(values, profile, is_sample)


def name_kinds(pair: Pair) -> set[str]:
    """What the words of a field's name suggest, by the headings of `field_names.json`."""
    words = FieldName.of(pair.old.local).words
    return {_vocabulary()[word] for word in words if word in _vocabulary()}


@cache
def _vocabulary() -> dict[str, str]:
    kinds = json.loads(Path(__file__).with_name("field_names.json").read_bytes())
    return {word: kind for kind, words in kinds.items() for word in words.split()}
