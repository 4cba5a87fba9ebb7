"""Reads whether a product can be bought from the page's words, buttons and choice of sizes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mapper.html.elements import attribute, image_alt
from mapper.shops.product import PageProduct, stock_state
from mapper.shops.ranking import Features, load_ranker
from mapper.shops.visible.labels import LabelledValue
from mapper.shops.visible.page_text import PIECE, TextBox
from mapper.shops.visible.product_area import ProductArea
from mapper.shops.visible.sizes import is_disabled, is_size, read_choices
from mapper.shops.visible.stock_phrases import is_qualified, offers_notice, phrase_in, state_in
from mapper.shops.words import phrases
from mapper.values import codes
from mapper.values.text import fold, fold_prose

_MAX_LABEL_LENGTH = 40
_MAX_STATEMENT_LENGTH = 120
_LINES_BEFORE = 4
_MAX_PANEL_LINES = 60
_LINES_AFTER = 8
_MAX_STATEMENT_WORDS = 9
_CLEAR_MARGIN = 0.75
_MARKS = {"○": "in_stock", "◎": "in_stock", "△": "in_stock", "×": "out_of_stock"}
"""How Japanese shops write their stock."""
_CONTROLS = ("a", "button", "input")
_CLAUSE_END = re.compile(r"[.!](?:\s|$)| [-–] ")
_DAYS = re.compile(r"\d ?(?:\w+ )?(?:days?|\w*tage|jours|dias|giorni|\w*dagen|dni|дн\w*|h\b)")
_HIDING_RULE = re.compile(r"(?i)display\s*:\s*none|visibility|opacity|@import")
_BUTTON_CLASS = re.compile(r"(?i)btn|button|buy|cart|basket")


class StockSign(NamedTuple):
    """A phrase, a button or a choice of sizes, and the availability that it points to."""

    state: str
    features: Features


def buy_buttons(area: ProductArea) -> list[TextBox]:
    page = area.page
    return [
        box
        for box in area.boxes_in_reach
        if box.length <= _MAX_LABEL_LENGTH * (3 if box.tag == "button" else 1)
        and (box.tag in _CONTROLS or "buy" in box.roles or _is_styled_as_button(area, box))
        and area.is_near(box, box.start)
        and not (area.is_separate(box.margin) and box.start < area.heading.start)
        and _is_buy_button(box, fold_prose(page.excerpt(box.start, box.end)))
    ]


def is_enabled(button: TextBox) -> bool:
    controls = (box for box in button.lineage(3) if box is button or box.tag in _CONTROLS)
    return not any(is_disabled(box.node) for box in controls)


def stock_signs(
    area: ProductArea, labelled: list[LabelledValue], buttons: list[TextBox], last: int
) -> list[StockSign]:
    """The signs from the name to just past `last`, which is the price or the button."""
    can_buy = any(map(is_enabled, buttons))
    sizes, has_choices = read_choices(area, last)
    signs = [*_labelled_signs(area, labelled), *_phrase_signs(area, labelled, last)]
    signs += _image_signs(area, last)
    for at, (state, features) in enumerate(signs):
        if state == "out_of_stock":
            is_contradicted = can_buy and not features.get("labelled")
            is_plain = bool(features.get("whole_text")) and not features["after_qualifier"]
            context = {
                "despite_button": is_contradicted,
                "surely_shown": is_contradicted and is_plain and not _may_hide_text(area),
                "in_place_of_button": not can_buy and features.get("short_sentence", False),
            }
            signs[at] = StockSign(state, {**features, **context})
        elif state != "in_stock":
            signs[at] = StockSign(state, {**features, "on_order": 1})
    is_waiting = bool(buttons) and has_choices and not can_buy
    found = {
        "working_button": can_buy,
        "button_awaits_choice": is_waiting,
        "sizes_left": {True, False} in sizes,
    }
    if sizes and all(group == {True} for group in sizes):
        signs.append(StockSign("out_of_stock", {"no_size_left": 1}))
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
    scored = zip(signs, ranking.scores, strict=True)
    counted = (sign.features for sign, score in scored if sign.state == shown and score > 0)
    agreeing = {name for features in counted for name in features if features[name]}
    if (stated, shown) == ("out_of_stock", "in_stock"):  # A sold-out page may keep its button.
        is_clear = "sizes_left" in agreeing or (
            {"phrase", "working_button"} <= agreeing and ranking.margin >= _CLEAR_MARGIN
        )
    else:
        is_sold_out = (stated, shown) == ("in_stock", "out_of_stock") and "phrase" in agreeing
        is_clear = is_sold_out and (ranking.margin >= _CLEAR_MARGIN or "labelled" in agreeing)
    return shown if is_clear else stated


def _may_hide_text(area: ProductArea) -> bool:
    """Whether the page has a style sheet or a script that could hide a badge."""
    tree = area.page.boxes[0].node.parser
    if tree.css_first('link[rel~="stylesheet" i], script:not([type*="json" i])'):
        return True
    return any(_HIDING_RULE.search(style.text()) for style in tree.css("style"))


def _labelled_signs(area: ProductArea, labelled: list[LabelledValue]) -> Iterator[StockSign]:
    for text, start in labelled:
        folded = fold_prose(text)
        state = state_in(folded) or _MARKS.get(text) or codes.availability(text) or _counted(text)
        if state := state or ("in_stock" if _DAYS.search(folded) else None):
            box = area.page.box_at(start)
            features = {"labelled": 1, "far": not area.is_near(box, start)}
            yield StockSign(state, {"phrase": 1, **features, "qualified": is_qualified(folded)})


def _counted(text: str) -> str | None:
    """The state for a number of pieces, with a unit in any language."""
    count = re.fullmatch(r"(\d{1,6}) ?[^\W\d]{1,2}\.?", text)
    return stock_state(count[1] if count else text)


def _phrase_signs(
    area: ProductArea, labelled: list[LabelledValue], last: int
) -> Iterator[StockSign]:
    page = area.page
    taken = {value.start for value in labelled}
    last_line = min(area.distance(last), _MAX_PANEL_LINES) + _LINES_AFTER
    seen: set[object] = set()
    line = ""
    for start, end in area.near_lines:
        distance = area.distance(start)
        if not -2 * _LINES_BEFORE <= distance <= last_line + 2 * _LINES_AFTER:
            continue
        previous = line
        line = fold_prose(page.excerpt(start, min(end, start + _MAX_STATEMENT_LENGTH)))
        if (time := phrases("delivery_time").search(line)) and _DAYS.search(line, time.end()):
            yield StockSign("in_stock", {"delivery_time": 1})
        if phrases("choose").fullmatch(line):
            yield StockSign("in_stock", {"asks_for_size": 1})
        if phrases("sold").fullmatch(line):
            yield StockSign("out_of_stock", {"sold": 1})
        is_in_panel = 0 < distance <= last_line
        if is_in_panel and offers_notice(line) and "notice" not in seen:
            seen.add("notice")
            yield StockSign("out_of_stock", {"offers_notice": 1})
        for piece in PIECE.finditer(page.text, start, min(end, start + _MAX_STATEMENT_LENGTH)):
            clauses = _CLAUSE_END.split(fold_prose(piece[0]).strip())
            text = next(filter(state_in, clauses), "")
            state, share = phrase_in(text)
            if not state or piece.start() in taken or offers_notice(text):
                continue
            box = page.box_at(piece.start())
            is_label = ":" in page.text[piece.end() - 2 : piece.end() + 2] and share > 0.9
            if is_label or not area.is_own(box, piece.start()):
                continue
            is_marked = box.has_role("stock", 3)
            is_of_product = bool(phrases("this_product").search(line))
            before, _, after = line.partition(text)
            context = before[-_MAX_LABEL_LENGTH:] + text + _CLAUSE_END.split(after)[0][:20]
            is_short = share > 0 and line.count(" ") < _MAX_STATEMENT_WORDS
            is_in_sentence = share < 0.5 and not is_marked and not is_of_product
            features = {
                "phrase": 1,
                "stock_class": is_marked,
                "whole_text": share > 0.9,
                "this_product": is_of_product,
                "in_sentence": is_in_sentence,
                "short_sentence": is_in_sentence and is_short,
                "on_button": any(
                    b.tag in ("button", "input") or "buy" in b.roles for b in box.lineage(3)
                ),
                "in_link": any(b.tag == "a" and "link" in b.contents for b in box.lineage(2)),
                "in_name": start == area.heading.start and share < 0.9,
                "of_a_variant": _is_of_a_variant(area, box, piece[0], last),
                "qualified": is_qualified(context),
                "after_qualifier": is_qualified(previous),
                "far": not -_LINES_BEFORE <= distance <= last_line,
            }
            if (key := (state, *features.values())) not in seen:  # Themes repeat a badge.
                seen.add(key)
                yield StockSign(state, features)


def _image_signs(area: ProductArea, last: int) -> Iterator[StockSign]:
    """Old shops show their stock as a picture, just after the price."""
    for box in area.page.boxes_from(area.heading.start + 1, last + _MAX_STATEMENT_LENGTH + 1):
        if box.tag == "img":
            name = attribute(box.node, "src").rpartition("/")[2]
            text = image_alt(box.node) or re.sub("[-_]", " ", name.partition(".")[0])
            state, share = phrase_in(fold_prose(text[:_MAX_LABEL_LENGTH]))
            if state and share > 0.9 and area.is_own(box, box.start - 1):
                yield StockSign(state, {"phrase": 1})


def _is_of_a_variant(area: ProductArea, box: TextBox, text: str, last: int) -> bool:
    for each in box.lineage(3):
        if each.covers(last) or not len(text) + 1 < each.length <= 2 * _MAX_LABEL_LENGTH:
            continue
        rest = area.page.text[each.start : each.end].replace(text, " ").split()
        is_bullet = each.tag == "li" and each.has_role("stock", 1)
        if rest and not is_bullet and (each.tag in ("li", "label") or is_size(" ".join(rest))):
            return True
    return is_size(re.split(r" ?[-–:(] ?", text)[0])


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
