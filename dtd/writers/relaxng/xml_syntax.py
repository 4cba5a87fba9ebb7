"""Prints a grammar in RELAX NG's XML syntax.

The text is written by hand, because documents use namespace names that lxml rejects as no URIs.
"""

from collections.abc import Iterable
from xml.sax.saxutils import escape, quoteattr

from dtd.inference.structure import StructureTree
from dtd.writers.relaxng.grammar import build_grammar
from dtd.writers.relaxng.patterns import (
    ANY_NAME,
    TEXT,
    Combination,
    Declaration,
    Grammar,
    Leaf,
    Pattern,
)

_RELAX_NG = "http://relaxng.org/ns/structure/1.0"
_DATATYPES = "http://www.w3.org/2001/XMLSchema-datatypes"


def extract_rng(tree: StructureTree, *, comments: bool = False) -> str:
    """A RELAX NG schema in the XML syntax that accepts every document the tree has learned."""
    grammar = build_grammar(tree, comments=comments)
    header = {"xmlns": _RELAX_NG}
    header |= {f"xmlns:{prefix}": uri for uri, prefix in grammar.prefixes.items()}
    if grammar.default_namespace:
        header["ns"] = grammar.default_namespace
    header["datatypeLibrary"] = _DATATYPES
    body = _tag("start", _lines(grammar.start, grammar))
    for name, pattern in grammar.definitions.items():
        body += _tag("define", _lines(pattern, grammar), name=name)
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', *_tag("grammar", body, **header)]
    return "".join(f"{line}\n" for line in lines)


def _lines(pattern: Pattern, grammar: Grammar) -> list[str]:
    match pattern:
        case Leaf("value", text):
            return [f"<value>{escape(text)}</value>"]
        case Leaf("data", text):
            return _tag("data", type=text)
        case Leaf("ref", text):
            return _tag("ref", name=text)
        case Leaf(kind):
            return _tag(kind)
        case Combination(kind, parts):
            return _tag(kind, (line for part in parts for line in _lines(part, grammar)))
        case Declaration(comment=comment):
            lines = _declaration(pattern, grammar)
            return [f"<!-- {comment} -->", *lines] if comment else lines
        case _:
            return _tag(pattern.kind, _contents(pattern.body, grammar))


def _declaration(pattern: Declaration, grammar: Grammar) -> list[str]:
    kind, body = pattern.kind, pattern.body
    inside = [] if kind == "attribute" and body == TEXT else _contents(body, grammar)
    if pattern.name == ANY_NAME:
        others = [f"<name>{grammar.written(kind, name)}</name>" for name in pattern.excluded]
        return _tag(kind, _tag("anyName", _tag("except", others) if others else []) + inside)
    lines = _tag(kind, inside, name=grammar.written(kind, pattern.name))
    return ["".join(map(str.strip, lines))] if isinstance(body, Leaf) else lines


def _contents(body: Pattern, grammar: Grammar) -> list[str]:
    """What stands inside an element or a wrapper, where a group needs no tag of its own."""
    parts = body.parts if isinstance(body, Combination) and body.kind == "group" else [body]
    return [line for part in parts for line in _lines(part, grammar)]


def _tag(tag: str, inside: Iterable[str] = (), /, **attributes: str) -> list[str]:
    start = tag + "".join(f" {key}={quoteattr(value)}" for key, value in attributes.items())
    lines = [f"  {line}" for line in inside]
    return [f"<{start}>", *lines, f"</{tag}>"] if lines else [f"<{start}/>"]
