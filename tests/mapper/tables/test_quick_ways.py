"""Each quick way through XML tables gives what the plain way gives."""

import io
import random
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from dtd import DocumentError, StructureTree, limits
from dtd.reading import documents
from dtd.reading.documents import Document
from mapper.tables import xml_rows
from mapper.tables.columns.evidence import ColumnEvidence
from mapper.tables.grouping import group_by_table
from mapper.tables.model import select_tables
from mapper.tables.type_inference import TypeOptions
from mapper.tables.writers import table_as_parquet, tables_as_json, text_would_be_lost
from mapper.tables.xml_tables import xml_tables
from tests.compiled import needs_compiled
from tests.dtd.generators import Grammar

ODD = [
    '<!DOCTYPE a [<!ENTITY e "x <b xmlns=\'urn:b\'/>y"><!ENTITY v "1 2">]><a>&e;<c d="&v;3"/></a>',
    '<a><b c="" d=" "> </b><b>4<!--c-->2</b><b><?pi?></b><b><![CDATA[]]></b><b/>가</a>',
    "<a><r><b> <!--c--> </b><c>x<i/> <i>y</i></c></r><r/></a>",
    '<a xmlns:p="urn:a" xmlns:q="urn:a"><b q:c="1" xml:lang="en"><p:b xmlns:p="urn:b"/></b></a>',
    "<a>" + "".join(f'<n{n} a{n}="{n}"/>' for n in range(600)) + "</a>",
    "<a>" + "\n<b>" * limits.DEPTH + "</b>" * limits.DEPTH + "</a>",
    "<a><b " + " ".join(f'a{n}=""' for n in range(limits.ATTRIBUTES + 1)) + "/></a>",
]
COLUMNS = [
    ["0", "7", "-12", "123456789012345678"],
    ["1.5", "-0.25", "3", "0.000", "12345678901.123456789"],
    ["1,5", "22,75", "4"],
    ["1.234", "12.500"],
    ["1e-3", "2.5", "1.5E+4"],
    ["true", "FALSE", "True"],
    ["2024-02-29", "0001-01-01", "9999-12-31"],
    ["2024-02-29T10:00:00", "1969-12-31 23:59", "2024-03-01T10:00:00.25"],
    ["2024-02-29T10:00:00Z", "2024-03-01T00:00-00:00", "2024-03-01 10:00:00.123456+00:00"],
    ["2024-02-29T10:00:00+05:30", "2024-03-01T10:00:00-08:00", "2024-03-01T10:00Z"],
    ["25/04/2024", "01/02/2024"],
    ["Thu, 29 Feb 2024 10:00:07 GMT", "Thu, 29 Feb 2024 23:59:59 GMT", "1 Mar 2024 0:05 +0130"],
    ["4/25/2024 12:30 AM", "4/25/2024 12:30:01 PM", "1/2/2024 1:02:03.04 pm", "1/2/2024 11:59 am"],
    ["25.04.2024 13:00", "25.04.2024 00:00:01", "01.02.2024 09:10"],
    ["10:30", "23:59:59"],
    ["007", "a\nb", "ж", "n/a", "12 €"],
]
STRAYS = [
    *("25.04.2024 24:00", "25.04.2024 10:00 11:00", "31.04.2024 10:00", "25.04.2024"),
    *("\xa0", "5\xa0", "１２", "−3", "-0", "2023-02-29", "2024-01-01", "2024-01-01T24:00:00"),
    *("2024-01-01T10:00:00+01:75", "2024-01-01T10:00:00", "2024-01-01T10:00:00.1234567Z"),
]


def read(texts, tree=None, options=None):
    given = [Document.from_bytes(f"{n}.xml", text) for n, text in enumerate(texts)]
    return xml_tables(lambda: given, tree, options or TypeOptions())


def outcome(*arguments):
    try:
        tables = read(*arguments)
    except DocumentError as error:
        return str(error)
    return tables.tables, list(tables.rows())


def random_documents(seed):
    namespaces = ("none", "root", "tangled", "undeclared")[seed % 4]
    return list(Grammar(seed, namespaces, xsi=seed % 3 == 0).documents(3))


def random_columns(rng, size=12):
    choices = [[*texts, "", *rng.sample(STRAYS, rng.random() < 0.4)] for texts in COLUMNS]
    return [rng.choices(texts, k=size) for texts in choices]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(documents, "CHUNK_BYTES", 64)
    monkeypatch.setattr(xml_rows, "BATCH_BYTES", 700)


