"""Faults with one meaning are repaired, and reported with a count and a first line."""

import pytest
from lxml import etree

from dtd.reading.documents import Document
from dtd.reading.parser import XmlReader
from tests.dtd.generators import trickling

DECLARATION = '<?xml version="1.0"?>'
PHP = "<br />\n<b>Warning</b>:  Undefined index & more in <b>feed.php</b> on line <b>3</b><br />\n"

# The document, its text, and the repair: some of its words, its line, and its count.
REPAIRED = [
    ("<a>\nR&D\n& co &amp;</a>", "\nR&D\n& co &", "bare &", 2, 2),
    ('<a>x\n<b c="?d=1&e=2"/></a>', "x\n", "bare &", 2, 1),
    ("<a>\n\n&eacute;&nbsp;&euro;</a>", "\n\né\xa0€", "HTML entity", 3, 3),
    ("<a><![CDATA[&]]><![CDATA[<!--]]>\n&<!--<![CDATA[&-->&</a>", "&<!--\n&&", "bare &", 2, 2),
    ("<a>1</\x01a>", "1", "a control character", 1, 1),
    ("<a>&shopname;</a>", "&shopname;", "as plain text", 1, 1),
    ("<a>\nx\x00y\x0bz\ufffe</a>", "\nxy z", "a control character", 2, 3),
    ("<a>\nx&#2;y&#xB;z</a>", "\nxy z", "reference to a control", 2, 2),
    ("<a>&#55357;&#56832; &#xD83D;&#xDE00;</a>", "😀 😀", "surrogate pair", 1, 2),
    ("<a>&#55357;x&#99999999;</a>", "\ufffdx\ufffd", "does not exist", 1, 2),
    ("<a>&#X41;</a>", "A", "&#X", 1, 1),
    ("<a>\n<g:id>1</g:id><g:id>2</g:id></a>", "\n12", "prefix g:", 2, 2),
    ("<g:a>1</g:a>", "1", "prefix g:", 1, 1),
    (f"\n\n{DECLARATION}<a>1</a>", "1", "white space before", 1, 1),
    (f"\ufeff\ufeff{DECLARATION}<a>1</a>", "1", "text before the XML", 1, 1),
    (f"{PHP}{DECLARATION}<feed>1</feed>", "1", "text before the XML", 1, 1),
    (f"{DECLARATION}\n{PHP}<feed>1</feed>", "1", "text before the root", 2, 1),
    (f"{DECLARATION}\n{DECLARATION}<a>1</a>", "1", "repeated XML declaration", 2, 1),
    (f"<feed>1</feed>\n{PHP}", "1", "text after the root", 2, 1),
    ("<feed>1</feed>\n<script>a<b && c</script>", "1", "text after the root", 2, 1),
    ("<feed>1</feed>\0\0\0", "1", "text after the root", 1, 1),
]

CLEAN = [
    ("<a><![CDATA[R&D &nbsp; </a> &#2;]]></a>", "R&D &nbsp; </a> &#2;"),
    ("<a><!-- R&D </a> --><?pi R&D?>&#x41;&#10;&lt;</a>", "A\n<"),
    ('<!DOCTYPE a [<!ENTITY shop "Lamp &amp; Co">]><a>&shop;</a>', "Lamp & Co"),
    ('<!DOCTYPE a SYSTEM "missing.dtd"><a>1</a>', "1"),
    (f"{DECLARATION}<!-- <b> --><?style x?>\n<a>1</a>\n<!-- 0.3 s --><?pi?>\n", "1"),
    (f"<a><![CDATA[{DECLARATION}<b/>]]></a>", f"{DECLARATION}<b/>"),
    ("<a><a>1</a><a>2</a ></a\n>", "12"),
    ('<a b="x>y"/>', ""),
    ("<a><![CDATA[1]]><![CDATA[<![CDATA[</a>&]]><!--<![CDATA[--></a>", "1<![CDATA[</a>&"),
]


def documents(text):
    data = text.encode()
    return [Document.from_bytes("document", data), *(trickling(data, most) for most in (1, 2, 5))]


@pytest.mark.parametrize(("text", "expected", "words", "line", "count"), REPAIRED)
def test_a_fault_is_repaired_the_same_wherever_chunks_end(text, expected, words, line, count):
    for document in documents(text):
        reading = XmlReader(document)
        assert reading.whole().xpath("string()") == expected
        (repair,) = reading.repairs
        assert words in repair.what
        assert (repair.line, repair.count) == (line, count)


@pytest.mark.parametrize(("text", "expected"), CLEAN)
def test_well_formed_xml_is_left_alone(text, expected):
    for document in documents(text):
        reading = XmlReader(document)
        assert reading.whole().xpath("string()") == expected
        assert reading.repairs == []


@pytest.mark.parametrize("text", ["<a/>", "<a> </a>", "<a><?marker?><a>1</a>2<a><a/></a></a>"])
def test_finding_the_roots_end_leaves_no_trace(text):
    for document in documents(text):
        assert etree.tostring(XmlReader(document).whole().getroottree()).decode() == text


def test_elements_keep_their_lines_after_noise_and_a_doctype():
    text = f'{PHP}{DECLARATION}\n<!DOCTYPE feed [\n<!ENTITY e "x">\n]>\n<feed>&\n<item/></feed>'
    assert XmlReader(documents(text)[0]).whole()[0].sourceline == 8


def test_a_repair_reads_as_one_line_with_its_place():
    reading = XmlReader(Document.from_bytes("feed.xml", b"<a>\n& &</a>"))
    reading.whole()
    assert str(reading.repairs[0]) == (
        "feed.xml:2: read a bare & as the character & (2 times; this is the first)"
    )
