"""Watches on gathered sites, with a real webhook."""

from contextlib import closing

import pytest

from gatherer.admin.catalog import join_groups, split_group
from gatherer.admin.held_runs import accept_run
from gatherer.admin.runs import queue_run
from gatherer.admin.watches import add_watch, change_watch, list_watches, remember_ui_address
from gatherer.alerts.channels import add_channel
from gatherer.alerts.watches import checking
from gatherer.alerts.watches.schedule import queue_due_check
from gatherer.config.installation import InstallationSettings
from gatherer.errors import InvalidError
from gatherer.run.queue import Task, open_jobs
from gatherer.store.backups.dump import back_up
from gatherer.store.backups.restore import restore
from gatherer.store.database import Database
from gatherer.worker.loop import wait_for
from tests.shops import KITCHEN, feed, gtin, item

long = pytest.mark.long


def kettle(price, title="Steel kettle", code=1, **more):
    url = "https://shop.example/k1"
    return feed(item("K1", title, f"{price} EUR", url=url, gtin=gtin(code), **more), *KITCHEN[1:])


def key_of(shops, site="shop"):
    return next(int(p["key"]) for p in shops.products() if (p["site"], p["id"]) == (site, "K1"))


def prices(received):
    return [(i["was"], i["price"], i["site"]) for each in received for i in each["items"]]


def run_only(shops, page, name="shop"):
    """Gather a site, and leave the jobs that follow from it."""
    shops.server.pages[f"/{name}"] = page
    wait_for(shops.database, queue_run(shops.database, Task.GATHER, shops.site(name)))


@pytest.fixture
def key(shops, hook, received):
    add_channel(shops.database, hook, ["watch"])
    shops.gather(kettle("34.90"))
    return key_of(shops)


def test_target_is_told_once_with_its_shop_prices_and_links(shops, key, received):
    remember_ui_address(shops.database, "https://gatherer.example/")
    add_watch(shops.database, key, "29,90")
    for price in ("29.90", "28.00"):
        shops.gather(kettle(price))
    assert [each["text"].splitlines() for each in received] == [
        [
            "Steel kettle is now 29.90 EUR at shop, and was 34.90 EUR. "
            "That meets your target of 29.90 EUR.",
            "https://shop.example/k1",
            f"https://gatherer.example/products/{key}",
        ]
    ]


def test_group_follows_a_new_shop_and_a_split_is_no_price_rise(shops, key, received):
    add_watch(shops.database, key, whole_group=True)
    shops.gather(kettle("31.00"), "other")
    split_group(shops.database, key_of(shops, "other"))
    shops.gather(kettle("30.00"), "other")
    assert prices(received) == [("34.90", "31.00", "other")]
    assert "at other, and was 34.90 EUR at shop." in received[0]["text"]
    assert list_watches(shops.database)[0].price.site == "shop"


@long
def test_joined_group_brings_its_cheaper_offer(shops, key, received):
    shops.gather(kettle("20.00", "Water boiler", 2), "other")
    add_watch(shops.database, key, "25", whole_group=True)
    join_groups(shops.database, key, key_of(shops, "other"))
    shops.settle()
    assert prices(received) == [("34.90", "20.00", "other")]
    with pytest.raises(InvalidError, match="watched already"):
        add_watch(shops.database, key_of(shops, "other"), whole_group=True)


@long
def test_offer_that_became_another_product_waits_for_grouping(shops, key, received):
    shops.gather(kettle("36.00"), "other")
    add_watch(shops.database, key, "30", whole_group=True)
    run_only(shops, kettle("34.00"))
    assert [job.task for job in open_jobs(shops.database)] == [Task.WATCH]
    run_only(shops, kettle("19.00", "Oak tray", 2), "other")
    shops.settle()
    assert (received, str(list_watches(shops.database)[0].price)) == ([], "34.00 EUR")


@long
def test_group_outlives_its_product_and_a_removed_site_is_no_news(shops, key, received):
    shops.gather(kettle("40.00"), "other")
    add_watch(shops.database, key, whole_group=True)
    add_watch(shops.database, key, "39")
    queue_run(shops.database, Task.REMOVE, shops.site())
    shops.settle()
    shops.gather(kettle("38.00"), "other")
    assert prices(received) == [("40.00", "38.00", "other")]
    assert [each.no_price for each in list_watches(shops.database)] == ["not_listed", None]


@long
def test_held_run_is_told_only_once_it_is_accepted(shops, key, received):
    add_watch(shops.database, key, "30")
    assert shops.gather(feed(item("K1", "Steel kettle", "25.00 EUR"))).status == "held"
    shops.settle()
    assert received == []
    accept_run(shops.database, shops.site())
    shops.settle()
    assert prices(received) == [("34.90", "25.00", "shop")]


@long
def test_dated_sale_is_told_when_it_starts_with_no_run(shops, key, received, clock):
    dates = "2030-01-01T00:10:00Z/2030-01-02T00:00:00Z"
    add_watch(shops.database, key)
    shops.gather(kettle("34.90", sale_price="25.00 EUR", sale_price_effective_date=dates))
    for minutes, count in ((5, 0), (6, 1), (24 * 60, 2)):
        clock.advance(minutes=minutes)
        queue_due_check(shops.database)
        shops.settle()
        assert len(received) == count
    assert prices(received) == [("34.90", "25.00", "shop"), ("25.00", "34.90", "shop")]


@long
def test_corrected_mapping_is_no_change_but_can_meet_a_target(shops, key, received):
    shops.gather(feed(*(each | {"xq": f"{25 + 9 * n}.00 EUR"} for n, each in enumerate(KITCHEN))))
    add_watch(shops.database, key)
    add_watch(shops.database, key, "30", whole_group=True)
    shops.edit(price="xq")
    shops.settle()
    assert prices(received) == [(None, "25.00", "shop")]


@long
def test_edit_during_a_check_wins(shops, key, received, monkeypatch):
    watch, detached = add_watch(shops.database, key, "30").watch, checking._detached
    edits = iter([lambda: change_watch(shops.database, watch, "10")])

    def edit_meanwhile(*given):
        next(edits, bool)()
        return detached(*given)

    monkeypatch.setattr(checking, "_detached", edit_meanwhile)
    shops.gather(kettle("29.00"))
    assert (received, list_watches(shops.database)[0].watch.target) == ([], 10)


@long
def test_site_with_no_watch_queues_no_check(shops, key):
    shops.gather(kettle("34.90"), "other")
    add_watch(shops.database, key)
    shops.gather()
    run_only(shops, kettle("33.90"), "other")
    assert open_jobs(shops.database) == []


@long
def test_backup_carries_watches(shops, key, tmp_path, clock):
    watch = add_watch(shops.database, key, "40", whole_group=True).watch
    back_up(shops.database, tmp_path / "backup")
    with closing(Database(InstallationSettings(tmp_path / "new"), clock)) as new:
        restore(new, tmp_path / "backup")
        assert ([each.watch for each in list_watches(new)], watch.reached) == ([watch], True)
