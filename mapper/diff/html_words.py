"""A page as lines of words. A tag with its attributes is one word, as in the paper.

Only attributes of presentation are words of their own, so that a new class is no change of a link.
Markup and hidden text are compared too, so this does not use the walk over shown text.
"""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from mapper.diff.ignore_rules import RuleFilter
from mapper.diff.words import OBJECT, TEXT, Lines, LineWriter, attribute, code_words, text_words
from mapper.html.elements import INLINE_TAGS
from mapper.values.data_files import load_data

_DATA = load_data("mapper.diff", "levels")
TAG_LEVELS: dict[str, str] = {
    tag: level for level, tags in _DATA["levels"].items() for tag in tags.split()
}
_INPUT_LEVELS: dict[str, str] = _DATA["html"]["input_types"]
CODE_TAGS, _VOID, _SAME_LINE, _PRESENTATION, _BOOLEAN = (
    frozenset(_DATA["html"][key].split())
    for key in ("code", "void", "same_line", "presentation", "boolean")
)
SAME_LINE_TAGS = (INLINE_TAGS - {"link", "meta"}) | _SAME_LINE
_STYLE_SPACE = re.compile(r" (?=[:;,)!])|(?<=[:;,(]) ")


def html_lines(tree: LexborHTMLParser, rule_filter: RuleFilter) -> Lines:
    rule_filter.select(tree)
    out = LineWriter()
    # The open elements: where to go on after each, its end tag, and the state around it.
    opened: list[tuple[LexborNode | None, str, str, bool]] = []
    node = first_node(tree)
    inside, in_svg = "", False
    while node is not None or opened:
        if node is None:
            was_block = not in_svg and inside not in SAME_LINE_TAGS
            node, end_tag, inside, in_svg = opened.pop()
            out.add(end_tag)
            if was_block:
                out.end_line()
            continue
        tag = node.tag or "-"
        if tag == "-text":
            text = node.text_content or ""
            if not text.isspace():
                parent = node.parent if rule_filter.rules.patterns else None
                text = rule_filter.apply(text, parent.mem_id if parent else None)
                mark = OBJECT if in_svg else TEXT
                out.add(code_words(text) if inside in CODE_TAGS else text_words(text, mark))
        elif tag[0] == "-":
            out.add(_non_element(node, rule_filter))
        elif not (tag == "meta" and _is_charset(node)) and node.mem_id not in rule_filter.elements:
            level = "3" if in_svg else _level(node, tag)
            if not in_svg and tag not in SAME_LINE_TAGS and tag != "svg":
                out.end_line()
            out.add(_start_tag(node, tag, level, rule_filter))
            if tag not in _VOID:
                opened.append((node.next, f"{level}</{tag}>", inside, in_svg))
                inside, in_svg = tag, in_svg or tag == "svg"
                node = _first_child(node, tag)
                continue
        node = node.next
    out.end_line()
    return out.lines


def first_node(tree: LexborHTMLParser) -> LexborNode | None:
    """The doctype or a comment may come before the root."""
    return tree.root.parent.first_child if tree.root and tree.root.parent else None


def _first_child(node: LexborNode, tag: str) -> LexborNode | None:
    if tag == "template" and node.first_child is None and (content := node.template_fragments()):
        return content[0].first_child
    return node.first_child


def _is_charset(meta: LexborNode) -> bool:
    """Like XML's declaration, it tells how the words were stored and is not one of them."""
    return "charset" in meta.attrs or (meta.attrs.get("http-equiv") or "").lower() == "content-type"


def _level(node: LexborNode, tag: str) -> str:
    if tag == "input":
        return _INPUT_LEVELS.get((node.attrs.get("type") or "").lower(), TAG_LEVELS[tag])
    return TAG_LEVELS.get(tag, "0")


def _start_tag(node: LexborNode, tag: str, level: str, rule_filter: RuleFilter) -> str:
    if not (values := node.attributes):
        return f"{level}<{tag}>"
    ignored = rule_filter.attributes.get(node.mem_id, ()) if rule_filter.attributes else ()
    inside, apart = [f"{level}<{tag}"], []
    for name in sorted(values):
        if not ignored or name.rpartition(":")[2].lower() not in ignored:
            word = attribute(name, _normalise(name, rule_filter.apply(values[name] or "")))
            if level != "0" and name in _PRESENTATION:
                apart.append(f"\t0{word}")
            else:
                inside.append(word)
    return f"{' '.join(inside)}>{''.join(apart)}"


def _normalise(name: str, value: str) -> str:
    if name == "class":
        return " ".join(sorted(value.split()))
    if name == "style":
        return _STYLE_SPACE.sub("", " ".join(value.split())).rstrip(";")
    return "" if name in _BOOLEAN else value


def _non_element(node: LexborNode, rule_filter: RuleFilter) -> str:
    if not node.is_comment_node:
        return "0" + " ".join(rule_filter.apply(node.html or "").split())
    return comment_words(rule_filter.apply(node.comment_content or ""))


def comment_words(text: str) -> str:
    words = code_words(text)
    return words and f"0<!--\t{words}\t0-->"
