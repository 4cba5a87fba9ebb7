"""The routes that manage sites. They need an admin token."""

from typing import Any

from flask import Response, request

from gatherer.accounts import tokens
from gatherer.admin import site_list
from gatherer.admin.health import health_of, health_of_sites
from gatherer.admin.mappings import save_mapping
from gatherer.admin.previews import SourcePreview, preview_source
from gatherer.admin.questions import answer_questions
from gatherer.admin.runs import queue_run
from gatherer.admin.sites import chosen_source, edit_site, register_site, upload_file
from gatherer.config import setting_values
from gatherer.config.site_settings import SiteSettings
from gatherer.errors import InvalidError, NotFoundError
from gatherer.run.queue import Task
from gatherer.store import mappings, schemas, site_sources, sites
from gatherer.store.site_sources import SiteSource
from gatherer.store.sites import Site
from mapper.products.mapping import MappingError
from mapper.products.mapping_file import load_mapping
from web.api import admin_schemas, field
from web.api.auth import admin_api
from web.api.views import dependents_json
from web.context import database
from web.downloads import schema_response
from web.key_filter import hide_keys_of
from web.uploads import request_body

blueprint = admin_api("admin", "", "Sites")


_MAX_MAPPING_BYTES = 4 << 20


def _site(name: str) -> Site:
    return sites.site_named(database(), name)


def _site_json(name: str) -> dict[str, Any]:
    site = _site(name)
    return admin_schemas.site_as_json(health_of(database(), site)) | dependents_json(site)


def _source(given: dict[str, Any], site: Site | None) -> SiteSource:
    """Take the source out of a body. A local path is never taken from the network."""
    push, address = given.pop("push", False), given.pop("source", None)
    if site and not push and address is None:
        return site.source
    return chosen_source(site, address, push)


@blueprint.get("/sites")
@blueprint.output(field.items("ManagedSites", admin_schemas.ManagedSiteSchema))
def list_sites() -> dict[str, Any]:
    """List the sites, with their health"""
    return {"items": list(map(admin_schemas.site_as_json, health_of_sites(database())))}


@blueprint.post("/sites")
@blueprint.input(admin_schemas.NewSiteSchema, arg_name="given")
@blueprint.output(admin_schemas.SiteDetailSchema, status_code=201)
def add_site(given: dict[str, Any]) -> dict[str, Any]:
    """Register a site

    Nothing is fetched until it is gathered, or its schedule falls due.
    """
    name, paused, source = given.pop("name"), given.pop("paused"), _source(given, None)
    register_site(database(), name, source, given, paused=paused)
    return _site_json(name)


@blueprint.get("/sites/<name>")
@blueprint.output(admin_schemas.SiteDetailSchema)
def one_site(name: str) -> dict[str, Any]:
    """Get a site

    Its `job` is null once all that was asked for is done.
    """
    return _site_json(name)


@blueprint.patch("/sites/<name>")
@blueprint.input(admin_schemas.SiteChangeSchema, arg_name="given")
@blueprint.output(admin_schemas.SiteDetailSchema)
def change_site(name: str, given: dict[str, Any]) -> dict[str, Any]:
    """Change a site's address or settings"""
    site = _site(name)
    source = _source(given, site)
    edit_site(database(), site, source, given)
    return _site_json(name)


@blueprint.delete("/sites/<name>")
@blueprint.output(admin_schemas.RemovalSchema, status_code=202)
def remove_site(name: str) -> dict[str, Any]:
    """Remove a site, and take its products out of the catalogue"""
    site = _site(name)
    return {**dependents_json(site), "job": queue_run(database(), Task.REMOVE, site)}


@blueprint.post("/sites/<name>/<any(pause, resume):change>")
@blueprint.output(admin_schemas.SiteDetailSchema)
def pause_or_resume(name: str, change: str) -> dict[str, Any]:
    """Pause or resume a site

    `change` is `pause` or `resume`.
    """
    sites.set_paused(database(), _site(name), change == "pause")
    return _site_json(name)


