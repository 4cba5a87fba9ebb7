"""A product that is read from pages keeps its key when its id, its variants or its page change."""

import json
from dataclasses import replace

import pytest

from gatherer.alerts.channels import add_channel
from gatherer.config.site_settings import SiteSettings
from gatherer.pipeline import feed_coverage, report
from gatherer.store import site_sources, sites
from gatherer.store.runs import RunStatus
from tests.gatherer.shop_pages import linking

NAMES = "Steel kettle", "Iron pan", "Enamel mug"


def _item(name, sku, price=10, **more):
    offer = {"@type": "Offer", "price": f"{price}.00", "priceCurrency": "EUR"}
    return {"@type": "Product", "name": name, "sku": sku, "offers": offer, **more}


def _page(data, heading):
    script = f'<script type="application/ld+json">{json.dumps(data)}</script>'
    return f"<!doctype html>{script}<h1>{heading}</h1>".encode()


def whole(name, sku, price=10):
    return _page(_item(name, sku, price), name)


def sizes(name, sku):
    rows = [_item(name, f"{sku}-{s}", 10 + n, size=s) for n, s in enumerate(("S", "M", "L", "XL"))]
    return _page({"@type": "ProductGroup", "name": name, "hasVariant": rows}, name)


def one_page(*names):
    """Products that all link to one order form."""
    tile = '<li class=product><a href="/order"><img src="/{0}.jpg"><h3>{0}</h3></a><b>€10.00</b>'
    return f"<!doctype html><h1>Pantry</h1><ul>{''.join(map(tile.format, names))}</ul>".encode()


def gather(shops, *pages):
    paths = [f"/p{n}" for n, page in enumerate(pages) if page]
    shops.server.pages |= {f"/p{n}": page for n, page in enumerate(pages)}
    return shops.gather(linking(*paths))


def keys(shops):
    return {row["id"] or row["title"]: row["key"] for row in shops.products()}


def test_id_is_gained_changed_exchanged_and_lost(shops):
    first = None
    for ids in ([None] * 3, "ABC", "BCD", "DBC", [None] * 3):
        run = gather(
            shops, *(whole(name, id and f"{id}-100") for name, id in zip(NAMES, ids, strict=True))
        )
        by_title = {row["title"]: row["key"] for row in shops.products()}
        assert str(run.tally) == ("3 changed" if first else "3 added")
        assert by_title == (first := first or by_title)


@pytest.mark.long
def test_sizes_become_one_product_and_sizes_again(shops):
    gather(shops, *(sizes(name, n) for n, name in enumerate(NAMES)))
    before = keys(shops)
    run = gather(shops, *(whole(name, f"W-{n}00", 11) for n, name in enumerate(NAMES)))
    assert (run.status, str(run.tally)) == (RunStatus.PUBLISHED, "3 changed, 9 removed")
    assert keys(shops) == {f"W-{n}00": before[f"{n}-M"] for n in range(3)}
    run = gather(shops, *(whole(name, f"W-{n}00", 11) for n, name in enumerate(NAMES[:2])), None)
    assert run.status is RunStatus.PUBLISHED  # It is not compared with the 12 rows.
    gather(shops, *(sizes(name, n) for n, name in enumerate(NAMES)))
    assert keys(shops) == before


@pytest.mark.parametrize("names", [("Black", "Red"), (None, None)])
def test_variants_keep_their_keys_when_the_pages_code_passes_between_them(shops, names):
    def opening_with(price):
        offers = [{**_item(None, None, 10 + n)["offers"], "sku": f"V{n}"} for n in range(2)]
        offers = [{**each, "name": name} for each, name in zip(offers, names, strict=True)]
        shown = f'<p class="price">€{price}.00</p><p>Item no. 55210</p>'
        return _page(_item(NAMES[0], None, offers=offers), NAMES[0]) + shown.encode()

    gather(shops, opening_with(10))
    before = keys(shops)
    gather(shops, opening_with(11))
    assert keys(shops) == {"V0": before["55210"], "55210": before["V1"]}


