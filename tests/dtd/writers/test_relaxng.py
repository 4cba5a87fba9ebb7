"""RELAX NG, judged by libxml2, and in both syntaxes by Jing."""

import os
import re
import shutil
import subprocess
from collections import Counter
from itertools import permutations
from random import Random

import pytest
from lxml import etree

from dtd import StructureTree, extract_rnc, extract_rng
from dtd.inference.chain_links import SAMPLE_WORDS
from dtd.writers.relaxng import elements
from tests.dtd.generators import XS, XSI, Grammar, draw, learned, random_model, with_children
from tests.marks import first_in_ci

NIL = f'xmlns:xsi="{XSI}"'


def validator(rng):
    schema = etree.RelaxNG(etree.fromstring(rng.encode()))
    return lambda text: schema.validate(etree.fromstring(text, etree.XMLParser(huge_tree=True)))


def on_one_line(tree):
    return re.sub(r"(?<=\() | (?=\))", "", " ".join(extract_rnc(tree).split()))


def row_model(words):
    text = re.sub(r"element (\w) \{ empty \}", r"\1", on_one_line(learned(with_children(words))))
    return re.search(r"element row \{ (.*?) \}[+*]? \}", text)[1]


@pytest.mark.parametrize(
    ("words", "model"),
    [
        ("abc ac", "a, b?, c"),
        ("ab ac", "a, (b | c)"),
        ("ab ba", "a & b"),
        ("abc cab ba", "a & b & c?"),
        ("abc bcac cab", "a & b & c+"),
        ("xabz xbaz", "x, (a & b), z"),
        ("xab xba x", "x, (a & b)?"),
        ("abab ab ababab", "(a, b)+"),
        ("tabab ababt abtab abababt", "(a, b)+ & t"),
        ("nabc anbnc abcn abc", "n* & (a, b, c)"),
        ("nabc anbc abnc abcn " * 3, "n & (a, b, c)"),
        ("aab bba a b abab baba bb aa", "(a | b)+"),
    ],
)
def test_children_keep_their_order_and_counts(words, model):
    found = row_model([list(word) for word in words.split()])
    assert sorted(found.split(" & ")) == sorted(model.split(" & "))


