"""Cuts a page's lists into sections, which are scored one by one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from mapper.shops.listings.landmarks import Landmarks
from mapper.shops.listings.lists import TileList, find_lists
from mapper.shops.listings.prices import TilePrice, find_prices
from mapper.shops.listings.titles import TileText
from mapper.values.data_files import load_data

PICK = "it is the shop's pick"
CAROUSEL = "it is a carousel"
HIDDEN = "it is hidden"
SORTABLE = "the page can be sorted or paged"

_SAMPLE_SIZE = 6
_MAX_SECTIONS = 300
_MAX_GAP = 300
_SIDE_SIGNALS = (
    "it is shown because of another product",
    "it is in a menu, header or footer",
    HIDDEN,
    "it is beside the content",
    PICK,
    CAROUSEL,
)


@dataclass(eq=False)
class ListSection:
    """Tiles of one list that follow each other under one heading."""

    titles: list[TileText]
    prices: dict[TileText, TilePrice]
    signals: dict[str, float] = field(default_factory=dict)
    """The keys of `[weights]` in `listings.toml`, each with how far it holds, from 0 to 1."""

    @property
    def start(self) -> int:
        return self.titles[0].tile.start

    @cached_property
    def end(self) -> int:
        return max(title.tile.end for title in self.titles)

    @cached_property
    def score(self) -> float:
        weights = load_data("mapper.shops", "listings")["weights"]
        return float(weights["bias"] + sum(weights[k] * v for k, v in self.signals.items()))

    @property
    def side_signals(self) -> set[str]:
        return {name for name in _SIDE_SIGNALS if self.signals[name]}

    def covers(self, position: int) -> bool:
        return self.start <= position < self.end

    def share(self, test: Callable[[TileText], object]) -> float:
        """The share of some evenly spaced tiles that pass a test."""
        sample = self.titles[:: max(len(self.titles) // _SAMPLE_SIZE, 1)][:_SAMPLE_SIZE]
        return sum(bool(test(title)) for title in sample) / len(sample)


def find_sections(landmarks: Landmarks) -> list[ListSection]:
    """The longest sections of all lists, in the page's order."""
    found = [section for each in find_lists(landmarks.outline) for section in _cut(each, landmarks)]
    longest = sorted(found, key=lambda each: -len(each.titles))[:_MAX_SECTIONS]
    return sorted(longest, key=lambda each: each.start)


def _cut(tiles: TileList, landmarks: Landmarks) -> Iterator[ListSection]:
    prices = find_prices(tiles.titles)
    run: list[TileText] = []
    for title in filter(prices.__contains__, tiles.titles):
        if run and _are_parted(run[-1], title, landmarks):
            yield ListSection(run, prices)
            run = []
        run.append(title)
    if run:
        yield ListSection(run, prices)


def _are_parted(one: TileText, other: TileText, landmarks: Landmarks) -> bool:
    first, second = one.tile.parts[0], other.tile.parts[0]
    start, end = one.tile.end, other.tile.start
    heading = landmarks.last_heading(start, end)
    if first.parent is second.parent:
        return heading is not None and heading.parent is first.parent
    pairs = zip(first.lineage(12), second.lineage(12), strict=False)
    wrappers = [(a, b) for a, b in list(pairs)[1:] if a is not b]
    kinds = landmarks.outline.kinds
    differ = any(kinds(a) != kinds(b) or bool(a.hidden) != bool(b.hidden) for a, b in wrappers)
    return differ or end - start > _MAX_GAP or heading is not None
