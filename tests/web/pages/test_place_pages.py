import io
import re

import pytest
from selectolax.lexbor import LexborHTMLParser

from gatherer.accounts import users
from gatherer.geo.store.scopes import load_policy
from tests.places import Web, page
from tests.shops import KITCHEN, feed
from tests.web.conftest import PASSWORD

CRITERIA = {"combination": "intersection", "measure": "entropy", "min_uniformity": "0,6"}
CRITERIA |= {"min_interest": "0", "min_share": "0.1", "min_links": "2", "top": ""}


@pytest.fixture
def web(shops):
    web = Web(shops)
    links = (
        "http://shop.example/",
        "http://abroad.de/",
        "http://monaco.mc/",
        "http://lis1.cdn.example/",
    )
    web.guide("www.porto.example", 5, *links)
    web.gather("shop", "http://shop.example/", page("Visit us in Braga, Portugal."))
    web.update()
    return web


def select(response, selector):
    assert response.status_code in (200, 400)
    return LexborHTMLParser(response.text).css(selector)


def texts(response, selector):
    return [" ".join(node.text().split()) for node in select(response, selector)]


def sent_from(page, form):
    return {"_page": page, "_form": form}


def named_on_map(response, width="wide"):
    return texts(response, f".for-{width} .dot:not(.landmark) text")


@pytest.mark.parametrize(
    ("typed", "names", "shaded"),
    [
        ("Óbidos, Portugal", {"Óbidos"}, 0),
        ("Portugal", {"Portugal"}, 1),
        ("Monaco", {"Monaco"}, None),
        ("Tuvalu\nFiji\nSamoa", {"Tuvalu", "Fiji", "Samoa"}, None),
        ("Lisboa\nPorto\nTokyo\nChile\nTexas", {"Lisbon", "Porto", "Tokyo", "Chile", "Texas"}, 1),
        ("", set(), 0),
    ],
)
def test_maps_name_every_place_that_a_site_serves(shops, admin, typed, names, shaded):
    shops.add()
    for shown in (admin.submit("/sites/shop/places", places=typed), admin.get("/places")):
        assert set(named_on_map(shown)) == set(named_on_map(shown, "narrow")) == names
        assert shaded in (None, len(select(shown, ".for-wide .lands [class^=shade]")))


def test_map_of_sites_leads_to_them(shops, admin):
    for name, typed in {"union": "EU", "local": "Braga", "all": "world", "new": ""}.items():
        shops.add(name)
        admin.post(f"/sites/{name}/places", places=typed)
    (dot,) = select(admin.get("/places"), ".for-wide [aria-label='Portugal: 2 sites']")
    shown = admin.get(dot.attrs["href"])
    assert texts(shown, ".ranking tbody tr") == ["All of Portugal 2", "Braga Portugal 1"]
    assert texts(shown, ".list li > a") == ["all", "local", "union"]
    assert texts(admin.get("/places?unplaced=1&page=9"), ".list li > a") == ["new"]
    assert admin.get("/places/find?q=NEW").location == "/sites/new/places"


def test_find_keeps_the_text_and_offers_places(admin):
    shown = admin.get("/places/find?q=Portugl")
    assert select(shown, "[name=q][aria-invalid]")[0].attrs["value"] == "Portugl"
    assert texts(shown, ".list a")[0] == "Portugal"
    assert "Georgia, United States" in texts(admin.get("/places/find?q=Georgia"), ".list a")
    assert len(texts(admin.get("/places/find?q=Benelux"), ".list a")) == 3


def test_host_form_asks_which_place_is_meant_only_once(admin):
    path = "/places/hosts/shop.example"
    form = {"place": "Georgia", **sent_from(path, "host")}
    asked = admin.post(path, **form)
    assert select(asked, "#host-place[aria-invalid]")[0].attrs["value"] == "Georgia"
    assert [box.attrs["value"] for box in select(asked, "[type=radio]")][:2] == ["GE", "US.GA"]
    assert admin.post(path, **form, **{"meaning:Georgia": "GE"}).status_code == 302
    assert admin.post(path, **form).status_code == 302


@pytest.mark.long
def test_map_drills_from_the_world_to_a_city_and_its_host(web, admin):
    shown, trail = admin.get("/places?by=documents"), []
    assert texts(shown, ".ranking tbody tr") == ["Portugal 5", "Unknown 1"]
    for _ in range(3):
        (dot,) = select(shown, ".for-wide a.dot[href]")
        shown = admin.get(dot.attrs["href"])
        trail += texts(shown, ".trail h2")
    assert trail == ["Portugal", "Porto", "Porto"]
    assert texts(shown, ".list li") == ['www.porto.exampleIts name holds "porto". 5 documents']
    by_links = admin.get("/places?by=links")
    assert {dot.attrs["aria-label"] for dot in select(by_links, ".for-wide a.dot[href]")} == {
        "Portugal: 9 links",
        "Germany: 5 links",
        "Monaco: 5 links",
    }
    assert texts(admin.get("/places/statistics"), "tfoot td") == ["Total", *"2 0 6 9 24".split()]
    assert admin.get("/places/statistics.csv").text.endswith("Total,,,,2,0,6,9,24\r\n")
    assert admin.get("/places/in/nowhere").status_code == 404


