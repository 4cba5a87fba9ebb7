"""What the dates and times of one column show."""

from collections import Counter
from collections.abc import Iterator

from mapper.tables.dates import ORDERS, Written, exists, month_in, orders_of
from mapper.tables.languages import date_order, date_words
from mapper.tables.model import Type
from mapper.tables.readings import DateReading
from mapper.tables.words import entry

_MOST_PHRASES = 512
_LEAP_YEAR = 2000
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


class DateEvidence:
    """Counts of the orders, words and clocks in a column."""

    def __init__(self) -> None:
        self.count = 0
        self.times = 0
        """How many values are a time alone."""
        self._kinds: Counter[tuple[tuple[str, ...], tuple[str, ...], int]] = Counter()
        """By possible orders, words, and the days that a named month must have."""
        self._clocks: set[str] = set()
        self._example: str | None = None
        self._firsts: set[int] = set()
        self._seconds: set[int] = set()
        self._dotted = True
        self._lossy = False

    def add(self, text: str, parts: Written, count: int) -> None:
        """Count a text that has the form of a date or a time."""
        clock = parts.clock
        self._clocks.add("none" if clock is None else "zoned" if clock.tzinfo else "local")
        self._lossy |= parts.late or parts.short or text[-1] in "*†‡"
        self.count += count
        if not parts.days:
            self.times += count
            self._lossy |= "zoned" in self._clocks
            return
        order, year, month, day = parts.days[0]
        orders, needed = orders_of(parts), 0
        if order == "named":
            needed = 99 if not (day and year) else max(day, 28)
            needed += day == 29 and not exists(year, 2, 29)
        elif len(parts.days) > 1:
            self._dotted &= parts.dotted
            self._firsts.add(day)
            self._seconds.add(month)
            if self._example is None and (month != day or parts.short):
                self._example = text
        kind = (orders, parts.words, needed)
        if kind in self._kinds or len(self._kinds) < _MOST_PHRASES:
            self._kinds[kind] += count

    @property
    def proven_order(self) -> str | None:
        """The order that the values alone show."""
        best = self._best_orders()
        best = [order for order in best if order != "ymd"] or best
        return best[0] if len(best) == 1 else None

    @property
    def is_open(self) -> bool:
        """Whether more than one order fits, and they give different dates."""
        return self._example is not None and len(self._best_orders()) > 1

    def reading(self, language: str | None, hint: str | None) -> tuple[DateReading, int]:
        """The best reading, and how many values it reads."""
        if self.times * 2 > self.count:
            return DateReading(Type.TIME), self.times
        order, doubt = self._order(language, hint)
        names: dict[str, int] = {}
        most = self._read_with(order, names)
        possible = sum(count for kind, count in self._kinds.items() if order in kind[0])
        for candidate in _languages(language):
            if most >= 0.9 * possible and (names or most == possible):
                break
            if (read := self._read_with(order, date_words(candidate))) > most:
                names, most = date_words(candidate), read
        kind = Type.DATE if self._clocks == {"none"} else Type.DATETIME
        return DateReading(kind, doubt, order=order, names=names), most

    @property
    def exact(self) -> bool:
        """Whether the values would say all that the texts do."""
        return not self._lossy and len(self._clocks) == 1

    def _best_orders(self) -> list[str]:
        fits = {
            order: sum(count for kind, count in self._kinds.items() if order in kind[0])
            for order in ORDERS
        }
        return [order for order in ORDERS if fits[order] == max(fits.values())]

    def _order(self, language: str | None, hint: str | None) -> tuple[str, str | None]:
        best = self._best_orders()
        if len(best) == 1 or self._example is None:
            return best[0], None
        if hint is not None and hint in best:
            return hint, None
        if (usual := date_order(language)) in best and not (self._dotted and usual == "mdy"):
            return usual or best[0], None
        if proven := self.proven_order:
            return proven, None
        if self._dotted:
            return "dmy", None
        order = self._likelier(language)
        doubt = f"day and month cannot be told apart in {self._example}"
        return order, f"{doubt}, which was read {_ORDER_NAMES[order]}"

    def _likelier(self, language: str | None) -> str:
        """A guess: in a run of dates it is the month that stays, unless all fall on the 1st."""
        if len(self._firsts) > 2 and len(self._seconds) == 1 and self._seconds != {1}:
            return "dmy"
        if len(self._seconds) > 2 and len(self._firsts) == 1 and self._firsts != {1}:
            return "mdy"
        american = "/" in (self._example or "") and (language or "").startswith("en")
        return "mdy" if american else "dmy"

    def _read_with(self, order: str, names: dict[str, int]) -> int:
        total = 0
        for (orders, words, needed), count in self._kinds.items():
            month = month_in(words, names)
            if order in orders and month is not None:
                total += count if not needed or exists(_LEAP_YEAR, month, needed) else 0
        return total


def _languages(first: str | None) -> Iterator[str]:
    if first:
        yield first
    yield from entry("dates")["languages"].split()
