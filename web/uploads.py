"""Files that come in with a request."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from flask import request

from gatherer.errors import InvalidError


@contextmanager
def saved(stream: IO[bytes]) -> Iterator[Path]:
    """A stream as a scratch file."""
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
    with saved(stream) as file:
        if not file.stat().st_size:
            raise InvalidError("body", "The file is empty.")
        yield file
