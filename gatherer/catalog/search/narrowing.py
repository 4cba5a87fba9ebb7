"""Looks for a common word among the few versions of a brand, a category or a seller."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Select, select

from gatherer.catalog.name_keys import category_text, name_key
from gatherer.catalog.queries import Query, name_conditions
from gatherer.catalog.text_search.matches import TextMatches
from gatherer.store.conditions import count_of
from gatherer.store.statements import Condition, sql_template
from gatherer.store.tables.core import versions
from gatherer.store.text_index.terms import Clause, Phrase, SearchZone, inner_terms

_MAX_VERSIONS = 10_000
_MAX_KEY_LENGTH = 200
"""A longer name may be stored cut short, and then equals others."""


def narrowed(
    connection: Connection, query: Query, matches: TextMatches
) -> tuple[TextMatches, Query]:
    """The matches that pass one filter, if its own index finds few. Then the query without it."""
    for name in ("brands", "categories", "sellers") if matches.may_be_many else ():
        if values := getattr(query, name):
            only: dict[str, Any] = {name: values}
            tests = name_conditions(Query(**only), versions, probe=False)
            ids = _ids(*tests, limit=_MAX_VERSIONS)
            if count_of(ids).scalar(connection) < _MAX_VERSIONS:
                implied = [] if name == "sellers" else _has_a_term_of(values)
                without: dict[str, Any] = {name: ()}
                within = TextMatches(connection, matches.plan, ids, implied)
                return within, replace(query, **without)
    return matches, query


def _has_a_term_of(names: Sequence[str]) -> list[Clause]:
    """The text index has brands and categories, so with this it skips most other products."""
    phrases = []
    for name in names:
        path = category_text(name)
        terms = inner_terms(path.rpartition(">")[2])
        if not terms or len(name_key(path)) >= _MAX_KEY_LENGTH:
            return []
        phrases.append(Phrase((max(terms, key=len),)))
    return [(phrases, SearchZone.NAMES)]


@sql_template
def _ids(*tests: Condition, limit: Any) -> Select[int]:
    return select(versions.c.id).where(*tests).limit(limit)
