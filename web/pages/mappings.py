"""Product fields: a site's mapping, each field beside its source, with a live preview."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue

from gatherer.admin.dependents import mapping_dependents
from gatherer.admin.mappings import (
    path_notation,
    preview_mapping,
    record_paths,
    save_mapping,
    source_paths,
)
from gatherer.catalog.loading.batches import rules_only
from gatherer.errors import InvalidError
from gatherer.store import mappings
from gatherer.store.mappings import MappingOrigin, MappingVersion
from gatherer.store.sites import Site
from mapper.products.mapping import AMOUNT_FIELDS, FIELDS, Mapping, MappingError, Part
from mapper.products.mapping_file import load_mapping
from mapper.products.product_xml import product_dtd
from web.context import database
from web.downloads import attachment
from web.pages.forms import go_to
from web.pages.mapping_form import MappingForm
from web.pages.roles import is_admin
from web.pages.site_tabs import render_site, site_named
from web.uploads import read_upload

blueprint = Blueprint("mappings", __name__)

_FILE_BYTES = 4 << 20
_UNCHANGED = "Nothing was changed, so the product fields stay as they were."


@blueprint.get("/sites/<name>/mapping")
def editor(name: str) -> str:
    site = site_named(name)
    saved = _current(site)
    if not (saved and is_admin()):
        return render_site("mapping", site, "mapping_summary", saved=saved)
    return _render(site, _editor_context(site, saved, is_sent=False))


@blueprint.post("/sites/<name>/mapping/preview")
def try_out(name: str) -> str:
    """What the form, as it stands, would give, and the parts of it that change with that."""
    site = site_named(name)
    context = _editor_context(site, _current(site) or abort(404), is_sent=True)
    return render_template("sites/mapping_update.html", site=site, **context)


@blueprint.post("/sites/<name>/mapping")
def save(name: str) -> ResponseReturnValue:
    """With scripts off, the button that updates the preview posts here too."""
    site = site_named(name)
    saved = _current(site) or abort(404)
    context = _editor_context(site, saved, is_sent=True)
    if "mapping_error" in context:
        return _render(site, context), 400
    if "preview" in request.form:
        return _render(site, context)
    if rules_only(saved.mapping) == rules_only(context["mapping"]):
        return go_to("sites.overview", _UNCHANGED, name=name)
    return _save(site, context["mapping"])


@blueprint.post("/sites/<name>/mapping/import")
def import_file(name: str) -> Response:
    site = site_named(name)
    try:
        return _save(site, load_mapping(read_upload("file", _FILE_BYTES)))
    except MappingError as error:
        raise InvalidError("file", f"{error}.") from error


@blueprint.post("/sites/<name>/mapping/<int:version>/restore")
def restore(name: str, version: int) -> Response:
    """Go back to an earlier version, as a new one."""
    site = site_named(name)
    earlier = mappings.site_mapping(database(), site.id, version) or abort(404)
    current = _current(site) or abort(404)
    if current.mapping == earlier.mapping and current.origin is earlier.origin:
        return go_to("sites.overview", _UNCHANGED, name=name)
    # Going back from an edit to a suggestion lets it follow the documents again.
    undoes_edit = current.origin is MappingOrigin.EDITED
    return _save(site, earlier.mapping, earlier.origin if undoes_edit else MappingOrigin.EDITED)


@blueprint.get("/sites/<name>/mapping/<int:version>.json")
def export(name: str, version: int) -> Response:
    saved = mappings.site_mapping(database(), site_named(name).id, version) or abort(404)
    return attachment(f"{name}-mapping-{version}.json", saved.text)


@blueprint.get("/product.dtd")
def target() -> Response:
    return attachment("product.dtd", product_dtd())


def _current(site: Site) -> MappingVersion | None:
    return mappings.site_mapping(database(), site.id)


def _editor_context(site: Site, saved: MappingVersion, *, is_sent: bool) -> dict[str, Any]:
    """The form's values, and the mapping and preview that they give, or else the error."""
    records = record_paths(database(), site)
    parts = saved.mapping.parts or (Part(next(iter(records), "/*/*")),)
    number = request.args.get("part", 0, type=int)
    part = parts[number] if 0 <= number < len(parts) else abort(404)
    notation, paths = path_notation(database(), site), source_paths(database(), site, part)
    form = MappingForm(part, notation, paths)
    context: dict[str, Any] = {
        "saved": saved,
        "part": part,
        "part_number": number,
        "fields": FIELDS,
        "amount_fields": AMOUNT_FIELDS,
        "records": records,
        "paths": paths,
        "shown": notation.write,
        "values": request.form if is_sent else form.saved_values(),
    }
    try:
        places = {(name, at): at for name, rules in part.fields.items() for at in range(len(rules))}
        mapping = saved.mapping
        if is_sent:
            if request.form.get("version") != str(saved.version):
                raise MappingError("the mapping has changed since this page was opened; reload it")
            context["values"], context["changed"] = form.sent_values(request.form)
            part, places = form.edited_part(context["values"])
            if part.fields or mapping.parts:
                mapping = replace(mapping, parts=(*parts[:number], part, *parts[number + 1 :]))
        found = preview_mapping(database(), site, mapping, part)
    except MappingError as error:
        return context | {"mapping_error": str(error)}
    fillings = {slot: found.rules[slot[0], place] for slot, place in places.items()}
    return context | {
        "mapping": mapping,
        "preview": found,
        "paths": found.paths,
        "fillings": fillings,
        "dependents": mapping_dependents(database(), site, saved.mapping, mapping),
    }


def _render(site: Site, context: dict[str, Any]) -> str:
    versions = mappings.mapping_versions(database(), site.id)
    return render_site("mapping", site, versions=versions, **context)


def _save(site: Site, mapping: Mapping, origin: MappingOrigin = MappingOrigin.EDITED) -> Response:
    current = _current(site)
    if current and (current.mapping, current.origin) == (mapping, origin):
        return go_to("sites.overview", _UNCHANGED, name=site.name)
    save_mapping(database(), site, mapping, origin)
    message = "The product fields are saved, and the stored documents are being read again."
    return go_to("sites.overview", message, name=site.name)