CASES = {
    "any order": (
        ["<r><a/><b/><c/><c/></r>", "<r><c/><b/><d/><a/></r>"],
        ["<r><b/><c/><a/><c/><d/></r>"],
        [
            "<r><a/><c/></r>",
            "<r><a/><b/></r>",
            "<r><a/><b/><c/><a/></r>",
            "<r><a/><b/><c/><x/></r>",
        ],
    ),
    "fixed order": (["<r><a/><b/></r>"], [], ["<r><b/><a/></r>", "<r><a/>text<b/></r>"]),
    "local content": (
        ["<r><shop><id>1</id></shop><item><id><ean/></id></item></r>"],
        [],
        [
            "<r><shop><id><ean/></id></shop><item><id><ean/></id></item></r>",
            "<r><shop><id>1</id></shop><item><id>1</id></item></r>",
        ],
    ),
    "a field named like its record": (
        ["<price><price>9.5</price><unit/></price>"],
        [],
        ["<price>9.5</price>", "<price><price><price>1</price><unit/></price><unit/></price>"],
    ),
    "recursion": (
        ["<n><id>1</id><n><id>2</id></n></n>"],
        ["<n><id>1</id><n><id>2</id><n><id>3</id></n></n></n>"],
        ["<n><id>1</id><n/></n>"],
    ),
    "sometimes empty": (
        ['<r><p at="2024-02-29"> 1.5 </p><p at=""/></r>'],
        ['<r><p at=" "> </p><p>7</p></r>'],
        ["<r><p>cheap</p></r>", '<r><p at="2023-02-29"/></r>'],
    ),
    "codes stay text": (["<r><c>007</c></r>"], ["<r><c>A7</c></r>"], ["<r><c><c/></c></r>"]),
    "enumerations": (
        ["<r>" + '<s k="new">on</s><s k="used">off</s>' * 25 + "</r>"],
        ['<r><s k="new"> off </s></r>'],
        ['<r><s k="old">on</s></r>', '<r><s k="new">yes</s></r>', "<r><s>on</s></r>"],
    ),
    "prose": (
        ["<p>one <b>two</b> <i>three</i></p>"],
        ["<p><i/>and<b/><b/></p>", "<p/>"],
        ["<p><u/></p>"],
    ),
    "stray text": (
        ["<r><a/>;<b/></r>"] + ["<r><a/><b/></r>"] * 10,
        ["<r>x<a/><b/></r>"],
        ["<r><a/></r>"],
    ),
    "a value or children": (
        ["<r>4</r>", "<r><low>1</low><high>2</high></r>"],
        [],
        ["<r>many</r>", "<r><low>1</low></r>", "<r>4<low>1</low><high>2</high></r>"],
    ),
    "namespaces": (
        ['<r xmlns="urn:a" xmlns:g="urn:g" xmlns:a="urn:a" a:k="1"><g:id>1</g:id><id>x</id></r>'],
        ['<a:r xmlns:a="urn:a"><id xmlns="urn:g">1</id><a:id/></a:r>'],
        ['<r xmlns="urn:a"><id>1</id><id/></r>', '<r><id xmlns="urn:g">1</id><id/></r>'],
    ),
    "no namespace inside one": (
        ['<a:r xmlns:a="urn:a"><b><a:c/></b></a:r>'],
        [],
        ['<r xmlns="urn:a"><b><c/></b></r>'],
    ),
    "two prefixes": (
        ['<r xmlns:g="urn:g"><g:a/><b/></r>', '<r xmlns:h="urn:g"><b/><h:a/></r>'],
        [],
        ['<r xmlns:g="urn:g"><g:a/><g:a/><b/></r>', "<r><b/></r>"],
    ),
    "nil": (
        [f'<r {NIL}><p xsi:nil="true"/><p xsi:nil="false">1</p><d xsi:nil="1"/><d><e/></d></r>'],
        [f'<r {NIL}><p>2</p><d xsi:nil="true"/></r>'],
        [f'<r {NIL}><p xsi:nil="true">1</p><d><e/></d></r>', "<r><p/><d><e/></d></r>"],
    ),
    "nil with content": ([f'<r {NIL}><p xsi:nil="true"/><p xsi:nil="true">1</p></r>'], [], []),
    "xsi:type": (
        [f'<r {NIL} xmlns:xs="{XS}" xsi:type="xs:int" xsi:schemaLocation="urn:a a.xsd">1</r>'],
        ["<r>1</r>"],
        [f'<r {NIL} xsi:other="xs:int">1</r>'],
    ),
    "xsi:type with no declaration": ([f'<r {NIL} xsi:type="xsd:int">1</r>'], [], []),
    "xml:lang": (['<r xml:lang="en"/>'], ['<r xml:lang="ko-KR"/>'], ['<r xml:lang="en_GB"/>']),
    "several roots": (["<a><c/></a>", "<b/>"], [], ["<c/>", "<a><b/></a>"]),
    "keywords": (
        ['<start><text element="1"/><div><text element="2"/><list/></div><list/></start>'],
        [],
        ["<start><text/><list/></start>"],
    ),
    "markup in comments": (['<r a="--&gt;">]]&gt; --- \\x{0} "q"\n#&amp;-</r>'], [], []),
    "non-Latin names": (
        ['<상품 цена="1"><名前>x</名前><옵션><名前>y</名前></옵션></상품>'],
        [],
        ["<상품><名前/></상품>"],
    ),
    "quotes in a namespace": (['<r xmlns="urn:a\'b&amp;c"/>'], [], ["<r/>"]),
}
# Jing's parser refuses these documents.
FIFTH_EDITION = (
    ['<r id="1" ｺｰﾄﾞ="2"><ሰላም>1</ሰላም><a>x</a><ｶﾅ>2</ｶﾅ><b><ｶﾅ/></b></r>', "<ｶﾅ/>"],
    [],
    ["<r><ｶﾅ>1</ｶﾅ><a/><a/><b><ｶﾅ/></b></r>", '<r id="x"><ｶﾅ>1</ｶﾅ><a/><b><ｶﾅ/></b></r>'],
)


