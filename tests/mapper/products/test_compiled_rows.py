"""The compiled loops of rows.py give what the Python loops give."""

import random

import pytest

from dtd.reading.documents import Document
from dtd.reading.parser import XmlReader
from mapper.products import rows
from mapper.values import codes
from tests.compiled import needs_compiled

pytestmark = needs_compiled("mapper.products._rows")

TAGS = "id g:id h:id u:id param name größe v v p B br".split()
ATTRIBUTES = ["", "", "", ' name=" It\'s  "', ' a="" g:a=" 1&amp;2 "', ' u:name="x" xml:lang="de"']
TEXTS = [
    "",
    "",
    " \n",
    "Mug",
    "\xa0가 ",
    "&lt;5",
    "<![CDATA[ <b> ]]>",
    "<!--c-->",
    "<?pi x?>",
    "&e;",
]
LISTS = [{}, {"param": "@name", "v/param": "name", "v": "id", "id": ""}]
ROOT = (
    '<!DOCTYPE shop [<!ENTITY e "x<id>y</id>">]>'
    '<shop xmlns:g="http://base.google.com/ns/1.0" xmlns:h="http://base.google.com/cns/1.0">'
)


def random_element(chance, depth):
    tag = chance.choice(TAGS)
    content = chance.choices(TEXTS, k=chance.randrange(3))
    if depth and chance.random() < 0.7:
        content += [random_element(chance, depth - 1) for _ in range(chance.randrange(6))]
    chance.shuffle(content)
    return f"<{tag}{chance.choice(ATTRIBUTES)}>{''.join(content)}</{tag}>"


def test_both_loops_flatten_records_alike(monkeypatch):
    assert rows._add_contents is not rows._flatten
    chance = random.Random(1)
    text = f"{ROOT}{''.join(random_element(chance, 3) for _ in range(150))}</shop>"
    records = XmlReader(Document.from_bytes("feed", text.encode())).whole()

    def all_rows():
        return [
            (list(row.values.items()), row.variant)
            for record in records
            for variants in (None, "v", "v/v")
            for lists in LISTS
            for row in rows.record_rows(record, variants, lists)
        ]

    compiled = all_rows()
    monkeypatch.setattr(rows, "_add_contents", rows._flatten)
    assert compiled == all_rows()
    assert sum(len(values) for values, _ in compiled) > 5000


def test_both_loops_pick_the_same_values():
    assert rows.first_values is not rows._first_values
    chance = random.Random(2)
    texts = ["n/a", "yes", "no", "0", "7", "4006381333931", "Mug"]
    converters = [codes.gtin, codes.yes_or_no, codes.quantity, str.upper]
    for _ in range(500):
        values = {path: chance.choices(texts, k=chance.randint(1, 3)) for path in "ab"}
        rules = tuple(
            (chance.choice("xyz"), chance.choice([*"abc", None]), tuple, chance.choice(converters))
            for _ in range(5)
        )
        scope, compiled, plain = chance.choices(texts, k=chance.randrange(3)), [], []
        found = rows.first_values(rules, values, scope, compiled)
        assert (found, compiled) == (rows._first_values(rules, values, scope, plain), plain)


@pytest.mark.parametrize("rule", [("x", "a", None, int), ("x", None, int, str)])
def test_the_error_of_a_converter_or_reader_is_passed_on(rule):
    with pytest.raises(ValueError, match="Mug"):
        rows.first_values((rule,), {"a": ["Mug"]}, "Mug", [])
