"""The routes that start, stop, decide on and read runs, and take the feeds that shops push."""

from typing import Any

from flask import Response, request

from gatherer.accounts.tokens import TokenScope
from gatherer.admin.health import health_of
from gatherer.admin.held_runs import decide_run
from gatherer.admin.runs import cancel_runs, push_feed, queue_run
from gatherer.changes.filters import select_sites
from gatherer.changes.news import latest_news
from gatherer.changes.run_details import changed_items
from gatherer.changes.summaries import compare_outdated
from gatherer.run.queue import Task, open_jobs
from gatherer.store import runs
from gatherer.store.documents.fetches import run_fetches
from gatherer.store.fetching.visits import run_visits
from gatherer.store.run_changes import ChangeKind
from gatherer.store.sites import site_named
from web.api import admin_schemas as schemas
from web.api import field, news_schemas
from web.api.auth import TokenBlueprint, admin_api, token_error
from web.context import database
from web.downloads import raw_document
from web.uploads import request_body

blueprint = admin_api("admin_runs", "", "Runs")


@blueprint.post("/sites/<name>/gather")
@blueprint.output(schemas.QueuedSchema, status_code=202)
def gather(name: str) -> dict[str, Any]:
    """Gather a site now"""
    return {"job": queue_run(database(), Task.GATHER, site_named(database(), name))}


@blueprint.post("/sites/<name>/forget")
@blueprint.output(schemas.QueuedSchema, status_code=202)
def forget(name: str) -> dict[str, Any]:
    """Learn a site's schema from its latest documents alone"""
    return {"job": queue_run(database(), Task.RELEARN, site_named(database(), name))}


@blueprint.post("/sites/<name>/cancel")
@blueprint.output(schemas.QueuedSchema, status_code=202)
def cancel(name: str) -> dict[str, Any]:
    """Stop a site's run, and drop those that wait"""
    cancel_runs(database(), site_named(database(), name))
    return {"job": None}


@blueprint.post("/sites/<name>/held/<any(accept, discard, repair):decision>")
@blueprint.query(schemas.ReviewedSchema)
@blueprint.output(schemas.QueuedSchema, status_code=202)
def decide(name: str, decision: str, given: dict[str, Any]) -> dict[str, Any]:
    """Decide on a held run

    `decision` is `accept`, `discard` or `repair`.
    """
    return {"job": decide_run(database(), site_named(database(), name), decision, given.get("run"))}


@blueprint.get("/sites/<name>/runs")
@blueprint.query(schemas.RunPagingSchema)
@blueprint.output(field.items("Runs", schemas.RunSchema))
def list_runs(name: str, given: dict[str, Any]) -> dict[str, Any]:
    """List a site's runs"""
    return {"items": runs.site_runs(database(), site_named(database(), name).id, **given)}


@blueprint.get("/runs/<int:run_id>")
@blueprint.output(schemas.RunDetailSchema)
def one_run(run_id: int) -> runs.Run:
    """Get a run, with its report and log"""
    return runs.run_with_id(database(), run_id)


@blueprint.get("/runs/<int:run_id>/changes")
@blueprint.query(news_schemas.ChangedItemsParameters)
@blueprint.output(field.items("ChangedItems", news_schemas.ItemChangeSchema))
def changes(run_id: int, given: dict[str, Any]) -> dict[str, Any]:
    """List the products or rows that a published run changed

    The answer is 410 if the run published nothing, or its history has been pruned.
    """
    run, kind = runs.run_with_id(database(), run_id), ChangeKind(given.pop("kind"))
    return {"items": changed_items(database(), run, kind, given.pop("table", None), **given)}


@blueprint.get("/news")
@blueprint.query(news_schemas.NewsParameters)
@blueprint.output(field.items("NewsItems", news_schemas.NewsSchema))
def news(given: dict[str, Any]) -> dict[str, Any]:
    """List the runs that found a change, newest first"""
    sites = select_sites(database(), given.pop("site", None), given.pop("tag", None))
    compare_outdated(database(), None, seconds=1)
    return {"items": latest_news(database(), sites, **given)}


@blueprint.get("/runs/<int:run_id>/requests")
@blueprint.query(schemas.PagingSchema)
@blueprint.output(field.items("Requests", schemas.RequestSchema))
def requests(run_id: int, given: dict[str, Any]) -> dict[str, Any]:
    """List the requests that a run made"""
    return {"items": run_visits(database(), runs.run_with_id(database(), run_id).id, **given)}


@blueprint.get("/runs/<int:run_id>/documents")
@blueprint.output(field.items("RawDocuments", schemas.RawDocumentSchema))
def documents(run_id: int) -> dict[str, Any]:
    """List a run's raw documents"""
    return {"items": run_fetches(database(), runs.run_with_id(database(), run_id))}


@blueprint.get("/runs/<int:run_id>/documents/<int:number>")
def document(run_id: int, number: int) -> Response:
    """Download a raw document"""
    return raw_document(runs.run_with_id(database(), run_id), number)


def _check_push_token() -> Response | None:
    site = (request.view_args or {}).get("name")
    return token_error(TokenScope.PUSH, TokenScope.ADMIN, site=site)


# A shop's token is good for its own site alone.
push_blueprint = TokenBlueprint(
    "push", "/sites/<name>", "Push", _check_push_token, "Not this site's push token"
)


@push_blueprint.route("/feed", methods=["PUT", "POST"])
@push_blueprint.output(schemas.QueuedSchema, status_code=202)
def push(name: str) -> dict[str, Any]:
    """Push a feed

    The body is the feed, or a form with one file: XML, CSV, a spreadsheet or JSON, plain or
    compressed. Its content tells the format, whatever the Content-Type says.
    """
    site = site_named(database(), name)
    charset = request.mimetype_params.get("charset", "")
    label = charset[:60] if charset and charset.isprintable() else None
    with request_body() as file:
        return {"job": push_feed(database(), site, file, label)}


@push_blueprint.get("/feed")
@push_blueprint.output(schemas.PushStateSchema)
def state(name: str) -> dict[str, Any]:
    """See what became of a pushed feed

    Once `waiting` is 0, `last_run` has the result.
    """
    site = site_named(database(), name)
    waiting = len(open_jobs(database(), site.id))
    return {"waiting": waiting, "last_run": health_of(database(), site).state}
