"""Keeps the keys of products that are read from pages when their ids or variants change.

A feed's ids are the shop's own. A page's are inferred, so the same product may get another. Before
a load, each offer is paired with the stored product that it continues, whose key then takes the
offer's identity. Pairs are found from the stored versions alone, so the next run undoes whatever
a held or failed one has moved.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Set
from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import func, select

from gatherer.catalog.loading.batches import PendingOffer
from gatherer.catalog.loading.identities import move_identities
from gatherer.run.context import RunContext
from gatherer.store.tables.core import documents, products, versions
from mapper.html.links import url_key
from mapper.products.product import Product
from mapper.products.product_xml import from_xml
from mapper.shops.product_code import OTHER_SKUS
from mapper.shops.site.addresses import slug
from mapper.values.text import fold, hash64

_VARIANT_PARAMETER = re.compile(r"(?i)(?:variant|variation|attribute|option|sku|size|colou?r)")
_WORD = re.compile(r"[a-z0-9]+|\w")
"""Other scripts go by letters, as some have no spaces."""


@dataclass(slots=True, eq=False)
class _Traits:
    """What a product is recognised by. A new offer has no key."""

    identity: int
    id: str | None
    codes: frozenset[str]
    group: str | None
    gtin: str | None
    title: str
    options: frozenset[str]
    page: str
    address: str
    """Its link's `url_key`. Empty if it has none."""
    image: str | None
    price: Decimal | None
    availability: str | None
    key: int = 0
    is_open: bool = False
    is_grouped: bool = False

    @property
    def family(self) -> object:
        """Equal for the variants of one product."""
        if self.options and self.group:
            return self.group
        return frozenset(self.title.split()).difference(*map(_WORD.findall, self.options))


def carry_keys_over(
    run: RunContext, offers: Iterable[PendingOffer], pages: Set[str] | None, *, same_pages: bool
) -> set[int]:
    """Move stored keys to the offers that continue them. Returns those merged into another.

    Only products from `pages` take part, if it is given. With `same_pages`, the stored products
    were read from the very same pages, so no address can have gone to another product.
    """
    new = _distinct(offers)
    stored, reserved = _stored(run, pages)
    new = [each for each in new if each.identity not in reserved]
    _address_by_page(new)
    _address_by_page([each for each in stored if each.is_open])
    pairs = list(_pairs(new, stored, same_pages=same_pages))
    heirs: dict[_Traits, _Traits] = {}
    taken: set[_Traits] = set()
    for offer, old in pairs:
        if offer not in heirs and old not in taken:
            heirs[offer] = old
            taken.add(old)
    moves = {old.key: new.identity for new, old in heirs.items() if old.identity != new.identity}
    moves |= {old.key: old.key for old in _replaced(new, stored, heirs, taken) if not same_pages}
    if moves:
        with run.writing() as connection:
            move_identities(connection, run.site.id, moves)
    return {old.key for _, old in pairs if old not in taken}


def keep_their_keys(run: RunContext, offers: Iterable[PendingOffer], pages: Set[str]) -> bool:
    """Whether some pages offer the very products that are stored of them, and no others."""
    new, stored = _distinct(offers), [each for each in _stored(run, pages)[0] if each.is_open]
    return len(_settled(new, stored)) == len(new) == len(stored)


def _replaced(
    new: list[_Traits], stored: list[_Traits], heirs: Container[_Traits], taken: Container[_Traits]
) -> Iterator[_Traits]:
    """The stored products whose id or link has gone to another product. Their keys are retired."""
    by_identity = {offer.identity: offer for offer in new if offer not in heirs}
    for old in stored:
        if old not in taken and (offer := by_identity.get(old.identity)) and _is_other(offer, old):
            yield old


