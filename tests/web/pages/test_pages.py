import io
import re
import zipfile

from lxml import etree
from selectolax.lexbor import LexborHTMLParser

from gatherer.store.mappings import site_mapping
from gatherer.store.sites import all_sites
from tests.shops import KITCHEN, feed, item

TABS = (
    "",
    "/schema",
    "/schema?format=xsd",
    "/schema?format=dtd",
    "/mapping",
    "/products",
    "/runs",
    "/settings",
)


def every_url(app, method):
    values = {
        "name": "shop",
        "form": "dtd",
        "decision": "accept",
        "change": "join",
        "switch": "pause",
        "what": "role",
        "kind": "places",
        "event": "price_drop",
        "action": "fetch",
        "verb": "pause",
    }
    for rule in app.url_map.iter_rules():
        if (
            method in rule.methods
            and "." in rule.endpoint
            and not rule.rule.startswith(("/api/", "/metrics"))
        ):
            yield re.sub(r"<(?:[^>]*:)?(\w+)>", lambda m: values.get(m[1], "1"), rule.rule).replace(
                "products.dtd", "products.csv"
            )


def form_of(page, selector):
    """What a browser would send for a form as it stands."""
    form = LexborHTMLParser(page.text).css_first(selector)
    typed = {
        n.attributes["name"]: n.attributes.get("value") or ""
        for n in form.css("input:not([type=checkbox]), input[checked]")
    }
    chosen = {
        n.parent.attributes["name"]: n.attributes.get("value", n.text()) or ""
        for n in form.css("option[selected]")
    }
    return typed | chosen | {n.attributes["name"]: n.text() for n in form.css("textarea")}


def test_every_page_needs_a_login(app, visitor):
    browser = visitor()
    for url in set(every_url(app, "GET")) - {"/login", "/docs"}:
        assert browser.get(url).location.startswith("/login"), url
    for url in set(every_url(app, "POST")) - {"/login"}:
        assert browser.post(url).location == "/login", url


def test_every_form_needs_the_csrf_token(app, admin, shops):
    shops.gather(feed(*KITCHEN))
    for url in every_url(app, "POST"):
        response = admin.client.post(url)
        assert (response.status_code, "form has expired" in response.text) == (400, True), url


def test_login_returns_only_to_local_pages(visitor):
    assert visitor().log_in(path="/login?next=/infer").location == "/infer"
    assert visitor().log_in(path="/login?next=//other.example").location == "/"


def test_guessing_is_slowed_down(visitor, clock):
    assert {visitor().log_in("wrong").status_code for _ in range(10)} == {401}
    assert visitor().log_in().status_code == 429
    clock.advance(minutes=6)
    assert visitor().log_in().status_code == 302


def test_new_password_ends_the_other_logins(admin, visitor):
    other = visitor()
    other.log_in()
    assert admin.post("/account", current="wrong", password="long enough now").status_code == 400
    admin.post("/account", current="correct horse battery", password="long enough now")
    assert (admin.get("/").status_code, other.get("/").status_code) == (200, 302)


def test_every_tab_has_a_state_for_new_failed_and_productless_sites(admin, shops):
    assert "Add your first site" in admin.get("/").text
    assert "No products yet" in admin.get("/products").text
    shops.add()
    for page, overview in (
        (None, "Nothing here yet"),
        (b"oops", "not a format"),
        (b"<log><a/></log>", "Choose the product fields"),
    ):
        if page:
            shops.gather(page)
        assert [admin.get(f"/sites/shop{tab}").status_code for tab in TABS] == [200] * len(TABS)
        assert overview in admin.get("/sites/shop").text


def test_uploaded_file_becomes_a_site_and_can_be_replaced(admin, shops):
    added = admin.post("/add", file=(io.BytesIO(feed(*KITCHEN)), "spring list.xml"))
    assert added.location == "/sites/spring-list"
    assert "Waiting for a worker" in admin.get(added.location).text
    assert shops.settle("spring-list").tally.added == 4
    admin.post("/sites/spring-list/settings", file=(io.BytesIO(feed(*KITCHEN[1:])), "new.xml"))
    assert shops.settle("spring-list").tally.removed == 1
    assert admin.get("/sites/spring-list/runs/1/documents/0").data == feed(*KITCHEN)


def test_form_takes_no_local_path(admin, database, tmp_path):
    (tmp_path / "feed.xml").write_bytes(feed(*KITCHEN))
    for source in (str(tmp_path / "feed.xml"), f"file://{tmp_path}/feed.xml", ""):
        assert admin.post("/add", source=source).status_code == 400
    assert all_sites(database) == []


def test_settings_keep_the_credentials_that_they_do_not_show(admin, shops):
    admin.post(
        "/add", name="shop", source=shops.server.url("/shop").replace("//", "//user:s3cret@")
    )
    page = admin.get("/sites/shop/settings")
    assert "s3cret" not in page.text + admin.get("/").text
    admin.post("/sites/shop/settings", **form_of(page, "form[enctype]") | {"currency": "chf"})
    assert "s3cret" in shops.site().source.address
    assert shops.site().settings.defaults.currency == "CHF"


