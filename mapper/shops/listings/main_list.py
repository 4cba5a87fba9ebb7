"""Scores the sections of a page's lists by named signals, and picks those of the main list."""

import math
from collections.abc import Callable

from mapper.html import links
from mapper.shops.listings.content_signals import ContentSignals
from mapper.shops.listings.landmarks import Landmarks
from mapper.shops.listings.place_signals import place_signals
from mapper.shops.listings.sections import (
    CAROUSEL,
    HIDDEN,
    PICK,
    SORTABLE,
    ListSection,
    find_sections,
)
from mapper.shops.listings.titles import TileText

_MIN_SEQUEL_SCORE = -2.5
_SURE_SCORE = 2


def scored_sections(
    landmarks: Landmarks, is_stated: Callable[[TileText], object]
) -> list[ListSection]:
    """The sections of all lists. `is_stated` tells the tiles that markup or scripts describe."""
    sections = find_sections(landmarks)
    content = ContentSignals(landmarks, sections)
    for section in sections:
        low = max((each.end for each in sections if each.end <= section.start), default=0)
        section.signals = content.of(section) | place_signals(section, landmarks, low)
        section.signals["the markup or scripts name the same products"] = section.share(is_stated)
    return sections


def main_list(sections: list[ListSection], landmarks: Landmarks) -> list[ListSection]:
    """The best section and those that continue it, in the page's order."""
    passing = [each for each in sections if each.score >= 0]
    results = [
        s for s in passing if s.score >= _SURE_SCORE and s.signals[SORTABLE] and not s.side_signals
    ]
    if results:  # However few they are, they beat the shop's picks that follow them.
        passing = [s for s in passing if not s.signals[PICK] or s.start < results[0].start]
    if not passing:
        return []
    best = max(passing, key=lambda each: each.score + math.log2(len(each.titles)))
    return [each for each in sections if each is best or _continues(each, best, landmarks)]


def _continues(section: ListSection, best: ListSection, landmarks: Landmarks) -> bool:
    sides = section.side_signals - best.side_signals
    if best.signals[PICK] or links.is_home_page(landmarks.page):
        sides -= {PICK, CAROUSEL}
    if len(best.titles) == 1 < len(section.titles) and not landmarks.heading and sides <= {HIDDEN}:
        return section.score >= _SURE_SCORE  # One product is featured, and the rest are in a tab.
    if sides or section.score < _MIN_SEQUEL_SCORE:
        return False
    one, other = section.titles[0].tile, best.titles[0].tile
    if not one.is_like(other):
        return section.score >= best.score - 1 and len(section.titles) > 2
    if one.parts[0].parent is other.parts[0].parent:
        return True
    if len(section.titles) == 1 and section.score < best.score - 5:  # An advertisement.
        return False
    # A pager or a sort control closes the list.
    is_closed = landmarks.has_control(min(section.end, best.end), max(section.start, best.start))
    return not is_closed or 2 * len(section.titles) > len(best.titles)
