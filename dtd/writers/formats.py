"""The formats in which a structure tree can be written. Each writer is imported on first use."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from dtd.inference.structure import StructureTree

_COMPACT_TYPE = "application/relax-ng-compact-syntax"


@dataclass(frozen=True)
class WriteOptions:
    file_name: str | None = None
    """The main file's name. With none, the result is a single text, as for standard output."""
    comments: bool = False
    warn: Callable[[str], object] = lambda _message: None
    title: str = ""
    samples: bool = True
    """Whether a data dictionary shows values of the documents."""


@dataclass(frozen=True)
class SchemaFormat:
    name: str
    title: str
    suffixes: tuple[str, ...]
    """The usual one first."""
    media_type: str
    needs: Literal["structure", "types", "statistics"]
    """How much must be learned from the documents."""
    writer: Callable[["StructureTree", WriteOptions], str | dict[str, str]]

    def files(self, tree: "StructureTree", options: WriteOptions) -> dict[str, str]:
        """Texts by file name, the main one first."""
        written = self.writer(tree, options)
        return {options.file_name or "": written} if isinstance(written, str) else written


def _dtd(tree: "StructureTree", options: WriteOptions) -> str:
    from dtd.writers.dtd import extract_dtd

    return extract_dtd(tree, comments=options.comments)


def _xsd(tree: "StructureTree", options: WriteOptions) -> str | dict[str, str]:
    from dtd.writers import xsd

    if options.file_name:
        return xsd.extract_xsd(tree, options.file_name, comments=options.comments)
    if not xsd.fits_one_file(tree):
        options.warn(
            "one XSD file cannot describe all these namespaces; use -o FILE to get the rest."
        )
    return xsd.standalone_xsd(tree, comments=options.comments)


def _rng(tree: "StructureTree", options: WriteOptions) -> str:
    from dtd.writers.relaxng.xml_syntax import extract_rng

    return extract_rng(tree, comments=options.comments)


def _rnc(tree: "StructureTree", options: WriteOptions) -> str:
    from dtd.writers.relaxng.compact_syntax import extract_rnc

    return extract_rnc(tree, comments=options.comments)


def _html(tree: "StructureTree", options: WriteOptions) -> str:
    from dtd.writers.dictionary.page import extract_dictionary

    return extract_dictionary(tree, title=options.title, samples=options.samples)


FORMATS = {
    each.name: each
    for each in (
        SchemaFormat("dtd", "DTD", (".dtd",), "application/xml-dtd", "structure", _dtd),
        SchemaFormat("xsd", "XSD", (".xsd",), "application/xml", "types", _xsd),
        SchemaFormat("rng", "RELAX NG", (".rng",), "application/xml", "types", _rng),
        SchemaFormat("rnc", "RELAX NG compact", (".rnc",), _COMPACT_TYPE, "types", _rnc),
        SchemaFormat("html", "Dictionary", (".html", ".htm"), "text/html", "statistics", _html),
    )
}


def choose_format(name: str | None, file: PurePath | None) -> SchemaFormat:
    """The named format, or else the one that the file's suffix stands for, or else the DTD."""
    if name:
        return FORMATS[name]
    suffix = file.suffix.lower() if file else ""
    return next((each for each in FORMATS.values() if suffix in each.suffixes), FORMATS["dtd"])
