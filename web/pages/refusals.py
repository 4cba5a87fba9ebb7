"""Takes the sender of a refused form back to the page that it is on, with the cause."""

from io import BytesIO
from urllib.parse import unquote

from flask import Response, current_app, flash, make_response, redirect, request, session
from flask.ctx import RequestContext
from flask_login import current_user
from werkzeug.datastructures import ImmutableMultiDict
from werkzeug.exceptions import HTTPException

from gatherer.errors import GathererError, InvalidError
from web.filters import sentence
from web.pages.form_state import page_forms
from web.pages.roles import may_open


def is_local(address: str) -> bool:
    return (
        address.startswith("/") and not address.startswith(("//", "/\\")) and address.isprintable()
    )


def back_to_form(status: int, message: str, field: str | None = None) -> Response | None:
    """The form's page, with its input and the error. None if no page of ours sent the request."""
    page = _sending_page()
    if page is None:
        return None
    if request.form.get("_form") == "button":
        flash(sentence(message), "bad")
        return make_response(redirect(page))
    forms = page_forms()
    forms.error, forms.must_show_error = InvalidError(field or "", sentence(message)), True
    response = _draw_again(page)
    if response is None or response.status_code != 200:
        forms.must_show_error = False
        return None
    response.status_code = status
    return response


def _sending_page() -> str | None:
    if request.method != "POST" or request.path.startswith("/api/"):
        return None
    if "HX-Request" in request.headers or _is_from_another_site():
        return None
    page = page_forms().page_address()
    return page if is_local(page) else None


def _is_from_another_site() -> bool:
    """Another site must not fill in our forms, even for the user to send."""
    if fetch_site := request.headers.get("Sec-Fetch-Site"):
        return fetch_site != "same-origin"
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.host


def _draw_again(page: str) -> Response | None:
    """Answer a GET of the page, during which `request.form` is still the form that was sent."""
    path, _, query = page.partition("?")
    environ = request.environ | {
        "REQUEST_METHOD": "GET",
        "PATH_INFO": unquote(path, "latin-1").removeprefix(request.environ.get("SCRIPT_NAME", "")),
        "QUERY_STRING": query.encode().decode("latin-1"),
        "CONTENT_LENGTH": "0",
        "wsgi.input": BytesIO(),
    }
    again = current_app.request_class(environ)
    again.form, again.files = request.form, ImmutableMultiDict()
    app = current_app._get_current_object()  # type: ignore[attr-defined]
    with RequestContext(app, environ, again, session._get_current_object()):  # type: ignore[attr-defined]
        needs_token = again.path.startswith("/api/")  # Dispatching would skip that check.
        is_allowed = current_user.is_authenticated and may_open(again.endpoint) and not needs_token
        if not (is_allowed or again.endpoint == "login.log_in"):
            return None
        try:
            return make_response(current_app.dispatch_request())
        except (GathererError, HTTPException):
            return None
