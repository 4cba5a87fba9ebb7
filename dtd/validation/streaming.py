"""Validating a document a window at a time.

The schema validates the tree as far as it has been parsed. Its findings on the newly finished
elements are kept. Those elements then shrink to a skeleton, and parsing goes on.
"""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import accumulate, repeat

from lxml import etree

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.documents import Document
from dtd.reading.parser import Element, Progress, XmlReader
from dtd.validation.identities import Identifiers, Keys, key_errors
from dtd.validation.published import particles
from dtd.validation.published.declarations import Finding, Schema, numbered_errors
from dtd.validation.published.particles import State

WINDOW_BYTES = 128 * 1024

_NOT_EXPECTED = "This element is not expected."

_MAX_COUNTED = 500
"""Up to this `maxOccurs`, stubs keep the count. Above it they would cost too much."""

_MAX_CACHED = 10_000
_SECTION = re.compile(
    rb"<!--.*?(?:-->|(?P<comment>\Z))"
    rb"|<!\[CDATA\[.*?(?:\]\]>|(?P<data>\Z))"
    rb"|<\?.*?(?:\?>|(?P<instruction>\Z))",
    re.DOTALL,
)
_OPENERS = {"comment": b"<!-- ", "data": b"<![CDATA[ ", "instruction": b"<? "}
_UP_TO_START_TAG = re.compile(
    rb"""(?:[^<]++|</)*+(?:<(?:[^"'>]++|"[^"]*+"|'[^']*+')*+>|.*)""", re.S
)


class _Skeleton:
    """Empties an open element's finished children, and drops those that make no difference.

    When a child brings the content model back to a state that it was in before, all the children
    since then can go. The stubs that stay lead a validator to the same state as the whole did.
    """

    def __init__(self, schema: Schema, element: Element) -> None:
        self.stubs: list[Element] = []
        self._schema = schema
        self._element = element
        declaration = schema.declaration_of(element)
        self._state = particles.start(declaration.type.content) if declaration else frozenset()
        self._counted = self._state
        self._unexpected: frozenset[str] = frozenset()
        """The names since the model failed. A DTD's mixed content objects to each of them."""
        self._has_text = False
        self._visited: dict[Hashable, int] = {}
        self._steps: dict[tuple[State, str], tuple[State, State]] = {}

    def surplus(self, children: list[Element]) -> Iterator[Finding]:
        """Find a child past a `maxOccurs` that is too large for the stubs to show.

        The children are the next finished ones, which are yet to be absorbed.
        """
        state = self._state
        for child in children:
            if self._counted and isinstance(child.tag, str):
                name = self._schema.name_of(child)
                state = self._step(state, name)[0]
                self._counted = self._step(self._counted, name)[1]
                if state and not self._counted:
                    yield Finding(child, f"Element '{name}': {_NOT_EXPECTED}")

    def absorb(self, children: list[Element]) -> None:
        """Reduce the next finished children to stubs."""
        stubs = self.stubs
        first_new = len(stubs)
        dropped = []
        for child in children:
            if isinstance(child.tag, str):
                name = self._schema.name_of(child)
                self._state = self._step(self._state, name)[0]
                if not self._state and name not in self._unexpected:
                    self._unexpected |= {name}
            self._has_text = self._has_text or bool((child.tail or "").strip(" \t\r\n"))
            stubs.append(child)
            length = self._visited.setdefault(
                (self._state, self._unexpected, self._has_text), len(stubs)
            )
            dropped += stubs[length:]
            del stubs[length:]
            first_new = min(first_new, length)
            while len(self._visited) > length:
                self._visited.popitem()
        for child in dropped:
            child.clear()
            self._element.remove(child)
        for stub in stubs[first_new:]:
            stub.clear(keep_tail=True)

    def _step(self, state: State, name: str) -> tuple[State, State]:
        """The next state, with large counts left out and with them kept."""
        if (known := self._steps.get((state, name))) is None:
            if len(self._steps) > _MAX_CACHED:
                self._steps.clear()
            known = particles.step(state, name, _MAX_COUNTED), particles.step(state, name)
            self._steps[state, name] = known
        return known


@dataclass
class _LongElement:
    """An element that spans windows."""

    skeleton: _Skeleton
    keys: Keys | None


