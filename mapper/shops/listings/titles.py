"""Aligns the texts of similar tiles in columns, and picks the column that names the products."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

from mapper.html.visibility import is_for_screen_readers
from mapper.shops.listings.tiles import Span, Tile
from mapper.shops.visible.page_text import BOUNDARY, PIECE, TextBox
from mapper.shops.words import MAX_NAME_LENGTH, bigrams, clean_name, name_similarity, phrases
from mapper.values.price_labels import is_price_label, label_pattern
from mapper.values.text import fold

_LINE = re.compile(r"[^\n]+")
_WORDS = re.compile(r"[^\W\d_]+")
_ELLIPSIS = re.compile(r"\s*(?:\.{2,}|…)$")
_JOINT = re.compile(rf"(?<=\w){BOUNDARY}(?=\w)")
_HIGHLIGHT_TAGS = ("b", "em", "mark", "strong", "sub", "sup")
_EDGES = f" \n{BOUNDARY}-–—:|·•,("
_SAMPLE_SIZE = 4
_MAX_CELLS = 40


@dataclass(eq=False, slots=True)
class TileText:
    """A text in a tile that may be the product's name."""

    tile: Tile
    text: str
    start: int
    end: int
    box: TextBox
    link: TextBox | None = None
    is_marked: bool = False
    """Whether its tag or class calls it a name."""
    score: float = 0


def find_titles(tiles: list[Tile]) -> dict[Tile, TileText]:
    """The name in each tile that has one."""
    places: defaultdict[tuple[str, ...], dict[Tile, list[TileText]]] = defaultdict(dict)
    for tile in tiles:
        for cell in _cells(tile):
            around = [*tile.lineage(cell.box)][:2]
            place = tuple(tile.outline.label(box) for box in around if box not in tile.parts)
            places[place].setdefault(tile, []).append(cell)
    best: dict[Tile, TileText] = {}
    for rows in places.values():
        for cell in _scored(list(rows.values()), len(rows) / len(tiles)):
            if cell.score > (best[cell.tile].score if cell.tile in best else 0):
                best[cell.tile] = cell
    for cell in best.values():
        _mark(cell)
    return {tile: best[tile] for tile in tiles if tile in best}


def full_title(title: TileText) -> str:
    """A tile's name, whole if the tile cuts it short."""
    text = _spaced(title)
    stem = _ELLIPSIS.sub("", text)
    if stem != text:
        longer = (name for name in other_names(title.tile) if len(name) > len(stem))
        text = next((n for n in longer if n.startswith(stem) and not _ELLIPSIS.search(n)), text)
    return clean_name(text) if "&" in text else text


def _spaced(title: TileText) -> str:
    """A name with a space between a brand and a model that only the style sheet sets apart."""
    page = title.tile.outline.page

    def gap(found: re.Match[str]) -> str:
        at = title.start + found.start()
        is_highlight = any(page.box_at(each).tag in _HIGHLIGHT_TAGS for each in (at - 1, at + 1))
        return " " if page.text[at + 1].isupper() and not is_highlight else ""

    raw = page.text[title.start : title.end]
    spaced = _JOINT.sub(gap, raw)
    return title.text if spaced == raw else " ".join(spaced.replace(BOUNDARY, "").split())


def other_names(tile: Tile) -> list[str]:
    """What the tile's pictures and links are called in their attributes."""
    named = (tile.outline.attributes(box) for box in tile.boxes if box.tag in ("a", "img"))
    names = (each.get(key) for each in named for key in ("title", "alt", "aria-label"))
    return [" ".join(name.split()) for name in names if name][:8]


def _cells(tile: Tile) -> Iterator[TileText]:
    outline, text = tile.outline, tile.outline.page.text
    spans: dict[Span, None] = {}
    for start, end in _spans(tile):
        raw = text[start:end]
        start, end = end - len(raw.lstrip(_EDGES)), start + len(raw.rstrip(_EDGES))
        if 1 < end - start <= 2 * MAX_NAME_LENGTH and (start, end) not in spans:
            spans[start, end] = None
            if name := _name_in(text[start:end]):
                yield TileText(tile, name, start, end, outline.owner(start, end))
        if len(spans) > _MAX_CELLS:
            break
    for box in tile.boxes:
        if box.tag == "img" and (name := _name_in(outline.attributes(box).get("alt") or "")):
            yield TileText(tile, name, box.start, box.start, box)
            break


def _spans(tile: Tile) -> Iterator[Span]:
    """Headings and links, lines as far as they run between amounts, and the pieces of those."""
    outline, text = tile.outline, tile.outline.page.text
    for box in tile.boxes:
        if box.tag == "a" or "heading" in box.roles:
            inside = outline.amounts_in(box.start, box.end) if box in outline.priced else []
            body = text[box.start : box.end].strip()
            # In "$50 Gift Card" the amount is part of the name.
            is_one_text = (
                len(inside) < len(tile.amounts) and BOUNDARY not in body and "\n" not in body
            )
            if is_one_text or (not inside and body.count("\n") < 2):
                yield box.start, box.end
    for start, end in tile.spans:
        edges = [edge for a in tile.amounts if start <= a.start < end for edge in (a.start, a.end)]
        for low, high in zip([start, *edges[1::2]], [*edges[::2], end], strict=True):
            for line in _LINE.finditer(text, low, high):
                yield line.span()
                if BOUNDARY in line[0]:
                    yield from (piece.span() for piece in PIECE.finditer(text, *line.span()))


