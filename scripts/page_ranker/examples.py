"""For each ranker, a page's candidates and the values that its markup calls right."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from mapper.shops.brand import brand_candidates
from mapper.shops.product import PageProduct
from mapper.shops.product_code import code_candidates
from mapper.shops.product_page import page_features
from mapper.shops.ranking import Features
from mapper.shops.structured.opengraph import opengraph_item
from mapper.shops.visible.headings import find_headings
from mapper.shops.visible.price_pairs import paid_price
from mapper.shops.visible.product_area import find_cards
from mapper.shops.words import bare, name_similarity
from scripts.page_ranker.pages import TrainingPage

_UNSHOWN: Features = {"markup_sku": 1}


@dataclass(frozen=True)
class Example:
    """One page's candidates for a field. If no value is right, the answer is "none of these"."""

    candidates: Sequence[Features]
    values: Sequence[Hashable]
    right: frozenset[Hashable]
    none: Features | None = None


def price_example(page: TrainingPage) -> Example | None:
    """Only product pages teach this: a listing's prices look no different, and are not "none"."""
    if page.shown is None or not page.stated:
        return None
    area, prices = page.shown.area, page.shown.prices
    payable = [each for each in prices if each.is_payable]
    values = [paid_price(area, each, prices).value for each in payable]
    right = frozenset(each.price for each in page.stated).intersection(values)
    # Where the page does not show the markup's price, either may be wrong.
    return Example([each.features for each in payable], values, right) if right else None


def title_example(page: TrainingPage) -> Example | None:
    names, site = page.titles, opengraph_item(page.page).text("site")
    cards = find_cards(page.text, page.amounts)
    headings = find_headings(page.text, page.amounts, names, site, cards) if page.stated else []
    stated = [each.title for each in page.stated]
    right = frozenset(each.text for each in headings if name_similarity(each.text, *stated) > 0.9)
    values = [each.text for each in headings]
    return Example([each.features for each in headings], values, right) if right else None


def product_page_example(page: TrainingPage) -> Example | None:
    if page.shown is None:
        return None
    has_price = page.shown.price is not None and page.shown.price.is_likely
    features = page_features(page.page, page.shown, has_price=has_price)
    return Example([features], ["product"], frozenset(["product"] if page.stated else []))


def code_example(page: TrainingPage) -> Example | None:
    """A page that labels another code than the markup's is left out: either may be right."""
    if page.shown is None or not page.stated:
        return None
    bare_product = PageProduct(title=page.shown.heading.text)
    found = code_candidates([bare_product], page.page, page.shown)
    shown = [each for each in found if each.features.get("shown")]
    values = [bare(each.text) for each in shown]
    stated = (code for each in page.stated for code in (each.sku, each.variant_group) if code)
    right = frozenset(map(bare, stated)).intersection(values)
    is_labelled = any(each.features.get("label_sku") for each in shown)
    if not right and (is_labelled or not page.stated[0].sku):
        return None
    # Where the sku is not shown, what beats the shown words is the markup, and not "no code".
    return Example([each.features for each in shown], values, right, None if right else _UNSHOWN)


def stock_example(page: TrainingPage) -> Example | None:
    """Only signs that disagree teach: the markup cannot tell when the text says nothing."""
    signs = page.shown.stock_signs if page.shown else []
    values = [each.state for each in signs]
    stated = {each.availability for each in page.stated}
    right = frozenset({"in_stock"} & stated or stated).intersection(values)
    is_contest = bool(right) and not right.issuperset(values)
    return Example([each.features for each in signs], values, right) if is_contest else None


def brand_example(page: TrainingPage) -> Example | None:
    if page.shown is None or not page.stated or not page.stated[0].brand:
        return None
    found = brand_candidates(page.page, page.shown, page.shown.heading.text)
    stated = bare(page.stated[0].brand)
    values = [bare(each.name) for each in found]
    right = frozenset([stated])
    return Example([each.features for each in found], values, right)


MODELS: dict[str, Callable[[TrainingPage], Example | None]] = {
    "price": price_example,
    "title": title_example,
    "product_page": product_page_example,
    "code": code_example,
    "stock": stock_example,
    "brand": brand_example,
}
"""For each weights file, what makes an example of a page. None leaves the page out."""

Labelled = tuple[TrainingPage, Example]
