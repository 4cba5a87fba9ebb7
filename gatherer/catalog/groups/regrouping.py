"""The grouping job. It indexes the offers that changed, then clusters the sets that they touch."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Set

from sqlalchemy import Connection, bindparam, select

from gatherer.catalog.affiliated_copies import route_states
from gatherer.catalog.groups.connected_sets import ConnectedSets, load_connected_sets
from gatherer.catalog.groups.indexing import update_index
from gatherer.catalog.groups.key_index import common_gtins
from gatherer.catalog.groups.linking import Linker, Pair
from gatherer.catalog.groups.matching.items import GroupItem
from gatherer.catalog.groups.matching.matcher import Clustering, Doubt, Matcher
from gatherer.catalog.groups.plain_sets import find_plain_sets
from gatherer.catalog.groups.steps import Step, advance, require_step, waiting_for
from gatherer.run.leases import Lease
from gatherer.store.database import IDS, execute_in_batches, insert_rows, reserve_numbers
from gatherer.store.history import snapshot
from gatherer.store.table_statistics import analyse_grown_tables
from gatherer.store.tables.core import group_changes, products
from gatherer.store.tables.groups import doubts, group_overrides, indexed_offers

_SETS_AT_ONCE = 900
_o = indexed_offers.c
_DELETE_DOUBTS = doubts.delete().where(
    doubts.c.product_id.in_(select(_o.product_id).where(_o.description_id.in_(IDS)))
)


def regroup(lease: Lease) -> None:
    """Bring the groups up to date with the published catalogue and the admin's overrides."""
    lease.progress = "Grouping products"
    overrides = lease.database.rows(select(group_overrides).where(group_overrides.c.seen.is_(None)))
    linker = Linker(lease)
    update_index(lease, linker)
    lease.progress = "Grouping products: comparing"
    linker.search()
    linker.score()
    if overrides:
        with lease.writing() as connection:
            keys = {key for row in overrides for key in (row.product_id, row.other_id)}
            _take_up_overrides(connection, {row.id for row in overrides}, keys)
    lease.progress = "Grouping products: saving"
    while seeds := _next_to_cluster(lease):
        if others := seeds - _save_plain_sets(lease, seeds):
            _cluster_sets(lease, linker, others)
    analyse_grown_tables(lease.database)


def _take_up_overrides(connection: Connection, ids: Set[int], keys: Set[int]) -> None:
    named = select(_o.description_id).where(_o.product_id.in_(IDS))
    rows = execute_in_batches(connection, named, keys)
    require_step(connection, Step.CLUSTER, {row[0] for row in rows})
    seen = group_overrides.update().where(group_overrides.c.id.in_(IDS)).values(seen=True)
    execute_in_batches(connection, seen, ids)


def _next_to_cluster(lease: Lease) -> set[int]:
    with lease.database.reading() as connection:
        return waiting_for(connection, Step.CLUSTER, _SETS_AT_ONCE)


def _save_plain_sets(lease: Lease, seeds: Set[int]) -> set[int]:
    """Returns the descriptions that this has settled."""
    with lease.database.reading() as connection:
        plain = find_plain_sets(connection, seeds)
    if plain.description_ids:
        with lease.writing() as connection:
            _save_numbers(connection, plain.numbers, {})
            execute_in_batches(connection, _DELETE_DOUBTS, plain.description_ids)
            advance(connection, None, plain.description_ids)
    return plain.description_ids


def _cluster_sets(lease: Lease, linker: Linker, seeds: Set[int]) -> None:
    """Regroup the whole sets of some descriptions, in one transaction."""
    with lease.database.reading() as connection:
        sets = load_connected_sets(connection, seeds)
        at = snapshot(connection, lease.database.now())
        spare = _spare_copies(sets, route_states(connection, at) if sets.copies else {})
        placeholders = common_gtins(connection, (d.gtin for d in sets.descriptions.values()))
    overrides = {
        (spare.get(one, one), spare.get(other, other)): together
        for (one, other), together in sorted(sets.overrides.items())
        if one in sets.items and other in sets.items
    }
    found = _cluster(linker.matcher, sets, spare.keys(), overrides)
    numbers = _number_groups(_with_copies(found.groups, spare), sets.numbers, sets.items.keys())
    misused = [item for sharing in found.misused for item in sharing]
    misused += [item for item in sets.items.values() if item.gtin in placeholders]
    with lease.writing() as connection:
        _save_numbers(connection, numbers, sets.numbers)
        _save_misused(connection, misused, sets.misused)
        execute_in_batches(connection, _DELETE_DOUBTS, sets.descriptions)
        asked = _unanswered(found, numbers, overrides)
        rows = [(*sorted((each.one, each.other)), each.score, each.reason[:400]) for each in asked]
        insert_rows(connection, doubts, doubts.c.keys(), rows)
        advance(connection, None, sets.descriptions)


