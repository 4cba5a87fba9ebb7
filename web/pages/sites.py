"""Adding, gathering, changing and removing a site."""

from flask import Blueprint, Response, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gatherer.accounts import tokens
from gatherer.admin import questions
from gatherer.admin.dependents import dependent_views, describe_dependents
from gatherer.admin.failure_causes import failure_cause, failure_remedy
from gatherer.admin.new_sites import sites_with_source, start_site, suggest_name
from gatherer.admin.runs import queue_run
from gatherer.admin.site_contents import contents_of
from gatherer.admin.sites import update_site
from gatherer.admin.table_samples import TableSamples, table_samples
from gatherer.catalog.groups.misused_gtins import misused_gtins
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.changes.news import latest_news
from gatherer.changes.summaries import compare_outdated
from gatherer.config.site_settings import SiteSettings
from gatherer.errors import InvalidError
from gatherer.run.queue import Task
from gatherer.store import runs, schemas, sites
from gatherer.store.runs import RunStatus
from gatherer.store.site_sources import SiteSource
from gatherer.store.sites import Site
from web.context import database
from web.pages.changes import COMPARING_SECONDS
from web.pages.forms import go_back, go_to, new_secret, redirect_with_secret
from web.pages.roles import is_admin, sees_rows
from web.pages.site_form import form_context, given_settings, traits_of
from web.pages.site_tabs import render_progress, render_site, site_named
from web.pages.source_box import given_source, given_upload, render_findings

blueprint = Blueprint("sites", __name__)
blueprint.add_app_template_global(describe_dependents)
blueprint.add_app_template_global(failure_cause)
blueprint.add_app_template_global(failure_remedy)

_SHOWN_PRODUCTS = 5


@blueprint.route("/add", methods=["GET", "POST"])
def add() -> ResponseReturnValue:
    """With scripts off, the Preview button posts here too."""
    if request.method != "POST":
        return render_template("add.html", **form_context(SiteSettings()))
    source = error = None
    try:
        source = given_source()
        if "preview" not in request.form:
            return _add(source)
    except InvalidError as refusal:
        error = refusal
    page = render_template(
        "add.html",
        error=error,
        source=source,
        suggested_name=source and suggest_name(database(), source),
        findings=render_findings(None, source, fetch=not error),
        **form_context(SiteSettings()),
    )
    return page, 400 if error else 200


def _add(source: SiteSource | None) -> Response:
    if source is None:
        raise InvalidError("source", "Paste an address, or choose a file.")
    if "again" not in request.form and (same := sites_with_source(database(), source)):
        field = "file" if source.upload_id else "source"
        raise InvalidError(field, f"This is already the site {same[0].name}.")
    name = request.form.get("name", "").strip()
    # A suggestion that was left as it was may be for an address that has been replaced since.
    own_name = None if name == request.form.get("suggested_name") else name
    site = start_site(database(), own_name, source, given_settings(None))
    if site.parameters:
        return go_to("agents.index", f"{site.name} is added.", name=site.name)
    return go_to(".overview", f"{site.name} is added.", name=site.name)


@blueprint.post("/preview")
def preview() -> str:
    """What the address or file in a form would yield, with the form's settings."""
    site = site_named(request.args["site"]) if "site" in request.args else None
    try:
        source = given_source(site) or (site.source if site else None)
    except InvalidError as error:
        return render_template("add/findings.html", refusal=error)
    return render_findings(site, source, fetch=True)


@blueprint.get("/sites/<name>")
def overview(name: str) -> str:
    site = site_named(name)
    shows_rows = not site.product_count and sees_rows(site)
    compare_outdated(database(), site.id, COMPARING_SECONDS)
    return render_site(
        "overview",
        site,
        new_token=new_secret(url_for(".overview", name=site.name)),
        schema=schemas.site_schema(database(), site.id),
        products=search(database(), Query(sites=(site.name,)), limit=_SHOWN_PRODUCTS).items,
        tables=table_samples(database(), site) if shows_rows else TableSamples(),
        news=runs.last_run(database(), site.id, RunStatus.PUBLISHED),
        page_news=[] if site.product_count else latest_news(database(), [site], 1),
        gtins=misused_gtins(database(), site.name),
        answers=questions.stored_answers(database(), site),
        dependents=dependent_views(database(), sites=[site]) if is_admin() else [],
    )


@blueprint.post("/sites/<name>/file")
def replace_file(name: str) -> Response:
    site = site_named(name)
    if not (source := given_upload(site)):
        raise InvalidError("file", "Choose a file.")
    if not update_site(database(), site, source, {}):
        return go_to(".overview", "That is the file that the site has already.", name=name)
    return go_to(".overview", f"The file is replaced by {source}.", name=name)


@blueprint.post("/sites/<name>/answers")
def answer(name: str) -> Response:
    given = {request.form["key"]: request.form.get("value")}
    questions.answer_questions(database(), site_named(name), given)
    done = "saved" if request.form.get("value") else "taken back"
    return go_back(url_for(".overview", name=name), f"The answer for {name} is {done}.")


@blueprint.post("/sites/<name>/token")
def push_token(name: str) -> Response:
    """Make the token with which a shop pushes its feed, which the overview shows once."""
    site = site_named(name)
    return redirect_with_secret(
        url_for(".overview", name=site.name),
        lambda: tokens.create_token(database(), site.name, pushes_to=site),
    )


@blueprint.get("/sites/<name>/progress")
def progress(name: str) -> ResponseReturnValue:
    return render_progress(lambda: sites.site_named(database(), name))


@blueprint.post("/sites/<name>/gather")
def gather(name: str) -> Response:
    queue_run(database(), Task.GATHER, site_named(name))
    return go_to(".overview", name=name)


@blueprint.post("/sites/<name>/<any(pause, resume):switch>")
def pause(name: str, switch: str) -> Response:
    sites.set_paused(database(), site_named(name), switch == "pause")
    return go_to(".overview", name=name)


@blueprint.route("/sites/<name>/settings", methods=["GET", "POST"])
def settings(name: str) -> ResponseReturnValue:
    site = site_named(name)
    if request.method != "POST":
        return _render_settings(site)
    source = error = None
    try:
        source = given_source(site) or site.source
        if "preview" not in request.form:
            update_site(database(), site, source, given_settings(site))
            return go_to(".overview", "The settings are saved.", name=name)
    except InvalidError as refusal:
        error = refusal
    findings = render_findings(site, source, fetch=not error)
    return _render_settings(site, error=error, findings=findings), 400 if error else 200


def _render_settings(site: Site, **context: object) -> str:
    form = form_context(site.settings, traits_of(site, contents_of(database(), site)))
    dependents = dependent_views(database(), sites=[site])
    return render_site("settings", site, dependents=dependents, **form, **context)


@blueprint.post("/sites/<name>/remove")
def remove(name: str) -> Response:
    queue_run(database(), Task.REMOVE, site_named(name))
    return go_to("home.index", f"Removing {name}. Its history is kept.")
