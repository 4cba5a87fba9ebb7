"""Groups in the making, with all that must be checked before two are merged."""

from collections.abc import Iterable

from gatherer.catalog.groups.matching.items import MAX_PRICE_GAP, GroupItem, Shop, price_band


class Group:
    __slots__ = ("apart", "descriptions", "gtins", "keys", "prices", "shops", "stated")

    def __init__(self, item: GroupItem, description: int) -> None:
        self.keys = [item.key]
        self.descriptions = [description]
        """Their numbers in the order of their content, sorted."""
        self.shops: set[Shop] = {item.shop}
        self.gtins = {item.gtin} if item.gtin else set()
        self.apart: set[int] = set()
        """The offers that an admin has separated from one of its own."""
        band = price_band(item.price)
        self.prices = {} if band is None else {item.currency: [band]}
        self.stated = False
        """Whether an admin, a GTIN or an MPN has joined some of its offers."""

    def is_kept_from(self, other: "Group") -> bool:
        return bool(self.apart) and not self.apart.isdisjoint(other.keys)

    def may_guess(self, other: "Group") -> bool:
        """Whether their shops, their GTINs and the admin allow them to be one product."""
        if not self.shops.isdisjoint(other.shops) or self.is_kept_from(other):
            return False
        return not (self.gtins and other.gtins and self.gtins.isdisjoint(other.gtins))

    def may_match(self, other: "Group") -> bool:
        """Whether their prices allow it too."""
        return self.may_guess(other) and (self.price_gap(other) or 0) <= MAX_PRICE_GAP

    def price_gap(self, other: "Group") -> float | None:
        """How many bands lie between the mean prices, if both have some in one currency."""
        gaps = [
            abs(sum(own) / len(own) - sum(theirs) / len(theirs))
            for currency, own in self.prices.items()
            if (theirs := other.prices.get(currency))
        ]
        return min(gaps, default=None)


class Partition(dict[int, Group]):
    """Each offer's group, by the offer's key."""

    def merge(self, own: Group, theirs: Group) -> Group:
        if own is theirs:
            return own
        if len(own.keys) < len(theirs.keys):
            own, theirs = theirs, own
        own.keys += theirs.keys
        if own.descriptions != theirs.descriptions:
            own.descriptions = sorted({*own.descriptions, *theirs.descriptions})
        own.shops |= theirs.shops
        own.gtins |= theirs.gtins
        own.apart |= theirs.apart
        own.stated |= theirs.stated
        for currency, bands in theirs.prices.items():
            own.prices.setdefault(currency, []).extend(bands)
        for key in theirs.keys:
            self[key] = own
        return own

    def groups(self) -> Iterable[list[int]]:
        """Those of two or more. A guess alone makes no group within one shop."""
        return (
            sorted(group.keys)
            for group in dict.fromkeys(self.values())
            if len(group.shops) > 1 or (group.stated and len(group.keys) > 1)
        )
