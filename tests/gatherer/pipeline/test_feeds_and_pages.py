"""A shop that has both a feed and product pages gives each of its products once."""

import pytest

from gatherer.store.runs import RunStatus
from tests.gatherer.shop_pages import linking, product_page
from tests.shops import feed, item

BLOG = "".join(
    f"<item><title>News {n}</title><link>/news/{n}</link><guid>n{n}</guid></item>" for n in range(3)
)


def atom(shops, numbers):
    entries = "".join(
        f"<entry><id>tag:{n}</id><title>Lamp {n}</title><price>10.00 EUR</price>"
        f'<link href="{shops.server.url(f"/p{n}")}"/></entry>'
        for n in numbers
    )
    return f'<feed xmlns="http://www.w3.org/2005/Atom">{entries}</feed>'.encode()


def gather(shops, numbers, xml):
    shops.server.pages |= {f"/p{n}": product_page(n) for n in numbers} | {"/f.xml": xml}
    return shops.gather(linking("/f.xml", *(f"/p{n}" for n in numbers)))


def titles(shops):
    return sorted(int(row["title"].split()[1]) for row in shops.products())


def test_feed_of_the_newest_hides_nothing_as_it_moves_on(shops):
    assert str(gather(shops, range(8), atom(shops, range(3, 8))).tally) == "8 added"
    assert shops.gather().status is RunStatus.UNCHANGED
    assert str(gather(shops, range(9), atom(shops, range(4, 9))).tally) == "1 added, 8 unchanged"
    shops.server.pages["/p0"] = product_page(0, "9.00")
    assert (shops.gather().tally.changed, titles(shops)) == (1, list(range(9)))


def test_blog_hides_nothing(shops):
    gather(shops, range(2), f"<rss><channel>{BLOG}</channel></rss>".encode())
    assert titles(shops) == [0, 1]


@pytest.mark.parametrize("size", [4, 9])
def test_site_that_has_only_its_feed_stored_gains_the_rest(shops, size):
    assert gather(shops, [], atom(shops, range(3))).tally.added == 3
    assert gather(shops, range(size), atom(shops, range(3))).status is RunStatus.PUBLISHED
    assert titles(shops) == list(range(size))
    gather(shops, range(size + 1), atom(shops, range(size - 2, size + 1)))
    assert titles(shops) == list(range(size + 1))


def test_pages_add_what_a_catalogue_lacks(shops):
    items = [item(f"F{n}", f"Lamp {n}", link=shops.server.url(f"/p{n}")) for n in (0, 1, 2, 7)]
    gather(shops, range(4), feed(*items))
    assert sorted(shops.prices()) == ["F0", "F1", "F2", "F7", "L3"]
    shops.queue_remap()
    assert str(shops.settle().tally) == "5 unchanged"
    assert shops.gather().status is RunStatus.UNCHANGED
    del shops.server.pages["/p3"]
    assert str(shops.gather().tally) == "1 removed, 4 unchanged"


def test_whole_feed_is_known_by_its_titles(shops):
    gather(shops, range(3), feed(*(item(f"F{n}", f"Lamp {n}, brass") for n in range(3))))
    assert sorted(shops.prices()) == ["F0", "F1", "F2"]
