"""The routes that serve the rows of tables."""

from typing import Any

from apiflask import Schema
from flask import Response
from marshmallow import validate

from gatherer.store.sites import Site, site_named
from gatherer.tables import reader
from gatherer.tables.export import FORMATS, precise_time, row_as_json
from gatherer.tables.reader import StoredTable
from mapper.tables.columns.types import ColumnType
from mapper.tables.model import TableKind
from web.api import field
from web.api.auth import check_rows, read_api
from web.api.catalog import conditional
from web.api.parameters import AsOf
from web.context import database
from web.downloads import table_export_response

blueprint = read_api("api_tables", "", "Tables", forbidden="A shop's tables need an admin token")


class RowParameters(AsOf):
    """`GET /sites/NAME/tables/TABLE/rows`"""

    limit = field.limit(100, description="Rows in a page.")
    cursor = field.string("The `next` of the page before.")
    parent = field.integer(
        "Only the rows nested in this row.", validate=validate.Range(1, 2**63 - 1)
    )


class TableExportParameters(AsOf):
    """`GET /sites/NAME/tables/TABLE/export`"""

    format = field.choice(FORMATS, "The format.", load_default="jsonl")
    history = field.boolean("Every version of every row.", load_default=False)


class TableColumn(Schema):
    """A column."""

    name = field.string()
    type = field.choice([each.value for each in ColumnType])
    key = field.boolean("Whether it helps to tell the rows apart.")


class SiteTable(Schema):
    """A table, without its rows."""

    sql_name = field.string("Its permanent name, in SQL and in this API.")
    name = field.string("What the documents call it.")
    kind = field.choice([each.value for each in TableKind])
    place = field.string("The headings above it, or an XML element's path.")
    parent = field.nullable("The table that it is nested in.")
    state = field.choice(["kept", "dropped", "gone"])
    rows = field.integer()
    changed_at = field.time()
    columns = field.list_of(TableColumn)


class TableRow(Schema):
    """One version of a row."""

    row = field.string("Its permanent key.")
    parent = field.nullable("The key of the row that it is nested in.")
    document = field.string()
    valid_from = field.time()
    valid_to = field.time(allow_none=True)
    values = field.mapping("By column: a number, boolean, ISO 8601 date or time, text or null.")
    texts = field.mapping("What was written, where a value is null or does not say it all.")


class RowHistory(Schema):
    """A row's versions."""

    items = field.list_of(TableRow)


class TableRows(RowHistory):
    """A page of rows."""

    next = field.nullable()


@blueprint.get("/sites/<name>/tables")
@blueprint.query(AsOf)
@blueprint.output(field.items("SiteTables", SiteTable))
def list_tables(name: str, given: dict[str, Any]) -> Response:
    """List a site's tables"""
    found = reader.list_tables(database(), _site(name, given), given.get("as_of"))
    return conditional({"items": list(map(_table_json, found))})


@blueprint.get("/sites/<name>/tables/<table>/rows")
@blueprint.query(RowParameters)
@blueprint.output(TableRows)
def list_rows(name: str, table: str, given: dict[str, Any]) -> Response:
    """List a table's rows

    They come in document order. Pages come from one snapshot, so none repeats or skips a row.
    """
    page = reader.read_page(database(), _site(name, given), table, **given)
    items = [row_as_json(page.table.shape.shown, row) for row in page.rows]
    # A cursor holds the time of the request, so only its snapshot's number counts here.
    same_if = [items, page.next and page.table.at.sequence]
    return conditional({"items": items, "next": page.next}, same_if)


@blueprint.get("/sites/<name>/tables/<table>/rows/<int:key>")
@blueprint.query(AsOf)
@blueprint.output(RowHistory)
def one_row(name: str, table: str, key: int, given: dict[str, Any]) -> Response:
    """Get one row's values over time

    Its last 1,000 versions come oldest first. `as_of` reaches earlier ones.
    """
    found = reader.table_named(database(), _site(name, given), table, given.get("as_of"))
    versions = reader.row_history(database(), found, key)
    return conditional({"items": [row_as_json(found.shape.fields, row) for row in versions]})


@blueprint.get("/sites/<name>/tables/<table>/export")
@blueprint.query(TableExportParameters)
def export(name: str, table: str, given: dict[str, Any]) -> Response:
    """Export a table as JSON Lines, CSV or Parquet"""
    found = reader.table_named(database(), _site(name, given), table, given.get("as_of"))
    return table_export_response(found, given["format"], past=given["history"])


def _site(name: str, given: dict[str, Any]) -> Site:
    return check_rows(site_named(database(), name, even_removed="as_of" in given))


def _table_json(table: StoredTable) -> dict[str, Any]:
    shape = table.shape
    return {
        "sql_name": table.sql_name,
        "name": shape.name,
        "kind": shape.kind,
        "place": shape.place,
        "parent": shape.parent,
        "state": table.state,
        "rows": table.rows,
        "changed_at": precise_time(table.changed_at),
        "columns": [
            {"name": each.name, "type": each.type, "key": each in shape.key_fields}
            for each in shape.shown
        ],
    }
