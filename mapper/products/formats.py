"""Products as a stream of XML, JSON Lines or CSV."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from mapper.products.product import Product
from mapper.products.xmlform import to_xml

Entry = tuple[Product, dict[str, Any]]
"""A product, and what the store adds to it, such as `site` and `group`."""

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")


def as_xml(entries: Iterable[Entry], extra_keys: Iterable[str] = ()) -> Iterator[str]:
    """One document that is valid against product.dtd."""
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<products>\n'
    for product, extra in entries:
        yield f"  {to_xml(product, site=extra.get('site'), group=extra.get('group'))}\n"
    yield "</products>\n"


def as_jsonl(entries: Iterable[Entry], extra_keys: Iterable[str] = ()) -> Iterator[str]:
    """One JSON object per line."""
    for product, extra in entries:
        yield json_line(product.as_json() | extra)


def json_line(value: object) -> str:
    """A line of JSON Lines."""
    line = json.dumps(value, ensure_ascii=False)
    if not line.isascii():  # Some readers end a line at these three as well.
        for separator in "\x85\u2028\u2029":
            line = line.replace(separator, f"\\u{ord(separator):04x}")
    return line + "\n"


def as_csv(entries: Iterable[Entry], extra_keys: Iterable[str] = ()) -> Iterator[str]:
    """A header, then a row per product. Lists are JSON, and no cell can run as a formula."""
    keys = [*Product().as_json(), *extra_keys]
    yield csv_line(keys)
    for product, extra in entries:
        row = product.as_json() | extra
        yield csv_line(row[key] for key in keys)


FORMATS: dict[str, Callable[[Iterable[Entry], Iterable[str]], Iterator[str]]] = {
    "xml": as_xml,
    "jsonl": as_jsonl,
    "csv": as_csv,
}


def _cell(value: object) -> object:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False) if value else None
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


def csv_line(cells: Iterable[object]) -> str:
    """A line of CSV, in which lists are JSON and no text can run as a formula."""
    line = io.StringIO()
    csv.writer(line).writerow(map(_cell, cells))
    return line.getvalue()
