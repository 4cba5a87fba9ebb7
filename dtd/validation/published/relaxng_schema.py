"""A RELAX NG schema, with which libxml2 validates a whole document."""

import re
from pathlib import Path

from lxml import etree

from dtd.errors import DocumentError
from dtd.reading.parser import Element
from dtd.validation.published.child_process import IsolatedObject, parse_tree
from dtd.validation.published.declarations import Declaration, Schema, numbered_errors
from dtd.validation.published.schema_files import SchemaFiles

_COMPACT = re.compile(
    r"(?:\s|#.*+)*+(?:(?:namespace|default|datatypes|grammar|element|include|div)\b|[\w.-]++\s*+[|&]?=)"
)


def check_not_compact(address: str, text: str) -> None:
    if _COMPACT.match(text):
        cause = (
            "this is RELAX NG in the compact syntax, and only the XML syntax is read. Convert it "
            "with `trang FILE.rnc FILE.rng`, or infer it with --format rng."
        )
        raise DocumentError(address, cause)


class RelaxNgSchema(Schema):
    """It validates, but its patterns are not read into declarations."""

    def __init__(self, files: SchemaFiles) -> None:
        super().__init__(files.name)
        self.elements = {}
        self._validator = IsolatedObject(f"{__name__}:RelaxNgValidator", files)
        self._validator.load()

    def declaration_of(self, element: Element) -> Declaration | None:
        return None

    def needs_whole(self, element: Element) -> bool:
        return True

    def errors(self, root: Element) -> list[tuple[int, str]]:
        return self._validator.errors(root)

    def identifiers(self, root: Element) -> list[tuple[Element, str, str, str]]:
        return []


class RelaxNgValidator:
    """The child process's side."""

    def __init__(self, paths: list[Path]) -> None:
        try:
            self._compiled = etree.RelaxNG(file=str(paths[0]))
        except etree.RelaxNGParseError as error:
            entry = next(iter(error.error_log.filter_from_errors()), None)
            copy, cause = (entry.filename or "", entry.message) if entry else ("", str(error))
            raise DocumentError(copy, cause) from None

    def errors(self, data: bytes) -> list[tuple[int, str]]:
        root = parse_tree(data)
        return numbered_errors(list(root.iter(etree.Element)), lambda: self._errors(root))

    def _errors(self, root: Element) -> list[tuple[int, str]]:
        if self._compiled.validate(root):
            return []
        entries = list(self._compiled.error_log.filter_from_errors())
        # An entry with no line only repeats another, as in "Extra element a in interleave".
        placed = [entry for entry in entries if entry.line > 0] or entries
        return [(max(entry.line, 1), entry.message) for entry in placed] or [(1, "It is not valid")]
