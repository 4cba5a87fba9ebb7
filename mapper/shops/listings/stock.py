"""Reads the stock of each tile, and ignores a badge that every tile holds for its style sheet."""

from collections.abc import Iterator

from mapper.shops.listings.buttons import tile_buttons
from mapper.shops.listings.titles import TileText
from mapper.shops.visible.page_text import PIECE, TextBox
from mapper.shops.visible.stock import is_enabled
from mapper.shops.visible.stock_phrases import is_qualified, state_in
from mapper.shops.words import phrases
from mapper.values.text import fold_prose

_SOLD_OUT = "out_of_stock"
_IN_STOCK = "in_stock"
_MAX_PHRASE_LENGTH = 40


def find_stock(titles: list[TileText]) -> dict[TileText, str | None]:
    """Each tile's availability: by its words, or else its classes, or else its buy button."""
    worded = {title: list(_worded_states(title)) for title in titles}
    marked = {title: _marked_state(title) for title in titles}
    buyable = {title: _is_buyable(title) for title in titles}
    # A state in every tile is the template's, unless nothing in the list says otherwise.
    fixed = set.intersection(*map(set, worded.values())) - {_IN_STOCK}
    has_others = any(set(states) - fixed for states in worded.values())
    is_contradicted = has_others or any(buyable.values()) or len(set(marked.values())) > 1
    if not is_contradicted and (len(titles) == 1 or None not in marked.values()):
        fixed = set()
    found: dict[TileText, str | None] = {}
    for title in titles:
        states = {state for state in worded[title] if state not in fixed}
        if {_IN_STOCK, _SOLD_OUT} <= states:
            found[title] = marked[title]
        else:  # A pre-order may also be called available.
            state = min(states - {_IN_STOCK} or states, default=marked[title])
            found[title] = state or (_IN_STOCK if buyable[title] else None)
    return found


def _worded_states(title: TileText) -> Iterator[str]:
    for text, box in _short_texts(title):
        folded = fold_prose(text)
        state = state_in(folded)
        if state and not (is_qualified(folded) or title.tile.hides(box) or _is_choice(title, box)):
            yield state


def _short_texts(title: TileText) -> Iterator[tuple[str, TextBox]]:
    tile, outline = title.tile, title.tile.outline
    for start, end in tile.spans:
        for piece in PIECE.finditer(outline.page.text, start, end):
            at = piece.start()
            for line in piece[0].split("\n"):
                is_name = title.text in line or title.start <= at < title.end
                if 1 < len(line) <= _MAX_PHRASE_LENGTH and not is_name:
                    yield line, outline.page.box_at(at)
                at += len(line) + 1
    for box in tile.boxes:
        alt = outline.attributes(box).get("alt") if box.tag == "img" else None
        if alt and len(alt) <= _MAX_PHRASE_LENGTH // 2 and title.text not in alt:
            yield alt, box


def _is_choice(title: TileText, box: TextBox) -> bool:
    """Whether an element is about one size or colour."""
    tile = title.tile
    inside = (each for each in tile.lineage(box) if not each.covers(title.start))
    return any(each.tag == "label" or "choice" in tile.outline.kinds(each) for each in inside)


def _marked_state(title: TileText) -> str | None:
    """What the classes of the elements around the name say."""
    tile = title.tile
    prices = [box for amount in tile.amounts[:1] for box in tile.lineage(amount.box)]
    kinds = {k for box in (*tile.lineage(title.box), *prices) for k in tile.outline.kinds(box)}
    return next((state for state in (_SOLD_OUT, _IN_STOCK) if state in kinds), None)


def _is_buyable(title: TileText) -> bool:
    page = title.tile.outline.page
    buttons = (box for box in tile_buttons(title) if not title.tile.hides(box) and is_enabled(box))
    return any(phrases("buy").search(fold_prose(page.excerpt(b.start, b.end))) for b in buttons)
