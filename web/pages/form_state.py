"""What the form macros know while a page is drawn: which form was sent, and what was wrong."""

import re
import secrets
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from flask import Flask, g, request
from werkzeug.datastructures import MultiDict

from gatherer.errors import InvalidError


@dataclass(frozen=True)
class Control:
    """One field of a form."""

    id: str
    sent: list[str]
    """The values that came for it, if its form is the one that was sent."""
    is_form_sent: bool
    """Whether no value means an unticked box."""
    error: InvalidError | None


class PageForms:
    """Gives the input and the error of a refused form back to that form, and to no other."""

    def __init__(self) -> None:
        self.error: InvalidError | None = None
        self.must_show_error = False
        """Whether the page's own code knows nothing of the error."""
        self._is_error_shown = False
        self._form_id: str | None = None
        self._is_sent = False
        self._is_accepted = False

    def accept(self) -> None:
        """The sent form took effect and is drawn again, as a draft is, so it starts afresh."""
        self._is_accepted = True

    def open(self, form_id: str, url: str) -> bool:
        """Start a form, and tell whether it is the one that was sent."""
        self._form_id = form_id
        if self._is_accepted:
            self._is_sent = False
        elif "_form" in _sent_fields():
            self._is_sent = _sent_fields()["_form"] == form_id
        else:
            here = request.script_root + request.path
            self._is_sent = request.method == "POST" and unquote(urlsplit(url).path) == here
        return self._is_sent

    def close(self) -> InvalidError | None:
        """End a form, and give its error unless a field has shown it."""
        error = self.take_error() if self._is_sent else None
        self._form_id, self._is_sent = None, False
        return error

    def control(self, name: str) -> Control:
        is_ours = self._is_sent if self._form_id else "_form" not in _sent_fields()
        values: MultiDict[str, str] = _sent_fields() if is_ours else MultiDict()
        is_wrong = is_ours and self.error is not None and self.error.field == name
        return Control(
            id=f"{self._form_id}-{name}" if self._form_id else name,
            sent=values.getlist(name),
            is_form_sent=self._is_sent,
            error=self.take_error() if is_wrong else None,
        )

    def take_error(self) -> InvalidError | None:
        """The error, for the first caller only."""
        error = None if self._is_error_shown else self.error
        self._is_error_shown = True
        return error

    @staticmethod
    def new_key() -> str:
        """A value that tells a second sending of a form from a second form."""
        return secrets.token_hex(16)

    @staticmethod
    def page_address() -> str:
        """Where the form that is being drawn can be found again."""
        current = request.headers.get("HX-Current-URL")
        if request.method == "POST" and not current:
            return _sent_fields().get("_page", "")
        return local_part(current or request.url)


def local_part(url: str) -> str:
    """An address without its scheme, host and fragment."""
    return re.sub(r"^\w+://[^/]*|#.*", "", url)


def _sent_fields() -> MultiDict[str, str]:
    """Empty unless they have been read: an error page must not read a body that was refused."""
    fields: MultiDict[str, str] = vars(request).get("form", MultiDict())
    return fields


def page_forms() -> PageForms:
    found: PageForms = g.setdefault("page_forms", PageForms())
    return found


def note_error(_app: Flask, context: dict[str, Any], **_: object) -> None:
    """Take the `error` that a view passes to its template."""
    if isinstance(error := context.get("error"), InvalidError):
        page_forms().error = error
