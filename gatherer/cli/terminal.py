"""What the commands share: PATH arguments, rows, warnings and progress."""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TextIO, cast

import click

from dtd import limits
from dtd.reading.archives import skipped_members
from dtd.reading.documents import Document, FileFilter, skipped_message, wanted_and_skipped_files
from dtd.reading.parser import Progress
from gatherer.errors import GathererError
from gatherer.store.key_filter import FilteredStream, KeyFilter
from mapper.convert.converted import with_scratch
from mapper.convert.feed_files import DATA_FILES

_REDRAW_SECONDS = 0.5


@contextmanager
def open_documents(
    paths: Iterable[str], encoding: str | None, wanted: FileFilter = DATA_FILES
) -> Iterator[list[Document]]:
    """The documents at each PATH. Pipes and converted documents are kept in scratch files."""
    with tempfile.TemporaryDirectory() as scratch:
        documents: list[Document] = []
        unread: list[object] = []
        for path in paths:
            if path != "-" and not Path(path).is_fifo():
                files, skipped = wanted_and_skipped_files(Path(path), wanted)
                documents += map(Document.from_file, files)
                unread += skipped
                continue
            copy = Path(scratch, f"input-{len(documents)}")
            with click.open_file(path, "rb") as pipe, copy.open("wb") as file:
                shutil.copyfileobj(pipe, file)
            documents.append(Document.from_file(copy, "standard input" if path == "-" else path))
        unread += [name for each in documents for name in skipped_members(each, wanted)]
        if unread:
            warn(skipped_message(unread, wanted))
        yield with_scratch([replace(each, encoding=encoding) for each in documents], Path(scratch))


@contextmanager
def errors_in(file: Path, kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kind as error:
        raise GathererError(f"{file}: {error}.") from error


def hide_keys(key_filter: KeyFilter) -> None:
    """Filter stdout and stderr until the command ends."""
    if key_filter:
        context = click.get_current_context()
        context.with_resource(redirect_stdout(cast(TextIO, FilteredStream(sys.stdout, key_filter))))
        context.with_resource(redirect_stderr(cast(TextIO, FilteredStream(sys.stderr, key_filter))))
        context.with_resource(_masked_errors(key_filter))


@contextmanager
def _masked_errors(key_filter: KeyFilter) -> Iterator[None]:
    """Mask the keys in an error, which is printed after the streams are restored."""
    try:
        yield
    except GathererError as error:
        raise click.ClickException(key_filter(str(error))) from error


def print_row(*values: object) -> None:
    """Print values between tabs. Times are ISO 8601, and None is a hyphen."""
    cells = (f"{v:%Y-%m-%dT%H:%M:%SZ}" if isinstance(v, datetime) else v for v in values)
    click.echo("\t".join("-" if cell is None else str(cell) for cell in cells))


def printable(text: str) -> str:
    """Gathered text with a space for each tab, line break or control character."""
    return "".join(char if char.isprintable() else " " for char in text)


def warn(message: object) -> None:
    click.echo(f"Warning: {message}", err=True)


@contextmanager
def progress_line(action: str, total: int) -> Iterator[Progress | None]:
    """On a terminal, show how much of a long job is done. Elsewhere, stay silent."""
    if not sys.stderr.isatty():
        yield None
        return
    done = 0
    shown = time.monotonic()

    def advance(size: int) -> None:
        nonlocal done, shown
        done += size
        if time.monotonic() - shown >= _REDRAW_SECONDS:
            shown = time.monotonic()
            # Compressed input unpacks to more than its size, and then the total is unknown.
            share = f" of {limits.format_size(total)} ({done / total:.0%})" if done <= total else ""
            show_status(f"{action}: {limits.format_size(done)}{share}")

    with status_line():
        yield advance


@contextmanager
def status_line() -> Iterator[None]:
    """Clear the status line at the end of a block."""
    try:
        yield
    finally:
        show_status("")


def show_status(text: str) -> None:
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[K{text}", err=True, nl=False)
