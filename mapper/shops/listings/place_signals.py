"""Signals of whether a section is the page's content, or something around it."""

from mapper.shops.listings.landmarks import Landmarks
from mapper.shops.listings.sections import CAROUSEL, HIDDEN, PICK, SORTABLE, ListSection
from mapper.shops.visible.page_text import TextBox
from mapper.shops.words import has_phrase
from mapper.values.text import fold

_MAX_CAPTION_LENGTH = 80
_MAX_PICKS = 20


def place_signals(section: ListSection, landmarks: Landmarks, low: int) -> dict[str, float]:
    """`low` is where the section before this one ends."""
    count, h1 = len(section.titles), landmarks.heading
    regions = _regions(section, landmarks)
    kinds = {kind for box in regions for kind in landmarks.outline.kinds(box)}
    tags = {box.tag for box in regions}
    caption = _caption(section, landmarks, low)
    is_related = "related" in kinds or any(
        has_phrase(caption, *name) for name in (("others",), ("related", "listings"))
    )
    # Only a main list is long and has a pager of its own, whatever its wrappers are called.
    is_paged = (
        count >= 12
        and "carousel" not in kinds
        and any(landmarks.has_control(box.start, box.end) for box in regions[:3])
    )
    is_large = count >= 8 or (
        count > 2 and 3 * (section.end - section.start) > len(landmarks.text.text)
    )
    is_beside = ("aside" in tags or "side" in kinds) and not is_paged
    is_hidden = section.titles[0].tile.parts[0].hidden in regions
    return {
        "it is shown because of another product": is_related and not is_paged,
        "it is in a menu, header or footer": max(
            bool(tags & {"nav", "footer", "header"}), 0.6 * ("frame" in kinds and not is_paged)
        ),
        HIDDEN: is_hidden and section.share(lambda t: t.tile.parts[0].hidden) == 1,
        "it is beside the content": is_beside * (0.25 if is_large else 1),
        PICK: "picks" in kinds or has_phrase(caption, "picks", "listings"),
        CAROUSEL: "carousel" in kinds,
        "it comes before the heading": h1 is not None and section.end <= h1.start,
        "the page found nothing": count <= _MAX_PICKS
        and landmarks.found_nothing_before(section.start),
        SORTABLE: _is_sortable(section, landmarks),
        "the page links to a cart": landmarks.has_cart_link,
    }


def _regions(section: ListSection, landmarks: Landmarks) -> list[TextBox]:
    """The elements around a section. One that has the page's heading or half its text is none."""
    h1, size = landmarks.heading, section.end - section.start
    around = list(section.titles[0].tile.parts[0].lineage(40))[len(section.titles) > 1 :]
    return [
        box
        for box in around
        if box.parent and box.tag != "main" and not (h1 and box.covers(h1.start + 1))
        if 2 * box.length < len(landmarks.text.text) or box.length < 1.2 * size + 100
    ]


def _caption(section: ListSection, landmarks: Landmarks, low: int) -> str:
    """The heading of a section, or the short line before it. The page's own heading is none."""
    page = landmarks.text
    heading = landmarks.last_heading(max(low, section.start - 150), section.start)
    if landmarks.has_control(heading.end if heading else section.start - 60, section.start):
        return ""
    if heading:
        text = page.excerpt(heading.start, heading.end)
        is_pages = heading is landmarks.heading or fold(text) in fold(landmarks.page.title)
        is_caption = heading.length <= _MAX_CAPTION_LENGTH and not _is_elsewhere(heading, section)
        return text if is_caption and not is_pages else ""
    start, end = page.line_at(section.start - 1)
    is_control = page.box_at(start).is_within("a", "label", "button", "li", "option")
    is_caption = low <= start and end <= section.start and end - start < 50
    return page.excerpt(start, end) if is_caption and not is_control else ""


def _is_elsewhere(heading: TextBox, section: ListSection) -> bool:
    """Whether a heading belongs to a side part that ends before the section."""
    side = heading.margin or heading.aside
    if side is None or side in section.titles[0].box.lineage(40):
        return False
    return heading.length + 40 < side.length


def _is_sortable(section: ListSection, landmarks: Landmarks) -> bool:
    text, start, end = landmarks.text.text, section.start, section.end
    near = f"{text[max(start - 250, 0) : start]} {text[end : end + 120]} {landmarks.name}"
    return landmarks.has_control(start - 3000, end + 300) or has_phrase(near, "results", "listings")
