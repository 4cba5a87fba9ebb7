"""What a run changes in products and rows: counts with samples, which its report stores."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from dtd.wording import plural

PUBLISHED_SAMPLES = 3
HELD_SAMPLES = 20
"""A held run's rows are rolled back, so its samples are all that can be shown of it."""

MAX_TEXT = 120
MAX_FIELDS = 6


class ChangeKind(StrEnum):
    """What happens to a product or row. A product has the first kind that applies."""

    REMOVED = "removed"
    PRICE_LOST = "price_lost"
    PRICE = "price"
    AVAILABILITY = "availability"
    ADDED = "added"
    CHANGED = "changed"
    REPAIRED = "repaired"
    """No change: the first products that a held run's suggested mapping gives."""


_HEADINGS = {
    ChangeKind.REMOVED: ("{things} removed", "{things} would be removed"),
    ChangeKind.PRICE_LOST: ("{prices} lost", "{prices} would be lost"),
    ChangeKind.PRICE: ("{prices} changed", "{prices} would change"),
    ChangeKind.AVAILABILITY: (
        "{things} changed in availability",
        "{things} would change in availability",
    ),
    ChangeKind.ADDED: ("{things} added", "{things} would be added"),
    ChangeKind.CHANGED: ("{things} changed", "{things} would change"),
    ChangeKind.REPAIRED: ("", "With the suggested repair, the first products would read"),
}


@dataclass(frozen=True)
class FieldChange:
    """One value, before and after. None is no value."""

    name: str
    old: str | None
    new: str | None
    unit: str | None = None
    """The currency or unit of both."""

    @classmethod
    def of(cls, name: str, old: str, new: str, unit: str | None = None) -> "FieldChange":
        """With long values cut around their first difference."""
        from mapper.diff.excerpts import shorten_pair  # A run that finds nothing new needs none.

        old, new = shorten_pair(old, new)
        return cls(name[:MAX_TEXT], old or None, new or None, unit)

    @property
    def sides(self) -> tuple[str, str]:
        """Both values for display, with the unit after the last that there is."""
        unit = f" {self.unit}" if self.unit else ""
        if self.new is None:
            return f"{self.old}{unit}", "none"
        return self.old or "none", f"{self.new}{unit}"

    def __str__(self) -> str:
        return "{} {} to {}".format(self.name, *self.sides)


@dataclass(frozen=True)
class ItemChange:
    """One product or row."""

    title: str
    key: int | None = None
    id: str | None = None
    """The shop's own."""
    details: str | None = None
    """For one that is added or removed: its price, or a row's first values."""
    fields: tuple[FieldChange, ...] = ()
    document_id: int | None = None

    def __str__(self) -> str:
        what = "; ".join(map(str, self.fields)) or self.details
        return f"{self.title}: {what}" if what else self.title


@dataclass(frozen=True)
class ChangeGroup:
    """The products, or the rows of one table, that change in one way."""

    kind: ChangeKind
    count: int
    samples: tuple[ItemChange, ...] = ()
    table: str | None = None
    """The name of a table or of a view's source. None for products."""
    sql_name: str | None = None

    def heading(self, *, held: bool = False) -> str:
        """`3 products added`, or for a held run `3 products would be added`."""
        things = plural(self.count, "product" if self.table is None else "row")
        things += f" of “{self.table}”" if self.table else ""
        return _HEADINGS[self.kind][held].format(things=things, prices=plural(self.count, "price"))

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "ChangeGroup":
        samples = tuple(
            ItemChange(**item | {"fields": tuple(FieldChange(**each) for each in item["fields"])})
            for item in data["samples"]
        )
        return cls(
            ChangeKind(data["kind"]), data["count"], samples, data["table"], data["sql_name"]
        )
