"""The XSD extractor: named types, local elements, and one file per namespace."""

import html
import re
from pathlib import PurePath

from lxml import etree

from dtd import names
from dtd.inference.models.nodes import Node, OrNode, RefNode, split_mark
from dtd.inference.stats import Place, Values, enumeration, is_required
from dtd.inference.structure import StructureTree, places_of
from dtd.names import EDGE, XS
from dtd.reading.parser import Element
from dtd.writers.comments import escape_comment, usage_comment
from dtd.writers.element_types import root_names
from dtd.writers.naming import choose_prefixes, unique_name
from dtd.writers.xsd_types import WILDCARD, XsdType, element_types, is_global

_OCCURS = {
    "": {},
    "?": {"minOccurs": "0"},
    "+": {"maxOccurs": "unbounded"},
    "*": {"minOccurs": "0", "maxOccurs": "unbounded"},
}


def extract_xsd(
    tree: StructureTree, file_name: str = "schema.xsd", *, comments: bool = False
) -> dict[str, str]:
    """An XSD that accepts every document the tree has learned, as text by file name.

    XSD needs a file for each namespace. The first, `file_name`, imports the others.
    """
    return _Writer(tree, file_name, comments, standalone=False).files.texts(main_only=False)


def standalone_xsd(tree: StructureTree, *, comments: bool = False) -> str:
    """An XSD in one file, which lets other namespaces' elements through undescribed."""
    files = _Writer(tree, "schema.xsd", comments, standalone=True).files
    return files.texts(main_only=True)["schema.xsd"]


def fits_one_file(tree: StructureTree) -> bool:
    """Whether `standalone_xsd` can accept every document: roots and types share a namespace."""
    places = places_of(tree)
    needed = {names.namespace(name) for parent, name in places if parent == EDGE}
    for (_, name), found in places.items():
        if names.namespace(name) in needed:
            needed |= set(map(names.namespace, found.xsi_types)) - {names.XS}
    return len(needed) <= 1


class _Writer:
    def __init__(self, tree: StructureTree, name: str, comments: bool, standalone: bool) -> None:
        self._types, self._always_global = element_types(tree, standalone=standalone)
        self._comments = comments
        self._standalone = standalone
        roots = root_names(tree)
        self._main = names.namespace(roots[0]) if roots else ""
        self.files = _SchemaFiles(tree, name, self._main)
        self._declared: set[str] = set()
        self._taken = {n for found in self._types.values() for n in found.custom_types}
        self._queue: list[XsdType] = []
        for root in roots:
            self._global((EDGE, root))
        for found in self._queue:
            self._named_type(found)

    def _global(self, place: Place) -> None:
        name = place[1]
        if name not in self._declared:
            self._declared.add(name)
            self._element(self.files.schema(names.namespace(name)), place, {})

    def _element(self, parent: Element, place: Place, occurs: dict[str, str]) -> None:
        found = self._types[place]
        self._comment(parent, usage_comment(found.stats.count, found.stats.text))
        element = add(parent, "element", name=names.local(place[1]))
        if found.stats.has_children or found.attributes or found.custom_types:
            type_name = self._type_name(found)
        else:
            type_name = _simple_type(found.stats.text)
        element.set("type", "xs:anyType" if found.open_ended else type_name)
        element.attrib.update(occurs)
        if f"{{{names.XSI}}}nil" in found.stats.attributes:
            element.set("nillable", "true")

    def _type_name(self, found: XsdType) -> str:
        """Name a type on first use, and queue its definition, so types come level by level."""
        if not found.name:
            home = f"{{{names.namespace(found.element)}}}"
            own = names.local(found.element)
            found.name = f"{home}{own}Type"
            if found.name in self._taken:
                parent = names.local(found.parents[0]) or "root"
                found.name = unique_name(f"{home}{parent}.{own}Type", self._taken)
            self._taken.add(found.name)
            self._queue.append(found)
        return self.files.qualified(found.name)

    def _named_type(self, found: XsdType) -> None:
        stats = found.stats
        schema = self.files.schema(names.namespace(found.name))
        holder = definition = add(schema, "complexType", name=names.local(found.name))
        has_text = bool(stats.with_text or stats.padded)
        if stats.has_children:
            if stats.with_text:
                definition.set("mixed", "true")
            self._content(definition, found)
        elif has_text:
            content = add(definition, "simpleContent")
            holder = add(content, "extension", base=_simple_type(stats.text))
        self._attributes(holder, found)
        for custom in found.custom_types:
            if self._standalone and names.namespace(custom) != self._main:
                continue
            derived = add(self.files.schema(names.namespace(custom)), "complexType")
            derived.attrib.update({**definition.attrib, "name": names.local(custom)})
            kind = "simpleContent" if holder is not definition else "complexContent"
            add(add(derived, kind), "extension", base=self.files.qualified(found.name))

    def _content(self, definition: Element, found: XsdType) -> None:
        if found.stats.with_text:
            choice = add(definition, "choice", **_OCCURS["*"])
            for child in found.children:
                self._particle(choice, RefNode(child), found)
        elif found.free_order:
            group = add(definition, "all")
            filled = found.stats.count - found.stats.nilled
            for child in found.children:
                mark = "" if found.chains.holders[child] == filled else "?"
                self._child(group, child, found, mark)
        elif isinstance(split_mark(found.content)[0], RefNode):
            self._particle(add(definition, "sequence"), found.content, found)
        else:
            self._particle(definition, found.content, found)

    def _particle(self, parent: Element, node: Node, owner: XsdType) -> None:
        core, mark = split_mark(node)
        if isinstance(core, RefNode):
            self._child(parent, core.name, owner, mark)
            return
        group = add(parent, "choice" if isinstance(core, OrNode) else "sequence", **_OCCURS[mark])
        for part in core.parts:
            self._particle(group, part, owner)

    def _child(self, parent: Element, name: str, owner: XsdType, mark: str) -> None:
        occurs = _OCCURS[mark]
        place = owner.element, name
        if names.local(name) == WILDCARD:
            self._comment(parent, "write the schema to a file to have these described", always=True)
            namespace = names.namespace(name) or "##local"
            add(parent, "any", namespace=namespace, processContents="skip", **occurs)
        elif is_global(place, self._always_global):
            self._global(place)
            add(parent, "element", ref=self.files.qualified(name), **occurs)
        else:
            self._element(parent, place, occurs)

    def _attributes(self, holder: Element, found: XsdType) -> None:
        undescribed = set()
        for name, values in found.attributes.items():
            namespace = names.namespace(name)
            if namespace == names.XML or (self._standalone and namespace not in ("", self._main)):
                undescribed.add(namespace)
                continue
            self._comment(holder, usage_comment(values.count, values, found.stats.count))
            attribute = self._attribute(holder, name, values, found)
            if is_required(values, found.stats):
                attribute.set("use", "required")
        if undescribed:
            allowed = " ".join(sorted(undescribed))
            add(holder, "anyAttribute", namespace=allowed, processContents="skip")

    def _attribute(self, holder: Element, name: str, values: Values, owner: XsdType) -> Element:
        namespace = names.namespace(name)
        if namespace and namespace != names.namespace(owner.element):
            if f"@{name}" not in self._declared:
                self._declared.add(f"@{name}")
                schema = self.files.schema(namespace)
                add(schema, "attribute", name=names.local(name), type="xs:string")
            return add(holder, "attribute", ref=self.files.qualified(name))
        attribute = add(holder, "attribute", name=names.local(name))
        if namespace:
            attribute.set("form", "qualified")
        keywords = enumeration(values)
        if keywords and values.simple_type == "string":
            restriction = add(add(attribute, "simpleType"), "restriction", base="xs:token")
            for keyword in keywords:
                add(restriction, "enumeration", value=keyword)
        else:
            attribute.set("type", _simple_type(values))
        return attribute

    def _comment(self, parent: Element, text: str, *, always: bool = False) -> None:
        if self._comments or always:
            parent.append(etree.Comment(f" {escape_comment(text)} "))


