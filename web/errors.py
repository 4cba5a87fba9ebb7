"""Errors as JSON for the API, and as a page for people."""

import errno
from typing import Any

from apiflask import APIFlask, HTTPError
from flask import Response, jsonify, make_response, render_template, request
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException

from dtd import limits
from gatherer.errors import GathererError, GoneError, InvalidError, NotFoundError, StorageError
from web.filters import sentence
from web.pages.refusals import back_to_form
from web.uploads import MAX_PASTE_BYTES, MAX_UPLOAD_BYTES, OPEN_FORM_BYTES

_STATUS = {NotFoundError: 404, GoneError: 410, InvalidError: 400, StorageError: 503}
_TITLES = {
    400: "That did not work",
    403: "Not allowed",
    404: "Not found",
    410: "No longer kept",
    409: "That cannot be done now",
    405: "Not a page",
    413: "Too large",
    503: "Not available now",
}
_PLAIN_MESSAGES = {
    404: "There is nothing at this address.",
    405: "This address does not take that kind of request.",
    500: "The server met an error. Its log has the cause.",
}


def register_handlers(app: APIFlask) -> None:

    @app.error_processor
    def invalid_parameter(error: HTTPError) -> Response:
        detail: Any = error.detail
        parameter, message = None, str(error.message)
        if isinstance(detail, dict) and detail:
            errors = next(iter(detail.values()))
            by_name = errors if isinstance(errors, dict) else {"body": errors}
            parameter, text = next(iter(by_name.items()))
            parameter = "body" if parameter == "_schema" else parameter
            while not isinstance(text, str):  # A repeated parameter's errors are nested.
                text = next(iter(text.values() if isinstance(text, dict) else text))
            message = text
        return error_response(error.status_code, message, parameter)

    @app.errorhandler(GathererError)
    def gatherer_error(error: GathererError) -> Response:
        if isinstance(error, StorageError):
            app.logger.error("%s", error)
            return error_response(
                503, "The database is not answering. The server's log has the cause."
            )
        status = _STATUS.get(type(error), 409)
        message, field = _escape_surrogates(str(error)), getattr(error, "field", None)
        return back_to_form(status, message, field) or error_response(status, message, field)

    @app.errorhandler(OSError)
    def os_error(error: OSError) -> Response:
        app.logger.error("A request failed", exc_info=error)
        if error.errno == errno.ENOSPC:
            return error_response(507, "The server's disk is full.")
        return error_response(500, "The server could not use a file. Its log has the cause.")

    @app.errorhandler(HTTPException)
    def http_error(error: HTTPException) -> Response:
        message = error.description or error.name
        if isinstance(error, CSRFError):
            if page := back_to_form(400, "This form had expired. Check it, and send it again."):
                return page
            message = "The form has expired or came from another site. Go back, reload and retry."
        elif message == type(error).description and error.code in _PLAIN_MESSAGES:
            message = _PLAIN_MESSAGES[error.code]
        elif error.code == 413 and request.max_content_length == OPEN_FORM_BYTES:
            message = f"The limit for this form is {limits.format_size(OPEN_FORM_BYTES)}."
        elif error.code == 413:
            upload, paste = map(limits.format_size, (MAX_UPLOAD_BYTES, MAX_PASTE_BYTES))
            message = f"The limit is {upload} for an upload, and {paste} for pasted text."
        response = error_response(error.code or 500, message)
        kept = [header for header in error.get_headers() if header[0] in ("Allow", "Retry-After")]
        response.headers.extend(kept)
        return response


def _escape_surrogates(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def error_response(status: int, message: str, parameter: str | None = None) -> Response:
    message, parameter = _escape_surrogates(message), parameter and _escape_surrogates(parameter)
    if request.path.startswith(("/api/", "/healthz", "/metrics")):
        named = f"{parameter}: {message}" if parameter else message
        return make_response(jsonify(error=named, parameter=parameter), status)
    title = _TITLES.get(status, "Something went wrong")
    if "HX-Request" in request.headers:
        return Response(sentence(message), status, mimetype="text/plain")
    page = render_template("error.html", title=title, message=message, is_outage=status >= 500)
    return make_response(page, status)
