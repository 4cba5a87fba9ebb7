"""Reads whether a product can be bought from the page's words, buttons and choice of sizes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from mapper.html.elements import attribute, image_alt
from mapper.shops.product import PageProduct, stock_state
from mapper.shops.ranking import Features, load_ranker
from mapper.shops.visible.labels import LabelledValue
from mapper.shops.visible.page_text import PIECE, TextBox
from mapper.shops.visible.product_area import ProductArea
from mapper.shops.words import phrases
from mapper.values import codes
from mapper.values.data_files import load_data
from mapper.values.text import fold, fold_prose, phrase_pattern

_MAX_LABEL_LENGTH = 40
_MAX_STATEMENT_LENGTH = 120
_LINES_BEFORE = 4
_MAX_PANEL_LINES = 60
_LINES_AFTER = 8
_MAX_CHOICES = 400
_CLEAR_MARGIN = 0.75
_CONTROLS = ("a", "button", "input")
_DENIAL = re.compile(r"(?<![\d.,])0\b|\b(?:not|no|nicht|pas|non|niet|nie|nao|не|нет)\b")
_CLAUSE_END = re.compile(r"[.!](?:\s|$)| [-–] ")
_DAYS = re.compile(r"\d ?(?:\w+ )?(?:days?|\w*tage|jours|dias|giorni|\w*dagen|dni|дн\w*|h\b)")
_BUTTON_CLASS = re.compile(r"(?i)btn|button|buy|cart|basket")
_DISABLED = re.compile(
    r"(?i)(?<!\S)[\w-]*(?<!not-)(?:disabled|sold[-_]?out|out[-_]?of[-_]?stock|unavailable|no[-_]?stock)"
    r"[\w-]*(?!\S)"
)
_SIZE = re.compile(
    r"(?i)(?:(?:eu|uk|us) ?)?(?:\d?x{0,4}[sl]|m|w?\d{1,3}(?:[.,]5|½| [12]/[23])?[a-l]{0,2})"
    r"(?: ?[/x-] ?(?:x{0,3}[sl]|m|l?\d\d))?(?<!\dg)(?<!\d[km][gl])"
)
_QUANTITY = re.compile(r"(?i)qty|quant|menge|anzahl|amount")
_CHOICES = (
    "option, input[type=radio], [class*=size i] li, [class*=size i] button, [class*=swatch i]"
)


class StockSign(NamedTuple):
    """A phrase, a button or a choice of sizes, and the availability that it points to."""

    state: str
    features: Features


def buy_buttons(area: ProductArea) -> list[TextBox]:
    page = area.page
    return [
        box
        for box in page.boxes
        if box.length <= _MAX_LABEL_LENGTH * (3 if box.tag == "button" else 1)
        and (box.tag in _CONTROLS or "buy" in box.roles or _is_styled_as_button(area, box))
        and area.is_near(box, box.start)
        and not (area.is_separate(box.margin) and box.start < area.heading.start)
        and _is_buy_button(box, fold_prose(page.excerpt(box.start, box.end)))
    ]


def is_enabled(button: TextBox) -> bool:
    controls = (box for box in button.lineage(3) if box is button or box.tag in _CONTROLS)
    return not any(_is_disabled(box.node) for box in controls)


def state_in(text: str) -> str | None:
    """The availability that a folded text names first."""
    return _phrase_in(text)[0]


def is_size(text: str) -> bool:
    """Whether a text is a size of clothes or shoes, such as `XL`, `42.5` or `32/34`."""
    return bool(_SIZE.fullmatch(text.strip()))


def stock_signs(
    area: ProductArea, labelled: list[LabelledValue], buttons: list[TextBox], last: int
) -> list[StockSign]:
    """The signs from the name to just past `last`, which is the price or the button."""
    can_buy = any(map(is_enabled, buttons))
    sizes_left, has_choices = _read_choices(area, last)
    signs = [*_labelled_signs(area, labelled), *_phrase_signs(area, labelled, last)]
    signs += _image_signs(area, last)
    for at, (state, features) in enumerate(signs):
        if state == "out_of_stock":
            doubts = {"despite_button": can_buy and not features.get("labelled")}
            signs[at] = StockSign(state, {**features, **doubts})
        elif state != "in_stock":
            signs[at] = StockSign(state, {**features, "on_order": 1})
    is_waiting = bool(buttons) and has_choices and not can_buy
    found = {
        "working_button": can_buy,
        "button_awaits_choice": is_waiting,
        "sizes_left": sizes_left,
    }
    return signs + [StockSign("in_stock", {name: 1}) for name in found if found[name]]


def judge_availability(product: PageProduct, signs: list[StockSign]) -> str | None:
    """What the signs say. The markup's state stands unless they clearly say the opposite."""
    stated = product.availability
    if product.options or product.variant_group:  # Other sizes say nothing of this variant.
        signs = [each for each in signs if "sizes_left" not in each.features]
    ranking = load_ranker("stock").rank([s.features for s in signs], [s.state for s in signs])
    if ranking.best is None:
        return stated
    shown = signs[ranking.best].state
    if stated is None:
        return shown
    agreeing = {name for s in signs if s.state == shown for name in s.features if s.features[name]}
    if (stated, shown) == ("out_of_stock", "in_stock"):  # A sold-out page may keep its button.
        is_clear = "sizes_left" in agreeing or (
            {"phrase", "working_button"} <= agreeing and ranking.margin >= _CLEAR_MARGIN
        )
    else:
        is_clear = (stated, shown) == (
            "in_stock",
            "out_of_stock",
        ) and ranking.margin >= _CLEAR_MARGIN
    return shown if is_clear else stated


