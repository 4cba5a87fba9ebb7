import pytest
from playwright.sync_api import expect

from gatherer.accounts import users
from gatherer.admin.sites import edit_site
from gatherer.admin.watches import list_watches
from gatherer.alerts.channels import add_channel, all_channels
from gatherer.store.sites import set_paused
from tests.shops import KITCHEN, feed
from tests.web.chromium import logged_in, needs_chromium
from tests.web.conftest import PASSWORD


def test_channel_is_edited_and_its_secret_is_kept_unseen(admin, database, hook, received):
    add_channel(database, hook)
    tested = admin.post("/system/alerts/test", channel="1", address="")
    saved = admin.submit("/system/alerts/1", name="Team", address="", events=["held"])
    (channel,) = all_channels(database)
    assert (channel.name, channel.address, channel.events) == ("Team", hook, ("held",))
    assert ("was delivered" in tested.text, len(received)) == (True, 1)
    assert "s3cret" not in tested.text + saved.text + admin.get("/system/alerts/1").text
    assert "answered 404" in admin.post("/system/alerts/test", address=f"{hook}/typo").text


def test_page_names_the_sites_without_price_alerts_and_turns_them_on(admin, shops, hook):
    add_channel(shops.database, hook)
    quiet = shops.add("quiet", alert_on=("changed",))
    loud = shops.add("loud")
    assert "Off for quiet." in admin.get("/system/alerts").text
    admin.post("/system/alerts/sites/price_drop", shown=[quiet.id], site=[quiet.id])
    assert shops.site("quiet").settings.alert_on == ("changed", "price_drop")
    assert shops.site("loud").settings == loud.settings
    assert "off for every site" in admin.submit("/system/alerts/sites/price_drop", all="off").text


def test_watch_is_edited_and_removed(admin, shops):
    shops.gather(feed(KITCHEN[0] | {"title": 'Kettle "1" <3 & more'}))
    assert "already met" in admin.submit("/products/1/watch", target="40").text
    listed = admin.submit("/watches/1", target="", group="true").text
    assert ("any change" in listed, "&lt;3" in listed, "<3" in listed) == (True, True, False)
    assert "not watching any" in admin.submit("/watches/1/remove").text


def test_watch_warns_while_its_site_is_not_gathered(admin, shops):
    shops.gather(feed(KITCHEN[0]), "alba")
    warning = "The price at alba is not checked"
    saved = admin.submit("/products/1/watch", target="20").text
    assert warning in saved and "notice good" not in saved
    site = shops.site("alba")
    edit_site(shops.database, site, site.source, {"schedule": "6h"})
    assert warning not in admin.get("/watches").text
    set_paused(shops.database, site, True)
    assert warning in admin.get("/watches").text


@pytest.mark.long
@needs_chromium
def test_new_admin_watches_a_price_and_is_told(page, environment, shops, clock, hook, received):
    clock.advance(days=-3650)  # The server has the real time.
    shops.gather(feed(*KITCHEN))
    users.set_password(shops.database, PASSWORD)
    with logged_in(page, environment, password=PASSWORD) as address:
        page.goto(f"{address}products/1")
        page.get_by_text("Watch the price").click()
        target = page.get_by_label("Target price")
        target.fill("1.299")
        target.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("two ways")
        target.fill("29,90")
        target.press("Enter")
        page.get_by_role("link", name="Add a channel").click()
        page.get_by_label("Address").fill(hook)
        page.get_by_role("button", name="Send a test").click()
        expect(page.get_by_text("The test message was delivered.")).to_be_visible()
        assert all_channels(shops.database) == []
        page.get_by_role("button", name="Add channel").click()
        expect(page.get_by_text("On for every site.")).to_be_visible()
    shops.gather(feed(KITCHEN[0] | {"price": "29.90 EUR"}, *KITCHEN[1:]))
    told = {each["event"]: each["text"] for each in received}
    assert told.keys() == {"test", "price_drop", "watch"}
    assert told["watch"].endswith(f"{address}products/1")
    assert list_watches(shops.database)[0].meets_target
