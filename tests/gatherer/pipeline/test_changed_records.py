"""A run that reads only the records that differ must end as one that reads everything does."""

import errno
import random
from dataclasses import asdict

import pytest
from sqlalchemy import select

from dtd.inference.keys import find_keys
from dtd.inference.structure import has_profiles, places_of
from gatherer.pipeline import document_trees
from gatherer.store.documents import incoming
from gatherer.store.documents.cache import DocumentCache
from gatherer.store.mappings import site_mapping
from gatherer.store.schemas import current_tree, site_schema
from gatherer.store.tables.changes import document_versions
from gatherer.store.tables.core import blob_chunks
from gatherer.store.tables.core import document_trees as trees
from mapper.products.feed import Feed
from mapper.products.product import Product
from tests.edited_feeds import LAYOUTS, versions_of
from tests.marks import first_in_ci
from tests.shops import KITCHEN, feed, item


def outcome(shops, name, document):
    run = shops.gather(document, name)
    site = shops.site(name)
    schema, mapping = site_schema(shops.database, site.id), site_mapping(shops.database, site.id)
    # The two sites' products have other keys.
    changes = [(each.heading(), *map(str, each.samples)) for each in run.report.changes]
    report = asdict(run.report) | {"log": None, "changes": changes}
    products = [
        {key: value for key, value in row.items() if key in (*Product._fields, "category")}
        for row in shops.products()
        if row["site"] == name
    ]
    products.sort(key=lambda row: (row["id"] or "", row["title"], row["url"] or ""))
    learned = schema and (schema.version, schema.changes, schema.dtd, schema.tree.dumps())
    said = repr((run.cause, report)).replace(f"/{name}", "/shop")
    statistics = figures(current_tree(shops.database, site.id))
    return run.status, run.tally, said, learned, mapping and mapping.mapping, products, statistics


def figures(tree):
    return tree and {
        (place, name): (values.types, p.count, p.lengths, p.numbers, p.values, p.formats, p.unique)
        for place, stats in places_of(tree).items()
        for name, values in [("", stats.text), *stats.attributes.items()]
        if (p := values.profile)
    }


def compare_runs(shops, monkeypatch, layout, seed, steps):
    """Returns how many of the runs derived their tree."""
    derive, records, derived = document_trees.derive_tree, Feed.records, []
    monkeypatch.setattr(document_trees, "MIN_BYTES", 0)
    for document in versions_of(layout, random.Random(seed), steps):
        with monkeypatch.context() as patch:
            patch.setattr(document_trees, "derive_tree", lambda *_: None)
            patch.setattr(Feed, "records", lambda self, skip=None: records(self))
            expected = outcome(shops, "whole", document)
        with monkeypatch.context() as patch:
            patch.setattr(
                document_trees, "derive_tree", lambda *a: derived.append(derive(*a)) or derived[-1]
            )
            assert outcome(shops, "quick", document) == expected
    return len(list(filter(None, derived)))


@pytest.mark.parametrize("layout", first_in_ci(["lookup tables", "csv"]))
def test_runs_over_edited_feeds_end_as_if_all_was_read(shops, monkeypatch, layout):
    assert compare_runs(shops, monkeypatch, layout, seed=1, steps=4) >= 2


@pytest.mark.parametrize(
    ("column", "damage"),
    [(blob_chunks.c.data, damage) for damage in (b"x", b"C", b"Z")] + [(trees.c.tree, b"x")],
    ids=["whole chunk", "copied chunk", "delta", "tree"],
)
def test_damage_to_what_the_last_run_kept_is_done_without(shops, monkeypatch, column, damage):
    monkeypatch.setattr(document_trees, "MIN_BYTES", 0)
    shops.gather(feed(*KITCHEN))
    shops.database.write(column.table.update().values({column: damage}))
    run = shops.gather(feed(*KITCHEN, item("K5", "Tea cosy")))
    assert str(run.tally) == "1 added, 4 unchanged"
    assert shops.database.scalars(select(document_versions.c.ordinal).order_by("id")) == [1, 2]


def test_statistics_are_of_the_current_documents_even_after_a_tree_without_them(shops, monkeypatch):
    monkeypatch.setattr(document_trees, "MIN_BYTES", 0)
    shops.gather(feed(*KITCHEN), "shop")
    site = shops.site("shop")
    plain = site_schema(shops.database, site.id).packed_tree
    shops.database.write(trees.update().values(tree=plain))
    assert current_tree(shops.database, site.id) is None
    shops.gather(feed(*KITCHEN, item("K5", "Tea cosy")), "shop")
    assert "all 5 values differ" in [
        k.reason for k in find_keys(current_tree(shops.database, site.id))
    ]
    version = site_schema(shops.database, site.id).version
    shops.gather(feed(*KITCHEN, item("K6", "Egg cup")), "shop")
    schema = site_schema(shops.database, site.id)
    assert schema.version == version and not has_profiles(schema.tree)


def test_a_disk_with_no_room_for_the_last_version_is_done_without(shops, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(document_trees, "MIN_BYTES", 0)
    shops.gather(feed(*KITCHEN))
    monkeypatch.setattr(DocumentCache, "_cache", no_room)
    monkeypatch.setattr(incoming, "_MAX_IN_MEMORY_BYTES", 0)
    run = shops.gather(feed(*KITCHEN, item("K5", "Tea cosy")))
    assert str(run.tally) == "1 added, 4 unchanged"


@pytest.mark.long
@pytest.mark.parametrize("seed", range(2, 4))
@pytest.mark.parametrize("layout", LAYOUTS)
def test_runs_over_many_edits_of_every_layout_do_too(shops, monkeypatch, layout, seed):
    compare_runs(shops, monkeypatch, layout, seed, steps=10)
