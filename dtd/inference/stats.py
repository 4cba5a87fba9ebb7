"""What the tree records about one kind of element, and the constraints that this supports."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from zlib import crc32

from dtd.inference.chain_links import Chains, add_counts
from dtd.inference.profile import Profile, Profiler

SAMPLE_VALUES = 12
SAMPLE_CHARACTERS = 120

_DAY = r"[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
_CLOCK = r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,6})?"
_ZONE = r"(?:Z|[+-](?:0[0-9]|1[0-3]):[0-5][0-9])?"
_UNESCAPED = r"[A-Za-z0-9._~!$&'()*+,;=:@/?-]*+"
_URL_CHARACTERS = rf"{_UNESCAPED}(?:%[0-9A-Fa-f]{{2}}{_UNESCAPED})*+"
# A type is given only if decoding loses nothing: no leading zero, no plus sign, and no number
# so long that it is more likely a code than an amount.
_PATTERNS = {
    "integer": r"0|-?[1-9][0-9]{0,10}",
    "decimal": r"(?!-0\0)-?(?:0|[1-9][0-9]{0,10})(?:\.[0-9]{1,12})?",
    "boolean": r"true|false",
    "date": _DAY,
    "dateTime": f"{_DAY}T{_CLOCK}{_ZONE}",
    "anyURI": rf"https?://[A-Za-z0-9.-]++(?::[0-9]{{1,5}})?+(?:[/?]{_URL_CHARACTERS})?+"
    rf"(?:#{_URL_CHARACTERS})?+",
}
TYPES = tuple(_PATTERNS)
"""XSD's names for the simple types, narrowest first."""

_ALL_MATCH = {name: re.compile(f"(?:(?:{pattern})\0)*+") for name, pattern in _PATTERNS.items()}

Sample = tuple[int, str]
"""A value's stable hash, and its beginning."""
Place = tuple[str, str]
"""An element's parent and its own name."""
REQUIRED_AFTER = 10
"""An attribute is required once this many elements had it and none lacked it."""

ENUMERATED_AFTER = 25
"""Values are listed once the rarest has been seen this often."""

_MAX_LISTED = 8
_KEYWORD = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,30}")


@dataclass
class Values:
    """Counts, the types that every value fits, and the values with the smallest hashes."""

    count: int = 0
    empty: int = 0
    types: tuple[str, ...] = TYPES
    """The types that fit every value that is not empty."""
    sample: Counter[Sample] = field(default_factory=Counter)
    complete: bool = True
    """Whether `sample` holds every distinct value."""
    profiler: Profiler | None = field(default=None, compare=False)

    @property
    def profile(self) -> Profile | None:
        """The statistics of the values that are not empty. None unless they cover every one."""
        return self.profiler.result() if self.profiler else None

    def add(self, values: Sequence[str], *, profile: bool = False) -> None:
        """Add a batch. A value that cannot enter the sample costs little more than its hash."""
        profile = profile and self._is_profiled
        self.count += len(values)
        if not all(values):
            self.empty += values.count("")
            values = list(filter(None, values))
        if not values:
            return
        if self.types:
            joined = "\0".join(values) + "\0"
            self.types = tuple(name for name in self.types if _all_have_type(name, joined, values))
        self.profiler = (self.profiler or Profiler()) if profile else None
        if self.profiler:
            values = self.profiler.add(values)
        if len(self.sample) == SAMPLE_VALUES and not self.complete:
            largest = max(self.sample)[0]
            values = [value for value in values if crc32(value.encode()) <= largest]
        counts = Counter(values)
        ranked = sorted(zip(_hashes(counts), counts, strict=True))
        self.complete &= len(ranked) <= SAMPLE_VALUES
        for digest, value in ranked[:SAMPLE_VALUES]:
            self.sample[digest, value[:SAMPLE_CHARACTERS]] += counts[value]
        self._trim()

    def add_unseen(self, count: int) -> None:
        """Count values that were not looked at, and so could be anything."""
        self.count += count
        self.types = ()
        self.complete = False
        self.profiler = None

    def sample_fits(self, type_name: str) -> bool:
        texts = self.examples()
        return _all_have_type(type_name, "".join(f"{text}\0" for text in texts), texts)

    def merge(self, other: "Values") -> None:
        if other.profiler and self._is_profiled:
            self.profiler = self.profiler or Profiler()
            self.profiler.merge(other.profiler)
        elif other.count > other.empty:
            self.profiler = None
        self.count += other.count
        self.empty += other.empty
        if self.types != other.types:
            self.types = tuple(name for name in self.types if name in other.types)
        self.complete &= other.complete
        if other.sample:
            add_counts(self.sample, other.sample)
            self._trim()

    @property
    def _is_profiled(self) -> bool:
        return self.profiler is not None or self.count == self.empty

    def _trim(self) -> None:
        if len(self.sample) > SAMPLE_VALUES:
            self.sample = Counter(dict(sorted(self.sample.items())[:SAMPLE_VALUES]))
            self.complete = False

    @property
    def simple_type(self) -> str:
        """The narrowest type of the values that are not empty."""
        return self.types[0] if self.types and self.count > self.empty else "string"

    def examples(self, limit: int = SAMPLE_VALUES) -> list[str]:
        """Sampled values, commonest first."""
        ranked = sorted((+self.sample).items(), key=lambda item: (-item[1], item[0]))
        return [text for (_, text), _ in ranked[:limit]]


