"""Sums up the variants of a product, for a search that gives them one row."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from gatherer.catalog.affiliated_copies import is_preferred_copy
from gatherer.catalog.queries import is_fresh
from gatherer.store.database import in_batches
from gatherer.store.filter_columns import read_options
from gatherer.store.history import Snapshot
from gatherer.store.tables.core import versions
from mapper.values.text import fold


class Variants(NamedTuple):
    """All the listed variants of one product. A product without any is its only one."""

    listed: int
    options: dict[str, list[str]]
    """The values of those that are not sold out, or of all if all are."""


def variants_by_key(
    connection: Connection, version_ids: Sequence[int], at: Snapshot
) -> dict[int, Variants]:
    """The variants of some versions' products, by each version's key."""
    c, found = versions.c, dict[int, Variants]()
    rows = select(c.product_id, c.variant_hash, c.availability, c.option_values)
    listed = is_fresh(connection, versions, at), is_preferred_copy(connection, versions, at)
    for batch in in_batches(version_ids):
        shown = connection.execute(rows.where(c.id.in_(batch))).all()
        siblings = defaultdict(list)
        if hashes := [row.variant_hash for row in shown if row.variant_hash is not None]:
            query = rows.where(c.variant_hash.in_(hashes), *listed).order_by(c.product_id + 0)
            for row in connection.execute(query):
                siblings[row.variant_hash].append(row)
        found |= {row.product_id: _sum_up(siblings[row.variant_hash] or [row]) for row in shown}
    return found


def _values_by_option(columns: Iterable[str | None]) -> dict[str, list[str]]:
    """Each option's distinct values in some `option_values` columns, in the order of first use."""
    found = defaultdict[str, dict[str, str]](dict)
    for column in dict.fromkeys(columns):
        for name, value in read_options(column):
            found[name].setdefault(fold(value), value)
    return {name: list(values.values()) for name, values in found.items()}


def _sum_up(rows: list[Any]) -> Variants:
    on_offer = [row for row in rows if row.availability != "out_of_stock"] or rows
    return Variants(len(rows), _values_by_option(row.option_values for row in on_offer))
