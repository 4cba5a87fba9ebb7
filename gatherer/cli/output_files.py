"""Writes exports to standard output or into a folder, where they appear whole or not at all."""

import errno
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import click

from dtd.wording import short_list
from gatherer.cli.terminal import warn
from mapper.output.extras import require_pyarrow

_DEVICE_NAME = re.compile(r"(?i)con|prn|aux|nul|(?:com|lpt)\d")
"""Windows has no files of these names, whatever their suffix."""
_MAX_STEM_BYTES = 230
_MAX_LISTED = 5

folder_option = click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write into this folder, and print each file's path.",
)


class OutputFile(NamedTuple):
    """A file's name without its suffix, and its content."""

    stem: str
    chunks: Iterable[str] | Iterable[bytes]


def check_output(output_format: str, folder: Path | None) -> None:
    """Refuse, before any work, an export that could not be written."""
    if output_format == "parquet":
        if not folder and sys.stdout.isatty():
            raise click.UsageError("Parquet is binary: give --folder, or redirect it to a file.")
        require_pyarrow()


def write_output(file: OutputFile, suffix: str, folder: Path | None) -> None:
    """Print a file, or write it into `folder` and print its path."""
    if folder:
        click.echo(write_files(folder, [file], suffix)[0])
        return
    for chunk in file.chunks:
        if isinstance(chunk, str):
            sys.stdout.write(chunk)
        else:
            sys.stdout.buffer.write(chunk)


def write_files(
    folder: Path, files: Iterable[OutputFile], suffix: str, *, whole_set: bool = False
) -> list[Path]:
    """Write the files under safe, unique names. None replaces an older one until all are whole.

    Other files stay. With `whole_set`, those of the same suffix get a warning, since whoever
    reads the folder would take them for part of the result.
    """
    written: dict[Path, Path] = {}
    names = _FileNames()
    with _staging_folder(folder) as staging:
        for stem, chunks in files:
            path = folder / f"{names.take(stem)}.{suffix}"
            if path.is_dir():
                raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
            written[path] = staging / str(len(written))
            with written[path].open("wb") as file:
                file.writelines(map(_encoded, chunks))
                file.flush()
                os.fsync(file.fileno())
        for path, staged in written.items():
            staged.replace(path)
    if whole_set and not written:
        warn("there are no tables, so no file was written.")
    if whole_set and (others := sorted(set(folder.glob(f"*.{suffix}")) - set(written))):
        listed = short_list([path.name for path in others], _MAX_LISTED)
        warn(f"{folder} also holds files that this run did not write: {listed}.")
    return list(written)


def replace_files(texts: Mapping[Path, str]) -> None:
    """Write texts to paths that the user chose. None replaces an older file until all are whole."""
    staged: dict[Path, Path] = {}
    try:
        for path, text in texts.items():
            if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
                path.write_text(text, encoding="utf-8")  # A pipe or device takes it; others fail.
                continue
            target = path.resolve()
            staged[target] = target.with_name(f".unfinished-{os.getpid()}-{len(staged)}")
            staged[target].write_text(text, encoding="utf-8")
            if target.exists():
                shutil.copymode(target, staged[target])
        for path, unfinished in staged.items():
            unfinished.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        for unfinished in staged.values():
            with suppress(OSError):
                unfinished.unlink()


@contextmanager
def _staging_folder(folder: Path) -> Iterator[Path]:
    """A hidden folder inside `folder`, which is made if need be, and goes again on a failure."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as staging:
            yield Path(staging)
    except BaseException as error:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        if isinstance(error, OSError) and ".unfinished-" in str(error.filename):
            raise OSError(error.errno, error.strerror, str(folder)) from error
        raise


class _FileNames:
    """Hands out stems that differ on any file system: `price`, `price_2`, and so on."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}

    def take(self, wanted: str) -> str:
        safe = (
            re.sub(r"^\.|[^\w.-]+", "_", wanted).encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
        )
        stem = safe = f"{safe}_" if _DEVICE_NAME.fullmatch(safe) else safe
        while stem.casefold() in self._counts:
            self._counts[safe.casefold()] += 1
            stem = f"{safe}_{self._counts[safe.casefold()]}"
        self._counts[stem.casefold()] = 1
        return stem


def _encoded(chunk: str | bytes) -> bytes:
    return chunk.encode(errors="backslashreplace") if isinstance(chunk, str) else chunk
