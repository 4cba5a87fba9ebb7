"""Scores each column for each field, from its name, its values and its position."""

from dataclasses import dataclass

from mapper.products.mapping import Rule
from mapper.products.matching.columns import Column
from mapper.products.matching.naming import NameFit, name_fit
from mapper.products.matching.signals import SIGNALS
from mapper.products.matching.vocabulary import UNKNOWN, language_of, readings, words_of
from mapper.products.values import codes

THRESHOLD = 0.36

_VAGUE = frozenset(
    {UNKNOWN, "value", "text", "wrapper", "product", "item", "main", "variant", "param"}
)
_TELLING = ("image", "gtin", "currency", "availability", "url")
"""Fields whose values are so distinctive that a vague or slightly wrong name is no obstacle."""

_ALSO_VAGUE = frozenset({"code", "id", "number", "url", "unit", "name", "status", "large", "list"})


@dataclass(frozen=True)
class Match:
    """The case for one column being one field."""

    field: str
    column: Column
    score: float
    name: NameFit
    value_reason: str

    @property
    def named(self) -> bool:
        """Whether the name speaks for it, and not the values alone."""
        return self.name.score > 0

    def rule(self, **settings: object) -> Rule:
        """The rule, with a confidence and reasons that the UI can show."""
        reasons = [self._name_reason(), self.value_reason]
        return Rule(
            path=self.column.path,
            confidence=round(min(self.score, 1.0), 2),
            reason=", and ".join(filter(None, reasons)),
            **settings,  # type: ignore[arg-type]
        )

    def _name_reason(self) -> str:
        if not self.named:
            return "the name says nothing"
        meaning = " ".join(sorted(self.name.head, key=lambda c: c in ("price", "id", "number")))
        spoken = (language_of(n, c) for n in self.column.names for c in sorted(self.name.head))
        language = next(filter(None, spoken), None)
        return f"the name means {meaning}" + (f" in {language}" if language else "")


def score_columns(columns: list[Column], record: str) -> list[Match]:
    """Every plausible pairing of a column and a field, best first."""
    matches = []
    for column in columns:
        names = tuple(_as_product(name, record) for name in column.names)
        vague = any(reading <= _VAGUE for reading in readings(" ".join(names)))
        loose = any(reading <= _VAGUE | _ALSO_VAGUE for reading in readings(" ".join(names)))
        for field, signal_of in SIGNALS.items():
            if column.is_selector and field != "currency":
                continue
            name = name_fit(field, names)
            by_values = vague or (loose and field in _TELLING)
            if not name.score and not by_values:
                continue
            signal = signal_of(column)
            score = name.score * signal.fit
            if by_values and signal.alone > score and not _listed(column, field):
                name, score = NameFit(), signal.alone
            if name.head == {"status"} and _only_flags(column):
                continue  # A status of 1 could mean anything.
            if score >= THRESHOLD:
                score *= (0.85 + 0.15 * column.fill) * 0.995 ** len(names)
                matches.append(Match(field, column, score, name, signal.reason))
    return sorted(matches, key=lambda match: (-round(match.score, 3), match.column.position))


def _as_product(name: str, record: str) -> str:
    """In a `<wine>`, `wine_name` is the product's name."""
    own = words_of(record)
    words = words_of(name)
    if len(own) != 1 or readings(record) != (frozenset({UNKNOWN}),) or len(own[0]) < 3:
        return name
    if not any(word.startswith(own[0]) or word.endswith(own[0]) for word in words):
        return name
    return " ".join(word.replace(own[0], " product ") for word in words)


def _listed(column: Column, field: str) -> bool:
    """An entry of a name/value list has a name of its own, which would have matched."""
    return "[" in column.path and field not in ("image", "gtin")


def _only_flags(column: Column) -> bool:
    return column.share(lambda text: codes.yes_or_no(text) is not None) > 0.5
