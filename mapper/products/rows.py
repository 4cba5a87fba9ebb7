"""Flattens a record to rows of values by path: one row, or one for each variant.

Nearly every rule's path is then one dictionary lookup. Any other XPath is left to lxml.
`_rows.c` has the compiled forms of `_flatten` and `_first_values`.
"""

import copy
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from lxml import etree

from dtd.compiled import load_compiled
from dtd.reading.parser import Element
from dtd.xml_names import from_xml_name
from mapper.products.records import local_name
from mapper.values.text import PLACEHOLDERS

RowValues = dict[str, list[str]]
FieldRule = tuple[str, str | None, Callable[[Any], Sequence[str]], Callable[[str], object]]
"""A field, its path in a row, a reader for when it has no such path, and a converter of texts."""

_STEP = re.compile(
    r"""(?P<name>@?[^\0-@\[-^`{-\x7f][^\0-,/:-@\[-^`{-\x7f]*)"""
    r"""(?:\[(?P<selector>@?[\w.-]+)=(?P<code>'[^']*'|"[^"]*")\])?(?:/|$)"""
)

OWN_TEXT = "text()"
"""The path of the record's own text: `<fruit price="2">Pear</fruit>`."""

_GOOGLE_NAMESPACE = "{http://base.google.com/"
_BLOCK_MARKUP = frozenset("br div em font h1 h2 h3 h4 h5 ol p span strong table ul".split())
_INLINE_MARKUP = frozenset("a b i img sub sup u".split())


@dataclass(slots=True)
class RecordRow:
    """The values of one product."""

    values: RowValues
    variant: tuple[Element, ...] = ()
    """The elements from the record down to this row's variant, if it is one."""


def parse_steps(path: str) -> list[re.Match[str]] | None:
    """Split a path of names and `[code='value']` predicates. Returns None for any other XPath."""
    steps, at = [], 0
    while step := _STEP.match(path, at):
        steps.append(step)
        at = step.end()
    return steps if steps and at == len(path) else None


def is_flat(path: str, lists: dict[str, str]) -> bool:
    """Whether a row stores values under exactly this path."""
    plain = ""
    for step in parse_steps(path) or ():
        plain += step["name"]
        if step["selector"] != lists.get(plain):
            return False
        plain += "/"
    return bool(plain)


def is_selector_path(path: str) -> bool:
    """Whether a path leads to the name of a list entry, and not to its value."""
    steps = parse_steps(path) or []
    return len(steps) > 1 and steps[-2]["selector"] == steps[-1]["name"]


def without_predicates(path: str) -> str:
    """The path without its `[...]` predicates, which is the same for all entries of a list."""
    while (shorter := re.sub(r"\[[^][]*\]", "", path)) != path:
        path = shorter
    return path


def xpath_one_of(path: str, texts: Iterable[str]) -> str:
    literals = (f'"{text}"' if "'" in text else f"'{text}'" for text in sorted(texts))
    usable = (literal for literal in literals if literal.count(literal[0]) == 2)
    return " or ".join(f"normalize-space({path}) = {literal}" for literal in usable)


def path_label(path: str) -> str:
    """The name for a value that is kept as an attribute or an option."""
    steps = parse_steps(path)
    if not steps:
        return from_xml_name(path.removesuffix("()"))
    for index, step in reversed(list(enumerate(steps))):
        if step["code"]:
            rest = [s["name"].lstrip("@") for s in steps[index + 1 :]]
            rest = [name for name in rest if not re.search("(?i)val|wert|знач|text", name)]
            return " ".join([step["code"][1:-1], *map(from_xml_name, rest)])
    return " ".join(from_xml_name(step["name"].lstrip("@")) for step in steps[-2:])


def rename_children(record: Element, renames: dict[str, str]) -> None:
    for child in record.iterchildren("*"):
        if name := renames.get(local_name(child.tag)):
            child.tag = name


def record_rows(record: Element, variants: str | None, lists: dict[str, str]) -> list[RecordRow]:
    if variants:
        return list(_variant_rows(record, "", variants.split("/"), lists, ()))
    values: RowValues = {}
    _add_contents(record, "", "", lists, values)
    if (text := record.text) and not text.isspace():
        values[OWN_TEXT] = [text.strip()]
    return [RecordRow(values, ())]


def _variant_rows(
    element: Element, path: str, steps: list[str], lists: dict[str, str], chain: tuple[Element, ...]
) -> Iterator[RecordRow]:
    values: RowValues = {}
    _add_contents(element, path, path, lists, values, steps[0] if steps else None)
    if not steps:
        yield RecordRow(values, chain)
        return
    inner = [
        RecordRow(values | row.values, row.variant)
        for child in element.iterchildren("*")
        if local_name(child.tag) == steps[0]
        for row in _variant_rows(child, f"{path}{steps[0]}/", steps[1:], lists, (*chain, child))
    ]
    yield from [row for row in inner if row.variant] or inner[:1] or [RecordRow(values)]


