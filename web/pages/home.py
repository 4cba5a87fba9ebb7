"""Home: the inbox, the list of sites, and that list as a file."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from flask import Blueprint, Response, g, render_template, request, url_for
from werkzeug.datastructures import MultiDict

from gatherer.admin import site_list
from gatherer.admin.health import SiteHealth, health_of_sites
from gatherer.admin.inbox import InboxItem, ItemKind, inbox_items
from gatherer.admin.site_search import SORT_KEYS, SiteFilter, SiteState, states_of
from gatherer.catalog.affiliated_copies import count_products
from gatherer.catalog.groups.review import doubtful_pairs
from gatherer.changes.news import count_changed_documents
from gatherer.config.site_settings import SiteSettings
from gatherer.errors import InvalidError
from web.context import database
from web.downloads import attachment
from web.pages.forms import go_to, id_arg
from web.pages.roles import is_admin
from web.pages.site_form import form_context
from web.uploads import read_upload

blueprint = Blueprint("home", __name__)

_SITES_PER_PAGE = 50
_ITEMS_PER_KIND = 4
_LIMITS = {ItemKind.FAILED: 8}
_ITEMS_OF_OPENED_KIND = 100
_FOR_ADMINS = ItemKind.CHANNEL, ItemKind.DOUBTS
_PARAMETERS = "q", "state", "tag", "cause", "sort", "page", "more"


@dataclass(frozen=True)
class _Section:
    """The inbox's items of one kind. A kind with many shows its first, and so buries no other."""

    kind: ItemKind
    shown: list[InboxItem]
    left_out: int


@blueprint.get("/")
def index() -> str:
    """With htmx's header, only the part that is kept up to date."""
    healths = health_of_sites(database())
    g.inbox = [
        i for i in inbox_items(database(), healths) if is_admin() or i.kind not in _FOR_ADMINS
    ]
    has_doubts = any(item.kind is ItemKind.DOUBTS for item in g.inbox)
    context = {
        "items": g.inbox,
        "sections": _sections(g.inbox),
        "pairs": doubtful_pairs(database(), 5)[:1] if has_doubts else [],
        "address": _address,
    }
    if not healths and "HX-Request" not in request.headers:
        return render_template("home/empty.html", **context, **form_context(SiteSettings()))
    template = "home/live.html" if "HX-Request" in request.headers else "home/index.html"
    return render_template(template, **context, **_listing(healths))


def given_filter(values: MultiDict[str, str]) -> SiteFilter:
    return SiteFilter(*(values.get(name, "").strip()[:200] for name in _PARAMETERS[:4]))


def _sections(items: list[InboxItem]) -> list[_Section]:
    sections = []
    for kind in dict.fromkeys(item.kind for item in items):
        own = [item for item in items if item.kind is kind]
        limit = (
            _ITEMS_OF_OPENED_KIND
            if request.args.get("more") == kind
            else _LIMITS.get(kind, _ITEMS_PER_KIND)
        )
        shown = own if len(own) <= limit + 1 else own[:limit]
        sections.append(_Section(kind, shown, len(own) - len(shown)))
    return sections


def _listing(healths: list[SiteHealth]) -> dict[str, Any]:
    wanted, sort = given_filter(request.args), request.args.get("sort", "")
    matches = sorted(wanted.select(healths), key=SORT_KEYS.get(sort, SORT_KEYS["name"]))
    pages = max(math.ceil(len(matches) / _SITES_PER_PAGE), 1)
    page = id_arg("page", pages) or 1
    start = (page - 1) * _SITES_PER_PAGE
    states = Counter(state for health in healths for state in states_of(health))
    shown = matches[start : start + _SITES_PER_PAGE]
    run_ids = [each.state.id for each in shown if each.state]
    return {
        "wanted": wanted,
        "sort": sort,
        "rows": [(each, states_of(each)) for each in shown],
        "changed_documents": count_changed_documents(database(), run_ids),
        "start": start,
        "page": page,
        "pages": pages,
        "match_count": len(matches),
        "site_count": len(healths),
        "product_count": count_products(database()),
        "state_counts": {s: states[s] for s in SiteState if states[s] or s == wanted.state},
        "tags": sorted({tag for health in healths for tag in health.site.settings.tags}),
    }


def _address(anchor: str | None = None, /, **changes: Any) -> str:
    """This page's address, with some parameters changed. None takes one out."""
    values: dict[str, Any] = {name: request.args.get(name) or None for name in _PARAMETERS}
    return url_for("home.index", _anchor=anchor, **values | changes)


@blueprint.get("/site-list.json")
def export_list() -> Response:
    return attachment("sites.json", site_list.export_sites(database()))


@blueprint.post("/site-list")
def import_list() -> Response:
    data = read_upload("list", site_list.MAX_LIST_BYTES + 1)
    try:
        result = site_list.import_sites(database(), data)
    except InvalidError as error:
        raise InvalidError("list", str(error)) from error
    return go_to(".index", f"The list is imported: {result}.")
