"""Loads a DTD, an XSD or a RELAX NG schema, and checks documents against it."""

import heapq
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.archives import unpack
from dtd.reading.documents import Document, Source, documents_in
from dtd.reading.parser import Progress
from dtd.validation.published.child_process import SchemaStoppedError
from dtd.validation.published.declarations import Schema
from dtd.validation.published.dtd_schema import DtdSchema
from dtd.validation.published.dtd_text import DtdText
from dtd.validation.published.parts import Parts, SchemaRef, is_dtd, schema_error, text_of
from dtd.validation.published.relaxng_schema import RelaxNgSchema, check_not_compact
from dtd.validation.published.schema_files import SchemaFiles, parse_schema
from dtd.validation.published.xsd_schema import XsdSchema
from dtd.validation.streaming import WINDOW_BYTES, WindowValidator


@dataclass(frozen=True)
class Violation:
    """One way in which a document breaks its schema, or is not well formed."""

    source: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.source}{f':{self.line}' if self.line else ''}: {self.message}"


def validate(source: Source, schema: str | os.PathLike[str]) -> list[Violation]:
    """Check a file, a folder or a document's bytes against the schema in a file."""
    validator = Validator(Path(schema))
    return [found for document in documents_in(source) for found in validator.check(document)]


class Validator:
    """The schema in a file, whose language is known by its content."""

    def __init__(self, path: Path) -> None:
        self._schema = read_schema(SchemaRef((str(path),)), Parts(from_disk))

    def check(
        self, packed: Document, to_xml: Callable[[Document], Iterable[Document]] = unpack
    ) -> Iterator[Violation]:
        try:
            for document in to_xml(packed):
                yield from violations_of(self._schema, document)
        except DocumentError as error:
            yield Violation(error.source, error.line, error.cause)


def violations_of(
    schema: Schema,
    document: Document,
    progress: Progress | None = None,
    *,
    window_bytes: float = WINDOW_BYTES,
) -> Iterator[Violation]:
    """A plain document's violations, in order of line. A needed repair is one too."""
    try:
        for line, message in _sort_by_line(
            WindowValidator(schema, document, progress, window_bytes)
        ):
            yield Violation(document.name, line, message)
    except SchemaStoppedError as error:
        yield Violation(document.name, None, f"not validated: {error}")
    except DocumentError as error:
        yield Violation(error.source, error.line, error.cause)


def _sort_by_line(found: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Sort any number of nearly sorted lines and messages. Yields nothing until all are read."""
    late = []
    last = 0
    with tempfile.SpooledTemporaryFile(limits.MIB, "w+", encoding="ascii") as spool:
        for line, message in found:
            if line < last:
                late.append((line, message))
            else:
                last = line
                spool.write(json.dumps([line, message]) + "\n")
        spool.seek(0)
        late.sort(key=lambda pair: pair[0])
        early = ((line, message) for line, message in map(json.loads, spool))
        yield from heapq.merge(early, late, key=lambda pair: pair[0])


def read_schema(ref: SchemaRef, parts: Parts) -> Schema:
    """A schema in any language, known by its content. Raises DocumentError if it is not usable."""
    if ref.addresses:
        if not is_dtd(text := parts.text(ref.addresses[0])):
            files = SchemaFiles(ref.addresses, parts)
            return XsdSchema(files) if files.is_xsd else RelaxNgSchema(files)
        check_not_compact(ref.addresses[0], text)
    return DtdSchema(ref, parts)


def load_parts(ref: SchemaRef, parts: Parts) -> None:
    """Load every part that `read_schema` will need, and compile nothing."""
    if ref.addresses and not is_dtd(parts.text(ref.addresses[0])):
        SchemaFiles(ref.addresses, parts)
    else:
        DtdText(ref, parts)


def check_part(document: Document) -> None:
    """Refuse what can be no part of a schema, such as an error page."""
    text = text_of(document)
    if not text.strip():
        raise schema_error(document.name, "it is empty")
    if not is_dtd(text):
        parse_schema(document.name, text)


def from_disk(address: str) -> Document:
    """Load a part of a local schema. Nothing is fetched."""
    if address.startswith("file:"):
        return Document.from_file(Path(unquote(urlsplit(address).path)))
    if "://" in address:
        raise DocumentError(address, "nothing is fetched here; save this part beside the schema.")
    return Document.from_file(Path(address))
