"""Completes a query from the names of a sample of the listed products that match it so far."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import BigInteger, Connection, Select, cast, select

from gatherer.catalog.completion.phrases import TypedWord, completions, word_key
from gatherer.catalog.queries import Query, conditions
from gatherer.catalog.text_search.typos import allowed_edits, nearest
from gatherer.catalog.text_search.words import has_digit
from gatherer.store.database import Database
from gatherer.store.history import snapshot
from gatherer.store.statements import Condition, sql_template
from gatherer.store.tables.core import versions
from gatherer.store.text_index import vocabulary
from gatherer.store.text_index.backends import text_index
from gatherer.store.text_index.terms import Clause, Phrase, SearchZone, query_words

Tests = list[Condition]

_SAMPLE = 300
_MIN_SAMPLE = 30
_CANDIDATES = 1500
"""Matches in the index, which has past versions too, that the sample is first looked for in."""
_MAX_WORDS = 8
_MAX_CORRECTED = 2
_MAX_CORRECTIONS = 8
_MAX_COMPARED = 5000
_MODULUS, _STEP = 65_521, 40_503
"""A prime, and its golden section: multiples of that spread neighbouring ids evenly."""


def suggest(database: Database, query: Query, limit: int = 10) -> list[str]:
    """Phrases that find products within the query's filters, commonest first."""
    if not (typed := _typed_words(query.text)):
        return []
    with database.reading() as connection:
        at = snapshot(connection, database.now(), query.as_of)
        tests = conditions(connection, replace(query, text=""), None, versions, at, probe=True)
        if not (names := _sample(connection, typed, tests)):
            corrected = _corrected(connection, typed, tests)
            if corrected != typed:
                typed, names = corrected, _sample(connection, corrected, tests)
    return completions(typed, names)[:limit]


def _typed_words(text: str) -> list[TypedWord]:
    """A space ends a word. One that is left unfinished may still be a beginning, but no number."""
    words = [word for word in text.lower().split() if word_key(word) and query_words(word)]
    if not words or len(words) > _MAX_WORDS:
        return []
    earlier = [TypedWord(word, is_whole=word[-1].isdigit() or len(word) == 1) for word in words]
    return [*earlier[:-1], TypedWord(words[-1], is_whole=text[-1].isspace())]


def _clauses(typed: TypedWord) -> list[Clause]:
    # The names include ids and GTINs, which begin with every digit.
    zone = SearchZone.TITLE if has_digit(typed.text) else SearchZone.NAMES
    if typed.corrections:
        return [([Phrase((word,), not typed.is_whole) for word in typed.corrections], zone)]
    return [
        ([Phrase(phrase.terms, not typed.is_whole) for phrase in word.phrases], zone)
        for word in query_words(typed.text)
    ]


def _sample(connection: Connection, typed: Sequence[TypedWord], tests: Tests) -> list[list[str]]:
    """The title, brand and category of matching products, spread over all sites alike."""
    wanted = [clause for word in typed for clause in _clauses(word)]
    matching = text_index(connection).bound_matching(connection, wanted)
    for candidates in (_CANDIDATES, None):
        rows = _sampled_names(matching, tests, candidates).rows(connection)
        if len(rows) >= _MIN_SAMPLE:
            break
    return [[title, brand or "", *(category or "").split(" > ")] for title, brand, category in rows]


@sql_template
def _sampled_names(matching: Select[Any], tests: Tests, candidates: int | None) -> Select[Any]:
    found, c = matching.subquery(), versions.c
    place = cast(found.c[0], BigInteger) % _MODULUS * _STEP % _MODULUS
    ids = select(found.c[0].label("id"), place.label("place"))
    some = (ids.order_by(place, found.c[0]).limit(candidates) if candidates else ids).subquery()
    names = select(c.title, c.brand, c.category).where(*tests).order_by(some.c.place, c.id)
    return names.join_from(some, versions, c.id == some.c.id + 0).limit(_SAMPLE)


def _corrected(connection: Connection, typed: list[TypedWord], tests: Tests) -> list[TypedWord]:
    """With the known words that are nearest to each that no product has."""
    result, left = [], _MAX_CORRECTED
    for word in typed:
        edits = allowed_edits(query_words(word.text)[0])
        is_unknown = left and edits and not _is_known(connection, word, tests)
        left -= bool(is_unknown)
        corrections = _corrections(connection, word, edits) if is_unknown else ()
        result.append(replace(word, corrections=corrections))
    return result


def _is_known(connection: Connection, word: TypedWord, tests: Tests) -> bool:
    matching = text_index(connection).bound_matching(connection, _clauses(word))
    return bool(_first_listed(matching, tests).rows(connection))


@sql_template
def _first_listed(matching: Select[Any], tests: Tests) -> Select[Any]:
    found = matching.subquery()
    listed = select(versions.c.id).join_from(found, versions, versions.c.id == found.c[0] + 0)
    return listed.where(*tests).limit(1)


def _corrections(connection: Connection, word: TypedWord, edits: int) -> tuple[str, ...]:
    """Whole words that it may have been meant for, and else beginnings."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    text = word_key(word.text)
    costs = nearest(text, vocabulary.words_resembling(connection, text, edits), edits)
    found = [other for other, cost in costs.items() if cost == min(costs.values())]
    if not word.is_whole:
        known = vocabulary.words_starting(connection, text[0], _MAX_COMPARED)
        starts = sorted({other[: len(text) + more] for other in known for more in (0, 1)})
        close = extract(text, starts, scorer=OSA.distance, score_cutoff=1, limit=None)
        found += [start for start, distance, _ in close if distance and len(start) >= len(text)]
    return tuple(dict.fromkeys(found))[:_MAX_CORRECTIONS]
