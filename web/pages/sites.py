"""The list of sites; adding, gathering, changing and removing one."""

import re
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from flask import Blueprint, Response, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gatherer import actions
from gatherer.catalog.groups.regrouping import misused_gtins
from gatherer.catalog.queries import Query
from gatherer.catalog.search import search
from gatherer.defaults import checked_defaults
from gatherer.errors import InvalidError
from gatherer.jobs.queue import Task, open_jobs
from gatherer.store import runs, schemas, sites
from gatherer.store.site_options import Options
from gatherer.store.sites import Kind, Source
from web.context import database
from web.pages.site_frame import job_of, render_site, site_named

blueprint = Blueprint("sites", __name__)

_SHOWN_PRODUCTS = 5


@blueprint.get("/")
def index() -> str:
    """Every site, or the form for the first."""
    jobs = {job.site_id: job for job in reversed(open_jobs(database())) if job.site_id}
    last = runs.last_runs(database())
    return render_template("index.html", sites=sites.all_sites(database()), jobs=jobs, last=last)


@blueprint.route("/add", methods=["GET", "POST"])
def add() -> ResponseReturnValue:
    """Register a site from a URL or an upload, and gather it."""
    if request.method != "POST":
        return render_template("add.html")
    try:
        name = request.form.get("name", "").strip()
        if name:
            sites.check_name(database(), name)
        source = _given_source()
        if source is None:
            raise InvalidError("source", "Paste the feed's address, or choose a file.")
        site = sites.add_site(database(), name or _free_name(source), source)
    except InvalidError as error:
        return render_template("add.html", error=error), 400
    actions.request(database(), Task.GATHER, site)
    return redirect(url_for(".overview", name=site.name))


def _given_source() -> Source | None:
    """The uploaded file, or else the typed URL. A local path is never taken from a form."""
    upload = request.files.get("file")
    if upload and upload.filename:
        with tempfile.TemporaryDirectory(prefix="gatherer-") as scratch:
            upload.save(file := Path(scratch, "upload"))
            return sites.uploaded_source(database(), upload.filename, file)
    url = request.form.get("source", "").strip()
    if re.match(r"[\w-]+(\.[\w-]+)+(/|$)", url):
        url = f"https://{url}"
    return sites.url_source(url) if url else None


def _free_name(source: Source) -> str:
    if source.kind is Kind.URL:
        wanted = (urlsplit(source.address).hostname or "").removeprefix("www.")
    else:
        wanted = source.address.partition(".")[0]
    base = re.sub(r"[^\w.]+", "-", wanted)[:80].strip("-.") or "site"
    taken = {site.name for site in sites.all_sites(database())}
    names = (f"{base}-{number}" if number > 1 else base for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


@blueprint.get("/sites/<name>")
def overview(name: str) -> str:
    """How a site stands: its last run, its DTD and its first products."""
    site = site_named(name)
    products = search(database(), Query(sites=(site.name,)), limit=_SHOWN_PRODUCTS).items
    schema, gtins = schemas.schema_of(database(), site.id), misused_gtins(database(), site.name)
    return render_site("overview", site, schema=schema, products=products, gtins=gtins)


@blueprint.get("/sites/<name>/progress")
def progress(name: str) -> ResponseReturnValue:
    """The progress line, which tells the page to reload once there is no job."""
    site = next((site for site in sites.all_sites(database()) if site.name == name), None)
    if site is None:
        return Response(headers={"HX-Redirect": url_for(".index")})
    if job := job_of(site):
        return render_template("sites/progress.html", site=site, job=job)
    return Response(headers={"HX-Refresh": "true"})


@blueprint.post("/sites/<name>/gather")
def gather(name: str) -> ResponseReturnValue:
    """Gather a site now."""
    actions.request(database(), Task.GATHER, site_named(name))
    return redirect(url_for(".overview", name=name))


@blueprint.route("/sites/<name>/settings", methods=["GET", "POST"])
def settings(name: str) -> ResponseReturnValue:
    """A site's address and what its documents do not say."""
    site = site_named(name)
    if request.method != "POST":
        return render_site("settings", site)
    try:
        options = _given_options()
        source = _given_source()
        # The form shows the address without its credentials, so the same text means no change.
        moved = source is not None and (
            source.kind is Kind.UPLOAD or source.address != str(site.source)
        )
    except InvalidError as error:
        return render_site("settings", site, error=error), 400
    actions.change_site(database(), site, source if source and moved else site.source, options)
    if moved:
        actions.request(database(), Task.GATHER, site)
    flash("The settings are saved.")
    return redirect(url_for(".overview", name=name))


def _given_options() -> Options:
    form = request.form
    age = form.get("max_age_hours", "").strip()
    if age and not re.fullmatch(r"[0-9]{1,9}", age):
        raise InvalidError("max_age_hours", "The age limit must be a whole number of hours.")
    defaults = checked_defaults(
        form.get("currency"), form.get("base_url"), form.get("link_template")
    )
    return Options(defaults, "changes_only" in form, int(age) if age else None)


@blueprint.post("/sites/<name>/remove")
def remove(name: str) -> ResponseReturnValue:
    """Take a site and its products out of the catalogue."""
    actions.request(database(), Task.REMOVE, site_named(name))
    flash(f"Removing {name}. Its history is kept.")
    return redirect(url_for(".index"))
