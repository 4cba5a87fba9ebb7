"""A site's runs, their reports and raw documents, and deciding on a held one."""

from typing import Any

from flask import Blueprint, Response, abort, request, url_for

from gatherer.admin.held_runs import decide_run
from gatherer.admin.runs import cancel_runs
from gatherer.store import runs, sites
from gatherer.store.documents.fetches import run_fetches
from gatherer.store.fetching.visits import run_visits
from gatherer.store.runs import Run
from gatherer.store.sites import Site
from gatherer.views.store import PREFIX
from web.context import database
from web.downloads import raw_document
from web.pages.forms import go_back, go_to, id_arg
from web.pages.site_tabs import render_site, site_named

blueprint = Blueprint("runs", __name__, url_prefix="/sites/<name>/runs")

_PAGE = 50
_DECIDED = {
    "accept": "The held run of {} is accepted, and is being published.",
    "discard": "The held run of {} is discarded. What was stored is unchanged.",
    "repair": "The documents of {} are being read again with the suggested mapping.",
}


@blueprint.get("")
def index(name: str) -> str:
    site = site_named(name)
    return render_site("runs", site, **list_context(site))


@blueprint.get("/<int:run_id>")
def report(name: str, run_id: int) -> str:
    site = site_named(name)
    context = report_context(site, run_id)
    return render_site("run", site, fetches=run_fetches(database(), context["run"]), **context)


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
