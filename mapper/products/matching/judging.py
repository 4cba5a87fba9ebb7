"""Whether a candidate's records are products, and not news, order lines, fees or categories."""

from mapper.products.matching.candidates import Candidate
from mapper.products.matching.vocabulary import means, plays, readings
from mapper.products.records import local_name

_TRADE_FIELDS = ("gtin", "brand", "stock", "availability", "mpn")
_COMMON_FIELDS = ("id", "description", "image", "url", "category")
_ORDER_REFERENCES = ({"order", "id"}, {"order", "date"})


def sells(candidate: Candidate) -> bool:
    """Whether something speaks for these being products, and nothing against."""
    if not candidate.assignment.score("title"):
        return False
    return any(ground(candidate) for ground in _GROUNDS) and not _is_something_else(candidate)


def only_prices(candidate: Candidate) -> bool:
    """Whether these may be offers that have an id and a price, and their details elsewhere."""
    found = candidate.assignment
    return found.named("price") and found.named("id") and not _is_sold_already(candidate)


def _has_a_named_price(candidate: Candidate) -> bool:
    found = candidate.assignment
    return found.named("price") or bool(found.rival_prices())


def _has_amounts_and_looks_like_goods(candidate: Candidate) -> bool:
    found = candidate.assignment
    signs = (candidate.product_named, _trade_signs(candidate), *map(found.score, ("gtin", "image")))
    return bool(found.score("price")) and any(signs)


def _is_called_a_product(candidate: Candidate) -> bool:
    found = candidate.assignment
    facts = sum(found.score(field) > 0.5 for field in _COMMON_FIELDS) + _trade_signs(candidate)
    return candidate.product_named and found.named("title") and facts > 0


def _has_what_only_goods_have(candidate: Candidate) -> bool:
    return _trade_signs(candidate) >= (1 if means(candidate.name, "item") else 2)


_GROUNDS = (
    _has_a_named_price,
    _has_amounts_and_looks_like_goods,
    _is_called_a_product,
    _has_what_only_goods_have,
)


def _trade_signs(candidate: Candidate) -> int:
    found = candidate.assignment
    has_sku = any("sku" in match.name.head for match in found.chosen.get("id", ()))
    is_listed = means(candidate.name, "item", "product")
    return sum(map(found.named, _TRADE_FIELDS)) + (has_sku and is_listed)


def _is_something_else(candidate: Candidate) -> bool:
    objections = (_is_named_otherwise, _is_part_of_something_else, _is_a_security, _is_sold_already)
    return any(objection(candidate) for objection in objections)


def _is_named_otherwise(candidate: Candidate) -> bool:
    is_price_list = plays(candidate.name, "price_list") and candidate.assignment.named("title")
    return plays(candidate.name, "not_a_product") and not is_price_list


def _is_part_of_something_else(candidate: Candidate) -> bool:
    above = candidate.ancestors
    is_an_extra = any(plays(name, "extras_list") for name in above[:1])
    return is_an_extra or any(plays(name, "unsold") for name in above)


def _is_a_security(candidate: Candidate) -> bool:
    names = [candidate.name, *candidate.ancestors, *_own_names(candidate)]
    return not candidate.product_named and any(plays(name, "security") for name in names)


def _is_sold_already(candidate: Candidate) -> bool:
    return _is_in_an_order(candidate) or _names_a_buyer(candidate) or _is_billed(candidate)


def _is_in_an_order(candidate: Candidate) -> bool:
    # A root is often named after the firm, so a word that merely ends in "order" is not enough.
    *inner, root = candidate.name, *candidate.ancestors
    return plays(root, "order_root") or any(plays(name, "order") for name in inner or [root])


def _names_a_buyer(candidate: Candidate) -> bool:
    return not candidate.product_named and any(
        plays(name, "customer") or any(reading in _ORDER_REFERENCES for reading in readings(name))
        for name in _own_names(candidate)
    )


def _is_billed(candidate: Candidate) -> bool:
    """Whether the records have quantities, and stand beside one customer."""
    if not any(means(name, "quantity") for name in _own_names(candidate)):
        return False
    for ancestor in candidate.elements[0].iterancestors():
        parties = [c for c in ancestor.iterchildren("*") if plays(local_name(c.tag), "customer")]
        # A dump's list of customers is no party to a sale.
        inner = (local_name(child.tag) for party in parties for child in party.iterchildren("*"))
        is_list = len({party.tag for party in parties}) < len(parties)
        if parties and not is_list and not any({"customer"} in readings(n) for n in inner):
            return True
    return False


def _own_names(candidate: Candidate) -> list[str]:
    return [column.names[0] for column in candidate.assignment.columns if len(column.names) == 1]
