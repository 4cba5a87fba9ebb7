"""A run whose prices or size changed in a way that no shop intends waits for an admin."""

from decimal import Decimal

import pytest

from gatherer.admin.held_runs import accept_run, repair_run
from gatherer.store import mappings, site_sources, sites
from gatherer.store.runs import RunStatus
from mapper.products.mapping import Rule
from tests.shops import KITCHEN, feed, item

PRICES = [Decimal(f"{12 + 7 * n}.90") for n in range(40)]


def things(price=lambda p: f"{p:.2f} EUR", numbers=range(40), **more):
    return [
        item(f"P{n}", f"Thing {n}", price(PRICES[n]), **{k: v(PRICES[n]) for k, v in more.items()})
        for n in numbers
    ]


def times(factor, currency="EUR"):
    return lambda price: f"{price * Decimal(factor):.2f} {currency}".strip()


def test_prices_that_move_together_are_held_with_examples(shops):
    shops.gather(feed(*things()))
    before = shops.prices()
    for items, cause in [
        (things(times(100)), "100 times higher (P0 from 12.90 EUR to 1290.00 EUR; P1"),
        (things(times(10)), "40 of the site's 40 prices would be 10 times higher"),
        (things(times("0.01")), "100 times lower"),
        (things(times("0.25"), range(25)) + things(numbers=range(25, 40)), "three quarters"),
        (things(sale_price=times("0.2")), "three quarters"),
        (things(times(4)), "fourfold"),
        (things(times(1000), range(6)) + things(numbers=range(6, 40)), "6 of the site's 40"),
        (things(lambda _: "99.00 EUR"), "all become the same"),
        (things(times(1, "")), "lose their currency"),
        (things(times(1, "SEK")), "change currency but keep their numbers"),
    ]:
        run = shops.gather(feed(*items))
        assert run.status is RunStatus.HELD, cause
        assert cause in run.cause
    assert shops.prices() == before
    accept_run(shops.database, shops.site())
    assert shops.settle().tally.changed == 40


def test_feed_that_turns_to_cents_is_offered_a_repair(shops):
    def cents(price):
        return f"{price * 100:.0f} EUR"

    shops.gather(feed(*things()))
    before = shops.prices()
    partly = things(cents, range(30)) + things(numbers=range(30, 40))
    for items in (things(times(100)), partly):  # Reading these as cents would give wrong prices.
        assert shops.gather(feed(*items)).proposal is None
    assert "seems to give them in cents" in shops.gather(feed(*things(cents))).cause
    repair_run(shops.database, site := shops.site())
    assert shops.settle().succeeded
    assert shops.prices() == before
    assert mappings.site_mapping(shops.database, site.id).origin == "edited"
    assert not mappings.was_never_edited(shops.database, site.id)


def test_sales_corrections_and_conversions_are_published(shops):
    shops.gather(feed(*things()))
    for items in [
        things(times("0.8")),
        things(),
        things(times("0.5")),
        things(),
        things(sale_price=times("0.3")),
        things(times(100), [0]) + things(numbers=range(1, 40)),
        things(sale_price=times("0.1"), numbers=range(15)) + things(numbers=range(15, 40)),
        things(),
        things(times(390, "HUF")),
    ]:
        run = shops.gather(feed(*items))
        assert run.status is RunStatus.PUBLISHED, run.cause


def test_a_shop_with_one_price_may_change_it(shops):
    shops.gather(feed(*things(lambda _: "9.99 EUR")))
    assert shops.gather(feed(*things(lambda _: "10.99 EUR"))).tally.changed == 40


def test_one_document_of_many_is_measured_by_itself(shops, tmp_path):
    (folder := tmp_path / "feeds").mkdir()
    (folder / "a.xml").write_bytes(feed(*things(numbers=range(34))))
    (folder / "b.xml").write_bytes(feed(*things(numbers=range(34, 40))))
    sites.add_site(shops.database, "shop", site_sources.url_or_path_source(str(folder)))
    shops.gather()
    (folder / "b.xml").write_bytes(feed(*things(times("0.2"), range(34, 40))))
    assert f"6 of the 6 prices in {folder / 'b.xml'} would fall" in shops.gather().cause
    (folder / "b.xml").write_bytes(feed(*things(numbers=range(34, 40))))
    cleared = things(times("0.2"), range(6)) + things(numbers=range(6, 34))
    (folder / "a.xml").write_bytes(feed(*cleared))
    assert shops.gather().tally.changed == 6


def test_a_list_of_changes_is_measured_by_itself(shops):
    shops.add(changes_only=True)
    shops.gather(feed(*things()))
    assert shops.gather(feed(*things(times(100), [0]))).tally.changed == 1
    assert "fourfold" in shops.gather(feed(*things(times(7), range(1, 7)))).cause


def test_an_admins_own_correction_is_not_held(shops):
    shops.gather(feed(*things(lambda price: f"{price * 100:.0f}")))
    shops.edit(price=Rule("price", minor_units=True))
    assert shops.settle().status is RunStatus.PUBLISHED
    assert shops.prices()["P0"] == "12.90"


def test_catalogue_that_dwindles_is_held_and_an_accepted_size_is_the_baseline(shops, clock):
    for size in (40, 22):
        assert shops.gather(feed(*things(numbers=range(size)))).succeeded
        clock.advance(days=1)
    assert shops.gather().status is RunStatus.UNCHANGED
    held = shops.gather(feed(*things(numbers=range(12))))
    assert "leave 12 of the 40 products that the site lately had" in held.cause
    accept_run(shops.database, shops.site())
    shops.settle()
    assert shops.gather(feed(*things(numbers=range(7)))).succeeded
    assert "leave 4 of the 12" in shops.gather(feed(*things(numbers=range(4)))).cause


@pytest.mark.parametrize(("days", "status"), [(3, RunStatus.HELD), (20, RunStatus.PUBLISHED)])
def test_prices_that_dwindle_are_measured_against_recent_days(shops, clock, days, status):
    def priced(count):
        return feed(*things(numbers=range(count)), *things(lambda _: "", range(count, 40)))

    shops.gather(priced(40))
    shops.gather(priced(22))
    clock.advance(days=days)
    shops.gather()
    assert shops.gather(priced(12)).status is status


def test_daily_deals_are_held_once_and_again_if_their_prices_jump(shops, clock):
    def deals(day, factor=1, currency=" EUR"):
        clock.advance(days=1)
        prices = (f"{(10 + day + n) * factor}.00{currency}" for n in range(8))
        return shops.gather(feed(*(item(f"D{day}-{n}", "Deal", p) for n, p in enumerate(prices))))

    assert [deals(day).succeeded for day in (1, 2)] == [True, False]
    accept_run(shops.database, shops.site())
    shops.settle()
    assert deals(3).succeeded and deals(4).succeeded
    assert not deals(5, factor=100).succeeded and not deals(6, currency="").succeeded


def test_a_tiny_shop_may_sell_out_piece_by_piece(shops):
    assert all(shops.gather(feed(*KITCHEN[:count])).succeeded for count in (4, 2, 1))
