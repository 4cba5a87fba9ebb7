"""The record of what the reader had to repair."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Repair:
    """One kind of repair in one document: how often it was made, and the first line."""

    source: str
    what: str
    line: int
    count: int

    def __str__(self) -> str:
        times = f" ({self.count:,} times; this is the first)" if self.count > 1 else " (once)"
        return f"{self.source}:{self.line}: {self.what}{times}"


class RepairLog:
    """Counts one document's repairs by kind."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._kinds: dict[str, list[int]] = {}

    def __contains__(self, what: str) -> bool:
        return what in self._kinds

    def note(self, what: str, line: int, count: int = 1) -> None:
        """Count a repair. Only the first line of each kind is kept."""
        self._kinds.setdefault(what, [line, 0])[1] += count

    def repairs(self) -> list[Repair]:
        """The repairs so far, in order of line."""
        found = [Repair(self.source, what, line, n) for what, (line, n) in self._kinds.items()]
        return sorted(found, key=lambda repair: (repair.line, repair.what))
