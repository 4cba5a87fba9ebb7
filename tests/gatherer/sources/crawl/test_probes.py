"""Which pages are doubtful, and how many of them are tried in the browser."""

import pytest

from dtd.reading.documents import Document
from gatherer.sources.crawl.classify import page_of
from gatherer.sources.crawl.probes import RenderProbes
from mapper.shops.state.placeholders import doubtful_slots

PROSE = f"<p>{'We have sold goods for the home since 1987. ' * 12}</p><a href=/cart>Cart</a>"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<h1>Rugs</h1><div class="out"></div>', {"out"}),
        (f'{PROSE}<div class="out"></div>', set()),
        (f'{PROSE}<ul id="out"></ul><script>fill("#out")</script>', {"out"}),
        (f"{PROSE}<rug-list></rug-list><ion-icon></ion-icon>", {"rug-list"}),
        (f"{PROSE.replace('/cart', '/news')}<rug-list></rug-list>", set()),
        (f'{PROSE}<span data-sku="7">…</span>', {"data-sku"}),
        ('<h1>Rug</h1><p>€12.00</p><span data-sku="7"></span>', set()),
        ('<h1>Hello</h1><div class="clearfix"></div><footer><p id="more"></p></footer>', set()),
    ],
)
def test_doubtful_slots(body, expected):
    html = f"<!doctype html><body>{body}<script src=/app.js></script>"
    assert doubtful_slots(page_of(Document.from_bytes("page", html.encode()))) == expected


def test_kind_of_page_is_given_up_after_three_misses_until_one_gains():
    probes, slots = RenderProbes(), frozenset({"out"})
    for n in range(3):
        assert probes.may_try(slots, f"https://shop.example/blog/{n}")
        probes.record(slots, f"https://shop.example/blog/{n}", gained=False)
    assert not probes.may_try(slots, "https://shop.example/blog/3")
    assert probes.may_try(slots, "https://shop.example/p/1")
    probes.record(slots, "https://shop.example/p/1", gained=True)
    assert probes.may_try(slots, "https://shop.example/blog/3")