def test_gathered_text_stays_text(admin, shops):
    attack = '"><script>alert(1)</script>'
    thing = item(
        attack, attack, brand=attack, category="<script>x", note=attack, url="javascript:alert(1)"
    )
    shops.gather(feed(thing, item("2", "Plain")))
    for url in (
        *(f"/sites/shop{tab}" for tab in TABS),
        "/products",
        "/products/1",
        "/names",
        "/sites/shop/runs/1",
    ):
        page = LexborHTMLParser(admin.get(url).text)
        assert not page.css("main script, a[href^=javascript]"), url
    assert LexborHTMLParser(admin.get("/products/1").text).css_first("h1").text() == attack


def test_relax_ng_is_shown_and_downloaded_as_one_file(admin, shops):
    shops.gather(document := b'<a xmlns:g="urn:g"><g:b>1</g:b></a>')
    schema = etree.RelaxNG(etree.fromstring(admin.get("/sites/shop/schema.rng").data))
    assert schema.validate(etree.fromstring(document))
    compact = admin.get("/sites/shop/schema.rnc")
    assert compact.mimetype == "application/relax-ng-compact-syntax"
    assert "element g:b { xsd:integer }" in compact.text
    page = LexborHTMLParser(admin.get("/sites/shop/schema?format=rnc").text)
    assert page.css_first("pre").text() == compact.text


def test_schema_downloads(admin, shops):
    shops.gather(b'<a xmlns:g="urn:g"><g:b>1</g:b></a>')
    assert "<!ELEMENT a (g:b)>" in admin.get("/sites/shop/schema.dtd").text
    packed = zipfile.ZipFile(io.BytesIO(admin.get("/sites/shop/schema.xsd").data))
    assert packed.namelist() == ["shop.xsd", "shop-g.xsd"]


def test_infer_page_makes_no_site_and_explains_bad_input(admin, database):
    pasted = '<?xml version="1.0" encoding="EUC-KR"?><책><값>1</값></책>'
    page = LexborHTMLParser(admin.post("/infer", xml=pasted).text)
    assert page.css_first("pre").text().startswith("<!ELEMENT 책 (값)>")
    assert not page.css(".messages")
    assert "cut off" in admin.post("/infer", file=(io.BytesIO(b"<a><b>"), "half.xml")).text
    assert all_sites(database) == []


def test_mapping_form_round_trips_previews_and_saves(admin, shops):
    shops.gather(feed(*(each | {"shelf": "A" if each["id"] == "K1" else "B"} for each in KITCHEN)))
    before = site_mapping(shops.database, shops.site().id).mapping
    admin.post("/sites/shop/mapping", **form_of(admin.get("/sites/shop/mapping"), ".editor"))
    assert site_mapping(shops.database, shops.site().id).mapping == before
    form = form_of(admin.get("/sites/shop/mapping"), ".editor") | {
        "title.0.path": "concat(brand, ': ', title)",
        "availability.0.path": "shelf",
        "availability.0.map": "A => in_stock\r\n* => out_of_stock",
        "condition.0.constant": "used",
    }
    assert "Fjellby: Steel kettle" in admin.post("/sites/shop/mapping/preview", **form).text
    refused = admin.post("/sites/shop/mapping", **form | {"price.0.path": "price["})
    assert (refused.status_code, "not a usable XPath" in refused.text) == (400, True)
    assert form_of(refused, ".editor")["title.0.path"] == form["title.0.path"]
    admin.post("/sites/shop/mapping", **form)
    shops.settle()
    states = [(row["availability"], row["condition"]) for row in shops.products()]
    assert states == [("in_stock", "used"), *[("out_of_stock", "used")] * 3]
    assert "has changed since" in admin.post("/sites/shop/mapping", **form | {"once": "other"}).text
    admin.post("/sites/shop/mapping/1/restore")
    shops.settle()
    assert shops.products()[0]["title"] == "Steel kettle"


def test_held_run_is_repaired_from_its_banner(admin, shops):
    shops.gather(feed(*KITCHEN))
    shops.gather(feed(*KITCHEN).replace(b"price>", b"retail_price>").replace(b"34.90", b"31.00"))
    assert "Use the suggested repair" in admin.get("/sites/shop").text
    assert "retail_price" in admin.get("/sites/shop/mapping").text
    admin.post("/sites/shop/runs/held/repair")
    shops.settle()
    assert shops.prices()["K1"] == "31.00"


def test_products_are_joined_split_and_renamed_from_their_pages(admin, shops):
    shops.gather(feed(*KITCHEN))
    assert "Same product" in admin.get("/products/1?q=pan").text
    admin.post("/products/1/join", other="2")
    admin.post("/names", field="brand", source="Lumo", target="Lumo Lights")
    shops.settle()
    assert "2 offers" in admin.get("/products?grouped=1").text
    assert "Desk lamp" in admin.get("/products?brand=Lumo+Lights").text
    admin.post("/products/1/split", other="2")
    shops.settle()
    assert "No other offer" in admin.get("/products/1").text
    assert "not an amount" in admin.get("/products?min_price=cheap").text


def test_token_is_shown_once_and_can_be_revoked(admin):
    token = re.search(r"gat_\w{48}", admin.submit("/access/tokens", name="front-end").text)[0]
    headers = {"Authorization": f"Bearer {token}"}
    assert token not in admin.get("/access").text
    assert admin.get("/api/v1/sites", headers=headers).status_code == 200
    admin.post("/access/tokens/1/revoke")
    assert admin.get("/api/v1/sites", headers=headers).status_code == 401
    assert "min_price" in admin.get("/docs").text
