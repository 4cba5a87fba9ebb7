"""Suggested aliases, each with its reason, and those that the admin has dismissed."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection, select

from gatherer.catalog.name_keys import name_key
from gatherer.catalog.names.aliases import Alias, Aliases, AliasKey, is_valid_name
from gatherer.catalog.names.brands import match_brands
from gatherer.catalog.names.candidates import GroupEvidence, Match, candidates
from gatherer.catalog.names.categories import match_categories
from gatherer.catalog.names.usage import NameUse, names_by_group
from gatherer.store.database import insert_rows
from gatherer.store.digests import text_digest
from gatherer.store.tables.core import dismissed_aliases

KINDS = ("spelling", "abbreviation", "words", "leaf", "groups")


@dataclass
class Suggestion:
    """An alias that the admin may accept or dismiss."""

    alias: Alias
    kind: str
    reason: str
    products: int = 0
    sites: list[str] = field(default_factory=list)

    @property
    def id(self) -> str:
        """The same for as long as the suggestion is."""
        return text_digest(repr((self.alias.key, self.alias.target)))[:12]

    @property
    def pair(self) -> str:
        """What a dismissal holds for: the two names, whichever of them is the more common."""
        names = sorted(map(name_key, (self.alias.source, self.alias.target)))
        return text_digest(repr((self.alias.field, self.alias.site, names)))


def suggest(
    field: str,
    uses: list[NameUse],
    aliases: Aliases,
    groups: Iterable[set[tuple[str, str]]],
) -> list[Suggestion]:
    """Those with the most products first. None overrules an alias that gives a shared name."""
    names = candidates(uses, [each.target for each in aliases.entries if each.field == field])
    match_names = match_brands if field == "brand" else match_categories
    matches = match_names(names, GroupEvidence(groups))
    found: dict[AliasKey, Suggestion] = {}
    for key, name in names.items():
        respelt = Match(name, "spelling", "The same name but for case or accents")
        targets: dict[str, str] = {}
        for use in name.uses:
            site = use.site if (key, use.site) in matches else None
            match = matches.get((key, site), respelt)
            target = targets.get(match.target.key) or match.target.name
            targets[match.target.key] = target
            if target == use.served or (use.alias and use.alias.target == use.served):
                continue
            alias = Alias(field, use.own, target, site or (use.alias and use.alias.site))
            if is_valid_name(alias.source) and is_valid_name(target):
                entry = found.setdefault(alias.key, Suggestion(alias, match.kind, match.reason))
                entry.products += use.products
                if use.site not in entry.sites:
                    entry.sites.append(use.site)
    return sorted(found.values(), key=lambda each: (-each.products, each.alias.key))


def open_suggestions(
    connection: Connection, field: str, uses: list[NameUse], aliases: Aliases, now: datetime
) -> list[Suggestion]:
    """The suggestions that have not been dismissed."""
    dismissed = set(connection.scalars(select(dismissed_aliases.c.pair)))
    found = suggest(field, uses, aliases, names_by_group(connection, field, aliases, now))
    return [each for each in found if each.pair not in dismissed]


def dismiss(connection: Connection, suggestions: Iterable[Suggestion]) -> None:
    known = set(connection.scalars(select(dismissed_aliases.c.pair)))
    new = {each.pair for each in suggestions} - known
    insert_rows(connection, dismissed_aliases, ["pair"], [(pair,) for pair in sorted(new)])
