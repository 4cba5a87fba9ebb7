"""Exports a view as JSON Lines, CSV, Parquet, or the paper's DTORF."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from lxml import etree

from dtd.reading.parser import Element
from gatherer.errors import GathererError
from gatherer.store.database import Database
from gatherer.views.graph import PlanGraph
from gatherer.views.joiner import SOURCE, STALE
from gatherer.views.parquet import view_as_parquet
from gatherer.views.records import Record
from gatherer.views.rows import all_rows, columns_of, table_of
from gatherer.views.store import View
from mapper.output.columns import Chunks
from mapper.output.csv_writer import csv_records
from mapper.output.json_writer import json_line
from mapper.values.text import NOT_IN_XML

FORMATS = ("jsonl", "csv", "parquet", "dtorf")


def export(database: Database, view: View, form: str, as_of: datetime | None = None) -> Chunks:
    """Stream the view's rows, now or as of some time, in one of `FORMATS`."""
    table = table_of(database, view, as_of)
    if table is None and as_of is None:
        raise GathererError(f"{view.name} has no rows yet; refresh it first.")
    columns = [*columns_of(table), STALE] if table else [SOURCE]

    def rows() -> Iterator[Record]:
        return all_rows(database, table) if table else iter(())

    if form == "jsonl":
        return map(json_line, rows())
    if form == "csv":
        return csv_records(columns, rows())
    if form == "parquet":
        return view_as_parquet(view.name, columns, rows)
    return _as_dtorf(view, rows())


def file_suffix(form: str) -> str:
    return "xml" if form == "dtorf" else form


def _as_dtorf(view: View, rows: Iterable[Record]) -> Iterator[str]:
    graph = PlanGraph(view.plan)
    types = {m.name: root.name for root in graph.dependents(None) for m in graph.members(root)}
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<OBJECTS>\n'
    for row in rows:
        source = str(row.pop(SOURCE))
        element = _element(types.get(source, source), {"Primary Data Source": source, **row})
        etree.indent(element, level=1)
        yield f"  {etree.tostring(element, encoding='unicode')}\n"
    yield "</OBJECTS>\n"


def _element(name: str, value: Any) -> Element:
    tag = "TUPLE" if isinstance(value, dict) else "LIST" if isinstance(value, list) else "ATOM"
    element = etree.Element(tag, type=NOT_IN_XML.sub("\ufffd", name))
    if isinstance(value, dict):
        element.extend(_element(*pair) for pair in value.items())
    elif isinstance(value, list):
        element.extend(_element(name, each) for each in value)
    elif value is not None:
        etree.SubElement(element, "VALUE").text = NOT_IN_XML.sub("\ufffd", str(value))
    return element
