"""The Names page."""

import io

from selectolax.lexbor import LexborHTMLParser

from tests.shops import KITCHEN, feed, item
from tests.web.conftest import shown_text


def value(page, selector):
    return LexborHTMLParser(page.text).css_first(selector).attributes["value"]


def test_many_names_are_paged_decided_exported_and_imported(admin, shops):
    brands = [f"Maker{n:02}{form}" for n in range(60) for form in ("", " Ltd")]
    shops.gather(feed(*(item(f"P{n}", "Lamp", brand=brand) for n, brand in enumerate(brands))))
    first = admin.get("/names")
    assert (first.text.count('name="id"'), "Page 1 of 2" in first.text) == (50, True)
    assert "Maker59 Ltd" in admin.get("/names?page=99").text

    decide = "/names/suggestions"
    assert "Dismissed 1" in admin.submit(decide, dismiss=value(first, "[name=id]")).text
    assert "have changed" in admin.post(decide, all=value(first, "[name=all]")).text
    assert "Select some" in admin.post(decide, accept="").text
    seen = value(admin.get("/names?q=maker1"), "[name=all]")
    assert "Accepted 10" in admin.submit(f"{decide}?q=maker1", all=seen).text
    assert shops.settle().tally.changed == 10
    assert "Maker10 Ltd" not in admin.get("/names?show=unmapped&q=maker1").text

    exported = admin.get("/names/export?unmapped=1").data
    filled = exported.replace(b"Maker00,,", b"Maker00,<b>Lumo,")
    preview = admin.post("/names/import", file=(io.BytesIO(filled), "names.csv"))
    assert "1 added, 10 unchanged" in preview.text
    assert "Lumo" not in admin.get("/names?show=aliases").text
    saved = admin.submit("/names/import", checked=value(preview, "[name=checked]"))
    assert "&lt;b&gt;Lumo" in saved.text
    refused = admin.post("/names/import", file=(io.BytesIO(exported + b"x,,,a,b,\n"), "n.csv"))
    assert (refused.status_code, "n.csv, row 112" in refused.text) == (400, True)


def test_category_is_renamed_found_and_undone_as_the_pages_show_it(admin, shops):
    shops.gather(feed(*KITCHEN))
    listed = shown_text(admin.get("/names?field=category&q=kitchen›pans"))
    assert "1 product · shop" in listed and "Kitchen › Mugs" not in listed

    typed = {"field": "category", "source": "Kitchen › Pans", "target": "Home › Pans"}
    saved = shown_text(admin.submit("/names", **typed))
    assert "“Kitchen › Pans” is now shown as “Home › Pans”. That changes 1 name" in saved
    shops.settle()
    assert shops.products()[1]["category_path"] == ["Home", "Pans"]
    assert "Iron pan" in admin.get("/products?category=Home › Pans").text

    sent = {"_page": "/names?field=category", "_form": "rename", "pattern": "on"}
    refused = admin.post("/names", **typed, **sent)
    assert value(refused, "[aria-invalid]") == typed["source"]
    assert value(refused, "#rename-target") == typed["target"]

    again = admin.submit("/names", field="category", source="Home › Pans", target="Pans")
    assert "stands for a shop's “Kitchen › Pans”" in shown_text(again)
    assert admin.post("/names", **typed | {"target": " › "}).status_code == 400
    admin.post("/names", **typed | {"target": ""})
    shops.settle()
    assert shops.products()[1]["category"] == "Kitchen > Pans"
