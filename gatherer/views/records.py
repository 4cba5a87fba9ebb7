"""The records of a source: text by field, with lists and tuples nested to any depth."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from gatherer.views.plan import ChosenField

COMMON_SHARE = 0.8

Record = dict[str, Any]
Key = tuple[str, ...]
"""The join values that a source is fetched for. It is empty for one that is fetched once."""


@dataclass(frozen=True)
class SourceFields:
    """A source's fields, as its extractor declares them or as its records show them."""

    names: list[str]
    always: frozenset[str]
    """The fields that every record has."""
    nested: frozenset[str]
    """The fields that never hold a single text."""

    @classmethod
    def named(cls, names: list[str]) -> "SourceFields":
        """Fields that every record has, none of them nested."""
        return cls(names, frozenset(names), frozenset())

    @classmethod
    def from_records(cls, records: list[Record]) -> "SourceFields":
        counts = Counter(name for record in records for name in record)
        values = [(name, value) for record in records for name, value in record.items() if value]
        flat = {name for name, value in values if isinstance(value, str)}
        always = (name for name, count in counts.items() if count == len(records))
        return cls(list(counts), frozenset(always), frozenset(n for n, _ in values) - flat)

    def find(self, name: str) -> str | None:
        """The field with a name, ignoring case, as the source spells it."""
        alike = (each for each in self.names if each.casefold() == name.casefold())
        return name if name in self.names else next(alike, None)

    def narrowed(self, chosen: tuple[ChosenField, ...]) -> "SourceFields":
        """The chosen fields that exist, under their new names. No choice takes all."""
        if not chosen:
            return self
        found = {name: own for name, original in chosen if (own := self.find(original))}
        always, nested = (
            frozenset(name for name, own in found.items() if own in kind)
            for kind in (self.always, self.nested)
        )
        return SourceFields(list(found), always, nested)

    def is_compatible(self, other: "SourceFields") -> bool:
        """Whether two sources can form a union. They may differ in optional fields."""
        return all(map(other.find, self.always)) or all(map(self.find, other.always))


@dataclass(frozen=True)
class Answer:
    """The result of fetching a source for one key."""

    records: list[Record] = field(default_factory=list)
    recipe: str = ""
    """A hash of the site, agent and extractor that gave it. The name is a stored key."""
    missing: bool = False
    """Whether the source has no page for the key."""
    fault: str | None = None
    """Why the last attempt failed. The records are then those of the attempt before."""
    keys: list[list[str]] = field(default_factory=list)
    """For a triggered source that is fetched once for all: the keys that its master had."""
    heading: str | None = None
    """The heading of the HTML page that was fetched for a key."""
    cause: str | None = None
    """Why it is missing."""
    soft_404: str | None = None
    """A hash of the content of a page that was judged to be a soft 404."""
    checked_at: float | None = None
    """When it was fetched, in seconds since 1970."""
    sizes: dict[str, int] = field(default_factory=dict)
    """For a source that is fetched once for all: its highest record count on each recent day."""
    expires_at: float | None = None
    """When a price in it starts or ends, in seconds since 1970."""


def value_of(record: Record, name: str) -> Any:
    """A field's value, whatever the case of its name."""
    if name in record:
        return record[name]
    return next((v for own, v in record.items() if own.casefold() == name.casefold()), None)


def narrowed(record: Record, chosen: tuple[ChosenField, ...]) -> Record:
    """The chosen fields that a record has, under their new names. No choice takes all."""
    if not chosen:
        return record
    if all(original in record for _, original in chosen):
        return {name: record[original] for name, original in chosen}
    spelled = {own.casefold(): own for own in record}
    owns = ((name, o if o in record else spelled.get(o.casefold())) for name, o in chosen)
    return {name: record[own] for name, own in owns if own is not None}


def key_of(record: Record, names: Iterable[str]) -> Key | None:
    """Some fields' texts. None if one has none, as a missing value joins with nothing."""
    values = tuple(value_of(record, name) for name in names)
    return values if all(value and isinstance(value, str) for value in values) else None


def filled_fields(records: Iterable[Record]) -> set[str]:
    return {name for record in records for name, value in record.items() if value}


def common_fields(filled: list[set[str]]) -> set[str]:
    """The names that are in at least four of five of the sets."""
    counts = Counter(name for names in filled for name in names)
    return {name for name, count in counts.items() if count >= COMMON_SHARE * len(filled)}


def distinct(records: Iterable[Record]) -> list[Record]:
    return list({json.dumps(record, sort_keys=True): record for record in records}.values())