def _distinct(offers: Iterable[PendingOffer]) -> list[_Traits]:
    """The offers, less those that share an identity, which the loader tells apart itself."""
    found: dict[int, _Traits] = {}
    shared = set()
    for entry in offers:
        product, identity = entry.whole_offer.product, hash64(entry.offer.identity)
        traits = _traits(product, entry.address, identity)
        if product.seller or found.setdefault(identity, traits).title != traits.title:
            shared.add(identity)
    return [traits for identity, traits in found.items() if identity not in shared]


def _stored(run: RunContext, pages: Set[str] | None) -> tuple[list[_Traits], set[int]]:
    """Each product's last version, open or not, and the identities of those that take no part."""
    last = select(func.max(versions.c.id)).filter_by(site_id=run.site.id)
    query = (
        select(products.c.id, products.c.identity, products.c.group_id, documents.c.address)
        .add_columns(versions.c.closed_run, versions.c.xml)
        .select_from(
            versions.join(products).join(documents, versions.c.document_id == documents.c.id)
        )
        .where(versions.c.id.in_(last.group_by(versions.c.product_id)))
    )
    found, reserved = [], set()
    with run.database.reading() as connection:
        rows = connection.execute(query, execution_options={"yield_per": 1000})
        for key, identity, group, address, closed, xml in rows:
            if pages is not None and address not in pages:
                reserved.add(identity)
            elif identity != key or closed is None:  # Not retired.
                traits = _traits(from_xml(xml), address, identity)
                traits.key, traits.is_open, traits.is_grouped = key, closed is None, bool(group)
                found.append(traits)
    return found, reserved


def _traits(product: Product, page: str, identity: int) -> _Traits:
    title = " ".join(_WORD.findall(fold(product.title or "")))
    address = url_key(product.url)
    if product.options:  # A variant's link may be its product's, and a choice.
        path, _, query = address.partition("?")
        query = "&".join(part for part in query.split("&") if not _VARIANT_PARAMETER.match(part))
        address = f"{path}?{query}" if query else path
    former = dict(product.attributes).get(OTHER_SKUS, "").split(", ")
    return _Traits(
        identity,
        product.id,
        frozenset(filter(None, (product.id, product.gtin, *former))),
        product.variant_group,
        product.gtin and product.gtin.zfill(14),
        title,
        frozenset(fold(value) for _, value in product.options),
        url_key(page),
        address,
        product.images[0] if product.images else None,
        product.price,
        product.availability,
    )


def _pairs(
    new: list[_Traits], stored: list[_Traits], *, same_pages: bool
) -> Iterator[tuple[_Traits, _Traits]]:
    """Each offer with the stored products that it may continue, the surest pairs first."""
    settled = _settled(new, stored)
    yield from settled.items()
    taken = set(settled.values())
    shared = _shared_places(new) & _shared_places(stored)
    by_name = defaultdict(list)
    for old in stored:
        for name in (*_names(old, shared), *_moved_names(old)) if old not in taken else ():
            by_name[name].append(old)
    found = [
        (offer, old)
        for offer in new
        for old in dict.fromkeys(
            old
            for name in (*_names(offer, shared), *(() if offer in settled else _moved_names(offer)))
            for old in by_name.get(name, ())
        )
        if (offer.options <= old.options or old.options <= offer.options)
        and (_is_same(offer, old) or (same_pages and old.is_open and _share_address(offer, old)))
    ]
    identities = {old.identity for old in stored}
    yield from sorted(found, key=lambda pair: _distance(pair[0], pair[1], identities))


def _settled(new: list[_Traits], stored: list[_Traits]) -> dict[_Traits, _Traits]:
    """The offers that an open product matches in identity, title and codes."""
    by_identity = {old.identity: old for old in stored if old.is_open}
    same_ids = ((offer, by_identity.get(offer.identity)) for offer in new)
    return {
        offer: old
        for offer, old in same_ids
        if old and old.title == offer.title and _codes_agree(offer, old)
    }


def _address_by_page(found: list[_Traits]) -> None:
    """A page's only product has the page's address, if it has no link."""
    counts = Counter(each.page for each in found)
    for each in found:
        if not each.address and counts[each.page] == 1:
            each.address = each.page


