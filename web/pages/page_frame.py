"""The sandboxed frame in which a gathered page is shown, for teaching extractors and agents.

`static/page-frame/frame.js` is its other half, and `ui.page_frame` its markup.
"""

from flask import Blueprint, Response, current_app, jsonify, render_template, request
from flask.blueprints import BlueprintSetupState

from gatherer.admin.page_display import PageDisplay
from gatherer.store.sites import Site
from mapper.html.page import Page
from mapper.html.text_tree import TextTree
from web.pages.site_tabs import site_named

blueprint = Blueprint("page_frame", __name__)

# The frame may make no request at all, not even to Gatherer.
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'self'; sandbox allow-same-origin"
    ),
    "X-Frame-Options": "SAMEORIGIN",
    "X-DNS-Prefetch-Control": "off",
}


@blueprint.record_once
def _add_display(state: BlueprintSetupState) -> None:
    extensions = state.app.extensions
    extensions["page_display"] = PageDisplay(extensions["gatherer"], state.app.config["SECRET_KEY"])


@blueprint.post("/sites/<name>/pictures")
def pictures(name: str) -> Response:
    """The pictures for some of the tickets in a framed page."""
    return jsonify(_display().pictures(site_named(name), request.form.getlist("ticket")))


def framed_page(site: Site, page: Page) -> Response:
    """A page of a site, for the frame. With `view=plain` it has none of its styles."""
    is_plain, tree = request.values.get("view") == "plain", TextTree(page)
    shown = _display().plain(page, tree) if is_plain else _display().styled(site, page, tree)
    html = render_template("page_frame/page.html", shown=shown, is_plain=is_plain)
    return Response(html, headers=_HEADERS)


def framed_fault(cause: str) -> Response:
    return Response(render_template("page_frame/fault.html", cause=cause), headers=_HEADERS)


def _display() -> PageDisplay:
    display: PageDisplay = current_app.extensions["page_display"]
    return display
