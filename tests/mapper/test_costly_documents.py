"""Documents that would cost far more than their size are cheap, or refused at a limit."""

import gzip
import io

import pytest

from dtd import DocumentError, limits
from dtd.reading.documents import Document
from dtd.reading.parser import XmlReader
from mapper.convert.conversion import to_xml
from mapper.matching import column_scores, sampler
from mapper.products.records import stream_records
from mapper.tables.xml_tables import xml_tables
from tests.dtd.generators import learned
from tests.mapper.feeds import products


def items(extras):
    return "".join(
        f"<item><id>{n}</id><title>Kettle {n}</title><price>{n + 1}.50 EUR</price>{extra}</item>"
        for n, extra in enumerate(extras)
    )


def document(text):
    return Document.from_bytes("feed.xml", text.encode())


@pytest.mark.parametrize("start", [b"<r>", b"<r><item><id>1</id><x>"])
@pytest.mark.parametrize("empty", [b"<a/>", b"<a></a>\n", b'<a b=""/>', b"<!---->"])
def test_a_flood_of_empty_elements_is_refused_before_it_is_read(start, empty, monkeypatch):
    monkeypatch.setattr(limits, "EMPTY_ELEMENTS", 20_000)
    stream, read = io.BytesIO(start + empty * 2_000_000), []
    with pytest.raises(DocumentError, match="limit of 20,000 elements in a row"):
        XmlReader(Document("feed.xml", lambda: stream), progress=read.append).whole()
    assert sum(read) < 1_000_000


def test_a_compressed_flood_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "EMPTY_ELEMENTS", 20_000)
    with pytest.raises(DocumentError, match="limit of 20,000 elements in a row"):
        xml_tables(
            lambda: to_xml([Document.from_bytes("f.gz", gzip.compress(b"<r>" + b"<a/>" * 50_000))])
        )


@pytest.mark.parametrize("value", ["<b>1</b>", "<b c='1'/>", "<b><![CDATA[<]]></b>"])
def test_records_with_one_field_in_hundreds_filled_are_read(value, monkeypatch):
    monkeypatch.setattr(limits, "EMPTY_ELEMENTS", 1_000)
    assert learned(f"<r>{(value + '<a></a>' * 500) * 100}</r>".encode())


def test_a_record_past_the_limit_is_refused_but_as_many_elements_in_several_are_not(monkeypatch):
    monkeypatch.setattr(limits, "RECORD_ELEMENTS", 30_000)

    def records(*sizes):
        text = f"<r>{items('<a>1</a>' * size for size in sizes)}</r>"
        return sum(1 for _ in stream_records(XmlReader(document(text)), ["//item"]))

    assert records(29_000, 29_000) == 2
    with pytest.raises(DocumentError, match="<item> holds more than the limit of 30,000"):
        records(1, 31_000)


@pytest.mark.long
def test_thousands_of_numbered_names_are_mapped_in_linear_work(monkeypatch):
    watched, scored = [], []
    values, matches = sampler._located_values, column_scores._column_matches
    monkeypatch.setattr(
        sampler, "_located_values", lambda e, t: watched.append(len(t)) or values(e, t)
    )
    monkeypatch.setattr(
        column_scores, "_column_matches", lambda c, n: scored.append(c) or matches(c, n)
    )
    monkeypatch.setattr(column_scores, "_MAX_PER_GROUP", 100)
    count = 1_000
    found = products(f"<r>{items(f'<item_{n}>v</item_{n}>' for n in range(count))}</r>")
    assert [product["price"] for product in found] == [f"{n + 1}.50" for n in range(count)]
    assert sum(watched) < 50 * count
    assert len(scored) < count


def test_a_table_that_is_the_square_of_its_document_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "EMPTY_CELLS", 1_000)
    monkeypatch.setattr(limits, "CELLS_PER_VALUE", 10)

    def tables(names):
        return xml_tables(
            lambda: to_xml([document(f"<r>{items(f'<a{n % names}/>' for n in range(100))}</r>")])
        )

    assert len(tables(30).tables[0].columns) == 33
    with pytest.raises(DocumentError, match="<item> would be a table of 100 rows and 103 columns"):
        tables(100)
