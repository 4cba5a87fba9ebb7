"""A structure tree as fields within fields, whatever prefixes its documents chose."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from dtd import names
from dtd.drift.significance import Share
from dtd.inference.stats import ElementStats, Place, Values, combined
from dtd.inference.structure import StructureTree, places_of
from dtd.names import EDGE

_MIN_DOCUMENTS = 10
_MIN_SINGLETONS = 2
_RECORDS_PER_DOCUMENT = 5
_BURST = 3
_BURSTY_FIELDS = 0.25


@dataclass(frozen=True)
class Field:
    """An element under one parent, or an attribute of one."""

    key: str
    """The name with its namespace and no prefix, after `@` for an attribute."""
    step: str
    """The name as a path shows it."""
    holders: int
    """How many of the parents have it."""
    values: Values
    element: ElementStats | None = None
    place: Place = (EDGE, EDGE)
    repeats: bool = False

    @property
    def local(self) -> str:
        return names.local(self.key.removeprefix("@"))

    @property
    def namespace(self) -> str:
        return names.namespace(self.key.removeprefix("@"))

    @property
    def count(self) -> int:
        return self.element.count if self.element else self.values.count

    @property
    def fill(self) -> Share:
        """The occurrences that have text or children."""
        blank = self.values.empty + (self.element.nilled if self.element else 0)
        return Share(self.count - blank, self.count)

    @property
    def filled(self) -> int:
        """How many of the parents have it with text or children."""
        return round(self.holders * self.fill.rate)

    @property
    def children(self) -> set[str]:
        return set(self.element.chains.holders) if self.element else set()

    @property
    def example(self) -> str | None:
        return next(iter(self.values.examples(1)), None)


class Outline:
    """The fields of a tree. `top` stands for the documents, and its fields are their roots."""

    def __init__(self, tree: StructureTree) -> None:
        parts: defaultdict[Place, list[ElementStats]] = defaultdict(list)
        self._written: dict[str, str] = {}
        for (parent, name), stats in places_of(tree).items():
            parts[names.expanded(parent), names.expanded(name)].append(stats)
            for each in (name, *stats.attributes):
                self._written.setdefault(names.expanded(each), names.written(each))
        self._places = {place: _without_prefixes(each) for place, each in parts.items()}
        top = ElementStats()
        roots = {name: each.count for (parent, name), each in self._places.items() if not parent}
        top.count, top.chains.holders = sum(roots.values()), Counter(roots)
        self.top = Field(EDGE, "", top.count, Values(), top)

    def fields(self, owner: Field) -> dict[str, Field]:
        """An element's attributes and children, by key."""
        if not owner.element:
            return {}
        found = [
            Field(f"@{name}", f"@{self._written[name]}", values.count, values)
            for name, values in sorted(owner.element.attributes.items())
            if not names.is_declaration(name) and names.namespace(name) != names.XSI
        ]
        chains = owner.element.chains
        for name, holders in sorted(chains.holders.items()):
            place = owner.key, name
            stats, repeats = self._places[place], name in chains.repeated
            found.append(
                Field(name, self._written[name], holders, stats.text, stats, place, repeats)
            )
        return {field.key: field for field in found if field.holders}

    def documents_with(self, field: Field) -> int:
        """About how many documents have a value in a field, or else in the fields within it."""
        within = [field] if field.values.profile else self.fields(field).values()
        counts = [each.values.profile.documents for each in within if each.values.profile]
        return min(max(counts, default=field.count), field.count, self.top.count)

    @cached_property
    def record_lists(self) -> set[Place]:
        """Where every document lists records: elements that have fields and come in numbers."""
        found, seen = set(), set()
        spine = list(self.fields(self.top).values())
        for owner in spine:
            for field in self.fields(owner).values():
                if not field.element or field.holders < owner.count or field.place in seen:
                    continue
                seen.add(field.place)
                if field.count >= _RECORDS_PER_DOCUMENT * self.top.count and self.fields(field):
                    found.add(field.place)
                elif not field.repeats:
                    spine.append(field)
        return found

    @cached_property
    def is_open(self) -> bool:
        """Whether these are irregular documents, of which the next may well show a new name.

        By Good and Turing, names that one document had tell of others that are still unseen.
        """
        if self.top.count < _MIN_DOCUMENTS or self.record_lists:
            return False
        singletons = sum(1 in (each.holders, self.documents_with(each)) for each in self._all())
        return singletons >= _MIN_SINGLETONS

    @cached_property
    def is_varied(self) -> bool:
        """Whether documents differ in kind, so that the records of one are no separate cases.

        The sign is many fields that abound in some documents and are absent from most.
        """
        if self.top.count < _MIN_DOCUMENTS or len(self.fields(self.top)) > 1:
            return False
        spread = [(self.documents_with(field), field.count) for field in self._all()]
        bursts = sum(
            2 * some <= self.top.count and count >= _BURST * some for some, count in spread
        )
        return bursts >= _BURSTY_FIELDS * len(spread)

    def _all(self) -> Iterator[Field]:
        for (_, name), stats in self._places.items():
            yield from self.fields(Field(name, "", 0, stats.text, stats)).values()


def _without_prefixes(parts: list[ElementStats]) -> ElementStats:
    first, *others = parts
    is_plain = all(
        name == names.expanded(name) for name in (*first.attributes, *first.chains.holders)
    )
    return first if is_plain and not others else combined(parts, names.expanded)
