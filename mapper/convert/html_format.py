"""Recognises web pages and fragments of them."""

import re
from html import unescape

from dtd.errors import DocumentError, HtmlPageError
from dtd.reading.decoding import decode
from dtd.reading.documents import HTML_SUFFIXES, Document, FileFilter, take_bytes
from mapper.convert.xml_format import RootTag

XML_AND_HTML_FILES = FileFilter(("XML", "HTML"), HTML_SUFFIXES, frozenset({b"html"}))

_PAGE_NAME = re.compile(r"\.[sx]?html?(?:\.(?:gz|bz2|xz))?$", re.IGNORECASE)
_TABLE = re.compile(rb"\s*<(?:table[^<>]*>\s*<(?:tr|thead|tbody|caption)|pre|meta)[\s>]", re.I)
_DOCTYPE_AND_ROOT = re.compile(rb"\s*<!doctype\s+html[^<>]*>\s*<html[\s>]", re.IGNORECASE)
_TITLE = re.compile(rb"<title[^<>]*>([^<]{1,400})", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_RAW_TEXT = re.compile(r"<(script|style|svg)\b.*?(?:</\1|\Z)", re.DOTALL)
_OTHER_FORMAT = re.compile(rb'(?:\xef\xbb\xbf)?\s*[\[{]\s*[\[{"]|%PDF')
_PAGE_START = re.compile(r"<!doctype\s+html|<html[\s>]")
_TAG = re.compile(r"<([a-z][\w:.-]*)")
_HTML_ONLY_TAGS = frozenset("br div dl h1 h2 h3 h4 img li meta p pre script span td".split())
_HTML_TAGS = _HTML_ONLY_TAGS | frozenset(
    "a abbr address article aside b base bdi big blockquote body button caption center cite code "
    "col colgroup dd del details dt em fieldset figcaption figure font footer form frame frameset "
    "h5 h6 head header hr i iframe input ins label legend link main nav nobr noscript ol option "
    "picture s section select small source strike strong style sub summary sup svg table tbody "
    "textarea tfoot th thead time title tr tt u ul".split()
)
_HEAD_BYTES = 64 * 1024


def is_html(document: Document, root: RootTag | DocumentError) -> bool:
    """Whether a plain document is HTML, given its root or the error from reading it as XML."""
    if _OTHER_FORMAT.match(document.head(100)):
        return False
    if isinstance(root, DocumentError):
        return isinstance(root, HtmlPageError) or _has_only_html(document)
    return root.local_name == "html" or (root.local_name in _HTML_TAGS and _has_only_html(document))


def has_page_name(document: Document) -> bool:
    """Whether a document's name ends as a page's does. Feeds are served under such names too."""
    return _PAGE_NAME.search(document.name) is not None


def starts_like_table(head: bytes) -> bool:
    """Whether some first bytes are those of a table that was saved without its page."""
    return _TABLE.match(head) is not None


def starts_like_page(head: bytes) -> bool:
    """Whether some first bytes are HTML's DOCTYPE and root, as those of most pages are."""
    return _DOCTYPE_AND_ROOT.match(head) is not None


def page_title(document: Document) -> str | None:
    """The start of a page's title, found without parsing the page."""
    title = _TITLE.search(b"".join(take_bytes(_HEAD_BYTES, decode(document, errors="ignore"))))
    return " ".join(unescape(title[1].decode(errors="ignore")).split())[:80] if title else None


def _has_only_html(document: Document) -> bool:
    """Whether the tags are HTML's, up to the start of a whole page or throughout a fragment."""
    head = document.head(_HEAD_BYTES).replace(b"\0", b"").decode("latin-1").lower()
    head = _RAW_TEXT.sub(r"<\1>", _COMMENT.sub("", head))
    start = _PAGE_START.search(head)
    tags = _TAG.findall(head[: start.start()] if start else head)
    foreign = sum(tag not in _HTML_TAGS and "-" not in tag for tag in tags)
    if start:
        return not foreign
    return "<?xml" not in head and 10 * foreign < len(tags) and not _HTML_ONLY_TAGS.isdisjoint(tags)
