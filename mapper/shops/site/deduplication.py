"""Keeps each product of a shop once, however many of its pages show it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from mapper.html.links import is_home_url, url_key
from mapper.shops.product import PageProduct, default_key, with_key, with_price_of
from mapper.shops.site.addresses import link_key, page_key, plain_link, slug
from mapper.shops.site.price_check import (
    Checked,
    PageProducts,
    Sighting,
    check_own_page,
    merge_mentions,
)
from mapper.shops.site.spool import Spool, spool_of
from mapper.values.text import fold, hash64

_Name = tuple[str | int, ...]
"""One way to recognise a product. It does not apply if its last part is 0."""


class _Fingerprint(NamedTuple):
    """Digests of what identifies a product, so that a large shop fits in memory. 0 is unknown."""

    main: bool
    listed: bool
    title: int
    variant: int
    sku: int
    gtin: int
    group: int
    url: int
    address: int
    """Where its own page was fetched from."""
    plain_url: int
    slug: int
    image: int
    details: int
    price: int
    terms: int
    """The currency and tax. Prices on other terms are for other buyers, and do not conflict."""


class _Source(NamedTuple):
    """Where a product was seen. The better source sorts first."""

    rank: tuple[object, ...]
    page: str
    position: int
    offset: int


class _Result(NamedTuple):
    """A product or its variants, and the page whose records they are."""

    checked: Checked
    page: PageProducts


class _SiteIndex:
    """The fingerprints of all that a shop's pages show."""

    def __init__(self, spool: Spool[Sighting]) -> None:
        self.spool = spool
        self.sources: dict[_Fingerprint, _Source] = {}
        self.listings: dict[int, set[int]] = {}
        """By a listing's address, its amounts that are in no tile, and so may be its own price."""
        self.namesakes: set[int] = set()
        """The titles that one list has with several links."""
        self.shared_links: set[int] = set()
        """The links, as written or plain, that one list has for several products."""

    def add(self, page: PageProducts) -> None:
        address, bare = page_key(page.url, page.name), page._replace(products=[])
        items = [_fingerprint(product, page) for product in page.products]
        for position, (product, item) in enumerate(zip(page.products, items, strict=True)):
            sighting = Sighting(product, bare)
            order = (url_key(product.url) != address,) if item.main else sighting.standing
            source = _Source(
                (product.price is None, *order, len(page.name)), page.name, position, 0
            )
            if item not in self.sources or source < self.sources[item]:
                self.sources[item] = source._replace(offset=self.spool.add(sighting))
        tiles = [item for item in items if item.listed]
        if tiles and not any(item.main for item in items):
            own = page.candidates - {product.price for product in page.products}
            self.listings[_digest(address)] = {_digest(str(each.normalize())) for each in own}
        self.namesakes |= _repeated({(item.title, item.plain_url) for item in tiles})
        self.shared_links |= _repeated({(item.url, item.title) for item in tiles})
        choices = {(item.plain_url, hash((item.title, item.price))) for item in tiles}
        self.shared_links |= _repeated(choices)

    def sighting(self, item: _Fingerprint) -> Sighting:
        return self.spool[self.sources[item].offset]

    def leads_to_listing(self, item: _Fingerprint) -> bool:
        """Whether a tile stands for a category. Tiles with no page of their own share a link."""
        amounts = self.listings.get(item.url)
        if amounts is None or item.price in amounts or item.url in self.shared_links:
            return False
        page = self.sighting(item).page
        return item.url != _digest(page_key(page.url, page.name))


