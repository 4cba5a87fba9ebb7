import random

import pytest
from lxml import etree

from dtd.errors import DocumentError
from dtd.reading import documents
from dtd.reading.documents import Document
from dtd.reading.parser import XmlReader
from mapper.products.record_bytes import RecordFilter, RecordSplitter
from mapper.products.records import stream_records

PIECES = [
    *["<item><a>1</a></item>", "\n<item><a>2</a>\n</item>"] * 8,
    "<item/>",
    '<item a="x > y/"/>',
    "<item a='/'>3</item >",
    "<item><item>4</item><item/></item>",
    "<item><![CDATA[</item><item>]]></item>",
    "<item><![CDATA[</item>]]>&</item>",
    "<item><!-- </item> --><?pi </item> ?></item>",
    "<item><!--> </item> --></item>",
    "<item><item_id>5</item_id></item>",
    '<p:item xmlns:p="urn:p">6</p:item>',
    "<!-- <item>7</item> -->",
    "<![CDATA[<item>8</item>]]>",
    "<items>9</items>",
    "<other><item>10</item></other>",
    "<list><item>11</item>\n<item>12</item></list>",
    "<item><list><item>13</item></list></item>",
    "<root>14</root>",
    "stray text\n",
]


def parsed(data, patterns, body_filter=None):
    reader = XmlReader(Document.from_bytes("feed", data), body_filter=body_filter)
    found = [
        (r.pattern, r.element.sourceline, etree.tostring(r.element, with_tail=False), r.outer.path)
        for r in stream_records(reader, patterns)
    ]
    return found, reader.repairs


@pytest.mark.parametrize(
    "patterns", [["//list/item"], ["//item"], ["//other/item", "/root/list/*"], ["//item/item"]]
)
def test_the_records_that_are_kept_are_parsed_as_they_would_be_with_the_rest(patterns, monkeypatch):
    for seed in range(60):
        rng, needed = random.Random(seed), []
        monkeypatch.setattr(documents, "CHUNK_BYTES", rng.choice([7, 100, 5000]))
        data = f"<root><list>{''.join(rng.choices(PIECES, k=40))}</list></root>".encode()

        def is_needed(run, record, rng=rng, needed=needed):
            needed.append(rng.random() < 0.5)
            return needed[-1]

        records, repairs = parsed(data, patterns)
        found = parsed(data, patterns, RecordFilter(patterns, is_needed))
        assert found == ([r for r, kept in zip(records, needed, strict=True) if kept], repairs)


def test_a_record_has_the_same_bytes_wherever_the_chunks_end():
    body = f"<root><list>{''.join(PIECES)}</list></root>".encode()

    def records(*chunks):
        splitter = RecordSplitter(["//list/item"])
        pieces = [piece for chunk in chunks for piece in splitter.split(chunk)]
        whole = (p if isinstance(p, bytes) else b"".join(p.records) for p in pieces)
        assert b"".join(whole) == body
        return [record for p in pieces if not isinstance(p, bytes) for record in p.records]

    assert all(records(body[:at], body[at:]) == records(body) for at in range(len(body)))


@pytest.mark.parametrize(
    "end",
    [
        "<item><a>3",
        "<item><a><![CDATA[3",
        "<item><a>3</a></item>",
        "<item><a>3</item></list></root>",
        "<item>3</list></root>",
        "< </list></root>",
        "</list></root><root/>",
    ],
)
def test_a_broken_document_gets_the_same_error(end):
    data = f"<root><list>\n<item>1</item>\n<item>2</item>\n{end}".encode()
    errors = []
    for body_filter in (None, RecordFilter(["//item"], lambda _, record: b"3" in record)):
        with pytest.raises(DocumentError) as raised:
            parsed(data, ["//item"], body_filter)
        errors.append(str(raised.value))
    assert errors[0] == errors[1]


@pytest.mark.parametrize(
    ("data", "pattern"),
    [
        (b"<item><a>1</a></item>", "/item"),
        (b"<root><item><item>1</item></item></root>", "//item[not(item)]"),
        (b'<!DOCTYPE r [<!ENTITY e "1">]><root><item>&e;</item></root>', "//item"),
        (b"<root><item>%b</item><item>1</item></root>" % (b"<a>x</a>" * 150_000), "//item"),
    ],
    ids=["root", "leaves", "entities", "huge"],
)
def test_what_cannot_be_split_is_parsed_whole(data, pattern):
    records, _ = parsed(data, [pattern], RecordFilter([pattern], lambda *_: False))
    assert records == parsed(data, [pattern])[0] != []
