"""The routes about documents and their changes. Public reading opens none of them.

An address can be a shop's secret, so it needs a token; a document's text needs an admin's.
"""

from typing import Any

from flask import Response, jsonify

from gatherer.changes.differences import shown_parts
from gatherer.changes.documents import DocumentQuery, document_with_id, find_documents
from gatherer.changes.filters import make_period, select_sites
from gatherer.changes.statistics import measure_dynamics
from gatherer.changes.summaries import compare_outdated
from gatherer.changes.versions import compare_versions, stored_versions
from mapper.diff.render import as_json, as_text
from web.api import change_schemas as schemas
from web.api.auth import admin_api, read_api, require_reader
from web.api.catalog import conditional
from web.context import database
from web.downloads import diff_page

blueprint = read_api("api_changes", "", "Documents", require_reader)
admin_blueprint = admin_api("admin_changes", "", "Differences")


@blueprint.get("/dynamics")
@blueprint.query(schemas.DynamicsParameters)
@blueprint.output(schemas.DynamicsSchema)
def dynamics(given: dict[str, Any]) -> Response:
    """Get the figures of how documents change

    For all sites, a tag or one site, over a period of whole UTC days.
    """
    period = make_period(database().now(), given.get("since"), given.get("until"))
    sites = select_sites(database(), given.get("site"), given.get("tag"))
    return conditional(measure_dynamics(database(), sites, period).as_json())


@blueprint.get("/documents")
@blueprint.query(schemas.DocumentParameters)
@blueprint.output(schemas.TrackedDocuments)
def list_documents(given: dict[str, Any]) -> Response:
    """List documents, with their rates of change

    A document that is fetched between two pages may move from one to the other.
    """
    limit, cursor = given.pop("limit"), given.pop("cursor", None)
    items, following = find_documents(database(), DocumentQuery(**given), limit, cursor)
    return conditional({"items": [item.as_json() for item in items], "next": following})


@blueprint.get("/documents/<int:document_id>")
@blueprint.output(schemas.TrackedDocumentSchema)
def one_document(document_id: int) -> Response:
    """Get one document"""
    return conditional(document_with_id(database(), document_id).as_json())


@blueprint.get("/documents/<int:document_id>/versions")
@blueprint.query(schemas.VersionParameters)
@blueprint.output(schemas.DocumentVersions)
def list_versions(document_id: int, given: dict[str, int]) -> Response:
    """List a document's versions

    The newest comes first.
    """
    document, limit = document_with_id(database(), document_id), given["limit"]
    compare_outdated(database(), document.site.id, seconds=1)
    found = stored_versions(database(), document, limit + 1, given.get("before"))
    following = found[limit - 1].number if found[limit:] else None
    return conditional({"items": [each.as_json() for each in found[:limit]], "next": following})


@admin_blueprint.get("/documents/<int:document_id>/difference")
@admin_blueprint.query(schemas.DifferenceParameters)
@admin_blueprint.output(schemas.DifferenceSchema)
def difference(document_id: int, given: dict[str, Any]) -> Response:
    """Compare two versions of a document

    The site's present ignore rules apply. The answer is 410 if retention has removed one.
    """
    document, form = document_with_id(database(), document_id), given.pop("format")
    old, new, found = compared = compare_versions(database(), document, **given)
    if form == "html":
        return diff_page(found)
    if form == "text":
        return Response(as_text(found), mimetype="text/plain")
    parts = [each.as_json() for each in shown_parts(database(), document.site, compared)[0]]
    return jsonify(old=old.number, new=new.number, parts=parts, **as_json(found))