def deduplicate(pages: Iterable[PageProducts]) -> Iterator[PageProducts]:
    """Yield the pages in order of name, each with the products that it is the best source of.

    A product whose sources disagree is repeated at each price, so that a run asks.
    """
    with spool_of(Sighting) as sightings, spool_of(_Result) as results:
        index = _SiteIndex(sightings)
        for page in pages:
            index.add(page)
        order: list[tuple[str, int, int]] = []
        skus, keys = Counter[int](), Counter[int]()
        for item, checked in _distinct_products(index):
            source, result = index.sources[item], _Result(checked, index.sighting(item).page)
            order.append((source.page, source.position, results.add(result)))
            skus.update(_digest(row.sku) for row in checked.rows)
            keys.update(_digest(_key(row)) for row in checked.rows)
        for _, entries in groupby(sorted(order), key=lambda entry: entry[0]):
            products, notes = [], []
            for *_, offset in entries:
                (rows, rivals, note), page = results[offset]
                notes += [note] if note else []
                for row in rows:
                    shares_key = keys[_digest(_key(row))] > 1
                    keyed = with_key(
                        row,
                        shares_sku=skus[_digest(row.sku)] > 1,
                        shares_key=shares_key,
                        page=page.url if row.main else None,
                    )
                    keyed = keyed if shares_key else replace(keyed, key=_key(row))
                    others = (
                        each for each in rivals if each.variant == row.variant or not rows[1:]
                    )
                    products += [keyed, *(with_price_of(keyed, each) for each in others)]
            yield page._replace(products=products, notes=tuple(notes))


def _key(product: PageProduct) -> str:
    """A tile's key is the same whichever list it is taken from."""
    if product.listed and product.url:
        product = replace(product, url=plain_link(product.url, with_variant=True))
    return default_key(product)


def _distinct_products(index: _SiteIndex) -> Iterator[tuple[_Fingerprint, Checked]]:
    """Each product with its best source, which is its own page if it has one."""
    ranked = sorted(index.sources, key=index.sources.__getitem__)
    own = [item for item in ranked if item.main]
    mentions = [item for item in ranked if not item.main]
    ambiguous = _ambiguous_skus(own) | _ambiguous_skus(mentions)
    own_groups = _groups(own, (_own_names(item, index, ambiguous) for item in own))
    rows: defaultdict[str, list[list[_Fingerprint]]] = defaultdict(list)
    pages: defaultdict[_Name, set[str]] = defaultdict(set)
    for group in own_groups:
        rows[page := index.sources[group[0]].page].append(group)
        for name in (name for item in group for name in _page_names(item, ambiguous)):
            pages[name].add(page)
    tiles: defaultdict[str, list[_Fingerprint]] = defaultdict(list)
    unmatched = []
    for item in mentions:
        names = _tile_names(item, index, ambiguous)
        if found := next((pages[name] for name in names if name[-1] and name in pages), None):
            if item.listed and len(found) == 1:
                tiles[min(found)].append(item)
        elif not index.leads_to_listing(item):
            unmatched.append(item)
    taken = {item.sku for item in own} | ambiguous
    for page, groups in rows.items():
        yield groups[0][0], _own_product(groups, tiles[page], index, taken)
    for group in _groups(unmatched, (_list_names(item, index, ambiguous) for item in unmatched)):
        yield group[0], merge_mentions(list(map(index.sighting, group)))


def _own_product(
    groups: list[list[_Fingerprint]], tiles: list[_Fingerprint], index: _SiteIndex, taken: set[int]
) -> Checked:
    """A page's product. Each group has one variant's fingerprints, from all of its addresses."""
    groups.sort(key=lambda group: index.sources[group[0]].position)
    rows = [index.sighting(group[0]).product for group in groups]
    checked = Checked(rows)
    if tiles:
        seen = [index.sighting(item) for item in tiles]
        seen = [
            each._replace(product=replace(each.product, sku=None)) if item.sku in taken else each
            for item, each in zip(tiles, seen, strict=True)
        ]
        checked = check_own_page(rows, index.sighting(groups[0][0]).page, seen)
    rivals = {
        (item.variant, item.price): index.sighting(item).product
        for first, *others in groups
        for item in others
        if first.sku and (item.sku, item.title, item.terms) == (first.sku, first.title, first.terms)
        if item.price not in (0, first.price)
    }
    return checked._replace(rivals=(*checked.rivals, *rivals.values()))


def _groups(items: list[_Fingerprint], names: Iterable[list[_Name]]) -> list[list[_Fingerprint]]:
    """Put each item with the first that has one of its names, unless they differ in their skus."""
    groups: list[list[_Fingerprint]] = []
    known: dict[_Name, list[_Fingerprint]] = {}
    for item, all_names in zip(items, names, strict=True):
        own = [name for name in all_names if name[-1]]
        found = (known[name] for name in own if name in known)
        group = next((g for g in found if len({g[0].sku, item.sku} - {0}) < 2), [])
        if not group:
            groups.append(group)
        group.append(item)
        for name in own:
            known.setdefault(name, group)
    return groups


