"""The evidence in a long document is what a plain count over the whole of it finds."""

from collections import Counter
from itertools import pairwise

import pytest
from lxml import etree

from dtd import DocumentError, StructureTree, extract_dtd
from dtd.inference.stats import SAMPLE_VALUES
from dtd.inference.structure import learn_document
from dtd.reading.documents import CHUNK_BYTES, Document
from tests.dtd.generators import Grammar, learned, trickling


def test_counts_and_links_are_exact_across_many_chunks():
    data = b"<all>%s</all>" % (b"".join(Grammar(1).documents(400)) * 8)
    assert len(data) > 8 * CHUNK_BYTES
    elements, links = Counter(), Counter()
    for element in etree.fromstring(data).iter("*"):
        elements[element.tag] += 1
        children = ["", *(child.tag for child in element.iterchildren("*")), ""]
        links.update((element.tag, link) for link in pairwise(children))
    originals = learned(data).originals
    assert {name: one.stats.count for name, one in originals.items()} == elements
    assert links == {
        (name, link): count
        for name, one in originals.items()
        for link, count in one.stats.chains.links.items()
    }


def test_the_sample_of_values_is_bounded_and_independent_of_order_and_batches():
    items = [f'<v a="{number % 700}">{number % 900}</v>' for number in range(3000)]
    tree, backwards = learned(f"<a>{''.join(items)}</a>"), StructureTree()
    learn_document(backwards, trickling(f"<a>{''.join(items[::-1])}</a>".encode(), 100))
    assert backwards.dumps() == tree.dumps()
    assert len(tree.originals["v"].stats.text.sample) == SAMPLE_VALUES


def test_learning_for_a_dtd_alone_never_lists_values_that_it_skipped():
    many = "".join(f'<v a="word{number}"/>' for number in range(20))
    few = '<v a="new"/><v a="used"/>' * 50
    tree = StructureTree()
    for items in (few, many, few):
        document = Document.from_bytes("document", f"<a>{items}</a>".encode())
        learn_document(tree, document, dtd_only=True)
    assert "<!ATTLIST v a CDATA #REQUIRED>" in extract_dtd(tree)


def test_a_namespace_that_an_entity_declares_is_learned():
    tree = learned("""<!DOCTYPE a [<!ENTITY e "<b xmlns='urn:b'/>">]><a>&e;</a>""")
    assert list(tree.originals["b"].stats.attributes) == ["xmlns"]


def test_a_folder_with_one_bad_document_teaches_nothing(tmp_path):
    (tmp_path / "a.xml").write_text("<a/>")
    (tmp_path / "b.xml").write_text("<a>")
    tree = StructureTree()
    with pytest.raises(DocumentError, match=r"b\.xml"):
        tree.learn(tmp_path)
    assert extract_dtd(tree) == ""
