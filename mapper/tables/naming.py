"""Names that differ from one another."""

from collections.abc import Iterable

_MOST_UNDERSCORES = 7


class Names:
    """Hands out each name once, without regard to case: `Prices`, `Prices 2`, and so on."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._counts = {name.casefold(): 1 for name in taken}

    def take_header(self, wanted: str) -> str:
        """A column's name. It gains `_` if it was taken: a number would read as part of it."""
        names = (wanted + "_" * count for count in range(_MOST_UNDERSCORES + 1))
        return self.take(
            next((name for name in names if name.casefold() not in self._counts), wanted)
        )

    def take(self, wanted: str) -> str:
        """The name, with a number if it was taken."""
        name, key = wanted, wanted.casefold()
        while name.casefold() in self._counts:
            self._counts[key] += 1
            name = f"{wanted} {self._counts[key]}"
        self._counts[name.casefold()] = 1
        return name
