"""A published DTD."""

import io
import math
import re
from collections import defaultdict
from collections.abc import Iterator

from lxml import etree

from dtd import limits, names
from dtd.reading.parser import Element
from dtd.validation.published import particles
from dtd.validation.published.declarations import (
    Attribute,
    Declaration,
    Finding,
    Schema,
    Type,
    Value,
)
from dtd.validation.published.dtd_text import DtdText
from dtd.validation.published.particles import Particle, Repeat
from dtd.validation.published.parts import LITERAL, Parts, SchemaRef, schema_error

_ATTRIBUTE = re.compile(
    rf"""\s*+(?P<name>\S++)\s++(?:(?:NOTATION\s*+)?\((?P<choices>[^)]*+)\)|(?P<type>[A-Z]++))\s*+
    (?:(?P<required>\#REQUIRED)|\#IMPLIED|(?P<fixed>\#FIXED)?\s*+(?P<default>{LITERAL}))""",
    re.VERBOSE,
)
_MARKS = {"?": (0, 1), "*": (0, math.inf), "+": (1, math.inf)}
_AMBIGUOUS = re.compile(r"Content model of (\S+) is not determinist")
_CONTENT = " content does not follow the DTD"
_ANY_TEXT = Value("anySimpleType")
_ID_TYPES = ("ID", "IDREF", "IDREFS")
_CHECKED_ELSEWHERE = (etree.ErrorTypes.DTD_ID_REDEFINED, etree.ErrorTypes.DTD_UNKNOWN_ID)


