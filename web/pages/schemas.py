"""A site's data dictionary, its schema and their versions."""

from flask import Blueprint, Response, abort, request

from dtd.writers.dictionary.page import dictionary_fragment
from dtd.writers.formats import FORMATS, SchemaFormat, WriteOptions
from gatherer.admin.runs import queue_run
from gatherer.admin.schemas import tree_to_write
from gatherer.config.site_settings import GathererKind
from gatherer.run.queue import Task
from gatherer.store import schemas
from gatherer.store.runs import RunStatus, last_run
from gatherer.store.schemas import SchemaVersion
from gatherer.store.sites import Site
from web.context import database
from web.downloads import schema_response
from web.pages.forms import go_to
from web.pages.roles import is_admin
from web.pages.site_tabs import render_site, site_named

blueprint = Blueprint("schemas", __name__, url_prefix="/sites/<name>")


@blueprint.get("/schema")
def schema(name: str) -> str:
    site = site_named(name)
    found = _schema(site)
    shown = FORMATS.get(request.args.get("format", ""), FORMATS["dtd"])
    content = _content(site, found, shown) if found else {}
    if found and shown.name == "dtd":
        content |= _content(site, found, FORMATS["html"])
    history = schemas.schema_history(database(), site.id)
    regular = site.settings.gatherer is GathererKind.REGULAR
    checked = regular and last_run(database(), site.id, RunStatus.PUBLISHED, RunStatus.UNCHANGED)
    return render_site(
        "schema",
        site,
        schema=found,
        formats=sorted(
            FORMATS.values(), key=lambda each: (each.name != "dtd", each.name != "html")
        ),
        shown=shown,
        history=history,
        checked=checked,
        **content,
    )


@blueprint.get(f"/schema.<any({', '.join(FORMATS)}):form>")
def download(name: str, form: str) -> Response:
    site = site_named(name)
    found = _schema(site) or abort(404)
    samples = is_admin() and request.args.get("samples") != "false"
    return schema_response(site, found, form, latest=_version() is None, samples=samples)


@blueprint.post("/schema/forget")
def forget(name: str) -> Response:
    """Learn the schema afresh from the latest documents."""
    queue_run(database(), Task.RELEARN, site_named(name))
    return go_to(".schema", name=name)


def _content(site: Site, found: SchemaVersion, shown: SchemaFormat) -> dict[str, object]:
    if shown.name == "dtd":
        return {"files": {f"{site.name}.dtd": found.dtd}}
    tree = tree_to_write(database(), site, found, shown, latest=_version() is None)
    if shown.name != "html":
        return {"files": shown.files(tree, WriteOptions(site.name + shown.suffixes[0]))}
    return {
        "dictionary": dictionary_fragment(tree, samples=is_admin()),
        "is_summed": tree is found.tree,
    }


def _version() -> int | None:
    return request.args.get("version", type=int)


def _schema(site: Site) -> SchemaVersion | None:
    version = _version()
    found = schemas.site_schema(database(), site.id, version)
    return abort(404) if version is not None and found is None else found
