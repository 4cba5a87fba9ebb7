"""The part of CSS selectors that extractors use, matched in linear time within one record."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from mapper.extractors.errors import ExtractorError
from mapper.html.text_tree import Node, TextTree

NodeTest = Callable[[TextTree, Node, int], bool]
"""Tests a node, given its position among the siblings with its tag."""

_NAME = r"[\w-]+"
_QUOTED = r'"(?:[^"\\]|\\.)*"' + r"|'[^']*'"
_TAG = re.compile(rf"{_NAME}|\*|:scope")
_WORD = re.compile(rf"([.#])({_NAME})")
_ATTRIBUTE = re.compile(rf"\[({_NAME})(?:([~^$*]?=)({_QUOTED}|{_NAME}))?\]")
_NTH = re.compile(r":nth-of-type\((?:(\d{0,6})n\+)?(\d{1,6})\)")
_CONTAINS = re.compile(rf":contains\(({_QUOTED})\)")
_NESTED = re.compile(r":(not|has)\(")
_COMBINATOR = re.compile(r"\s*([>,])\s*|\s+")
_MAX_NESTING = 3
_MAX_CACHED = 50_000
_COMPARISONS: dict[str, Callable[[str, str], bool]] = {
    "=": str.__eq__,
    "^=": str.startswith,
    "$=": str.endswith,
    "*=": str.__contains__,
    "~=": lambda value, word: word in value.split(),
}


@dataclass(frozen=True)
class _Step:
    text: str
    child: bool
    tag: str
    tests: tuple[NodeTest, ...]

    def passes(self, tree: TextTree, node: Node, position: int) -> bool:
        return self.tag in ("*", node.tag) and all(t(tree, node, position) for t in self.tests)


def select(tree: TextTree, scope: Node, selector: str) -> list[Node]:
    """The matches inside a scope, in document order. `:scope` is the scope itself."""
    paths = parse_selector(selector)
    if len(paths) == 1:
        return _follow(tree, scope, paths[0])
    found = {node for path in paths for node in _follow(tree, scope, path)}
    return sorted(found, key=lambda node: node.index)


def matches_step(tree: TextTree, node: Node, step: str) -> bool:
    return parse_selector(step)[0][0].passes(tree, node, node.position)


def group_positions(scope: Node) -> dict[Node, int]:
    """The positions of a sibling group's members, counted from its start. Empty for an element."""
    counts: dict[str, int] = {}
    positions = {}
    for member in () if scope.tag else scope.children:
        positions[member] = counts[member.tag] = counts.get(member.tag, 0) + 1
    return positions


def quote_string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _follow(tree: TextTree, scope: Node, path: tuple[_Step, ...]) -> list[Node]:
    found, positions, so_far = [scope], group_positions(scope), ""
    if len(tree.selector_cache) > _MAX_CACHED:
        tree.selector_cache = {}
    cache = tree.selector_cache if scope.tag or scope is tree.root else {}
    for step in path:
        so_far += (">" if step.child else " ") + step.text
        if step.tag != ":scope":
            if (key := (scope, so_far)) not in cache:
                cache[key] = _advance(tree, found, step, positions)
            found = cache[key]
    return found


def _advance(
    tree: TextTree, nodes: list[Node], step: _Step, positions: dict[Node, int]
) -> list[Node]:
    reached: list[Node] = []
    covered = -1
    for node in nodes:
        if step.child:
            reached += node.children
        elif node.last > covered:
            reached += tree.descendants(node)
            covered = node.last
    if step.tag != "*":
        reached = [node for node in reached if node.tag == step.tag]
    for test in step.tests:
        reached = [node for node in reached if test(tree, node, positions.get(node, node.position))]
    return sorted(reached, key=lambda node: node.index) if step.child else reached


@lru_cache(maxsize=4096)
def parse_selector(selector: str) -> tuple[tuple[_Step, ...], ...]:
    """The steps of each alternative. Raises ExtractorError."""
    text, child, at = selector.strip(), False, 0
    paths: list[tuple[_Step, ...]] = []
    steps: list[_Step] = []
    while True:
        step, at = _parse_step(text, at, child, 0)
        if step.tag == ":scope" and (steps or step.tests):
            raise ExtractorError(f"in the selector `{text}`, :scope must stand first and alone")
        steps.append(step)
        if at == len(text):
            return (*paths, tuple(steps))
        if not (combinator := _COMBINATOR.match(text, at)):
            raise _syntax_error(text, at)
        child, at = combinator[1] == ">", combinator.end()
        if combinator[1] == ",":
            paths.append(tuple(steps))
            steps = []


def _parse_step(text: str, start: int, child: bool, nesting: int) -> tuple[_Step, int]:
    tag = _TAG.match(text, start)
    at, tests = tag.end() if tag else start, []
    while found := _parse_test(text, at, nesting):
        tests.append(found[0])
        at = found[1]
    if at == start:
        raise _syntax_error(text, at)
    return _Step(text[start:at], child, tag[0].lower() if tag else "*", tuple(tests)), at


def _parse_test(text: str, at: int, nesting: int) -> tuple[NodeTest, int] | None:
    if found := _WORD.match(text, at):
        name, sign = ("class", "~=") if found[1] == "." else ("id", "=")
        return _attribute_test(name, sign, found[2]), found.end()
    if found := _ATTRIBUTE.match(text, at):
        test = _attribute_test(found[1].lower(), found[2] or "^=", _unquote(found[3] or ""))
        return test, found.end()
    if found := _NTH.match(text, at):
        every, first = 0 if found[1] is None else int(found[1] or 1), int(found[2])
        wanted = range(first, 1 << 40, every) if every else (first,)
        return lambda _, node, position: position in wanted, found.end()
    if found := _CONTAINS.match(text, at):
        words = _unquote(found[1])
        return lambda tree, node, _: words in tree.excerpt(node.start, node.end), found.end()
    if nesting < _MAX_NESTING and (found := _NESTED.match(text, at)):
        inner, end = _parse_step(text, found.end(), False, nesting + 1)
        if text[end : end + 1] != ")":
            raise _syntax_error(text, end)
        return _nested_test(found[1], inner), end + 1
    return None


def _attribute_test(name: str, sign: str, wanted: str) -> NodeTest:
    compare = _COMPARISONS[sign]
    return lambda _, node, __: name in node.attributes and compare(node.attributes[name], wanted)


def _nested_test(kind: str, inner: _Step) -> NodeTest:
    if kind == "not":
        return lambda tree, node, position: not inner.passes(tree, node, position)
    return lambda tree, node, _: any(
        inner.passes(tree, n, n.position) for n in tree.descendants(node)
    )


def _unquote(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text.startswith(("'", '"')) else text


def _syntax_error(text: str, at: int) -> ExtractorError:
    place = f"`{text[at : at + 20]}`" if at < len(text) else "its end"
    return ExtractorError(f"the selector `{text[:200]}` cannot be read at {place}")
