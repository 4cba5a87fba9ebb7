"""Lays tables out as a listing, as one stream of CSV or JSON, or as a file for each."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice

from gatherer.cli.output_files import OutputFile
from gatherer.cli.terminal import printable, warn
from mapper.output.csv_writer import csv_line
from mapper.tables.grouping import GroupedTable, TextFilter, group_by_table
from mapper.tables.model import Tables
from mapper.tables.writers import (
    table_as_csv,
    table_as_parquet,
    tables_as_json,
    text_adds_detail,
    text_would_be_lost,
)


def listing_lines(each: Iterable[Tables]) -> Iterator[str]:
    for grouped in _grouped(each):
        table, count = grouped.table, grouped.row_count
        columns = ", ".join(f"{column.name} ({column.type})" for column in table.columns)
        yield f"{table.name}\t{count:,} {'row' if count == 1 else 'rows'}\t{columns}\n"


def json_lines(each: Iterable[Tables]) -> Iterator[str]:
    return tables_as_json(_grouped(each))


def csv_stream(each: Iterable[Tables]) -> Iterator[str]:
    """One table is plain CSV. Several each follow a line with their name, a blank line apart."""
    filled = (found for found in each if found.tables)
    ahead = list(islice(filled, 2))
    several = sum(len(found.tables) for found in ahead) > 1
    gap = ""
    for grouped in _grouped(chain(ahead, filled), text_adds_detail):
        if several:
            yield gap + csv_line([f"# {grouped.table.name}"])
            gap = "\r\n"
        yield from table_as_csv(grouped)


def csv_files(each: Iterable[Tables]) -> Iterator[OutputFile]:
    for grouped in _grouped(each, text_adds_detail):
        yield OutputFile(_stem(grouped), table_as_csv(grouped))


def parquet_files(each: Iterable[Tables]) -> Iterator[OutputFile]:
    for grouped in _grouped(each, text_would_be_lost):
        yield OutputFile(_stem(grouped), table_as_parquet(grouped, partial(_warn_of, grouped)))


def _grouped(
    each: Iterable[Tables], keeps_text: TextFilter | None = None
) -> Iterator[GroupedTable]:
    return (grouped for found in each for grouped in group_by_table(found, keeps_text))


def _stem(grouped: GroupedTable) -> str:
    return "-".join(re.findall(r"\w+", grouped.table.name.lower()))[:60] or "table"


def _warn_of(grouped: GroupedTable, warning: str) -> None:
    warn(printable(f"{grouped.table.name}: {warning}"))
