"""The views; one view's rows, sources, runs and settings; refreshing and removing it."""

from typing import Any

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from gatherer.admin import views as view_actions
from gatherer.admin.dependents import DependentView, dependent_views, describe_dependents
from gatherer.admin.held_runs import decide_run
from gatherer.admin.runs import cancel_runs
from gatherer.admin.view_health import ViewHealth, health_of_views
from gatherer.errors import GoneError, InvalidError
from gatherer.store import sites
from gatherer.store.sites import Site
from gatherer.views.exports import FORMATS
from gatherer.views.plan_file import dump_plan
from gatherer.views.rows import rows_of
from gatherer.views.store import View, view_named
from gatherer.worker.scheduler import has_worker
from web.context import database
from web.downloads import attachment, view_export_response
from web.pages import view_builder
from web.pages.forms import go_to, time_arg
from web.pages.roles import check_rows, is_admin, sees_rows
from web.pages.runs import list_context, report_context
from web.pages.site_tabs import render_progress
from web.pages.view_schedules import describe_refresh
from web.pages.view_steps import steps_of
from web.view_graph import draw

blueprint = Blueprint("views", __name__)
blueprint.register_blueprint(view_builder.blueprint)
blueprint.add_app_template_filter(describe_refresh, "refresh_in_words")

_PAGE = 50
_FILTER = "where."
_DECIDED = {
    "cancel": "The refresh is cancelled. The rows stay as they were.",
    "accept": "Accepted. The sources are read again, and the rows published.",
    "discard": "Discarded. The rows stay as they were.",
}


@blueprint.app_template_global()
def views_reading(site: Site) -> list[DependentView]:
    """For a site's pages. A read-only user changes nothing, and needs no warning."""
    return dependent_views(database(), sites=[site]) if is_admin() else []


@blueprint.get("/views")
def index() -> str:
    found = sorted(health_of_views(database()), key=lambda each: not each.needs_attention)
    return render_template("views/index.html", views=found, has_worker=has_worker(database()))


@blueprint.get("/views/<name>")
def overview(name: str) -> ResponseReturnValue:
    view, health = _view(name)
    filters = {k.removeprefix(_FILTER): v for k, v in request.args.items() if k.startswith(_FILTER)}
    if value := request.args.get("value", "").strip():
        filters[request.args.get("field", "")] = value
    query = {_FILTER + key: text for key, text in filters.items()}
    if as_of := request.args.get("as_of", "").strip():
        query["as_of"] = as_of
    context: dict[str, Any] = {"filters": filters, "query": query}
    if not sees_rows(view.site):
        return _render("overview", view, health, withheld=True, **context)
    try:
        cursor, time = request.args.get("cursor") or None, time_arg()
        page = rows_of(database(), view, filters=filters, as_of=time, limit=_PAGE, cursor=cursor)
    except (InvalidError, GoneError) as error:
        status = 410 if isinstance(error, GoneError) else 400
        return _render("overview", view, health, error=error, **context), status
    return _render("overview", view, health, page=page, **context)


@blueprint.get("/views/<name>/export")
def export_rows(name: str) -> Response:
    view, form = view_named(database(), name), request.args.get("format", "jsonl")
    check_rows(view.site)
    if form not in FORMATS:
        raise InvalidError("format", f"The format must be one of: {', '.join(FORMATS)}.")
    return view_export_response(view, form, time_arg())


@blueprint.get("/views/<name>/sources")
def sources(name: str) -> str:
    view, health = _view(name)
    return _render("sources", view, health, steps=steps_of(view.plan))


@blueprint.get("/views/<name>/plan")
def plan(name: str) -> str:
    """The view's settings, with its plan."""
    view, health = _view(name)
    dependents = dependent_views(database(), sites=[view.site])
    context = {"dependents": dependents, "warning": describe_dependents(dependents, "it")}
    return _render(
        "plan", view, health, text=dump_plan(view.plan), drawing=draw(view.plan), **context
    )


@blueprint.get("/views/<name>/plan.xml")
def export_plan(name: str) -> Response:
    view = view_named(database(), name)
    return attachment(f"{view.name}-plan.xml", dump_plan(view.plan))


@blueprint.get("/views/<name>/runs")
def history(name: str) -> str:
    view, health = _view(name)
    return _render("runs", view, health, **list_context(view.site))


@blueprint.get("/views/<name>/runs/<int:run_id>")
def report(name: str, run_id: int) -> str:
    view, health = _view(name)
    return _render("run", view, health, **report_context(view.site, run_id))


@blueprint.get("/views/<name>/progress")
def progress(name: str) -> ResponseReturnValue:
    return render_progress(lambda: view_named(database(), name).site)


@blueprint.post("/views/<name>/refresh")
def refresh(name: str) -> Response:
    view, source = view_named(database(), name), request.form.get("source") or None
    view_actions.refresh(database(), view, source=source, full="full" in request.form)
    return go_to(".overview", name=name)


@blueprint.post("/views/<name>/runs/<any(cancel, accept, discard):decision>")
def decide(name: str, decision: str) -> Response:
    site = view_named(database(), name).site
    if decision == "cancel":
        cancel_runs(database(), site)
    else:
        decide_run(database(), site, decision, request.form.get("run", type=int))
    return go_to(".overview", _DECIDED[decision], name=name)


@blueprint.post("/views/<name>/<any(pause, resume):switch>")
def pause(name: str, switch: str) -> Response:
    sites.set_paused(database(), view_named(database(), name).site, switch == "pause")
    done = "is paused, and keeps its rows" if switch == "pause" else "refreshes by itself again"
    return go_to(".overview", f"{name} {done}.", name=name)


@blueprint.post("/views/<name>/remove")
def remove(name: str) -> Response:
    view_actions.remove(database(), view_named(database(), name))
    return go_to(".index", f"Removing {name}. Its sites and extractors are kept.")


def _view(name: str) -> tuple[View, ViewHealth]:
    # The job is noted before the rows are read, so a page that just misses its results reloads.
    view = view_named(database(), name)
    return view, health_of_views(database(), view)[0]


def _render(tab: str, view: View, state: ViewHealth, **context: Any) -> str:
    frame = {"tab": tab, "view": view, "state": state, "health": state.health}
    return render_template(f"views/{tab}.html", **frame, **context)