def test_tile_and_own_page_are_one_product(shops):
    tiles = [_item(name[:8], None, url=f"/p{n}") for n, name in enumerate(NAMES)]
    listing = _page({"@type": "ItemList", "itemListElement": tiles}, "Kitchen")
    listing += linking("/p0", "/p1", "/p2")
    shops.gather(listing)
    before = sorted(keys(shops).values())
    shops.server.pages |= {f"/p{n}": whole(name, f"K-{n}00") for n, name in enumerate(NAMES)}
    assert str(shops.gather().tally) == "3 changed"
    shops.server.pages |= {f"/p{n}": linking() for n in range(3)}
    assert str(shops.gather().tally) == "3 changed"
    assert sorted(keys(shops).values()) == before


@pytest.mark.long
@pytest.mark.parametrize("title", ["Desk lamp", "Steel kettle XL"])
def test_other_product_at_the_address_starts_afresh_and_a_moved_one_goes_on(shops, title):
    gather(shops, whole(NAMES[0], "A-100"), whole(NAMES[1], "B-100"))
    before = keys(shops)
    run = gather(shops, whole(title, "N-100", 25), None, whole(NAMES[1], "B-100"))
    assert str(run.tally) == "1 added, 1 changed, 1 removed"
    assert keys(shops)["B-100"] == before["B-100"]
    assert keys(shops)["N-100"] not in before.values()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([whole("Steel kettle", None)], [whole("Desk lamp", None, 12)]),
        ([whole("Red mug", "A-100")], [whole("Blue mug", None)]),
        ([whole("Steel kettle", "A-100")], [None, whole("Desk lamp", "A-100", 12)]),
        ([one_page("Tea", "Salt", "Rice")], [one_page("Tea pot", "Salt", "Rice")]),
        ([one_page("Red mug", "Salt", "Rice")], [one_page("Blue mug", "Salt", "Rice")]),
    ],
    ids=["link", "like title", "id", "shared link, longer title", "shared link, like title"],
)
def test_two_products_never_share_a_key(shops, before, after):
    gather(shops, *before)
    titles = {row["key"]: row["title"] for row in shops.products()}
    run = gather(shops, *after)
    assert (run.tally.added, run.tally.removed) == (1, 1)
    assert all(titles.get(row["key"], row["title"]) == row["title"] for row in shops.products())


@pytest.mark.long
def test_held_run_leaves_the_keys_as_they_were(shops):
    gather(shops, *(whole(name, f"A-{n}00") for n, name in enumerate(NAMES)))
    before = keys(shops)
    run = gather(shops, *(whole(name, f"B-{n}00", 1000) for n, name in enumerate(NAMES)))
    assert run.status is RunStatus.HELD
    moved = (whole(name, f"A-{n}00", 12) for n, name in enumerate(NAMES))
    assert str(gather(shops, None, None, None, *moved).tally) == "3 changed"
    assert keys(shops) == before


def test_correction_after_an_upgrade_keeps_keys_and_alerts_nobody(shops, monkeypatch, hook):
    def misread(products, name, write=feed_coverage.products_document):
        wrong = (replace(p, sku=f"9{p.sku}", title=name, price=p.price + 5) for p in products)
        return write(wrong, name)

    add_channel(shops.database, hook, ["price_drop"])
    with monkeypatch.context() as release:
        release.setattr(feed_coverage, "products_document", misread)
        release.setattr(report, "REWRITER_VERSION", 1)
        release.setattr("gatherer.pipeline.context.REWRITER_VERSION", 1)
        gather(shops, *(whole(name, f"A-{n}00") for n, name in enumerate(NAMES)))
    before, alerts = keys(shops), []
    monkeypatch.setattr(
        "gatherer.alerts.change_alerts.queue_alert", lambda *a, **_: alerts.append(a)
    )
    shops.gather()
    assert keys(shops) == {sku[1:]: key for sku, key in before.items()}
    assert not alerts
    gather(shops, whole(NAMES[0], "C-100", 9))
    assert (keys(shops)["C-100"], len(alerts)) == (before["9A-000"], 1)


def test_saved_page_with_no_link_is_known_by_its_file(shops, tmp_path):
    page = tmp_path / "kettle.html"
    page.write_bytes(whole(NAMES[0], None))
    source = site_sources.url_or_path_source(str(page))
    sites.add_site(shops.database, "shop", source, SiteSettings())
    shops.gather()
    page.write_bytes(whole(f"{NAMES[0]}, 1.7 l", "A-100"))
    assert str(shops.gather().tally) == "1 changed"
