"""Rules, compiled to functions that fetch their raw values from a row."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from lxml import etree

from dtd.reading.parsing import Element
from mapper.products.lookups import Tables, texts_of
from mapper.products.mapping import MappingError, Rule
from mapper.products.records import Record
from mapper.products.rows import Row, is_flat, only_variant

_OUTSIDE = re.compile(r"(?:\.\.(?:/\.\.)*)?(?:/@?[^\W\d][\w.-]*)+")


class Subject:
    """The row being rewritten, in its record."""

    __slots__ = ("_bare", "record", "row", "values")

    def __init__(self, record: Record, row: Row) -> None:
        self.record = record
        self.row = row
        self.values = row.values
        self._bare: Element | None = None

    @property
    def bare(self) -> Element:
        """The record as XPaths see it. Made only if one is needed."""
        if self._bare is None:
            self._bare = only_variant(self.record.element, self.row.variant)
        return self._bare


Source = Callable[[Subject], Sequence[str]]


def is_outside(path: str) -> bool:
    """Whether a path leads out of the record, by plain names: `../@currency`, `/shop/name`."""
    return _OUTSIDE.fullmatch(path) is not None


def path_source(path: str, lists: dict[str, str], tables: Tables) -> Source:
    """The values at a path."""
    if is_flat(path, lists):
        return lambda subject: subject.values.get(path, ())
    if is_outside(path):
        return lambda subject: texts_of(subject.record.outer.find(path))
    if literal := re.fullmatch(r"'([^']+)'", path):
        return lambda _: (literal[1],)

    def lookup(_: Any, name: Any = "", key: Any = "") -> str:
        return tables.get(str(name), {}).get(next(iter(texts_of(key)), ""), "")

    xpath = etree.XPath(path, extensions={(None, "lookup"): lookup}, smart_strings=False)

    def evaluate(subject: Subject) -> list[str]:
        try:
            return texts_of(xpath(subject.bare))
        except etree.XPathError as error:
            raise MappingError(f'"{path}" is not a usable XPath ({error})') from error

    return evaluate


def direct_path(rule: Rule, lists: dict[str, str]) -> str | None:
    """The path, if the rule's values are simply those that a row has under it."""
    is_direct = rule.path and is_flat(rule.path, lists) and not rule.lookup and not rule.map
    return rule.path if is_direct else None


def rule_source(rule: Rule, lists: dict[str, str], tables: Tables) -> Source:
    """The values of a rule, after its look-up and its map."""
    if rule.path is None:
        constant = texts_of(rule.constant)
        return lambda _: constant
    source = path_source(rule.path, lists, tables)
    if rule.lookup is None and not rule.map:
        return source
    replacements = {key.casefold(): value for key, value in rule.map.items()}

    def translated(subject: Subject) -> list[str]:
        texts = list(source(subject))
        if rule.lookup:
            table = tables.get(rule.lookup, {})
            texts = [table[text] for text in texts if text in table]
        mapped = (replacements.get(text.casefold(), replacements.get("*", text)) for text in texts)
        return list(filter(None, mapped))

    return translated
