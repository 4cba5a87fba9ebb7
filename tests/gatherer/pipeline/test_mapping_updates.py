from dataclasses import replace

from gatherer.admin.held_runs import repair_run
from gatherer.admin.mappings import save_mapping
from gatherer.admin.runs import queue_run
from gatherer.run.queue import Task
from gatherer.store import site_sources, sites
from gatherer.store.mappings import MappingOrigin, mapping_versions, site_mapping
from gatherer.store.runs import RunStatus
from gatherer.store.schemas import site_schema
from mapper.products.mapping import Rule
from tests.shops import KITCHEN, feed, gtin, item


def test_schema_changes_are_versioned_and_told_in_words(shops):
    shops.gather(feed(*KITCHEN))
    run = shops.gather(
        feed(*KITCHEN, item("K5", "Tea cosy", None, brand="B", category="C", gtin=gtin(5)))
    )
    assert run.schema_version == 2
    assert sorted(run.report.schema_changes) == [
        "`gtin` is new in `product`",
        "`price` became optional in `product`",
    ]
    assert "price?" in site_schema(shops.database, shops.site().id).dtd
    assert "price?" not in site_schema(shops.database, shops.site().id, 1).dtd


def test_each_content_is_learned_once(shops):
    for page in (feed(*KITCHEN), feed(*KITCHEN[1:]), feed(*KITCHEN)):
        shops.gather(page)
    schema = site_schema(shops.database, shops.site().id)
    assert (schema.version, schema.tree.originals["product"].stats.count) == (1, 7)


def test_forgetting_drops_what_only_old_documents_had(shops):
    shops.gather(feed(*(each | {"legacy": "x"} for each in KITCHEN)))
    shops.gather(feed(*KITCHEN))
    assert "legacy?" in site_schema(shops.database, shops.site().id).dtd
    queue_run(shops.database, Task.RELEARN, shops.site())
    assert shops.settle().report.schema_changes == ["`legacy` is gone from `product`"]
    assert "legacy" not in site_schema(shops.database, shops.site().id).dtd


def test_suggested_mapping_gains_new_fields_but_keeps_its_rules(shops):
    shops.gather(feed(*KITCHEN))
    shops.gather(feed(KITCHEN[0] | {"sale_price": "30.00 EUR", "name": "Decoy"}, *KITCHEN[1:]))
    row = shops.products()[0]
    assert (row["title"], row["price"], row["regular_price"]) == ("Steel kettle", "30.00", "34.90")
    assert site_mapping(shops.database, shops.site().id).version == 2


def test_edited_mapping_remaps_stored_documents_and_then_stays_fixed(shops, clock):
    shops.gather(feed(*KITCHEN))
    before, site, fetched = clock(), shops.site(), len(shops.server.requests)
    mapping = site_mapping(shops.database, site.id).mapping
    part = replace(
        mapping.parts[0], fields=mapping.parts[0].fields | {"brand": (Rule(constant="Own"),)}
    )
    save_mapping(shops.database, site, replace(mapping, parts=(part,)))
    assert shops.settle().tally.changed == 4
    assert len(shops.server.requests) == fetched
    assert {row["brand"] for row in shops.products()} == {"Own"}
    assert shops.products(before)[0]["brand"] == "Fjellby"
    shops.gather(feed(*(each | {"gtin": gtin(n)} for n, each in enumerate(KITCHEN, 1))))
    assert len(mapping_versions(shops.database, site.id)) == 2


def test_renamed_price_holds_the_run_and_suggests_a_repair(shops):
    shops.gather(feed(*KITCHEN))
    run = shops.gather(
        feed(*KITCHEN).replace(b"price>", b"retail_price>").replace(b"34.90", b"31.00")
    )
    assert run.status is RunStatus.HELD
    assert "no longer have the mapping's price (`price`)" in run.cause
    assert shops.prices()["K1"] == "34.90"
    repair_run(shops.database, shops.site())
    assert shops.settle().status is RunStatus.PUBLISHED
    assert shops.prices()["K1"] == "31.00"


