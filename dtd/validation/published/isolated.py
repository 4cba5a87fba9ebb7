"""A schema's validator, which runs in a child process."""

import weakref
from typing import Any

from lxml import etree

from dtd.errors import DocumentError
from dtd.reading.parser import Element
from dtd.validation.published.child_process import ChildProcess, StoppedError
from dtd.validation.published.schema_files import SchemaFiles

_FILE_COST = 1024
"""Each file counts as so many bytes more, since xmlschema compares it with all the others."""

_MAX_STOPS = 3
"""After so many documents have stopped a validator, it is tried on no more."""


class SchemaStoppedError(DocumentError):
    """A schema that could be read has passed a limit while it was used."""


class IsolatedValidator:
    """Stands for an object of the class that `name` gives, as `module:Class`.

    That class is made from the paths of the copies. Its `complaint()` gives None, or a copy's
    address and what is wrong there. Its `errors(data)` gives elements' numbers, with messages.
    """

    def __init__(self, name: str, files: SchemaFiles) -> None:
        self._name = name
        self._files = files
        self._stops: list[DocumentError] = []
        self._latest: tuple[bytes, list[tuple[int, str]]] = b"", []
        self._start()

    def _start(self) -> None:
        self._child = ChildProcess.acquire()
        self.release = weakref.finalize(self, self._child.release)
        try:
            with self._files.copied() as paths:
                self._size = sum(path.stat().st_size + _FILE_COST for path in paths)
                self._child.call(self._name, paths, size=self._size)
            complaint = self._child.call("complaint")
        except StoppedError as error:
            complaint = "", f"reading it {error}"
        if complaint:
            self.release()
            raise self._files.error(*complaint)

    def call(self, method: str, *arguments: Any, size: int = 0) -> Any:
        if len(self._stops) >= _MAX_STOPS:
            raise self._stops[-1]
        if not self._child.is_usable:
            self._start()
        try:
            return self._child.call(method, *arguments, size=self._size + size)
        except StoppedError as error:
            self._stops.append(SchemaStoppedError(self._files.name, f"using this schema {error}."))
            raise self._stops[-1] from None

    def errors(self, root: Element) -> list[tuple[int, str]]:
        """As `Schema.errors`, which is asked twice about a tree with many elements."""
        data = etree.tostring(root, encoding="utf-8")
        if data != self._latest[0]:
            self._latest = data, self.call("errors", data, size=len(data))
        elements = list(root.iter(etree.Element)) if self._latest[1] else []
        return [(elements[at].sourceline or 0, message) for at, message in self._latest[1]]


def parse_tree(data: bytes) -> Element:
    """The child's copy of a tree. It recovers only from a prefix that was never declared."""
    parser = etree.XMLParser(huge_tree=True, recover=True, remove_comments=True, remove_pis=True)
    return etree.fromstring(data, parser)