def _simple_type(values: Values) -> str:
    return "xs:string" if values.empty else f"xs:{values.simple_type}"


class _SchemaFiles:
    """The `xs:schema` elements being written. The main one gets `file_name`."""

    def __init__(self, tree: StructureTree, file_name: str, main: str) -> None:
        self._path = PurePath(file_name)
        self._main = main
        self._prefixes = choose_prefixes(tree)
        self._namespaces = {prefix: uri for uri, prefix in self._prefixes.items()}
        self._schemas: dict[str, Element] = {}
        self.schema(main)

    def schema(self, namespace: str) -> Element:
        if namespace not in self._schemas:
            schema = self._schemas[namespace] = etree.Element(f"{{{XS}}}schema", nsmap={"xs": XS})
            if namespace:
                schema.set("targetNamespace", namespace)
                schema.set("elementFormDefault", "qualified")
        return self._schemas[namespace]

    def qualified(self, name: str) -> str:
        prefix = self._prefixes[names.namespace(name)]
        return f"{prefix}:{names.local(name)}" if prefix else names.local(name)

    def texts(self, *, main_only: bool) -> dict[str, str]:
        """Finish the files, and return them by name with the main one first."""
        described = [self._main] if main_only else list(self._schemas)
        return {self._file_name(uri): self._text(uri, described) for uri in described}

    def _text(self, namespace: str, described: list[str]) -> str:
        schema = self._schemas[namespace]
        references = (node.get(key) for node in schema.iter() for key in ("type", "ref", "base"))
        used = sorted({self._namespaces[names.prefix_of(name)] for name in references if name})
        imports = described if namespace == self._main else [u for u in used if u != XS]
        for other in reversed([uri for uri in imports if uri != namespace]):
            location = re.sub(r"[ %#?]", lambda m: f"%{ord(m[0]):02X}", self._file_name(other))
            imported = {"namespace": other} if other else {}
            schema.insert(0, add(schema, "import", **imported, schemaLocation=location))
        etree.indent(schema)
        # Written by hand, because documents use namespace names that lxml rejects as no URIs.
        bindings = "".join(
            f' xmlns:{self._prefixes[uri]}="{html.escape(uri)}"'
            for uri in used
            if uri not in ("", XS, names.XML)
        )
        text = etree.tostring(schema, encoding="unicode").replace(f'{XS}"', f'{XS}"{bindings}', 1)
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'

    def _file_name(self, namespace: str) -> str:
        if namespace == self._main:
            return self._path.name
        return f"{self._path.stem}-{self._prefixes[namespace] or 'no.namespace'}.xsd"


def add(parent: Element, tag: str, /, **attributes: str) -> Element:
    return etree.SubElement(parent, f"{{{XS}}}{tag}", attributes)
