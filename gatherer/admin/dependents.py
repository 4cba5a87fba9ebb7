"""Which views depend on a site, an extractor or another view, to say so before it changes."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from dtd.wording import plural
from gatherer.config.names import caseless_name, normalise_name
from gatherer.store.database import Database
from gatherer.store.extractors import extractor_versions
from gatherer.store.sites import Site, all_sites
from gatherer.views.graph import PlanGraph
from gatherer.views.plan import Reads, ViewSource
from gatherer.views.store import View, all_views
from gatherer.views.stored_sources import name_key, site_key
from mapper.products.mapping import Mapping


@dataclass(frozen=True)
class DependentView:
    """A view that a change would affect."""

    name: str
    lost_columns: tuple[str, ...] = ()
    """The columns that it uses and that the change drops."""
    through: str | None = None
    """The view that it reads, if it depends only by way of that one."""

    def __str__(self) -> str:
        if self.lost_columns:
            noun = "columns" if self.lost_columns[1:] else "column"
            return f"{self.name} (loses the {noun} {', '.join(self.lost_columns)})"
        return f"{self.name} (through {self.through})" if self.through else self.name


def dependent_views(
    database: Database,
    *,
    sites: Iterable[Site] = (),
    extractor: str | None = None,
    dropped: Collection[str] = (),
    only: Reads | None = None,
) -> list[DependentView]:
    """The views that read any of some sites, or an extractor's records, and those built on them.

    A view's own site stands for that view. `dropped` are the columns that the change takes away,
    and `only` is the one kind of source that it affects.
    """
    views = all_views(database)
    names = {name_key(site.name) for site in sites}
    taught = _sites_read_by(database, extractor) if views and extractor else set()

    def is_affected(source: ViewSource) -> bool:
        if only not in (None, source.reads):
            return False
        if source.location is None and site_key(source) in names:
            return True
        if source.is_stored:
            return site_key(source) in taught
        return bool(extractor) and normalise_name(source.extractor) == normalise_name(
            extractor or ""
        )

    found = [
        DependentView(view.name, tuple(dict.fromkeys(_lost_columns(view, sources, dropped))))
        for view in views
        if (sources := list(filter(is_affected, view.plan.sources)))
    ]
    for inner in found:  # The list grows, so that views are followed to any depth.
        named = {each.name for each in found}
        outer = (view for view in views if view.name not in named and _reads_view(view, inner.name))
        found += [DependentView(view.name, through=inner.name) for view in outer]
    return found


def extractor_dependents(
    database: Database, name: str, fields: Collection[str] | None = None
) -> list[DependentView]:
    """The views that use an extractor, with what each loses if its next version has `fields`."""
    saved = extractor_versions(database, name)[:1] if fields is not None else []
    kept = set(map(caseless_name, fields or ()))
    old = (field for each in saved for field in each.extractor.names)
    dropped = [field for field in old if caseless_name(field) not in kept]
    return dependent_views(database, extractor=name, dropped=dropped)


def mapping_dependents(
    database: Database, site: Site, old: Mapping, new: Mapping
) -> list[DependentView]:
    """The views that read a site's products, with the fields that a new mapping leaves empty."""
    had, has = (
        {name for part in m.parts for name in part.fields if part.fields[name]} for m in (old, new)
    )
    return dependent_views(database, sites=[site], dropped=sorted(had - has), only=Reads.PRODUCTS)


def describe_dependents(views: list[DependentView], subject: str = "this") -> str:
    """A sentence that names the views, or nothing if there are none."""
    if not views:
        return ""
    verb = "depend" if views[1:] else "depends"
    return f"{plural(len(views), 'view')} {verb} on {subject}: {'; '.join(map(str, views))}."


def _sites_read_by(database: Database, extractor: str) -> set[str]:
    name = normalise_name(extractor)
    return {name_key(s.name) for s in all_sites(database) if s.settings.extractor == name}


def _reads_view(view: View, name: str) -> bool:
    return any(source.reads_view(name) for source in view.plan.sources)


def _lost_columns(view: View, sources: list[ViewSource], dropped: Collection[str]) -> Iterator[str]:
    graph = PlanGraph(view.plan)
    for source in sources:
        used = graph.used_fields(source)
        originals = {caseless_name(source.original_name(name)) for name in used or ()}
        yield from (name for name in dropped if used is None or caseless_name(name) in originals)
