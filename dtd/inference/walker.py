"""Files complete elements under their shapes. This is the hot loop of learning."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from dtd import limits
from dtd.compiled import load_compiled
from dtd.inference.namespaces import NameResolver, expand_type
from dtd.inference.shapes import BLANK, TEXT, Shape, ShapeKey, Shapes
from dtd.reading.parser import Element, depth_error

_compiled = load_compiled("dtd.inference._walk")
compiled_walk: Callable[..., list[str | None]] | None = _compiled.walk if _compiled else None


class Walker:
    """Walks the elements of one document. `_walk.c` calls back the public methods."""

    def __init__(self, source: str, resolver: NameResolver, shapes: Shapes) -> None:
        self._source = source
        self._names = resolver
        self._shapes = shapes

    def walk(self, elements: list[Element], parent: str, depth: int) -> Sequence[Any]:
        """Returns the elements' tags, with `TEXT` wherever text follows one."""
        if compiled_walk:
            levels = limits.DEPTH - depth + 1
            return compiled_walk(self, self._shapes.seen, elements, parent, levels)
        walk = self._walk_resolving if self._names.per_element else self._walk
        return walk(elements, parent, depth)

    def new_shape(self, key: ShapeKey) -> Shape:
        return self._shapes.new(key)

    def own_text(self, element: Element) -> str:
        """An element's own text, across the comments in it."""
        return join_texts([element.text, *(child.tail for child in element)])

    def type_name(self, element: Element, value: str) -> str:
        return expand_type(value, element.nsmap)

    def refuse_depth(self, element: Element) -> NoReturn:
        raise depth_error(self._source, element.sourceline)

    def _walk(self, elements: Iterable[Any], parent: str, depth: int) -> tuple[Any, ...]:
        if depth > limits.DEPTH:
            self._refuse_any(elements)
        seen = self._shapes.seen
        tags = []
        for element in elements:
            tag = element.tag
            if len(element):
                children = self._walk(element[:], tag, depth + 1)
                text = element.text if type(children[0]) is str else self.own_text(element)
            else:
                children, text = (), element.text
            keys = element.keys()
            key = (parent, tag, children, *keys) if keys else (parent, tag, children)
            try:
                shape = seen[key]
            except KeyError:
                shape = self.new_shape(key)
            shape.texts.append(text)
            if shape.cells is not None:
                shape.cells.extend(element.values())
            tags.append(tag)
            if (tail := element.tail) and tail.strip(BLANK):
                tags.append(TEXT)
        return tuple(tags)

    def _walk_resolving(self, elements: Iterable[Any], parent: str, depth: int) -> tuple[Any, ...]:
        """Like `_walk`, for a document in which a tag alone does not give the prefix."""
        if depth > limits.DEPTH:
            self._refuse_any(elements)
        tags: list[str | None] = []
        for element in elements:
            if isinstance(element.tag, str):
                tag, keys, values = self._names.resolve(element)
                children = self._walk_resolving(element, tag, depth + 1) if len(element) else ()
                key = parent, tag, children, *keys
                shape = self._shapes.seen.get(key) or self.new_shape(key)
                shape.texts.append(self.own_text(element) if len(element) else element.text)
                if shape.cells is not None:
                    shape.cells.extend(values)
                tags.append(tag)
            if (tail := element.tail) and tail.strip(BLANK):
                tags.append(TEXT)
        return tuple(tags)

    def _refuse_any(self, nodes: Iterable[Element]) -> None:
        for node in nodes:
            if isinstance(node.tag, str):
                self.refuse_depth(node)


def join_texts(pieces: Iterable[str | None]) -> str:
    """The parser drops blanks between comments, so assume one: `4 2` must not pass for `42`."""
    return " ".join(filter(None, (piece.strip(BLANK) for piece in pieces if piece)))
