"""A site's extractor, taught by clicking on its stored pages."""

import json
from dataclasses import asdict
from typing import Any
from urllib.parse import unquote, urlsplit

from flask import Blueprint, Response, g, jsonify, render_template, request
from flask.typing import ResponseReturnValue

from dtd.errors import DocumentError
from dtd.wording import plural
from gatherer.admin import extractors, teaching
from gatherer.admin.dependents import dependent_views, describe_dependents, extractor_dependents
from gatherer.admin.health import health_of
from gatherer.admin.stored_pages import StoredPages
from gatherer.admin.teaching import ExtractorTrial
from gatherer.errors import GathererError, NotFoundError
from gatherer.store.extractors import all_extractors
from gatherer.store.runs import SUCCESSFUL
from gatherer.store.sites import Site
from gatherer.tables.reader import list_tables
from mapper.extractors.errors import ExtractorError
from mapper.extractors.learning.learner import PageKind
from mapper.extractors.model import dump_extractor
from mapper.extractors.runner import RecordMatch
from mapper.extractors.values import FoundValue
from mapper.html.text_tree import TextTree
from mapper.tables.model import TableKind
from web.context import database
from web.downloads import attachment
from web.pages.forms import go_to
from web.pages.page_frame import framed_fault, framed_page
from web.pages.site_tabs import render_site, site_named

blueprint = Blueprint("extractors", __name__, url_prefix="/sites/<name>/extractor")

_KINDS: dict[str | None, PageKind] = {"list": "list", "page": "page"}
_MAX_LISTED = 1000
_MAX_SHOWN = 200
_ADVICE = {
    "none": "Click a value on the page, such as a title, or select part of a text.",
    "found": "Gatherer found these by itself. Correct a field or add one, and try other pages.",
    "saved": "This is what the saved extractor picks.",
    "taught": "Where a value is wrong or missing, click the right one.",
    "no match": "That is right for a page of another kind. If this one has records, click a value.",
}


@blueprint.get("")
def index(name: str) -> str:
    """The teaching page. Its script asks for the page and the records."""
    site = site_named(name)
    pages, others = StoredPages(database(), site), all_extractors(database())
    address = request.form.get("page") or request.args.get("page")
    address = address if address in pages.fetches else pages.first_address
    listed = [*list(pages.fetches)[:_MAX_LISTED], address] if address else []
    return render_site(
        "extractor",
        site,
        "extractor/index",
        addresses={each: _page_label(site, each) for each in listed},
        address=address,
        saved=teaching.saved_extractor(database(), site),
        default_name=teaching.default_name(database(), site),
        others=others,
        extractor_choices={"": "None: find the products automatically"}
        | {each.name: each.name for each in others},
        use_question=describe_dependents(dependent_views(database(), sites=[site])),
    )


@blueprint.get("/page")
def page(name: str) -> Response:
    site = site_named(name)
    try:
        pages = StoredPages(database(), site)
        return framed_page(site, pages.served_page(request.args.get("address")))
    except DocumentError as error:
        return framed_fault(str(error))


@blueprint.post("/try")
def try_out(name: str) -> Response:
    """What the examples give on one page. Without any, the answer has some to `start` from."""
    site = site_named(name)
    try:
        return jsonify(_answer(site, StoredPages(database(), site), request.form.get("page")))
    except (ExtractorError, DocumentError, GathererError) as error:
        text = str(error)
        fault = f"{text[:1].upper()}{text[1:]}." if isinstance(error, ExtractorError) else text
        return jsonify(headline="No records", advice=fault, fault=fault, matches=[])


@blueprint.post("")
def save(name: str) -> Response:
    form = request.form
    site, examples = site_named(name), form.get("examples", "")
    teaching.save_examples(database(), site, form.get("name", ""), examples, _kind())
    return go_to(".result", name=site.name)


@blueprint.post("/use")
def use(name: str) -> Response:
    site = site_named(name)
    extractors.use(database(), site, request.form.get("extractor") or None)
    return go_to(".result", name=site.name)


