"""Searches the catalogue, a page at a time.

Pages are cut by the last row's sort key within one snapshot, so a deep page costs what the first
does, and a run that is published meanwhile neither repeats nor skips a product.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from typing import Any

from sqlalchemy import Connection

from gatherer.catalog.offers import StoredProduct, offers_by_group, stored_products
from gatherer.catalog.prices.comparison import PriceComparison
from gatherer.catalog.prices.history import lowest_recent_prices
from gatherer.catalog.queries import Query, is_fresh
from gatherer.catalog.rates.storage import rates_at
from gatherer.catalog.search.counting import ResultCounter
from gatherer.catalog.search.estimates import Total
from gatherer.catalog.search.facets import Facets, count_facets
from gatherer.catalog.search.positions import result_positions
from gatherer.catalog.search.variants import Variants, variants_by_key
from gatherer.catalog.synonyms.storage import stored_synonyms
from gatherer.catalog.text_search.matches import TextMatches
from gatherer.catalog.text_search.plan import MAX_SMALL, Plan
from gatherer.catalog.text_search.planner import plan_search
from gatherer.catalog.text_search.probes import Probes
from gatherer.catalog.text_search.related import for_group_rows
from gatherer.catalog.text_search.spellings import Synonyms
from gatherer.catalog.text_search.typos import with_accents
from gatherer.errors import InvalidError
from gatherer.store import cursors
from gatherer.store.database import Database
from gatherer.store.history import Snapshot, snapshot
from gatherer.store.tables.core import versions
from gatherer.store.text_index.backends import text_index
from gatherer.store.text_index.terms import query_words


@dataclass(frozen=True)
class SearchPage:
    """Some results, and the cursor for the rest."""

    items: list[StoredProduct]
    next: str | None
    sequence: int
    """The number of the snapshot."""
    total: int
    """The rows of all pages, as counted for the first."""
    total_estimated: bool = False
    facets: Facets = field(default_factory=dict)
    estimated_facets: Sequence[str] = ()
    offers: dict[int, list[StoredProduct]] = field(default_factory=dict)
    """With one row per group: all the offers of each row's group, best first."""
    variants: dict[int, Variants] = field(default_factory=dict)
    """With one row per product: each row's variants, by its key."""
    comparison: PriceComparison = field(default_factory=PriceComparison)
    recent_lows: dict[int, Decimal] = field(default_factory=dict)
    """By key, each item's lowest price of the last 30 days."""
    corrected: str | None = None
    """The text that was searched for, if a word of the query's was taken for a typo."""
    ignored_words: Sequence[str] = ()
    """The words that the results lack, as nothing had them all."""
    near_matches: frozenset[int] = frozenset()
    """The keys of the items that lack a word, and were added because few products have them all."""


def search(
    database: Database,
    query: Query,
    *,
    limit: int = 20,
    cursor: str | None = None,
    offset: int = 0,
    facets: Sequence[str] = (),
    synonyms: Synonyms | None = None,
    exact_counts: bool = False,
) -> SearchPage:
    """One page of results. Raises InvalidError for another query's cursor, GoneError if pruned.

    The results that an `offset` skips are read too, so it is for numbered pages near the start.
    """
    purpose = partial(cursors.query_purpose, "products", query)
    with database.reading(frozen=True, scattered=True) as connection:
        at = snapshot(connection, database.now(), query.as_of)
        position: list[Any] = []
        total = edition = None
        if cursor:
            snapshots, position = cursors.decode(connection, purpose(), cursor)
            if len(snapshots) != 1 or len(position) < 4 or str in map(type, position[:2]):
                raise InvalidError("cursor", "This is not a cursor of a search.")
            at, (total, edition, *position) = snapshots[0], position
        if (rates := rates_at(connection, at.time, edition)) != query.rates:
            query = replace(query, rates=rates)
        matches = _text_matches(connection, query, at, position, synonyms)
        plan = matches.plan if matches else None
        position = position[1:] if plan else position
        counter = ResultCounter(connection, query, matches, at, exact=exact_counts)
        if (total is None and plan and not plan.is_small) or (exact_counts and (total or 0) < 0):
            total = _signed(counter.total)
        # A few results are all read, which also counts them.
        reads_all = total is None and plan and plan.is_small
        wanted = max(offset + limit + 1, MAX_SMALL if reads_all else 0)
        rows = list(
            result_positions(
                connection, query, counter.matches, at, position, wanted, abs(total or 0)
            )
        )
        if total is None:
            total = _signed(counter.total) if len(rows) == wanted else len(rows)
        rows = rows[offset:]
        items = stored_products(connection, [row[-1] for row in rows[:limit]], at)
        if plan and not cursor and plan.text != query.text:
            titles = (item.product.title or "" for item in items)
            plan = replace(plan, text=with_accents(plan.text, query.text, titles))
        grouped = items if query.one_per_group else []
        more = len(rows) > limit
        shared = [row[-1] for row in rows[:limit]] if query.one_per_product else []
        carried = [plan.encode()] if plan and more else []
        last = [total, query.rates.edition, *carried, *rows[limit - 1]] if more else None
        return SearchPage(
            items,
            cursors.encode(connection, purpose(), [at], last) if last else None,
            at.sequence,
            abs(total),
            total < 0,
            *count_facets(connection, query, counter, facets),
            offers_by_group(connection, [item.group for item in grouped], at, query.comparison),
            variants_by_key(connection, shared, at) if shared else {},
            query.comparison,
            lowest_recent_prices(connection, {item.key: item.product for item in items}, at),
            **_what_was_forgiven(query, plan, rows, items),
        )


def _signed(total: Total) -> int:
    """As a cursor carries it: negative if it is an estimate."""
    return -total.rows if total.level else total.rows


def _text_matches(
    connection: Connection,
    query: Query,
    at: Snapshot,
    position: list[Any],
    synonyms: Synonyms | None,
) -> TextMatches | None:
    """None if the query has no words. Later pages take the first page's plan from their cursor."""
    if not query_words(query.text):
        return None
    text_index(connection).begin_search(connection)
    if position:
        return TextMatches(connection, Plan.decode(position[0]))
    if synonyms is None:
        synonyms = stored_synonyms(connection)
    probes = Probes(connection, is_fresh(connection, versions, at))
    plan = plan_search(probes, query.text, synonyms, exact=query.exact)
    plan = for_group_rows(plan) if query.one_per_group else plan
    return TextMatches(connection, plan, entries=probes.entries(plan.required))


def _what_was_forgiven(
    query: Query, plan: Plan | None, rows: list[list[Any]], items: list[StoredProduct]
) -> dict[str, Any]:
    if plan is None:
        return {}
    near = (item.key for row, item in zip(rows, items, strict=False) if row[-1] in plan.near)
    return {
        "corrected": None if plan.text == query.text else plan.text,
        "ignored_words": plan.ignored_words,
        "near_matches": frozenset(near),
    }
