"""Tells the buttons that buy a listed product."""

from mapper.shops.listings.tiles import Outline
from mapper.shops.listings.titles import TileText
from mapper.shops.visible.page_text import TextBox
from mapper.shops.words import phrases
from mapper.values.text import fold

BUTTON_TAGS = ("a", "button", "input")


def has_buy_button(title: TileText) -> bool:
    return bool(tile_buttons(title))


def tile_buttons(title: TileText) -> list[TextBox]:
    tile = title.tile
    return [b for b in tile.boxes if b is not title.link and is_buy_button(tile.outline, b)]


def is_buy_button(outline: Outline, box: TextBox) -> bool:
    if "buy" in box.roles:
        return True
    if box.tag not in BUTTON_TAGS or not 1 < box.length < 40:
        return False
    return bool(phrases("buy").fullmatch(fold(outline.page.excerpt(box.start, box.end))))