def _labelled_signs(area: ProductArea, labelled: list[LabelledValue]) -> Iterator[StockSign]:
    for text, start in labelled:
        folded = fold_prose(text)
        state = state_in(folded) or codes.availability(text) or stock_state(text)
        if state := state or ("in_stock" if _DAYS.search(folded) else None):
            box = area.page.box_at(start)
            features = {"labelled": 1, "far": not area.is_near(box, start)}
            yield StockSign(state, {"phrase": 1, **features, "qualified": _is_qualified(folded)})


def _phrase_signs(
    area: ProductArea, labelled: list[LabelledValue], last: int
) -> Iterator[StockSign]:
    page = area.page
    taken = {value.start for value in labelled}
    last_line = min(area.distance(last), _MAX_PANEL_LINES) + _LINES_AFTER
    seen = set()
    for start, end in area.near_lines:
        distance = area.distance(start)
        if not -2 * _LINES_BEFORE <= distance <= last_line + 2 * _LINES_AFTER:
            continue
        line = fold_prose(page.excerpt(start, min(end, start + _MAX_STATEMENT_LENGTH)))
        if (time := phrases("delivery_time").search(line)) and _DAYS.search(line, time.end()):
            yield StockSign("in_stock", {"delivery_time": 1})
        if phrases("choose").fullmatch(line):
            yield StockSign("in_stock", {"asks_for_size": 1})
        if phrases("sold").fullmatch(line):
            yield StockSign("out_of_stock", {"sold": 1})
        for piece in PIECE.finditer(page.text, start, min(end, start + _MAX_STATEMENT_LENGTH)):
            clauses = _CLAUSE_END.split(fold_prose(piece[0]).strip())
            text = next(filter(state_in, clauses), "")
            state, share = _phrase_in(text)
            if not state or piece.start() in taken:
                continue
            box = page.box_at(piece.start())
            is_label = ":" in page.text[piece.end() - 2 : piece.end() + 2] and share > 0.9
            if is_label or not area.is_own(box, piece.start()):
                continue
            is_marked = box.has_role("stock", 3)
            is_of_product = bool(phrases("this_product").search(line))
            before, _, after = line.partition(text)
            context = before[-_MAX_LABEL_LENGTH:] + text + _CLAUSE_END.split(after)[0][:20]
            features = {
                "phrase": 1,
                "stock_class": is_marked,
                "whole_text": share > 0.9,
                "this_product": is_of_product,
                "in_sentence": share < 0.5 and not is_marked and not is_of_product,
                "on_button": any(
                    b.tag in ("button", "input") or "buy" in b.roles for b in box.lineage(3)
                ),
                "in_link": any(b.tag == "a" and "link" in b.contents for b in box.lineage(2)),
                "in_name": start == area.heading.start and share < 0.9,
                "of_a_variant": _is_of_a_variant(area, box, piece[0], last),
                "qualified": _is_qualified(context),
                "offers_notice": text.startswith(("notify", "email")),
                "far": not -_LINES_BEFORE <= distance <= last_line,
            }
            if (key := (state, *features.values())) not in seen:  # Themes repeat a badge.
                seen.add(key)
                yield StockSign(state, features)


