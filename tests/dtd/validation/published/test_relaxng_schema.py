"""Validating with RELAX NG."""

import pytest

from dtd import DocumentError, validate

RNG = 'xmlns="http://relaxng.org/ns/structure/1.0"'
TYPES = 'datatypeLibrary="http://www.w3.org/2001/XMLSchema-datatypes"'
ITEM = f'<element name="item" {RNG} {TYPES}><data type="int"/></element>'


def feed(link):
    return f'<element name="feed" {RNG}><zeroOrMore>{link}</zeroOrMore></element>'


def test_parts_come_from_disk_and_lines_are_right(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/item.rng").write_text(ITEM, encoding="utf-16")
    (tmp_path / "s").write_text(feed('<externalRef xml:base="parts/" href="item.rng"/>'))
    items = b"<item>1</item>" + b"\n" * 70_000
    assert validate(b"<feed>%s</feed>" % items, tmp_path / "s") == []
    found = validate(b"<feed>%s<item>x</item>\n</feed>" % items, tmp_path / "s")
    assert {violation.line for violation in found} == {70_001}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (feed('<externalRef href="URL"/>'), "nothing is fetched"),
        (feed('<externalRef xml:base="URL" href="item.rng"/>'), "nothing is fetched"),
        (feed('<externalRef xmlns:x="urn:x" x:href="FILE" href="s"/>'), "recursion"),
        (feed('<ref name="nope"/>'), "not a usable RELAX NG schema: .*nope"),
        ("# A feed\ndefault namespace = ''\nstart = element a { empty }", "compact.*trang"),
        ("start |= element a { empty }", "compact"),
    ],
)
def test_a_bad_schema_is_refused_with_its_cause(text, cause, tmp_path, server):
    (tmp_path / "item.rng").write_text(ITEM)
    text = text.replace("URL", server.url("/x")).replace("FILE", (tmp_path / "item.rng").as_uri())
    (tmp_path / "s").write_text(text)
    with pytest.raises(DocumentError, match=cause):
        validate(b"<feed/>", tmp_path / "s")
    assert server.requests == []
