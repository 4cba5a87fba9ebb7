"""Detects a document's format from its first bytes, whatever its Content-Type says."""

from contextlib import closing
from typing import NamedTuple

from dtd.errors import DocumentError, HtmlPageError
from dtd.reading.archives import unpack
from dtd.reading.documents import Document
from mapper.convert.feed_files import FEED_FILES
from mapper.convert.formats import Format, converter_for
from mapper.convert.html_format import is_html, page_title
from mapper.convert.text_format import is_pdf_or_image, is_url_list
from mapper.convert.unknown_format import UNKNOWN_FORMAT, unknown_format_error
from mapper.convert.xml_format import ERROR_ROOTS, SITEMAP_ROOTS, RootTag, read_root_tag

_UNSUPPORTED = (
    UNKNOWN_FORMAT,
    "this is not XML",
    "this is an office document",
    "the zip archive holds no feed",
)


class Detection(NamedTuple):
    """A document's format, and the error for a caller that cannot use that format."""

    format: Format
    error: DocumentError


def detect_format(document: Document) -> Detection:
    try:
        with closing(unpack(document, FEED_FILES)) as members:
            return _detect(next(members), document.name)
    except DocumentError as error:
        is_unsupported = error.cause.startswith(_UNSUPPORTED)
        return Detection(Format.UNSUPPORTED if is_unsupported else Format.BROKEN, error)


def _detect(document: Document, name: str) -> Detection:
    head = document.head(4096)
    if is_pdf_or_image(head) and (refusal := unknown_format_error(document)):
        raise refusal
    if is_url_list(head):
        cause = "it is a list of addresses, and no feed."
        return Detection(Format.URL_LIST, DocumentError(name, cause))
    if converter := converter_for(document):
        if failure := converter.failure(document):
            return Detection(Format.ERROR, DocumentError(name, failure))
        return Detection(converter.format, DocumentError(name, f"it is {converter.name}."))
    root: RootTag | DocumentError
    try:
        root = read_root_tag(document)
    except DocumentError as error:
        root = error
    if is_html(document, root):
        return Detection(Format.HTML, HtmlPageError.titled(name, page_title(document)))
    if isinstance(root, DocumentError):
        raise unknown_format_error(document) or root
    no_feed = DocumentError(name, f"its root element is <{root.name}>, so it is no feed.")
    if root.local_name in SITEMAP_ROOTS:
        return Detection(Format.SITEMAP, no_feed)
    if root.local_name in ERROR_ROOTS:
        return Detection(Format.ERROR, no_feed)
    return Detection(Format.TOOLING if root.is_tooling else Format.XML, no_feed)
