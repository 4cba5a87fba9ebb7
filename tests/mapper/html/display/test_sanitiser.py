import pytest
from selectolax.lexbor import LexborHTMLParser

from mapper.html.display.sanitiser import sanitise
from mapper.html.text_tree import TextTree
from tests.mapper.extractors.teaching import page_of

BUSY = """<head><link rel=stylesheet href=//out/s><meta http-equiv=refresh content="0;url=//out">
</head><body background=//out/b.png onload="run()"><script>run()</script><iframe src=//out></iframe>
<form action=//out><input type=image src=//out><button formaction=//out>Buy</button></form>
<p style="background: url(//out/b.png)" data-gatherer-node="9">&lt;b&gt;text<!--7--> and
<a href=//out ping=//out>Next</a> <img src=//out/i.png srcset="//out/2.png 2x" onerror="run()">
<video src=//out poster=//out></video><object data=//out></object><textarea></textarea>
<svg onload="run()"><image href=//out /><use href=//out#a /><path fill="url(//out#a)" d="M0 0"/>
<set attributeName=href to=//out /><foreignObject><img src=//out></foreignObject></svg>
<math><style><img src=//out></style></math><noscript><i title="</noscript>">No</i></noscript>
<b class=price>$12<sup>99</sup></b>"""


def shown(html, picture_url=lambda address: f"data:,{address.rpartition('/')[2]}"):
    page = page_of(html, "http://shop.example/c/")
    parts = sanitise(page, TextTree(page), picture_url)
    return LexborHTMLParser(f"{parts.doctype}<body{parts.body_attributes}>{parts.body}")


@pytest.mark.parametrize("picture_url", [None, lambda _: "data:,picture"])
def test_nothing_is_left_that_loads_runs_or_leads_away(picture_url):
    elements = shown(BUSY, picture_url).css("body, body *")
    tags = "body template form input button p a img span b sup svg use path"
    assert {node.tag for node in elements} <= set(tags.split())
    for name, value in (pair for node in elements for pair in node.attributes.items()):
        assert name.startswith("data-gatherer") or not ("//out" in value or "run" in value)


def test_each_text_and_element_says_where_it_is():
    tree, page = TextTree(page_of(BUSY)), shown(BUSY)
    marks = [node for node in page.body.traverse(include_text=True) if node.is_comment_node]
    texts = {int(mark.html[4:-3]): mark.next.text_content for mark in marks}
    assert [text.strip() for text in texts.values()] == "Buy <b>text and Next $12 99".split()
    assert all(tree.text[at:].lstrip(".").startswith(text) for at, text in texts.items())
    for element in page.css("p, a, img, b"):
        index, start = map(int, element.attributes["data-gatherer-node"].split())
        assert (tree.nodes[index].tag, tree.nodes[index].start) == (element.tag, start)


def test_page_keeps_what_its_selectors_match():
    page = shown(
        '<!doctype html><body class=shop><shop-tile id=a data-state=on style="color: red">'
        "<script></script><i>One</i><i>Two</i></shop-tile>"
        '<svg viewBox="0 0 9 9"><linearGradient id="g"/><use xlink:href="#g" fill="url(#g)"/></svg>'
    )
    assert page.html.startswith("<!DOCTYPE html>")
    tile = "body.shop > shop-tile#a[data-state=on][style*=red]"
    assert page.css_first(f"{tile} > i:nth-child(2) + i").text() == "Two"
    assert page.css_first("use").attributes == {"fill": "url(#g)", "href": "#g"}
    assert page.css_first("svg").attributes == {"viewBox": "0 0 9 9"}


@pytest.mark.parametrize(
    "html",
    [
        "<img src=a.jpg>",
        "<img src=blank.gif data-src=a.jpg>",
        '<img src="data:image/gif;base64,R0" data-srcset="a.jpg 1x, b.jpg 2x">',
        "<picture><source srcset=a.jpg><img></picture>",
        "<p><noscript><img src=a.jpg></noscript>",
        "<p><img data-lazy=a.jpg><noscript><img src=b.jpg></noscript>",
        "<div data-bg=a.jpg></div>",
        "<div style='background: url(a.jpg)'></div>",
    ],
)
def test_picture_is_found_however_it_would_load(html):
    [element] = shown(html).css("[data-gatherer-image]")
    assert (element.attributes["data-gatherer-image"], "data:,a.jpg" in element.html) == (
        "a.jpg",
        True,
    )


def test_deep_page_keeps_its_text():
    assert "Kettle" in shown("<div>" * 3000 + "Kettle").body.text()
