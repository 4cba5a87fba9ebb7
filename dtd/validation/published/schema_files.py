"""The files of an XSD or a RELAX NG schema, copied to a private folder for the libraries to read.

Each link in a copy leads to another copy, and no copy has a DOCTYPE. So libxml2 and xmlschema never
see an address that a schema gave.
"""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from html import escape
from importlib.util import find_spec
from pathlib import Path

from lxml import etree

from dtd import names
from dtd.errors import DocumentError
from dtd.reading.documents import Document
from dtd.reading.parser import Element, XmlReader
from dtd.validation.published.parts import Parts, schema_error

XS = f"{{{names.XS}}}"
RNG = "{http://relaxng.org/ns/structure/1.0}"
VERSIONING = "http://www.w3.org/2007/XMLSchema-versioning"

_FILE_COST = 1024
"""Each file counts as so many bytes more, since xmlschema compares it with all the others."""

_XSD_LINKS = tuple(XS + kind for kind in ("include", "import", "redefine", "override"))
_QNAMES = ("base", "itemType", "memberTypes", "ref", "refer", "substitutionGroup", "type")
_COPY = re.compile(r"""[^\s'"]*/part-(\d+)\.xml""")


def parse_schema(address: str, text: str) -> Element:
    try:
        root = XmlReader(Document.from_bytes(address, text.encode(), "utf-8")).whole()
    except DocumentError as error:
        place = f"on line {error.line}, " if error.line else ""
        raise schema_error(address, place + error.cause) from error
    if root.tag != f"{XS}schema" and not str(root.tag).startswith(RNG):
        raise schema_error(address, f"its root is <{names.local(str(root.tag))}>, not <xs:schema>")
    return root


class SchemaFiles:
    """Every file that some addresses lead to. The first leads to all the others."""

    def __init__(self, addresses: tuple[str, ...], parts: Parts) -> None:
        self._parts = parts
        self._numbers: dict[str, int] = {}
        self._files: list[tuple[str, Element]] = []
        self._links: list[tuple[Element, str, int]] = []
        """Each link's element and attribute, and the number of the file that it leads to."""
        if len(addresses) > 1:
            self._join(addresses)
        else:
            self._number(addresses[0])
        self.name = addresses[0]
        self.is_xsd = self._files[0][1].tag == f"{XS}schema"
        for address, root in self._files:
            if (root.tag == f"{XS}schema") != self.is_xsd:
                raise schema_error(address, "an XSD and a RELAX NG schema cannot be combined")
            (self._follow_xsd if self.is_xsd else self._follow_relaxng)(address, root)
        self.size = parts.size + _FILE_COST * len(self._files)

    def holds(self, xpath: str) -> bool:
        """Whether an XPath expression finds anything in any of the files."""
        return any(root.xpath(xpath, namespaces={"vc": VERSIONING}) for _, root in self._files)

    def _number(self, address: str) -> int:
        if address not in self._numbers:
            text = _xml_namespace() if address == names.XML else self._parts.text(address)
            self._numbers[address] = len(self._files)
            self._files.append((address, parse_schema(address, text)))
        return self._numbers[address]

    def _join(self, addresses: tuple[str, ...]) -> None:
        """Make one schema of those that a document names for its several namespaces."""
        joined = etree.Element(f"{XS}schema")
        self._files.append((addresses[0], joined))
        for number in map(self._number, addresses):
            if namespace := self._files[number][1].get("targetNamespace"):
                link = etree.SubElement(joined, f"{XS}import", namespace=namespace)
            else:
                link = etree.SubElement(joined, f"{XS}include")
            self._links.append((link, "schemaLocation", number))

    def _follow_xsd(self, base: str, root: Element) -> None:
        for link in root.iterchildren(*_XSD_LINKS):
            location = link.attrib.pop("schemaLocation", "").strip()
            address = self._parts.locate(base, location)
            if link.get("namespace") == names.XML:
                self._links.append((link, "schemaLocation", self._number(names.XML)))
            elif location and (link.tag != f"{XS}import" or self._parts.find(address)):
                self._links.append((link, "schemaLocation", self._number(address)))

    def _follow_relaxng(self, base: str, root: Element) -> None:
        for link in root.iter(f"{RNG}include", f"{RNG}externalRef"):
            address = base
            for outer in link.xpath("ancestor-or-self::*/@xml:base"):
                # A folder gets a file's name, since a path loses its last slash.
                address = self._parts.locate(address, re.sub(r"/$", "/_", outer))
            address = self._parts.locate(address, link.get("href", ""))
            etree.strip_attributes(link, "{*}href")  # libxml2 takes one in any namespace.
            self._links.append((link, "href", self._number(address)))

    @contextmanager
    def copied(self) -> Iterator[list[Path]]:
        with tempfile.TemporaryDirectory(prefix="gatherer-schema-") as folder:
            paths = [Path(folder, f"part-{number}.xml") for number in range(len(self._files))]
            for link, attribute, number in self._links:
                link.set(attribute, paths[number].as_uri())
            for path, (_, root) in zip(paths, self._files, strict=True):
                path.write_bytes(_with_plain_prefixes(root))
            yield paths

    def error(self, copy: str, message: str) -> DocumentError:
        """The error for a library's complaint. A part that is missing is the likelier cause."""
        message = _COPY.sub(lambda found: self._files[int(found[1])][0], message)
        found = _COPY.search(copy)
        address = self._files[int(found[1]) if found else 0][0]
        kind = "DTD or XSD" if self.is_xsd else "RELAX NG schema"
        error = schema_error(address, message.replace(XS, "xs:"), kind)
        return next(iter(self._parts.missing.values()), error)


def _xml_namespace() -> str:
    """The schema of `xml:lang` and its like, which comes with xmlschema."""
    package = find_spec("xmlschema")
    assert package and package.origin
    return (Path(package.origin).parent / "schemas/XML/xml.xsd").read_text(encoding="utf-8")


def _with_plain_prefixes(root: Element) -> bytes:
    """xmlschema knows one meaning for each prefix in a file, so any other gets a new prefix."""
    own, added = root.nsmap, dict[str, str]()
    root = deepcopy(root)
    for element in root.iter(f"{XS}*"):
        if (prefixes := element.nsmap) == own:
            continue
        for attribute in filter(element.get, _QNAMES):
            words = element.attrib[attribute].split()
            for at, word in enumerate(words):
                prefix = names.prefix_of(word) or None
                if (uri := prefixes.get(prefix)) and uri != own.get(prefix):
                    words[at] = f"{added.setdefault(uri, f'_{len(added)}')}:{names.local(word)}"
            element.set(attribute, " ".join(words))
    declared = "".join(f' xmlns:{prefix}="{escape(uri)}"' for uri, prefix in added.items())
    text = etree.tostring(root, encoding="unicode")
    return re.sub(r"<[^\s/>]+", lambda tag: tag[0] + declared, text, count=1).encode()
