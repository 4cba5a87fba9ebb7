import re

from tests.shops import KITCHEN, feed
from tests.web.roles import token_client


def test_an_admins_rules_change_the_next_search(admin, app, shops):
    shops.gather(feed(*KITCHEN))
    client = token_client(app, shops.database)

    def found(text):
        return [row["id"] for row in client.get(f"/api/v1/products?q={text}").json["items"]]

    refused = admin.post("/synonyms", rules="cup, mug\nskillet")
    assert (refused.status_code, found("cup")) == (400, [])
    assert "Line 2" in refused.text
    page = admin.submit("/synonyms", rules="cup, mug, <b>x\nwater boiler => steel kettle, pan").text
    assert "Added 2 rules." in page
    assert "<b>x" not in page
    assert (found("cups"), sorted(found("water+boiler"))) == (["K3"], ["K1", "K2"])
    assert (found("pan"), found("cup&exact=true")) == (["K2"], [])

    (remove,) = re.findall(r"/synonyms/\d+/remove", admin.get("/synonyms?q=CUP").text)
    admin.post(remove)
    assert (found("cup"), len(found("water+boiler"))) == ([], 2)
    assert client.get("/api/v1/suggest?q=ste&limit=1").json == {"items": ["steel"]}
    assert client.get("/api/v1/suggest?q=").json == {"items": []}