@pytest.mark.long
def test_site_and_page_show_why_and_where_links_lead(web, admin):
    site = admin.get("/sites/shop/places")
    assert sorted(texts(site, ".served a")) == sorted(named_on_map(site)) == ["Braga", "Porto"]
    assert "Links from 5 of the 5 pages in Porto" in texts(site, ".served p")
    assert "links from 5 of the 5 pages in Porto" in texts(site, ".why p")
    guide = admin.get("/sites/www.porto.example/places")
    first = admin.get(select(guide, "#pages li > a")[0].attrs["href"])
    assert texts(first, "h2 .badge") == ["8 links", "2 abroad"]
    assert len(select(first, ".for-wide .arcs path")) == 3
    assert admin.get(f"/sites/shop/places/{10**30}").status_code == 404


def test_admin_sets_a_host_a_site_and_the_criteria(web, admin):
    path = "/places/hosts/shop.example"
    assert admin.get("/places/find?q=https://SHOP.example/a").location == path
    assert "No place is called" in admin.post(path, place="<b>Xyzzy").text
    admin.post(path, place="Paris, Texas")
    assert select(admin.get(path), "#host-place")[0].attrs["value"] == "Paris, Texas, United States"
    admin.post(path, place="")
    assert "Its place is unknown" in admin.get(path).text

    web.shops.gather(feed(*KITCHEN), "pans")
    assert admin.post("/sites/pans/places", places="Faro\nXyzzy").status_code == 400
    admin.post("/sites/pans/places", places="Faro\r\n\r\nSpain\r\n")
    found = {
        p: len(select(admin.get(f"/products?serves={p}"), ".products li"))
        for p in ("Madrid", "Porto")
    }
    assert found == {"Madrid": 4, "Porto": 0}
    assert "Must be a latitude" in admin.get("/products?near=north").text

    for wrong in ({"top": "0"}, {"min_share": "nan"}, {"min_links": "many"}, {"min_links": "-1"}):
        refused = admin.post(
            "/places/criteria", **CRITERIA | wrong | sent_from("/places/settings", "criteria")
        )
        assert [node.attrs["name"] for node in select(refused, "[aria-invalid]")] == list(wrong)
        assert select(refused, "#criteria-min_uniformity")[0].attrs["value"] == "0,6"
    admin.post("/places/criteria", **CRITERIA)
    assert load_policy(web.database).criteria.min_uniformity == 0.6
    assert "being updated" in admin.get("/places/progress").text
    web.update()
    assert "no place in common" in admin.get("/sites/shop/places").text


def test_import_is_whole_or_names_its_bad_row(admin):
    def sent(rows):
        file = io.BytesIO(f"Name;Parent\n{rows}".encode("cp1252")), "parishes.csv"
        return admin.post(
            "/places/import/places", places=file, **sent_from("/places/settings", "import-places")
        )

    refused = sent("<i>Sé;Porto\nFoz;Xyzzy")
    assert re.match(r"parishes.csv:3: .*Nothing was imported", texts(refused, ".wrong")[0])
    assert texts(refused, ".samples span") == []
    sent("<i>Sé;Porto")
    assert texts(admin.get("/places/settings"), ".samples span") == ["<i>Sé → Porto"]
    assert texts(admin.get(admin.get("/places/find?q=<i>Sé").location), ".trail h2") == ["<i>Sé"]
    admin.post("/places/clear/places")
    assert texts(admin.get("/places/settings"), ".samples span") == []


def test_viewer_reads_everything_and_changes_nothing(web, visitor):
    users.add_user(web.database, "reader", users.UserRole.READ_ONLY, PASSWORD)
    reader = visitor()
    reader.post("/login", username="reader", password=PASSWORD)
    forms = "/places/hosts/shop.example", "/sites/shop/places"
    for path in ("/places", "/places/statistics", "/places/settings", *forms):
        assert select(reader.get(path), "main form[method=post] button") == []
    for path in (
        *forms,
        "/places/criteria",
        "/places/import/hosts",
        "/places/clear/places",
        "/places/update",
    ):
        assert reader.post(path, place="Faro", places="Faro").status_code == 403
