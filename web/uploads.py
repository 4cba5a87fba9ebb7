"""Request bodies: how large each may be, and the files that come in them."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, cast

from flask import Flask, request
from flask_login import current_user
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.wsgi import LimitedStream

from gatherer.config import validators
from gatherer.errors import InvalidError

MAX_UPLOAD_BYTES = 4 << 30
MAX_PASTE_BYTES = 16 << 20
OPEN_FORM_BYTES = 64 << 10
OPEN_FORMS = ("/login",)
"""The paths to which anyone may post."""


def limit_bodies(app: Flask, api_names: Collection[str]) -> None:
    """Set each request's limit. Call it before the CSRF check is added, which reads the form.

    The server receives a body only as it is read, so a refused request's is never stored.
    """

    @app.before_request
    def limit_body() -> None:
        chunked = "HTTP_TRANSFER_ENCODING" in (environ := request.environ)
        if not chunked and not ("CONTENT_LENGTH" in environ and request.content_length):
            return
        if request.blueprint in api_names:
            limit = MAX_UPLOAD_BYTES
        elif request.blueprint == "login" or not current_user.is_authenticated:
            limit = OPEN_FORM_BYTES
        elif request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
            raise CSRFError  # The form's token would say so too, but only after the upload.
        elif request.mimetype == "multipart/form-data":
            limit = MAX_UPLOAD_BYTES
        else:
            limit = MAX_PASTE_BYTES
        request.max_content_length = limit
        if chunked:
            body = _ChunkedBody(request.input_stream, limit + 1, is_max=True)
            request.stream = cast(IO[bytes], body)


class _ChunkedBody(LimitedStream):
    def readall(self) -> bytes:
        """Werkzeug's own stops at the limit, and returns the part as if it were the whole."""
        data = super().readall()
        if self.is_exhausted:
            raise RequestEntityTooLarge
        return data


@contextmanager
def scratch_file(stream: IO[bytes]) -> Iterator[Path]:
    with TemporaryDirectory(prefix="gatherer-") as scratch:
        with (file := Path(scratch, "upload")).open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        yield file


@contextmanager
def request_body() -> Iterator[Path]:
    """The body, or the one file of a form, as a scratch file."""
    stream = request.stream
    if request.mimetype == "multipart/form-data":
        files = [file for _, file in request.files.items(multi=True)]
        if len(files) != 1:
            raise InvalidError("body", f"The form must have one file, not {len(files)}.")
        stream = files[0].stream
    with scratch_file(stream) as file:
        if not file.stat().st_size:
            raise InvalidError("body", "The file is empty.")
        yield file


def upload_encoding(field: str = "encoding") -> str | None:
    """The encoding that a form names for its files. Raises InvalidError for an unknown one."""
    name = request.form.get(field, "").strip()
    return validators.encoding(field, name) if name else None


def read_upload(field: str, max_bytes: int) -> bytes:
    """The start of a form's file. Empty if there is none."""
    upload = request.files.get(field)
    return upload.stream.read(max_bytes) if upload else b""
