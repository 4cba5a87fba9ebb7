"""Checking documents against a DTD or an XSD."""

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lxml import etree

from dtd.errors import DocumentError
from dtd.reading.archives import unpack
from dtd.reading.documents import Document, Source, documents_in
from dtd.reading.parsing import Reading


@dataclass(frozen=True)
class Violation:
    """One way in which a document breaks its schema, or is not well formed."""

    source: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.source}{f':{self.line}' if self.line else ''}: {self.message}"


def validate(source: Source, schema: str | os.PathLike[str]) -> list[Violation]:
    """Check a file, a folder or a document's bytes against the DTD or XSD in a file."""
    validator = Validator(Path(schema))
    return [
        violation for document in documents_in(source) for violation in validator.check(document)
    ]


class Validator:
    """A schema, known as a DTD or an XSD by its content. It holds one document at a time."""

    def __init__(self, path: Path) -> None:
        data = b"".join(Document.from_file(path).chunks())
        self._schema: etree.DTD | etree.XMLSchema
        try:
            try:
                parser = etree.XMLParser(resolve_entities="internal", no_network=True)
                root = etree.parse(io.BytesIO(data), parser, base_url=str(path))
            except etree.XMLSyntaxError:
                if path.suffix.lower() == ".xsd":
                    raise
                self._schema = etree.DTD(str(path))
            else:
                self._schema = etree.XMLSchema(root)
        except (etree.XMLSyntaxError, etree.DTDParseError, etree.XMLSchemaParseError) as error:
            cause = " ".join(str(error).split())
            raise DocumentError(str(path), f"this is not a usable DTD or XSD: {cause}") from error

    def check(self, packed: Document) -> Iterator[Violation]:
        """Every violation, in order of line. A fault that the reader would repair is one too."""
        try:
            for document in unpack(packed):
                yield from sorted(self._check(document), key=lambda found: found.line or 0)
        except DocumentError as error:
            yield Violation(error.source, error.line, error.cause)

    def _check(self, document: Document) -> Iterator[Violation]:
        reading = Reading(document)
        try:
            root = reading.whole()
        except DocumentError as error:
            yield Violation(error.source, error.line, error.cause)
            return
        for repair in reading.repairs:
            yield Violation(document.name, repair.line, f"needs repair: {repair.what}")
        if not self._schema.validate(root):
            for entry in self._schema.error_log.filter_from_errors():
                yield Violation(document.name, entry.line, " ".join(entry.message.split()))
