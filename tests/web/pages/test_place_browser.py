"""Setting a site's places in Chromium."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from gatherer.accounts import users
from tests.places import Web
from tests.web.chromium import logged_in, needs_chromium
from tests.web.conftest import PASSWORD

pytestmark = [needs_chromium, pytest.mark.long]


def test_unclear_places_are_chosen_and_appear_on_the_map(page, environment, database, shops):
    shops.add()
    database.now = lambda: datetime.now(UTC)  # The server's worker goes by the real time.
    users.set_password(database, PASSWORD)
    with logged_in(page, environment, password=PASSWORD) as address:
        page.set_viewport_size({"width": 375, "height": 700})
        page.goto(f"{address}sites/shop/places")
        field, save = (
            page.get_by_label("Places that it serves"),
            page.get_by_role("button", name="Save"),
        )
        field.fill(typed := "Spain\nLisbonn\nSpringfield")
        save.click()
        expect(field).to_have_attribute("aria-invalid", "true")
        page.get_by_label("Lisbon, Portugal (town or city)").check()
        save.click()
        expect(page.locator("#served-places-hint")).not_to_contain_text("Lisbonn")
        expect(field).to_have_value(typed)
        page.get_by_label("Springfield, Illinois").check()
        save.click()
        drawn = page.get_by_role("group", name="The places that shop serves")
        for name in ("Spain", "Lisbon", "Springfield"):
            expect(drawn.locator("text", has_text=name)).to_be_visible()
    assert [place.parent for place in Web(shops).site("shop").served] == ["world", "PT.14", "US.IL"]
