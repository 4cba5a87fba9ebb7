"""Unpacks a version, and tells whether it is HTML, XML or plain text."""

from dataclasses import dataclass, replace
from typing import Literal

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.archives import unpack
from dtd.reading.decoding import decode_text
from dtd.reading.documents import Document
from dtd.reading.parser import XmlReader
from mapper.convert.converted import converted
from mapper.convert.detection import detect_format
from mapper.convert.feed_files import DATA_AND_HTML_FILES
from mapper.convert.formats import Format, converter_for
from mapper.convert.html_format import has_page_name
from mapper.convert.text_format import is_binary
from mapper.convert.xml_format import START_TAG, starts_with_markup
from mapper.diff.html_words import TAG_LEVELS
from mapper.html.page import MAX_PAGE_BYTES

MAX_TAGS = 3_000_000

Form = Literal["html", "xml", "text", "empty"]

_HEAD_BYTES = 4096


@dataclass(frozen=True)
class DiffInput:
    """An unpacked document, in memory."""

    document: Document
    data: bytes
    form: Form

    def as_page(self) -> "DiffInput":
        """Itself as HTML, unless it is empty, or is XML by its declaration or its root's name."""
        head = self.data[:_HEAD_BYTES].replace(b"\0", b"")
        root = START_TAG.search(head) if self.form == "xml" else None
        is_foreign = root and root[1].decode("latin-1").lower() not in TAG_LEVELS
        is_certain = self.form == "empty" or b"<?xml" in head or is_foreign
        return self if is_certain else replace(self, form="html")

    def text(self) -> str:
        return decode_text(self.document)


def read_input(packed: Document) -> DiffInput:
    """Raises DocumentError for an archive of several, binary data, or a size past the limits."""
    members = unpack(packed, DATA_AND_HTML_FILES)
    member = next(members)
    is_page = detect_format(member).format is Format.HTML
    if converter := converter_for(member):
        member = converted(member, converter)
    data = member.head(MAX_PAGE_BYTES + 1)
    if next(members, None):
        raise DocumentError(packed.name, "it holds several documents. Unpack it, and name one.")
    if len(data) > MAX_PAGE_BYTES or data.count(b"<") > MAX_TAGS:
        limit = f"{limits.format_size(MAX_PAGE_BYTES)} or {MAX_TAGS:,} tags"
        raise DocumentError(member.name, f"it is past the limit for a comparison, {limit}.")
    document = Document.from_bytes(member.name, data, member.charset, member.encoding)
    document = replace(document, converted_from=member.converted_from)
    return DiffInput(document, data, _detect_form(document, data, is_page))


def read_inputs(old: Document, new: Document) -> list[DiffInput]:
    versions = [read_input(old), read_input(new)]
    if any(version.form == "html" for version in versions):
        # A piece of a page, such as one paragraph, can pass for XML or text.
        return [version.as_page() for version in versions]
    return versions


def _detect_form(document: Document, data: bytes, is_page: bool) -> Form:
    if is_binary(data[:_HEAD_BYTES]):
        raise DocumentError(document.name, "it is not HTML, XML or text, so it has no words.")
    head = data[: _HEAD_BYTES * 16].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if not head and len(data) < _HEAD_BYTES:
        return "empty"
    if is_page:
        return "html"
    if b"<?xml " in head[:_HEAD_BYTES]:
        return "xml"
    if has_page_name(document) or _is_fragment(document, head):
        return "html"
    return "xml" if starts_with_markup(head) else "text"


def _is_fragment(document: Document, head: bytes) -> bool:
    """Whether it has only HTML's tags, and is not sound XML: `<b>one</b> <i>two</i>`."""
    tags = {tag.decode("latin-1").lower() for tag in START_TAG.findall(head)}
    if not tags or not tags <= TAG_LEVELS.keys():
        return False
    reader = XmlReader(document)
    try:
        reader.whole()
    except DocumentError:
        return True
    return bool(reader.repairs)
