"""The text of an element, as far as it is needed."""

from selectolax.lexbor import LexborNode

UNSHOWN = frozenset("head iframe noscript script style svg template title".split())
"""Elements whose text a browser does not show."""

INLINE = frozenset("a abbr b bdi em font i ins mark s small span strong sub sup u".split())
_NODES_PER_CHARACTER = 20


def opening_text(element: LexborNode | None, length: int, most_nodes: int | None = None) -> str:
    """The shown text on one line, up to a length. The work is bounded by that length too."""
    parts: list[str] = []
    size = 0
    waiting: list[LexborNode | str | None] = [element.first_child if element else None]
    for _ in range(most_nodes or length * _NODES_PER_CHARACTER):
        if not waiting or size >= length:
            break
        node = waiting.pop()
        if isinstance(node, str):
            parts.append(node)
        elif node is not None:
            waiting.append(node.next)
            if node.is_text_node:
                parts.append(text := node.text_content or "")
                size += len("".join(text.split()))
            elif node.tag in INLINE:
                waiting.append(node.first_child)
            elif node.is_element_node and node.tag not in UNSHOWN:
                waiting += [" ", node.first_child, " "]
    return " ".join("".join(parts).split())[:length]
