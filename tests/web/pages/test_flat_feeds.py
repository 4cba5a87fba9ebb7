"""CSV and JSON on the pages, under their own column names and keys."""

import io
import json
import re

import lxml.html
import pytest

from gatherer.accounts.tokens import create_token
from gatherer.store import mappings
from mapper.products.mapping import Rule

CSV = (
    b"Item Code,Product Name,Unit Price (EUR),Shelf No.,Sold Through,Click Out\n"
    b"K1,Steel kettle,34.90,7 a,Ash & Co,https://go.test/1\n"
    b"K2,Iron pan,54.00,9 b,Birch,javascript:alert(1)\n"
    b"K3,Enamel mug,9.50,2 c,Birch,https://go.test/3\n"
)
JSON = json.dumps(
    {
        "products": [
            {"id": n, "title": title, "offer": {"price": f"{n}9.90", "currency": "EUR"}}
            for n, title in enumerate(("Steel kettle", "Iron pan", "Enamel mug"), 1)
        ]
    }
).encode()


def editor_form(admin):
    (form,) = lxml.html.fromstring(admin.get("/sites/shop/mapping").text).find_class("editor")
    return {name: value for name, value in form.form_values() if name != "csrf_token"}


def fields(shops):
    return mappings.site_mapping(shops.database, shops.site().id).mapping.parts[0].fields


def test_the_editor_shows_and_takes_column_names(admin, shops):
    shops.gather(CSV)
    for path in ("/sites/shop/mapping", "/sites/shop/schema?format=html", "/products/1"):
        text = re.sub(r'(id|href)="\S+"', "", admin.get(path).text)
        assert "Shelf No." in text and "_x0020_" not in text
    form = editor_form(admin)
    assert form["price.0.path"] == "Unit Price (EUR)"
    form |= {"mpn.0.path": "Shelf No.", "title.0.path": "concat({Item Code}, ' ', {Product Name})"}
    assert "K1 Steel kettle" in admin.post("/sites/shop/mapping/preview", **form).text
    admin.post("/sites/shop/mapping", **form)
    assert fields(shops)["mpn"] == (Rule("Shelf_x0020_No."),)
    assert fields(shops)["price"][0].reason  # Its rule is as it was.


def test_nested_keys_are_shown_as_steps(admin, shops):
    shops.gather(JSON)
    form = editor_form(admin)
    assert form["price.0.path"] == "offer › price"
    admin.post("/sites/shop/mapping", **form | {"mpn.0.path": "offer›currency"})
    assert fields(shops)["mpn"] == (Rule("offer/currency"),)


def test_a_renamed_column_is_reported_by_its_name(admin, shops):
    shops.gather(CSV)
    run = shops.gather(CSV.replace(b"Unit Price", b"Selling Price"))
    report = admin.get(f"/sites/shop/runs/{run.id}").text
    assert "`Unit Price (EUR)`" in " ".join([run.cause or "", *run.report.schema_changes])
    assert "_x0020_" not in f"{run.cause}{run.report.schema_changes}{run.report.notes}"
    assert "<code>Selling Price (EUR)</code>" in report


@pytest.mark.parametrize(
    ("data", "kind", "element"), [(CSV, "CSV", "Shelf No."), (JSON, "JSON", "offer")]
)
def test_forms_and_downloads_take_and_name_the_format(admin, shops, data, kind, element):
    assert f">{element}</bdi>" in admin.post("/infer", xml=data.decode()).text
    shops.server.pages["/feed"] = data
    preview = admin.post("/preview", source=shops.server.url("/feed")).text
    assert f"{kind} with 3 products" in preview
    admin.post("/add", name="shop", file=(io.BytesIO(data), "export"))
    run = shops.settle()
    assert run.tally.added == 3
    download = admin.get(f"/sites/shop/runs/{run.id}/documents/0")
    assert download.data == data
    assert download.headers["Content-Disposition"].endswith(f"export.{kind.lower()}")


def test_sellers_and_tracking_links_are_on_the_pages_and_in_the_api(admin, shops):
    shops.gather(CSV)
    shops.edit(seller="Sold_x0020_Through", tracking_url="Click_x0020_Out", url="nothing")
    shops.settle()
    kettle, pan = (admin.get(f"/products/{row['key']}").text for row in shops.products()[:2])
    assert 'href="https://go.test/1"' in kettle and "Ash &amp; Co</a> via" in kettle
    assert 'href="javascript' not in pan
    found = admin.get("/products?seller=birch").text
    assert "Iron pan" in found and "Steel kettle" not in found and "Ash &amp; Co" in found
    headers = {"Authorization": f"Bearer {create_token(shops.database, 'front')}"}
    page = admin.get("/api/v1/products?seller=ash+%26+co&facets=seller", headers=headers).json
    assert [item["tracking_url"] for item in page["items"]] == ["https://go.test/1"]
    assert page["facets"]["seller"][0] == {"value": "Birch", "count": 2}
    for path in ("/api/v1/export", "/products.jsonl"):
        lines = admin.get(f"{path}?seller=Birch", headers=headers).text.splitlines()
        assert [json.loads(line)["id"] for line in lines] == ["K2", "K3"]


def test_saving_an_untouched_form_keeps_the_rules_for_variant_rows(admin, shops):
    shops.gather(
        b"Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Price\n"
        b"mug,Enamel mug,Color,Red,M-R,9.50\nmug,,,Blue,M-B,9.90\n"
        b"pan,Iron pan,Size,24 cm,P-24,44.00\npan,,,28 cm,P-28,54.00\n"
    )
    form, before = editor_form(admin), fields(shops)
    assert form["option.0.label"] == "Option1 Name"
    admin.post("/sites/shop/mapping", **form)
    assert fields(shops) == before
