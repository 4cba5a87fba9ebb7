"""Splits a document into its records as bytes, many times faster than it can be parsed.

The split is exact for well-formed XML, and it finds the records that `stream_records` does.
It refuses nothing: whatever it cannot split is passed on as it came, for the parser to judge.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby, takewhile
from typing import NamedTuple

from dtd import limits
from mapper.products.records import RecordPatterns

_MAX_HELD_BYTES = limits.MIB
"""After a record, comment or CDATA section of this size, the rest of a document is not split."""
_MAX_RECORD_NAMES = 32
_MIN_LONG_RUN = 8

_CLOSERS = {b"<!--": b"-->", b"<![CDATA[": b"]]>", b"<?": b"?>"}
_SECTION = rb"!--|!\[CDATA\[|\?"
_TAG = rb"""(?P<end>/?)(?P<name>%s)(?=[\s/>])(?P<rest>(?:[^"'<>]++|"[^"]*+"|'[^']*+')*+)>"""
_MARKUP = re.compile(rb"<(?:%s|%s|)" % (_SECTION, _TAG % rb"[^\s<>/!]++"))
_ATTRIBUTE = re.compile(rb"""([^\s=]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")


class RecordRun(NamedTuple):
    """Adjacent records of one name. Each has the white space before it."""

    pattern: int
    scope: bytes
    """The names down to the records', and the namespaces declared above them.

    Equal bytes in an equal scope are equal elements.
    """
    position: int
    """How many tags have stood outside the records so far."""
    records: list[bytes]


class _Place(NamedTuple):
    path: str
    scope: bytes


class RecordSplitter:
    """Splits one document's UTF-8 body. It must declare no entities, as those may hold tags."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = RecordPatterns(patterns)
        self._stopped = self._patterns.depend_on_content
        self._ancestors = [_Place("", b"")]
        self._matches: dict[tuple[str, bytes], tuple[str, int | None]] = {}
        self._syntax: dict[bytes, _RecordSyntax] = {}
        self._position = 0
        self._held = b""

    def split(self, chunk: bytes) -> list[bytes | RecordRun]:
        """The records that the next chunk completes, and the bytes around them, in order."""
        data, pieces = self._held + chunk, list[bytes | RecordRun]()
        passed = at = 0
        in_long_runs = True
        while not self._stopped and (tag := _MARKUP.search(data, at)):
            at = tag.start()
            if not tag["name"]:
                if not (end := _section_end(data, tag)):
                    break
                at = end
            elif (pattern := self._visit(tag)) is None:
                at = tag.end()
            else:
                start = passed + len(data[passed:at].rstrip())
                syntax, scope = self._syntax[tag["name"]], self._ancestors[-1].scope
                records = syntax.plain_run(data, start, scope) if in_long_runs else []
                in_long_runs = len(records) >= _MIN_LONG_RUN
                if not (records := records or syntax.one_record(data, start)):
                    break
                if start > passed:
                    pieces.append(data[passed:start])
                pieces.append(RecordRun(pattern, scope + tag["name"], self._position, records))
                passed = at = start + sum(map(len, records))
        else:
            at = len(data)
        self._stopped |= len(data) - len(data[:at].rstrip()) > _MAX_HELD_BYTES
        end = len(data) if self._stopped else passed + len(data[passed:at].rstrip())
        self._held = data[end:]
        return [*pieces, data[passed:end]] if end > passed else pieces

    def rest(self) -> bytes:
        """What is still held back when the document ends, as it is if that was cut off."""
        return self._held

    def _visit(self, tag: re.Match[bytes]) -> int | None:
        """Follow a tag outside the records. If it starts a record, return its pattern."""
        ancestors, name = self._ancestors, tag["name"]
        if tag["end"]:
            ancestors.pop()
        else:
            key = ancestors[-1].path, name
            if key not in self._matches:
                path = f"{key[0]}/{name.rpartition(b':')[2].decode(errors='replace')}"
                self._matches[key] = path, self._patterns.match(path)[0]
            path, pattern = self._matches[key]
            if pattern is not None:
                if name not in self._syntax:
                    self._syntax[name] = _RecordSyntax(name)
                self._stopped = len(ancestors) == 1 or len(self._syntax) > _MAX_RECORD_NAMES
                return None if self._stopped else pattern
            if not tag["rest"].endswith(b"/"):
                scope = b"%b%b%b<" % (ancestors[-1].scope, name, _inherited(tag["rest"]))
                ancestors.append(_Place(path, scope))
        self._position += 1
        self._stopped = not 1 < len(ancestors) < limits.DEPTH or len(self._matches) > limits.NAMES
        return None


def _inherited(attributes: bytes) -> bytes:
    """The attributes that apply to all within an element: `xmlns`, `xml:space` and the like."""
    found = _ATTRIBUTE.findall(attributes) if b"xml" in attributes else ()
    return b"".join([b" %b=%b" % pair for pair in found if pair[0].startswith(b"xml")]) + b" "


def _section_end(data: bytes, opening: re.Match[bytes]) -> int | None:
    """Where a comment, CDATA section or instruction ends. None if it is none, or is unfinished."""
    closer = _CLOSERS.get(opening[0])
    at = data.find(closer, opening.end()) if closer else -1
    return at + len(closer) if closer and at >= 0 else None


class _RecordSyntax:
    """Finds where the records of one name end."""

    def __init__(self, name: bytes) -> None:
        self._name = name
        escaped = re.escape(name)
        self._starts = re.compile(rb"\s*+<%s[\s/>]" % escaped).match
        self._start_tags = re.compile(rb"<%s[\s/>]" % escaped).findall
        self._markup = re.compile(rb"<(?:%s|%s)" % (_SECTION, _TAG % escaped))

    def one_record(self, data: bytes, start: int) -> list[bytes]:
        """The record at `start`, by following its tags. Empty if it is unfinished."""
        depth, at = 0, start
        while found := self._markup.search(data, at):
            at = found.end()
            if found["name"]:
                depth += -1 if found["end"] else not found["rest"].endswith(b"/")
                if not depth:
                    return [data[start:at]]
            elif end := _section_end(data, found):
                at = end
            else:
                break
        return []

    def plain_run(self, data: bytes, start: int, scope: bytes) -> list[bytes]:
        """The records from `start` on, by cutting at end tags. Empty unless that is right.

        It is if each piece has one start tag, at its front, and does not end inside a section.
        """
        if b"<%b " % self._name in b"<" + scope:  # An end tag could be an ancestor's.
            return []
        closer = b"</%b>" % self._name
        pieces = list(takewhile(self._starts, data[start:].split(closer)[:-1]))
        end = start + sum(map(len, pieces)) + len(closer) * len(pieces)
        if len(self._start_tags(data, start, end)) != len(pieces):
            return []
        for opener, section_closer in _CLOSERS.items():
            # A search for one byte is far quicker than one for several.
            if opener[1] in data and opener in data:
                for piece in pieces:
                    at = piece.rfind(opener)
                    if at >= 0 and piece.find(section_closer, at + len(opener)) < 0:
                        return []
        return [piece + closer for piece in pieces]


class RecordFilter:
    """Keeps unneeded records from an `XmlReader`'s parser. Lines keep their numbers."""

    def __init__(
        self, patterns: Sequence[str], is_needed: Callable[[RecordRun, bytes], bool]
    ) -> None:
        """`is_needed` is asked once about each record that is split off, in order."""
        self._splitter = RecordSplitter(patterns)
        self._is_needed = is_needed

    def apply(self, chunk: bytes) -> bytes:
        kept = []
        for run in self._splitter.split(chunk):
            if isinstance(run, bytes):
                kept.append(run)
                continue
            for is_needed, records in groupby(run.records, partial(self._is_needed, run)):
                text = b"".join(records)
                kept.append(text if is_needed else _as_comment(text))
        return b"".join(kept)

    def rest(self) -> bytes:
        return self._splitter.rest()


def _as_comment(records: bytes) -> bytes:
    """A comment of as many lines. The white space stays, as libxml2 takes line numbers from it."""
    start = records.index(b"<")
    return b"%b<!--%b-->" % (records[:start], b"\n" * records.count(b"\n", start))