def _codes_agree(new: _Traits, old: _Traits) -> bool:
    """False where a page's code has passed to another variant, which has its own sku beside it."""
    return new.codes <= old.codes or old.codes <= new.codes


def _share_address(new: _Traits, old: _Traits) -> bool:
    return bool(new.address) and new.address == old.address


def _shared_places(found: list[_Traits]) -> set[str]:
    """The links and pages that several products have, as where none has a page of its own."""
    families = {(place, each.family) for each in found for place in _places(each)}
    return {place for place, count in Counter(p for p, _ in families).items() if count > 1}


def _places(traits: _Traits) -> set[str]:
    return {traits.address, traits.page if traits.options else ""} - {""}


def _names(traits: _Traits, shared: Container[str]) -> Iterator[str]:
    """What an offer and a stored product must have one of in common."""
    for place in sorted(_places(traits)):
        yield f"{place} {traits.title}" if place in shared else place
    if not traits.address or traits.address == traits.page:
        yield f"{traits.page} {traits.title}"
    if traits.id:
        yield f"id {traits.id} {traits.title}"
    for code in filter(None, (*traits.codes, traits.group)):
        yield f"code {code} {traits.page}"


def _moved_names(traits: _Traits) -> Iterator[str]:
    """What stays when a product with no id moves to another category, and so to another link."""
    if traits.address and not traits.id:
        yield f"slug {slug(traits.address)} {traits.title}"
        if query := traits.address.partition("?")[2]:  # As `?item=3` on a page that has moved.
            yield f"query {query} {traits.page} {traits.title}"
        if traits.image:
            yield f"image {traits.image} {traits.title}"


def _is_same(new: _Traits, old: _Traits) -> bool:
    """Whether two products at one address are the same, and neither has replaced the other."""
    if new.identity == old.identity:
        return not _is_other(new, old)
    if new.codes & old.codes or new.group in old.codes or old.group in new.codes:
        return True
    if new.group and new.group == old.group:  # With no options, only the title tells them apart.
        return bool(new.options or old.options) or new.title == old.title
    if new.gtin and old.gtin and new.options == old.options:
        return new.gtin == old.gtin
    if new.title == old.title:
        return True
    shorter, longer = sorted((new.title, old.title), key=len)
    # A tile may cut its title short, and a page or a variant may add words to it.
    is_part = set(shorter.split()) <= set(longer.split()) or (
        shorter[-1:].isalpha() and shorter in longer
    )
    same_price, same_image = new.price == old.price, bool(new.image) and new.image == old.image
    if new.id and old.id and new.options == old.options:
        return is_part and same_price
    is_reworded = new.page != old.page and _share_most_words(shorter, longer)
    return is_part or (same_price and (same_image or is_reworded))


def _is_other(new: _Traits, old: _Traits) -> bool:
    """Whether two products have nothing in common but an id, or with no id a link."""
    return not (
        (new.id and new.address == old.address)
        or (new.gtin and new.gtin == old.gtin)
        or (new.image and new.image == old.image)
        or new.price == old.price
        or set(new.title.split()) & set(old.title.split())
    )


def _share_most_words(shorter: str, longer: str) -> bool:
    words = set(shorter.split())
    missing = words.difference(longer.split())
    return 2 * len(missing) <= len(words) and all(map(str.isalpha, missing))


def _distance(new: _Traits, old: _Traits, identities: set[int]) -> tuple[int, ...]:
    """Of several variants, the one whose history fits best hands over its key."""
    return (
        not old.is_open,
        new.options != old.options,
        not _codes_agree(new, old),
        new.identity != old.identity,
        new.title != old.title,
        new.identity in identities,  # A variant that returns has a key of its own to go back to.
        new.price != old.price,
        new.availability != old.availability,
        not old.is_grouped,
        old.key,
    )
