"""What a data dictionary says, ready to be shown. `builder.py` makes it from a structure tree."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal


@dataclass(frozen=True)
class Link:
    label: str
    anchor: str


@dataclass(frozen=True)
class Fill:
    """How often the occurrences of a parent have a field."""

    parents: int
    present: int
    """The parents that have it at least once."""
    count: int
    """Its own occurrences."""
    empty: int = 0
    nil: int = 0

    @property
    def absent(self) -> int:
        return self.parents - self.present

    @property
    def repeats(self) -> bool:
        return self.count > self.present

    @property
    def filled(self) -> int | None:
        """The parents in which it has content. The counts cannot tell if only some repeats do."""
        blank = self.empty + self.nil
        if blank == self.count:
            return 0
        return None if blank and self.repeats else self.present - blank

    @property
    def cardinality(self) -> str:
        if self.repeats:
            return "0..n" if self.absent else "1..n"
        return "0..1" if self.absent else "1"


@dataclass(frozen=True)
class ValueSummary:
    """The values of one field. Whatever is not known, or is to be left out, is empty."""

    type: str
    facts: tuple[str, ...] = ()
    """The number of distinct values, and their length."""
    range: str = ""
    commonest: tuple[tuple[str, str], ...] = ()
    """Values, each with its count in words."""
    examples: tuple[str, ...] = ()


@dataclass(eq=False)
class Field:
    """A child element, an attribute or the text of an element: one row of an entry."""

    kind: Literal["element", "attribute", "text"]
    link: Link
    fill: Fill
    values: ValueSummary | None = None
    under: Link | None = None
    """The owner's parent that the figures are for, if the owner has several."""
    fill_by_parent: list[tuple[Link, Fill]] = field(default_factory=list)
    attributes: "list[Field]" = field(default_factory=list)
    """Those of an element with no entry of its own."""
    entry: "Entry | None" = field(default=None, repr=False)
    """The entry of an element that has child elements."""
    is_home: bool = False
    """Whether the entry is drawn here, and not under another parent."""
    is_recursive: bool = False
    namesakes: "Name | None" = field(default=None, repr=False)
    """Set if other parents have an element of this name too."""
    key: str = ""
    """What kind of key it is, if it is one."""
    reference: Link | None = None
    """The key that its values probably come from."""


@dataclass(frozen=True)
class Reference:
    """A field whose values are probably those of a key."""

    source: Link
    target: Link


@dataclass(eq=False)
class Entry:
    """A root, or an element that has child elements."""

    link: Link
    count: int
    namespace: str
    path: list[Link]
    """Its nearest ancestors, up to the first element that has several parents."""
    depth: int
    documents: int
    """How many documents have it as their root."""
    parents: list[tuple[Link, int]] = field(default_factory=list)
    content_model: str = ""
    fields: list[Field] = field(default_factory=list)

    @cached_property
    def field_count(self) -> int:
        """An attribute counts once, though it has a row for each parent."""
        return len({(each.kind, each.link.label) for each in self.fields})


@dataclass(eq=False)
class Name:
    """An element's name in the index, with a link to its row under each parent."""

    link: Link
    parents: list[Link] = field(default_factory=list)

    @property
    def is_shared(self) -> bool:
        return len(self.parents) > 1


@dataclass(frozen=True)
class Dictionary:
    entries: list[Entry]
    """Each is followed by those that are drawn below it."""
    index: list[Name]
    attribute_count: int
    record: tuple[Link, int] | None
    keys: list[Link]
    references: list[Reference]
    namespaces: list[tuple[str, str]]
    """Prefixes, and what they stand for."""
    has_samples: bool
    has_statistics: bool

    @property
    def roots(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.documents]

    @property
    def documents(self) -> int:
        return sum(entry.documents for entry in self.entries)
