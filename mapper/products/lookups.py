"""Reads lookup tables, such as category trees, in a separate pass over a document."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from lxml import etree

from dtd.reading.documents import Document
from dtd.reading.parser import Element, XmlReader
from mapper.products.mapping import Lookup, XPathGuard, compile_xpath, xpaths_with_entries
from mapper.products.record_bytes import RecordFilter, RecordRun
from mapper.products.records import Record, stream_records
from mapper.products.rows import without_namespaces
from mapper.values.text import fold

LEVEL_SEPARATOR = "\x1f"
"""Separates the names of a looked-up path. XML cannot contain this character."""

LookupTables = dict[str, dict[str, str]]


def read_lookup_tables(
    document: Document, lookups: dict[str, Lookup], products: Sequence[str] = ()
) -> LookupTables:
    """`products` are the patterns of records that need no parsing, unless they hold a table."""
    if not lookups:
        return {}
    patterns = list(dict.fromkeys(lookup.record for lookup in lookups.values()))
    reader = XmlReader(document, body_filter=_table_filter(patterns, products))
    return build_lookup_tables(stream_records(reader, patterns), patterns, lookups)


def _table_filter(tables: list[str], products: Sequence[str]) -> RecordFilter | None:
    paths = (path for pattern in tables for path in pattern.split("|"))
    names = {path.strip().rpartition("/")[2].encode() for path in paths}
    if not products or any(b"*" in name for name in names):
        return None
    # A search that starts with the name is several times faster than one that starts with `<`.
    tags = [re.compile(rb"%b(?<=[<:]%b)[\s/>]" % (name, name)) for name in map(re.escape, names)]

    def is_needed(run: RecordRun, record: bytes) -> bool:
        return run.pattern < len(tables) or any(tag.search(record) for tag in tags)

    return RecordFilter([*tables, *products], is_needed)


def build_lookup_tables(
    records: Iterable[Record], patterns: list[str], lookups: dict[str, Lookup]
) -> LookupTables:
    entries: dict[str, dict[str, tuple[str, str]]] = {name: {} for name in lookups}
    xpaths = {
        name: [
            compile_xpath(path or "''", {(None, "fold"): xpath_fold})
            for path in (lookup.entries, lookup.key, lookup.value, lookup.parent)
        ]
        for name, lookup in lookups.items()
    }
    guards = {name: XPathGuard(xpaths_with_entries(lookup)) for name, lookup in lookups.items()}
    for record in records:
        bare = without_namespaces(record.element)
        for name, lookup in lookups.items():
            if lookup.record != patterns[record.pattern]:
                continue
            if guards[name]:
                guards[name].check(bare)
            find_entries, *columns = xpaths[name]
            found = find_entries(bare)
            for entry in filter(etree.iselement, found if isinstance(found, list) else ()):
                key, value, parent = (first_xpath_text(column(entry)) for column in columns)
                if key and value:
                    entries[name].setdefault(key, (value, parent))
    return {
        name: {key: _name_path(key, found) for key in found}
        for name, found in entries.items()
        if found
    }


def xpath_texts(result: Any) -> list[str]:
    if isinstance(result, bool):
        return [str(result).lower()]
    if isinstance(result, float):
        return [] if result - result else [f"{result:.6f}".rstrip("0").rstrip(".")]
    items = result if isinstance(result, list) else [result]
    texts = [_inner_text(item) if etree.iselement(item) else str(item) for item in items]
    return list(filter(None, map(str.strip, texts)))


def first_xpath_text(result: Any) -> str:
    return next(iter(xpath_texts(result)), "")


def xpath_fold(_: Any, text: Any = "") -> str:
    return fold(first_xpath_text(text))


def _inner_text(element: Element) -> str:
    if not isinstance(element.tag, str):
        return ""
    if not len(element):
        return element.text or ""
    for block in element.iter("p", "br", "li", "div"):
        if block is not element and not (block.tail or "").startswith("\n"):
            block.tail = "\n" + (block.tail or "")
    return "".join(element.itertext())


def _name_path(key: str, entries: dict[str, tuple[str, str]]) -> str:
    names: dict[str, str] = {}
    while key in entries and key not in names:
        names[key], key = entries[key]
    return LEVEL_SEPARATOR.join(reversed(names.values()))
