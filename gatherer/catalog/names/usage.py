"""The brands and categories that the shops use, and what the aliases make of them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, func, select

from gatherer.catalog.name_keys import name_key
from gatherer.catalog.names.aliases import Alias, Aliases
from gatherer.store.history import is_visible_at, snapshot
from gatherer.store.tables.core import products, sites, versions


class NameUse(NamedTuple):
    """One site's products under one name."""

    site: str
    own: str
    """As the shop writes it."""
    served: str
    """As the aliases give it, even if the stored products have yet to be updated."""
    alias: Alias | None
    products: int
    stored: str


@dataclass
class UnmappedName:
    """A name that no alias covers, and that is no shared name."""

    name: str
    products: int = 0
    sites: list[str] = field(default_factory=list)


def _select_names(connection: Connection, field: str, now: datetime) -> Select[Any, Any, Any]:
    stored = versions.c[field]
    query = select(sites.c.name, versions.c[f"own_{field}"], stored).join_from(versions, sites)
    return query.where(stored.is_not(None), is_visible_at(versions, snapshot(connection, now)))


def _own_name(field: str, aliases: Aliases, site: str, kept: str | None, stored: str) -> str:
    """A kept name that no alias covers was replaced by another Gatherer, or by a later change."""
    return kept if kept and aliases.resolve(field, kept, site).alias else stored


def names_in_use(
    connection: Connection, field: str, aliases: Aliases, now: datetime
) -> list[NameUse]:
    """Those with the most products first."""
    query = _select_names(connection, field, now)
    counted = query.add_columns(func.count()).group_by(*query.selected_columns)
    uses = []
    for site, kept, stored, count in connection.execute(counted):
        own = _own_name(field, aliases, site, kept, stored)
        uses.append(NameUse(site, own, *aliases.resolve(field, own, site), count, stored))
    return sorted(uses, key=lambda use: (-use.products, use.own, use.site, use.stored))


def names_by_group(
    connection: Connection, field: str, aliases: Aliases, now: datetime
) -> list[set[tuple[str, str]]]:
    """For each group with offers of several sites, the sites and the keys of their served names."""
    query = _select_names(connection, field, now).add_columns(products.c.group_id)
    query = query.join(products, products.c.id == versions.c.product_id)
    groups = defaultdict(set)
    for site, kept, stored, group in connection.execute(query.where(products.c.group_id > 0)):
        own = _own_name(field, aliases, site, kept, stored)
        groups[group].add((site, name_key(aliases.resolve(field, own, site).name)))
    return [names for names in groups.values() if len({site for site, _ in names}) > 1]


def unmapped_names(field: str, uses: Iterable[NameUse], aliases: Aliases) -> list[UnmappedName]:
    """Those with the most products first, each in its most common spelling."""
    shared = {alias.target for alias in aliases.entries if alias.field == field}
    found: dict[str, UnmappedName] = {}
    for use in uses:
        if not use.alias and use.own not in shared:
            entry = found.setdefault(name_key(use.own), UnmappedName(use.own))
            entry.products += use.products
            if use.site not in entry.sites:
                entry.sites.append(use.site)
    return sorted(found.values(), key=lambda entry: (-entry.products, entry.name))


def changed_products(
    field: str, uses: Iterable[NameUse], before: Aliases, after: Aliases
) -> dict[str, int]:
    """For each site that a change of the aliases concerns, how many products get another name.

    The count is 0 where only the stored name is affected. That may be the site's own after all,
    as a product from another Gatherer keeps the attribute that was added there.
    """

    def differs(name: str, site: str) -> bool:
        return before.resolve(field, name, site).name != after.resolve(field, name, site).name

    counts: dict[str, int] = defaultdict(int)
    for use in uses:
        if differs(use.own, use.site):
            counts[use.site] += use.products
        elif use.served != use.stored and differs(use.stored, use.site):
            counts[use.site] += 0
    return counts
