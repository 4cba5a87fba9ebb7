"""Likely keys and references, from the profiles of a tree's values."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from dtd import names
from dtd.inference.profile import Profile
from dtd.inference.stats import Values, combined
from dtd.inference.structure import StructureTree
from dtd.inference.summaries import formats

_MIN_NAMED = 2
_MIN_UNNAMED = 20
_MIN_CONTAINED = 0.9
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_FRACTION = re.compile(r"-?9+[.,]9+(?: ?A)?")


@dataclass(frozen=True, order=True)
class Field:
    """An element's text or one of its attributes. Names are as documents write them."""

    element: str
    attribute: str = ""
    """Empty for the text."""
    parent: str = ""
    """The element's parent. Empty if the element is meant under all of its parents."""

    def __str__(self) -> str:
        steps = self.parent, self.element, self.attribute and f"@{self.attribute}"
        return "/".join(filter(None, steps))


@dataclass(frozen=True)
class Key:
    """A field that each `owner` element fills once, with a value of its own."""

    field: Field
    owner: str
    certain: bool
    """Whether all values were compared. If not, no duplicate was found in a sample."""
    per_document: bool
    """Whether the values are unique only within each document."""
    reason: str


@dataclass(frozen=True)
class Reference:
    """A field whose values are those of a key."""

    field: Field
    key: Key
    share: float
    """The share of its distinct values that the key has."""
    certain: bool
    """Whether all values were looked up, and not only a sample."""
    is_list: bool
    """Whether a value can name several, with spaces between them."""
    reason: str


@dataclass
class _Column:
    field: Field
    owner: str
    values: Values
    profile: Profile
    always_filled: bool

    @cached_property
    def words(self) -> list[str]:
        return _words(self.field.attribute or self.field.element)

    def is_named(self, kind: str) -> bool:
        return bool(self.words) and self.words[-1] in _vocabulary()[kind]


def find_keys(tree: StructureTree) -> list[Key]:
    """The likely keys. A field with no profile is never one."""
    return [key for column in _columns(tree) if (key := _key(column))]


def find_references(tree: StructureTree) -> list[Reference]:
    """The likely references, at most one for each field."""
    columns = list(_columns(tree))
    best: dict[Field, Reference] = {}
    for target in columns:
        if key := _key(target):
            known, limit = target.profile.sketch.known()
            for column in columns:
                if column is target or column.field in best:
                    continue
                stem = set(_words(target.owner)) <= set(column.words)
                if not (stem or column.is_named("reference")):
                    continue
                checked = [each for each in column.profile.sketch.sample if each <= limit]
                share = len(known.intersection(checked)) / max(len(checked), 1)
                if share >= _MIN_CONTAINED:
                    certain = len(checked) == column.profile.distinct
                    reason = f"its values are those of {key.field}"
                    best[column.field] = Reference(column.field, key, share, certain, False, reason)
    return [best[field] for field in sorted(best)]


def _key(column: _Column) -> Key | None:
    profile = column.profile
    if not column.always_filled or not profile.unique or column.is_named("measure"):
        return None
    if profile.count < (_MIN_NAMED if column.is_named("id") else _MIN_UNNAMED):
        return None
    forms = profile.formats.counts
    odd = any(" " in f or f in (formats.TEXT, formats.URL) or _FRACTION.fullmatch(f) for f in forms)
    if not column.is_named("id") and (odd or profile.dates or profile.numbers):
        return None
    reason = f"all {profile.count:,} values differ"
    return Key(column.field, column.owner, profile.distinct_is_exact, False, reason)


def _columns(tree: StructureTree) -> Iterator[_Column]:
    for name, original in sorted(tree.originals.items()):
        for attribute, values in sorted(original.stats.attributes.items()):
            if values.profile and not names.is_declaration(attribute):
                filled = values.profile.count == original.stats.count
                yield _Column(Field(name, attribute), name, values, values.profile, filled)
        by_parent = defaultdict(list)
        for (parent, _), stats in sorted(original.places.items()):
            by_parent[names.written(parent)].append(stats)
        for parent, parts in by_parent.items():
            stats = parts[0] if len(parts) == 1 else combined(parts)
            if parent in tree.originals and (profile := stats.text.profile):
                owner = tree.originals[parent].stats
                filled = profile.count == stats.count == owner.chains.holders[name] == owner.count
                yield _Column(Field(name, "", parent), parent, stats.text, profile, filled)


def _words(name: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(names.local(name))]


@cache
def _vocabulary() -> dict[str, frozenset[str]]:
    kinds = json.loads(Path(__file__).with_name("key_names.json").read_bytes())
    return {kind: frozenset(words.split()) for kind, words in kinds.items()}
