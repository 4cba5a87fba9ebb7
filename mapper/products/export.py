"""Exports products as a stream of XML, JSON Lines, CSV or Parquet."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any

from mapper.output.columns import Chunks, Instant, Kind, OutputColumn, column_batches
from mapper.output.csv_writer import csv_records
from mapper.output.json_writer import json_line
from mapper.output.parquet_writer import as_parquet
from mapper.products.options import all_options
from mapper.products.product import Product
from mapper.products.product_xml import product_xml

ExportedProduct = tuple[Product, dict[str, Any]]
"""A product, and what the store adds to it, such as `site` and `group`."""

_PAIRS: Kind = [{"name": str, "value": str}]
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("price", "regular_price", "shipping_cost"), Decimal),
    **dict.fromkeys(("price_until", "confirmed_at"), Instant),
    **dict.fromkeys(("stock", "group", "key"), int),
    "images": [str],
    "category_path": [str],
    "options": _PAIRS,
    "attributes": _PAIRS,
    "includes_tax": bool,
    "shipping": [{"country": str, "cost": Decimal, "currency": str}],
    "origin": {"installation": str, "site": str, "key": str, "via": [str]},
}
"""The types in Parquet of the keys that are not text. A decimal may be given as its digits."""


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


def products_as_parquet(
    entries: Iterable[ExportedProduct], extra_keys: Iterable[str] = ()
) -> Iterator[bytes]:
    """The columns of CSV, with decimals, timestamps, lists and structs."""
    columns = [
        OutputColumn(key, _KINDS.get(key, str)) for key in (*Product().as_json(), *extra_keys)
    ]
    rows = (_typed(columns, product.as_json() | extra) for product, extra in entries)
    return as_parquet(columns, column_batches(rows, len(columns)), {"name": "products"})


def _typed(columns: list[OutputColumn], shown: dict[str, Any]) -> list[Any]:
    values = []
    for name, kind, _ in columns:
        value = shown.get(name)
        if value is not None and kind in (int, Instant):
            value = int(value) if kind is int else datetime.fromisoformat(value)
        values.append(value)
    return values


FORMATS: dict[str, Callable[[Iterable[ExportedProduct], Iterable[str]], Chunks]] = {
    "xml": as_xml,
    "jsonl": as_jsonl,
    "csv": as_csv,
    "parquet": products_as_parquet,
}
