"""Finds where an example's value occurs on a page."""

import re
import unicodedata
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cache, cached_property, lru_cache
from heapq import nlargest

from mapper.extractors.learning.caching_runner import CachingRunner
from mapper.extractors.learning.similarity import Comparer
from mapper.extractors.values import LINK_ATTRIBUTES
from mapper.html.links import join_url
from mapper.html.text import decimal_variants
from mapper.html.text_tree import Node, Span, TextTree, common_ancestor
from mapper.html.visibility import is_hidden

_PLAIN_MARKS = str.maketrans("‘’“”–—−", "''\"\"---", "\xad\u200b\u200e\u200f\ufeff")
_NOT_DATA = re.compile(r"on.*|style|width|height|colspan|rowspan|tabindex|border|cell.*|size")
_MARGIN = re.compile(r"(?:site|page|main)?[-_]?(?:foot|footer|nav|menu|sidebar)", re.IGNORECASE)
_SAME_WORD = re.compile(r"[^\W_\u2e80-\ud7ff]{2}")
_SAME_NUMBER = re.compile(r"\d[.,]\d")
_MAX_OCCURRENCES = 200_000

_Attribute = tuple[Node, str, str]
"""An element, and the name and value of one of its attributes."""


@dataclass(frozen=True)
class Occurrence:
    """One occurrence of a value."""

    node: Node
    span: Span
    """The span in the page's text. For an attribute, that of its element."""
    cost: float
    """How unlikely this occurrence is to be the one that was meant."""
    attribute: str | None = None
    absolute: bool = False
    base: str | None = None

    def is_inside(self, scope: Node) -> bool:
        if self.attribute:
            return self.node is scope or scope.index < self.node.index <= scope.last
        return scope.start <= self.span[0] and self.span[1] <= scope.end


def loose_key(text: str) -> str:
    """A key that ignores case, white space and kinds of quote, as a person's copy may."""
    return "".join(map(_fold_character, text))


@lru_cache(maxsize=1 << 16)
def _fold_character(character: str) -> str:
    plain = unicodedata.normalize("NFKD", character).translate(_PLAIN_MARKS)
    return "".join(plain.casefold().split())


