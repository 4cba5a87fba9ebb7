"""Which match stands for its group, or for its product's variants."""

from functools import partial

from sqlalchemy import Connection, exists

from gatherer.catalog.prices.ordering import currencies_in_use, offer_order
from gatherer.catalog.queries import Query, conditions
from gatherer.catalog.text_search.matches import TextMatches
from gatherer.store.connections.dialects import sorts_before
from gatherer.store.history import Snapshot
from gatherer.store.statements import Condition
from gatherer.store.tables.core import products, versions

_RIVAL, _OWN, _THEIRS = versions.alias(), products.alias(), products.alias()


def is_best_offer(
    connection: Connection, query: Query, matches: TextMatches | None, at: Snapshot
) -> list[Condition]:
    """The conditions that no better match is in a version's group, or among its variants."""
    if not (query.one_per_group or query.one_per_product):
        return []

    sort_key = partial(offer_order, query.comparison, currencies_in_use(connection))
    better = exists().where(
        _RIVAL.c.id != versions.c.id,
        sorts_before(sort_key(_RIVAL), sort_key(versions)),
        *conditions(connection, query, matches and matches.ids, _RIVAL, at, probe=True),
    )
    in_group = better.where(
        _OWN.c.id == versions.c.product_id,
        _THEIRS.c.group_id == _OWN.c.group_id,
        _RIVAL.c.product_id == _THEIRS.c.id,
    )
    in_variants = better.where(_RIVAL.c.variant_hash == versions.c.variant_hash)
    rivals = [in_group] * query.one_per_group + [in_variants] * query.one_per_product
    return [~each.correlate(versions) for each in rivals]
