"""The compiled loop is optional, and gives what the Python loop gives."""

import pytest

from dtd import DocumentError, StructureTree, limits
from dtd.inference import walker
from dtd.inference.structure import learn_document
from tests.compiled import needs_compiled
from tests.dtd.generators import XSI, Grammar, trickling

pytestmark = needs_compiled("dtd.inference._walk")

ODD = [
    '<!DOCTYPE a [<!ENTITY e "x <b xmlns=\'urn:b\'/>y"><!ENTITY v "1 2">]><a>&e;<c d="&v;3"/></a>',
    '<a><b c="" d=" "> </b><b>4<!--c-->2</b><b><?pi?></b><b><![CDATA[]]></b><b/>가</a>',
    '<a xmlns="urn:a"><b xmlns=""><p:b xmlns:p="urn:a" p:b="1"/><p:b xmlns:p="urn:b"/></b></a>',
    f'<a><b xmlns:i="{XSI}" xmlns:p="urn:p" i:type="p:T"/><b xsi:type="{{urn:q}}U"/></a>',
    "<a>" + "".join(f'<n{n} a{n}="{n}"/>' for n in range(1100)) + "</a>",
    "<a>" + "\n<b>" * (limits.DEPTH - 1) + "<!--c-->" + "</b>" * (limits.DEPTH - 1) + "</a>",
    "<a>" + "\n<b>" * limits.DEPTH + "</b>" * limits.DEPTH + "</a>",
    "<a><b " + " ".join(f'a{n}=""' for n in range(limits.ATTRIBUTES + 1)) + "/></a>",
    "<a><b:/></a>",
]


def outcome(data, most=100_000, dtd_only=False):
    tree = StructureTree()
    try:
        return learn_document(tree, trickling(data, most), dtd_only=dtd_only), tree.dumps()
    except DocumentError as error:
        return str(error)


def assert_same_both_ways(monkeypatch, *arguments):
    assert walker.compiled_walk
    compiled = outcome(*arguments)
    with monkeypatch.context() as patch:
        patch.setattr(walker, "compiled_walk", None)
        assert outcome(*arguments) == compiled


@pytest.mark.parametrize("namespaces", ["none", "root", "tangled", "undeclared"])
def test_both_loops_give_the_same_tree(namespaces, monkeypatch):
    for seed in range(12):
        for data in Grammar(seed, namespaces, xsi=seed % 2 == 0).documents(2):
            assert_same_both_ways(monkeypatch, data, [300, 100_000][seed % 3 > 0], seed > 8)


@pytest.mark.parametrize("text", ODD, ids=range(len(ODD)))
def test_both_loops_read_and_refuse_odd_documents_alike(text, monkeypatch):
    assert_same_both_ways(monkeypatch, text.encode())
