"""Names that differ from one another."""

from collections.abc import Iterable


class Names:
    """Hands out each name once, without regard to case: `Prices`, `Prices 2`, and so on."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._counts = {name.casefold(): 1 for name in taken}

    def take(self, wanted: str) -> str:
        """The name, with a number if it was taken."""
        name, key = wanted, wanted.casefold()
        while name.casefold() in self._counts:
            self._counts[key] += 1
            name = f"{wanted} {self._counts[key]}"
        self._counts[name.casefold()] = 1
        return name
