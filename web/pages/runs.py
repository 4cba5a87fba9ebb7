"""A site's runs, their reports and raw documents, and deciding on a held one."""

import math
from typing import Any

from flask import Blueprint, Response, abort, request, url_for

from gatherer.admin.held_runs import decide_run
from gatherer.admin.runs import cancel_runs
from gatherer.changes.news import latest_news, news_of
from gatherer.changes.run_details import changed_items, run_groups
from gatherer.changes.summaries import compare_outdated
from gatherer.store import runs, sites
from gatherer.store.documents.fetches import run_fetches
from gatherer.store.fetching.visits import run_visits
from gatherer.store.runs import Run
from gatherer.store.sites import Site
from gatherer.views.store import PREFIX
from web.context import database
from web.downloads import raw_document
from web.pages.changes import COMPARING_SECONDS
from web.pages.forms import go_back, go_to, id_arg
from web.pages.roles import check_rows, sees_rows
from web.pages.site_tabs import render_site, site_named

blueprint = Blueprint("runs", __name__, url_prefix="/sites/<name>/runs")

_PAGE = 50
_SAMPLES = 10
_ITEMS_PER_PAGE = 100
_DECIDED = {
    "accept": "The held run of {} is accepted, and is being published.",
    "discard": "The held run of {} is discarded. What was stored is unchanged.",
    "repair": "The documents of {} are being read again with the suggested repair.",
}


@blueprint.get("")
def index(name: str) -> str:
    site = site_named(name)
    outdated, before = compare_outdated(database(), site.id, COMPARING_SECONDS), id_arg("before")
    if request.args.get("only") == "changes":
        items = latest_news(database(), [site], _PAGE + 1, before)
    else:
        found = runs.site_runs(database(), site.id, limit=_PAGE + 1, before=before)
        items = news_of(database(), [site], found)
    return render_site(
        "runs", site, items=items[:_PAGE], more=len(items) > _PAGE, outdated=outdated
    )


@blueprint.get("/<int:run_id>")
def report(name: str, run_id: int) -> str:
    site = site_named(name)
    context = report_context(site, run_id)
    run = context["run"]
    compare_outdated(database(), site.id, COMPARING_SECONDS)
    return render_site(
        "run",
        site,
        groups=run_groups(database(), site, run, _SAMPLES) if run.succeeded else [],
        found=news_of(database(), [site], [run])[0],
        shows_rows=sees_rows(site),
        fetches=run_fetches(database(), run),
        **context,
    )


@blueprint.get("/<int:run_id>/changes")
def changes(name: str, run_id: int) -> str:
    """All of one kind of change, page by page."""
    site, table = site_named(name), request.args.get("table")
    run = _run(check_rows(site) if table else site, run_id)
    wanted = request.args.get("kind"), table
    groups = run_groups(database(), site, run, samples=0) if run.succeeded else []
    group = next((g for g in groups if (g.kind, g.sql_name) == wanted), None) or abort(404)
    pages = math.ceil(group.count / _ITEMS_PER_PAGE)
    page = id_arg("page", pages) or 1
    offset = (page - 1) * _ITEMS_PER_PAGE
    items = changed_items(database(), run, group.kind, table, _ITEMS_PER_PAGE, offset)
    context = {"run": run, "group": group, "items": items, "page": page, "pages": pages}
    return render_site("run", site, "run_changes", **context)


@blueprint.get("/<int:run_id>/documents/<int:number>")
def document(name: str, run_id: int, number: int) -> Response:
    return raw_document(_run(site_named(name), run_id), number)


@blueprint.post("/cancel")
def cancel(name: str) -> Response:
    cancel_runs(database(), site_named(name))
    return go_to(".index", name=name)


@blueprint.post("/held/<any(accept, discard, repair):decision>")
def decide(name: str, decision: str) -> Response:
    """For a site, or for a view by the name of its site."""
    site = sites.site_named(database(), name)
    decide_run(database(), site, decision, request.form.get("run", type=int))
    shown = site.name.removeprefix(PREFIX)
    overview = url_for("views.overview" if site.is_view else "sites.overview", name=shown)
    return go_back(overview, _DECIDED[decision].format(shown))


def list_context(site: Site) -> dict[str, Any]:
    found = runs.site_runs(database(), site.id, limit=_PAGE + 1, before=id_arg("before"))
    return {"runs": found[:_PAGE], "more": len(found) > _PAGE}


def report_context(site: Site, run_id: int) -> dict[str, Any]:
    run = _run(site, run_id)
    visits = run_visits(database(), run.id, _PAGE + 1, id_arg("after") or 0)
    return {"run": run, "visits": visits[:_PAGE], "more": len(visits) > _PAGE}


def _run(site: Site, run_id: int) -> Run:
    run = runs.run_with_id(database(), run_id)
    return run if run.site_id == site.id else abort(404)
