"""What changed lately, the list of documents and their statistics: for all sites, a tag or one."""

from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, Response, render_template, request, url_for

from dtd import limits
from gatherer.changes import documents, filters
from gatherer.changes.adaptive import budget
from gatherer.changes.adaptive.reasons import every
from gatherer.changes.news import latest_news, without_ignorable
from gatherer.changes.statistics import by_level, measure_dynamics
from gatherer.changes.summaries import compare_outdated
from gatherer.changes.versions import StoredVersion, latest_changes
from gatherer.errors import InvalidError
from gatherer.store.runs import runs_by_id
from mapper.diff.part_rules import describe_rule
from web.charts import change_charts
from web.context import database
from web.pages.forms import go_to, id_arg, time_arg
from web.pages.site_tabs import render_site, site_named

blueprint = Blueprint("changes", __name__)
blueprint.add_app_template_filter(limits.format_size, "size")
blueprint.add_app_template_filter(by_level)
blueprint.add_app_template_global(without_ignorable)
blueprint.add_app_template_filter(describe_rule)

COMPARING_SECONDS = 1.5
"""How long a page works on versions that new ignore rules have outdated."""

_PAGE = 50
_NEWS_PER_PAGE = 30
_SPANS = (7, filters.DEFAULT_DAYS, 90, 365)


@blueprint.get("/changes")
@blueprint.get("/sites/<name>/changes")
def index(name: str | None = None) -> str | Response:
    """For all sites, the runs that found a change. For one, its changed documents."""
    if request.args.keys() & {"since", "until"}:  # The statistics used to be here.
        given = {key: request.args.get(key) for key in ("since", "until", "tag", "unit")}
        return go_to(".statistics", name=name, **given)
    site, before = site_named(name) if name else None, id_arg("before")
    outdated = compare_outdated(database(), site.id if site else None, COMPARING_SECONDS)
    if site:
        run_id = id_arg("run", 2**31 - 1)
        found = latest_changes(database(), site, _PAGE + 1, before, run_id)
        context = {"run_id": run_id, "outdated": outdated, **versions_context(found, _PAGE)}
        return render_site("changes", site, part="versions", **context)
    sites = filters.select_sites(database(), tag=request.args.get("tag"))
    items = latest_news(database(), sites, _NEWS_PER_PAGE + 1, before)
    shown, more = items[:_NEWS_PER_PAGE], len(items) > _NEWS_PER_PAGE
    return _render("latest", items=shown, more=more, outdated=outdated, has_sites=bool(sites))


def versions_context(found: list[StoredVersion], limit: int) -> dict[str, Any]:
    """A page of versions, with the runs that saw them."""
    runs = runs_by_id(database(), {each.run_id for each in found})
    return {"versions": found[:limit], "more": len(found) > limit, "runs": runs}


@blueprint.get("/changes/statistics")
@blueprint.get("/sites/<name>/changes/statistics")
def statistics(name: str | None = None) -> str:
    now, tag = database().now(), request.args.get("tag")
    period = filters.make_period(now, time_arg("since"), time_arg("until"))
    site = site_named(name) if name else None
    compare_outdated(database(), site.id if site else None, COMPARING_SECONDS)
    found = measure_dynamics(database(), filters.select_sites(database(), name, tag), period)
    context = {
        "found": found,
        "charts": change_charts(found, compare_tags=not (site or tag)),
        "spans": {days: filters.make_period(now, now - timedelta(days - 1)) for days in _SPANS},
    }
    if site:
        return render_site("changes", site, part="figures", **context)
    return _render("figures", standing=budget.budget_use(database()), **context)


@blueprint.get("/changes/documents")
@blueprint.get("/sites/<name>/changes/documents")
def listing(name: str | None = None) -> str:
    site = site_named(name) if name else None
    wanted = documents.DocumentQuery(
        site=name,
        tag=request.args.get("tag") or None,
        text=request.args.get("q", "").strip()[:500] or None,
        kind=_choice("kind", documents.KINDS),
        state=_choice("state", documents.STATES),
        sort=_choice("sort", documents.SORTS) or documents.SORTS[0],
    )
    compare_outdated(database(), site.id if site else None, COMPARING_SECONDS)
    items, cursor = documents.find_documents(database(), wanted, _PAGE, request.args.get("cursor"))
    context = {"items": items, "cursor": cursor, "wanted": wanted}
    if site:
        return render_site("changes", site, part="documents", **context)
    return _render("documents", **context)


@blueprint.post("/changes/budget")
def save_budget() -> Response:
    text = request.form.get("budget", "").strip().replace(",", "")
    if text and not (text.isdecimal() and len(text) < 20):
        raise InvalidError("budget", "The budget must be a whole number of fetches a day.")
    budget.set_budget(database(), int(text) if text else None)
    return go_to(".statistics", "The budget is saved. The next fetches are being planned afresh.")


@blueprint.app_template_global()
def with_query(**changes: object) -> str:
    """This page's address, with some parameters changed or, by None, left out."""
    given: dict[str, Any] = request.args.to_dict() | {"cursor": None} | changes
    path = url_for(str(request.endpoint), **(request.view_args or {}))
    query = urlencode({name: value for name, value in given.items() if value})
    return f"{path}?{query}" if query else path


@blueprint.app_template_filter()
def change_rate(rate: float | None) -> str:
    """`About every 3 days`, for some changes per day."""
    return f"About {every(1 / rate)}" if rate else "Not known yet"


@blueprint.app_template_filter()
def short_address(address: str) -> str:
    """Without its scheme, and with the middle of a long one left out."""
    text = address.partition("://")[2] or address
    return text if len(text) <= 100 else f"{text[:30]}…{text[-65:]}"


def _render(part: str, **context: Any) -> str:
    tags = filters.by_tag(filters.select_sites(database()))
    return render_template("changes/index.html", part=part, tags=tags, **context)


def _choice(name: str, choices: tuple[str, ...]) -> str | None:
    return request.args[name] if request.args.get(name) in choices else None
