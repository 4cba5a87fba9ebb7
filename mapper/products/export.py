"""Exports products as a stream of XML, JSON Lines or CSV."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from mapper.output.csv_writer import csv_records
from mapper.output.json_writer import json_line
from mapper.products.options import all_options
from mapper.products.product import Product
from mapper.products.product_xml import product_xml

ExportedProduct = tuple[Product, dict[str, Any]]
"""A product, and what the store adds to it, such as `site` and `group`."""


def as_xml(entries: Iterable[ExportedProduct], extra_keys: Iterable[str] = ()) -> Iterator[str]:
    """One document that is valid against product.dtd."""
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<products>\n'
    for product, extra in entries:
        shown = product._replace(options=all_options(product.options, product.attributes))
        yield f"  {product_xml(shown, site=extra.get('site'), group=extra.get('group'))}\n"
    yield "</products>\n"


def as_jsonl(entries: Iterable[ExportedProduct], extra_keys: Iterable[str] = ()) -> Iterator[str]:
    for product, extra in entries:
        yield json_line(product.as_json() | extra)


def as_csv(entries: Iterable[ExportedProduct], extra_keys: Iterable[str] = ()) -> Iterator[str]:
    """A header, then a row per product. Lists are JSON, and no cell can run as a formula."""
    keys = [*Product().as_json(), *extra_keys]
    return csv_records(keys, (product.as_json() | extra for product, extra in entries))


FORMATS: dict[str, Callable[[Iterable[ExportedProduct], Iterable[str]], Iterator[str]]] = {
    "xml": as_xml,
    "jsonl": as_jsonl,
    "csv": as_csv,
}
