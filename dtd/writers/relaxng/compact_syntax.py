"""Prints a grammar in RELAX NG's compact syntax."""

import re

from dtd.inference.structure import StructureTree
from dtd.writers.relaxng.grammar import build_grammar
from dtd.writers.relaxng.patterns import Combination, Declaration, Grammar, Leaf, Pattern, Wrapper

_KEYWORDS = frozenset(
    "attribute datatypes default div element empty external grammar include inherit list mixed "
    "namespace notAllowed parent start string text token".split()
)
_MARKS = {"optional": "?", "oneOrMore": "+", "zeroOrMore": "*"}
_SEPARATORS = {"group": ",", "choice": " |", "interleave": " &"}
_WIDTH = 72
"""The longest pattern that is put on one line, not counting its indent."""


def extract_rnc(tree: StructureTree, *, comments: bool = False) -> str:
    """A RELAX NG schema in the compact syntax that accepts every document the tree has learned."""
    grammar = build_grammar(tree, comments=comments)
    header = [f"namespace {prefix} = {_literal(uri)}" for uri, prefix in grammar.prefixes.items()]
    if grammar.default_namespace:
        header.insert(0, f"default namespace = {_literal(grammar.default_namespace)}")
    blocks = [header, _definition("start", grammar.start, grammar)]
    for name, pattern in grammar.definitions.items():
        blocks.append(_definition(_identifier(name), pattern, grammar))
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _definition(name: str, pattern: Pattern, grammar: Grammar) -> list[str]:
    lines = _lines(pattern, grammar)
    return [f"{name} = {lines[0]}"] if len(lines) == 1 else [f"{name} =", *_indented(lines)]


def _lines(pattern: Pattern, grammar: Grammar) -> list[str]:
    match pattern:
        case Leaf("value", text):
            return [_literal(text)]
        case Leaf("data", text):
            return [f"xsd:{text}"]
        case Leaf("ref", text):
            return [_identifier(text)]
        case Leaf(kind):
            return [kind]
        case Combination(kind, parts):
            return _joined([_operand(part, grammar) for part in parts], _SEPARATORS[kind])
        case Declaration(kind, name, body, comment, excluded):
            head = f"{kind} {grammar.written(kind, name)}"
            if excluded:
                head += f" - ({' | '.join(grammar.written(kind, each) for each in excluded)})"
            lines = _braced(head, _lines(body, grammar))
            return [f"# {_escaped(comment)}", *lines] if comment else lines
        case Wrapper("mixed", body):
            return _braced("mixed", _lines(body, grammar))
        case _:
            *lines, last = _operand(pattern.body, grammar)
            return [*lines, last + _MARKS[pattern.kind]]


def _operand(pattern: Pattern, grammar: Grammar) -> list[str]:
    """The syntax has no precedence, so a combination inside any operator needs parentheses."""
    lines = _lines(pattern, grammar)
    if not isinstance(pattern, Combination):
        return lines
    return [f"({lines[0]})"] if len(lines) == 1 else ["(", *_indented(lines), ")"]


def _joined(operands: list[list[str]], separator: str) -> list[str]:
    for operand in operands[:-1]:
        operand[-1] += separator
    lines = [line for operand in operands for line in operand]
    text = " ".join(lines)
    is_short = len(lines) == len(operands) and len(text) <= _WIDTH and text.count("{") <= 1
    return [text] if is_short else lines


def _braced(head: str, lines: list[str]) -> list[str]:
    if len(lines) == 1 and len(head + lines[0]) <= _WIDTH:
        return [f"{head} {{ {lines[0]} }}"]
    return [f"{head} {{", *_indented(lines), "}"]


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _identifier(name: str) -> str:
    """The name of a definition. That of an element or attribute may be a keyword as it is."""
    return f"\\{name}" if name in _KEYWORDS else name


def _literal(text: str) -> str:
    """Escapes are read before quotes are, so a quote must come in quotes of the other kind."""
    return '"' + _escaped(text).replace('"', '" ~ \'"\' ~ "') + '"'


def _escaped(text: str) -> str:
    """Hide line breaks, and whatever would be read as an escape, even in a comment."""
    return re.sub(r"[\r\n]|\\(?=x)", lambda found: f"\\x{{{ord(found[0]):X}}}", text)
