"""Chooses a product's brand where the markup has none, from the places that may name it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from mapper.html.elements import attribute, image_alt
from mapper.html.links import preferred_url, url_key
from mapper.html.page import Page
from mapper.shops.ranking import Features, load_ranker
from mapper.shops.scripts import scripted_brand
from mapper.shops.visible.page_text import BOUNDARY
from mapper.shops.visible.shown_product import ShownProduct
from mapper.shops.words import bare, brand_name, has_phrase, phrases
from mapper.values.text import fold

_BY = re.compile(r"(?i)^(?:by|von|par|door|more from|mehr von|visit the)\b:? ")
_LOGO = re.compile(r"(?i)[ -]*\blogo\b[ -]*")
_LATIN_RUN = re.compile(r"[^\x00-\u024f] ([A-Z][A-Za-z&'-]{1,20})\b")
_MODEL = re.compile(r"\b(?:[A-Z]+-?\d|\d+[A-Z]+\d)")
_NEAR_LINES = 10
_MAX_WORDS = 3
_MAX_LENGTH = 60


class BrandCandidate(NamedTuple):
    name: str
    features: Features


def find_brand(page: Page, visible: ShownProduct | None, title: str) -> str | None:
    candidates = brand_candidates(page, visible, title)
    best = load_ranker("brand").rank([each.features for each in candidates]).best
    return None if best is None else candidates[best].name


def brand_candidates(page: Page, visible: ShownProduct | None, title: str) -> list[BrandCandidate]:
    """Each name once, as it is first written, with all the places that have it."""
    mentions = [*_shown(visible, title)] if visible else []
    mentions += [(scripted_brand(page, title) or "", "in_script"), *_in_titles(page, title)]
    names: dict[str, str] = {}
    found: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for text, source in mentions:
        if (name := brand_name(text)) and bare(name) != bare(title):
            names.setdefault(bare(name), name)
            found[bare(name)][source] = 1
    host = url_key(preferred_url(page)).partition("/")[0].split(".")[:-1]
    words = f" {' '.join(map(bare, title.split()))} "
    for key, features in found.items():
        own = f" {' '.join(map(bare, names[key].split()))} "
        is_in_a_title = own in words or "before_name" in features
        features["starts_name"] = words.startswith(own)
        features["in_name"] = own in words
        features["own_shop"] = is_in_a_title and key in map(bare, host)
        features["shop_name"] = not is_in_a_title and key in map(bare, host)
        features["common_word"] = bool(phrases("common_words").fullmatch(fold(names[key])))
    return [BrandCandidate(names[key], features) for key, features in found.items()]


def _shown(visible: ShownProduct, title: str) -> Iterator[tuple[str, str]]:
    area = visible.area
    for kind in ("brand", "maker"):
        yield from ((each.text, f"label_{kind}") for each in visible.labelled[kind][:1])
    yield from (
        (_BY.sub("", _LOGO.sub("", text)), "brand_class") for text in visible.brand_elements
    )
    for box in area.page.boxes:
        is_short_link = box.tag == "a" and box.length <= _MAX_LENGTH
        if not is_short_link or abs(distance := area.distance(box.end - 1)) > _NEAR_LINES:
            continue
        text = area.page.excerpt(box.start, box.end) or _LOGO.sub("", image_alt(box.node))
        name = _BY.sub("", text)
        is_own = area.is_own(box, box.start) and not area.is_separate(box.margin)
        is_in_name = bool(bare(name)) and bare(name) in bare(title)
        if (is_own or is_in_name) and _is_brand_link(attribute(box.node, "href")):
            yield name, "brand_link"
        if is_own and abs(distance) <= 2 and name.count(" ") < _MAX_WORDS:
            line = area.page.excerpt(*area.page.line_at(box.end - 1))
            is_byline = _BY.match(line) and _BY.sub("", line) == name
            yield (
                name,
                "byline" if is_byline else "link_beside_name" if line == name else "in_trail",
            )
    edge = f"[\n{BOUNDARY}|]"
    for lead in _leading_words(title):
        for found in re.finditer(rf"(?i){edge} ?{re.escape(lead)} ?(?={edge})", area.page.text):
            is_near = abs(area.distance(found.end() - 1)) <= _NEAR_LINES
            yield lead, "alone_near_name" if is_near else "alone_elsewhere"


def _is_brand_link(address: str) -> bool:
    """Whether a link leads to one brand, as `/brands/acme` does, and not to the list of them."""
    path = re.sub(r"^(?:https?:)?//[^/]*", "", address.lower())
    found = phrases("brand_links").search(path)
    return bool(found and re.search(r"[/=-]\w", path[found.end() :]))


def _leading_words(title: str) -> list[str]:
    """The first words of a name, and its first in Latin letters after those of another script."""
    words = title.split()
    leads = [" ".join(words[:count]) for count in range(1, min(len(words), _MAX_WORDS + 1))]
    return leads + _LATIN_RUN.findall(title)[:1] * (not title[:1].isascii())


def _in_titles(page: Page, title: str) -> Iterator[tuple[str, str]]:
    """What the page's titles put before the product's name, and the name's own first words."""
    social = page.tree.css_first('meta[property="og:title"]')
    start = " ".join(title.split()[:2])
    for text in (page.title, attribute(social, "content") if social else ""):
        at = fold(text).find(fold(start.replace("®", "").replace("™", "")))
        before = text[: max(at, 0)].strip()
        if before[-1:].isalnum() and before.count(" ") < 2 and not has_phrase(before, "sales_talk"):
            yield before, "before_name"
    for lead in _leading_words(title):
        yield lead, "leading_words"
        if " " not in lead and lead[:1].isascii():
            if not title.startswith(lead):
                yield lead, "first_latin_word"
            if _MODEL.search(" ".join(title.partition(lead)[2].split()[:2])):
                yield lead, "before_model"
            if lead.isupper() and lead.isalpha() and not title.isupper():
                yield lead, "capitals"
