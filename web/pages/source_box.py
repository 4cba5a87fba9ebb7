"""The box that takes a site's address or file, and the preview under it."""

from typing import Any

from flask import render_template, request
from markupsafe import Markup

from gatherer.admin.new_sites import complete_address, sites_with_source, suggest_name
from gatherer.admin.previews import describe_outcome, preview_source
from gatherer.admin.sites import settings_for
from gatherer.config.site_settings import GathererKind
from gatherer.config.url_templates import names_in
from gatherer.errors import InvalidError
from gatherer.store import mappings, site_sources
from gatherer.store.key_filter import KeyFilter
from gatherer.store.mappings import MappingOrigin
from gatherer.store.site_sources import SiteSource, SourceKind
from gatherer.store.sites import Site
from web.context import database
from web.pages.site_form import given_settings
from web.uploads import scratch_file

_PREVIEWED_PAGES = 14
"""With a few product pages more, at two requests a second, this takes under ten seconds."""


def given_source(site: Site | None = None) -> SiteSource | None:
    """The push choice, a new file, the typed URL or the kept file. Never a local path."""
    form, old = request.form, site.source if site else None
    if "push" in form:
        return site_sources.PUSHED
    if upload := given_upload(site):
        return upload
    url = complete_address(form.get("source", ""))
    if "kept_file" in form and (not url or url == str(old)):
        return site_sources.earlier_upload(database(), form.get("kept_name", ""), form["kept_file"])
    return site_sources.parse_source(url, old) if url else None


def given_upload(site: Site | None) -> SiteSource | None:
    upload = request.files.get("file")
    if not (upload and upload.filename):
        return None
    with scratch_file(upload.stream) as file:
        if not file.stat().st_size:
            raise InvalidError("file", "The file is empty.")
        old = site.source if site else None
        return site_sources.uploaded_source(database(), upload.filename, file, old)


def render_findings(site: Site | None, source: SiteSource | None, *, fetch: bool) -> Markup:
    """What stands under the box: the kept file, any site with that source, and the preview."""
    context: dict[str, Any] = {"source": source, "form_id": "settings" if site else "add"}
    if source and source.kind is SourceKind.UPLOAD and not (site and source == site.source):
        context["kept_file"] = site_sources.upload_digest(database(), source)
    if source and not site:
        context["suggested_name"] = suggest_name(database(), source)
        context["same_sites"] = sites_with_source(database(), source)
    if fetch:
        try:
            context |= _preview(site, source)
        except InvalidError as error:
            context["refusal"] = error
    page = render_template("add/findings.html", describe_outcome=describe_outcome, **context)
    is_url = source and source.kind is SourceKind.URL
    return Markup(KeyFilter([source.address])(page) if source and is_url else page)


def _preview(site: Site | None, source: SiteSource | None) -> dict[str, Any]:
    if source is None:
        raise InvalidError("source", "Paste an address, or choose a file.")
    settings = settings_for(site, source, given_settings(site, schedule=False))
    if source.kind is SourceKind.PUSH:
        return {"note": "The shop sends its feed itself, so there is nothing to preview."}
    if settings.gatherer is GathererKind.AFFILIATED:
        return {"note": "Another Gatherer's products are copied as they are, with no preview."}
    if settings.agent:
        return {"note": "This site has steps to reach its pages. Try them on their own page."}
    if source.is_web and (names := names_in(str(source))):
        return {"note": f"The address needs a value for {names[0]}, which a view will give it."}
    saved = site and source.is_same_as(site.source) and mappings.site_mapping(database(), site.id)
    mapping = saved.mapping if saved and saved.origin is MappingOrigin.EDITED else None
    found = preview_source(
        database(), source, settings, max_pages=_PREVIEWED_PAGES, mapping=mapping
    )
    return {"preview": found}
