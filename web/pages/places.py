"""The maps of sites and of hosts, finding a place, one host's place, and the statistics."""

import math
from dataclasses import replace
from typing import Any

from flask import Blueprint, Response, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dtd.wording import plural
from gatherer.admin import places
from gatherer.errors import InvalidError
from gatherer.geo.areas import input_text
from gatherer.geo.coverage import sites_by_place
from gatherer.geo.place_choices import unclear_name
from gatherer.geo.store.hosts import host_named
from gatherer.geo.store.imports import load_gazetteer
from gatherer.geo.store.scopes import last_update, scopes_of_sites
from gatherer.geo.store.statistics import Statistics
from gatherer.geo.urls import parse_host
from gatherer.run.queue import Task, open_jobs
from gatherer.store.sites import all_sites
from mapper.places.gazetteer import Gazetteer, countries_of_group
from mapper.places.place import WORLD, Place
from web.context import database
from web.downloads import attachment
from web.maps.place_maps import place_map, place_marker
from web.pages.forms import go_to
from web.pages.place_fields import sent_places, unclear_in_form

blueprint = Blueprint("places", __name__, url_prefix="/places")

_MEASURES = {"documents": "document", "hosts": "host", "links": "link"}
_LISTED_HOSTS = 50
_LISTED_SITES = 25
_STOP_POLLING = 286


def place_context() -> dict[str, Any]:
    updating = next((job for job in open_jobs(database()) if job.task is Task.PLACE), None)
    return {
        "gazetteer": load_gazetteer(database()),
        "to_type": input_text,
        "updating": updating,
        "updated": last_update(database()),
    }


@blueprint.get("")
@blueprint.get("/in/<path:key>")
def index(key: str = WORLD) -> str:
    """The sites that serve a place, or with `by`, the hosts that are in it."""
    context = place_context()
    place = context["gazetteer"].place(key)
    if (by := request.args.get("by", "")) in _MEASURES:
        template, shown = "places/hosts.html", _hosts_in(context["gazetteer"], place, by)
    else:
        template, shown = "places/index.html", _sites_in(context["gazetteer"], place)
    return render_template(template, **context, **shown, place=place)


def _sites_in(gazetteer: Gazetteer, area: Place) -> dict[str, Any]:
    sites, scopes = all_sites(database()), scopes_of_sites(database(), gazetteer)
    served = {site.id: scopes[site.id].served if site.id in scopes else [] for site in sites}
    rows = sites_by_place(gazetteer, served, area)
    ids = {site_id for each in rows.values() for site_id in each}
    serving = [site for site in sites if site.id in ids]
    unplaced = [site for site in sites if not (served[site.id] or site.is_view)]
    listed = unplaced if "unplaced" in request.args else serving
    pages = max(math.ceil(len(listed) / _LISTED_SITES), 1)
    page = min(max(request.args.get("page", 1, type=int), 1), pages)
    markers = [
        place_marker(gazetteer, place, len(each), plural(len(each), "site"))
        for place, each in rows.items()
        if place.key != WORLD or len(rows) == 1
    ]
    frame = place_marker(gazetteer, area)
    return {
        "rows": rows,
        "map": place_map(markers or ([frame] if area.parent else []), frame),
        "served": served,
        "serving": serving,
        "unplaced": unplaced,
        "sites": listed[(page - 1) * _LISTED_SITES : page * _LISTED_SITES],
        "page": page,
        "pages": pages,
    }


def _hosts_in(gazetteer: Gazetteer, area: Place, by: str) -> dict[str, Any]:
    counted = Statistics(database(), gazetteer)
    rows = [row for row in counted.below(area) if getattr(row[1], by)]
    rows.sort(key=lambda row: -getattr(row[1], by))
    markers = []
    for child, counts in rows:
        weight = getattr(counts, by)
        marker = place_marker(gazetteer, child, weight, plural(weight, _MEASURES[by]))
        if child != area or len(rows) == 1:
            markers.append(replace(marker, href=url_for(".index", key=child.key, by=by)))
    frame = place_marker(gazetteer, area)
    return {
        "by": by,
        "rows": rows,
        "map": place_map(markers or ([frame] if area.parent else []), frame),
        "total": counted.within(area) if area.parent else counted.total(),
        "unknown": counted.within(None),
        "hosts": counted.hosts(area if area.parent else None, _LISTED_HOSTS),
    }


@blueprint.get("/find")
def find() -> ResponseReturnValue:
    """Go to the place, site or host that is meant, or else offer those that may be."""
    text, context = request.args.get("q", "").strip()[:500], place_context()
    if not text:
        return go_to(".index")
    gazetteer = context["gazetteer"]
    sites = [s for s in all_sites(database()) if text.casefold() in s.name.casefold()]
    sites = [site for site in sites if not site.is_view]
    named = next((site for site in sites if site.name.casefold() == text.casefold()), None)
    unclear = unclear_name(gazetteer, text)
    group = [gazetteer.place(key) for key in countries_of_group(text)]
    found = unclear.candidates if unclear else group or gazetteer.matches(text)[:1]
    is_place = not unclear or unclear.is_known
    if not (unclear or group or named):
        return go_to(".index", key=found[0].key)
    if named and not is_place:
        return go_to("site_places.index", name=named.name)
    problem = unclear.problem if unclear and not (is_place or sites) else None
    if problem and "." in text and " " not in text:
        try:
            return go_to(".host", name=parse_host(text))
        except InvalidError as error:
            problem = str(error)
    shown = {"text": text, "problem": problem, "found": found, "sites": sites[:_LISTED_SITES]}
    return render_template("places/find.html", **context, **shown, site_count=len(sites))


@blueprint.route("/hosts/<name>", methods=["GET", "POST"])
def host(name: str) -> ResponseReturnValue:
    """Where a host is and why, and setting that."""
    name, context = parse_host(name), place_context()
    gazetteer = context["gazetteer"]
    found = host_named(database(), gazetteer, name)
    place = gazetteer.get(found.location.place or "")
    current = [place] if place else []
    if request.method == "POST":
        text = " ".join(sent_places(gazetteer, "place", current))
        places.set_host(database(), name, text)
        where = f"in {gazetteer.label(gazetteer.find(text))}" if text else "located automatically"
        return go_to(".host", f"Saved. {name} is now {where}.", name=name)
    markers = [place_marker(gazetteer, each, style="origin") for each in current]
    if point := found.location.point:
        markers = [replace(marker, point=point[::-1]) for marker in markers]
    return render_template(
        "places/host.html",
        **context,
        host=found,
        place=place,
        map=place_map(markers),
        unclear=unclear_in_form(gazetteer, "place", current),
    )


@blueprint.get("/statistics")
def statistics() -> str:
    context = place_context()
    counted = Statistics(database(), context["gazetteer"])
    shown = {"rows": counted.table(), "total": counted.total()}
    return render_template("places/statistics.html", **context, **shown)


@blueprint.get("/statistics.csv")
def statistics_file() -> Response:
    counted = Statistics(database(), load_gazetteer(database()))
    return attachment("places.csv", "".join(counted.csv()))


@blueprint.get("/progress")
def progress() -> ResponseReturnValue:
    """How far the update is. Once it is over, the page reloads, unless it asks to `stay`."""
    if job := place_context()["updating"]:
        return render_template("places/progress.html", updating=job)
    if "stay" in request.args:
        return "Places are up to date.", _STOP_POLLING
    return Response(headers={"HX-Refresh": "true"})
