"""Imports of places, keywords and hosts, and the criteria of scopes."""

from typing import Any

from flask import Blueprint, Response, render_template, request

from dtd.errors import DocumentError
from gatherer.admin import places
from gatherer.errors import InvalidError
from gatherer.geo.store import imports
from gatherer.geo.store.scopes import Policy, load_policy
from mapper.places.csv_import import MAX_CSV_BYTES
from mapper.places.scope import Combination, Criteria, Measure
from web.context import database
from web.pages.forms import go_to
from web.pages.places import place_context
from web.uploads import upload_encoding

blueprint = Blueprint("place_settings", __name__, url_prefix="/places")

_NUMBERS = {"min_uniformity": float, "min_interest": float, "min_share": float, "min_links": int}
_SHOWN = 8


@blueprint.get("/settings")
def index() -> str:
    places, keywords = imports.imported(database()), imports.keywords(database())
    return render_template(
        "places/settings.html",
        **place_context(),
        policy=load_policy(database()),
        measures={m.value: m.name.replace("_", " ").capitalize() for m in Measure},
        imported={
            "places": (len(places), [(p.name, p.parent) for p in places[:_SHOWN]]),
            "keywords": (len(keywords), [(k.name, k.place) for k in keywords[:_SHOWN]]),
        },
        settings=database().settings,
    )


@blueprint.post("/criteria")
def criteria() -> Response:
    numbers = {name: _field(name, kind) for name, kind in _NUMBERS.items()}
    top = _field("top", int) if request.form.get("top", "").strip() else None
    measure, combination = _field("measure", Measure), _field("combination", Combination)
    try:
        chosen = Criteria(measure, top=top, **numbers)
    except InvalidError as error:
        raise InvalidError(error.field, str(error).replace(error.field, "This", 1)) from error
    places.set_policy(database(), Policy(chosen, combination))
    return _done("Saved.")


@blueprint.post("/import/<any(places, keywords, hosts):kind>")
def import_file(kind: str) -> Response:
    if not (file := request.files.get(kind)):
        raise InvalidError(kind, "Choose a file.")
    name = "".join(filter(str.isprintable, file.filename or ""))[-100:]
    try:
        data, encoding = file.read(MAX_CSV_BYTES + 1), upload_encoding(f"{kind}_encoding")
        return _done(places.import_file(database(), kind, name, data, encoding))
    except DocumentError as error:
        raise InvalidError(kind, f"{error} Nothing was imported.") from error


@blueprint.post("/clear/<any(places, keywords):kind>")
def clear(kind: str) -> Response:
    places.clear(database(), kind)
    return _done(f"The imported {kind} were deleted.")


@blueprint.post("/update")
def update() -> Response:
    """Read every document, and locate every host, again."""
    places.update(database(), afresh=True)
    return go_to("places.index", "Every page will be read for places again.")


def _field(name: str, kind: Any) -> Any:
    text = request.form.get(name, "").strip()
    try:
        return kind(text.replace(",", "."))
    except ValueError as error:
        what = {int: "a whole number", float: "a number"}.get(kind, "one of the choices")
        raise InvalidError(name, f'"{text[:40]}" is not {what}.') from error


def _done(message: str) -> Response:
    return go_to(".index", f"{message} The maps will follow shortly.")