class WindowValidator:
    """One pass over a plain document, which yields each violation's line and message.

    They come nearly in order. Raises DocumentError if the document cannot be read.
    """

    def __init__(
        self, schema: Schema, document: Document, progress: Progress | None, size: float
    ) -> None:
        self._schema = schema
        self._size = size
        self._starts = _StartLines()
        self._reader = XmlReader(
            document, progress=progress, entities=schema.entities, tap=self._starts.scan
        )
        self._identifiers = Identifiers()
        self._long: dict[Element, _LongElement] = {}
        self._open: list[Element] = []
        """The root, its last child, and so on: the elements that may not be finished."""
        self._lines: dict[Element, int] = {}

    def __iter__(self) -> Iterator[tuple[int, str]]:
        held = 0
        for root in self._reader:
            self._check_size(held + self._starts.unread_bytes)
            # While nothing can be dropped the windows double, which keeps the work linear.
            if self._reader.done or self._starts.unread_bytes >= self._size + held:
                held += self._starts.unread_bytes
                before = self._open
                self._open = [] if self._reader.done else list(_last_descendants(root))
                self._record_lines(root)
                yield from sorted(self._check(root, before), key=lambda found: found[0])
                if not self._reader.done:
                    count = len(self._lines)
                    self._shrink(root)
                    held = held if len(self._lines) * 2 > count > 1000 else 0
        yield from self._identifiers.unknown()
        for repair in () if self._reader.document.converted_from else self._reader.repairs:
            yield repair.line, f"needs repair: {repair.what}"

    def _check_size(self, held: int) -> None:
        if held > limits.WHOLE_ELEMENT_BYTES:
            for element in filter(self._schema.needs_whole, self._open):
                limit = limits.format_size(limits.WHOLE_ELEMENT_BYTES)
                cause = (
                    f"this schema needs all of <{self._schema.name_of(element)}> in memory, "
                    f"and it is larger than the limit of {limit}."
                )
                raise DocumentError(self._reader.document.name, cause, self._lines[element])

    def _record_lines(self, root: Element) -> None:
        new = list(root.iter(etree.Element))[len(self._lines) :]
        lines = self._starts.take()
        if len(lines) != len(new):  # An entity brought elements of its own.
            lines = [element.sourceline or 0 for element in new]
        self._lines.update(zip(new, lines, strict=True))

    def _check(self, root: Element, open_before: list[Element]) -> Iterator[tuple[int, str]]:
        lines = self._lines
        self._find_long(open_before or [root])
        if self._open and not self._long:
            return
        waiting = {*self._open, *(s for long in self._long.values() for s in long.skeleton.stubs)}
        if unfinished := [element for element in self._open if element not in self._long]:
            waiting.update(unfinished[0].iter())

        def is_new(element: Element) -> bool:
            return element not in waiting

        findings = [finding for finding in self._findings(root) if is_new(finding.element)]
        for element, long in self._long.items():
            for surplus in long.skeleton.surplus(self._finished(element)):
                if not any(e is surplus.element and _NOT_EXPECTED in m for e, m in findings):
                    findings.append(surplus)
            if keys := long.keys:
                findings = [finding for finding in findings if not keys.replaces(finding)]
                findings += keys.check(is_new, lines)
                yield from keys.unmatched() if is_new(element) else ()
        duplicates = set()
        for element, name, kind, value in self._schema.identifiers(root):
            if is_new(element) and kind != "ID":
                holder = f"attribute {name}" if name else f"element {element.tag!s}"
                for target in value.split():
                    self._identifiers.refer(target, lines[element], f"{kind} {holder}")
            elif is_new(element) and self._identifiers.is_repeated(value.strip()):
                findings.append(Finding(element, f"ID {value.strip()} already defined"))
                duplicates.add((element, f"Element '{element.tag!s}', attribute '{name}'"))
        for finding in dict.fromkeys(findings):
            # libxml2 calls an XSD's repeated ID a bad value, if both are in one window.
            if (finding.element, finding.message.partition(": '")[0]) not in duplicates:
                yield lines[finding.element], " ".join(self._schema.explain(finding, lines).split())

    def _findings(self, root: Element) -> list[Finding]:
        elements, schema = list(self._lines), self._schema
        errors = numbered_errors(elements, lambda: schema.errors(root) + key_errors(schema, root))
        return [Finding(elements[at], message) for at, message in errors]

    def _find_long(self, open_before: list[Element]) -> None:
        """An element that is open at the end of two windows is validated in parts from then on."""
        outer: list[Keys] = []
        for element, earlier in zip(self._open, open_before, strict=False):
            if element is not earlier:
                return
            if element not in self._long:
                if self._schema.needs_whole(element):
                    return
                declaration = self._schema.declaration_of(element)
                constraints = declaration.constraints if declaration else ()
                keys = Keys(self._schema, element, constraints) if constraints else None
                if (keys and not keys.is_closed) or any(k.selects(element) for k in outer):
                    return
                self._long[element] = _LongElement(_Skeleton(self._schema, element), keys)
            outer += filter(None, [self._long[element].keys])

    def _finished(self, element: Element) -> list[Element]:
        end = -1 if element in self._open else None
        return element[len(self._long[element].skeleton.stubs) : end]

    def _shrink(self, root: Element) -> None:
        self._long = {e: long for e, long in self._long.items() if e in self._open}
        finished = {element: self._finished(element) for element in self._long}
        lines = self._lines
        for element, children in finished.items():
            self._long[element].skeleton.absorb(children)
        self._lines = {element: lines[element] for element in root.iter(etree.Element)}


def _last_descendants(element: Element) -> Iterator[Element]:
    while isinstance(element.tag, str):
        yield element
        if (last := next(element.iterchildren(reversed=True), None)) is None:
            return
        element = last


class _StartLines:
    """Finds the line on which each start tag ends, as libxml2 counts lines.

    libxml2 itself keeps only 16 bits of a line number, and guesses past line 65,535.
    """

    def __init__(self) -> None:
        self.unread_bytes = 0
        """How much has been seen since the lines were last taken."""
        self._lines: list[int] = []
        self._opener = b""

    def scan(self, piece: bytes, line: int) -> None:
        """Scan the next piece of a document, which starts on `line` and splits no tag."""
        self.unread_bytes += len(piece)
        piece, self._opener = self._opener + piece, b""
        if b"<!" in piece or b"<?" in piece:
            piece = _SECTION.sub(self._blanked, piece)
        # The last two matches are the text after the last tag, and the empty end.
        stretches = _UP_TO_START_TAG.findall(piece + b" ")[:-2]
        lines = accumulate(map(bytes.count, stretches, repeat(b"\n")), initial=line)
        next(lines)
        self._lines += lines

    def _blanked(self, section: re.Match[bytes]) -> bytes:
        self._opener = _OPENERS.get(section.lastgroup or "", b"")
        return b"\n" * section[0].count(b"\n")

    def take(self) -> list[int]:
        lines, self._lines, self.unread_bytes = self._lines, [], 0
        return lines
