"""Reads what stands before and after the root element: declarations, DOCTYPE and stray text."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from dtd import limits
from dtd.errors import DocumentError, HtmlPageError
from dtd.reading.documents import skip_bytes, take_bytes
from dtd.reading.repairs import RepairLog

_FIRST_READ_BYTES = 128 * 1024
_MAX_ROOT_NAME = 1000
_NAME = rb"[A-Za-z_:\x80-\xff][\w:.\x80-\xff-]*+"
_QUOTED = rb""""[^"]*"|'[^']*'"""
_MISC = re.compile(rb"(?:\s|<!--.*?-->|<\?(?!xml\s).*?\?>)*+", re.DOTALL | re.IGNORECASE)
_DECLARATION = re.compile(rb"<\?xml\s[^<>]*>", re.IGNORECASE)
_DOCTYPE = re.compile(
    rb"""<!DOCTYPE\s++(?P<name>[^\s>\[]++)(?:%s|[^"'>\[])*+
    (?:\[(?P<subset>(?:<!--.*?-->|<\?.*?\?>|%s|(?!<!--|<\?)[^"'\]])*+)\]\s*)?>"""
    % (_QUOTED, _QUOTED),
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_SUBSET_PART = re.compile(
    rb"""<!--.*?(?:-->|\Z) | <\?.*?(?:\?>|\Z)
    | <!(?P<kind>[A-Z]++) \s++ (?P<name>[^\s<>]++) \s*+ (?P<rest>(?:%s|[^"'<>])*+)>"""
    % _QUOTED,
    re.DOTALL | re.VERBOSE,
)
_TAG = re.compile(rb"<(/?)(%s)[^<>]*?(/?)>" % _NAME)
_START = re.compile(rb"<(%s)" % _NAME)
_SERVER_MESSAGE = re.compile(rb"warning|notice|deprecated|error|strict standards", re.IGNORECASE)
_RAW_TEXT = re.compile(
    rb"<(script|style)\b.*?(?:</\1\s*+>|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL | re.IGNORECASE
)
_VOID_TAGS = frozenset(b"br hr img input link meta".split())
_PAGE_TAGS = _VOID_TAGS | frozenset(
    b"a b body center code div em font footer form h1 h2 h3 h4 head html i iframe li noscript "
    b"p pre script small span strong style table tbody td th title tr u ul".split()
)
_OTHER_FORMATS = (
    (rb'\s*[\[{]\s*[\[{"\]}\d]', "JSON"),
    (rb"%PDF-", "a PDF file"),
    (rb"(?s).{257}ustar", "a tar archive, which must be unpacked first"),
)


@dataclass(frozen=True)
class Prolog:
    """The start of a document, made safe for the parser."""

    root: str
    doctype: bytes
    """Internal entities and attribute lists only, padded so that the root keeps its line."""
    entities: dict[str, bool]
    """Each declared entity, and whether the document itself holds its text."""
    line: int
    page_title: str | None = None
    written_doctype: bytes = b""
    """The DOCTYPE as the document has it, which no parser may be given."""


def split_prolog(
    chunks: Iterator[bytes], log: RepairLog, declared: bytes = b""
) -> tuple[Prolog, Iterator[bytes]]:
    """Read up to the root element. Return the prolog, and the stream from the root on.

    `declared` holds the entity declarations of the DTD, for a document that has a DOCTYPE.
    """
    first = take_bytes(_FIRST_READ_BYTES, chunks)
    if not _reaches_root(b"".join(first)):
        first += take_bytes(limits.EDGE_BYTES, chunks)
    head = b"".join(first)
    at = _after_declaration(head, log)
    doctype = None

    def note(what: str) -> None:
        log.note(what, 0 if what in log else _line(head, at))

    while True:
        at = _skip_misc(head, at)
        if found := _DOCTYPE.match(head, at):
            doctype, at = found, found.end()
        elif found := _DECLARATION.match(head, at):
            note("ignored a repeated XML declaration")
            at = found.end()
        elif (end := _skip_stray_text(head, at)) > at:
            note("ignored text before the root element")
            at = end
        else:
            break
    start = _START.match(head, at)
    if _is_html(head, at, start, doctype):
        raise HtmlPageError.titled(log.source, _title(head))
    if start is None or len(start[1]) > _MAX_ROOT_NAME:
        raise _no_root_error(head, at, log.source)
    kept, entities = _safe_subset((doctype["subset"] or b"") + declared if doctype else b"")
    line = _line(head, at)
    padded = kept + b"\n" * (line - 1)
    title = _title(head) if start[1].lower() == b"html" else None
    written = doctype[0] if doctype else b""
    prolog = Prolog(start[1].decode(errors="replace"), padded, entities, line, title, written)
    return prolog, chain(skip_bytes(at, first), chunks)


def check_epilog(chunks: Iterator[bytes], root: str, line: int, log: RepairLog) -> None:
    """Skip stray text after the root, but refuse anything that may be more data."""
    tail = b"".join(take_bytes(limits.EDGE_BYTES + 1, chunks))
    at = _skip_misc(tail, 0)
    if at == len(tail) <= limits.EDGE_BYTES:
        return
    line += tail.count(b"\n", 0, at)
    tags = [(tag[1], tag[2]) for tag in _TAG.finditer(_RAW_TEXT.sub(b"", tail))]
    opened = {name.lower() for closing, name in tags if not closing}
    if root.lower().encode() in opened or (opened - _PAGE_TAGS and b"html" not in opened):
        cause = (
            f"more elements follow the end of <{root}>, as when two documents are joined. "
            "Reading only the first would lose data; split the file."
        )
        raise DocumentError(log.source, cause, line)
    if len(tail) > limits.EDGE_BYTES:
        limit = limits.format_size(limits.EDGE_BYTES)
        raise DocumentError(log.source, f"more than the limit of {limit} follows <{root}>.", line)
    log.note("ignored text after the root element", line)


def _reaches_root(head: bytes) -> bool:
    """Whether enough has been read. Only a long DOCTYPE or comment needs more than one chunk."""
    declaration = _DECLARATION.match(head)
    at = _skip_misc(head, declaration.end() if declaration else 0)
    if doctype := _DOCTYPE.match(head, at):
        at = _skip_misc(head, doctype.end())
    return _TAG.match(head, at) is not None


def _after_declaration(head: bytes, log: RepairLog) -> int:
    """Where the document proper starts: after its declaration, and any stray text before that."""
    found = _DECLARATION.search(head)
    if found is None:
        return 0
    before = head[: found.start()]
    visible = _RAW_TEXT.sub(b"", before)
    names = {name.lower() for name in _START.findall(visible)}
    quoted = b"<![CDATA[" in visible or before.rfind(b"<!--") > before.rfind(b"-->")
    root = _START.search(head, found.end())
    joined = root is not None and root[1].lower() in names
    if quoted or joined or b"html" in names or not names <= _PAGE_TAGS:
        return 0
    if before:
        what = "text" if before.strip() else "white space"
        log.note(f"ignored {what} before the XML declaration", 1)
    return found.end()


def _skip_stray_text(head: bytes, at: int) -> int:
    """Skip stray text, or a server's message in HTML, if a root element comes after it."""
    depth = 0
    tagged = False
    for tag in _TAG.finditer(head, at):
        closing, name, empty = tag[1], tag[2].lower(), tag[3]
        if name not in _PAGE_TAGS:
            stray = head[at : tag.start()]
            # Text that ends in a tag's remains, or a closing tag, means that the start is missing.
            whole = not closing and not depth and (tagged or not re.search(rb"[<>]", stray))
            marked_up = head[at : at + 1] in b"{["
            is_stray = whole and not marked_up and (not tagged or _SERVER_MESSAGE.search(stray))
            return tag.start() if is_stray else at
        tagged = True
        if name not in _VOID_TAGS and not empty:
            depth += -1 if closing else 1
    return at


def _is_html(
    head: bytes, at: int, start: re.Match[bytes] | None, doctype: re.Match[bytes] | None
) -> bool:
    """Whether this is HTML. XHTML counts as XML for as long as it is well formed."""
    name = start[1].lower() if start else b""
    if name == b"html":
        return b"http://www.w3.org/1999/xhtml" not in head[at : head.find(b">", at)]
    if doctype and doctype["name"].lower() == b"html":
        return True
    names = {found.lower() for found in _START.findall(head, at, at + 4096)}
    fragment = name in (b"", b"br", b"h1", b"script", b"center", b"meta") or b"body" in names
    return bool(names) and fragment and names <= _PAGE_TAGS and not _DECLARATION.match(head)


def _no_root_error(head: bytes, at: int, source: str) -> DocumentError:
    if not head.strip(b" \t\r\n\0"):
        return DocumentError(source, "the document is empty.")
    if len(head) > limits.EDGE_BYTES and head.lstrip().startswith(b"<"):
        limit = limits.format_size(limits.EDGE_BYTES)
        return DocumentError(source, f"no root element starts within the limit of {limit}.")
    if at == len(head):
        cause = "the document ends before its root element, so it is empty or was cut off."
        return DocumentError(source, cause, _line(head, at))
    if head.startswith((b"<!", b"<?"), at) or head[at:] == b"<":
        cause = "the document ends inside a declaration or comment, so it was cut off."
        return DocumentError(source, cause, _line(head, at))
    for pattern, kind in _OTHER_FORMATS:
        if re.match(pattern, head):
            return DocumentError(source, f"this is not XML: it looks like {kind}.")
    start = "".join(filter(str.isprintable, head[at : at + 60].decode(errors="ignore")))
    return DocumentError(source, f'this is not XML: it starts with "{start}".', _line(head, at))


def _safe_subset(subset: bytes) -> tuple[bytes, dict[str, bool]]:
    """A one-line DOCTYPE that names nothing outside the document, and the declared entities."""
    kept = []
    entities: dict[str, bool] = {}
    for part in _SUBSET_PART.finditer(subset):
        if part["kind"] == b"ENTITY" and part["name"] != b"%":
            internal = part["rest"].startswith((b'"', b"'"))
            entities.setdefault(part["name"].decode(errors="replace"), internal)
            kept += [part[0]] if internal else []
        elif part["kind"] == b"ATTLIST" and b"xmlns" in part["rest"]:
            kept.append(part[0])
    one_line = re.sub(rb"\r\n?|\n", b" ", b"".join(kept))
    return b"<!DOCTYPE document [%s]>" % one_line if kept else b"", entities


def _title(head: bytes) -> str | None:
    found = re.search(rb"<title[^<>]*>([^<]{1,200})", head, re.IGNORECASE)
    text = html.unescape(found[1].decode(errors="ignore")) if found else ""
    return "".join(filter(str.isprintable, " ".join(text.split()))) or None


def _skip_misc(data: bytes, at: int) -> int:
    found = _MISC.match(data, at)
    return found.end() if found else at


def _line(head: bytes, at: int) -> int:
    return head.count(b"\n", 0, at) + 1
