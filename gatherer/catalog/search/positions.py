"""Reads a search's results in their order, as the positions that a cursor can carry."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

from sqlalchemy import Connection

from gatherer.catalog.prices.ordering import currencies_in_use
from gatherer.catalog.queries import Query, conditions
from gatherer.catalog.search.best_offers import is_best_offer
from gatherer.catalog.search.price_segments import price_segments
from gatherer.catalog.search.segments import Segment
from gatherer.catalog.search.walking import Walk
from gatherer.catalog.text_search.matches import TextMatches
from gatherer.catalog.text_search.plan import Plan
from gatherer.catalog.text_search.ranking import ranked_positions
from gatherer.store.conditions import is_in, is_not
from gatherer.store.history import Snapshot
from gatherer.store.statements import Condition
from gatherer.store.tables.core import versions
from gatherer.store.text_index.terms import query_words

_MANY_RESULTS = 400
"""With fewer, sorting them all costs little more than finding the best."""


def result_positions(
    connection: Connection,
    query: Query,
    matches: TextMatches | None,
    at: Snapshot,
    position: list[Any],
    wanted: int,
    total: int,
) -> Iterator[list[Any]]:
    """Each result's position: its segment, then its sort keys, the last of which is its id."""
    is_best = is_best_offer(connection, query, matches, at)

    @cache
    def tests(*, probe: bool = False) -> list[Condition]:
        ids = matches.ids if matches else None
        return conditions(connection, query, ids, versions, at, probe=probe) + is_best

    def filters() -> list[Condition]:
        no_text = replace(query, text="")
        return conditions(connection, no_text, None, versions, at, probe=True) + is_best

    order, are_many = _sort_order(query), matches is not None and total > _MANY_RESULTS
    if matches and order == "relevance":
        given = filters() if are_many or matches.within else None
        yield from ranked_positions(connection, matches, tests, given, position, wanted)
        return
    walk = Walk(connection, matches, total, wanted) if matches and are_many else None
    walks = walk is not None and walk.pays and order.lstrip("-") in ("price", "title")
    # Text, a code or a category usually has few rows to sort, and should not walk the price index.
    segments = list(_segments(connection, query, use_index=walks or not query.is_narrow))
    if matches and matches.plan.near:
        segments = _near_matches_last(segments, matches.plan)
    for segment in segments:
        if position and segment.name < position[0]:
            continue
        after = position[1:] if position and segment.name == position[0] else ()
        if walk and (walks or order in ("newest", "oldest")):
            rows = walk.rows(segment, filters, partial(tests, probe=walks), after, wanted)
        else:
            rows = segment.rows(connection, tests(), after, wanted)
        for row in rows:
            wanted -= 1
            yield [segment.name, *row]
        if not wanted:
            return


def _segments(connection: Connection, query: Query, *, use_index: bool) -> Iterator[Segment]:
    sort, c = _sort_order(query), versions.c
    descending = sort.startswith("-") or sort == "newest"
    if sort.endswith("price"):
        yield from price_segments(
            query.comparison,
            currencies_in_use(connection),
            only=query.currency,
            descending=descending,
            use_index=use_index,
            limits=(query.min_price, query.max_price),
        )
    else:
        first = {"title": [c.title_key], "category": [c.category_key]}.get(sort.lstrip("-"), [])
        yield Segment("", [], [*first, c.id], descending)


def _near_matches_last(segments: list[Segment], plan: Plan) -> list[Segment]:
    """So that the cheapest result has the words."""
    is_near = is_in(versions.c.id, values=list(plan.near))
    return [
        replace(segment, name=part + segment.name, tests=[*segment.tests, test])
        for part, test in (("0", is_not(is_near)), ("1", is_near))
        for segment in segments
    ]


def _sort_order(query: Query) -> str:
    """With no words to rank by, the order is the one in which the filter's own index is kept."""
    if query.sort not in (None, "relevance"):
        return str(query.sort)
    if query_words(query.text):
        return "relevance"
    if query.limits_price or query.brands or (query.currency and not query.categories):
        return "price"
    return "category" if query.categories else "oldest"
