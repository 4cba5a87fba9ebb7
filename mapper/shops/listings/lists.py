"""Finds a page's lists. Of lists within lists, it keeps the one whose tiles are single products."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from mapper.html.links import absolute_url
from mapper.shops.listings.tiles import (
    MAX_TILE_LENGTH,
    Outline,
    Tile,
    levels,
    sibling_tiles,
    unwrapped_tiles,
)
from mapper.shops.listings.titles import TileText, find_titles, other_names
from mapper.shops.visible.amounts import ShownAmount
from mapper.shops.visible.page_text import TextBox
from mapper.shops.words import name_similarity, phrases

_MAX_LONE_TRIES = 16


@dataclass(eq=False)
class TileList:
    """Tiles of one template, wherever they are on the page, by their titles."""

    titles: list[TileText]

    def share(self, test: Callable[[TileText], object]) -> float:
        return sum(bool(test(title)) for title in self.titles) / len(self.titles)

    @cached_property
    def variety(self) -> float:
        return len({title.text for title in self.titles}) / len(self.titles)

    @cached_property
    def pictured(self) -> float:
        return self.share(lambda title: title.tile.has("img"))

    @cached_property
    def strength(self) -> float:
        """How much each tile looks like a whole product, and not like a part of one."""
        named = self.share(lambda title: title.link) + self.share(lambda title: title.is_marked)
        return 2 * self.pictured + named + 3 * self.variety

    @property
    def is_linked_or_pictured(self) -> bool:
        return any(title.tile.has("link") or title.tile.has("img") for title in self.titles)

    @property
    def is_certain(self) -> bool:
        return self.pictured > 0.5 and self.strength >= 5.4 and len(self.titles) > 2


def find_lists(outline: Outline) -> list[TileList]:
    """The page's lists. No amount is in two of them."""
    holders: dict[int, TileText] = {}
    """By its position, the title of the tile that each amount is in."""
    lists: dict[TileText, TileList] = {}
    closed: set[TextBox] = set()
    h1s = [box.start for box in outline.page.boxes if box.tag == "h1" and box.length > 1]
    h1s = h1s if len(h1s) < 3 else []

    def consider(tiles: list[Tile]) -> None:
        headed = [tile for tile in tiles if any(tile.start <= at < tile.end for at in h1s)]
        if len(headed) == 1:  # That one is the page's content, and no tile.
            tiles = [tile for tile in tiles if tile not in headed]
        titles = list(find_titles(tiles).values()) if len(tiles) > 1 else []
        if 2 * len(titles) <= len(tiles):
            return
        outer = TileList(titles)
        inner = [{holders[a.start] for a in t.amounts if a.start in holders} for t in tiles]
        rivals = Counter(lists[title] for each in inner for title in each)
        if not all(_outranks(outer, rival, count) for rival, count in rivals.items()):
            return
        lists.update(dict.fromkeys(titles, outer))
        holders.update((a.start, title) for title in titles for a in title.tile.amounts)
        for title in titles if outer.is_certain else ():
            box = title.tile.parts[0].parent
            while box and box not in closed:
                closed.add(box)
                box = box.parent

    for level in levels(outline):
        level = [box for box in level if box not in closed]
        runs = [tile for box in level for tile in unwrapped_tiles(outline, box)]
        if runs:
            consider(runs)
        for tiles in sibling_tiles(outline, [box for box in level if box not in closed]):
            consider(tiles)
    kept: dict[TileList, list[TileText]] = {}
    for title in sorted(set(holders.values()), key=lambda each: each.tile.start):
        kept.setdefault(lists[title], []).append(title)
    found = [*map(TileList, kept.values())]
    # A few lines with no link may be the prices of a tile that has no siblings.
    bare = [each for each in found if len(each.titles) < 5 and not each.is_linked_or_pictured]
    lines = {title for each in bare for title in each.titles}
    loose = [a for a in outline.amounts if a.start not in holders or holders[a.start] in lines]
    lone = list(_lone_tiles(outline, loose, closed))
    spans = [range(each.titles[0].tile.start, each.titles[0].tile.end) for each in lone]
    taken = [each for each in bare if any(each.titles[0].start in span for span in spans)]
    return [each for each in found if each not in taken] + lone


def _outranks(outer: TileList, inner: TileList, held: int) -> bool:
    """Whether the outer tiles are the products, and the `held` inner ones parts of them."""
    spans = {title.start for title in inner.titles}
    if outer.share(lambda title: title.start in spans) > 0.5:  # Rows, named by their first tile.
        return held <= len(outer.titles) or inner.variety <= 0.5 < outer.variety
    is_section = held > 2 * len(outer.titles) and inner.variety > 0.7
    return outer.strength > inner.strength + 2 * is_section


def _lone_tiles(
    outline: Outline, loose: list[ShownAmount], closed: set[TextBox]
) -> Iterator[TileList]:
    """Lists of one: the element around an amount that also has a linked name."""
    end, free = 0, set(loose)
    tried: set[TextBox] = set()
    for amount in loose:
        aside = amount.box.aside
        is_framed = aside is not None and 2 * aside.length < len(outline.page.text)
        if amount.start < end or amount.box.hidden or is_framed or len(tried) > _MAX_LONE_TRIES:
            continue
        around = [b for b in amount.box.lineage(10) if b.length <= MAX_TILE_LENGTH // 6]
        around = [b for b in around if "link" in b.contents and b.parent and b not in closed]
        for index, box in enumerate(around):
            if box in tried:
                break
            tried.add(box)
            title = next(iter(find_titles([outline.tile([box])]).values()), None)
            if title and (title.link or title.is_marked):
                wider = (b for b in around[index:] if b.length <= 2 * box.length + 60)
                box = next((b for b in wider if "img" in b.contents), box)
                title = next(iter(find_titles([outline.tile([box])]).values()), None)
                if title and _is_a_tile(title) and free.issuperset(title.tile.amounts):
                    yield TileList([title])
                end = box.end
                break


def _is_a_tile(title: TileText) -> bool:
    """Whether an element with no sibling like it is made as tiles are."""
    tile, box = title.tile, title.tile.parts[0]
    if any(each.tag == "h1" for each in tile.boxes) or not tile_link(title):
        return False
    is_entry = any(
        b.tag in ("li", "tr", "article") or "goods" in tile.outline.kinds(b) for b in box.lineage(2)
    )
    is_pictured = any(each.tag == "a" and {"img", "link"} <= each.contents for each in tile.boxes)
    if title.link is None:
        return is_pictured and name_similarity(title.text, *other_names(tile)) > 0.6
    targets = {tile.outline.attributes(b).get("href") for b in tile.boxes if b.tag == "a"}
    is_row = is_entry and box.length < 200 and len(targets) < 3  # With more links, it is a menu.
    return is_pictured or title.is_marked or is_row


def tile_link(title: TileText) -> str | None:
    """Where a tile leads, as written: by its name's link, its picture's, or any but a button's."""
    tile = title.tile
    links = [box for box in tile.boxes if box.tag == "a" and "link" in box.contents]
    around = [box for box in tile.parts[0].lineage() if box.tag == "a"]
    links.sort(key=lambda box: (box is not title.link, "img" not in box.contents, box.length > 1))
    for box in (*links, *around):
        target = tile.outline.attributes(box).get("href") or ""
        is_action = "buy" in box.roles or phrases("actions", "listings").search(target.lower())
        if not (is_action and (box is not title.link or box.length < 12)) and absolute_url(
            target, None
        ):
            return target
    return None
