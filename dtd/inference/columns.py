"""A tree's profiled fields, each with the element that it describes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from dtd import names
from dtd.inference.field_names import FieldName
from dtd.inference.profile import Profile
from dtd.inference.stats import SAMPLE_CHARACTERS, ElementStats, Values, combined
from dtd.inference.structure import Original, StructureTree
from dtd.inference.summaries.distinct import hash_of

_INTEGER = re.compile(r"-?9+")
_SEPARATORS = re.compile(r"[\s,;|]+")
_MAX_TOKENS = 1024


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


@dataclass(eq=False)
class Column:
    """A field and its values."""

    field: Field
    owner: str
    """The element that the field describes: its own for an attribute, the parent for a text."""
    values: Values
    profile: Profile
    always_filled: bool
    """Whether each owner has exactly one value."""
    parts: tuple["Column", ...] = ()
    """The same attribute under each parent, if there are several."""

    @cached_property
    def name(self) -> FieldName:
        return FieldName.of(self.field.attribute or self.field.element)

    @cached_property
    def owner_name(self) -> FieldName:
        return FieldName.of(self.owner)

    @cached_property
    def has_spaces(self) -> bool:
        return any(len(text.split()) > 1 for text in self.values.examples())

    @cached_property
    def is_integer(self) -> bool:
        return all(map(_INTEGER.fullmatch, self.profile.formats.counts or "A"))

    @cached_property
    def density(self) -> float:
        """For numbers, the share of those in their range that occur. Otherwise 0."""
        numbers = self.profile.numbers
        return self.profile.distinct / float(numbers.greatest - numbers.least + 1) if numbers else 0

    @cached_property
    def has_lists(self) -> bool:
        return any(map(_SEPARATORS.search, self._texts))

    @cached_property
    def _texts(self) -> set[str]:
        """Some whole values."""
        kept = {key for key in self.profile.values.counts if "\0" not in key}
        return kept | {text for text in self.values.examples() if len(text) < SAMPLE_CHARACTERS}

    @cached_property
    def tokens(self) -> set[int]:
        """The hashes of the items of some values, if those may be lists or `#id` links."""
        texts = self._texts
        items = {item.removeprefix("#") for text in texts for item in _SEPARATORS.split(text)}
        return set() if items == texts else set(sorted(map(hash_of, items - {""}))[:_MAX_TOKENS])


def columns_of(tree: StructureTree) -> Iterator[Column]:
    """Every attribute and, under each parent, every text that has a profile."""
    for name, original in sorted(tree.originals.items()):
        by_parent = _by_parent(original)
        for attribute in sorted(original.stats.attributes):
            if column := _attribute(Field(name, attribute), original.stats):
                if len(by_parent) > 1 and "" not in by_parent:
                    parts = (_attribute(Field(name, attribute, p), s) for p, s in by_parent.items())
                    column.parts = tuple(filter(None, parts))
                yield column
        for parent, stats in by_parent.items():
            if parent in tree.originals and (profile := stats.text.profile):
                owner = tree.originals[parent].stats
                filled = profile.count == stats.count == owner.chains.holders[name] == owner.count
                yield Column(Field(name, "", parent), parent, stats.text, profile, filled)


def _by_parent(original: Original) -> dict[str, ElementStats]:
    if len(original.places) == 1:
        return {names.written(parent): original.stats for parent, _ in original.places}
    groups = defaultdict(list)
    for (parent, _), stats in sorted(original.places.items()):
        groups[names.written(parent)].append(stats)
    return {parent: combined(parts, names.written) for parent, parts in groups.items()}


def _attribute(field: Field, stats: ElementStats) -> Column | None:
    values = stats.attributes.get(field.attribute)
    if values is None or values.profile is None or names.is_declaration(field.attribute):
        return None
    return Column(field, field.element, values, values.profile, values.profile.count == stats.count)
