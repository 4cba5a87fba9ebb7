"""Pairs the children of an element's two versions, so that like is compared with like."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from functools import partial

from rapidfuzz import fuzz
from selectolax.lexbor import LexborNode

Pair = tuple[LexborNode | None, LexborNode | None]

_NAMING_ATTRIBUTES = ("id", "name", "key", "property", "itemprop", "class")
_NAMING_TEXTS = 3
_CELLS = ("td", "th")
"""Their place says what they mean, so an equal one elsewhere is not the same."""
_MIN_SIMILARITY = 70
_COMPARED_CHARACTERS = 500


def texts_in(node: LexborNode) -> list[str]:
    return [
        " ".join(text.split()) for text in node.text(separator="\0").split("\0") if text.strip()
    ]


def differing_pairs(old: list[LexborNode], new: list[LexborNode], *, xml: bool) -> list[Pair]:
    """In the new order, then what is gone. One that only moved is left out.

    Two records or list items are a pair only if something shows them to be the same one.
    Otherwise one product's price would seem to change to another's.
    """
    left, right = _without_identical(old, new)
    partners: dict[int, int] = {}
    keys: list[Callable[[LexborNode], Hashable]] = [_signature]
    keys += (partial(_nth_text, number) for number in range(_NAMING_TEXTS))
    for key in keys[:1] if new and new[0].tag in _CELLS else keys:
        if left and right:
            places = _unique_places(old, key)
            for value, at in _unique_places(new, key).items():
                if at in right and places.get(value) in left:
                    partners[at] = places[value]
                    left.remove(places[value])
                    right.remove(at)
    in_order = zip(sorted(left), sorted(right), strict=True) if len(left) == len(right) else ()
    fixed = _layout_blocks(old, new) if left & right and not xml else set()
    for before, at in [*in_order, *((at, at) for at in left & right)]:
        if before not in left or at not in right:
            continue
        if (before == at and at in fixed) or _are_alike(old[before], new[at], xml, before == at):
            partners[at] = before
            left.remove(before)
            right.remove(at)
    changed = [
        (old[partners[at]] if at in partners else None, new[at])
        for at in sorted({*partners, *right})
    ]
    return [*changed, *((old[at], None) for at in sorted(left))]


def _without_identical(old: list[LexborNode], new: list[LexborNode]) -> tuple[set[int], set[int]]:
    """The places of the nodes that the other side lacks. Of equal ones, those in place go first."""
    # HTML's serialiser leaves out the text of XML's `link` and `param`.
    before, after = ([(node.html, node.text()) for node in nodes] for nodes in (old, new))
    in_place = {at for at, (a, b) in enumerate(zip(before, after, strict=False)) if a == b}
    waiting = defaultdict(list)
    for at in sorted(set(range(len(old))) - in_place, reverse=True):
        waiting[before[at]].append(at)
    right = set()
    for at in sorted(set(range(len(new))) - in_place):
        if waiting[after[at]] and new[at].tag not in _CELLS:
            waiting[after[at]].pop()
        else:
            right.add(at)
    return {at for places in waiting.values() for at in places}, right


def _unique_places(
    nodes: list[LexborNode], key: Callable[[LexborNode], Hashable]
) -> dict[Hashable, int]:
    values = list(map(key, nodes))
    counts = Counter(values)
    return {value: at for at, value in enumerate(values) if value and counts[value] == 1}


def _layout_blocks(old: list[LexborNode], new: list[LexborNode]) -> set[int]:
    """The places of blocks that are built like no sibling, where the layout has not changed."""
    if list(map(_outline, old)) != list(map(_outline, new)):
        return set()
    classes = Counter(node.attributes.get("class") for node in new if node.is_element_node)
    return {
        at
        for at in _unique_places(new, _outline).values()
        if new[at].tag == "div"
        and (not (name := new[at].attributes.get("class")) or classes[name] == 1)
    }


def _outline(node: LexborNode) -> Hashable:
    return node.tag, *(child.tag for child in node.iter())


def _signature(node: LexborNode) -> Hashable:
    given = node.attributes if node.is_element_node else {}
    return node.tag, *map(given.get, _NAMING_ATTRIBUTES)


def _nth_text(number: int, node: LexborNode) -> Hashable:
    texts = texts_in(node) if node.is_element_node else []
    return (node.tag, texts[number]) if len(texts) > number else None


def _are_alike(old: LexborNode, new: LexborNode, xml: bool, in_place: bool) -> bool:
    if old.tag != new.tag or not old.is_element_node:
        return old.tag == new.tag
    before, after = texts_in(old), texts_in(new)
    if in_place and max(len(before), len(after)) <= 1:
        return True
    was, now = (" ".join(each)[:_COMPARED_CHARACTERS] for each in (before, after))
    only_figures = re.sub(r"\d+", "0", was) == re.sub(r"\d+", "0", now)
    return not xml and (only_figures or fuzz.ratio(was, now) >= _MIN_SIMILARITY)
