"""A site's schema, its versions, and its structure tree."""

from flask import Blueprint, Response, abort, request

from dtd.writers.formats import FORMATS, WriteOptions
from gatherer.admin.runs import queue_run
from gatherer.config.site_settings import GathererKind
from gatherer.run.queue import Task
from gatherer.store import schemas
from gatherer.store.runs import RunStatus, last_run
from gatherer.store.schemas import SchemaVersion
from gatherer.store.sites import Site
from web.context import database
from web.downloads import schema_response
from web.pages.forms import go_to
from web.pages.site_tabs import render_site, site_named
from web.tree_diagram import tree_rows

blueprint = Blueprint("schemas", __name__, url_prefix="/sites/<name>")


@blueprint.get("/schema")
def schema(name: str) -> str:
    site = site_named(name)
    found = _schema(site)
    shown = FORMATS.get(request.args.get("format", ""), FORMATS["dtd"])
    files = shown.files(found.tree, WriteOptions(site.name + shown.suffixes[0])) if found else {}
    history = schemas.schema_history(database(), site.id)
    regular = site.settings.gatherer is GathererKind.REGULAR
    checked = regular and last_run(database(), site.id, RunStatus.PUBLISHED, RunStatus.UNCHANGED)
    return render_site(
        "schema",
        site,
        schema=found,
        formats=FORMATS.values(),
        shown=shown,
        files=files,
        history=history,
        checked=checked,
    )


@blueprint.get(f"/schema.<any({', '.join(FORMATS)}):form>")
def download(name: str, form: str) -> Response:
    found = _schema(site_named(name)) or abort(404)
    return schema_response(found.tree, name, form)


@blueprint.post("/schema/forget")
def forget(name: str) -> Response:
    """Learn the schema afresh from the latest documents."""
    queue_run(database(), Task.RELEARN, site_named(name))
    return go_to(".schema", name=name)


@blueprint.get("/tree")
def tree(name: str) -> str:
    site = site_named(name)
    found = _schema(site)
    return render_site("tree", site, rows=tree_rows(found.tree) if found else None)


def _schema(site: Site) -> SchemaVersion | None:
    version = request.args.get("version", type=int)
    found = schemas.site_schema(database(), site.id, version)
    return abort(404) if version is not None and found is None else found
