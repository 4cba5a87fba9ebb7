"""The five things that are always true of a structure tree, on seeded random collections."""

import re
from random import Random

import pytest

from dtd import StructureTree, extract_dtd, extract_xsd
from dtd.inference.chain_links import SAMPLE_LENGTH, SAMPLE_WORDS
from dtd.inference.structure import learn_document
from dtd.names import assumed_namespace
from tests.dtd.generators import Grammar, draw, learned, random_model, trickling, with_children
from tests.dtd.oracles import dtd_errors, is_deterministic, models_in, written_xsd, xsd_errors
from tests.marks import first_in_ci

SEEDS = range(4)


@pytest.fixture(
    params=[
        pytest.param(
            (seed, namespaces, xsi),
            id=f"{namespaces}{'-xsi' * xsi}-{seed}",
            marks=[pytest.mark.long] * (seed > 1),
        )
        for namespaces in ("none", "root", "tangled", "undeclared")
        for xsi in (False, True)
        for seed in SEEDS
    ]
)
def documents(request):
    seed, namespaces, xsi = request.param
    return Grammar(seed, namespaces, xsi=xsi).documents(6)


def declared(document):
    """The document with its undeclared prefixes declared as the reader assumes them."""
    missing = [prefix for prefix in "pq" if f"xmlns:{prefix}=".encode() not in document]
    added = "".join(f' xmlns:{prefix}="{assumed_namespace(prefix)}"' for prefix in missing)
    return document.replace(b" ", added.encode() + b" ", 1)


def is_namespace_well_formed(document):
    return b"xmlns:p=" in document or not re.search(rb'[< "][pq]:', document)


def schemas(tree):
    return extract_dtd(tree, comments=True), extract_xsd(tree, comments=True)


def test_every_input_is_valid_against_the_dtd_and_every_model_is_deterministic(documents):
    documents = [d if is_namespace_well_formed(d) else declared(d) for d in documents]
    tree = learned(*documents)
    assert dtd_errors(tree, documents) == []
    assert all(map(is_deterministic, models_in(extract_dtd(tree)).values()))


def test_every_input_is_valid_against_the_xsd(documents, tmp_path):
    schema = written_xsd(learned(*documents), tmp_path)
    assert xsd_errors(schema, [declared(document) for document in documents]) == []


def test_order_merging_and_saving_change_nothing(documents, tmp_path):
    whole = learned(*documents)
    backwards = learned(*reversed(documents))
    assert backwards.dumps() == whole.dumps()
    assert schemas(backwards) == schemas(whole)

    merged = learned(*documents[::2])
    extract_dtd(merged)
    merged.merge(learned(*documents[1::2]))
    assert merged.dumps() == whole.dumps()
    assert extract_dtd(merged) == extract_dtd(whole)

    learned(*documents[:3]).save(tmp_path / "tree.json")
    resumed = StructureTree.load(tmp_path / "tree.json")
    for document in documents[3:]:
        resumed.learn(document)
    assert resumed.dumps() == whole.dumps()


def test_chunk_boundaries_change_neither_the_tree_nor_the_repairs(documents):
    for document, most in zip(documents, (1, 7, 23, 64, 150, 400), strict=True):
        at_once, in_pieces = StructureTree(), StructureTree()
        repairs = at_once.learn(document)
        assert learn_document(in_pieces, trickling(document, most)) == repairs
        assert in_pieces.dumps() == at_once.dumps()


def test_learning_for_a_dtd_alone_gives_the_same_dtd(documents):
    quick = StructureTree()
    for document in documents * 3:
        learn_document(quick, trickling(document, 100), dtd_only=True)
    assert extract_dtd(quick) == extract_dtd(learned(*documents * 3))


@pytest.mark.parametrize("seed", range(150))
def test_samples_of_any_model_give_a_sound_deterministic_one(seed):
    rng = Random(seed)
    model = random_model(rng, list("abcdefg"[: rng.randint(2, 7)]), rng.randint(1, 3))
    document = with_children([draw(rng, model) for _ in range(rng.choice([3, 20, 80]))]).encode()
    tree = learned(document)
    assert is_deterministic(models_in(extract_dtd(tree))["row"])
    assert dtd_errors(tree, [document]) == []


@pytest.mark.parametrize("seed", first_in_ci(range(3)))
def test_all_holds_for_more_and_longer_sequences_than_the_sample_keeps(seed, tmp_path):
    rng = Random(seed)
    names = [f"n{number}" for number in range(12)]
    words = [[n for n in names if rng.random() < 0.5] for _ in range(3 * SAMPLE_WORDS)]
    words += [["n3", "n4"] * SAMPLE_LENGTH, ["n7"] * 30_000, ["rare", "n11", "rare"]]
    rng.shuffle(words)
    documents = [with_children(words[start::3]).encode() for start in range(3)]
    tree = learned(*documents)
    assert not tree.originals["row"].stats.chains.complete
    assert dtd_errors(tree, documents) == []
    assert xsd_errors(written_xsd(tree, tmp_path), [with_children(words[:50]).encode()]) == []
    assert is_deterministic(models_in(extract_dtd(tree))["row"])

    merged = StructureTree.loads(learned(documents[2]).dumps())
    merged.merge(learned(documents[1], documents[0]))
    assert merged.dumps() == tree.dumps()
    assert extract_dtd(merged) == extract_dtd(tree)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("(a, b)+", True),
        ("(a, a?)", True),
        ("(a*, b, a*)", True),
        ("((a, b?) | b)", True),
        ("((a?, b?)+, c)", True),
        ("(a?, a)", False),
        ("((a, b) | (a, c))", False),
        ("((a, b)*, a)", False),
        ("(a, (b, a?)+, a)", False),
        ("((a, b?) | b)+", False),
    ],
)
def test_the_determinism_check_knows_both_kinds(model, expected):
    assert is_deterministic(model) is expected
