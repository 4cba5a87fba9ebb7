import json

import pytest

from gatherer.accounts.tokens import create_token
from gatherer.admin import places
from tests.shops import feed, gtin, item

SERVED = {
    "national": "Portugal",
    "porto": "Porto",
    "braga": "Braga",
    "texan": "Paris, Texas",
    "plain": "",
}


@pytest.fixture
def api(app, shops):
    for number, (name, place) in enumerate(SERVED.items()):
        own = item(f"{name}-2", f"Mug of {name}", brand=name)
        shops.gather(feed(item(name, "Kettle", f"{number + 10}.00 EUR", gtin=gtin(1)), own), name)
        places.set_served(shops.database, shops.site(name), [place] if place else [])
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {create_token(shops.database, 'test')}"
    return lambda path, **more: client.get(f"/api/v1{path}", **more)


def test_sites_are_picked_by_the_hierarchy_or_by_distance(api):
    for asked, expected in {
        "serves=Porto": "national porto",
        "serves=Vila Nova de Gaia": "national",
        "serves=PT": "national porto braga",
        "serves=portugal": "national porto braga",
        "serves=EU": "national porto braga",
        "serves=Paris": "",
        "serves=Texas": "texan",
        "near=41.15,-8.61&radius_km=40": "national porto",
        "near=41.15, -8.61&radius_km=50": "national porto braga",
        "near=41.17,-8.62&radius_km=.5": "national porto",
        "near=51.48,-5e-7": "",
        "near=38.72,-9.14": "national",
        "near=40,-30": "",
        "near=40,-30&radius_km=20100": "national porto braga texan",
        "serves=Braga&near=41.15,-8.61&radius_km=5": "national",
        "serves=&near=&radius_km=": "national porto braga texan plain",
    }.items():
        assert [
            row["id"] for row in api(f"/products?q=kettle&{asked}").json["items"]
        ] == expected.split()
        assert {row["name"] for row in api(f"/sites?{asked}").json["items"]} == {*expected.split()}
        exported = map(json.loads, api(f"/export?{asked}").text.splitlines())
        assert {row["site"] for row in exported} == {*expected.split()}


def test_site_can_serve_a_group_of_countries(api, shops):
    assert len(places.set_served(shops.database, shops.site("plain"), ["EU"])) == 27
    assert [row["name"] for row in api("/sites?serves=Berlin").json["items"]] == ["plain"]


def test_places_are_named_in_the_answers(api):
    (place,) = api("/sites?serves=US").json["items"][0]["serves"]
    assert (place["label"], place["level"], place["country"]) == (
        "Paris, Texas, United States",
        "city",
        "US",
    )
    assert api(f"/products?serves={place['key']}").json["serves"] == place


def test_place_works_with_cursors_facets_groups_and_etags(api, shops):
    first = api("/products?serves=Porto&limit=3&facets=site")
    assert {each["value"]: each["count"] for each in first.json["facets"]["site"]} == {
        "national": 2,
        "porto": 2,
    }
    rest = api(f"/products?serves=Porto&limit=3&cursor={first.json['next']}").json
    assert ([row["id"] for row in rest["items"]], rest["next"]) == (["porto-2"], None)
    assert api(f"/products?serves=Braga&cursor={first.json['next']}").json["parameter"] == "cursor"
    assert [
        row["id"] for row in api("/products?q=kettle&serves=Texas&grouped=1").json["items"]
    ] == ["texan"]

    def status():
        known = {"If-None-Match": first.headers["ETag"]}
        return api("/products?serves=Porto&limit=3&facets=site", headers=known).status_code

    assert status() == 304
    places.set_served(shops.database, shops.site("plain"), ["world"])
    assert status() == 200


def test_group_has_only_the_offers_that_serve_the_place(api, admin):
    (row,) = api("/products?q=kettle&serves=Texas&grouped=1").json["items"]
    assert (row["price"], row["lowest_price"], row["offer_count"]) == ("13.00", "13.00", 1)
    offers = api(f"/groups/{row['group']}?serves=Braga").json["items"]
    assert [offer["site"] for offer in offers] == ["national", "braga"]
    assert "Compare 2 shops" in admin.get("/products?q=kettle&serves=Braga&grouped=1").text


def test_bad_places_and_points_are_400s_that_name_the_parameter(api):
    for asked in (
        *("serves=Xyzzy", "serves=,", "serves=%00", f"serves={'a' * 501}"),
        *("near=Porto", "near=91,0", "near=0,181", "near=nan,0", "near=1,2,3", "radius_km=5"),
        *(f"radius_km={text}&near=1,2" for text in ("0", "-1", "inf", "far", "99999")),
    ):
        for path in ("products", "sites"):
            response = api(f"/{path}?{asked}")
            assert (response.status_code, response.json["parameter"]) == (400, asked.split("=")[0])