def _image_signs(area: ProductArea, last: int) -> Iterator[StockSign]:
    """Old shops show their stock as a picture, just after the price."""
    for box in area.page.boxes:
        if box.tag == "img" and area.heading.start < box.start <= last + _MAX_STATEMENT_LENGTH:
            state, share = _phrase_in(fold_prose(image_alt(box.node)[:_MAX_LABEL_LENGTH]))
            if state and share > 0.9 and area.is_own(box, box.start):
                yield StockSign(state, {"phrase": 1})


def _is_qualified(text: str) -> bool:
    """Whether a folded text has words beside its stock phrase that limit it, or is a question."""
    for words in _state_patterns().values():
        text = words.sub(" ", text)
    return "?" in text or bool(phrases("not_about_stock").search(text))


def _is_of_a_variant(area: ProductArea, box: TextBox, text: str, last: int) -> bool:
    for each in box.lineage(3):
        if each.covers(last) or not len(text) + 1 < each.length <= 2 * _MAX_LABEL_LENGTH:
            continue
        rest = area.page.text[each.start : each.end].replace(text, " ").split()
        is_bullet = each.tag == "li" and each.has_role("stock", 1)
        if rest and not is_bullet and (each.tag in ("li", "label") or is_size(" ".join(rest))):
            return True
    return is_size(re.split(r" ?[-–:(] ?", text)[0])


def _read_choices(area: ProductArea, last: int) -> tuple[bool, bool]:
    """Whether some sizes are sold out and others are not, and whether there is a choice at all."""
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
        label = (" ".join(node.text().split()) or attribute(node, "value"))[:_MAX_STATEMENT_LENGTH]
        is_sold_out = _is_disabled(node) or (
            state_in(fold(label)) == "out_of_stock" if is_option else _is_disabled(node.parent)
        )
        size = re.split(r" [-–/(]|[:(]", label)[0]
        has_choices |= not is_sold_out and (is_option or is_size(size))
        if is_size(size) and size != "0":
            group = groups[attribute(node, "name") or holder.mem_id]
            group[label] = group.get(label, False) or is_sold_out
    return any(len(set(group.values())) > 1 for group in groups.values()), has_choices


def _choice_holder(node: LexborNode) -> LexborNode:
    """The element that holds a choice and the others like it."""
    parent = node.parent or node
    is_wrapper = node.tag not in ("option", "li") and len(list(islice(parent.iter(), 2))) == 1
    return (parent.parent or parent) if is_wrapper else parent


def _is_disabled(node: LexborNode | None) -> bool:
    attributes = node.attributes if node is not None else {}
    is_marked = "disabled" in attributes or attributes.get("aria-disabled") == "true"
    return is_marked or bool(_DISABLED.search((attributes.get("class") or "")[:1000]))


def _is_styled_as_button(area: ProductArea, box: TextBox) -> bool:
    """Whether an element has text of its own, and the class or role of a button."""
    if not box.length or box.tag not in ("div", "span") or area.page.box_at(box.end - 1) is not box:
        return False
    is_button = _BUTTON_CLASS.search(attribute(box.node, "class") + attribute(box.node, "role"))
    return bool(is_button) and not box.is_within(*_CONTROLS)


def _is_buy_button(box: TextBox, label: str) -> bool:
    label = label or fold(image_alt(box.node))
    found = phrases("buy").search(label or fold(attribute(box.node, "title")))
    # "Buy" alone is a button, and "Buy gift cards" a link.
    is_label = found and (len(found[0]) > 7 or 2 * len(found[0]) > len(label))
    return bool(is_label) or ("buy" in box.roles and box.tag in _CONTROLS and not state_in(label))


@lru_cache(maxsize=1024)
def _phrase_in(text: str) -> tuple[str | None, float]:
    """The state that a folded text names first, and the share of its letters that name it."""
    found = [(m, state) for state, words in _state_patterns().items() if (m := words.search(text))]
    if not found:
        return None, 0
    match, state = min(found, key=lambda each: (each[0].start(), -len(each[0][0])))
    letters, matched = (sum(map(str.isalpha, each)) for each in (text, match[0]))
    is_denied = state == "in_stock" and _DENIAL.search(text[: match.end() + 3])
    # One word, such as "available", says less than a phrase does.
    share = (matched / letters) ** (1 if " " in match[0] else 2)
    return "out_of_stock" if is_denied else state, share


@cache
def _state_patterns() -> dict[str, re.Pattern[str]]:
    more = load_data("mapper.shops", "text")["availability"]
    lists = load_data("mapper.values", "values")["availability"]
    longest_first = sorted(lists, key=lambda state: state == "in_stock")  # "Not in stock" holds it.
    return {
        state: phrase_pattern(f"{lists[state]}, {more.get(state, '')}") for state in longest_first
    }
