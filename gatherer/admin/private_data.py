"""Which tables and views only admins may read, as they may hold cost prices and the like."""

from collections.abc import Iterator, Set

from sqlalchemy import select

from gatherer.errors import NotFoundError
from gatherer.store.database import Database
from gatherer.store.mappings import mapping_versions
from gatherer.store.sites import Site, site_named
from gatherer.store.tables.core import products
from gatherer.views import rows
from gatherer.views.extraction import is_auto
from gatherer.views.plan import Reads
from gatherer.views.plan_file import load_plan
from gatherer.views.store import View, plan_versions, view_of, views_ever_named
from mapper.matching.rule_builder import is_private_price_name
from mapper.products.mapping import Part
from mapper.vocabulary.meanings import means

_SAMPLED_ROWS = 50


def has_private_data(database: Database, site: Site) -> bool:
    """Whether a site sells or has sold, or is a view with a shop's private values in it."""
    if site.is_view:
        return _copies_private_values(database, site)
    sold = database.scalar(select(products.c.id).filter_by(site_id=site.id).limit(1))
    return sold is not None or bool(_mapping_parts(database, site))


def _copies_private_values(database: Database, site: Site, above: Set[int] = frozenset()) -> bool:
    """An admin chose the fields of a saved extractor. The automatic one takes whole records."""
    with database.reading() as connection:
        view = view_of(connection, site.id)
        plans = list(map(load_plan, plan_versions(connection, site.id)))
    sources = [source for plan in plans for source in plan.sources]
    copied = {(s.reads, s.site) for s in sources if s.reads in (Reads.TABLE, Reads.VIEW)}
    if any(_reads_private_rows(database, *each, {*above, site.id}) for each in copied):
        return True
    sources = [source for source in sources if is_auto(source) and not source.is_stored]
    names = {source.site for source in sources}
    for name in names:
        try:
            source = site_named(database, name, even_removed=True)
        except NotFoundError:
            continue
        if any(part.ignore for part in _mapping_parts(database, source)):
            return True
    # A view fetches for itself, so its sites may have no mapping.
    fields = set(_field_names(database, view)) if names else set()
    if names and any(each.columns or any(s.fields for s in each.sources) for each in plans):
        # The columns have other names, and the public price may have been left out.
        fields |= {"price", *(each.field for plan in plans for each in plan.columns)}
        fields |= {each.original for source in sources for each in source.fields}
    private = set(filter(is_private_price_name, fields))
    return bool(private) and any(means(name, "price") for name in fields - private)


def _reads_private_rows(database: Database, reads: Reads, name: str, above: Set[int]) -> bool:
    """A copy of private rows is private. `above` are the views that led here."""
    if reads is Reads.VIEW:  # An earlier plan may name one that has been renamed since.
        sites = (site for site in views_ever_named(database, name) if site.id not in above)
        return any(_copies_private_values(database, site, above) for site in sites)
    try:
        return has_private_data(database, site_named(database, name, even_removed=True))
    except NotFoundError:
        return False


def _mapping_parts(database: Database, site: Site) -> list[Part]:
    return [part for saved in mapping_versions(database, site.id) for part in saved.mapping.parts]


def _field_names(database: Database, view: View) -> Iterator[str]:
    """The columns that a view has or had, and the fields nested in its first rows."""
    if table := rows.table_of(database, view):
        yield from (field.name for field in table.shape.fields)
        yield from _nested_keys(rows.rows_of(database, view, limit=_SAMPLED_ROWS).items)


def _nested_keys(value: object, above: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield (path := f"{above} {key}".strip())
            yield from _nested_keys(inner, path)
    elif isinstance(value, list):
        for inner in value:
            yield from _nested_keys(inner, above)
