"""Keeping the shared names. A batch of changes is saved at once, and applied by one job a site."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from dtd.reading.documents import Document
from dtd.wording import plural, short_list
from gatherer.catalog.names import alias_file, suggestions, usage
from gatherer.catalog.names.alias_storage import all_aliases, save_aliases
from gatherer.catalog.names.aliases import FIELDS, MAX_PATTERNS, Alias, Aliases, make_alias
from gatherer.catalog.names.suggestions import Suggestion
from gatherer.errors import InvalidError
from gatherer.run.queue import Task, enqueue, open_jobs
from gatherer.store import sites
from gatherer.store.database import Database
from gatherer.store.sites import Site


class NameList:
    """One field's names, aliases and suggestions. Each is worked out when it is first needed."""

    def __init__(self, database: Database, field: str) -> None:
        self._database, self.field = database, field
        with database.reading() as connection:
            self.aliases = Aliases(a for a in all_aliases(connection) if a.field == field)

    @cached_property
    def uses(self) -> list[usage.NameUse]:
        with self._database.reading() as connection:
            return usage.names_in_use(connection, self.field, self.aliases, self._database.now())

    @cached_property
    def suggestions(self) -> list[Suggestion]:
        known = self.field, self.uses, self.aliases, self._database.now()
        with self._database.reading() as connection:
            return suggestions.open_suggestions(connection, *known)

    @cached_property
    def unmapped(self) -> list[usage.UnmappedName]:
        return usage.unmapped_names(self.field, self.uses, self.aliases)

    @cached_property
    def counted_aliases(self) -> list[tuple[Alias, int]]:
        """Each alias, and how many products it names."""
        counts = Counter[Alias | None]()
        for use in self.uses:
            counts[use.alias] += use.products
        return [(alias, counts[alias]) for alias in self.aliases.entries]


@dataclass(frozen=True)
class AliasChanges:
    """What a batch does to the aliases, and to the stored products."""

    changes: list[tuple[Alias, str]]
    """Each alias that differs, with its earlier target. An empty target means none."""
    unchanged: int
    renamed: dict[str, int]
    """For each site concerned, how many brands and categories of products change."""
    jobs: list[tuple[Site, int]]

    def __str__(self) -> str:
        kinds = Counter(change_kind(alias, before) for alias, before in self.changes)
        kinds["unchanged"] = self.unchanged
        told = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
        return f"Aliases: {told or 'no change'}. {self.effect}"

    @property
    def effect(self) -> str:
        if not self.renamed:
            return "No stored product is affected."
        names = plural(sum(self.renamed.values()), "name")
        return f"That changes {names} of products, in {plural(len(self.renamed), 'site')}."


def change_kind(alias: Alias, before: str) -> str:
    return "removed" if not alias.target else "changed" if before else "added"


def change_aliases(
    database: Database, given: Iterable[Alias], *, replace_all: bool = False, dry_run: bool = False
) -> AliasChanges:
    """Save aliases, all or none, and queue a job for each site whose products they rename.

    One with an empty target is removed, and with `replace_all` so is each that is not given.
    """
    with database.reading() as connection:
        old = {alias.key: alias for alias in all_aliases(connection)}
    wanted = {key: alias._replace(target="") for key, alias in old.items()} if replace_all else {}
    wanted |= {alias.key: alias for alias in given}
    earlier = {key: old[key].target if key in old else "" for key in wanted}
    changes = [(a, earlier[key]) for key, a in wanted.items() if a.target != earlier[key]]
    new = [alias for alias in (old | wanted).values() if alias.target]
    if sum(alias.is_pattern for alias in new) > MAX_PATTERNS:
        raise InvalidError("source", f"There can be at most {MAX_PATTERNS:,} patterns.")
    changed = [alias for alias, _ in changes]
    unchanged = sum(bool(a.target) and a.target == earlier[key] for key, a in wanted.items())
    busy: set[int | None] = set()
    if changed and not dry_run:
        with database.writing() as connection:
            save_aliases(connection, changed)
        # A run that started under the old aliases may yet publish names that are not counted below.
        busy = {job.site_id for job in open_jobs(database) if job.running}
    renamed = _renamed(database, changed, Aliases(old.values()), Aliases(new))
    if dry_run:
        return AliasChanges(changes, unchanged, renamed, [])
    scopes, now = {alias.site for alias in changed}, database.now()
    concerned = [
        site
        for site in sites.all_sites(database)
        if site.name in renamed
        or (site.id in busy and site.product_count and scopes & {None, site.name})
    ]
    with database.writing() as connection:
        jobs = [(s, enqueue(connection, Task.REMAP, s.id, now, published=True)) for s in concerned]
    return AliasChanges(changes, unchanged, renamed, jobs)


def _renamed(
    database: Database, changed: list[Alias], before: Aliases, after: Aliases
) -> dict[str, int]:
    counts = Counter[str]()
    with database.reading() as connection:
        for field in {alias.field for alias in changed}:
            uses = usage.names_in_use(connection, field, before, database.now())
            counts.update(usage.changed_products(field, uses, before, after))
    return dict(counts)


def set_alias(
    database: Database,
    field: str,
    source: str,
    target: str,
    site: str | None = None,
    *,
    is_pattern: bool = False,
) -> AliasChanges:
    """Map one name or pattern onto a shared name. An empty `target` removes the alias."""
    site = sites.site_named(database, site).name if site else None
    alias = make_alias(field, source, target, site, is_pattern=is_pattern)
    return change_aliases(database, [alias])


def pick_suggestions(offered: Iterable[Suggestion], ids: Collection[str]) -> list[Suggestion]:
    """Raises InvalidError unless all the ids are still on offer."""
    by_id = {each.id: each for each in offered}
    if missing := [each for each in ids if each not in by_id]:
        cause = f"There is no suggestion {short_list(missing, 3)}: the list may have changed."
        raise InvalidError("id", f"{cause} Nothing was done.")
    return [by_id[each] for each in dict.fromkeys(ids)]


def accept_suggestions(database: Database, chosen: Iterable[Suggestion]) -> AliasChanges:
    return change_aliases(database, [each.alias for each in chosen])


def dismiss_suggestions(database: Database, chosen: Iterable[Suggestion]) -> None:
    with database.writing() as connection:
        suggestions.dismiss(connection, chosen)


def export_aliases(
    database: Database, fields: Iterable[str] = FIELDS, *, with_unmapped: bool = False
) -> Iterator[str]:
    """The lines of a CSV file. Unmapped names follow the aliases, with no shared name."""
    lists = [NameList(database, name) for name in fields]
    rows = [row for each in lists for row in each.counted_aliases]
    for each in lists if with_unmapped else ():
        rows += [(Alias(each.field, name.name, ""), name.products) for name in each.unmapped]
    return alias_file.alias_lines(rows)


def read_alias_file(database: Database, document: Document) -> list[Alias]:
    return alias_file.read_aliases(document, [site.name for site in sites.all_sites(database)])
