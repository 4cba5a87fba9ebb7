"""Turning xmlschema's components into declarations."""

import math
import re
from typing import Any

from xmlschema.validators import XsdAnyElement, XsdAtomicBuiltin, XsdGroup, XsdList, XsdUnion

from dtd import names
from dtd.validation.published import particles
from dtd.validation.published.declarations import (
    Attribute,
    Constraint,
    Declaration,
    Type,
    Value,
    XsdDeclarations,
)
from dtd.validation.published.particles import All, Choice, Particle, Repeat, Sequence, Wildcard

_COMPOSITORS: dict[str, type[Sequence | Choice | All]] = {
    "sequence": Sequence,
    "choice": Choice,
    "all": All,
}
_ANY_TEXT = Value("anySimpleType")
_NEW_IN_1_1 = ("anyAtomicType", "dateTimeStamp", "dayTimeDuration", "error", "yearMonthDuration")
_BARE_NAME = re.compile(r"(^|[/|]|child::)\s*([^\W\d][\w.-]*+)(?!\s*:)")
_CONSTANTS = ("true", "false", "current-date", "current-dateTime", "current-time")


class Components:
    """The global elements and types of a schema, and all that they lead to."""

    def __init__(self, maps: Any) -> None:
        self.declared = XsdDeclarations()
        self.alternatives: list[Any] = []
        self.models: dict[Any, Particle] = {}
        """The content model of each of xmlschema's content groups."""
        self.sources: dict[int, Any] = {}
        """xmlschema's particle for each child and wildcard of those models, by its `id`."""
        self._maps = maps
        self._types: dict[Any, Type] = {}
        self._declarations: dict[Any, Declaration] = {}
        self._unread: list[Any] = []
        for name, element in maps.elements.items():
            if names.namespace(name) != names.XS or maps.validator.target_namespace == names.XS:
                self.declared.elements[name] = self._declaration(element)
        for name, type_ in maps.types.items():
            if type_.maps is maps or type_.is_simple():
                self.declared.types[name] = self._type(type_)
        for name, attribute in maps.attributes.items():
            self.declared.attributes[name] = self._value(attribute.type)
        while self._unread:
            self._fill(self._unread.pop())
        self.declared.id_attributes |= {
            name for name, value in self.declared.attributes.items() if value.identifier
        }
        for element, declaration in self._declarations.items():
            if declaration.constraints:
                self.declared.key_scopes.add(element.name)
            types = [declaration.type, *(type_ for _, type_ in declaration.alternatives)]
            if any(type_.text and type_.text.identifier for type_ in types):
                self.declared.id_elements.add(element.name)

    def _declaration(self, element: Any) -> Declaration:
        element = element if element.ref is None else element.ref
        if element not in self._declarations:
            types = [self._type(alternative.type) for alternative in element.alternatives]
            self._declarations[element] = Declaration(
                self._type(element.type),
                tuple(map(_constraint, element.identities)),
                tuple(enumerate(types, len(self.alternatives))),
            )
            self.alternatives += element.alternatives
        return self._declarations[element]

    def _type(self, source: Any) -> Type:
        """A type is filled in later, since it may hold itself."""
        if source not in self._types:
            self._types[source] = Type()
            self._unread.append(source)
        return self._types[source]

    def _fill(self, source: Any) -> None:
        type_ = self._types[source]
        children = self.declared.children[type_] = {}
        content = source if source.is_simple() else source.content
        if isinstance(content, XsdGroup):
            type_.content = self._particle(content, content, children)
            type_.text = _ANY_TEXT if source.mixed else None
            wildcards: list[Any] = [
                e for e in content.iter_elements() if isinstance(e, XsdAnyElement)
            ]
            if (opened := content.open_content) and opened.mode != "none":
                wildcards.append(opened.any_element)
                others = Repeat(self._wildcard(opened.any_element, content, 2), 0, math.inf)
                joined = All if opened.mode == "interleave" else Sequence
                type_.content = joined((type_.content, others))
            self.models[content] = type_.content
            type_.skips_others = {w.process_contents for w in wildcards} == {"skip"}
            type_.asserts_content = any(_reads_content(a.token) for a in source.assertions)
        else:
            type_.text = self._value(content)
        for name, attribute in () if source.is_simple() else source.attributes.items():
            if name is None:
                type_.other_attributes.append(self._wildcard(attribute))
            elif attribute.use != "prohibited":
                value, required = self._value(attribute.type), attribute.use == "required"
                type_.attributes[name] = Attribute(value, required, attribute.inheritable)
                if value.identifier:
                    self.declared.id_attributes.add(name)

    def _particle(self, source: Any, content: Any, children: dict[str, Declaration]) -> Particle:
        particle: Particle
        if isinstance(source, XsdGroup):
            parts = tuple(self._particle(part, content, children) for part in source.content)
            particle = _COMPOSITORS[source.model](parts)
        elif isinstance(source, XsdAnyElement):
            particle = self._wildcard(source, content)
        else:
            members = sorted(source.iter_substitutes(), key=lambda member: member.name)
            options = [option for option in (source, *members) if not option.abstract]
            for option in options:
                children.setdefault(option.name, self._declaration(option))
            particle = Choice(tuple(particles.Child(option.name) for option in options))
            self.sources.update((id(child), source) for child in particle.parts)
        low, high = source.min_occurs, math.inf if source.max_occurs is None else source.max_occurs
        return particle if low == high == 1 else Repeat(particle, low, high)

    def _wildcard(self, source: Any, content: Any = None, rank: int = 1) -> Wildcard:
        """One for the children in a content group, or else for attributes."""
        but = set(source.not_qname)
        if "##definedSibling" in but:
            but.update(sibling.name for sibling in content.iter_elements() if sibling.name)
        if "##defined" in but:
            but.update(self._maps.attributes if content is None else self._maps.elements)
        if source.not_namespace or "##any" in source.namespace:
            listed, excluding = source.not_namespace, True
        elif "##other" in source.namespace:
            listed, excluding = (source.target_namespace, ""), True
        else:
            listed, excluding = source.namespace, False
        wildcard = Wildcard(frozenset(listed), excluding, frozenset(but), rank)
        self.sources[id(wildcard)] = source
        return wildcard

    def _value(self, source: Any) -> Value:
        choices: tuple[str, ...] = ()
        while source is not None and not _is_builtin(source):
            if isinstance(source, XsdList | XsdUnion):
                members = (
                    source.member_types if isinstance(source, XsdUnion) else [source.item_type]
                )
                kinds = {self._value(member).identifier for member in members}
                self.declared.ids_are_known &= "ID" not in kinds
                is_idrefs = isinstance(source, XsdList) and kinds == {"IDREF"}
                return Value("anySimpleType", choices, "IDREFS" if is_idrefs else None)
            if source.is_complex():
                source = source.content if source.has_simple_content() else None
                continue
            if facet := source.facets.get(f"{{{names.XS}}}enumeration"):
                choices = choices or tuple(element.get("value", "") for element in facet)
            source = source.base_type
        name = "anySimpleType" if source is None else source.local_name
        return Value(name, choices, name if name in ("ID", "IDREF", "IDREFS") else None)


