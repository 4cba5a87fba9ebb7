"""One document's versions, the difference of two, and ignoring their noisy parts."""

from flask import Blueprint, Response, render_template, request, url_for

from gatherer.changes import ignore_rules
from gatherer.changes.differences import shown_parts
from gatherer.changes.documents import TrackedDocument, document_with_id
from gatherer.changes.news import without_ignorable
from gatherer.changes.run_details import document_groups
from gatherer.changes.summaries import compare_outdated
from gatherer.changes.versions import Comparison, compare_versions, stored_versions
from gatherer.errors import InvalidError, NotFoundError
from gatherer.store.runs import run_with_id
from gatherer.store.sites import Site
from mapper.diff.part_rules import describe_rule
from web.context import database
from web.downloads import diff_page
from web.pages.changes import COMPARING_SECONDS, versions_context
from web.pages.forms import go_back
from web.pages.site_tabs import render_site, site_named

blueprint = Blueprint("versions", __name__, url_prefix="/sites/<name>/changes")

_PAGE = 50
_SAMPLES = 5


@blueprint.get("/documents/<int:document_id>")
def index(name: str, document_id: int) -> str:
    document = _document(site := site_named(name), document_id)
    compare_outdated(database(), site.id, COMPARING_SECONDS)
    found = stored_versions(database(), document, _PAGE + 1, request.args.get("before", type=int))
    context = {"document": document, **versions_context(found, _PAGE)}
    return render_site("changes", site, part="document", **context)


@blueprint.get("/documents/<int:document_id>/difference")
def comparison(name: str, document_id: int) -> str:
    document = _document(site := site_named(name), document_id)
    found = _compare(document)
    run, groups = run_with_id(database(), found.new.run_id), []
    if found.new.number == found.old.number + 1:
        groups = without_ignorable(site, document_groups(database(), run, document.id, _SAMPLES))
    parts, left_out = shown_parts(database(), site, found)
    context = {"run": run, "groups": groups, "parts": parts, "left_out": left_out}
    return render_site(
        "changes", site, part="comparison", document=document, **context, **found._asdict()
    )


@blueprint.get("/documents/<int:document_id>/coloured")
def coloured(name: str, document_id: int) -> Response:
    """The coloured view, for the frame. The page around it has the counts."""
    found = _compare(_document(site_named(name), document_id))
    return diff_page(found.difference, table=False)


@blueprint.get("/suggestions")
def suggestions(name: str) -> str:
    """A piece of a page. It is loaded later, as it compares some documents."""
    site, asked = site_named(name), request.args.get("document", type=int)
    found = ignore_rules.suggestions_for(database(), site, asked and _document(site, asked).id)
    return render_template("changes/suggestions.html", site=site, suggestions=found)


@blueprint.post("/ignore")
def ignore(name: str) -> Response:
    if not (rule := request.form["rule"].strip()):
        raise InvalidError("rule", "There is no rule to ignore by.")
    ignore_rules.add_rules(database(), site_named(name), [rule])
    message = f"{describe_rule(rule)} is now ignored. To undo it, see “Ignored on this site”."
    return go_back(url_for("changes.index", name=name), message)


@blueprint.post("/ignore/remove")
def stop_ignoring(name: str) -> Response:
    rule = request.form["rule"]
    ignore_rules.remove_rule(database(), site_named(name), rule)
    message = f"{describe_rule(rule)} is no longer ignored."
    return go_back(url_for("changes.index", name=name), message)


def _document(site: Site, document_id: int) -> TrackedDocument:
    document = document_with_id(database(), document_id)
    if document.site.id != site.id:
        raise NotFoundError(f"{site.name} has no document {document_id}.")
    return document


def _compare(document: TrackedDocument) -> Comparison:
    old, new = (request.args.get(side, type=int) for side in ("old", "new"))
    return compare_versions(database(), document, old, new)
