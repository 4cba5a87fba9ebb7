import random

import pytest

from dtd.errors import DocumentError
from dtd.inference.revision import revised
from dtd.inference.structure import StructureTree, places_of
from dtd.reading.documents import Document
from mapper.convert.conversion import to_xml
from mapper.convert.products import learn_feed
from mapper.products.excerpts import excerpts
from tests.edited_feeds import LAYOUTS, versions_of

PATTERNS = ["//item | //items | //product | //offer | //row | //list/*"]


def plain(data):
    return to_xml([Document.from_bytes("feed", data)])


def counts(tree):
    return {
        place: (
            (stats.count, stats.with_text, stats.padded, stats.chains.links, stats.chains.holders),
            {name: (values.count, values.empty) for name, values in stats.attributes.items()},
        )
        for place, stats in places_of(tree).items()
    }


@pytest.mark.parametrize("layout", sorted(LAYOUTS.keys() - {"entities"}))
def test_a_tree_that_is_revised_by_excerpts_teaches_what_the_whole_document_does(layout):
    whole, quick = StructureTree(), StructureTree()
    last, tree, saved = None, None, 0
    for data in versions_of(layout, random.Random(layout), steps=10):
        try:
            expected = learn_feed(plain(data))[0]
        except DocumentError:
            continue
        if tree and (found := excerpts(plain(last), plain(data), PATTERNS)):
            tree = revised(tree, learn_feed(found.old)[0], learn_feed(found.new)[0])
            saved += bool(tree and found.shared_bytes)
        last, tree = data, StructureTree.loads((tree or expected).dumps())
        whole.merge(expected)
        quick.merge(tree)
        assert counts(tree) == counts(expected)
        assert quick.dumps() == whole.dumps()
    assert saved >= 4


def test_only_the_first_records_and_those_that_differ_are_left():
    def feed(numbers):
        return plain(b"<list>%b</list>" % b"".join(b"<item>%d</item>" % n for n in numbers))

    found = excerpts(feed(range(100)), feed([0, 1, 2, 3, 200, *range(99, 4, -1), 7]), ["//item"])
    old, new = (b"".join(each[0].chunks()) for each in (found.old, found.new))
    assert old.endswith(b"<item>3</item><item>4</item></list>")
    assert new.endswith(b"<item>3</item><item>200</item><item>7</item></list>")


def test_entities_may_change_a_record_so_nothing_is_left_out():
    data = LAYOUTS["entities"]([{"id": "1"}] * 9, 0)
    assert excerpts(plain(data), plain(data), PATTERNS) is None


def test_a_tree_cannot_lose_what_it_never_had():
    one, other = (learn_feed(plain(data))[0] for data in (b"<a><b/></a>", b"<a><c/></a>"))
    assert revised(one, other, one) is None
