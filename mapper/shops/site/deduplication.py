"""Keeps each product of a shop once, however many of its pages show it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from mapper.output.spool import Spool
from mapper.shops.product import PageProduct, default_key, with_key, with_price_of
from mapper.shops.site.addresses import plain_link
from mapper.shops.site.fingerprints import Fingerprint, SiteIndex, digest
from mapper.shops.site.price_check import (
    Checked,
    PageProducts,
    Sighting,
    check_own_page,
    merge_mentions,
)

_Name = tuple[str | int, ...]
"""One way to recognise a product. It does not apply if its last part is 0."""


class _Result(NamedTuple):
    """A product or its variants, and the page whose records they are."""

    checked: Checked
    page: PageProducts


def deduplicate(
    pages: Iterable[PageProducts], list_parameters: Set[str] = frozenset()
) -> Iterator[PageProducts]:
    """Yield the pages in order of name, each with the products that it is the best source of.

    A product whose sources disagree is repeated at each price, so that a run asks.
    """
    with Spool[Sighting]() as sightings, Spool[_Result]() as results:
        index = SiteIndex(sightings, list_parameters)
        for page in pages:
            index.add(page)
        index.find_namesakes()
        order: list[tuple[str, int, int]] = []
        skus, keys = Counter[int](), Counter[int]()
        for item, checked in _distinct_products(index):
            source, result = index.sources[item], _Result(checked, index.sighting(item).page)
            order.append((source.page, source.position, results.add(result)))
            skus.update(digest(row.sku) for row in checked.rows)
            keys.update(digest(_key(row)) for row in checked.rows)
        for _, entries in groupby(sorted(order), key=lambda entry: entry[0]):
            products, notes = [], []
            for *_, offset in entries:
                (rows, rivals, note), page = results.read(offset)
                notes += [note] if note else []
                for row in rows:
                    shares_key = keys[digest(_key(row))] > 1
                    keyed = with_key(
                        row,
                        shares_sku=skus[digest(row.sku)] > 1,
                        shares_key=shares_key,
                        page=page.url if row.main else None if row.url else _picture(row),
                    )
                    keyed = keyed if shares_key else replace(keyed, key=_key(row))
                    others = (
                        each for each in rivals if each.variant == row.variant or not rows[1:]
                    )
                    products += [keyed, *(with_price_of(keyed, each) for each in others)]
            yield page._replace(products=products, notes=tuple(notes))


def _picture(product: PageProduct) -> str | None:
    return next(iter(product.images), None)


def _key(product: PageProduct) -> str:
    """A tile's key is the same whichever list it is taken from."""
    if product.listed and product.url:
        product = replace(product, url=plain_link(product.url, with_variant=True))
    return default_key(product)


def _distinct_products(index: SiteIndex) -> Iterator[tuple[Fingerprint, Checked]]:
    """Each product with its best source, which is its own page if it has one."""
    ranked = sorted(index.sources, key=index.sources.__getitem__)
    own = [item for item in ranked if item.main]
    mentions = [item for item in ranked if not item.main]
    ambiguous = _ambiguous_skus(own) | _ambiguous_skus(mentions)
    own_groups = _groups(own, (_own_names(item, index, ambiguous) for item in own))
    rows: defaultdict[str, list[list[Fingerprint]]] = defaultdict(list)
    pages: dict[_Name, str | None] = {}  # None for a name that several pages have.
    for group in own_groups:
        rows[page := index.sources[group[0]].page].append(group)
        for name in (name for item in group for name in _page_names(item, index, ambiguous)):
            if name[-1]:
                pages[name] = page if pages.get(name, page) == page else None
    tiles: defaultdict[str, list[Fingerprint]] = defaultdict(list)
    unmatched = []
    for item in mentions:
        names = _tile_names(item, index, ambiguous)
        if found := next(filter(pages.__contains__, names), None):
            if item.listed and (own_page := pages[found]) is not None:
                tiles[own_page].append(item)
        elif not index.leads_to_listing(item):
            unmatched.append(item)
    taken = {item.sku for item in own} | ambiguous
    for page, groups in rows.items():
        yield groups[0][0], _own_product(groups, tiles[page], index, taken)
    for group in _groups(unmatched, (_list_names(item, index, ambiguous) for item in unmatched)):
        yield group[0], merge_mentions(list(map(index.sighting, group)))


def _own_product(
    groups: list[list[Fingerprint]], tiles: list[Fingerprint], index: SiteIndex, taken: set[int]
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


def _groups(items: list[Fingerprint], names: Iterable[list[_Name]]) -> list[list[Fingerprint]]:
    """Put each item with the first that has one of its names, unless they differ in their skus."""
    groups: list[list[Fingerprint]] = []
    known: dict[_Name, list[Fingerprint]] = {}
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


def _own_names(item: Fingerprint, index: SiteIndex, ambiguous: set[int]) -> list[_Name]:
    """What the copies of one product page at several addresses have in common."""
    is_bare = not (item.price or item.image or item.sku)
    link = index.slug(item) if is_bare or item.title in index.namesakes else 0
    parent = item.address if item.address in index.parents else item.parent
    return [
        ("sku", item.variant, 0 if item.sku in ambiguous else item.sku),
        ("page", item.title, item.variant, item.sku, item.url),
        ("details", item.title, item.variant, item.sku, link, item.details),
        ("parent", item.variant, item.price, parent),
    ]


def _page_names(item: Fingerprint, index: SiteIndex, ambiguous: set[int]) -> list[_Name]:
    """What a tile may know a product's own page by."""
    return [
        ("address", item.address),
        ("link", item.url),
        ("plain", item.plain_url),
        *(("sku", code) for code in {item.sku, item.group} - ambiguous),
        ("gtin", item.gtin),
        ("slug", item.title, item.price, index.slug(item)),
        ("image", item.title, item.image),
        ("title", item.title),
        ("unlinked", 0 if item.url else item.title),
    ]


def _tile_names(item: Fingerprint, index: SiteIndex, ambiguous: set[int]) -> list[_Name]:
    """The names to look for a tile's own page by, the surest first."""
    sku = 0 if item.sku in ambiguous else item.sku
    names: list[_Name] = [
        ("address", item.url),
        ("link", item.url),
        ("plain", item.plain_url),
        ("sku", sku),
        ("gtin", item.gtin),
        ("slug", item.title, item.price, index.slug(item)),
    ]
    if item.title not in index.namesakes:
        names.append(("image", item.title, item.image))
    return [*names, ("unlinked" if item.url or sku else "title", item.title)]


def _list_names(item: Fingerprint, index: SiteIndex, ambiguous: set[int]) -> list[_Name]:
    """What the tiles of one product in several lists have in common."""
    sku, shared = 0 if item.sku in ambiguous else item.sku, index.shared_links
    is_unlinked = not (item.url or sku)
    picture = item.image if item.title in index.unlinked_namesakes else 0
    return [
        ("sku", item.variant, sku),
        ("link", item.variant, item.title if item.url in shared else 0, item.url),
        ("plain", item.variant, 0 if item.plain_url in shared else item.plain_url),
        ("title", item.variant, picture, item.title if is_unlinked else 0),
        ("slug", item.variant, item.title, item.image, item.price, index.slug(item)),
    ]


def _ambiguous_skus(fingerprints: list[Fingerprint]) -> set[int]:
    """Skus that go with several titles or variants, and so name no one product."""
    first: dict[int, Fingerprint] = {}
    return {
        item.sku
        for item in fingerprints
        if (other := first.setdefault(item.sku, item)).variant != item.variant
        or (other.title != item.title and (item.main or other.plain_url != item.plain_url))
    }
