"""`read_tables`: the tables of any documents, for Python programs."""

import tempfile
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from dtd.reading.archives import skipped_members
from dtd.reading.decoding import check_encoding
from dtd.reading.documents import (
    Document,
    Source,
    documents_in,
    skipped_message,
    wanted_and_skipped_files,
)
from mapper.convert.converted import with_scratch
from mapper.convert.feed_files import DATA_AND_HTML_FILES
from mapper.convert.tables import document_tables
from mapper.questions import Answers
from mapper.tables.columns.conventions import MARK_WORDS, ORDER_WORDS, possible_answers
from mapper.tables.data_table import DataTable
from mapper.tables.grouping import group_by_table
from mapper.tables.model import with_unique_names
from mapper.tables.type_inference import TypeOptions
from mapper.tables.writers import text_would_be_lost
from mapper.values.locales import is_known_language


def read_tables(
    path: Source,
    *,
    dates: str | None = None,
    decimal: str | None = None,
    language: str | None = None,
    answers: Answers | None = None,
    encoding: str | None = None,
    blocks: bool = False,
) -> Iterator[DataTable]:
    """The tables in a file, a folder or a document's bytes, each before those nested in it.

    The options are those of `gatherer tables`, with `blocks` for `--all`; a wrong one raises
    ValueError. Raises DocumentError if a document is refused, before any table that it is part of.
    """
    if language is not None and not is_known_language(language):
        raise ValueError(f"{language!r} is not a language tag, such as de or pt-BR.")
    for key, value in (answers or {}).items():
        if not (possible := possible_answers(key)):
            raise ValueError(f"{key!r} is not the key of a question about a table.")
        _choice(key, value, {each: each for each in possible})
    mark = _choice("decimal", decimal, MARK_WORDS | {".": ".", ",": ","})
    options = TypeOptions(language, mark, _choice("dates", dates, ORDER_WORDS), answers or {})
    encoding = encoding and check_encoding(encoding)
    documents, skipped = _documents(path)
    return _tables(
        [replace(each, encoding=encoding) for each in documents], skipped, blocks, options
    )


def _choice(name: str, given: str | None, choices: Mapping[str, str]) -> str | None:
    if given is not None and given not in choices:
        raise ValueError(f"{name} is {given!r}. Give {' or '.join(map(repr, choices))}.")
    return given and choices[given]


def _documents(source: Source) -> tuple[list[Document], list[str]]:
    """The documents, and a warning of any files beside them that are not read."""
    unread: list[object] = []
    if isinstance(source, bytes):
        documents = documents_in(source)
    else:
        files, skipped = wanted_and_skipped_files(Path(source), DATA_AND_HTML_FILES)
        documents, unread = list(map(Document.from_file, files)), list(skipped)
    unread += [name for each in documents for name in skipped_members(each, DATA_AND_HTML_FILES)]
    return documents, [skipped_message(unread, DATA_AND_HTML_FILES)] if unread else []


def _tables(
    documents: list[Document], skipped: list[str], blocks: bool, options: TypeOptions
) -> Iterator[DataTable]:
    with tempfile.TemporaryDirectory() as scratch:
        found = document_tables(
            with_scratch(documents, Path(scratch)), blocks=blocks, options=options
        )
        for tables in with_unique_names(found):
            for warning in () if tables.tables else tables.warnings:  # No table can carry it.
                warnings.warn(warning, stacklevel=2)
            for grouped in group_by_table(tables, text_would_be_lost):
                yield DataTable(grouped, [*skipped, *tables.warnings])