@pytest.mark.parametrize("case", [*CASES.values(), FIFTH_EDITION], ids=[*CASES, "fifth edition"])
def test_right_documents_are_valid_and_wrong_ones_are_not(case):
    inputs, unseen, wrong = case
    tree = learned(*inputs)
    is_valid = validator(extract_rng(tree, comments=True))
    assert [text for text in inputs + unseen if not is_valid(text)] == []
    assert [text for text in wrong if is_valid(text)] == []


def test_elements_are_inline_unless_shared_or_recursive():
    tree = learned(
        '<shop xmlns="urn:shop" xmlns:g="urn:g"><text>Tea</text><group><text>Green</text>'
        '<group><text>Loose</text></group></group><g:price vat="true">4.50</g:price></shop>'
    )
    assert extract_rnc(tree) == (
        'default namespace = "urn:shop"\n'
        'namespace g = "urn:g"\n\n'
        "start =\n"
        "  element shop {\n"
        "    \\text,\n"
        "    group,\n"
        "    element g:price { attribute vat { xsd:boolean }?, xsd:decimal }\n"
        "  }\n\n"
        "\\text = element text { text }\n\n"
        "group = element group { \\text, group? }\n"
    )


def test_escapes_in_the_compact_syntax():
    tree = learned('<r xmlns="urn:&quot;\\x{41}">\\x{41}</r>')
    assert extract_rnc(tree, comments=True).splitlines()[:4] == [
        'default namespace = "urn:" ~ \'"\' ~ "\\x{5C}x{41}"',
        "",
        "start =",
        '  # once, such as "\\x{5C}x{41}"',
    ]


def test_an_empty_tree_allows_nothing():
    assert not validator(extract_rng(StructureTree()))("<r/>")
    assert extract_rnc(StructureTree()) == "start = notAllowed\n"


def test_the_deepest_document_gives_a_shallow_schema():
    levels = range(499)
    text = "".join(f"<n{n}>" for n in levels) + "".join(f"</n{n}>" for n in reversed(levels))
    assert validator(extract_rng(learned(text)))(text)


def test_many_optional_attributes_are_interleaved():
    """In a group, libxml2 would try each of their 2**40 subsets."""
    text = "<r {}><a/></r>".format(" ".join(f'a{number}="1"' for number in range(40)))
    assert on_one_line(tree := learned(text)).count("&") == 39
    assert validator(extract_rng(tree))(text)


@pytest.mark.parametrize("text", ["", "words"])
def test_very_long_lists_have_no_interleave(monkeypatch, text):
    monkeypatch.setattr(elements, "LONG_LIST", 20)
    documents = [f"<r>{head}{text}{'<i/>' * 20}</r>" for head in ("<a/><b/>", "<b/><a/>")]
    rng = extract_rng(learned(*documents))
    assert not re.search("interleave|mixed", rng)
    assert all(map(validator(rng), documents))


def test_two_prefixes_do_not_make_a_child_required_in_a_partial_sample():
    orders = list(permutations("abcdef"))[: SAMPLE_WORDS + 50]
    words = [[*order, "g:x", "h:x"] if n % 2 else list(order) for n, order in enumerate(orders)]
    words = [word[::-1] if n % 4 == 1 else word for n, word in enumerate(words)]
    text = with_children(words).replace("<rows>", '<rows xmlns:g="urn:g" xmlns:h="urn:g">')
    assert validator(extract_rng(learned(text)))(text)


