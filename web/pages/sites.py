"""Adding, gathering, changing and removing a site."""

import re
from urllib.parse import urlsplit

from flask import Blueprint, Response, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gatherer.accounts import tokens
from gatherer.admin import questions
from gatherer.admin.runs import queue_run
from gatherer.admin.sites import describe_outcome, edit_site, register_site, settings_for
from gatherer.catalog.groups.misused_gtins import misused_gtins
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.config.names import normalise_name
from gatherer.config.site_settings import SiteSettings
from gatherer.errors import InvalidError
from gatherer.run.queue import Task
from gatherer.sources.preview import preview_source
from gatherer.store import schemas, sites
from gatherer.store.site_sources import SiteSource, SourceKind
from web.context import database
from web.key_filter import hide_keys_of
from web.pages.forms import go_back, go_to, new_secret, redirect_with_secret
from web.pages.site_form import form_context, given_settings, given_source, typed_url
from web.pages.site_tabs import render_progress, render_site, site_named

blueprint = Blueprint("sites", __name__)

_SHOWN_PRODUCTS = 5


@blueprint.route("/add", methods=["GET", "POST"])
def add() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("add.html", **form_context(SiteSettings()))
    try:
        name = request.form.get("name", "").strip()
        if name:
            sites.check_name(database(), name)
        source = given_source()
        if source is None:
            raise InvalidError("source", "Paste the feed's address, or choose a file.")
        site = register_site(database(), name or _free_name(source), source, given_settings(None))
    except InvalidError as error:
        return render_template("add.html", error=error, **form_context(SiteSettings())), 400
    if site.parameters:
        return go_to("agents.index", name=site.name)
    schedule = site.settings.schedule
    if source.kind is not SourceKind.PUSH and not (schedule and schedule.starts_at_once):
        queue_run(database(), Task.GATHER, site)
    return go_to(".overview", name=site.name)


@blueprint.post("/preview")
def preview() -> str:
    """What the address in a form would yield, with the form's settings."""
    site = site_named(request.args["site"]) if "site" in request.args else None
    try:
        source = typed_url(site)
        if source is None:
            raise InvalidError("source", "Paste an address to preview.")
        if site and site.settings.agent:
            raise InvalidError("source", "This site has an agent. Try it in its Agent tab.")
        hide_keys_of(source.address)
        wanted = settings_for(site, source, given_settings(site))
        found = preview_source(database(), source.address, wanted)
    except InvalidError as error:
        return render_template("preview.html", refusal=str(error))
    return render_template("preview.html", preview=found, describe_outcome=describe_outcome)


def _free_name(source: SiteSource) -> str:
    if source.kind is SourceKind.URL:
        wanted = (urlsplit(source.address).hostname or "").removeprefix("www.")
    else:
        wanted = normalise_name(source.address.partition(".")[0])
    base = re.sub(r"[^\w.]+", "-", wanted)[:80].strip("-.") or "site"
    taken = sites.taken_names(database(), source)
    names = (f"{base}-{number}" if number > 1 else base for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


@blueprint.get("/sites/<name>")
def overview(name: str) -> str:
    site = site_named(name)
    context = {"new_token": new_secret(url_for(".overview", name=site.name))}
    products = search(database(), Query(sites=(site.name,)), limit=_SHOWN_PRODUCTS).items
    schema, gtins = schemas.site_schema(database(), site.id), misused_gtins(database(), site.name)
    context["answers"] = questions.stored_answers(database(), site)
    return render_site("overview", site, schema=schema, products=products, gtins=gtins, **context)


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
        return render_site("settings", site, **form_context(site.settings))
    try:
        source = given_source(site) or site.source
        edit_site(database(), site, source, given_settings(site))
    except InvalidError as error:
        return render_site("settings", site, error=error, **form_context(site.settings)), 400
    has_moved = source != site.source and source.kind is not SourceKind.PUSH
    if has_moved and not site_named(name).parameters:
        queue_run(database(), Task.GATHER, site_named(name))
    return go_to(".overview", "The settings are saved.", name=name)


@blueprint.post("/sites/<name>/remove")
def remove(name: str) -> Response:
    queue_run(database(), Task.REMOVE, site_named(name))
    return go_to("home.index", f"Removing {name}. Its history is kept.")
