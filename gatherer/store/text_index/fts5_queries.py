"""Queries of SQLite's text index.

An entry's rowid is its title's length and then its version's id, the order in which ties rank. So
a query gives its best matches first, and a limit ends it.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, Select, func, select

from gatherer.store.connections.dialects import not_for_oracle
from gatherer.store.read_cache import until_changed
from gatherer.store.statements import sql_template
from gatherer.store.tables.core import versions
from gatherer.store.text_index.terms import Clause, Phrase, SearchZone

_ID_BITS = 40

entries = sa.table("product_search", sa.column("rowid"), sa.column("product_search"))
VERSION_ID = entries.c.rowid.op("&", return_type=sa.BigInteger)(
    sa.literal_column(str(2**_ID_BITS - 1))
)

_NATIVE = not_for_oracle("text index")
_instances = sa.table("product_search_instances", sa.column("term", sa.Text))
_ZONES = dict(zip(SearchZone, ("title: ", "{title names}: ", ""), strict=True))
_COMMON = 1000
"""A term with fewer entries is quick to read whole."""
_MIN_COMPLETIONS, _MAX_COMPLETIONS = 3, 60
_VERSIONS_PER_COMPLETION = 3000
"""Looking up one more term costs about what reading so many entries does."""


def place(title_length: int, version_id: int) -> int:
    return title_length << _ID_BITS | version_id


def is_match(query: Any) -> sa.ColumnElement[bool]:
    return entries.c.product_search.bool_op("MATCH")(query)


def expression(wanted: Sequence[Clause]) -> str:
    """That every clause holds."""
    clauses = []
    for phrases, zone in wanted:
        choices = " OR ".join(f'"{" ".join(p.terms)}"{"*" * p.prefix}' for p in phrases)
        clauses.append(f"{_ZONES[zone]}({choices})")
    return " AND ".join(clauses)


@sql_template
def in_ranking_order(*, query: Any) -> Select[int, Any]:
    found = select(VERSION_ID.label("id"), entries.c.rowid.label("place")).where(is_match(query))
    return found.execution_options(**_NATIVE)


@sql_template
def among(*, query: Any, ids: Any) -> Select[int]:
    c = versions.c
    own_place = func.length(c.title).op("<<")(_ID_BITS).op("|")(c.id).self_group()
    has_words = sa.exists().where(is_match(query), entries.c.rowid == own_place)
    return select(c.id).where(c.id.in_(ids), has_words).execution_options(**_NATIVE)


def without_prefixes(
    connection: Connection, phrases: Sequence[Phrase], *, lossy: bool
) -> list[Phrase]:
    """Phrases with the same matches, where a common word's prefix is the terms that it begins.

    For a prefix, FTS5 reads and merges all entries of all its terms before it gives the first.
    One that begins too many terms stays a prefix, or if `lossy`, gives way to the word alone.
    """
    found: list[Phrase] = []
    for phrase in phrases:
        is_word = phrase.prefix and len(phrase.terms) == 1
        terms = _completions(connection, phrase.terms[0]) if is_word else [phrase]
        found += terms or [Phrase(phrase.terms, prefix=not lossy)]
    return list(dict.fromkeys(found))


@until_changed
def _completions(connection: Connection, word: str) -> list[Phrase] | None:
    """The terms that begin with a word. None if they are too many. A rare word keeps its prefix."""
    if not (stored := _versions_if_common(query=f'"{word}"', offset=_COMMON).scalar(connection)):
        return [Phrase((word,), prefix=True)]
    terms = [word]
    for _ in range(min(_MIN_COMPLETIONS + stored // _VERSIONS_PER_COMPLETION, _MAX_COMPLETIONS)):
        following = _first_term(start=f"{terms[-1]}\x01").scalar(connection)
        if not (following or "").startswith(word):
            return [Phrase((term,)) for term in terms]
        terms.append(following)
    return None


@sql_template
def _versions_if_common(*, query: Any, offset: Any) -> Select[Any]:
    stored = select(func.max(versions.c.id)).scalar_subquery()
    found = select(stored).select_from(entries).where(is_match(query))
    return found.limit(1).offset(offset).execution_options(**_NATIVE)


@sql_template
def _first_term(*, start: Any) -> Select[Any]:
    """With `>`, the table would read every instance of the term before."""
    found = select(_instances.c.term).where(_instances.c.term >= start)
    return found.limit(1).execution_options(**_NATIVE)
