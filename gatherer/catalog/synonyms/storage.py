"""The stored synonym rules. They apply to queries, so a change needs no new index."""

from collections.abc import Iterable

from sqlalchemy import Connection, func, select

from gatherer.catalog.synonyms.rules import SynonymRule, as_synonyms, check_count, parse_rule
from gatherer.catalog.text_search.spellings import Synonyms
from gatherer.store.database import Database, in_batches, insert_rows
from gatherer.store.read_cache import until_changed
from gatherer.store.statements import sql_template
from gatherer.store.tables.synonyms import search_synonyms
from mapper.values.text import fold

_c = search_synonyms.c
_CHECKSUM = sql_template(lambda: select(func.sum(_c.id)))()
_by_checksum: dict[int, Synonyms] = {}


@until_changed
def stored_synonyms(connection: Connection) -> Synonyms:
    """For a search. The rules are read again only when they have changed."""
    if (checksum := _CHECKSUM.scalar(connection)) is None:
        return {}
    if (synonyms := _by_checksum.get(checksum)) is None:
        rules = _rules(connection)
        _by_checksum.clear()
        synonyms = _by_checksum[sum(rule.id for rule in rules)] = as_synonyms(rules)
    return synonyms


def all_rules(database: Database) -> list[SynonymRule]:
    """In alphabetical order."""
    with database.reading() as connection:
        return _rules(connection)


def add_rules(database: Database, rules: Iterable[SynonymRule], *, replace: bool = False) -> int:
    """Store all or none. Returns how many were new."""
    lines = {rule.id: str(rule) for rule in rules}
    with database.writing() as connection:
        if replace:
            connection.execute(search_synonyms.delete())
        stored = set(connection.scalars(select(_c.id)))
        new = [row for row in lines.items() if row[0] not in stored]
        check_count(len(stored) + len(new))
        insert_rows(connection, search_synonyms, search_synonyms.c.keys(), new)
    return len(new)


def remove_rules(database: Database, ids: Iterable[int]) -> None:
    with database.writing() as connection:
        for some in in_batches(ids):
            connection.execute(search_synonyms.delete().where(_c.id.in_(some)))


def _rules(connection: Connection) -> list[SynonymRule]:
    return list(map(parse_rule, sorted(connection.scalars(select(_c.line)), key=fold)))
