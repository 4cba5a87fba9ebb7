"""Whether a page is about a product at all."""

from mapper.pages.products.choosing import Account
from mapper.pages.products.found import Found
from mapper.pages.products.items import Item
from mapper.pages.products.visible.prices import CERTAIN
from mapper.pages.products.visible.sight import Sight
from mapper.pages.products.words import phrases
from mapper.products.values.text import fold


def is_a_product(product: Found, main: list[Account], graph: Item, sight: Sight | None) -> bool:
    """Whether the markup, or failing that the text, shows something for sale under this name."""
    if not product.title:
        return False
    if main and _is_described(product, main, sight):
        return True
    kind = (graph.text("type") or "").lower()
    is_typed = kind.endswith(("product", "product.item"))
    if graph.values("price", "saleprice") and product.price:
        return True
    if sight is None or phrases("text", "not_products").fullmatch(fold(sight.heading.text)):
        return False
    facts = sum(map(bool, (sight.states, sight.sku, sight.gtin, sight.brand)))
    if not product.price or not sight.price:
        return is_typed and not sight.lists_products and facts + sight.has_button >= 2
    price = sight.price
    points = facts + 2 * sight.has_button + 2 * (is_typed or bool(main)) - 2 * price.is_in_prose
    points += price.is_labelled + (price.score >= CERTAIN) + (product.regular_price is not None)
    return points >= 3 or (points == 2 and sight.has_button and sight.heading.likeness > 0.6)


def _is_described(product: Found, main: list[Account], sight: Sight | None) -> bool:
    """Shops also mark up a category, or themselves, as a product, to get stars from search engines."""
    stated = [account.product for account in main]
    if any(each.sku or each.gtin or each.mpn or each.variant_group for each in stated):
        return True
    offers = [offer for account in main for offer in account.entry.offers]
    is_range = offers and all("aggregateoffer" in offer.types for offer in offers)
    if is_range and sight and sight.lists_products and not sight.price and not product.brand:
        return False
    return bool(offers) or any(each.readings for each in stated)
