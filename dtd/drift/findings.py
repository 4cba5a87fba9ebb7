"""What a drift check reports, and the patterns that leave paths out of it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

_EXAMPLE_CHARACTERS = 60


class DriftKind(StrEnum):
    """docs/reference/drift.md describes each kind."""

    ROOT = "root"
    NAMESPACE = "namespace"
    NEW = "new"
    VANISHED = "vanished"
    RENAMED = "renamed"
    MOVED = "moved"
    REQUIRED = "required"
    REPEATS = "repeats"
    ORDER = "order"
    EMPTY = "empty"
    MAGNITUDE = "magnitude"
    FORMAT = "format"
    CODES = "codes"


@dataclass(frozen=True)
class Finding:
    """One way in which the new documents differ. `str` gives it as one line."""

    kind: DriftKind
    path: str
    summary: str
    before: str
    after: str
    example: str | None = None
    """A value from the new documents, or from the earlier ones if it is gone."""
    tolerated: bool = False
    """Whether it is a rare novelty in documents that keep showing such."""

    def __str__(self) -> str:
        example = f", e.g. {quoted(self.example)}" if self.example else ""
        line = f"{self.path}: {self.summary}: was {self.before}, now {self.after}{example}"
        return "".join(char if char.isprintable() else " " for char in line)


def quoted(value: str) -> str:
    cut = "…" * (len(value) > _EXAMPLE_CHARACTERS)
    return f'"{value[:_EXAMPLE_CHARACTERS]}{cut}"'


class PathFilter:
    """Matches the paths that some patterns name, and all below them.

    A pattern starts at the root if it starts with `/`, or else at any step. `*` stands for any
    part of one step.
    """

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = [re.compile(_expression(pattern)) for pattern in patterns]

    def matches(self, path: str) -> bool:
        return any(pattern.search(path) for pattern in self._patterns)


def _expression(pattern: str) -> str:
    is_absolute = pattern.startswith("/") and not pattern.startswith("//")
    steps = "[^/]*".join(map(re.escape, re.split(r"\*+", pattern.strip("/"))))
    return rf"{'^' * is_absolute}/{steps}(?:/|\Z)"
