"""The sampled records of one kind, as columns of values."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from dtd.xml_names import from_xml_name
from mapper.matching.keyed_lists import is_coded
from mapper.products.rows import OWN_TEXT, RecordRow, is_selector_path, parse_steps
from mapper.values.data_files import load_data
from mapper.values.text import PLACEHOLDERS
from mapper.vocabulary.meanings import means, qualifier_words

_BY_COUNTRY = ("price", "cost", "shipping", "stock")
"""Inside these, `de` is a country and not a language."""


@dataclass(eq=False)
class Column:
    """The sampled values at one path, with their statistics."""

    path: str
    position: int
    cells: dict[int, list[str]]
    """The values of each row that has any, by row number."""
    record_numbers: list[int]
    """For every row, the number of its record. Variants share one."""
    in_variant: bool
    is_annotation: bool
    """Whether this is an attribute of an element that has text of its own."""
    glossary: dict[str, str] = field(default_factory=dict)
    """What some names mean on the platform that wrote the records."""

    @cached_property
    def values(self) -> list[str]:
        return [texts[0] for texts in self.cells.values()]

    @property
    def fill_rate(self) -> float:
        return len(self.cells) / len(self.record_numbers)

    @cached_property
    def distinct(self) -> float:
        """The share of values that are distinct. A value that variants inherit counts once."""
        records = {self.record_numbers[row] for row in self.cells}
        return len(self._counts) / len(self.cells if self.in_variant else records)

    @property
    def is_constant(self) -> bool:
        return len(self._counts) == 1 and len(self.cells) > 1

    @property
    def is_single(self) -> bool:
        return all(len(texts) == 1 for texts in self.cells.values())

    @cached_property
    def multi_share(self) -> float:
        return sum(len(set(texts)) > 1 for texts in self.cells.values()) / len(self.cells)

    @cached_property
    def mean_length(self) -> float:
        return sum(map(len, self.values)) / len(self.values)

    def share(self, test: Callable[[str], object]) -> float:
        return sum(count for value, count in self._counts.items() if test(value)) / len(self.cells)

    @cached_property
    def names(self) -> list[str]:
        """The names along the path. A list entry is named by its selector's value, not its tag."""
        names = [
            self.glossary.get(name.lower().strip("*"), name) for name in map(_step_name, self.steps)
        ]
        if len(names) > 1 and _is_locale(names[-1]) and not means(names[-2], *_BY_COUNTRY):
            names[-1] = "language"
        return names or ["value"]

    @property
    def name(self) -> str:
        return self.names[-1]

    @property
    def full_name(self) -> str:
        return " ".join(self.names)

    @cached_property
    def steps(self) -> list[re.Match[str]]:
        return parse_steps(self.path) or []

    @property
    def is_selector(self) -> bool:
        return is_selector_path(self.path)

    @property
    def container(self) -> str:
        """The path of the enclosing element, with its closing slash."""
        return self.path[: self.steps[-1].start()] if self.steps else ""

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(self.values)


def build_columns(records: list[list[RecordRow]], variants: str | None) -> list[Column]:
    record_numbers = [number for number, rows in enumerate(records) for _ in rows]
    cells: defaultdict[str, dict[int, list[str]]] = defaultdict(dict)
    for number, row in enumerate(row for rows in records for row in rows):
        for path, texts in row.values.items():
            if filled := [text for text in texts if text not in PLACEHOLDERS]:
                cells[path][number] = filled
    glossary = _glossary({from_xml_name(path).lower().strip("*") for path in cells})
    return [
        Column(
            path,
            position,
            found,
            record_numbers,
            in_variant=variants is not None and path.startswith(f"{variants}/"),
            is_annotation=path.rpartition("/@")[0] in cells,
            glossary=glossary,
        )
        for position, (path, found) in enumerate(cells.items())
        if parse_steps(path) or path == OWN_TEXT
    ]


def _glossary(paths: set[str]) -> dict[str, str]:
    platforms = load_data("mapper.matching", "glossaries").values()
    for platform in platforms:
        if any(paths.issuperset(needed.split("+")) for needed in platform["needs"].split()):
            return dict(platform["names"])
    return {}


def _is_locale(name: str) -> bool:
    found = re.fullmatch(r"([a-z]+)(?:[-_][A-Za-z]{2})?", name)
    return found is not None and found[1] in qualifier_words("locale")


def _step_name(step: re.Match[str]) -> str:
    name, code = from_xml_name(step["name"].lstrip("@")), (step["code"] or "")[1:-1]
    if not re.search(r"[^\W\d]", code) or means(step["selector"], "currency", "language"):
        return name
    return f"{name} {code}" if is_coded(name) else code
