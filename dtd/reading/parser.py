"""The one XML reader, which serves inference, mapping and validation."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, Protocol, TypeAlias

from lxml import etree

from dtd import limits, names
from dtd.errors import DocumentError, HtmlPageError
from dtd.reading.decoding import decode
from dtd.reading.documents import Document
from dtd.reading.garbage import CollectionSchedule
from dtd.reading.prolog import Prolog, check_epilog, split_prolog
from dtd.reading.repairs import Repair, Repairer, RepairLog, split_at_tags

Element: TypeAlias = etree._Element
Progress: TypeAlias = Callable[[int], None]
"""Told how many more bytes have been read."""

_UNDECLARED = re.compile(r"Namespace prefix (\S+)")
_EXPLANATIONS = (
    (r"Excessive depth", f"elements are nested deeper than the limit of {limits.DEPTH} levels."),
    (
        r"amplification|entity reference loop|entity nesting",
        "its entities expand past the limit of five times the document's size, or without end.",
    ),
    (
        r"Opening and ending tag mismatch: (\S+) line (\d+) and (\S+)",
        r"</\3> comes where <\1>, opened on line \2, should be closed.",
    ),
    (r"StartTag: invalid element name", "a < that starts no tag must be written as &lt;."),
    (r"Entity '(\S+)' not defined", r"&\1; is an external or undeclared entity."),
)
_MARKER = b"<?marker?>"
"""Fed after a tag to see where the parser stands. Events for tags would slow every element."""
_VALUE = re.compile(rb""">\s*+[^<]|=\s*+["'][^"']|<!\[CDATA\[[^\]]""")


class BodyFilter(Protocol):
    """Changes a document's repaired body before it is parsed. It may hold bytes back."""

    def apply(self, chunk: bytes) -> bytes: ...

    def rest(self) -> bytes: ...


_GARBAGE = CollectionSchedule(64, 4096)


class XmlReader:
    """One pass over a plain (unpacked) document.

    Iterating yields the root element each time more of the document has been parsed into it.
    An element is complete once something follows it, and all are once `done` is set. The
    caller keeps memory flat by deleting complete elements, but never an open element's last child.
    """

    def __init__(
        self,
        document: Document,
        *,
        keep_blanks: bool = True,
        progress: Progress | None = None,
        entities: bytes = b"",
        tap: Callable[[bytes, int], None] | None = None,
        body_filter: BodyFilter | None = None,
    ) -> None:
        """`entities` are the declarations of the document's DTD, where that has been read.

        `tap` is shown each piece of the body that the parser gets, and the line it starts on.
        `body_filter` is not used if the DOCTYPE declares anything, as that may add to the body.
        """
        self.document = document
        self.prolog: Prolog
        """Set once iteration has begun."""
        self.done = False
        self._latest: list[bytes] = []
        self._keep_blanks = keep_blanks
        self._progress = progress
        self._entities = entities
        self._tap = tap
        self._filter = body_filter
        self._log = RepairLog(document.name)
        self._root: Element | None = None
        self._undeclared: dict[str, int] = {}

    @property
    def repairs(self) -> list[Repair]:
        return self._log.repairs()

    @property
    def has_undeclared_prefixes(self) -> bool:
        return bool(self._undeclared)

    def may_have_declared_namespace(self) -> bool:
        """False if no element that the last step added below the root declares a namespace."""
        return any(b"xmlns" in data for data in self._latest) or bool(self.prolog.doctype.strip())

    def whole(self) -> Element:
        *_, root = self
        return root

    def __iter__(self) -> Iterator[Element]:
        decoded = decode(self.document, self._log, chunks=self._chunks())
        prolog, body = split_prolog(decoded, self._log, self._entities)
        self.prolog = prolog
        repairer = Repairer(self._log, prolog.line, prolog.entities)
        chunks = split_at_tags(body, self.document.name)
        _GARBAGE.next_document()
        parser = self._parser(prolog)
        root_closer = b"</" + prolog.root.encode()
        root_end = re.compile(rb"%s\s*>" % re.escape(root_closer))
        density = _DensityCheck(self.document.name)
        body_filter = None if prolog.doctype.strip() else self._filter
        for chunk in filter(None, chunks):
            density.add(chunk, repairer.line)
            # Feeding stops at the root's end, so that what follows can be judged on its own.
            at = 0
            first_tag = _start_tag_end(chunk) if self._root is None else 0
            self._latest = []
            tag_ends = [first_tag]
            if root_closer in chunk:  # The pattern would stop at every tag.
                tag_ends += [found.end() for found in root_end.finditer(chunk)]
            for end in [*tag_ends, len(chunk)]:
                if end > at:
                    if self._tap:
                        self._tap(chunk[at:end], repairer.line)
                    data = repairer.repair(chunk[at:end])
                    self._feed(parser, body_filter.apply(data) if body_filter else data)
                    if end <= tag_ends[-1] and not repairer.in_section:
                        self._locate(parser)
                    at = end
                if self.done and self.document.converted_from:
                    self._log.add_epilog(b"".join([chunk[at:], *chunks]))
                    break
                if self.done:
                    check_epilog(chain([chunk[at:]], chunks), prolog.root, repairer.line, self._log)
                    break
            if self._root is not None:
                yield self._root
            if self.done:
                with suppress(etree.XMLSyntaxError):  # Only errors that were already repaired.
                    parser.close()
                return
        if body_filter:
            self._feed(parser, body_filter.rest())
        try:
            root = parser.close()  # It is whole if its end tag was only hidden by a bad character.
        except etree.XMLSyntaxError:
            raise self._cut_off_error(parser, repairer.line) from None
        self.done = True
        yield root

    def _chunks(self) -> Iterator[bytes]:
        for chunk in self.document.chunks():
            if self._progress:
                self._progress(len(chunk))
            yield chunk

    def _parser(self, prolog: Prolog) -> Any:
        parser = etree.XMLPullParser(
            events=("pi",),
            encoding="utf-8",
            huge_tree=True,
            resolve_entities="internal",
            load_dtd=False,
            no_network=True,
            collect_ids=False,
            remove_blank_text=not self._keep_blanks,
        )
        self._feed(parser, b'<?xml version="1.0"?>' + prolog.doctype)
        return parser

    def _feed(self, parser: Any, data: bytes) -> list[Element]:
        """Returns the processing instructions that were parsed."""
        try:
            parser.feed(data)
        except etree.XMLSyntaxError as error:
            raise self._syntax_error(parser, error) from error
        self._note_undeclared(parser, data)
        if self._root is not None:
            self._latest.append(data)
        return [instruction for _, instruction in parser.read_events()]

    def _locate(self, parser: Any) -> None:
        """After a tag, find the root element, and whether the tag has ended it."""
        for marker in self._feed(parser, _MARKER):
            self._root = marker.getroottree().getroot()
            self.done = marker.getparent() is None
            self._root.makeelement("removed").append(marker)

    def _note_undeclared(self, parser: Any, data: bytes) -> None:
        """libxml2 carries on past an undeclared prefix, and keeps `g:price` as the whole name."""
        for entry in parser.feed_error_log:
            if found := _UNDECLARED.match(entry.message):
                self._undeclared.setdefault(found[1], entry.line)
        for prefix, line in self._undeclared.items():
            uses = len(re.findall(rb"[<\s]%s:" % re.escape(prefix.encode()), data))
            what = f"read the undeclared prefix {prefix}: as {names.assumed_namespace(prefix)}"
            self._log.note(what, line, uses)

    def _check_not_html(self) -> None:
        if self.prolog.root.lower() == "html":
            raise HtmlPageError.titled(self.document.name, self.prolog.page_title)

    def _syntax_error(self, parser: Any, error: etree.XMLSyntaxError) -> DocumentError:
        self._check_not_html()
        fatal = next(iter(parser.feed_error_log.filter_from_fatals()), None)
        message, line = (fatal.message, fatal.line) if fatal else (error.msg, error.lineno)
        cause = f"the XML is not well formed: {' '.join(message.split()).rstrip('.')}."
        for pattern, explanation in _EXPLANATIONS:
            if found := re.search(pattern, message):
                cause = found.expand(explanation)
        return DocumentError(self.document.name, cause, line)

    def _cut_off_error(self, parser: Any, line: int) -> DocumentError:
        self._check_not_html()
        inside = f"<{self.prolog.root}>"
        for entry in parser.feed_error_log.filter_from_fatals():
            if found := re.search(r"(?:in tag|Start Tag|mismatch:) (\S+)", entry.message):
                inside = f"<{found[1]}>"
                break
        cause = f"the document ends inside {inside}, so it was cut off."
        return DocumentError(self.document.name, cause, line)


def _start_tag_end(chunk: bytes) -> int:
    """Where the root's start tag ends. An empty root ends the document there."""
    found = re.match(rb"""<(?:"[^"]*"|'[^']*'|[^"'>])*+>""", chunk)
    return found.end() if found else 0


def depth_error(source: str, line: int | None) -> DocumentError:
    return DocumentError(source, _EXPLANATIONS[0][1], line)


class _DensityCheck:
    """Refuses a flood of empty elements, which takes time to read and holds no data.

    It is a leaky bucket: each element fills it, and each text or attribute value drains it.
    """

    def __init__(self, source: str) -> None:
        self._source = source
        self._excess = 0

    def add(self, chunk: bytes, line: int) -> None:
        """Count the next chunk, which starts on a line and does not end inside a tag."""
        most = self._excess + len(chunk) // len(b"<a>")
        enough = most // limits.ELEMENTS_PER_VALUE + 1
        values = len(list(islice(_VALUE.finditer(chunk), enough)))
        if values == enough:
            self._excess = 0
            return
        elements = chunk.count(b"<") - chunk.count(b"</")
        self._excess = max(self._excess + elements - limits.ELEMENTS_PER_VALUE * values, 0)
        if self._excess > limits.EMPTY_ELEMENTS:
            cause = (
                f"it has more than the limit of {limits.EMPTY_ELEMENTS:,} elements in a row with "
                "next to no text or attribute among them."
            )
            raise DocumentError(self._source, cause, line)
