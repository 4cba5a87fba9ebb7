"""Finds the products among a page's items, and reads their fields, offers and variants."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from mapper.html.links import absolute_url, is_home_url, url_key
from mapper.html.text import leading_text
from mapper.products.options import USUAL_OPTIONS
from mapper.products.product import Pairs
from mapper.shops.product import PageProduct, fill_gaps, shared_by_variants, with_price_of
from mapper.shops.structured.items import MarkupItem, local_name
from mapper.shops.structured.offers import MarkupOffer, cheapest_offer, price_fields, read_offer
from mapper.shops.words import brand_name, clean_name, name_similarity, phrases
from mapper.values import codes
from mapper.values.text import PLACEHOLDERS, fold, one_line, plain_text

_OFFER_TYPES = frozenset({"offer", "aggregateoffer", "offering", "offer-aggregate"})
_PRODUCT_TYPES = frozenset(
    "product productgroup productmodel individualproduct someproducts productorservice someitems "
    "productorservicemodel productorservicessomeinstancesplaceholder".split()
)
_PRODUCTS_IF_OFFERED = frozenset(
    "book audiobook movie musicalbum videogame game dietarysupplement drug visualartwork vehicle "
    "car motorcycle".split()
)
_PAGE_TYPES = frozenset({"webpage", "itempage"})
_MENTIONS = frozenset(
    "itemlistelement isrelatedto issimilarto isaccessoryorsparepartfor isconsumablefor mentions "
    "hasoffercatalog makesoffer addon".split()
)
_OFFERS = ("offers", "offer", "offerdetails")
_PRICE_PARTS = ("pricespecification", "shippingdetails", "addon")
_OFFERED = ("itemoffered", "includes")
_GTINS = ("gtin13", "gtin", "gtin12", "gtin14", "gtin8", "ean", "upc", "isbn", "hasean_ucc-13")
_IDENTIFIERS = ("productid", "identifier")
_SKU_LABEL = re.compile(r"^[^\W\d][^\d:]{1,24}: ")
_MAX_VALUES = 50
"""The limit on one product's images, and on its properties."""
_MAX_LEVELS = 10


@dataclass(frozen=True)
class ProductItems:
    """The items that describe one product."""

    item: MarkupItem
    offers: list[MarkupItem]
    variants: list["ProductItems"]
    is_mention: bool
    """Whether the product is only named in a list, or as related to another."""


def find_products(top: list[MarkupItem]) -> tuple[list[ProductItems], list[MarkupItem]]:
    """The products anywhere among some items, and the offers that belong to none of them."""
    mentioned = _reachable(top)
    offers = _offers_of(mentioned)
    variants: defaultdict[MarkupItem, list[MarkupItem]] = defaultdict(list)
    reviewed: set[MarkupItem] = set()
    for item in mentioned:
        for offered in item.items(*_OFFERED):
            offers[offered].append(item)
        for group in item.items("isvariantof"):
            variants[group].append(item)
        variants[item] += item.items("hasvariant")
        reviewed.update(each for each in item.items("itemreviewed") if not offers[each])
    products = [
        item
        for item in mentioned
        if (item.types & _PRODUCT_TYPES and (item not in reviewed or item.values("sku")))
        or (item.types & _PRODUCTS_IF_OFFERED and offers[item])
    ]
    groups = {item for item in products if variants[item] and item.text("name")}
    members = {member for group in groups for member in variants[group] if member not in groups}
    entries = [
        ProductItems(
            item,
            offers[item],
            [ProductItems(each, offers[each], [], False) for each in dict.fromkeys(variants[item])],
            mentioned[item],
        )
        for item in products
        if item not in members
    ]
    owners = (item for item in mentioned if item.types - _PAGE_TYPES)
    is_taken = {part for item in owners for part in (*offers[item], *item.items(*_PRICE_PARTS))}
    loose = [item for item in mentioned if _states_a_price(item) and item not in is_taken]
    if not entries:  # GoodRelations, and some templates, put the product's name in its offer.
        named = (offer for offer in loose if offer.types & _OFFER_TYPES and offer.text("name"))
        entries = [ProductItems(offer, [], [], mentioned[offer]) for offer in named]
    return entries, loose


def _offers_of(items: Iterable[MarkupItem]) -> dict[MarkupItem, list[MarkupItem]]:
    """Each item's offers, after those inside them. An AggregateOffer gives its own only once."""
    own = {item: item.items(*_OFFERS) for item in items}
    inside = dict(own)
    return {
        item: list(dict.fromkeys([*(o for each in offers for o in inside.pop(each, ())), *offers]))
        for item, offers in own.items()
    }


def _states_a_price(item: MarkupItem) -> bool:
    is_loose = not item.types - _PAGE_TYPES and bool(item.values("price"))
    return (is_loose or bool(item.types & _OFFER_TYPES)) and not item.items(*_OFFERED)


def _reachable(top: list[MarkupItem]) -> dict[MarkupItem, bool]:
    """Every item, outermost first, and whether it is reached through a mention."""
    found: dict[MarkupItem, bool] = {}
    waiting = deque((item, False) for item in top)
    while waiting:
        item, is_mention = waiting.popleft()
        if item not in found:
            found[item] = is_mention
            for name in item.properties:
                waiting += ((each, is_mention or name in _MENTIONS) for each in item.items(name))
    return found