@needs_compiled("mapper.tables._columns")
@pytest.mark.parametrize("case", [*range(12), *ODD], ids=lambda case: str(case)[:30])
def test_both_loops_give_the_same_rows(case, monkeypatch):
    assert xml_rows.compiled_collect
    texts = random_documents(case) if isinstance(case, int) else [case.encode()]
    if isinstance(case, int) and case % 3:
        monkeypatch.setattr(documents, "CHUNK_BYTES", 64)
        monkeypatch.setattr(xml_rows, "BATCH_BYTES", 200)
    compiled = outcome(texts)
    monkeypatch.setattr(xml_rows, "compiled_collect", None)
    assert outcome(texts) == compiled


@pytest.mark.parametrize("seed", [*range(12), 30])  # In 30, one name has two namespaces.
def test_layout_found_while_reading_is_that_of_the_whole_tree(seed, small_batches):
    texts, tree = random_documents(seed), StructureTree()
    for text in texts:
        tree.learn(text)
    assert outcome(texts) == outcome(texts, tree)


@pytest.mark.parametrize(("end", "passes", "names"), [("", 1, "i"), ("<n>2</n>", 2, "i n")])
def test_document_is_read_again_only_for_a_late_repeat(end, passes, names):
    record = f"<i><n>{'x' * 2000}</n></i>"
    data = f"<l>{record * 1000}<i><n>1</n>{end}</i></l>".encode()
    streams = []

    def open_stream():
        streams.append(stream := io.BytesIO(data))
        stream.close = lambda: None
        return stream

    tables = xml_tables(lambda: [Document("d.xml", open_stream)])
    assert [table.name for table in tables.tables] == names.split()
    assert sum(stream.tell() for stream in streams) < (passes + 0.5) * len(data)


def test_too_many_names_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "NAMES", 50)
    assert "50 distinct names" in outcome(
        [b"<a>%s</a>" % b"".join(b"<n%d/>" % n for n in range(60))]
    )


@pytest.mark.parametrize("seed", range(15))
def test_whole_column_is_read_as_its_cells_are(seed):
    for texts in random_columns(random.Random(seed), 160):
        at_once, singly = ColumnEvidence(), ColumnEvidence()
        for part in (texts[:80], texts[80:]):
            at_once.add_part(list(filter(None, part)), rows=1000)
        at_once.finish()
        for text in texts:
            singly.add(text)
        assert at_once.total == singly.total
        assert at_once.readable_count(None) == singly.readable_count(None)
        assert at_once.values.samples[:1] == singly.values.samples[:1]
        reader = singly.reader(singly.values.proven, None, lossless=True)
        assert at_once.reader(at_once.values.proven, None, lossless=True) == reader
        assert repr(reader.values(texts)) == repr([reader.value(text) for text in texts])


@pytest.mark.parametrize("seed", range(12))
def test_joined_columns_are_written_as_rows_are(seed, small_batches):
    rows = zip(*random_columns(random.Random(seed)), strict=True)
    records = ("".join(f"<c{n}>{text}</c{n}>" for n, text in enumerate(row)) for row in rows)
    body = "".join(f"<r>{record}<t>1</t><t><t/></t></r>" for record in records)
    tables = read([f"<l>{body}<end>z</end></l>".encode()] * (1 + seed % 2))
    tables = select_tables(tables, {"r", "t"}) if seed % 3 == 0 else tables

    def written(tables):
        grouped = group_by_table(tables, text_would_be_lost)
        files = (b"".join(table_as_parquet(each, pytest.fail)) for each in grouped)
        return "".join(tables_as_json(grouped)), [pq.read_table(io.BytesIO(f)) for f in files]

    assert tables.batches
    assert written(tables) == written(replace(tables, batches=None))


def test_sample_settles_only_columns_that_are_text():
    def record(n):
        last = "x" if n == 2499 else n
        return f'<r a="Kettle {n}" b="{n}" c="{last}" d="{str(n % 2 == 0).lower()}" e="{n:06}"/>'

    texts = [f"<l>{''.join(map(record, range(2500)))}</l>".encode()]
    (table,) = read(texts).tables
    assert [each.type for each in table.columns] == ["text", "integer", "text", "boolean", "text"]
    assert table.columns[0].context.evidence.total < 2500
    (in_full,) = read(texts, None, TypeOptions(has_versions=True)).tables
    assert in_full == table and in_full.columns[0].context.evidence.total == 2500
