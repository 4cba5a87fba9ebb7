"""Suggests a site's ignore rules from documents that change at most fetches, and saves rules."""

from dataclasses import replace
from itertools import islice

from sqlalchemy import select

from dtd.errors import DocumentError
from gatherer.changes.documents import document_with_id
from gatherer.changes.rates import Evidence
from gatherer.changes.versions import load_version, stored_versions
from gatherer.errors import GoneError, NotFoundError
from gatherer.store import sites
from gatherer.store.database import Database
from gatherer.store.sites import Site
from gatherer.store.tables.changes import document_states
from mapper.diff.ignore_rules import parse_rules
from mapper.diff.suggestions import Suggestion, suggest_rules

_MAX_CANDIDATES = 200
_MAX_DOCUMENTS = 8
_MAX_VERSIONS = 4
_MAX_BYTES = 1 << 20
"""With the two counts above, this bounds the work of one request."""


def suggestions_for(
    database: Database, site: Site, document_id: int | None = None
) -> list[Suggestion]:
    c = document_states.c
    query = select(c.document_id, c.evidence).filter_by(site_id=site.id, gone_at=None)
    query = query.where(c.changed_at == c.checked_at, c.rate.is_not(None), c.size <= _MAX_BYTES)
    if document_id:
        query = query.filter_by(document_id=document_id)
    fastest = query.order_by(c.rate.desc(), c.document_id).limit(_MAX_CANDIDATES)
    seen = {key: Evidence.loads(text) for key, text in database.rows(fastest)}
    # Versions alone cannot tell a clock from a price that changes once a month.
    volatile = (key for key, evidence in seen.items() if 2 * evidence.changes > evidence.checks)
    rules, found = parse_rules(site.settings.ignore), dict[str, Suggestion]()
    for key in islice(volatile, _MAX_DOCUMENTS):
        latest = stored_versions(database, document_with_id(database, key), _MAX_VERSIONS)
        usable = [each for each in reversed(latest) if each.kept and each.fetch.size <= _MAX_BYTES]
        try:
            suggested = suggest_rules([load_version(database, v, site) for v in usable], rules)
        except (DocumentError, GoneError):
            continue  # What cannot be compared suggests nothing.
        found = {each.rule: each for each in suggested} | found
    return [found[rule] for rule in sorted(found)]


def add_rules(database: Database, site: Site, rules: list[str]) -> None:
    """They apply to later fetches, and to the stored versions."""
    ignore = tuple(filter(None, dict.fromkeys([*site.settings.ignore, *map(str.strip, rules)])))
    parse_rules(ignore)
    sites.change_site(database, site, site.source, replace(site.settings, ignore=ignore))


def remove_rule(database: Database, site: Site, rule: str) -> None:
    if rule not in site.settings.ignore:
        raise NotFoundError(f"{site.name} has no ignore rule {rule}.")
    ignore = tuple(each for each in site.settings.ignore if each != rule)
    sites.change_site(database, site, site.source, replace(site.settings, ignore=ignore))