def _is_builtin(type_: Any) -> bool:
    """Whether it is a simple type of XSD 1.0, whose values libxml2 can judge."""
    is_own = type_.is_simple() and names.namespace(type_.name or "") == names.XS
    is_list = type_.local_name in ("ENTITIES", "IDREFS", "NMTOKENS")
    is_atom = isinstance(type_, XsdAtomicBuiltin) and type_.local_name not in _NEW_IN_1_1
    return bool(is_own and (is_list or is_atom))


def _constraint(identity: Any) -> Constraint:
    prefixes = {prefix: uri for prefix, uri in identity.selector.namespaces.items() if prefix}
    paths = []
    for at, step in enumerate((identity.selector, *identity.fields)):
        path = step.path
        if step.xpath_default_namespace:  # XPath 1.0 has no default namespace.
            prefixes[f"_default{at}"] = step.xpath_default_namespace
            path = _BARE_NAME.sub(rf"\1_default{at}:\2", path)
        paths.append(path)
    kind = names.local(identity.elem.tag)
    key = getattr(identity.refer, "name", identity.refer) if kind == "keyref" else None
    return Constraint(kind, identity.name, paths[0], tuple(paths[1:]), prefixes, key)


def _reads_content(token: Any) -> bool:
    """Whether an XPath expression may read more than attributes. In doubt, it does."""
    if token.symbol in ("@", "$", *_CONSTANTS) or token.label == "literal":
        return False
    if token.symbol == ":":  # A prefix, and then a name or a call.
        return _reads_content(token[1])
    is_path = token.symbol in ("/", "//") or token.label in ("axis", "kind test")
    return is_path or not len(token) or any(map(_reads_content, token))
