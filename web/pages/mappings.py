"""A site's mapping: source beside target, with a live preview."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, Response, abort, flash, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from gatherer.admin.mappings import path_notation, preview_mapping, save_mapping
from gatherer.catalog.loading.batches import rules_only
from gatherer.errors import InvalidError
from gatherer.store import mappings
from gatherer.store.mappings import MappingOrigin
from gatherer.store.sites import Site
from mapper.products.mapping import FIELDS, Mapping, MappingError, Part, Rule
from mapper.products.mapping_file import load_mapping
from mapper.products.path_names import PathNotation
from mapper.products.product_xml import product_dtd
from web.context import database
from web.downloads import attachment
from web.pages.forms import go_to
from web.pages.roles import is_admin
from web.pages.site_tabs import render_site, site_named
from web.uploads import read_upload

blueprint = Blueprint("mappings", __name__)

_NO_PART = Part("/*/*")
_FILE_BYTES = 4 << 20
Form = MultiDict[str, str]


@blueprint.get("/sites/<name>/mapping")
def editor(name: str) -> str:
    site = site_named(name)
    if not is_admin():
        return render_site("mapping", site, "mapping_summary", saved=_current(site))
    return _render(site, _current(site))


@blueprint.post("/sites/<name>/mapping/preview")
def try_out(name: str) -> str:
    """What the form, as it stands, would give."""
    site = site_named(name)
    notation = path_notation(database(), site)
    try:
        mapping, part, places = _edited(site, notation)
        found = preview_mapping(database(), site, mapping, part)
    except MappingError as error:
        return render_template("sites/mapping_preview.html", mapping_error=str(error))
    fillings = {key: found.rules[key[0], place] for key, place in places.items()}
    slots = [key.split(".")[:2] for key in request.form if key.endswith(".path")]
    slots = [slot for slot in slots if slot[0] in FIELDS and slot[1].isdecimal()]
    return render_template(
        "sites/mapping_preview.html",
        preview=found,
        fillings=fillings,
        slots=slots,
        shown=notation.write,
    )


@blueprint.post("/sites/<name>/mapping")
def save(name: str) -> ResponseReturnValue:
    site = site_named(name)
    try:
        mapping, part, _ = _edited(site, path_notation(database(), site))
        preview_mapping(database(), site, mapping, part)
    except MappingError as error:
        return _render(site, _current(site), mapping_error=str(error)), 400
    if (saved := _current(site)) and rules_only(saved.mapping) == rules_only(mapping):
        flash("Nothing was changed, so the mapping stays as it was.")
        return go_to("sites.overview", name=name)
    return _save(site, mapping)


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
    # Going back from an edit to a suggestion lets it follow the documents again.
    undoes_edit = (current := _current(site)) and current.origin is MappingOrigin.EDITED
    return _save(site, earlier.mapping, earlier.origin if undoes_edit else MappingOrigin.EDITED)


@blueprint.get("/sites/<name>/mapping/<int:version>.json")
def export(name: str, version: int) -> Response:
    saved = mappings.site_mapping(database(), site_named(name).id, version) or abort(404)
    return attachment(f"{name}-mapping-{version}.json", saved.text)


@blueprint.get("/product.dtd")
def target() -> Response:
    return attachment("product.dtd", product_dtd())


def _current(site: Site) -> mappings.MappingVersion | None:
    return mappings.site_mapping(database(), site.id)


def _chosen_part(mapping: Mapping) -> tuple[int, Part]:
    number = request.args.get("part", 0, type=int)
    parts = mapping.parts or (_NO_PART,)
    return (number, parts[number]) if 0 <= number < len(parts) else abort(404)


def _edited(site: Site, notation: PathNotation) -> tuple[Mapping, Part, dict[tuple[str, int], int]]:
    saved = _current(site) or abort(404)
    if request.form.get("version") != str(saved.version):
        raise MappingError("the mapping has changed since this page was opened; reload it")
    number, old = _chosen_part(saved.mapping)
    part, places = edited_part(_with_xpaths(request.form, notation), old)
    parts = saved.mapping.parts
    return replace(saved.mapping, parts=(*parts[:number], part, *parts[number + 1 :])), part, places


def _with_xpaths(form: Form, notation: PathNotation) -> Form:
    """The form with the column names and keys that were typed into it as XPaths."""
    read = form.copy()
    for key, text in form.items():
        setting = key.rpartition(".")[2]
        if setting in ("record", "variants", "path", "entries", "label"):
            read[key] = notation.read(text)
        elif setting == "terms":
            read[key] = map_text({k: notation.read(v) for k, v in _value_map(text).items()})
    return read


def _render(site: Site, saved: mappings.MappingVersion | None, **context: Any) -> str:
    if saved:
        number, part = _chosen_part(saved.mapping)
        context |= {"part": part, "part_number": number, "fields": FIELDS, "map_text": map_text}
        shown = context["shown"] = path_notation(database(), site).write
        context["terms_text"] = lambda terms: map_text({k: shown(v) for k, v in terms.items()})
        context["versions"] = mappings.mapping_versions(database(), site.id)
        try:
            context["preview"] = preview_mapping(database(), site, saved.mapping, part)
        except MappingError as error:
            context.setdefault("mapping_error", str(error))
    return render_site("mapping", site, saved=saved, **context)


def _save(site: Site, mapping: Mapping, origin: MappingOrigin = MappingOrigin.EDITED) -> Response:
    save_mapping(database(), site, mapping, origin)
    flash("The mapping is saved, and the stored documents are being re-mapped.")
    return go_to("sites.overview", name=site.name)


def map_text(pairs: dict[str, str]) -> str:
    """A value map, or an amount's terms, as lines of `from => to`."""
    return "\n".join(f"{old} => {new}".strip() for old, new in pairs.items())


