"""Compiles rules to functions that read their raw values from a row."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

from lxml import etree

from dtd.reading.parser import Element
from mapper.products.lookups import LookupTables, first_xpath_text, xpath_fold, xpath_texts
from mapper.products.mapping import (
    MappingError,
    Rule,
    XPathGuard,
    compile_xpath,
    xpaths_with_entries,
)
from mapper.products.records import Record
from mapper.products.rows import (
    RecordRow,
    copy_with_variant,
    is_flat,
    parse_steps,
    path_label,
    without_predicates,
)
from mapper.values.money import numeric_currency
from mapper.values.money_words import CurrencyUnit, currency_unit
from mapper.values.text import PLACEHOLDERS

_OUTSIDE = re.compile(r"(?:\.\.(?:/\.\.)*)?(?:/@?[^\W\d][\w.-]*)+")
"""A path out of the record, by plain names: `../@currency`, `/shop/name`."""
_OUTER_CALL = re.compile(r"""outer\(\s*['"]([^'"]+)['"]""")
_LITERAL = re.compile(r"""'[^']*'|"[^"]*\"""")
_LEAVES_NODE = re.compile(r"\.\.|::|\b(?:outer|id|lang)\s*\(|(?<![\w)\]])/|(?:or|and|div|mod)/")
"""What may lead an XPath out of the node that it starts at. It errs on the safe side."""
_cached_numeric_currency = cache(numeric_currency)


class RowScope:
    """Where a rule's paths are evaluated: a row of a record, or one entry in it."""

    __slots__ = ("_bare", "_size", "record", "row", "values")

    def __init__(self, record: Record, row: RecordRow, entry: Element | None = None) -> None:
        """With an `entry`, XPaths start there and not at the record."""
        self.record = record
        self.row = row
        self.values = row.values
        self._bare = entry
        self._size = 0

    @property
    def bare(self) -> Element:
        """The record without namespaces, for XPaths. Built on first use."""
        if self._bare is None:
            self._bare = copy_with_variant(self.record.element, self.row.variant)
        return self._bare

    def checked_by(self, guard: XPathGuard) -> "RowScope":
        """Return self. Raises MappingError if the record is too large for the guard."""
        if guard:
            self._size = guard.check(self.bare, self._size)
        return self


ValueReader = Callable[[RowScope], Sequence[str]]


def outside_paths(rule: Rule) -> list[str]:
    direct = filter(_OUTSIDE.fullmatch, [rule.entries] if rule.entries else rule.xpaths)
    return [*direct, *(path for xpath in rule.xpaths for path in _OUTER_CALL.findall(xpath))]


def only_child_read(rule: Rule) -> str | None:
    """The name of the record's children that hold all that a rule with entries reads, if any."""
    xpaths = [_LITERAL.sub("''", xpath) for xpath in rule.xpaths]
    if not rule.entries or any(map(_LEAVES_NODE.search, xpaths)):
        return None
    steps = parse_steps(without_predicates(xpaths[0]))
    return steps[0]["name"] if steps and not rule.entries.startswith("@") else None


def rule_path_reader(
    rule: Rule, lists: dict[str, str], tables: LookupTables, path: str
) -> ValueReader:
    if rule.entries:
        return _xpath_reader(path, tables)
    if is_flat(path, lists):
        return lambda scope: scope.values.get(path, ())
    if _OUTSIDE.fullmatch(path):
        return lambda scope: xpath_texts(scope.record.outer.find(path))
    reader, guard = _xpath_reader(path, tables), XPathGuard([(path, None)])
    return (lambda scope: reader(scope.checked_by(guard))) if guard else reader


def _xpath_reader(path: str, tables: LookupTables) -> ValueReader:
    if literal := re.fullmatch(r"'([^']+)'", path):
        return lambda _: (literal[1],)
    evaluate = _compile_xpath(path, tables)
    return lambda scope: xpath_texts(evaluate(scope))


