"""The data dictionary of a site, of the Infer page, and in Chromium."""

from base64 import b64decode

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from dtd import StructureTree, extract_dictionary
from tests.web.chromium import needs_chromium

MENU = (
    "<menu><part><name>Home</name><part><name>Pans</name></part></part>"
    "<k>1</k><v/><k>25</k><v/></menu>"
)


def texts(html, selector):
    return [
        " ".join(node.text(separator=" ").split()) for node in LexborHTMLParser(html).css(selector)
    ]


def test_schema_page_shows_counts_samples_groups_and_recursion_of_current_documents(admin, shops):
    shops.gather(MENU.replace("25", "99").encode())
    shops.gather(MENU.encode())
    page = admin.get("/sites/shop/schema").text
    rows = texts(page, "tbody tr")
    assert "k integer 1 or more 2 in all 100% such as 1 25 1 to 25 · all distinct" in rows
    assert any("group recursive optional 50% 1 of 2 · 1 absent" in row for row in rows)
    assert "(part, (k, v)+)" in texts(page, ".dd-model code")
    assert "summed" not in page and "summed" in admin.get("/sites/shop/schema?version=1").text
    assert not LexborHTMLParser(page).css("style, [style], script:not([src])")
    assert admin.get("/dictionary/dictionary.css", buffered=True).mimetype == "text/css"
    assert "<!ELEMENT menu" in texts(admin.get("/sites/shop/schema?format=dtd").text, "pre")[
        0
    ].replace("  ", " ")


def test_downloads_come_with_or_without_samples(admin, shops):
    shops.gather(MENU.encode())
    site = [admin.get(f"/sites/shop/schema.html{query}").text for query in ("", "?samples=false")]
    links = LexborHTMLParser(admin.post("/infer", xml=MENU).text).css("a[download]")
    pasted = [b64decode(link.attributes["href"].partition(",")[2]).decode() for link in links]
    for whole, bare in (site, pasted):
        assert "Pans" in whole and "Pans" not in bare and "<svg" in bare


@pytest.mark.long
@needs_chromium
def test_the_file_fits_a_phone_and_filters_under_its_own_policy(page, tmp_path):
    tree = StructureTree()
    tree.learn(MENU.encode(), profile=True)
    (file := tmp_path / "menu.html").write_text(extract_dictionary(tree), encoding="utf-8")
    page.set_viewport_size({"width": 320, "height": 600})
    page.goto(file.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.get_by_label("Filter by name").fill("NAME")
    expect(page.locator("tbody tr:visible")).to_have_count(1)
    page.locator('svg a[href="#f-menu/k"] text').first.click()
    expect(page.locator("tr:target")).to_be_in_viewport()