def edited_part(form: Form, old: Part) -> tuple[Part, dict[tuple[str, int], int]]:
    """The part as edited, and where each rule of the form ended up. Raises MappingError."""
    fields, places = {}, {}
    for name in FIELDS:
        before = old.fields.get(name, ())
        rules: list[Rule] = []
        for index, old_rule in enumerate((*before, None)):
            try:
                rule = _rule(form, f"{name}.{index}.", old_rule)
            except MappingError as error:
                raise MappingError(f"{name}: {error}") from error
            if rule:
                places[name, index] = len(rules)
                rules.append(rule)
        if rules:
            fields[name] = tuple(rules)
    record, variants = form.get("record", "").strip(), form.get("variants", "").strip() or None
    reason = old.reason if record == old.record else None
    return replace(old, record=record, variants=variants, fields=fields, reason=reason), places


def _rule(form: Form, prefix: str, old: Rule | None) -> Rule | None:
    def given(name: str) -> str | None:
        return form.get(prefix + name, "").strip() or None

    constant = given("constant")
    path = None if constant else given("path")
    if not path and not constant:
        return None
    # Settings that the form does not show belong to the old path, as do its reasons.
    base = old if old and (old.path, old.constant) == (path, constant) else Rule(path, constant)
    return replace(
        base,
        map=_value_map(given("map") or ""),
        lookup=given("lookup"),
        split=form.get(prefix + "split") or None,
        entries=given("entries"),
        label=given("label"),
        terms=_value_map(given("terms") or ""),
        decimal=given("decimal"),
        minor_units=bool(given("minor_units")),
    )


def _value_map(text: str) -> dict[str, str]:
    pairs = {}
    for line in filter(str.strip, text.splitlines()):
        old, arrow, new = line.partition("=>")
        if not arrow:
            raise MappingError(
                f'a line of a value map or of terms reads "from => to", not "{line.strip()}"'
            )
        pairs[old.strip()] = new.strip()
    return pairs
