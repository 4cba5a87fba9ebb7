"""Picks each tile's photo, and not a badge, a logo or the stand-in for a lazy picture."""

import re
from collections import Counter
from collections.abc import Iterator

from mapper.html.elements import Attributes
from mapper.html.pictures import looks_like_address, picture_addresses
from mapper.shops.listings.lists import tile_link
from mapper.shops.listings.titles import TileText

_BACKGROUND = re.compile(r"""url\(\s*['"]?([^'")]+)""")
_NOT_A_PHOTO = re.compile(
    r"(?i)^data:|\.svg|\{|\b(?:blank|spacer|pixel|placeholder|loading|loader|lazy|spinner|icons?"
    r"|stars?|badges?)\b[^/]*$"
)
_MAX_PICTURES = 6


def find_images(titles: list[TileText]) -> dict[TileText, str]:
    """The address of each tile's photo, as written."""
    found = {title: dict(_pictures(title)) for title in titles}
    uses = Counter(source for sources in found.values() for source in sources)
    return {
        title: min(sources, key=lambda source: (not sources[source], uses[source] > 1))
        for title, sources in found.items()
        if sources
    }


def _pictures(title: TileText) -> Iterator[tuple[str, bool]]:
    """Addresses, each with whether its picture links to the product."""
    tile, attributes = title.tile, title.tile.outline.attributes
    target, count = tile_link(title), 0
    for box in tile.boxes:
        if count < _MAX_PICTURES and (source := _source(box.tag, attributes(box))):
            count += 1
            yield source, any(attributes(b).get("href") == target for b in tile.lineage(box))
    for part in () if count else tile.parts:
        fallback = part.node.css_first("noscript img")
        if fallback and (source := _source("img", fallback.attributes)):
            yield source, False


def _source(tag: str, attributes: Attributes) -> str | None:
    if tag not in ("img", "source"):
        styled = _BACKGROUND.search(attributes.get("style") or "")
        sources = [attributes.get("data-bg") or "", styled[1] if styled else ""]
    else:
        sources = picture_addresses(attributes)
    return next((s for s in sources if looks_like_address(s) and not _NOT_A_PHOTO.search(s)), None)
