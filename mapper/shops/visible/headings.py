"""Finds the lines that may be the name of a page's product, and ranks them."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from itertools import islice

from mapper.html.elements import attribute, name_words
from mapper.html.links import is_home_url
from mapper.html.visibility import is_for_screen_readers
from mapper.shops.ranking import NO_CANDIDATE, Features, load_ranker
from mapper.shops.visible.amounts import ShownAmount
from mapper.shops.visible.offer_lines import lines_above_offer
from mapper.shops.visible.page_names import name_in_title, shop_names
from mapper.shops.visible.page_text import BOUNDARY, PIECE, PageText, TextBox
from mapper.shops.words import MAX_NAME_LENGTH, bigrams, name_similarity, phrases
from mapper.values.price_labels import has_label
from mapper.values.text import fold

_ELEMENT_STARTS = (BOUNDARY, "\n")
_CODE = re.compile(r"[\[(#]?[A-Z\d./-]*\d[A-Z\d./-]*[\])]?")
_LARGE_FONT = re.compile(r"font-size: ?(?:(?:1[6-9]|[2-6]\d)p|1[3-5]pt|(?:x+-)?large)")
_LABEL = re.compile(r"[^\n:：]{2,14}[:：][^\S\n]*(?=\S)")
_TRAIL = re.compile(r"\s[/>›»→]\s")
_MAX_PLAIN_LENGTH = 140
_MAX_LINES = 20_000
_SURE_SCORE = 3.5
_MIN_SIMILARITY = 0.45
_MAX_CANDIDATES = 8
_PREFIX_LENGTH = 12
_LINES_TO_PRICE = 8


@dataclass(frozen=True)
class Heading:
    """A line that may be the product's name."""

    text: str
    start: int
    end: int
    box: TextBox
    score: float
    """The log-odds of this line against there being no name."""
    similarity: float
    """How similar the text is to the page's other names for the product, from 0 to 1."""
    has_screen_reader_prefix: bool
    """Whether words for screen readers came before the text, and were left out."""
    features: Features = field(compare=False)
    """The signals in `data/rankers/title.toml`."""

    @property
    def is_sure(self) -> bool:
        """Whether both its markup and the page's titles say that this is the name."""
        return self.score >= _SURE_SCORE and self.similarity >= _MIN_SIMILARITY

    @property
    def is_in_title(self) -> bool:
        """Whether the page's title has this name, however padded."""
        is_part = self.features["within_title"] or self.features["opens_title"]
        return self.similarity > 0.6 or bool(is_part)

    @property
    def names_the_page(self) -> bool:
        """Whether this is the page's own heading, and not one product's in a list."""
        return self.similarity >= _MIN_SIMILARITY or self.box.is_within("h1")


def find_headings(
    page: PageText,
    amounts: list[ShownAmount],
    names: list[str],
    site: str | None,
    cards: Container[TextBox],
) -> list[Heading]:
    """The best few candidates, given what the page's title and markup call the product."""
    finder = _HeadingFinder(page, amounts, names, lines_above_offer(page, amounts, cards))
    marked = (box for box in page.boxes if box.tag == "h1" or "title" in box.roles)
    spans = {(box.start, box.end) for box in marked} | set(islice(page.lines(), _MAX_LINES))
    short = (span for span in spans if 2 < span[1] - span[0] <= MAX_NAME_LENGTH)
    found = (finder.heading(*span) for span in short if not _is_menu_entry(page, *span))
    shop = bigrams(site or "")
    good = {each for each in found if each and each.score >= 0 and bigrams(each.text) != shop}
    if not good:
        return finder.unshown_name()
    return sorted(good, key=lambda each: (-each.score, each.start, each.end))[:_MAX_CANDIDATES]


def _is_menu_entry(page: PageText, start: int, end: int) -> bool:
    """Whether a line is only a link in a menu, a side list or a hidden part, as most lines are."""
    box = page.box_at(start)
    region = box.aside or box.hidden
    if region is None or 2 * region.length >= len(page.text):
        return False
    is_link = any(a.tag == "a" and a.end >= end and "link" in a.contents for a in box.lineage())
    return is_link and not box.is_within("h1")


