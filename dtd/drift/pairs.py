"""A field of the saved tree, beside the same field of the new one."""

from dataclasses import dataclass

from dtd.drift.findings import DriftKind, Finding
from dtd.drift.outline import Field
from dtd.drift.significance import ALPHA, UNLIKELY, Share, Units
from dtd.xml_names import from_xml_name

_CONVERTED_ROOTS = ("rows", "json")
"""The roots of converted tables and JSON, whose columns and keys may come in any order."""


@dataclass(frozen=True)
class Pair:
    """`path` has the saved tree's names."""

    old: Field
    new: Field
    path: str
    units: Units
    is_irregular: bool
    """Whether the earlier documents are irregular, so that a rare exception means little."""
    is_frame: bool = True
    """Whether every earlier document had it exactly once, as a feed has its head."""
    record: Field | None = None
    """The element, this one or one above it, that `units` counts. None for the documents."""

    @property
    def is_converted(self) -> bool:
        return self.path[1:].partition("/")[0] in _CONVERTED_ROOTS

    def departs(self, before: Share, after: Share) -> bool:
        """Whether a share rose. Less will do where regular documents never had the thing."""
        level = ALPHA if before.hits or self.is_irregular else UNLIKELY
        return self.units.chance_of_rise(before, after) < level

    def path_of(self, child: Field) -> str:
        return f"{self.path}/{step_of(child)}"

    def finding(
        self, kind: DriftKind, summary: str, before: str, after: str, example: str | None
    ) -> Finding:
        return Finding(kind, self.path, summary, before, after, example)


def step_of(field: Field) -> str:
    """A field's name as its source has it: `Unit price`, not `Unit_x0020_price`."""
    return from_xml_name(field.step)
