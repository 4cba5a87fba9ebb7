import json
from contextlib import closing

import pytest

from gatherer.alerts.channels import add_channel
from gatherer.config.site_settings import ChangeAlert
from gatherer.store.database import Database, insert_row
from gatherer.store.sites import all_sites
from gatherer.store.tables.core import sites
from tests.shops import KITCHEN, feed, item


@pytest.mark.parametrize("count", [120, pytest.param(10_000, marks=pytest.mark.long)])
def test_sale_is_one_message_with_no_set_up_but_a_channel(shops, hook, received, count):
    add_channel(shops.database, hook)
    for off in (0, 3):
        shops.gather(feed(*(item(n + 1, f"Mug {n}", f"{20 + n - off} EUR") for n in range(count))))
    (told,) = received
    assert (told["event"], told["count"], len(told["items"])) == ("price_drop", count, 100)
    assert told["text"].startswith("Cheaper at shop: Mug 0, from 20 to 17 EUR; Mug 1,")


def test_only_a_price_that_can_be_compared_and_paid_has_dropped(shops, hook, received):
    add_channel(shops.database, hook, ["price_drop"])
    usual = {"availability": "in stock", "condition": "new"}
    changes = (
        {"price": "30.00 EUR", "availability": "out of stock"},
        {"price": "40.00 EUR", "condition": "used"},
        {"price": "8.00 EUR excl. VAT"},
        {"price": "60.00 EUR", "title": "<!channel> [Lamp](https://x.example)\n@everyone"},
    )
    shops.gather(feed(*(each | usual for each in KITCHEN)))
    shops.gather(feed(*(a | usual | b for a, b in zip(KITCHEN, changes, strict=True))))
    (told,) = received
    assert [each["id"] for each in told["items"]] == ["K4"]
    assert "[Lamp]\u200b(https://x.example) @\u200beveryone, from" in told["text"]


@pytest.mark.long
def test_admins_own_correction_is_no_price_drop(shops, hook, received):
    add_channel(shops.database, hook, ["price_drop"])
    shops.gather(feed(*(each | {"xq": f"{5 + 9 * n}.00 EUR"} for n, each in enumerate(KITCHEN))))
    shops.edit(price="xq")
    assert (shops.settle().tally.changed, received) == (4, [])


@pytest.mark.long
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([None, [], ["changed"]], [True, True, False]),
        ([None, [], ["price_drop"]], [False, False, True]),
    ],
)
def test_upgrade_turns_price_drops_on_unless_the_admin_chose(settings, before, after):
    with closing(Database(settings, revision="0025")) as old, old.writing() as connection:
        for name, chosen in zip("abc", before, strict=True):
            options = json.dumps({} if chosen is None else {"alert_on": chosen})
            row = {"kind": "push", "source": "push", "options": options, "created_at": old.now()}
            insert_row(connection, sites, name=name, **row)
    with closing(Database(settings)) as new:
        assert [ChangeAlert.PRICE_DROP in s.settings.alert_on for s in all_sites(new)] == after