class _HeadingFinder:
    """What a page says elsewhere, against which each line is judged."""

    def __init__(
        self, page: PageText, amounts: list[ShownAmount], names: list[str], offer: range
    ) -> None:
        self._offer = offer
        self._page, self._ranker = page, load_ranker("title")
        self._shop_names = shop_names(page, names, offer)
        self._names = [name for name in names if not self._is_shop_name(name)]
        self._folded_names = [fold(name) for name in self._names]
        self._prefixes = {name[:_PREFIX_LENGTH] for name in self._folded_names}
        self._starts = [amount.start for amount in amounts]
        self._prices = [start for start in self._starts if page.text[start - 1] in _ELEMENT_STARTS]
        shown = [each for each in amounts if not (each.box.hidden or each.box.aside)]
        self._price_lines = [page.line_number(each.start) for each in shown]
        self._prices = sorted([*self._prices, *self._appended_prices(shown)])
        self._first_in_offer = next((n for n in offer if self._may_be_name(n)), None)
        self._h1_count = sum(box.tag == "h1" for box in page.boxes)
        images = (attribute(box.node, "alt") for box in page.boxes if box.tag == "img")
        self._alts = set(map(fold, filter(None, images)))
        self._crumbs = Counter(self._breadcrumbs())

    def heading(self, start: int, end: int) -> Heading | None:
        page = self._page
        length = end - start
        start, end, has_prefix = self._trimmed(start, end)
        text, box = page.excerpt(start, end), page.box_at(start)
        around = [each for each in box.lineage() if each.end - each.start <= 4 * MAX_NAME_LENGTH]
        tags, folded = {each.tag for each in around}, fold(text)
        is_titled = any("title" in each.roles for each in around[:3])
        is_marked = is_titled or not tags.isdisjoint(("h1", "h2", "h3", "h4", "b", "strong"))
        similar = name_similarity(text, *self._names)
        is_similar = similar >= _MIN_SIMILARITY
        line = page.line_number(start)
        is_above_offer = line in self._offer and self._may_be_name(line)
        is_one_line = "\n" not in page.text[start:end]
        opens_title = is_one_line and not is_similar and self._opens_title(folded)
        if not (is_marked or is_similar or is_above_offer or opens_title) or not any(
            map(str.isalpha, text)
        ):
            return None
        link = next((each for each in around if each.tag == "a" and "link" in each.contents), None)
        is_part = any(each.tag == "h1" and 3 < each.length - length < 40 for each in around)
        features = {
            "similarity": similar * is_similar,
            "starts_alike": is_similar and folded[:_PREFIX_LENGTH] in self._prefixes,
            "same_as_title": similar > 0.95,
            "within_title": not is_similar and self._is_within_title(folded),
            "opens_title": opens_title,
            "above_offer": is_above_offer,
            "first_in_offer": is_above_offer and line == self._first_in_offer,
            "labelled": is_above_offer and self._follows_name_label(line),
            "trail": len(_TRAIL.findall(text)) > 1 and "link" in (box.parent or box).contents,
            "large": is_one_line
            and "h1" not in tags
            and any(_is_large(each) for each in around[:3] if each.length <= length + 2),
            "code": not is_similar and _CODE.fullmatch(text) is not None,
            "h1": "h1" in tags,
            "one_of_many_h1": "h1" in tags and self._h1_count > 4,
            "part_of_h1": is_part,
            "subheading": not tags.isdisjoint(("h2", "h3")),
            "bold": not tags.isdisjoint(("b", "strong", "h4")) and _is_name_like(folded),
            "title_class": is_titled,
            "only_title_class": is_titled and not is_similar,
            "names_an_image": folded in self._alts,
            "in_breadcrumbs": self._crumbs[folded] > 0 and not box.aside,
            "price_follows": self._price_follows(start),
            "repeats_itself": _repeats_itself(page.text[start:end]),
            "link": link is not None,
            "shop_name": self._is_shop_name(text)
            or (link is not None and is_home_url(attribute(link.node, "href"))),
            # A wrapper of most of the page is no aside, whatever its class says.
            "aside": box.aside is not None and 2 * box.aside.length < len(page.text),
            "hidden": box.hidden is not None and 2 * box.hidden.length < len(page.text),
        }
        score = self._ranker.score(features) - self._ranker.score(NO_CANDIDATE)
        return Heading(text, start, end, box, score, similar, has_prefix, features)

    def unshown_name(self) -> list[Heading]:
        """The name in the page's title, as if it stood above the page's one offer."""
        page, offer = self._page, self._offer
        name = name_in_title(page, self._names, offer) if offer else None
        if name is None:
            return []
        at, features = page.line(offer[0])[0], dict.fromkeys(self._ranker.weights, False)
        return [Heading(name, at, at, page.box_at(at), 0, 0, False, features)]

    def _trimmed(self, start: int, end: int) -> tuple[int, int, bool]:
        """A span less a price, a badge or words for screen readers, and whether it had those."""
        page = self._page
        start = end - len(page.text[start:end].lstrip())
        first = page.box_at(start)
        has_prefix = False
        if start < first.end < end:
            has_prefix = is_for_screen_readers(attribute(first.node, "class"))
            prefix = fold(page.excerpt(start, first.end)).strip("!: ")
            if has_prefix or phrases("badges", "page_kinds").fullmatch(prefix):
                start = end - len(page.text[first.end : end].lstrip())
        label = _LABEL.match(page.text, start, end)
        start = label.end() if label and _is_name_label(label[0]) else start
        after = bisect_left(self._prices, start)
        if (price := min([end, *self._prices[after : after + 1]])) < end:
            end = start + len(page.text[start:price].rstrip(f" -–—:{BOUNDARY}"))
        line_end = page.line_at(start)[1]
        if bisect_left(self._starts, end) > bisect_left(self._starts, line_end):
            end = line_end
        return start, end, has_prefix

    def _appended_prices(self, shown: list[ShownAmount]) -> Iterator[int]:
        """The starts of amounts as in `Honey - £6.50`. With a price below, that is a name's end."""
        text, lines = self._page.text, self._price_lines
        for at, amount in enumerate(shown):
            is_appended = text[amount.end] == "\n" and text.endswith(
                (" - ", " – "), 0, amount.start
            )
            if is_appended and all(n - lines[at] > _LINES_TO_PRICE for n in lines[at + 1 : at + 2]):
                yield amount.start

    def _may_be_name(self, line: int) -> bool:
        """Whether a line is neither a sentence, a label, a label's value nor an amount."""
        page = self._page
        start, end, _ = self._trimmed(*page.line(line))
        folded = fold(page.excerpt(start, end))
        if bisect_left(self._starts, end) > bisect_left(self._starts, start) or not folded:
            return False
        is_value = line > 1 and page.excerpt(*page.line(line - 1)).endswith(":")
        is_prose = len(folded) > _MAX_PLAIN_LENGTH or folded[-1] in ".?"
        if is_prose or page.box_at(start).hidden or page.box_at(start).is_within("button", "input"):
            return False
        return self._follows_name_label(line) or (_is_name_like(folded) and not is_value)

    def _follows_name_label(self, line: int) -> bool:
        page = self._page
        label = _LABEL.match(page.text, *page.line(line))
        above = page.excerpt(*page.line(max(line - 1, 1)))
        return _is_name_label(above) or (label is not None and _is_name_label(label[0]))

    def _opens_title(self, folded: str) -> bool:
        """Whether a text and a title start with the same three words, and then differ."""
        if folded[:_PREFIX_LENGTH] not in self._prefixes:
            return False
        *words, _ = f"{folded} ".split(" ", 3)
        opening = " ".join(words)
        is_telling = len(words) == 3 and len(opening) >= _PREFIX_LENGTH and folded[-1] != "."
        return is_telling and any(name.startswith(opening) for name in self._folded_names)

    def _is_within_title(self, folded: str) -> bool:
        """Whether most of a text's words are in a title, which may be padded for search engines."""
        words = folded.split()
        counts = (sum(word in name.split() for word in words) for name in self._folded_names)
        return max(counts, default=0) >= max(2, 0.6 * len(words))

    def _is_shop_name(self, text: str) -> bool:
        folded = fold(text)
        rests = (name[len(folded) :] for name in self._shop_names if name.startswith(folded))
        return any(not rest[:1].isalnum() for rest in rests)

    def _price_follows(self, position: int) -> bool:
        line = self._page.line_number(position)
        at = bisect_left(self._price_lines, line)
        return any(each - line <= _LINES_TO_PRICE for each in self._price_lines[at : at + 1])

    def _breadcrumbs(self) -> Iterator[str]:
        page = self._page
        for box in page.boxes:
            if "aside" in box.roles and "crumb" in attribute(box.node, "class").lower():
                steps = page.text[box.start : min(box.end, box.start + 1000)].split("\n")
                yield from (fold(piece.strip(" /›»>")) for piece in PIECE.findall(steps[-1]))


def _is_name_label(text: str) -> bool:
    return (
        phrases("name_labels", "page_kinds").fullmatch(fold(text).strip(f": {BOUNDARY}"))
        is not None
    )


def _is_large(box: TextBox) -> bool:
    """Whether an element that is no heading is styled or named as one."""
    if "heading" in box.roles or "title" in box.roles:
        return False
    size = attribute(box.node, "size") if box.tag == "font" else ""
    names = " ".join(name_words(f"{attribute(box.node, 'class')} {attribute(box.node, 'id')}"))
    is_named = phrases("heading_classes", "page_kinds").search(names)
    is_styled = box.tag == "big" or _LARGE_FONT.search(attribute(box.node, "style"))
    return bool(is_named or is_styled or size.startswith(("+", "4", "5", "6", "7")))


def _is_name_like(folded: str) -> bool:
    is_label = ": " in f"{folded} "
    return " " in folded and not is_label and not has_label(folded, "price", "other_before")


def _repeats_itself(text: str) -> bool:
    """Whether a span holds a line twice, as when a name is given once for each size of screen."""
    lines = text.strip().split("\n")
    return len(set(lines)) < len(lines)
