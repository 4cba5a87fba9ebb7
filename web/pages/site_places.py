"""A site's scope and its pages' scopes, with the reasons; and where a page's links lead."""

from collections import Counter
from typing import Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from dtd.wording import plural, short_list
from gatherer.admin import places
from gatherer.geo.store import scopes
from gatherer.geo.store.hosts import hosts_named
from gatherer.geo.store.scopes import load_policy
from mapper.places.gazetteer import Gazetteer
from mapper.places.place import Place
from web.context import database
from web.maps.place_maps import place_map, place_marker
from web.pages.forms import go_to
from web.pages.place_fields import sent_places, unclear_in_form
from web.pages.places import place_context
from web.pages.site_tabs import render_site, site_named

blueprint = Blueprint("site_places", __name__, url_prefix="/sites/<name>/places")

_PAGE = 50
_LISTED_HOSTS = 100


@blueprint.route("", methods=["GET", "POST"])
def index(name: str) -> ResponseReturnValue:
    """Whom the site is for, and setting that."""
    site, context = site_named(name), place_context()
    gazetteer, after = context["gazetteer"], max(request.args.get("after", 0, type=int), 0)
    found = scopes.scope_of_site(database(), gazetteer, site.id)
    if request.method == "POST":
        saved = places.set_served(database(), site, sent_places(gazetteer, "places", found.served))
        names = short_list([place.name for place in saved], 5) or "the places that Gatherer finds"
        return go_to(".index", f"Saved. {site.name} now serves: {names}.", name=name)
    pages = scopes.list_pages(database(), gazetteer, site.id, _PAGE + 1, after)
    return render_site(
        "places",
        site,
        **context,
        found=found,
        policy=load_policy(database()),
        map=place_map(place_marker(gazetteer, place) for place in found.served),
        pages=pages[:_PAGE],
        more=len(pages) > _PAGE,
        unclear=unclear_in_form(gazetteer, "places", found.served),
    )


@blueprint.get("/<int:number>")
def page(name: str, number: int) -> str:
    """Whom one page is for, and where its links lead."""
    site, context = site_named(name), place_context()
    gazetteer = context["gazetteer"]
    found = scopes.page_with_id(database(), gazetteer, site.id, number)
    return render_site(
        "place",
        site,
        **context,
        page=found,
        policy=load_policy(database()),
        map=place_map(place_marker(gazetteer, entry.place) for entry in found.scope.combined),
        **_links(gazetteer, found),
    )


def _links(gazetteer: Gazetteer, page: scopes.PageScope) -> dict[str, Any]:
    counts = scopes.linked_hosts(database(), page)
    stored = hosts_named(database(), filter(None, [page.host, *counts]))
    where = {name: gazetteer.get(host.location.place or "") for name, host in stored.items()}
    origin = where.get(page.host or "")
    by_place: Counter[Place] = Counter()
    for name, count in counts.items():
        if place := where.get(name):
            by_place[place] += count
    markers = [
        place_marker(gazetteer, place, count, plural(count, "link"))
        for place, count in by_place.items()
        if place != origin
    ]
    markers += [place_marker(gazetteer, origin, title="its host", style="origin")] if origin else []
    abroad = {place for place in by_place if origin and place.country != origin.country}
    return {
        "origin": origin,
        "link_map": place_map(markers) if by_place else None,
        "link_count": counts.total(),
        "abroad": abroad,
        "abroad_count": sum(by_place[place] for place in abroad),
        "targets": [(name, n, where.get(name)) for name, n in counts.most_common(_LISTED_HOSTS)],
    }