def entries_reader(rule: Rule, tables: LookupTables) -> Callable[[RowScope], list[RowScope]]:
    evaluate = _compile_xpath(rule.entries or ".", tables)
    guard = XPathGuard(xpaths_with_entries(rule))

    def entries(scope: RowScope) -> list[RowScope]:
        found = evaluate(scope.checked_by(guard))
        elements = filter(etree.iselement, found if isinstance(found, list) else ())
        return [RowScope(scope.record, scope.row, element) for element in elements]

    return entries


def _compile_xpath(path: str, tables: LookupTables) -> Callable[[RowScope], Any]:
    current: RowScope

    def lookup(_: Any, name: Any = "", key: Any = "") -> str:
        return tables.get(str(name), {}).get(first_xpath_text(key), "")

    functions: dict[tuple[str | None, str], Callable[..., str]] = {
        (None, "lookup"): lookup,
        (None, "outer"): lambda _, outside="": current.record.outer.find(first_xpath_text(outside)),
        (None, "fold"): xpath_fold,
    }
    xpath = compile_xpath(path, functions)

    def evaluate(scope: RowScope) -> Any:
        nonlocal current
        current = scope
        try:
            return xpath(scope.bare)
        except etree.XPathError as error:
            raise MappingError(f'"{path}" is not a usable XPath ({error})') from error

    return evaluate


def direct_path(rule: Rule, lists: dict[str, str]) -> str | None:
    """The rule's path if its values can be read straight from a row, or else None."""
    is_plain = not (rule.lookup or rule.map or rule.entries)
    return rule.path if is_plain and rule.path and is_flat(rule.path, lists) else None


def rule_reader(rule: Rule, lists: dict[str, str], tables: LookupTables) -> ValueReader:
    values = value_reader(rule, lists, tables)
    if not rule.entries:
        return values
    entries = entries_reader(rule, tables)
    return lambda scope: [text for entry in entries(scope) for text in values(entry)]


def pairs_reader(
    rule: Rule, lists: dict[str, str], tables: LookupTables
) -> Callable[[RowScope], list[tuple[str, str]]]:
    """Reads a rule's values, each with the label of its own entry."""
    values, default = value_reader(rule, lists, tables), path_label(rule.path or "attribute")
    labels = [rule_path_reader(rule, lists, tables, rule.label)] if rule.label else []
    entries = entries_reader(rule, tables) if rule.entries else lambda scope: [scope]
    return lambda scope: [
        (first_text(labels, entry) or default, text)
        for entry in entries(scope)
        for text in values(entry)
    ]


def value_reader(rule: Rule, lists: dict[str, str], tables: LookupTables) -> ValueReader:
    if rule.path is None:
        constant = xpath_texts(rule.constant)
        return lambda _: constant
    reader = rule_path_reader(rule, lists, tables, rule.path)
    if rule.lookup is None and not rule.map:
        return reader
    replacements = {key.casefold(): value for key, value in rule.map.items()}

    @lru_cache(maxsize=1024)
    def translated(*texts: str) -> tuple[str, ...]:
        if rule.lookup:
            table = tables.get(rule.lookup, {})
            texts = tuple(table[text] for text in texts if text in table)
        mapped = (replacements.get(text.casefold(), replacements.get("*", text)) for text in texts)
        return tuple(filter(None, mapped))

    return lambda scope: translated(*reader(scope))


def first_text(readers: list[ValueReader], scope: RowScope) -> str:
    for reader in readers:
        for text in reader(scope):
            if text not in PLACEHOLDERS:
                return text
    return ""


def first_currency(readers: list[ValueReader], scope: RowScope) -> CurrencyUnit | None:
    for reader in readers:
        for text in reader(scope):
            if unit := currency_unit(text):
                return unit
            if len(text) == 3 and text.isdigit() and (code := _cached_numeric_currency(text)):
                return CurrencyUnit(code)
    return None