def product_rows(source: ProductItems, base: str | None, now: datetime | None) -> list[PageProduct]:
    """The product, or each of its variants. Offers with skus of their own are variants too."""
    offers = [read_offer(each, now) for each in source.offers]
    parent = read_product(source.item, offers, base, now)
    by_sku: dict[str, list[MarkupOffer]] = {}
    for offer in offers:
        if sku := offer.item.text("sku"):
            by_sku.setdefault(sku, []).append(offer)
    if source.variants:
        parts = [(v.item, [read_offer(each, now) for each in v.offers]) for v in source.variants]
    elif len(by_sku) > 1:
        parts = [(cheapest_offer(same).item, same) for same in by_sku.values()]
    else:
        return [parent]
    group = source.item.text("productgroupid") or parent.sku
    shared = replace(shared_by_variants(parent), variant_group=group)
    rows = []
    for item, own_offers in parts:
        own = read_product(item, own_offers, base, now)
        options = _options(item, own.title, parent.title)
        row = fill_gaps(replace(own, title=parent.title or own.title, options=options), shared)
        if own_offers:  # What the cheapest variant costs says nothing of this one.
            row = replace(with_price_of(row, own), excluded_prices=own.excluded_prices)
            row = replace(row, readings=own.readings, availability=own.availability)
        if own.sku == parent.sku:
            row = replace(row, gtin=row.gtin or parent.gtin, mpn=row.mpn or parent.mpn)
        rows.append(row)
    return rows


def read_product(
    item: MarkupItem, offers: list[MarkupOffer], base: str | None, now: datetime | None
) -> PageProduct:
    offers = [*offers, read_offer(item, now)]
    offer = cheapest_offer(offers)
    both = (item, offer.item)
    stated = sorted((each.availability for each in offers), key=lambda state: state != "in_stock")
    images = item.texts("image", "photo", "depiction", inside=("contenturl", "url"))
    links = (absolute_url(image, base) for image in images[:_MAX_VALUES])
    conditions = (text for each in both for text in each.texts("itemcondition", "condition"))
    return replace(
        price_fields(offer, offers),
        title=_first(map(clean_name, item.texts("name", "title"))),
        sku=_first(map(_sku, both)),
        currency=_first(each.currency for each in (offer, *offers)),
        url=_first(absolute_url(text, base) for each in both for text in each.texts("url", "page")),
        images=tuple(dict.fromkeys(filter(None, links))),
        brand=_first(map(brand_name, _brands(item))),
        gtin=_first(map(_gtin, both)),
        mpn=_first(each.text("mpn", "hasmpn") for each in both),
        availability=offer.availability or _first(stated),
        condition=_first(codes.condition(local_name(text)) for text in conditions),
        category=_category_levels(item.text("category", inside=("name",)) or ""),
        description=plain_text(item.text("description") or "") or None,
        usual_options=_usual_options(item),
        properties=_properties(item),
    )


def _brands(item: MarkupItem) -> Iterator[str]:
    for name in ("brand", "hasbrand", "manufacturer", "hasmanufacturer"):
        yield from item.texts(name, inside=("name", "legalname"))
        yield from (
            leading_text(inner.node, 100, 50, with_hidden=True) for inner in item.items(name)
        )


def _first(values: Iterable[str | None]) -> str | None:
    return next(filter(None, values), None)


def _sku(item: MarkupItem) -> str | None:
    named = (text[4:] for text in item.texts(*_IDENTIFIERS) if text.lower().startswith("sku:"))
    plain = (text for text in item.texts("productid") if ":" not in text)
    texts = (*item.texts("sku", "hasstockkeepingunit"), *named, *plain)
    return _first(_SKU_LABEL.sub("", text) for text in texts if text not in PLACEHOLDERS)


def _gtin(item: MarkupItem) -> str | None:
    prefixed = (
        re.match(r"(?i)(?:ean|upc|isbn|gtin)\d*:(.*)", t) for t in item.texts(*_IDENTIFIERS)
    )
    return _first(map(codes.gtin, [*item.texts(*_GTINS), *(m[1] for m in prefixed if m)]))


def _category_levels(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split(r">| / ", clean_name(text)))))


def _options(item: MarkupItem, name: str | None, title: str | None) -> Pairs:
    stated = [
        (key, clean_name(text))
        for key in USUAL_OPTIONS
        if (text := item.text(key, inside=("name",)))
    ]
    rest = (name or "").removeprefix(title or "").strip(" -–—,/|:")
    return tuple(stated) or ((("variant", rest),) if rest else ())


def _usual_options(item: MarkupItem) -> Pairs:
    texts = {name: item.texts(name, inside=("name",))[:_MAX_VALUES] for name in USUAL_OPTIONS}
    return tuple((name, clean_name(text)) for name in texts for text in texts[name] if text)


def _properties(item: MarkupItem) -> Pairs:
    entries = item.items("additionalproperty")[:_MAX_VALUES]
    pairs = ((source.text("name"), source.text("value")) for source in entries)
    return tuple((clean_name(name), clean_name(value)) for name, value in pairs if name and value)


def breadcrumb_category(
    items: list[MarkupItem], titles: list[str | None], url: str | None
) -> tuple[str, ...]:
    """The steps of the first BreadcrumbList, without the home page and the product itself."""
    inner = (trail for item in items for trail in item.items("breadcrumb"))
    trail = next((each for each in (*items, *inner) if "breadcrumblist" in each.types), None)
    levels = []
    for step in trail.items("itemlistelement")[:_MAX_LEVELS] if trail else ():
        names = (each.text("name") for each in (step, *step.items("item")))
        name = one_line(next(filter(None, names), ""))
        link = step.text("item", inside=("id", "url"))
        is_top = (link and is_home_url(link)) or phrases("home").fullmatch(fold(name))
        is_own = link and url and url_key(absolute_url(link, url)) == url_key(url)
        if name and not is_top and not is_own:
            levels.append(name)
    if levels and name_similarity(levels[-1], *titles) > 0.7:
        levels.pop()
    return tuple(levels)
