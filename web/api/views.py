"""The routes that serve views, and those with which an admin token manages them."""

from typing import Any

from apiflask import Schema
from flask import Response, jsonify, request
from marshmallow import fields

from gatherer.admin import views
from gatherer.admin.dependents import dependent_views
from gatherer.admin.view_health import Fault, ViewHealth, health_of_views
from gatherer.errors import InvalidError, NotFoundError
from gatherer.store.sites import Site
from gatherer.views import exports, rows, store
from gatherer.views.joiner import STALE
from gatherer.views.plan import same_name
from gatherer.views.plan_file import MAX_PLAN_BYTES, dump_plan, load_plan
from mapper.products.product import time_text
from web.api import field
from web.api.admin_schemas import QueuedSchema, RemovalSchema
from web.api.auth import admin_api, check_rows, read_api
from web.api.catalog import conditional
from web.api.parameters import AsOf
from web.api.unknown_parameters import FREE_PREFIX, checks_own_parameters
from web.context import database
from web.downloads import attachment, view_export_response

blueprint = read_api("api_views", "/views", "Views")
admin_blueprint = admin_api("admin_views", "/views", "Plans")


class ViewRowParameters(AsOf):
    """`GET /views/NAME/rows`"""

    limit = field.limit(100, description="Rows in a page.")
    cursor = field.string("The `next` of the page before.")


class ViewExportParameters(AsOf):
    """`GET /views/NAME/export`"""

    format = field.choice(exports.FORMATS, "The format.", load_default="jsonl")


class RefreshParameters(Schema):
    """`POST /admin/views/NAME/refresh`"""

    source = field.string("Only this source, and what it triggers.")
    full = field.boolean("Fetch everything again, triggered sources too.")


class ViewSourceSchema(Schema):
    """How one source stands."""

    name = field.string()
    records = field.integer()
    checked_at = field.time(allow_none=True)
    changed_at = field.time(allow_none=True)
    next_run_at = field.time(allow_none=True)
    stale = field.boolean()
    problem = field.choice(list(Fault), "How it is broken, if it is.", allow_none=True)


class ViewSummary(Schema):
    """A view, without its rows."""

    name = field.string()
    rows = field.integer()
    columns = field.strings()
    sql_name = field.nullable()
    sources = field.list_of(ViewSourceSchema)


class ViewRows(Schema):
    """A page of a view's rows."""

    items = fields.List(fields.Dict())
    next = field.nullable()


@blueprint.get("")
@blueprint.output(field.items("Views", ViewSummary))
def list_views() -> Response:
    """List the views, with each source's freshness"""
    return conditional({"items": list(map(_summary, health_of_views(database())))})


@blueprint.get("/<name>/rows")
@blueprint.query(ViewRowParameters)
@blueprint.output(ViewRows)
@checks_own_parameters
def list_rows(name: str, given: dict[str, Any]) -> Response:
    """List a view's rows

    Any other parameter is a column and the value that it must have, or that its list must hold.
    Write `where.limit=5` for a column that is named like a parameter.
    """
    view = store.view_named(database(), name, even_removed="as_of" in given)
    check_rows(view.site)
    own = {*ViewRowParameters().fields, *_free_parameters(view, given)}
    filters = {k.removeprefix("where."): v for k, v in request.args.items() if k not in own}
    page = rows.rows_of(database(), view, filters=filters, **given)
    return jsonify(items=page.items, next=page.next)


def _free_parameters(view: store.View, given: dict[str, Any]) -> list[str]:
    """Those that start with `_`, unless they name a column, as `_source` does."""
    free = [name for name in request.args if name.startswith(FREE_PREFIX)]
    table = rows.table_of(database(), view, given.get("as_of")) if free else None
    columns = {column.casefold() for column in rows.columns_of(table)} if table else set()
    return [name for name in free if name.casefold() not in {*columns, STALE}]


@blueprint.get("/<name>/export")
@blueprint.query(ViewExportParameters)
def export(name: str, given: dict[str, Any]) -> Response:
    """Export a view as JSON Lines, CSV, Parquet or DTORF"""
    view = store.view_named(database(), name, even_removed="as_of" in given)
    check_rows(view.site)
    return view_export_response(view, given["format"], given.get("as_of"))


@admin_blueprint.get("/<name>")
def plan(name: str) -> Response:
    """Get a view's WEBVIEW plan"""
    return attachment(f"{name}.xml", dump_plan(store.view_named(database(), name).plan))


@admin_blueprint.put("/<name>")
def save(name: str) -> Response:
    """Create a view, or replace its plan

    The body is the WEBVIEW plan. It cannot name a local file.
    """
    given = load_plan(request.stream.read(MAX_PLAN_BYTES + 1))
    if not same_name(given.name, name):
        raise InvalidError("plan", f"The plan is named {given.name}, not {name}.")
    try:
        old = store.view_named(database(), name)
    except NotFoundError:
        old = None
    saved = views.save_view(database(), given, replacing=old)
    return jsonify(_summary(health_of_views(database(), saved)[0]))


@admin_blueprint.post("/<name>/refresh")
@admin_blueprint.query(RefreshParameters)
@admin_blueprint.output(QueuedSchema, status_code=202)
def refresh(name: str, given: dict[str, Any]) -> dict[str, Any]:
    """Refresh a view

    Its runs, and a held one, are those of the site `view:NAME`.
    """
    return {"job": views.refresh(database(), store.view_named(database(), name), **given)}


@admin_blueprint.delete("/<name>")
@admin_blueprint.output(RemovalSchema, status_code=202)
def remove(name: str) -> dict[str, Any]:
    """Remove a view"""
    view = store.view_named(database(), name)
    return {**dependents_json(view.site), "job": views.remove(database(), view)}


def dependents_json(site: Site) -> dict[str, Any]:
    return {"dependent_views": [each.name for each in dependent_views(database(), sites=[site])]}


def _summary(health: ViewHealth) -> dict[str, Any]:
    view, table = health.view, health.table
    faults = {each.source.name: each.fault.value for each in health.problems}
    sources = [
        {
            "name": state.source,
            "records": state.records,
            "checked_at": time_text(state.checked_at),
            "changed_at": time_text(state.changed_at),
            "next_run_at": time_text(state.next_run_at),
            "stale": state.error is not None,
            "problem": faults.get(state.source),
        }
        for state in health.freshness
    ]
    return {
        "name": view.name,
        "rows": table.rows if table else 0,
        "columns": rows.columns_of(table) if table else [],
        "sql_name": table.sql_name if table else None,
        "sources": sources,
    }
