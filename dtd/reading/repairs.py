"""Repairs to characters and references that have only one meaning, and the log of repairs."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dtd import limits
from dtd.errors import DocumentError

_CONTROLS = bytes(byte for byte in range(32) if byte not in b"\t\n\r")
_FORBIDDEN = re.compile(b"[" + re.escape(_CONTROLS) + b"]|\xef\xbf[\xbe\xbf]")
_NON_CHARACTER = re.compile(b"\xef\xbf[\xbe\xbf]")
_BREAKS = b"\x0b\x0c"
"""Word processors paste these for line and page breaks, so they separate words."""
_BREAKS_TO_SPACES = bytes.maketrans(_BREAKS, b"  ")
_DROPPED = _CONTROLS.translate(None, _BREAKS)
_ORDINARY = bytes(byte for byte in range(256) if byte not in _CONTROLS + b"\n")

_CDATA = b"<![CDATA["
_COMMENT_OR_INSTRUCTION = re.compile(rb"<(?:!--|\?)")
_CLOSERS = {b"<!--": b"-->", _CDATA: b"]]>", b"<?": b"?>"}
_SUSPECT = re.compile(
    rb"""& (?! (?: amp | lt | gt | quot | apos | \#1[03] | \#3[2-9] | \#[4-9]\d
               | \#[1-9]\d{2,3} | \#[1-4]\d{4} | \#x[2-9a-cA-C][0-9a-fA-F]{1,3} ) ; )
    (?: (?P<numbers> \# (?: \d{1,20} | [xX][0-9a-fA-F]{1,20} ) ;
                     (?: &\# (?: \d{1,20} | [xX][0-9a-fA-F]{1,20} ) ; )* )
      | (?P<name> [A-Za-z_\x80-\xff] [\w.\x80-\xff-]*+ ) ; )?""",
    re.VERBOSE,
)
_NUMBER = re.compile(rb"#([xX]?)(\w+);")
_MAX_LOST_ROWS = 200
_LOST_ROW_LENGTH = 400


@dataclass(frozen=True)
class Repair:
    """One kind of repair in one document: how often it was made, and the first line."""

    source: str
    what: str
    line: int
    count: int
    lost_rows: tuple[str, ...] = ()
    """The starts of the first rows that were set aside by it."""

    def __str__(self) -> str:
        times = f" ({self.count:,} times; this is the first)" if self.count > 1 else " (once)"
        return f"{self.source}:{self.line}: {self.what}{times}"


class RepairLog:
    """Counts one document's repairs by kind."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._kinds: dict[str, list[int]] = {}
        self._lost_rows: dict[str, list[str]] = {}

    def __contains__(self, what: str) -> bool:
        return what in self._kinds

    def note(self, what: str, line: int, count: int = 1) -> None:
        """Count a repair. Only the first line of each kind is kept."""
        self._kinds.setdefault(what, [line, 0])[1] += count

    def note_lost_row(self, what: str, line: int, text: str) -> None:
        """Count a row that is set aside, and keep enough of it to tell which record it was."""
        self.note(what, line)
        rows = self._lost_rows.setdefault(what, [])
        if len(rows) < _MAX_LOST_ROWS:
            rows.append(text[:_LOST_ROW_LENGTH])

    def as_epilog(self) -> bytes:
        """The log as a processing instruction, with which a converter's XML ends."""
        kinds = json.dumps([self._kinds, self._lost_rows]).replace(">", r"\u003e")
        return f"<?repairs {kinds}?>".encode() if self._kinds else b""

    def add_epilog(self, epilog: bytes) -> None:
        if found := re.search(rb"<\?repairs (.*)\?>", epilog):
            kinds, lost_rows = json.loads(found[1])
            self._kinds |= kinds
            self._lost_rows |= lost_rows

    def repairs(self) -> list[Repair]:
        found = [
            Repair(self.source, what, line, n, tuple(self._lost_rows.get(what, ())))
            for what, (line, n) in self._kinds.items()
        ]
        return sorted(found, key=lambda repair: (repair.line, repair.what))


def split_at_tags(chunks: Iterable[bytes], source: str) -> Iterator[bytes]:
    """Re-chunk a stream just before each last `<`, so that no tag or reference is split."""
    held: list[bytes] = []
    size = 0
    for chunk in chunks:
        cut = chunk.rfind(b"<")
        if cut < 0:
            held.append(chunk)
            size += len(chunk)
            _check_length(source, size)
            continue
        yield b"".join([*held, memoryview(chunk)[:cut]])
        held, size = [chunk[cut:]], 0
    yield b"".join(held)


def _check_length(source: str, size: int) -> None:
    if size > limits.VALUE_BYTES:
        limit = limits.format_size(limits.VALUE_BYTES)
        raise DocumentError(source, f"one value is longer than the limit of {limit}.")


class Repairer:
    """Repairs the body of one document. Line numbers are kept, and CDATA stays literal."""

    def __init__(self, log: RepairLog, line: int, entities: dict[str, bool]) -> None:
        """`entities` maps each declared entity to whether the document itself holds its text."""
        self.line = line
        self._log = log
        self._entities = entities
        self._closer: bytes | None = None
        self._section_bytes = 0
        self._chunk = b""

    @property
    def in_section(self) -> bool:
        """Whether the last chunk ended inside CDATA, a comment or a processing instruction."""
        return self._closer is not None

    def repair(self, chunk: bytes) -> bytes:
        """Repair the next chunk, which must not end inside a tag, a reference or a marker."""
        unusual = chunk.translate(None, _ORDINARY)
        lines = unusual.count(b"\n")
        if lines < len(unusual) or (b"\xef" in chunk and _NON_CHARACTER.search(chunk)):
            chunk = self._without_controls(chunk, len(unusual) - lines)
        self._chunk = chunk
        pieces: list[bytes] = []
        copied = 0
        for found in self._suspects(chunk):
            pieces += chunk[copied : found.start()], self._reference(found)
            copied = found.end()
        if self._closer:
            self._section_bytes += len(chunk)
            _check_length(self._log.source, self._section_bytes)
        self.line += lines
        return b"".join([*pieces, chunk[copied:]])

    def _without_controls(self, chunk: bytes, controls: int) -> bytes:
        first = next(_FORBIDDEN.finditer(chunk)).start()
        line = self.line + chunk.count(b"\n", 0, first)
        chunk, others = _NON_CHARACTER.subn(b"", chunk)
        self._log.note("removed a control character that XML forbids", line, controls + others)
        return chunk.translate(_BREAKS_TO_SPACES, _DROPPED)

    def _suspects(self, chunk: bytes) -> Iterator[re.Match[bytes]]:
        """The references that may need a repair, but none of those in a section."""
        # A search for one byte is far quicker than any other that finds nothing.
        has_sections = self._closer or b"!" in chunk or b"?" in chunk
        first = chunk.find(b"&")
        suspects = _SUSPECT.finditer(chunk, first) if first >= 0 else ()
        if not has_sections:
            yield from suspects
            return
        at = 0
        for found in suspects:
            start = found.start()
            if start >= at and (at := self._skip_sections(chunk, at, start)) == start:
                yield found
        self._skip_sections(chunk, at, len(chunk))

    def _skip_sections(self, chunk: bytes, at: int, stop: int) -> int:
        """Move on to `stop`, or to the end of the section that holds it. Returns that place."""
        while True:
            if self._closer:
                if (end := chunk.find(self._closer, at)) < 0:
                    return len(chunk)
                at, self._closer, self._section_bytes = end + len(self._closer), None, 0
            other = _COMMENT_OR_INSTRUCTION.search(chunk, at, stop)
            # In a run of CDATA sections, only the last can still be open.
            if (last := chunk.rfind(_CDATA, at, other.start() if other else stop)) >= 0:
                at, self._closer = last + len(_CDATA), _CLOSERS[_CDATA]
            elif other:
                at, self._closer = other.end(), _CLOSERS[other[0]]
            else:
                return max(at, stop)

    def _reference(self, found: re.Match[bytes]) -> bytes:
        if found["numbers"]:
            return self._characters(found["numbers"], found.start())
        if found["name"]:
            return self._entity(found["name"], found.start())
        self._note("read a bare & as the character &", found.start())
        return b"&amp;"

    def _characters(self, references: bytes, at: int) -> bytes:
        """A run of numeric references, in which two may be a surrogate pair."""
        if b"#X" in references:
            self._note("read &#X as &#x", at)
        codes: list[int] = []
        for hexadecimal, digits in _NUMBER.findall(references):
            code = int(digits, 16 if hexadecimal else 10)
            if codes and 0xD800 <= codes[-1] < 0xDC00 <= code <= 0xDFFF:
                self._note("joined references to a surrogate pair into one character", at)
                code = 0x10000 + ((codes.pop() - 0xD800) << 10) + code - 0xDC00
            codes.append(code)
        return b"".join(self._character(code, at) for code in codes)

    def _character(self, code: int, at: int) -> bytes:
        if (code < 32 and code in _CONTROLS) or code in (0xFFFE, 0xFFFF):
            self._note("removed a reference to a control character that XML forbids", at)
            return b" " if code < 32 and code in _BREAKS else b""
        if 0xD800 <= code <= 0xDFFF or code > 0x10FFFF:
            self._note("replaced a reference to a character that does not exist", at)
            code = 0xFFFD
        return b"&#%d;" % code

    def _entity(self, raw: bytes, at: int) -> bytes:
        from html.entities import html5

        name = raw.decode()
        if self._entities.get(name):
            return b"&%s;" % raw
        if name in self._entities:
            cause = f"&{name}; is an external entity, and those are never loaded."
            raise DocumentError(self._log.source, cause, self._line_at(at))
        if text := html5.get(f"{name};"):
            self._note("read an undeclared HTML entity as its character", at)
            return b"".join(b"&#%d;" % ord(char) for char in text)
        self._note("kept an undeclared entity as plain text", at)
        return b"&amp;%s;" % raw

    def _note(self, what: str, at: int) -> None:
        self._log.note(what, 0 if what in self._log else self._line_at(at))

    def _line_at(self, at: int) -> int:
        return self.line + self._chunk.count(b"\n", 0, at)
