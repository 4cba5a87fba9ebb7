"""A form that is sent twice takes effect once, and both requests get the first one's redirect."""

import hashlib
import json
from contextlib import suppress

from flask import Flask, Response, flash, g, make_response, redirect, request, session
from flask_login import current_user
from werkzeug.datastructures import FileStorage

from gatherer.accounts.form_receipts import Receipt
from gatherer.errors import StorageError
from web.context import database

_CHANGE_NOTHING = ("infer.infer", "login.log_in")
_REPEATED = "That form had already been sent, so nothing was done twice."


def register(app: Flask) -> None:
    """Call it after the CSRF check is added, so that only accepted forms get a receipt."""
    app.before_request(_claim)
    app.after_request(_settle)


def _claim() -> Response | None:
    if not _is_keyed_form():
        return None
    files = [(name, _fingerprint(file)) for name, file in request.files.items(multi=True)]
    form = json.dumps([request.full_path, sorted(request.form.items(multi=True)), files])
    receipt = Receipt.of(database(), current_user.id, form)
    try:
        outcome = receipt.claim()
    except StorageError:
        return None  # On a full disk, the form may be the very one that makes room.
    if outcome is None:
        g.receipt, g.earlier_messages = receipt, len(_messages())
        return None
    location, messages = json.loads(outcome)
    for category, message in [*messages, ("message", _REPEATED)]:
        if (category, message) not in _messages():
            flash(message, category)
    return make_response(redirect(location))


def _is_keyed_form() -> bool:
    """htmx sends previews, with the form's key. A script's post may have no key."""
    return (
        request.method == "POST"
        and request.endpoint not in (None, *_CHANGE_NOTHING)
        and not request.path.startswith("/api/")
        and "HX-Request" not in request.headers
        and current_user.is_authenticated
        and "once" in request.form
    )


def _settle(response: Response) -> Response:
    """Only a redirect with no bad news is a success. Any other form may be sent again."""
    receipt: Receipt | None = g.pop("receipt", None)
    if receipt is None:
        return response
    messages = _messages()[g.earlier_messages :]
    with suppress(StorageError):
        if response.location and all(category != "bad" for category, _ in messages):
            receipt.settle(json.dumps([response.location, messages]))
        else:
            receipt.release()
    return response


def _messages() -> list[tuple[str, str]]:
    return list(session.get("_flashes", ()))


def _fingerprint(file: FileStorage) -> str:
    digest = hashlib.sha256()
    while chunk := file.stream.read(1 << 20):
        digest.update(chunk)
    file.stream.seek(0)
    return f"{file.filename} {digest.hexdigest()}"
