"""Finding the files of a schema. They are read only through a function that the caller gives."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote, urldefrag, urljoin

from dtd import limits, names
from dtd.errors import DocumentError
from dtd.reading.archives import unpack
from dtd.reading.decoding import decode
from dtd.reading.documents import Document
from dtd.reading.parser import XmlReader

Load: TypeAlias = Callable[[str], Document]
"""Gives the content at an address, or raises DocumentError."""

Locate: TypeAlias = Callable[[str, str], str]
"""Given an address and a reference that was found there, gives the address that is meant."""

LITERAL = r"""(?:"[^"]*+"|'[^']*+')"""
EXTERNAL_ID = rf"(?:SYSTEM|PUBLIC\s*+{LITERAL})\s*+(?P<system>{LITERAL})"

_DOCTYPE = re.compile(
    rf"<!DOCTYPE\s++[^\s>\[]++\s*+(?:{EXTERNAL_ID}|{LITERAL}|[^\"'>\[])*+(?:\[(?P<subset>.*)\])?",
    re.DOTALL | re.IGNORECASE,
)
_EXTERNAL_ENTITY = re.compile(r"<!ENTITY\s++%\s++\S++\s++(?:SYSTEM|PUBLIC)")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)", re.DOTALL)


@dataclass(frozen=True)
class SchemaRef:
    """Where a schema is: in files, in a document's internal subset, or in both."""

    addresses: tuple[str, ...]
    subset: str = ""
    base: str = ""
    """The document's address, if the subset has references that may be relative to it."""


def locate(base: str, reference: str) -> str:
    """The address that a reference leads to. Either may be a URL or a path."""
    reference = reference.strip().replace("\\", "/")
    if _SCHEME.match(reference) or "://" in base:
        with suppress(ValueError):
            scheme, mark, rest = base.partition("://")
            if scheme in ("ftps", "s3") and not _SCHEME.match(reference):  # urljoin lacks these.
                return scheme + locate(f"ftp{mark}{rest}", reference).removeprefix("ftp")
            return urldefrag(urljoin(base, reference)).url
        return reference
    return os.path.normpath(Path(base).parent / unquote(reference.replace("%00", "")))


def schema_ref(document: Document, locate: Locate = locate) -> SchemaRef | None:
    """The schema that a plain document names on its root element, or else in its DOCTYPE."""
    reader = XmlReader(document)
    root = next(iter(reader))
    base = document.origin or document.name
    pairs = root.get(f"{{{names.XSI}}}schemaLocation", "").split()
    # A lone word is an address whose namespace was left out.
    locations = pairs if len(pairs) == 1 else pairs[1::2]
    if bare := root.get(f"{{{names.XSI}}}noNamespaceSchemaLocation", "").strip():
        locations = [bare, *locations]
    if locations:
        return SchemaRef(tuple(dict.fromkeys(locate(base, location) for location in locations)))
    if not (doctype := _DOCTYPE.match(reader.prolog.written_doctype.decode())):
        return None
    system = (doctype["system"] or "")[1:-1].strip()
    addresses = (locate(base, system),) if system else ()
    subset = doctype["subset"] or ""
    if _EXTERNAL_ENTITY.search(subset):
        return SchemaRef(addresses, subset, base)
    if "<!ELEMENT" in subset or (addresses and "<!" in subset):
        return SchemaRef(addresses, subset)
    return SchemaRef(addresses) if addresses else None


def is_dtd(text: str) -> bool:
    return not re.match(r"\s*(?:<!DOCTYPE|<[^!])", _COMMENT.sub("", text), re.IGNORECASE)


def text_of(packed: Document) -> str:
    data = bytearray()
    for document in unpack(packed):
        for chunk in decode(document):
            data += chunk
            if len(data) > limits.SCHEMA_BYTES:
                raise size_error(packed.name)
        break
    return re.sub(r"\A\s*<\?xml\s[^<>]*>", "", data.decode())


def size_error(address: str) -> DocumentError:
    limit = limits.format_size(limits.SCHEMA_BYTES)
    return DocumentError(address, f"the schema grows past the limit of {limit}.")


def schema_error(address: str, cause: str, kind: str = "DTD or XSD") -> DocumentError:
    cause = " ".join(cause.split()).rstrip(".")
    return DocumentError(address, f"this is not a usable {kind}: {cause}.")


class Parts:
    """The files of one schema, each read once, and bounded in number and size."""

    def __init__(self, load: Load, locate: Locate = locate) -> None:
        self.locate = locate
        self.missing: dict[str, DocumentError] = {}
        """The parts that could not be loaded, which the schema may not need."""
        self._load = load
        self._texts: dict[str, str] = {}
        self.size = 0

    def text(self, address: str) -> str:
        """A part that the schema needs."""
        if (text := self.find(address)) is None:
            raise self.missing[address]
        return text

    def find(self, address: str) -> str | None:
        """A part, or None if it cannot be loaded. Passing a limit is still an error."""
        if address not in self._texts and address not in self.missing:
            if len(self._texts) + len(self.missing) >= limits.SCHEMA_PARTS:
                cause = f"the schema has more than the limit of {limits.SCHEMA_PARTS} parts."
                raise DocumentError(address, cause)
            try:
                self._texts[address] = text_of(self._load(address))
            except DocumentError as error:
                self.missing[address] = error
            self.count(address, len(self._texts.get(address, "")))
        return self._texts.get(address)

    def count(self, address: str, size: int) -> None:
        self.size += size
        if self.size > limits.SCHEMA_BYTES:
            raise size_error(address)
