"""The sampled records of one kind, as columns of values."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from dtd.reading.parsing import Element
from mapper.products.matching.vocabulary import means, means_only
from mapper.products.records import local_name
from mapper.products.rows import Row, steps_of
from mapper.products.values.text import is_placeholder

_MOST_CODES = 12
_DEEPEST = 6
_CODED = ("price", "cost", "id", "code", "image", "url", "description", "gtin", "amount")


@dataclass(eq=False)
class Column:
    """The values at one path."""

    path: str
    position: int
    cells: dict[int, list[str]]
    """By the number of the row."""
    rows: int
    in_variant: bool = False

    @cached_property
    def values(self) -> list[str]:
        """The first value of each row that has one."""
        return [texts[0] for texts in self.cells.values()]

    @property
    def fill(self) -> float:
        """The share of rows that have a value."""
        return len(self.cells) / self.rows

    @cached_property
    def distinct(self) -> float:
        """The share of values that differ from all before them."""
        return len(set(self.values)) / len(self.values)

    @cached_property
    def multiple(self) -> float:
        """The share of filled rows that have several different values."""
        return sum(len(set(texts)) > 1 for texts in self.cells.values()) / len(self.cells)

    @cached_property
    def length(self) -> float:
        """The mean length of a value."""
        return sum(map(len, self.values)) / len(self.values)

    def share(self, test: Callable[[str], object]) -> float:
        """The share of values that pass a test."""
        counts = Counter(self.values)
        return sum(count for value, count in counts.items() if test(value)) / len(self.values)

    @cached_property
    def names(self) -> list[str]:
        """The words along the path. A list entry goes by its own name, not by its tag."""
        found = []
        for step in steps_of(self.path.replace("../", "").lstrip("/")) or ():
            name, selector = step["name"].lstrip("@"), step["selector"] or ""
            code = (step["code"] or "")[1:-1]
            if not code or means(selector, "currency", "quantity", "min", "language"):
                found.append(name)
            else:
                found.append(f"{name} {code}" if means(name, *_CODED) else code)
        return found

    @cached_property
    def is_selector(self) -> bool:
        """Whether this is the name of a list entry, and not its value."""
        steps = steps_of(self.path) or []
        return len(steps) > 1 and steps[-2]["selector"] == steps[-1]["name"]

    @property
    def container(self) -> str:
        """The path of the enclosing element."""
        steps = steps_of(self.path) or []
        return self.path[: steps[-1].start()] if steps else ""


def columns_of(rows: list[Row], variants: str | None) -> list[Column]:
    """Columns in the order in which they first appear."""
    cells: defaultdict[str, dict[int, list[str]]] = defaultdict(dict)
    for number, row in enumerate(rows):
        for path, texts in row.values.items():
            if real := [text for text in texts if not is_placeholder(text)]:
                cells[path][number] = real
    return [
        Column(path, position, found, len(rows), bool(variants and path.startswith(f"{variants}/")))
        for position, (path, found) in enumerate(cells.items())
    ]


def nested(records: list[Element]) -> dict[str, list[Element]]:
    """The elements inside some records, by their plain path."""
    found: defaultdict[str, list[Element]] = defaultdict(list)
    level = [("", record) for record in records]
    for _ in range(_DEEPEST):
        level = [
            (f"{path}/{local_name(child.tag)}".lstrip("/"), child)
            for path, element in level
            for child in element.iterchildren("*")
        ]
        for path, element in level:
            found[path].append(element)
    return found


def repeats(elements: list[Element]) -> bool:
    """Whether any two of the elements have the same parent."""
    return len({element.getparent() for element in elements}) < len(elements)


def find_lists(inside: dict[str, list[Element]], variants: str | None) -> dict[str, str]:
    """The elements whose meaning is set by a name or a code, and where that code is."""
    lists = {}
    for path, elements in inside.items():
        on_the_way = variants and f"{variants}/".startswith(f"{path}/")
        if not on_the_way and (selector := _selector(path, elements[:600])):
            lists[path] = selector
    return lists


def _selector(path: str, elements: list[Element]) -> str | None:
    *above, name = path.split("/")
    codes: defaultdict[str, list[str]] = defaultdict(list)
    for element in elements:
        for key, value in dict(_leaves(element)).items():
            codes[key].append(value)
    has_text = any((element.text or "").strip() for element in elements)
    has_children = any(len(element) for element in elements)
    has_value = has_text or any(means_only(key, "value", "param ?") for key in codes)
    codes = defaultdict(list, {k: v for k, v in codes.items() if len(v) >= 0.9 * len(elements)})

    def first(concept: str, beside: str) -> str | None:
        return next((key for key in codes if means_only(key, concept, beside)), None)

    if (
        means(name, *_CODED)
        or (means_only(name, "value", "?")
        and above
        and means(above[-1], *_CODED))
    ):
        # A price list, or identifiers of several kinds. Few codes, which tell the entries apart.
        for concept in ("type", "name", "min", "quantity", "currency", "group", "code", "id"):
            key = first(concept, "price type code id name quantity amount wrapper list other ?")
            few = key and len(set(codes[key])) <= _MOST_CODES and (len(codes) > 1 or has_text)
            worded = concept == "type" or (concept == "name" and has_text)
            if key and few and (worded or (means(name, "price") and _tells_apart(elements, key))):
                return key
        return None
    listed = means(name, "param", "option") or bool(above and means(above[-1], "param", "extra"))
    entity = means(name, "brand", "category", "seller", "stock", "shipping", "item", "product")
    if (has_value or (listed and has_children)) and (listed or not entity):
        for concept in ("name", "param", "code", "id", "type") if listed else ("name", "id"):
            key = first(concept, "param option name code id wrapper")
            if key and (listed or concept == "name" or (means_only(key, "id") and repeats(elements))):
                return key if len(codes) > 1 or has_text or has_children else None
    return None


def _tells_apart(elements: list[Element], key: str) -> bool:
    marked = {(element.getparent(), dict(_leaves(element)).get(key)) for element in elements}
    return repeats(elements) and len(marked) > len({parent for parent, _ in marked})


def _leaves(element: Element) -> Iterator[tuple[str, str]]:
    for key, value in element.items():
        if value.strip():
            yield f"@{local_name(key)}", value.strip()
    for child in element.iterchildren("*"):
        if text := (child.text or "").strip():
            yield local_name(child.tag), text
