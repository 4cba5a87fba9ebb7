"""Reads a page's choice of sizes, and which of them are sold out."""

import re
from collections import defaultdict
from itertools import islice

from selectolax.lexbor import LexborNode

from mapper.html.elements import attribute
from mapper.shops.visible.product_area import ProductArea
from mapper.shops.visible.stock_phrases import state_in
from mapper.values.text import fold

_MAX_CHOICES = 400
_MAX_LABEL_LENGTH = 120
_DISABLED = re.compile(
    r"(?i)(?<!\S)[\w-]*(?<!not-)(?:disabled|sold[-_]?out|out[-_]?of[-_]?stock|unavailable|no[-_]?stock)"
    r"[\w-]*(?!\S)"
)
_SIZE = re.compile(
    r"(?i)(?:(?:eur?|uk|us|fr|it|size|gr\.|größe|taille|talla|taglia|maat|размер):? ?)?"
    r"(?:\d?x{0,4}[sl]|m|(?:x+[ -]?)?(?:small|large)|medium"
    r"|w?\d{1,3}(?:[.,]5|½| [12]/[23])?(?: ?(?:eur?|uk|us)|[a-l]{0,2}))"
    r"(?: ?[/x-] ?(?:x{0,3}[sl]|m|l?\d\d))?(?<!\dg)(?<!\d[km][gl])"
)
_QUANTITY = re.compile(r"(?i)qty|quant|menge|anzahl|amount")
_CHOICES = (
    "option, input[type=radio], [class*=size i] li, [class*=size i] button, [class*=swatch i]"
)


def is_size(text: str) -> bool:
    """Whether a text is a size of clothes or shoes, such as `XL`, `42.5` or `32/34`."""
    return bool(_SIZE.fullmatch(text.strip()))


def read_choices(area: ProductArea, last: int) -> tuple[list[set[bool]], bool]:
    """For each list of sizes, whether they are sold out. Also whether there is a choice at all."""
    around = list(area.heading.box.lineage(100))
    panel = around[min(area.levels_apart(last + 1) + 1, len(around) - 1)]
    nodes = panel.node.css(_CHOICES)[:_MAX_CHOICES]
    groups: defaultdict[object, dict[str, bool]] = defaultdict(dict)
    has_choices = False
    for node in nodes:
        box, holder = area.page.box_around(node), _choice_holder(node)
        is_option = node.tag == "option"
        is_own = box and area.is_own(box, box.start, with_hidden=is_option)
        if not is_own or _QUANTITY.search(attribute(holder, "name")):
            continue
        label = (" ".join(node.text().split()) or attribute(node, "value"))[:_MAX_LABEL_LENGTH]
        is_sold_out = is_disabled(node) or (
            state_in(fold(label)) == "out_of_stock" if is_option else is_disabled(node.parent)
        )
        size = re.split(r" [-–/(]|[:(]", label)[0]
        has_choices |= not is_sold_out and (is_option or is_size(size))
        if is_size(size) and size != "0":
            group = groups[attribute(node, "name") or holder.mem_id]
            group[label] = group.get(label, False) or is_sold_out
    return [set(group.values()) for group in groups.values() if len(group) > 1], has_choices


def _choice_holder(node: LexborNode) -> LexborNode:
    """The element that holds a choice and the others like it."""
    parent = node.parent or node
    is_wrapper = node.tag not in ("option", "li") and len(list(islice(parent.iter(), 2))) == 1
    return (parent.parent or parent) if is_wrapper else parent


def is_disabled(node: LexborNode | None) -> bool:
    attributes = node.attributes if node is not None else {}
    is_marked = "disabled" in attributes or attributes.get("aria-disabled") == "true"
    return is_marked or bool(_DISABLED.search((attributes.get("class") or "")[:1000]))
