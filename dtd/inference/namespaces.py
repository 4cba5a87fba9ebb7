"""Recovers the prefixes and namespace declarations that lxml's tags leave out."""

import re
from collections.abc import Iterable, Iterator, Sized
from itertools import islice

from lxml import etree

from dtd import limits, names
from dtd.errors import DocumentError
from dtd.reading.parser import Element, XmlReader

_RESOLVED = " "
"""Marks a name that is already resolved. No tag starts with a space."""

_QUALIFIED = re.compile(r"[^:]+(?::(?![0-9.-])[^:]+)?")


class NameResolver:
    """Gives one document's names as `{namespace}prefix:local`.

    In most documents the root declares every namespace, each under one prefix, and a tag alone
    gives the name. Otherwise `per_element` is set, and each element must go through `resolve`.
    """

    def __init__(self, reader: XmlReader) -> None:
        self._reader = reader
        self._bindings: dict[str | None, str] = {}
        self._prefixes: dict[str, str | None] = {}
        self._names: dict[str, str] = {}
        self._root: Element | None = None
        self._per_element = self._unchecked = False

    def update(self, root: Element) -> None:
        """Call it after each step of the reader."""
        if self._root is None:
            self._root, self._bindings = root, root.nsmap
            self._prefixes = {uri: prefix for prefix, uri in self._bindings.items()}
            self._per_element = len(self._bindings) > len(self._prefixes)
        self._unchecked = True

    @property
    def per_element(self) -> bool:
        if self._root is not None and self._unchecked:
            self._unchecked = False
            if self._per_element or self._reader.may_have_declared_namespace():
                declarations = etree.iterwalk(self._root, events=("start-ns",))
                self._per_element = any(islice(declarations, len(self._prefixes), None))
        return self._per_element

    def resolve(self, element: Element) -> tuple[str, list[str], list[str]]:
        """An element's name, attribute names and values, with declarations as attributes."""
        keys = element.keys()
        self.check_attributes(keys)
        values = element.values()
        for index, key in enumerate(keys):
            if key[0] == "{":
                as_written = str(element.xpath(f"name(@*[{index + 1}])"))
                keys[index] = _RESOLVED + names.full_name(key, names.prefix_of(as_written))
                if key == f"{{{names.XSI}}}type":
                    values[index] = expand_type(values[index], element.nsmap)
        for prefix, uri in _declarations(element):
            keys.append(_RESOLVED + (f"xmlns:{prefix}" if prefix else "xmlns"))
            values.append(uri)
        return _RESOLVED + names.full_name(str(element.tag), element.prefix), keys, values

    def check_attributes(self, keys: Sized) -> None:
        """Refuse an element with so many attributes that lxml takes quadratic time over them."""
        if len(keys) > limits.ATTRIBUTES:
            cause = f"an element has more than the limit of {limits.ATTRIBUTES:,} attributes."
            raise DocumentError(self._reader.document.name, cause)

    def elements_among(self, tags: Iterable[object]) -> list[str]:
        """The names of a walk's elements, without its comments and text."""
        known = self._names
        return [known.get(tag) or self.name(tag) for tag in tags if isinstance(tag, str)]

    def name(self, tag: str) -> str:
        name = self._names.get(tag)
        if name is None and ":" not in tag and "{" not in tag:
            name = self._names[tag] = tag.removeprefix(_RESOLVED)
        elif name is None:
            uri = names.namespace(tag)
            prefix = "xml" if uri == names.XML else self._prefixes.get(uri)
            name = self._names[tag] = (
                tag[1:] if tag[:1] == _RESOLVED else names.full_name(tag, prefix)
            )
            if tag and not _QUALIFIED.fullmatch(written := names.written(name)):
                cause = f"{written[:80]} is not a legal name: a colon must join two names."
                raise DocumentError(self._reader.document.name, cause)
        return name

    def type_name(self, value: str) -> str:
        return expand_type(value, self._bindings)


def _declarations(element: Element) -> Iterator[tuple[str, str]]:
    """The prefixes and namespaces that an element itself declares."""
    for _, subject in etree.iterwalk(element, events=("start-ns", "start")):
        if not isinstance(subject, tuple):
            return
        yield subject


def expand_type(value: str, bindings: dict[str | None, str]) -> str:
    """The value of an `xsi:type` as `{namespace}local`."""
    if value.startswith("{"):
        return value
    prefix, _, local = value.strip().rpartition(":")
    uri = bindings.get(prefix or None, names.assumed_namespace(prefix) if prefix else "")
    return f"{{{uri}}}{local}"
