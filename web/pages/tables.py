"""A site's tables: their rows, their versions, and one row over time."""

from decimal import Decimal
from typing import TypeGuard

from flask import Blueprint, Response, request

from gatherer.admin.dependents import dependent_views
from gatherer.admin.sites import set_tables_kept
from gatherer.errors import InvalidError
from gatherer.tables import reader
from gatherer.tables.export import FORMATS, example_queries, precise_time
from gatherer.tables.model import Cell
from mapper.tables.columns.types import ColumnType, Value
from mapper.tables.model import TableKind
from web.charts import step_chart
from web.context import database
from web.downloads import table_export_response
from web.pages.forms import go_to, id_arg, time_arg
from web.pages.roles import check_rows
from web.pages.site_tabs import render_site, site_named

blueprint = Blueprint("tables", __name__, url_prefix="/sites/<name>/tables")
blueprint.add_app_template_filter(precise_time, "exact_time")

_PAGE = 50
_NUMBERS = (ColumnType.INTEGER, ColumnType.DECIMAL)


@blueprint.get("")
def index(name: str) -> str:
    site = check_rows(site_named(name))
    found = reader.list_tables(database(), site, time_arg())
    real = TableKind.TABLE, TableKind.ELEMENT
    found.sort(key=lambda table: (not table.shape.present, table.shape.kind not in real))
    return render_site(
        "tables", site, tables=found, dependents=dependent_views(database(), sites=[site])
    )


@blueprint.get("/<table>")
def browse(name: str, table: str) -> str:
    site, as_of, parent = check_rows(site_named(name)), time_arg(), id_arg("parent")
    cursor = request.args.get("cursor")
    page = reader.read_page(
        database(), site, table, limit=_PAGE, as_of=as_of, cursor=cursor, parent=parent
    )
    versions = reader.list_versions(database(), page.table, 11, id_arg("before", 2**31 - 1))
    return render_site(
        "table",
        site,
        table=page.table,
        page=page,
        places=decimal_places(page.rows),
        parent=parent,
        dependents=dependent_views(database(), sites=[site]),
        versions=versions[:10],
        more_versions=len(versions) > 10,
        queries=example_queries(database(), page.table, page.rows[0].key if page.rows else None),
    )


@blueprint.get("/<table>/rows/<int:key>")
def row(name: str, table: str, key: int) -> str:
    """One row's versions, with a chart of one of its numbers."""
    site = check_rows(site_named(name))
    tables = reader.list_tables(database(), site, time_arg())
    found = reader.find_table(tables, site, table, time_arg())
    versions = reader.row_history(database(), found, key)
    used = [f for f in found.shape.fields if any(str(v.cells[f.id]) for v in versions)]
    # On a narrow screen, what has changed should come first.
    used.sort(key=lambda f: len({v.cells[f.id] for v in versions}) == 1)
    numbers = [f for f in used if f.type in _NUMBERS and f not in found.shape.key_fields]
    asked = [f for f in numbers if f.id == request.args.get("column")]
    charted, chart = next(iter(asked or numbers), None), None
    if charted:
        values = ((v, v.cells[charted.id].value) for v in versions)
        spans = [(v.since, v.until, Decimal(n)) for v, n in values if _is_number(n)]
        chart = step_chart(spans, min(found.at.time, database().now()))
    return render_site(
        "table",
        site,
        table=found,
        versions=versions,
        fields=used,
        places=decimal_places(versions),
        numbers=numbers,
        charted=charted,
        chart=chart,
        nested=[each for each in tables if each.shape.parent == found.sql_name and each.rows],
    )


@blueprint.get("/<table>/export")
def download(name: str, table: str) -> Response:
    """The rows, or with `history` all their versions, as CSV or in another `format`."""
    if (form := request.args.get("format", "csv")) not in FORMATS:
        raise InvalidError("format", f"The format must be one of: {', '.join(FORMATS)}.")
    found = reader.table_named(database(), check_rows(site_named(name)), table, time_arg())
    return table_export_response(found, form, past="history" in request.args)


@blueprint.post("/<table>/choice")
def choose(name: str, table: str) -> Response:
    site = check_rows(site_named(name))
    found = reader.table_named(database(), site, table)
    kept = request.form["choice"] == "keep"
    set_tables_kept(database(), site, [found], kept=kept)
    outcome = "is stored again" if kept else "is no longer stored. Its history stays"
    return go_to(".index", f"The table {outcome}.", name=name)


@blueprint.app_template_filter()
def with_decimals(cell: Cell, places: int | None) -> str:
    """A cell's text, with zeros added to a number."""
    if places and not cell.text and _is_number(cell.value):
        return f"{Decimal(cell.value):.{places}f}"
    return str(cell)


def _is_number(value: Value) -> TypeGuard[int | Decimal]:
    return isinstance(value, int | Decimal) and not isinstance(value, bool)


@blueprint.app_template_filter()
def decimal_places(shown: list[reader.StoredRow]) -> dict[str, int]:
    places: dict[str, int] = {}
    for name, cell in (pair for each in shown for pair in each.cells.items()):
        if isinstance(cell.value, Decimal):
            places[name] = max(places.get(name, 0), len(f"{cell.value:f}".partition(".")[2]))
    return places