@pytest.mark.parametrize("seed", [0, *first_in_ci(range(1, 10))])
@pytest.mark.parametrize("namespaces", ["none", "root", "tangled"])
def test_random_documents_are_valid(seed, namespaces):
    documents = Grammar(seed, namespaces, xsi=bool(seed % 2)).documents(6)
    tree = learned(*documents)
    rng = extract_rng(tree)
    assert all(map(validator(rng), documents))
    assert extract_rng(learned(*reversed(documents))) == rng


def random_words(rng):
    """Sequences of a random model, then shuffled or with other children moving in them."""
    model = random_model(rng, list("abcdef"), 2)
    words = [draw(rng, model) for _ in range(rng.choice([3, 12, 40]))]
    moving, shuffled = rng.choice(["", "x", "xy", "xx"]), rng.random() < 0.3
    for word in words:
        for name in moving[: rng.choice([0, 2, 2, 2, 2])]:
            word.insert(rng.randint(0, len(word)), name)
        if shuffled:
            rng.shuffle(word)
    return words


def wrong_words(words):
    """Sequences with an unknown child, no required one, or a common single one twice."""
    counts = list(map(Counter, words))
    yield [*words[0], "unknown"]
    for name in sorted(set().union(*words)):
        holders = [word for word in words if name in word]
        if len(holders) == len(words):
            yield [other for other in words[0] if other != name]
        if len(holders) >= min(10, len(words)) and all(count[name] <= 1 for count in counts):
            at = holders[0].index(name)
            yield holders[0][: at + 1] + holders[0][at:]


@pytest.mark.parametrize("seed", [*range(30), *first_in_ci(range(30, 200))])
def test_random_sequences_are_valid_and_their_counts_are_enforced(seed):
    words = random_words(Random(seed))
    is_valid = validator(extract_rng(learned(with_children(words))))
    assert is_valid(with_children(words))
    assert [word for word in wrong_words(words) if is_valid(with_children([word] * 2))] == []


needs_jing = pytest.mark.skipif(
    not shutil.which("jing") and not os.environ.get("CI"), reason="needs Jing"
)


@needs_jing
@pytest.mark.parametrize("seed", first_in_ci(range(1, 10)))
def test_random_documents_are_valid_in_the_compact_syntax(seed, tmp_path):
    documents = Grammar(seed, "tangled", xsi=bool(seed % 2)).documents(6)
    files = [tmp_path / f"{number}.xml" for number in range(len(documents))]
    for file, document in zip(files, documents, strict=True):
        file.write_bytes(document)
    (schema := tmp_path / "schema").write_text(extract_rnc(learned(*documents)), encoding="utf-8")
    done = subprocess.run(["jing", "-c", schema, *files], capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("", 0)


@needs_jing
@pytest.mark.parametrize("extract", [extract_rng, extract_rnc])
def test_jing_agrees(extract, tmp_path):
    """All cases share one schema, so that Java starts once. A suffix keeps their names apart."""
    tree, files, wrong_files = StructureTree(), [], set()
    for number, (case, (inputs, unseen, wrong)) in enumerate(CASES.items()):
        suffix = "" if case == "keywords" else number
        for text in inputs + unseen + wrong:
            own = re.sub(r"(</?(?:\w+:)?\w+)", rf"\g<1>{suffix}", text)
            files.append(file := tmp_path / f"{len(files)}.xml")
            file.write_text(own, encoding="utf-8")
            if text in inputs:
                tree.learn(file)
            elif text in wrong:
                wrong_files.add(str(file))
    (schema := tmp_path / "schema").write_text(extract(tree, comments=True), encoding="utf-8")
    flags = ["-c"] if extract is extract_rnc else []
    printed = subprocess.run(
        ["jing", *flags, schema, *files], capture_output=True, text=True
    ).stdout
    assert {line.partition(":")[0] for line in printed.splitlines()} == wrong_files