@blueprint.get("/result")
def result(name: str) -> ResponseReturnValue:
    """Waits until the pages are read, and then leads to what they gave."""
    site = site_named(name)
    if g.job:
        return render_site("extractor", site, "extractor/reading")
    health, name = health_of(database(), site), site.name
    if health.held or not (health.last and health.last.status in SUCCESSFUL):
        message = "Saved, but what the pages now give is not published yet."
        return go_to("sites.overview", message, "warn", name=name)
    if site.product_count:
        message = f"Saved. The pages give {plural(site.product_count, 'product')}."
        return go_to("products.of_site", message, name=name)
    for table in list_tables(database(), site) if site.settings.extractor else ():
        if table.shape.kind is TableKind.ELEMENT and table.state == "kept":
            message = f"Saved. The pages give {plural(table.rows, 'row')}."
            return go_to("tables.browse", message, name=name, table=table.sql_name)
    return go_to("sites.overview", "Saved.", name=name)


@blueprint.get("/file")
def export(name: str) -> Response:
    saved = teaching.saved_extractor(database(), site_named(name))
    if saved is None:
        raise NotFoundError(f"{name} uses no extractor.")
    return attachment(f"{saved.name}-extractor-{saved.version}.json", saved.text)


def _kind() -> PageKind:
    return _KINDS.get(request.form.get("kind"), "auto")


def _page_label(site: Site, address: str) -> str:
    """A page's address, without the host if that is the site's."""
    own = urlsplit(str(site.source)) if site.source.is_web else None
    return unquote(address.removeprefix(f"{own.scheme}://{own.netloc}") if own else address) or "/"


def _answer(site: Site, pages: StoredPages, address: str | None) -> dict[str, Any]:
    examples, saved = request.form.get("examples"), teaching.saved_extractor(database(), site)
    first = None if examples else teaching.first_examples(pages, address, saved)
    if examples and examples != "[]":
        origin, trial = "taught", teaching.try_examples(pages, address, examples, _kind())
    elif saved and not examples:
        origin, trial = "saved", teaching.try_extractor(pages, address, saved.extractor)
    elif first:
        placed = json.dumps([each | {"_page": address} for each in first.examples])
        origin, trial = "found", teaching.try_examples(pages, address, placed, first.kind)
    else:
        return {"headline": "Nothing picked yet", "advice": _ADVICE["none"], "matches": []}
    shown, tree = trial.matches[:_MAX_SHOWN], pages(address).tree
    rules = dump_extractor(trial.extractor)
    return {
        "headline": plural(len(trial.matches), "record") if shown else "No records here",
        "advice": _ADVICE[origin if shown else "no match"],
        "start": first and asdict(first) | {"is_saved": saved is not None},
        "count": len(trial.matches),
        "names": trial.extractor.names,
        "is_list": trial.extractor.select is not None,
        "matches": [_match_json(tree, match) for match in shown],
        "html": render_template(
            "sites/extractor/records.html", trial=trial, matches=shown, rules=rules
        ),
        "consequences": _consequences(site, pages, trial),
    }


def _consequences(site: Site, pages: StoredPages, trial: ExtractorTrial) -> str:
    """What saving would do."""
    name = site.settings.extractor
    if name and request.form.get("name", name) == name:
        sharing = [each for each in extractors.sites_using(database(), name) if each.id != site.id]
        views = extractor_dependents(database(), name, trial.extractor.names)
    else:
        sharing, views = [], dependent_views(database(), sites=[site])
    context = {"site": site, "page_count": len(pages.fetches), "sharing": sharing, "views": views}
    return render_template("sites/extractor/consequences.html", **context)


def _match_json(tree: TextTree, match: RecordMatch) -> dict[str, Any]:
    places = [[_place(tree, value) for value in found] for found in match.values.values()]
    return {"record": match.record, "span": (match.scope.start, match.scope.end), "places": places}


def _place(tree: TextTree, value: FoundValue) -> dict[str, int]:
    """Where a value is in the page's text, and for an attribute's value its element."""
    start, end = value.span
    if (at := tree.text.find(value.text, start, end)) >= 0:
        return {"start": at, "end": at + len(value.text)}
    is_text = value.text in tree.excerpt(start, end) or value.node.tag not in ("a", "img")
    return {"start": start, "end": end} | (
        {} if is_text and start < end else {"node": value.node.index}
    )
