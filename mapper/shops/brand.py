"""Chooses a product's brand where the markup has none, from the places that may name it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from mapper.html.elements import attribute, image_alt
from mapper.html.links import preferred_url, url_key
from mapper.html.page import Page
from mapper.shops.ranking import Features, load_ranker
from mapper.shops.scripts import scripted_brand
from mapper.shops.visible.page_text import BOUNDARY
from mapper.shops.visible.product_area import ProductArea
from mapper.shops.visible.shown_product import ShownProduct
from mapper.shops.words import bare, brand_name, has_phrase, phrases
from mapper.values.data_files import load_data
from mapper.values.text import fold

_BY = re.compile(r"(?i)^(?:by|von|par|door|more from|mehr von|visit the)\b:? ")
_AROUND_LINK = re.compile(
    r"(?i)^(?:see|view|shop|browse) (?:all|more) (?:from |by )?|^.{0,30} (?:from|by|von) "
    r"| (?:products|store|shop|range)$"
)
_AFTER_NAME = re.compile(r"(?:[,;] [^,;:]{2,20}| [^ :]{2,20}):.*| \(.*")
"""What follows a labelled name: the next label, or a country in brackets."""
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
        if (name := brand_name(text)) and not (title and bare(title) in bare(name)):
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
        features["long"] = names[key].count(" ") >= _MAX_WORDS - 1
        features["country"] = bool(phrases("origins", "brands").fullmatch(fold(names[key])))
        features["common_word"] = bool(phrases("common_words").fullmatch(fold(names[key])))
    return [BrandCandidate(names[key], features) for key, features in found.items()]


def _shown(visible: ShownProduct, title: str) -> Iterator[tuple[str, str]]:
    area = visible.area
    for kind in ("brand", "maker"):
        yield from (
            (_AFTER_NAME.sub("", each.text), f"label_{kind}") for each in visible.labelled[kind][:1]
        )
    if len(named := set(visible.data_values("data-brand"))) == 1:
        yield named.pop(), "in_attribute"
    yield from (
        (_BY.sub("", _LOGO.sub("", text)), "brand_class") for text in visible.brand_elements
    )
    yield from _near_name(area, title)
    edge = f"[\n{BOUNDARY}|]"
    for lead in _leading_words(title):
        for found in re.finditer(rf"(?i){edge} ?{re.escape(lead)} ?(?={edge})", area.page.text):
            is_near = abs(area.distance(found.end() - 1)) <= _NEAR_LINES
            yield lead, "alone_near_name" if is_near else "alone_elsewhere"


def _near_name(area: ProductArea, title: str) -> Iterator[tuple[str, str]]:
    """Links, logos and bylines."""
    page = area.page
    for start, end in area.near_lines:
        if 0 < area.distance(start) <= 2 and (by := _BY.match(line := page.excerpt(start, end))):
            name = line[by.end() :]
            if name[:1].isupper() and name.count(" ") < _MAX_WORDS:
                yield name, "byline"
    for box in page.boxes:
        if box.tag not in ("a", "img") or box.length > _MAX_LENGTH:
            continue
        if abs(distance := area.distance(box.end - 1)) > _NEAR_LINES:
            continue
        name = page.excerpt(box.start, box.end) or _LOGO.sub("", image_alt(box.node))
        is_own = area.is_own(box, box.start) and not area.is_separate(box.margin)
        is_in_name = bool(bare(name)) and bare(name) in bare(title)
        address = attribute(box.node, "href" if box.tag == "a" else "src")
        if (is_own or is_in_name) and _is_brand_link(address):
            name = _AROUND_LINK.sub("", _BY.sub("", name))
            is_in_address = bare(name) in bare(address) or bool(re.search(r"=\d+$", address))
            yield name, "brand_link" if is_in_address or is_in_name else "link_beside_name"
        elif is_own and abs(distance) <= 2 and page.excerpt(*page.line_at(box.end - 1)) == name:
            yield name, "link_beside_name"


def _is_brand_link(address: str) -> bool:
    """Whether a link leads to one brand, as `/brands/acme` does, and not to the list of them."""
    path = re.sub(r"^(?:https?:)?//[^/]*", "", address.lower())
    found = phrases("brand_links").search(path)
    return bool(found and re.search(r"[/=-]\w", path[found.end() :]))


def _known_brands(title: str) -> list[str]:
    """The first well-known brand among a name's first words, unless the product only fits it."""
    words = title.split()
    for at, word in enumerate(words[: _MAX_WORDS + 2]):
        if phrases("fits", "brands").fullmatch(fold(word)):
            break
        names = (" ".join(words[at : at + n]).strip(",:®™") for n in range(_MAX_WORDS, 0, -1))
        if known := [name for name in names if bare(name) in _known_keys() and not name.islower()]:
            return known[-1:]
    return []


@cache
def _known_keys() -> frozenset[str]:
    return frozenset(map(bare, load_data("mapper.shops", "brands")["known"].split(",")))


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
    for meta in page.tree.css('meta[name="brand" i], meta[itemprop="brand"]')[:1]:
        yield attribute(meta, "content"), "in_attribute"
    if by := re.search(rf"{re.escape(title)} by ([A-Z][\w&' ]{{1,30}}?)(?: [-–|]|$)", page.title):
        yield by[1], "byline"
    yield from ((name, "known_brand") for name in _known_brands(title))
    for lead in _leading_words(title):
        yield lead, "leading_words"
        if " " not in lead and lead[:1].isascii():
            if not title.startswith(lead):
                yield lead, "first_latin_word"
            if _MODEL.search(" ".join(title.partition(lead)[2].split()[:2])):
                yield lead, "before_model"
            if lead.isupper() and lead.isalpha() and not title.isupper():
                yield lead, "capitals"
