from selectolax.lexbor import LexborHTMLParser

from tests.shops import CLOTHES


def test_each_link_turns_its_filter_on_or_off(shops, admin):
    shops.gather(CLOTHES)
    page = LexborHTMLParser(admin.get("/products?group_variants=1").text)
    totals = [page.css_first("#total").text()]
    for label in "Blue", "Écru", "New", "Color: Blue ×", "New ×", "Écru", "On sale", "3 variants":
        link = next(a for a in page.css("main a") if (a.css_first("span") or a).text() == label)
        query = link.attrs["href"].removeprefix("/products")
        page = LexborHTMLParser(admin.get(f"/products{query}").text)
        totals.append(page.css_first("#total").text())
    assert [int(text.split()[0]) for text in totals] == [3, 2, 3, 1, 1, 1, 3, 1, 3]

    page = LexborHTMLParser(admin.get("/products?option=size:M&option=size:L&on_sale=true").text)
    kept = [field.attrs["value"] for field in page.css(".search [type=hidden]")]
    assert kept == ["true", "size:M", "size:L"]
    assert "such as color:Blue" in admin.get("/products?option=blue").text
