"""Reading an XSD and validating with xmlschema. This runs in the child process."""

import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import xmlschema
from lxml import etree
from xmlschema.namespaces import NamespaceMapper
from xmlschema.validators import ValidationContext

from dtd import limits, names
from dtd.errors import DocumentError
from dtd.validation.published.child_process import parse_tree
from dtd.validation.published.declarations import XsdDeclarations
from dtd.validation.published.schema_files import VERSIONING, XS
from dtd.validation.published.xsd_components import Components
from dtd.validation.published.xsd_corrections import ErrorList, correct_xmlschema
from dtd.validation.published.xsd_messages import complaint_about, findings_in

_LITERAL = re.compile(r"""'[^']*'|"[^"]*\"""")
_READS_DOCUMENTS = re.compile(r"(?<![\w.-])(doc|collection)\s*\(")

xmlschema.limits.MAX_MODEL_DEPTH = limits.DEPTH


class _Loader(xmlschema.LocationSchemaLoader):
    """Follows every import, but for those of the namespaces that are built in."""

    def is_missing(self, namespace: str, *place: Any, **named: Any) -> bool:
        is_built_in = namespace in (names.XML, names.XS, names.XSI)
        return not is_built_in and super().is_missing(namespace, *place, **named)


class XsdReader:
    """Reads a schema that libxml2 has accepted, and does not judge it again."""

    def __init__(self, paths: list[Path], strict: bool = False) -> None:
        for path in paths[:1] if strict else paths:
            # xmlschema would read a file that says it is for version 1.0 as an empty one.
            if (root := parse_tree(path.read_bytes())).attrib.pop(f"{{{VERSIONING}}}maxVersion", 0):
                path.write_bytes(etree.tostring(root, encoding="utf-8"))
        try:
            self._maps: Any = xmlschema.XMLSchema11(
                paths[0].as_uri(),
                validation="strict" if strict else "skip",
                base_url=paths[0].parent.as_uri(),
                allow="sandbox",
                use_fallback=False,
                loader_class=_Loader,
                build=False,
            ).maps
            if not strict:
                vars(self._maps)["check"] = lambda _: None  # It takes the square of a model's size.
            self._maps.build()
        except xmlschema.XMLSchemaValidatorError as error:
            raise complaint_about(error) from None
        self._components = Components(self._maps)

    def declarations(self) -> XsdDeclarations:
        return self._components.declared


class XsdValidator(XsdReader):
    """Validates with XSD 1.1. Keys, and references to keys and IDs, are left to the caller."""

    def __init__(self, paths: list[Path]) -> None:
        for path in paths:
            for part in parse_tree(path.read_bytes()).iterfind(f".//{XS}*[@test]"):
                if call := _READS_DOCUMENTS.search(_LITERAL.sub("", part.get("test", ""))):
                    cause = f"{call[1]}() reads other documents, which is not allowed"
                    raise DocumentError(path.as_uri(), cause)
        super().__init__(paths, strict=True)
        correct_xmlschema(self._components)

    def passes(self, test: int, tag: str, attributes: dict[str, str]) -> bool:
        """Whether an element's attributes select a type alternative."""
        alternative = self._components.alternatives[test]
        return alternative.token is None or alternative.test(ElementTree.Element(tag, attributes))

    def errors(self, data: bytes) -> list[tuple[int, str]]:
        root: Any = parse_tree(data)
        if root.tag not in self._components.declared.elements:
            cause = "No matching global declaration available for the validation root."
            return [(0, f"Element '{root.tag!s}': {cause}")]
        resource, errors = xmlschema.XMLResource(root, allow="none"), ErrorList()
        # Any `max_depth` turns off the check of keyrefs, which sees only a key's last scope.
        context = ValidationContext(resource, NamespaceMapper(source=resource), errors)
        context.max_depth = limits.DEPTH + 1
        self._maps.elements[root.tag].raw_decode(root, "lax", context)
        numbers = {element: at for at, element in enumerate(root.iter())} if errors else {}
        return [(numbers.get(element, 0), message) for element, message in findings_in(errors)]