def _hashes(values: Iterable[str]) -> Iterator[int]:
    return map(crc32, map(str.encode, values))


def _all_have_type(type_name: str, joined: str, values: Iterable[str]) -> bool:
    if not _ALL_MATCH[type_name].fullmatch(joined):
        return False
    if type_name in ("date", "dateTime"):
        try:
            for day in {value[:10] for value in values}:
                date.fromisoformat(day)
        except ValueError:
            return False
    return True


@dataclass
class ElementStats:
    """Sums and bounded samples only, so that merging commutes and memory stays flat."""

    count: int = 0
    with_text: int = 0
    """Occurrences that hold text other than white space."""
    padded: int = 0
    """Occurrences that hold nothing but white space or comments. A DTD's EMPTY forbids those."""
    nilled: int = 0
    """Occurrences with `xsi:nil="true"`."""
    xsi_types: set[str] = field(default_factory=set)
    chains: Chains = field(default_factory=Chains)
    text: Values = field(default_factory=Values)
    """The text of the occurrences that have no children and are not nilled."""
    attributes: dict[str, Values] = field(default_factory=dict)

    @property
    def has_children(self) -> bool:
        return bool(self.chains.holders)

    @property
    def fields(self) -> list[Values]:
        """The values of the text and of each attribute."""
        return [self.text, *self.attributes.values()]

    def attribute(self, name: str) -> Values:
        if name not in self.attributes:
            self.attributes[name] = Values()
        return self.attributes[name]

    def merge(self, other: "ElementStats", rename: Callable[[str], str] | None = None) -> None:
        """Add another's statistics, with its names passed through `rename`."""
        self.count += other.count
        self.with_text += other.with_text
        self.padded += other.padded
        self.nilled += other.nilled
        self.xsi_types |= other.xsi_types
        self.chains.merge(other.chains.renamed(rename) if rename else other.chains)
        self.text.merge(other.text)
        for name, values in other.attributes.items():
            self.attribute(rename(name) if rename else name).merge(values)


def combined(
    parts: Iterable[ElementStats], rename: Callable[[str], str] | None = None
) -> ElementStats:
    total = ElementStats()
    for part in parts:
        total.merge(part, rename)
    return total


def is_required(values: Values, owner: ElementStats) -> bool:
    """Whether every element has the attribute, often enough to rule out chance."""
    return values.count == owner.count >= REQUIRED_AFTER


def enumeration(values: Values) -> list[str] | None:
    """The attribute's values, if they are a few keywords and none of them is rare.

    A rare value suggests that others are still unseen (Good and Turing's estimate).
    """
    if not values.complete or values.empty or not 2 <= len(values.sample) <= _MAX_LISTED:
        return None
    keywords = sorted(values.examples())
    frequent = min(values.sample.values()) >= ENUMERATED_AFTER
    return keywords if frequent and all(map(_KEYWORD.fullmatch, keywords)) else None
