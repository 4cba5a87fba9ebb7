"""Checks that share no code with the package: validators, and determinism by derivatives."""

import io
import re
import warnings
from itertools import count
from pathlib import Path

import xmlschema
from lxml import etree

from dtd import StructureTree, extract_dtd, extract_xsd


def models_in(dtd: str) -> dict[str, str]:
    """Each element's content model, on one line."""
    found = re.findall(r"<!ELEMENT (\S+)\s+([^>]+)>", dtd)
    return {name: " ".join(model.split()) for name, model in found}


def is_deterministic(model: str) -> bool:
    """Whether no child can ever match two written names.

    Each name is numbered. A state is the tuple of terms still to match (a partial derivative),
    and the states that one numbered name leads to are explored together.
    """
    if model == "EMPTY":
        return True
    tokens = re.findall(r"[^\s(),|?*+]+|\S", model)[::-1]
    pending = [frozenset({(_parse(tokens, count()),)})]
    seen = set()
    while pending:
        moves = {}
        for state in pending.pop():
            for name, rest in _derivatives(state, frozenset()):
                moves.setdefault(name, set()).add(rest)
        if len({text for _, text, _ in moves}) < len(moves):
            return False
        pending += map(frozenset, (moves[name] for name in moves.keys() - seen))
        seen |= moves.keys()
    return True


def _parse(tokens: list[str], numbers: count) -> tuple:
    token = tokens.pop()
    term = ("name", token, next(numbers))
    if token == "(":
        kind, parts = ",", [_parse(tokens, numbers)]
        while (token := tokens.pop()) != ")":
            kind = token
            parts.append(_parse(tokens, numbers))
        term = (kind, *parts)
    mark = tokens.pop() if tokens and tokens[-1] in "?*+" else ""
    return {"": term, "?": ("|", term, (",",)), "*": ("*", term), "+": (",", term, ("*", term))}[
        mark
    ]


def _derivatives(state: tuple, entered: frozenset):
    if not state or state in entered:
        return
    term, rest = state[0], state[1:]
    if term[0] == "name":
        yield term, rest
        return
    onward = {
        ",": [term[1:] + rest],
        "|": [(part, *rest) for part in term[1:]],
        "*": [rest, term[1:] + state],
    }
    for following in onward[term[0]]:
        yield from _derivatives(following, entered | {state})


def dtd_errors(tree: StructureTree, documents: list[bytes]) -> list[str]:
    """What libxml2 says of the documents under the tree's DTD."""
    dtd = etree.DTD(io.BytesIO(extract_dtd(tree, comments=True).encode()))
    return [str(dtd.error_log) for text in documents if not dtd.validate(etree.fromstring(text))]


def written_xsd(tree: StructureTree, folder: Path) -> Path:
    """Write the tree's XSD files, and return the first."""
    for name, text in extract_xsd(tree, comments=True).items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder / "schema.xsd"


def xsd_errors(schema: Path, documents: list[bytes]) -> list[str]:
    """What libxml2 and xmlschema say of the documents under an XSD."""
    by_lxml = etree.XMLSchema(file=str(schema))
    with warnings.catch_warnings(action="error"):
        by_xmlschema = xmlschema.XMLSchema(str(schema), allow="local")
    errors = []
    for text in documents:
        if not by_lxml.validate(etree.fromstring(text)):
            errors.append(f"lxml: {by_lxml.error_log}")
        errors += [
            f"xmlschema: {e.reason} {e.path}" for e in by_xmlschema.iter_errors(io.BytesIO(text))
        ]
    return errors