@blueprint.get("/sites/<name>/questions")
@blueprint.output(admin_schemas.QuestionsSchema)
def questions(name: str) -> dict[str, Any]:
    """List a site's open questions, and its answers"""
    site = _site(name)
    given = dict(site.settings.defaults.answers)
    return {"items": health_of(database(), site).questions, "answers": given}


@blueprint.post("/sites/<name>/answers")
@blueprint.input(admin_schemas.AnswersSchema, arg_name="given")
@blueprint.output(admin_schemas.QueuedSchema, status_code=202)
def answer(name: str, given: dict[str, Any]) -> dict[str, Any]:
    """Answer a site's questions, and re-map its stored documents"""
    return {"job": answer_questions(database(), _site(name), given["answers"])}


@blueprint.put("/sites/<name>/file")
@blueprint.output(admin_schemas.QueuedSchema, status_code=202)
def upload(name: str) -> dict[str, Any]:
    """Upload a file as a site's source, and gather it

    The body is the file. The site is made if there is none of that name.
    """
    with request_body() as file:
        return {"job": upload_file(database(), name, file)}


@blueprint.post("/sites/<name>/token")
@blueprint.output(admin_schemas.NewTokenSchema, status_code=201)
def push_token(name: str) -> dict[str, Any]:
    """Make a token with which a shop pushes this site's feed"""
    return {"token": tokens.create_token(database(), name, pushes_to=_site(name))}


@blueprint.get("/sites/<name>/schema")
@blueprint.query(admin_schemas.SchemaChoiceSchema)
def schema(name: str, given: dict[str, Any]) -> Response:
    """Download a site's inferred schema"""
    site, version = _site(name), given.get("version")
    found = schemas.site_schema(database(), site.id, version)
    if found is None:
        raise NotFoundError(f"{name} has no such schema.")
    return schema_response(
        site, found, given["format"], latest=version is None, samples=given["samples"]
    )


@blueprint.get("/sites/<name>/mapping")
@blueprint.query(admin_schemas.VersionSchema)
def mapping(name: str, given: dict[str, Any]) -> Response:
    """Get a site's mapping"""
    saved = mappings.site_mapping(database(), _site(name).id, given.get("version"))
    if saved is None:
        raise NotFoundError(f"{name} has no such mapping.")
    return Response(saved.text, mimetype="application/json")


@blueprint.put("/sites/<name>/mapping")
@blueprint.output(admin_schemas.QueuedSchema, status_code=202)
def replace_mapping(name: str) -> dict[str, Any]:
    """Replace a site's mapping, and re-map its stored documents

    The body is a mapping file.
    """
    try:
        given = load_mapping(request.stream.read(_MAX_MAPPING_BYTES))
    except MappingError as error:
        raise InvalidError("body", f"{error}.") from error
    return {"job": save_mapping(database(), _site(name), given)}


@blueprint.post("/preview")
@blueprint.input(admin_schemas.TrialSchema, arg_name="given")
@blueprint.output(admin_schemas.PreviewSchema)
def preview(given: dict[str, Any]) -> SourcePreview:
    """See what an address would yield, without saving it"""
    source = site_sources.url_source(given.pop("source"))
    hide_keys_of(source.address)
    settings = setting_values.apply_changes(SiteSettings(), given)
    return preview_source(database(), source.address, settings)


@blueprint.get("/site-list")
def export_sites() -> Response:
    """Export the site list, without its secrets"""
    return Response(site_list.export_sites(database()), mimetype="application/json")


@blueprint.post("/site-list")
@blueprint.output(admin_schemas.ImportedSchema)
def import_sites() -> site_list.ImportResult:
    """Import a site list

    The body is the list. It adds new sites and updates the others.
    """
    return site_list.import_sites(database(), request.stream.read(site_list.MAX_LIST_BYTES + 1))