def _own_names(item: _Fingerprint, index: _SiteIndex, ambiguous: set[int]) -> list[_Name]:
    """What the copies of one product page at several addresses have in common."""
    link = item.plain_url if item.title in index.namesakes else 0
    return [
        ("sku", item.variant, 0 if item.sku in ambiguous else item.sku),
        ("page", item.title, item.variant, item.sku, item.url),
        ("details", item.title, item.variant, item.sku, link, item.details),
    ]


def _page_names(item: _Fingerprint, ambiguous: set[int]) -> list[_Name]:
    """What a tile may know a product's own page by."""
    return [
        ("address", item.address),
        ("link", item.url),
        ("plain", item.plain_url),
        *(("sku", code) for code in {item.sku, item.group} - ambiguous),
        ("gtin", item.gtin),
        ("slug", item.title, item.price, item.slug),
        ("image", item.title, item.image),
        ("title", item.title),
        ("unlinked", 0 if item.url else item.title),
    ]


def _tile_names(item: _Fingerprint, index: _SiteIndex, ambiguous: set[int]) -> list[_Name]:
    """The names to look for a tile's own page by, the surest first."""
    sku = 0 if item.sku in ambiguous else item.sku
    names: list[_Name] = [
        ("address", item.url),
        ("link", item.url),
        ("plain", item.plain_url),
        ("sku", sku),
        ("gtin", item.gtin),
    ]
    if item.title not in index.namesakes:
        names += [("slug", item.title, item.price, item.slug), ("image", item.title, item.image)]
    return [*names, ("unlinked" if item.url or sku else "title", item.title)]


def _list_names(item: _Fingerprint, index: _SiteIndex, ambiguous: set[int]) -> list[_Name]:
    """What the tiles of one product in several lists have in common."""
    sku, shared = 0 if item.sku in ambiguous else item.sku, index.shared_links
    names: list[_Name] = [
        ("sku", item.variant, sku),
        ("link", item.variant, item.title if item.url in shared else 0, item.url),
        ("plain", item.variant, 0 if item.plain_url in shared else item.plain_url),
        ("title", item.variant, 0 if item.url or sku else item.title),
    ]
    if item.title not in index.namesakes:
        names.append(("slug", item.variant, item.title, item.image, item.price, item.slug))
    return names


def _repeated(pairs: set[tuple[int, int]]) -> set[int]:
    """The first parts that go with several second parts."""
    counts = Counter(first for first, _ in pairs)
    return {first for first, count in counts.items() if first and count > 1}


def _ambiguous_skus(fingerprints: list[_Fingerprint]) -> set[int]:
    """Skus that go with several titles or variants, and so name no one product."""
    first: dict[int, _Fingerprint] = {}
    return {
        item.sku
        for item in fingerprints
        if (other := first.setdefault(item.sku, item)).variant != item.variant
        or (other.title != item.title and (item.main or other.plain_url != item.plain_url))
    }


def _fingerprint(product: PageProduct, page: PageProducts) -> _Fingerprint:
    details = (*product.images[:1], product.description, product.gtin, product.price)
    url = product.url if product.url and (product.main or not is_home_url(product.url)) else None
    plain = link_key(url and plain_link(url), page.name)
    return _Fingerprint(
        main=product.main,
        listed=product.listed,
        title=_digest(re.sub(r"\s+", "", fold(product.title or ""))),
        variant=_digest(product.variant),
        sku=_digest(product.sku),
        gtin=_digest(product.gtin),
        group=_digest(product.variant_group),
        url=_digest(link_key(url, page.name)),
        address=_digest(page_key(page.url, page.name)) if product.main else 0,
        plain_url=_digest(plain),
        slug=_digest(slug(plain)),
        image=_digest(product.images[0] if product.images else None),
        details=_digest(repr(details)),
        price=_digest(str(product.price.normalize()) if product.price else None),
        terms=_digest(f"{product.currency} {product.includes_tax is False}"),
    )


def _digest(text: str | None) -> int:
    return hash64(text) if text else 0