@lru_cache(maxsize=4096)
def _name_in(raw: str) -> str | None:
    """A text on one line, unless it is a button's, a badge's or a price's label."""
    text = " ".join(raw.replace(BOUNDARY, "").split())
    if len(text) > 40:
        return text
    words = " ".join(_WORDS.findall(fold(text)))
    patterns = phrases("controls", "listings"), phrases("buy"), label_pattern("neutral")
    is_control = is_price_label(words) or any(each.fullmatch(words) for each in patterns)
    return None if is_control or not (words or text.isdigit()) else text


def _scored(rows: list[list[TileText]], coverage: float) -> Iterator[TileText]:
    """Score the texts that the tiles have at one place, a column at a time."""
    usual = Counter(map(len, rows)).most_common(1)[0][0]
    scores = []
    for column in zip(*(row for row in rows if len(row) == usual), strict=True):
        distinct = len({cell.text for cell in column})
        variety = (distinct - 1) / (len(column) - 1) if len(column) > 1 else 0.5
        shared = 3 * coverage + 3 * min(1.5 * variety, 1) - 3 * (variety == 0) - 2
        sample = column[:: max(len(column) // _SAMPLE_SIZE, 1)][:_SAMPLE_SIZE]
        score = shared + fmean(map(_cell_score, sample))
        scores.append((score, shared))
        for cell in column:
            cell.score = score
            yield cell
    # In a tile with a text more or less, such as a badge, the order says nothing.
    score, shared = max(scores)
    for cell in (cell for row in rows if len(row) != usual for cell in row if score > 3):
        cell.score = shared + _cell_score(cell)
        yield cell


def _mark(cell: TileText) -> list[TextBox]:
    """Note a text's link and whether it is marked as a name. Returns the elements close around."""
    tile = cell.tile
    lineage = list(tile.lineage(cell.box))
    limit = cell.end - cell.start + 40
    close = [box for box in lineage[:4] if box.length <= limit and box not in tile.outline.priced]
    close = close or lineage[:1]
    cell.link = next((box for box in lineage if box.tag == "a" and "link" in box.contents), None)
    cell.is_marked = any("heading" in b.roles or "name" in tile.outline.kinds(b) for b in close)
    return close


def _is_call_to_action(cell: TileText) -> bool:
    """Whether a text is like "Shop Oak Table", in a tile that also says "Oak Table"."""
    verb, _, rest = cell.text.partition(" ")
    rest, shown = rest.rstrip(" >›»→"), cell.tile.text
    is_verb = any(
        each.fullmatch(fold(verb)) for each in (phrases("controls", "listings"), phrases("buy"))
    )
    return is_verb and len(rest) > 2 and shown.count(rest) > max(shown.count(cell.text), 1)


def _cell_score(cell: TileText) -> float:
    tile, text, outline = cell.tile, cell.text, cell.tile.outline
    close = _mark(cell)
    is_picture = cell.box.tag == "img"
    score = 1.5 * any("heading" in box.roles for box in close)
    score += 1.5 * any("name" in outline.kinds(box) for box in close)
    score += 1.0 * any("title" in box.roles for box in close)
    score -= 3.0 * any("not_name" in outline.kinds(box) for box in close[:2])
    score -= 2.0 * any("price" in box.roles for box in close[:1] if box not in tile.parts)
    if cell.link:
        target = outline.attributes(cell.link).get("href") or ""
        pictured = (b for b in tile.boxes if b.tag == "a" and {"img", "link"} <= b.contents)
        targets = {outline.attributes(box).get("href") for box in pictured}
        score += 1.5 + (0 if not targets else 0.5 if target in targets else -1)
        slug = bigrams(target.partition("?")[0][-120:])
        score += 1.0 * len(bigrams(text) & slug) / max(len(bigrams(text)), 8)
    if is_picture:
        return score - 2.0
    score -= 6.0 * _is_call_to_action(cell)
    score += 2.5 * name_similarity(text, *other_names(tile))
    letters = sum(map(str.isalpha, text))
    score += min(letters if text.isascii() else 2 * letters, 16) / 8 - 1
    score -= 1.0 * (len(text) > 120) + 1.0 * (len(text) > 60 and text.endswith("."))
    score -= 1.5 * (
        "\n" in outline.page.text[cell.start : cell.end] and "heading" not in cell.box.roles
    )
    score -= 1.0 * (cell.start - tile.start) / (tile.end - tile.start + 1)
    score -= 2.0 * tile.hides(cell.box) + 2.0 * any(box.tag == "button" for box in close)
    classes = outline.attributes(outline.page.box_at(cell.start)).get("class") or ""
    return score - 1.0 * is_for_screen_readers(classes)