class DtdSchema(Schema):
    """A DTD, compiled by libxml2 for validation and parsed into declarations."""

    def __init__(self, ref: SchemaRef, parts: Parts) -> None:
        super().__init__(ref.addresses[0] if ref.addresses else "the internal subset")
        text = DtdText(ref, parts)
        flat = "\n".join(f"<!{kind} {body}>" for kind, body in text.declarations)
        try:
            self._compiled = etree.DTD(io.BytesIO(flat.encode()))
        except etree.DTDParseError as error:
            raise self._parse_error(error, flat) from error
        self.entities = "".join(text.entities.values()).encode()
        self.elements = {}
        self._models: dict[str, str] = {}
        self._id_attributes: dict[str, dict[str, str]] = defaultdict(dict)
        self._ambiguous: set[str] = set()
        for body in (body for kind, body in text.declarations if kind == "ELEMENT"):
            self._declare(*body.split(None, 1))
        for body in (body for kind, body in text.declarations if kind == "ATTLIST"):
            self._declare_attributes(*f"{body} .".split(None, 1))
        if not self.elements:
            raise next(
                iter(parts.missing.values()), schema_error(self.name, "it declares no element")
            )

    def _parse_error(self, error: etree.DTDParseError, flat: str) -> Exception:
        first = next(iter(error.error_log.filter_from_errors()), None)
        if first is None:
            return schema_error(self.name, str(error))
        near = "".join(flat.split("\n")[first.line - 1 : first.line])[:80]
        return schema_error(self.name, f'{first.message}, at "{near.strip()}"')

    def _declare(self, name: str, model: str) -> None:
        if name in self.elements:
            return
        tokens = re.findall(r"[^\s(),|?*+]+|\S", model)
        if tokens == ["EMPTY"]:
            type_ = Type()
        elif tokens == ["ANY"]:
            type_ = Type(particles.ANY_CHILDREN, text=_ANY_TEXT)
        else:
            text = _ANY_TEXT if "#PCDATA" in tokens else None
            type_ = Type(self._particle(tokens[::-1], 0), text=text)
        self.elements[name] = Declaration(type_)
        self._models[name] = "".join(tokens).replace(",", ", ").replace("|", " | ")

    def _particle(self, tokens: list[str], depth: int) -> Particle:
        """Parse a model that libxml2 has accepted. The next token is the last."""
        if depth > limits.SCHEMA_NESTING:
            raise schema_error(self.name, f"a content model is nested over {depth - 1} deep")
        token = tokens.pop()
        particle: Particle = particles.NO_CHILDREN if token == "#PCDATA" else particles.Child(token)
        if token == "(":
            separator, inner = ",", [self._particle(tokens, depth + 1)]
            while (token := tokens.pop()) != ")":
                separator = token
                inner.append(self._particle(tokens, depth + 1))
            particle = (particles.Sequence if separator == "," else particles.Choice)(tuple(inner))
        if tokens and tokens[-1] in _MARKS:
            return Repeat(particle, *_MARKS[tokens.pop()])
        return particle

    def _declare_attributes(self, element: str, definitions: str) -> None:
        declared = self.elements[element].type.attributes if element in self.elements else {}
        at = 0
        while found := _ATTRIBUTE.match(definitions, at):
            at = found.end()
            if found["name"] in declared:
                continue
            choices = re.findall(r"[^\s|]+", found["choices"] or "")
            choices = [found["default"][1:-1]] if found["fixed"] else choices
            value = Value("token" if choices else "anySimpleType", tuple(choices))
            declared[found["name"]] = Attribute(value, bool(found["required"]))
            if found["type"] in _ID_TYPES:
                self._id_attributes[element][found["name"]] = found["type"]

    def normalise(self, name: str) -> str:
        return names.written(name)

    def name_of(self, element: Element) -> str:
        local = names.written(str(element.tag))
        return f"{element.prefix}:{local}" if element.prefix else local

    def declaration_of(self, element: Element) -> Declaration | None:
        name = self.name_of(element)
        return self.elements.get(name) or self.elements.get(names.local(name))

    def errors(self, root: Element) -> list[tuple[int, str]]:
        self._compiled.validate(root)
        found = []
        for entry in self._compiled.error_log.filter_from_errors():
            if ambiguous := _AMBIGUOUS.match(entry.message):
                self._ambiguous.add(ambiguous[1])
            elif entry.type not in _CHECKED_ELSEWHERE:
                found.append((entry.line, entry.message))
        return found + list(self._unchecked_content(root))

    def _unchecked_content(self, root: Element) -> Iterator[tuple[int, str]]:
        """libxml2 cannot use a model that is not deterministic, so those are matched here."""
        for element in root.iter(etree.Element) if self._ambiguous else ():
            name = self.name_of(element)
            if name in self._ambiguous and self._mismatch(element) is not None:
                yield element.sourceline or 0, f"Element {name}{_CONTENT}"

    def explain(self, finding: Finding, lines: dict[Element, int]) -> str:
        element, name = finding.element, self.name_of(finding.element)
        mismatch = self._mismatch(element) if _CONTENT in finding.message else None
        if mismatch is None:
            return finding.message
        if not isinstance(mismatch, str):
            mismatch = f"{self.name_of(mismatch)} on line {lines[mismatch]} is not expected there"
        model = self._models.get(name) or self._models[names.local(name)]
        model = model if len(model) < 300 else f"{model[:300]}…"
        return f"Element {name}{_CONTENT}: {mismatch}; expecting {model}"

    def _mismatch(self, element: Element) -> Element | str | None:
        """The first child that is out of place, or else what is wrong with the content."""
        declaration = self.declaration_of(element)
        if declaration is None:
            return None
        state = particles.start(declaration.type.content)
        for child in element.iterchildren(etree.Element):
            if not (state := particles.step(state, self.name_of(child))):
                return child
        texts = [element.text, *(child.tail for child in element)]
        if any(text.strip(" \t\r\n") for text in texts if text):
            return "it holds text"
        return None if particles.may_end(state) else "it ends too early"

    def identifiers(self, root: Element) -> list[tuple[Element, str, str, str]]:
        found = []
        tags = {"{*}" + names.local(name) for name in self._id_attributes}
        for element in root.iter(*tags) if tags else ():
            for name, kind in self._id_attributes.get(self.name_of(element), {}).items():
                key = name
                if prefix := names.prefix_of(name):
                    uri = names.XML if prefix == "xml" else element.nsmap.get(prefix)
                    key = f"{{{uri}}}{names.local(name)}"
                if (value := element.get(key)) is not None:
                    found.append((element, name, kind, value))
        return found
