"""Decides whether a page is about its main list, or about one product that it shows above it."""

from mapper.shops.listings.buttons import BUTTON_TAGS, has_buy_button, is_buy_button
from mapper.shops.listings.landmarks import Landmarks
from mapper.shops.listings.sections import SORTABLE, ListSection
from mapper.shops.product import PageProduct
from mapper.shops.visible.shown_product import ShownProduct
from mapper.shops.words import bigrams, name_similarity

_MAX_TEASERS = 4


class PageSubject:
    """Weighs the `main` sections, which are some of `sections`, against a single product."""

    def __init__(
        self, landmarks: Landmarks, sections: list[ListSection], main: list[ListSection]
    ) -> None:
        self._landmarks, self._sections, self._main = landmarks, sections, main
        self._best = max(main, key=lambda each: each.score)
        self._prices = {t: each.prices[t].now.value for each in main for t in each.titles}

    def is_the_list(self, own: PageProduct | None, shown: ShownProduct | None) -> bool:
        """`own` and `shown` are what the page gives when it is read as one product's."""
        if own and shown and self._is_among_teasers(shown):
            return False
        if own and (self._is_an_entry(own) or self._has_a_tiles_price(own, shown)):
            return True
        for_product = self._own_evidence(own) if own else 0
        if shown and shown.heading.names_the_page:
            for_product += self._shown_evidence(shown, own)
        return not for_product or self._list_evidence() >= for_product

    def _list_evidence(self) -> float:
        best, count = self._best, len(self._prices)
        evidence = min(best.score, 8) / 4 + (count >= 6 and best.score > 3) - (count == 1)
        return evidence + best.signals[SORTABLE] - 1.5 * bool(best.side_signals)

    def _own_evidence(self, own: PageProduct) -> float:
        has_other_price = bool(own.price and own.price not in self._prices.values())
        return 1 + (2 if own.has_price else 1.5) * bool(own.sku or own.gtin) + 1.5 * has_other_price

    def _shown_evidence(self, shown: ShownProduct, own: PageProduct | None) -> float:
        is_product = own is not None
        start, h1 = shown.heading.start, self._landmarks.heading
        if self._is_listed(start):  # The product's own panel was taken for a tile.
            is_sole_h1 = sum(title.box.is_within("h1") for title in self._prices) < 2
            return 3 * bool(is_product and h1 and h1.covers(start) and is_sole_h1)
        price = shown.price
        is_own = price and (own.has_price if own else price.is_unqualified)
        at = price.amount.start if price and is_own else self._best.end
        has_price = at < self._best.end and not self._is_listed(at)
        has_button = self._has_own_button(start, self._main[0].start)
        return (3 if is_product or has_price else 1.5) * has_button + (1 + is_product) * has_price

    def _is_among_teasers(self, shown: ShownProduct) -> bool:
        """Whether the tiles are a page's columns: one to buy from, and others that link away."""
        own = [t for t in self._prices if t.tile.start <= shown.heading.start < t.tile.end]
        others = [title for title in self._prices if title not in own]
        if len(own) != 1 or own[0].link or not 0 < len(others) <= _MAX_TEASERS:
            return False
        return has_buy_button(own[0]) and all(t.link and not has_buy_button(t) for t in others)

    def _is_an_entry(self, own: PageProduct) -> bool:
        """Whether the product is one of the tiles, and the page is not named after it."""
        name, landmarks = bigrams(own.title or ""), self._landmarks
        is_heading = landmarks.heading is not None and name <= bigrams(landmarks.name)
        if is_heading or name_similarity(own.title, landmarks.page.title) >= 0.6:
            return False
        return any(bigrams(title.text) == name for title in self._prices)

    def _has_a_tiles_price(self, own: PageProduct, shown: ShownProduct | None) -> bool:
        """Whether the product is only the page's heading, with the price of a tile just below."""
        first = self._main[0]
        if own.sku or own.gtin or own.readings or first.side_signals or not shown:
            return False
        title = first.titles[0]
        is_other = name_similarity(title.text, own.title) < 0.8 and not title.box.is_within("h1")
        is_borrowed = first.covers(shown.price.amount.start) if shown.price else not own.price
        is_next = 0 < first.start - shown.heading.start < len(shown.heading.text) + 80
        has_button = self._has_own_button(shown.heading.start, first.start)
        return is_other and is_borrowed and is_next and not has_button

    def _is_listed(self, position: int) -> bool:
        lists = (each for each in self._sections if each in self._main or each.side_signals)
        return any(each.covers(position) for each in lists)

    def _has_own_button(self, start: int, end: int) -> bool:
        """Whether a span has a buy button that is in no list and no side part of the page."""
        outline = self._landmarks.outline
        lists = [each for each in self._sections if len(each.titles) > 1]
        return any(
            is_buy_button(outline, box) and not any(each.covers(box.start) for each in lists)
            for box in outline.page.boxes
            if start <= box.start < end and box.tag in BUTTON_TAGS and not (box.hidden or box.aside)
        )