class ValueFinder:
    """Finds values on one page, whatever their white space. Its examples share its caches."""

    def __init__(self, tree: TextTree) -> None:
        self.tree = tree
        self.runner = CachingRunner(tree)
        self.comparer = Comparer(tree)
        self._found: dict[str, list[Occurrence]] = {}

    def occurrences(self, value: str) -> list[Occurrence]:
        """Every occurrence, in document order. Parts of words count only if there is no other."""
        if value not in self._found:
            in_text = list(self._in_text(value))
            found = [occurrence for occurrence, whole in in_text if whole]
            found += self._in_attributes(value, self._by_loose_key.get(loose_key(value), []))
            found = found or list(self._in_links(value))
            if not any(occurrence.attribute is None for occurrence in found):
                found += [replace(s, cost=s.cost + 1) for s, whole in in_text if not whole]
            holding = (each for each in self._attributes if value in each[2])
            found = found or list(self._in_attributes(value, holding))
            self._found[value] = sorted(found, key=lambda occurrence: occurrence.span[0])
        return self._found[value]

    def shown_spelling(self, value: str) -> str:
        """A value as the page's text has it: `1299` for `12<sup>99</sup>` is `12.99`."""
        choices = [value, *decimal_variants(value)] if self.tree.has_raised_cents else []
        shown = (each for each in choices if any(whole for _, whole in self._in_text(each)))
        return next(shown, value)

    def closest_text(self, value: str) -> str | None:
        tree, wanted = self.tree, value[:200].casefold()
        spans = [*tree.pieces, *tree.lines(tree.root)]
        texts = [tree.excerpt(start, min(end, start + 200)) for start, end in spans]
        texts += [written[:200] for _, name, written in self._attributes if name in ("href", "src")]
        pairs = _bigrams(wanted)

        def overlap(text: str) -> float:
            return len(pairs & _bigrams(text.casefold())) / (len(text) + len(wanted))

        likely = nlargest(20, dict.fromkeys(filter(None, texts)), key=overlap)
        return max(
            likely, key=lambda t: SequenceMatcher(None, wanted, t.casefold()).ratio(), default=None
        )

    @cached_property
    def _loose_text(self) -> tuple[str, "array[int]"]:
        """The `loose_key` of the page's text, and the offset that each character came from."""
        parts = list(map(_fold_character, self.tree.text))
        return "".join(parts), array("l", (at for at, part in enumerate(parts) for _ in part))

    @cached_property
    def _attributes(self) -> list[_Attribute]:
        return [
            (node, name, written.strip())
            for node in self.tree.nodes
            for name, written in node.attributes.items()
            if written and not _NOT_DATA.fullmatch(name)
        ]

    @cached_property
    def _by_loose_key(self) -> dict[str, list[_Attribute]]:
        found, key_of = dict[str, list[_Attribute]](), cache(loose_key)
        for each in self._attributes:
            found.setdefault(key_of(each[2]), []).append(each)
        return found

    @cached_property
    def _links(self) -> list[tuple[_Attribute, str | None]]:
        """The attributes that may be links, each made absolute if the page has a base."""
        base, found = self.tree.base, self._attributes
        links = (a for a in found if LINK_ATTRIBUTES.fullmatch(a[1]) or a[1] == "content")
        return [(each, join_url(each[2], base) if base else None) for each in links]

    def _in_text(self, value: str) -> Iterator[tuple[Occurrence, bool]]:
        (text, offsets), wanted = self._loose_text, loose_key(value)
        at = text.find(wanted) if wanted else -1
        for _ in range(_MAX_OCCURRENCES):
            if at < 0:
                return
            yield self._text_occurrence(value, offsets[at], offsets[at + len(wanted) - 1] + 1)
            at = text.find(wanted, at + len(wanted))

    def _text_occurrence(self, value: str, start: int, end: int) -> tuple[Occurrence, bool]:
        tree, text = self.tree, self.tree.text
        first, last = tree.piece_at(start), tree.piece_at(end - 1)
        node = common_ancestor([tree.owners[first], tree.owners[last]])
        before = text[max(tree.pieces[first][0], start - 100) : start]
        after = text[end : min(tree.pieces[last][1], end + 100)]
        found = text[start:end]
        splits_word = any(map(_SAME_WORD.match, (before[-1:] + found[0], found[-1] + after[:1])))
        edges = before[-2:] + found[0], found[-1] + after[:2]
        splits_number = any(map(_SAME_NUMBER.fullmatch, edges))
        rest = len(before.strip()) + len(after.strip())
        cost = min(rest / 60, 1.5) + 0.2 * bool(rest) + _visibility_cost(node)
        cost += "".join(found.split()) != "".join(value.split())
        return Occurrence(node, (start, end), cost), not (splits_word or splits_number)

    def _in_attributes(self, value: str, among: Iterable[_Attribute]) -> Iterator[Occurrence]:
        for node, name, written in among:
            if len(written) < 4 * len(value) + 500:
                cost = 0.9 + (value != written) + (name in ("class", "id", "name"))
                cost -= 0.6 * (name in ("href", "src"))
                yield Occurrence(node, (node.start, node.end), cost, name)

    def _in_links(self, value: str) -> Iterator[Occurrence]:
        """Links that equal the value once absolute. A saved page's base is guessed from it."""
        if not value.startswith(("http://", "https://")):
            return
        for (node, name, written), absolute in self._links:
            assumed = None if absolute else _base_for(written, value)
            if (join_url(written, assumed) if assumed else absolute) == value:
                yield Occurrence(node, (node.start, node.end), 0.3, name, True, assumed)


def _base_for(link: str, url: str) -> str | None:
    tail = re.sub(r"^(\.\.?/)+", "", link)
    if len(tail) < 2 or not url.endswith(tail):
        return None
    if tail.startswith("/"):
        return join_url("/", url)
    return url.removesuffix(tail) + "_/" * link.count("../")


def _visibility_cost(node: Node) -> float:
    """The cost of being hidden or in a margin, as people copy examples from what they see."""
    for each in node.lineage():
        if each.tag in ("head", "select", "noscript", "nav", "footer"):
            return 0.7
        if _MARGIN.fullmatch(each.attributes.get("id") or each.attributes.get("class", "")):
            return 0.7
        if is_hidden(each.attributes):
            return 0.5
    return 0


def _bigrams(text: str) -> set[str]:
    return {text[at : at + 2] for at in range(len(text))}
