"""The shared list of brands and categories: suggestions, aliases, and import and export."""

from collections.abc import Callable, Iterable
from math import ceil
from typing import Any, TypeVar

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue

from dtd.errors import DocumentError
from dtd.reading.documents import Document
from dtd.wording import plural
from gatherer.admin import names
from gatherer.catalog.name_keys import category_text, name_key
from gatherer.catalog.names.alias_file import MAX_FILE_BYTES, alias_lines
from gatherer.catalog.names.aliases import FIELDS, normalised
from gatherer.catalog.names.suggestions import Suggestion
from gatherer.errors import InvalidError
from gatherer.store.digests import text_digest
from gatherer.store.sites import all_sites
from web.context import database
from web.downloads import stream_lines
from web.pages.forms import go_to, id_arg
from web.uploads import read_upload, upload_encoding

blueprint = Blueprint("names", __name__)

T = TypeVar("T")

_PAGE_SIZE = 50
_MAX_COMPLETIONS = 500
_LISTS = ("suggestions", "aliases", "unmapped")


def _place() -> dict[str, Any]:
    """Which list is shown, and how it is narrowed. The page's forms keep this in their address."""
    place = {name: request.args.get(name) or None for name in ("q", "kind", "page")}
    field, show = request.values.get("field", "brand"), request.args.get("show")
    if field not in FIELDS or show not in (None, *_LISTS):
        abort(404, "There is no such list of names.")
    return place | {"field": field, "show": show}


def _containing(rows: Iterable[T], texts: Callable[[T], Iterable[str | None]]) -> list[T]:
    wanted = _search_key(request.args.get("q"))
    return [row for row in rows if any(wanted in _search_key(text) for text in texts(row))]


def _search_key(text: str | None) -> str:
    return name_key(category_text(text or ""))


def _suggestions(listed: names.NameList) -> list[Suggestion]:
    kind = request.args.get("kind")
    of_kind = (each for each in listed.suggestions if not kind or each.kind == kind)
    return _containing(of_kind, lambda each: (each.alias.source, each.alias.target, *each.sites))


def _digest(suggestions: list[Suggestion]) -> str:
    """Lets "Accept all" accept no other list than the one that the admin saw."""
    return text_digest(" ".join(sorted(each.id for each in suggestions)))


@blueprint.app_template_filter()
def shown_name(name: str, field: str) -> str:
    """A brand, or a category with the arrows that every page shows."""
    return name.replace(" > ", " › ") if field == "category" else name


@blueprint.get("/names")
def index() -> str:
    place = _place()
    listed = names.NameList(database(), place["field"])
    place["show"] = place["show"] or ("suggestions" if listed.suggestions else "unmapped")
    rows: list[Any]
    if place["show"] == "suggestions":
        rows = _suggestions(listed)
    elif place["show"] == "aliases":
        rows = _containing(listed.counted_aliases, lambda row: row[0][1:4])
    else:
        rows = _containing(listed.unmapped, lambda each: (each.name, *each.sites))
    pages = max(1, ceil(len(rows) / _PAGE_SIZE))
    number = min(id_arg("page") or 1, pages)
    return render_template(
        "names/index.html",
        place=place,
        listed=listed,
        rows=rows[(number - 1) * _PAGE_SIZE : number * _PAGE_SIZE],
        total=len(rows),
        number=number,
        pages=pages,
        digest=_digest(rows) if place["show"] == "suggestions" else None,
        completions=list(dict.fromkeys(use.served for use in listed.uses))[:_MAX_COMPLETIONS],
        sites=all_sites(database()),
    )


@blueprint.post("/names")
def save() -> Response:
    """Rename one brand or category, or with no `target` take that back."""
    place, form = _place(), request.form
    field, is_pattern = place["field"], bool(form.get("pattern"))
    source, target = (normalised(field, form.get(name, "")) for name in ("source", "target"))
    if form.get("target") and not target:
        raise InvalidError("target", "Give the name to show.")
    done = names.set_alias(
        database(), field, source, target, form.get("site"), is_pattern=is_pattern
    )
    if target and done.changes and not done.renamed:
        return go_to(".index", _why_unused(field, source), "warn", **place)
    source, target = shown_name(source, field), shown_name(target, field)
    told = f"“{source}” is now shown as “{target}”." if target else f"“{source}” is not renamed."
    return go_to(".index", f"{told} {done.effect}", **place)


def _why_unused(field: str, source: str) -> str:
    """A name that the pages show may be the result of an alias, which is not mapped again."""
    uses, key = names.NameList(database(), field).uses, name_key(source)
    own = next((u.own for u in uses if name_key(u.served) == key != name_key(u.own)), None)
    advice = (
        f" That name stands for a shop's “{shown_name(own, field)}”: rename that." if own else ""
    )
    return f"Saved, but it changes none of the present products.{advice}"


@blueprint.post("/names/suggestions")
def decide() -> Response:
    place, form = _place(), request.form
    offered = _suggestions(names.NameList(database(), place["field"]))
    ids = [one] if (one := form.get("accept") or form.get("dismiss")) else form.getlist("id")
    if "all" in form and form["all"] != _digest(offered):
        raise InvalidError("all", "The suggestions have changed. Look at them again.")
    chosen = offered if "all" in form else names.pick_suggestions(offered, ids)
    if not chosen:
        raise InvalidError("id", "Select some suggestions first.")
    counted = plural(len(chosen), "suggestion")
    if "dismiss" in form:
        names.dismiss_suggestions(database(), chosen)
        return go_to(".index", f"Dismissed {counted}.", **place)
    done = names.accept_suggestions(database(), chosen)
    return go_to(".index", f"Accepted {counted}. {done.effect}", **place)


@blueprint.get("/names/export")
def export() -> Response:
    lines = names.export_aliases(database(), with_unmapped="unmapped" in request.args)
    return stream_lines("names.csv", lines)


@blueprint.route("/names/import", methods=["GET", "POST"])
def import_file() -> ResponseReturnValue:
    """An upload is a dry run. Its page carries the aliases as CSV, to send back for saving."""
    if request.method != "POST":
        return render_template("names/import.html")
    checked, replace = request.form.get("checked"), "replace" in request.form
    try:
        given = names.read_alias_file(database(), _document(checked))
        done = names.change_aliases(database(), given, replace_all=replace, dry_run=not checked)
    except (InvalidError, DocumentError) as error:
        first, *rows = str(error).split("\n")
        cause = InvalidError(getattr(error, "field", "file"), first)
        return render_template("names/import.html", error=cause, wrong_rows=rows), 400
    if checked:
        field = done.changes[0][0].field if done.changes else None
        return go_to(".index", str(done), field=field, show="aliases")
    checked = "".join(alias_lines((alias, 0) for alias in given))
    return render_template("names/import.html", done=done, checked=checked, replace=replace)


def _document(checked: str | None) -> Document:
    if checked:
        return Document.from_bytes("The file", checked.encode(), encoding="utf-8")
    if not (data := read_upload("file", MAX_FILE_BYTES + 1)):
        raise InvalidError("file", "Choose a file that is not empty.")
    name = request.files["file"].filename or "The file"
    return Document.from_bytes(name, data, encoding=upload_encoding())