def test_renamed_id_holds_the_run_rather_than_replace_every_product(shops):
    shops.gather(feed(*KITCHEN))
    run = shops.gather(feed(*KITCHEN).replace(b"id>", b"sku>"))
    assert (run.status, bool(run.proposal)) == (RunStatus.HELD, True)
    repair_run(shops.database, shops.site())
    assert shops.settle().tally.unchanged == 4


def test_renamed_sale_price_holds_the_run_but_a_finished_sale_does_not(shops):
    on_sale = feed(KITCHEN[0] | {"sale_price": "30.00 EUR"}, *KITCHEN[1:])
    shops.gather(on_sale)
    run = shops.gather(on_sale.replace(b"sale_price>", b"special_price>"))
    assert (run.status, bool(run.proposal)) == (RunStatus.HELD, True)
    assert shops.prices()["K1"] == "30.00"
    assert shops.gather(feed(KITCHEN[0] | {"colour": "red"}, *KITCHEN[1:])).succeeded
    assert shops.prices()["K1"] == "34.90"


def test_edited_mapping_is_held_when_a_sale_price_appears(shops):
    shops.gather(feed(*KITCHEN))
    save_mapping(
        shops.database, shops.site(), site_mapping(shops.database, shops.site().id).mapping
    )
    run = shops.gather(feed(KITCHEN[0] | {"sale_price": "30.00 EUR"}, *KITCHEN[1:]))
    assert "`sale_price` is new and looks like sale_price" in run.cause
    repair_run(shops.database, shops.site())
    shops.settle()
    assert shops.prices()["K1"] == "30.00"


def test_first_variants_hold_the_run_with_a_mapping_for_them(shops):
    shops.gather(feed(*KITCHEN))
    sizes = "".join(f"<variant><sku>T{n}</sku><price>{n}.00 EUR</price></variant>" for n in (8, 9))
    towel = f"<product><id>T</id><title>Towel</title>{sizes}</product></products>".encode()
    assert "now have variants" in shops.gather(feed(*KITCHEN).replace(b"</products>", towel)).cause
    repair_run(shops.database, shops.site())
    shops.settle()
    assert {"T8": "8.00", "T9": "9.00", "K1": "34.90"}.items() <= shops.prices().items()


def test_folder_gains_a_file_in_another_vocabulary(shops, tmp_path):
    (folder := tmp_path / "feeds").mkdir()
    (folder / "a.xml").write_bytes(feed(*KITCHEN))
    sites.add_site(shops.database, "shop", site_sources.url_or_path_source(str(folder)))
    shops.gather()
    article = "<artikel><sku>D{0}</sku><name>Topf {0}</name><preis>{0},50</preis></artikel>"
    (folder / "b.xml").write_text(f"<katalog>{article.format(1)}{article.format(2)}</katalog>")
    assert shops.gather().tally.added == 2


def test_repairing_a_held_edit_goes_back_to_the_mapping_that_worked(shops):
    shops.gather(feed(*KITCHEN))
    good = site_mapping(shops.database, shops.site().id).mapping
    shops.edit(title="nothing")
    assert "because the mapping was changed" in shops.settle().cause
    repair_run(shops.database, shops.site())
    assert shops.gather(feed(*KITCHEN[1:])).tally.removed == 1
    saved = site_mapping(shops.database, shops.site().id)
    assert (saved.mapping, saved.origin) == (good, MappingOrigin.SUGGESTED)


def test_runs_of_one_shape_report_no_change_while_the_schema_firms_up(shops):
    for day in range(12):
        page = feed(*KITCHEN[:2], item("K9", f"Offer of day {day}"))
        run = shops.gather(page.replace(b"<products>", b'<products version="2">'))
        assert (run.report.schema_changes, run.schema_version) == ([], 1)
    assert "#REQUIRED" in site_schema(shops.database, shops.site().id).dtd