def _spare_copies(sets: ConnectedSets, states: Mapping[int, int]) -> dict[int, int]:
    """For each copy that is not listed, the one that is: by the freshest, then shortest route."""
    spare: dict[int, int] = {}
    for copies in sets.copies.values():
        ranked = sorted((states.get(sets.items[key].site_id, 0), hops, key) for hops, key in copies)
        spare |= {key: ranked[0][-1] for *_, key in ranked[1:]}
    return spare


def _cluster(
    matcher: Matcher, sets: ConnectedSets, spare: Set[int], overrides: Mapping[Pair, bool]
) -> Clustering:
    items = [item for key, item in sets.items.items() if key not in spare]
    described = sets.descriptions
    links = [
        (described[a], described[b], score)
        for (a, b), score in sets.links.items()
        if score is not None
    ]
    if spare:
        listed = {item.description for item in items}
        links = [link for link in links if listed.issuperset(link[:2])]
    together = [pair for pair, is_together in overrides.items() if is_together]
    apart = [pair for pair, is_together in overrides.items() if not is_together]
    return matcher.cluster(items, together, apart, links=links)


def _with_copies(groups: list[list[int]], spare: Mapping[int, int]) -> list[list[int]]:
    """A spare copy is in the group of the listed one, whose place it may have to take."""
    copies = defaultdict(list)
    for key, listed in spare.items():
        copies[listed].append(key)
    return [[*keys, *(c for key in copies.keys() & keys for c in copies[key])] for keys in groups]


def _number_groups(
    groups: list[list[int]], current: Mapping[int, int], listed: Set[int]
) -> dict[int, int]:
    """Each grouped product's number. A group keeps its own, even if its first product goes.

    It is a member's key, or that of a product that is no longer listed, so no two groups share it.
    """
    numbers: dict[int, int] = {}
    used: set[int] = set()
    for members in sorted(groups, key=min):
        had = sorted({current[key] for key in members if key in current} - used)
        number = next((n for n in had if n in members or n not in listed), min(members))
        used.add(number)
        numbers.update(dict.fromkeys(members, number))
    return numbers


def _unanswered(
    found: Clustering, numbers: Mapping[int, int], overrides: Mapping[Pair, bool]
) -> Iterator[Doubt]:
    """The doubts, apart from those between two groups that an admin has decided on."""

    def groups_of(*keys: int) -> frozenset[int]:
        return frozenset(numbers.get(key, key) for key in keys)

    answered = {groups_of(*pair) for pair in overrides}
    return (doubt for doubt in found.doubts if groups_of(doubt.one, doubt.other) not in answered)


def _save_numbers(connection: Connection, new: Mapping[int, int], old: Mapping[int, int]) -> None:
    if changed := sorted({key for key, _ in new.items() ^ old.items()}):
        rows = [{"key": key, "group_id": new.get(key)} for key in changed]
        connection.execute(products.update().where(products.c.id == bindparam("key")), rows)
        sequence = reserve_numbers(connection, "sequence")
        changes = [(sequence, key) for key in changed]
        insert_rows(connection, group_changes, ("sequence", "product_id"), changes)


def _save_misused(connection: Connection, misused: list[GroupItem], before: Set[int]) -> None:
    gtins = {item.key: item.gtin for item in misused}
    if rows := [{"key": key, "misused_gtin": gtins.get(key)} for key in gtins.keys() ^ before]:
        connection.execute(indexed_offers.update().where(_o.product_id == bindparam("key")), rows)