def _flatten(
    element: Element,
    path: str,
    plain: str,
    lists: dict[str, str],
    values: RowValues,
    skip: str | None = None,
) -> None:
    """Add an element's contents to `values`. `plain` is `path` without its predicates."""
    for key, value in element.items():
        if value := value.strip():
            values.setdefault(f"{path}@{local_name(key)}", []).append(value)
    for child in element[:]:  # A slice is quicker to get than an iterator.
        tag = child.tag
        if not isinstance(tag, str) or (name := local_name(tag)) == skip:
            continue
        child_path = path + name
        if lists and (selector := lists.get(plain + name)):
            child_path += _predicate(child, selector)
        if not len(child):
            text = child.text
            if child.keys():
                _flatten(child, f"{child_path}/", plain, lists, values)
        elif not (text := _as_markup(child)):
            text = "".join([child.text or "", *[node.tail or "" for node in child[:]]])
            _flatten(child, f"{child_path}/", f"{plain}{name}/", lists, values)
        if text and (text := text.strip()):
            if child_path not in values:
                values[child_path] = [text]
            elif tag.startswith(_GOOGLE_NAMESPACE) and _is_first_of_its_tag(child):
                values[child_path].insert(0, text)  # `g:id` outranks Atom's own `id`.
            else:
                values[child_path].append(text)


def _is_first_of_its_tag(element: Element) -> bool:
    node = element.getprevious()
    while node is not None and node.tag != element.tag:
        node = node.getprevious()
    return node is None


def _predicate(element: Element, selector: str) -> str:
    if selector[0] == "@":
        found = (v for key, v in element.items() if local_name(key) == selector[1:])
    else:
        found = (c.text or "" for c in element.iterchildren("*") if local_name(c.tag) == selector)
    code = " ".join(next(found, "").split())
    quote = '"' if "'" in code else "'"
    return f"[{selector}={quote}{code.replace(quote, '')}{quote}]" if code else ""


def _as_markup(element: Element) -> str | None:
    """The element's content as HTML, if that is what its children are."""
    child_tags: list[Any] = [child.tag for child in element[:]]
    if not any(map(_is_markup_tag, child_tags)):
        return None
    children = [child for child in element.iterchildren("*") if child.get("name") is None]
    tags = {local_name(child.tag).lower() for child in children}
    has_text = (element.text or "").strip() or any((c.tail or "").strip() for c in children)
    block = tags & _BLOCK_MARKUP and tags <= _BLOCK_MARKUP | _INLINE_MARKUP
    if not block and not (has_text and tags & (_BLOCK_MARKUP | _INLINE_MARKUP)):
        return None
    bare = without_namespaces(element)
    bare.tag = "div"
    bare.attrib.clear()
    return etree.tostring(bare, encoding=str, method="html")


@lru_cache(maxsize=4096)
def _is_markup_tag(tag: object) -> bool:
    return isinstance(tag, str) and local_name(tag).lower() in _BLOCK_MARKUP | _INLINE_MARKUP


def _first_values(
    rules: tuple[FieldRule, ...], values: RowValues, scope: object, unusable: list[tuple[str, str]]
) -> dict[str, Any]:
    """Each field's first usable value. Readers get `scope`. Other texts are added to `unusable`."""
    found: dict[str, Any] = {}
    for name, path, reader, convert in rules:
        if name in found or (path and path not in values):
            continue
        for text in values[path] if path else reader(scope):
            if text in PLACEHOLDERS:
                continue
            if (value := convert(text)) or value is False:
                found[name] = value
                break
            unusable.append((name, text))
    return found


_add_contents, first_values = _flatten, _first_values
if _compiled := load_compiled("mapper.products._rows"):
    _add_contents = partial(_compiled.flatten, _is_markup_tag, _as_markup, _predicate)
    first_values = partial(_compiled.first_values, PLACEHOLDERS)


def without_namespaces(element: Element) -> Element:
    """A detached copy with local names only, for XPaths to run on."""
    bare = copy.copy(element)  # lxml's is deep.
    bare.tail = None
    for node in bare.iter("*"):
        if (name := local_name(tag := node.tag)) != tag:
            node.tag = name
        if (keys := node.keys()) and any(":" in key or "{" in key for key in keys):
            pairs = node.items()
            node.attrib.clear()
            node.attrib.update({local_name(key): value for key, value in pairs})
    etree.cleanup_namespaces(bare)
    return bare


def copy_with_variant(record: Element, chain: tuple[Element, ...]) -> Element:
    """A copy of the record without namespaces, and with only the variant that `chain` leads to."""
    top = bare = without_namespaces(record)
    for parent, kept in zip((record, *chain), chain, strict=False):
        chosen = bare[parent.index(kept)]
        for sibling in bare.findall(str(chosen.tag)):
            if sibling is not chosen:
                bare.remove(sibling)
        bare = chosen
    return top
