"""How many values differ, whether any repeats, and whether they occur in another field."""

import sys
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from operator import eq
from zlib import crc32

from dtd.inference.summaries.counting import CannotReviseError, add_to, take_from

SAMPLE_SIZE = 1024
MAX_COMPARED = 2**17
"""Up to so many codes are all compared with each other, at 8 bytes each."""
MAX_HASH = 2**64 - 1


def hash_of(value: str) -> int:
    """A stable hash of 64 bits: the CRC-32 of a value's bytes, then that of them reversed."""
    data = value.encode()
    return crc32(data) << 32 | crc32(data[::-1])


def _all_hashes(values: Iterable[str], upper_halves: list[int]) -> "array[int]":
    """`hash_of` each value, with no loop in Python."""
    backwards = reversed("\0".join(values).encode()[::-1].split(b"\0"))
    upper = sys.byteorder == "little"
    halves = array("I", bytes(8 * len(upper_halves)))
    halves[upper::2] = array("I", upper_halves)
    halves[not upper :: 2] = array("I", map(crc32, backwards))
    return array("Q", halves.tobytes())


@dataclass
class Distinct:
    """The values with the smallest hashes (a KMV sketch), and what is known of duplicates."""

    sample: dict[int, int] = field(default_factory=dict)
    """The count of every value whose hash is at most `limit`."""
    limit: int = MAX_HASH
    repeats: bool = False
    """Whether a duplicate has been found. Call `settle` first."""
    compared: bool = True
    """Whether every value was compared with every other."""
    hashes: "array[int] | None" = field(default_factory=lambda: array("Q"), compare=False)
    """Every hash, while the values may be a key. It is not saved."""
    _settled: bool = field(default=True, compare=False)

    @property
    def complete(self) -> bool:
        return self.limit == MAX_HASH

    @property
    def estimate(self) -> int:
        return round(len(self.sample) * MAX_HASH / self.limit)

    @classmethod
    def of(cls, counts: dict[int, int]) -> "Distinct":
        """From the count of every hash."""
        repeats = sum(counts.values()) > len(counts)
        return cls(counts, repeats=repeats, hashes=None if repeats else array("Q", counts))

    def add(self, counts: dict[str, int], *, codes: bool) -> list[str]:
        """Add distinct values, and return those with the smallest hashes so far.

        Only `codes` are worth comparing beyond the sample.
        """
        halves = list(map(crc32, map(str.encode, counts)))
        bound = self.limit >> 32
        if len(halves) > SAMPLE_SIZE and self.complete:
            bound = sorted(halves)[SAMPLE_SIZE]
        smallest = [value for value, half in zip(counts, halves, strict=True) if half <= bound]
        pairs = ((hash_of(value), counts[value]) for value in smallest)
        self._add_sample({digest: count for digest, count in pairs if digest <= self.limit})
        self.repeats |= sum(counts.values()) > len(counts)
        wanted = codes and self.hashes is not None and not self.repeats
        self._add_hashes(_all_hashes(counts, halves) if wanted else None)
        return smallest

    def merge(self, other: "Distinct") -> None:
        if not self.sample and self.complete:
            self.sample, self.limit = dict(other.sample), other.limit
            self.repeats, self.compared = other.repeats, other.compared
            self.hashes = None if other.hashes is None else other.hashes[:]
            self._settled = other._settled
            return
        if other.limit < self.limit:
            self._lower_limit(other.limit)
        self._add_sample(other._up_to(self.limit))
        self.repeats |= other.repeats
        self._add_hashes(other.hashes)

    def revise(self, removed: "Distinct", added: "Distinct") -> None:
        self.settle()
        if removed.limit < self.limit:
            self._lower_limit(removed.limit)
        take_from(self.sample, removed._up_to(self.limit))
        if self.complete:
            self.repeats = any(count > 1 for count in self.sample.values())
        elif len(self.sample) + len(added._up_to(self.limit)) < SAMPLE_SIZE // 2:
            raise CannotReviseError
        compared, self.hashes = self.compared, None
        if added.sample:
            self.merge(added)
            added.settle()
            self.repeats |= added.repeats
        back, gone = added._every_hash(), removed._every_hash()
        no_new_value = back is not None and gone is not None and set(back) <= set(gone)
        self.compared = self.complete or (compared and no_new_value)

    def settle(self) -> None:
        """Look for duplicates among the hashes that were added since the last call."""
        if not self._settled and self.hashes and not self.complete:
            ordered = sorted(self.hashes)
            if any(map(eq, ordered, islice(ordered, 1, None))):
                self.repeats, self.hashes = True, None
        self._settled = True

    def among(self, wanted: set[int]) -> tuple[set[int], int]:
        """Those of some hashes that occur, and the limit up to which that is known."""
        if self.hashes:
            return wanted.intersection(self.hashes), MAX_HASH
        return wanted.intersection(self.sample), self.limit

    def _every_hash(self) -> Iterable[int] | None:
        return self.sample if self.complete else self.hashes

    def _up_to(self, limit: int) -> dict[int, int]:
        if limit >= self.limit:
            return self.sample
        return {digest: count for digest, count in self.sample.items() if digest <= limit}

    def _lower_limit(self, limit: int) -> None:
        self.sample, self.limit = self._up_to(limit), limit

    def _add_sample(self, counts: dict[int, int]) -> None:
        expected = len(self.sample) + len(counts)
        add_to(self.sample, counts)
        self.repeats |= len(self.sample) < expected
        if len(self.sample) > SAMPLE_SIZE:
            self._lower_limit(sorted(self.sample)[SAMPLE_SIZE] - 1)

    def _add_hashes(self, hashes: Sequence[int] | None) -> None:
        if self.hashes is not None and hashes is not None and not self.repeats:
            self._settled = False
            self.hashes.extend(hashes)
            if len(self.hashes) <= MAX_COMPARED:
                return
        if not self.repeats:
            self.settle()
        self.hashes, self.compared = None, self.complete
