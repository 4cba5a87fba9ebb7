from tests.shops import KITCHEN, feed
from tests.web.roles import token_client

URL = "/api/v1/admin/watches"


def test_watch_is_added_changed_and_removed(app, shops):
    shops.gather(feed(*KITCHEN))
    client = token_client(app, shops.database, admin=True)
    for body in ({"target": "1.299"}, {"target": True}, {"target": -1}, {"target": 1e300}):
        refused = client.post(URL, json={"key": 1, **body})
        assert (refused.status_code, refused.json["parameter"]) == (400, "target")
    assert client.post(URL, json={"key": 10**30}).status_code == 404
    added = client.post(URL, json={"key": "1", "target": 1.299})
    assert (added.status_code, added.json["target"], added.json["price"]) == (201, "1.299", "34.90")
    assert client.post(URL, json={"key": 1}).status_code == 400
    assert client.patch(f"{URL}/1", json={"target": "35"}).json["target_met"]
    assert client.patch(f"{URL}/1", json={"group": True}).json["target"] == "35.00"
    client.patch(f"{URL}/1", json={"target": None})
    (listed,) = client.get(URL).json["items"]
    assert (listed["target"], listed["group"], listed["offer"]["id"]) == (None, True, "K1")
    assert [client.delete(f"{URL}/1").status_code for _ in range(2)] == [204, 404]
