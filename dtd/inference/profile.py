"""The statistics of one field's values: a column profile.

Ask for them with `profile=True`, in `StructureTree.learn`, `learn_document`, `learn_all` or
`learn_feed`. `Values.profile` then covers every value that is not empty. It is None if there is no
such value, or if any was learned without statistics.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dtd.inference.summaries import ranges
from dtd.inference.summaries.counting import difference, tally
from dtd.inference.summaries.dates import date_order, date_range, may_hold_dates
from dtd.inference.summaries.distinct import Distinct, hash_of
from dtd.inference.summaries.formats import MAX_LENGTH, URL, formats_of
from dtd.inference.summaries.frequent import FrequentItems
from dtd.inference.summaries.numbers import NumberReadings, Numbers
from dtd.inference.summaries.ranges import Range

EXACT_VALUES = 512
"""Up to so many distinct values are all kept, with exact counts."""
EXACT_FORMATS = 64
KEPT_CHARACTERS = 120
_MAX_CODE_LENGTH = 200
_BATCH_VALUES = 512
_BATCH_CHARACTERS = 32_000
_ZERO_PADDED = re.compile(r"\0(0[0-9]++)(?=\0)")


class CommonValue(NamedTuple):
    """A value, and the bounds on how often it occurred."""

    text: str
    occurrences: int
    """It occurred at least so often."""
    at_most: int
    cut: bool
    """Whether `text` is only its first `KEPT_CHARACTERS` characters."""

    @property
    def exact(self) -> bool:
        return self.occurrences == self.at_most


@dataclass
class Profile:
    """What is known of the values that are not empty, in bounded memory."""

    count: int = 0
    characters: int = 0
    """The sum of their lengths."""
    lengths: Range[int] | None = None
    """`lengths.least` and `lengths.greatest` are in characters."""
    values: FrequentItems = field(default_factory=lambda: FrequentItems(EXACT_VALUES))
    """If `values.complete`, `values.counts` is the whole list. To show them, use `commonest`."""
    formats: FrequentItems = field(default_factory=lambda: FrequentItems(EXACT_FORMATS))
    """`formats.counts` has such keys as `9999-99-99`, `99.99 A`, `A-999`, `URL` and `text`."""
    zero_padded: int = 0
    """How many are digits with a leading zero, as `007` is."""
    readings: NumberReadings = field(default_factory=NumberReadings)
    date_range: Range[str] | None = None
    sketch: Distinct = field(default_factory=Distinct)
    documents: int = 0
    """How many documents had a value."""
    documents_with_repeats: int = 0
    """How many of them were seen to have one value twice."""

    @property
    def numbers(self) -> Numbers | None:
        """The range and magnitudes, if most values are numbers. `numbers.count` says how many."""
        best = self.readings.best()
        return best if best and 2 * best.count > self.count else None

    @property
    def dates(self) -> Range[str] | None:
        """The earliest and latest as written, if most values are dates. See `dates.count`."""
        found = self.date_range
        return found if found and 2 * found.count > self.count else None

    @property
    def unique(self) -> bool:
        """Whether no duplicate was found. That is certain if `distinct_is_exact`."""
        self.sketch.settle()
        return not self.sketch.repeats

    @property
    def distinct(self) -> int:
        """The number of distinct values. An estimate has a standard error of about 3%."""
        return self.count if self.unique else min(self.sketch.estimate, self.count - 1)

    @property
    def distinct_is_exact(self) -> bool:
        return self.sketch.complete or (self.unique and self.sketch.compared)

    def commonest(self, limit: int = 10) -> list[CommonValue]:
        """Commonest first. Of very many values, only those that stand out are given, if any."""
        found = []
        for key, count in self.values.ranked()[:limit]:
            if count > self.values.error:
                text, cut, _ = key.partition("\0")
                found.append(CommonValue(text, count, self.values.at_most(key), bool(cut)))
        return found

    def add(self, counts: dict[str, int]) -> list[str]:
        """Add a batch of values with their counts. Returns those with the smallest hashes."""
        total, lengths = sum(counts.values()), tally(map(len, counts), counts.values())
        shortest, longest = min(lengths), max(lengths)
        self.count += total
        self.characters += sum(length * count for length, count in lengths.items())
        self.lengths = ranges.merged(self.lengths, ranges.range_of(lengths, int), int)
        forms = formats_of(counts, shortest, longest)
        self.formats.add(forms)
        if total == len(counts) > EXACT_VALUES and not self.values.counts:
            self.values.error += 1  # What adding them and pruning would come to.
        else:
            self.values.add(counts if longest <= KEPT_CHARACTERS else _shortened(counts))
        if "9" in (all_forms := "\0".join(forms)):
            short = counts
            if longest > MAX_LENGTH:
                short = {text: n for text, n in counts.items() if len(text) <= MAX_LENGTH}
            self.readings.add(short)
            if min(short) < "1":
                padded = _ZERO_PADDED.findall("\0" + "\0".join(short) + "\0")
                self.zero_padded += sum(map(short.__getitem__, padded))
            if may_hold_dates(all_forms):
                self.date_range = ranges.merged(self.date_range, date_range(short), date_order)
        codes = longest <= _MAX_CODE_LENGTH and URL not in forms and " " not in "".join(counts)
        return self.sketch.add(counts, codes=codes)

    def merge(self, other: "Profile") -> None:
        self.count += other.count
        self.characters += other.characters
        self.lengths = ranges.merged(self.lengths, other.lengths, int)
        self.values.merge(other.values)
        self.formats.merge(other.formats)
        self.zero_padded += other.zero_padded
        self.readings.merge(other.readings)
        self.date_range = ranges.merged(self.date_range, other.date_range, date_order)
        self.sketch.merge(other.sketch)
        self.documents += other.documents
        self.documents_with_repeats += other.documents_with_repeats

    def revise(self, removed: "Profile", added: "Profile") -> None:
        """Replace some values by others. Raises CannotReviseError, and is then of no use."""
        self.count = difference(self.count, removed.count) + added.count
        self.characters += added.characters - removed.characters
        self.lengths = ranges.revised(self.lengths, removed.lengths, added.lengths, int)
        self.values.revise(removed.values, added.values, self.count)
        self.formats.revise(removed.formats, added.formats, self.count)
        self.zero_padded += added.zero_padded - removed.zero_padded
        self.readings.revise(removed.readings, added.readings)
        dates = self.date_range, removed.date_range, added.date_range
        self.date_range = ranges.revised(*dates, date_order)
        self.sketch.revise(removed.sketch, added.sketch)
        self.documents = max(self.documents + added.documents - removed.documents, 1)
        # An edit does not tell which document holds a duplicate, so any may.
        self.documents_with_repeats = 0 if self.unique else self.documents


def _shortened(counts: dict[str, int]) -> dict[str, int]:
    """A long value is known by its beginning and its hash."""
    return {
        text if len(text) <= KEPT_CHARACTERS else f"{text[:KEPT_CHARACTERS]}\0{hash_of(text):x}": n
        for text, n in counts.items()
    }


class Profiler:
    """Makes a profile in batches. A few values wait for more, so small documents cost little."""

    def __init__(self, profile: Profile | None = None) -> None:
        self._profile = profile
        self._waiting: list[str] = []
        self._characters = 0
        self._documents = self._documents_with_repeats = 0

    def result(self) -> Profile:
        profile = self._profile = self._profile or Profile()
        if self._waiting:
            profile.add(Counter(self._waiting))
        profile.documents += self._documents
        profile.documents_with_repeats += self._documents_with_repeats
        self._waiting, self._characters = [], 0
        self._documents = self._documents_with_repeats = 0
        return profile

    def add(self, values: Sequence[str]) -> Sequence[str]:
        """Returns the values again, less some whose hashes are not among the smallest."""
        if len(values) >= _BATCH_VALUES:
            counts = Counter(values)
            smallest = self.result().add(counts)
            if len(smallest) == len(counts):
                return values
            return [value for value in smallest for _ in range(counts[value])]
        self._waiting += values
        self._characters += sum(map(len, values))
        if len(self._waiting) >= _BATCH_VALUES or self._characters >= _BATCH_CHARACTERS:
            self.result()
        return values

    def end_document(self) -> None:
        """Call it once, when the values of one whole document have been added."""
        waiting = self._waiting
        unique = self.result().unique if self._profile else len(set(waiting)) == len(waiting)
        self._documents, self._documents_with_repeats = 1, int(not unique)

    def merge(self, other: "Profiler") -> None:
        if other._profile:
            self._profile = self._profile or Profile()
            self._profile.merge(other._profile)
        self._documents += other._documents
        self._documents_with_repeats += other._documents_with_repeats
        self.add(other._waiting)
