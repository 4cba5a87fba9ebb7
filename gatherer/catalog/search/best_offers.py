"""Which match stands for its group, or for its product's variants."""

from typing import Any

from sqlalchemy import Connection, exists

from gatherer.catalog.prices.comparison import PriceComparison
from gatherer.catalog.prices.ordering import currencies_in_use, offer_order
from gatherer.catalog.queries import Query, conditions
from gatherer.catalog.text_search.matches import TextMatches
from gatherer.store.connections.dialects import sorts_before
from gatherer.store.history import Snapshot
from gatherer.store.statements import Condition, sql_template
from gatherer.store.tables.core import products, versions

_RIVAL, _OWN, _THEIRS = versions.alias(), products.alias(), products.alias()


def is_best_offer(
    connection: Connection, query: Query, matches: TextMatches | None, at: Snapshot
) -> list[Condition]:
    """The conditions that no better match is in a version's group, or among its variants."""
    if not (query.one_per_group or query.one_per_product):
        return []
    rivals = conditions(connection, query, matches.ids if matches else None, _RIVAL, at, probe=True)
    currencies = tuple(currencies_in_use(connection))
    kinds = [True] * query.one_per_group + [False] * query.one_per_product
    return [_has_no_better(in_group, query.comparison, currencies, rivals) for in_group in kinds]


@sql_template
def _has_no_better(
    in_group: bool, comparison: PriceComparison, currencies: tuple[str, ...], rivals: list[Any]
) -> Any:
    theirs, own = (offer_order(comparison, currencies, rows) for rows in (_RIVAL, versions))
    better = exists().where(_RIVAL.c.id != versions.c.id, sorts_before(theirs, own), *rivals)
    if not in_group:
        return ~better.where(_RIVAL.c.variant_hash == versions.c.variant_hash).correlate(versions)
    return ~better.where(
        _OWN.c.id == versions.c.product_id,
        _THEIRS.c.group_id == _OWN.c.group_id,
        _RIVAL.c.product_id == _THEIRS.c.id,
    ).correlate(versions)
