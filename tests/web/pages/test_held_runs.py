import json

from click.testing import CliRunner

from gatherer.accounts.tokens import create_token
from gatherer.accounts.users import UserRole
from gatherer.cli import main
from gatherer.store.tables.core import runs
from tests.shops import KITCHEN, feed
from tests.web.api.test_admin_api import caller
from tests.web.conftest import shown_text
from tests.web.roles import user_client

CENTS = feed(*(each | {"price": each["price"].replace(".", "")} for each in KITCHEN))
MOVE = "Iron pan price 54.00 to 5400 EUR"


def test_samples_reach_admins_alone(app, admin, shops, database, environment):
    shops.gather(feed(*KITCHEN))
    held = shops.gather(CENTS)
    reader = user_client(app, database, UserRole.READ_ONLY)
    report = f"/sites/shop/runs/{held.id}"
    text = shown_text(admin.get(report))
    assert MOVE in text and "Publishes the run: 4 prices changed." in text
    for path in ("/sites/shop", "/sites/shop/runs", report):
        assert "4 prices would change" in shown_text(admin.get(path))
        assert "5400" not in shown_text(reader.get(path))

    api = caller(app, create_token(database, "t", admin=True))
    group, repair = api(f"GET /admin/runs/{held.id}").json["report"]["changes"]
    assert repair["kind"] == "repaired"
    [pan] = (each for each in group["samples"] if each["id"] == "K2")
    assert (group["kind"], group["count"]) == ("price", 4)
    assert pan["changes"] == [{"name": "price", "old": "54.00", "new": "5400", "unit": "EUR"}]
    printed = CliRunner().invoke(main, ["runs", "show", str(held.id)], env=environment).output
    assert "  Iron pan: price 54.00 to 5400 EUR\n" in printed


def test_run_with_no_samples_opens_and_deciding_leads_back(admin, shops, database):
    shops.gather(feed(*KITCHEN))
    held = shops.gather(feed(KITCHEN[0]))
    database.write(runs.update().filter_by(id=held.id).values(report=json.dumps({})))
    text = shown_text(admin.get(f"/sites/shop/runs/{held.id}"))
    assert "3 removed" in text and "Publishes the run as it is." in text
    form = {"run": held.id, "_page": "/sites/shop/runs"}
    assert admin.post("/sites/shop/runs/held/discard", back="/?q=s", **form).location == "/?q=s"
    form["run"] = shops.gather().id
    answer = admin.post("/sites/shop/runs/held/accept", back="//elsewhere.example", **form)
    assert answer.location == "/sites/shop/runs"
