import gzip
import random
import tracemalloc
from collections import Counter
from datetime import date
from decimal import Decimal
from xml.sax.saxutils import escape, quoteattr

import pytest
from lxml import etree

from dtd import DocumentError, StructureTree
from dtd.reading import documents
from dtd.reading.documents import Document
from mapper.convert.conversion import to_xml
from mapper.tables.xml_tables import xml_tables


def tables_of(*texts, tree=None):
    return xml_tables(
        lambda: to_xml([Document.from_bytes(f"{n}.xml", t.encode()) for n, t in enumerate(texts)]),
        tree,
    )


def records(tables, name):
    (table,) = (table for table in tables.tables if table.name == name)
    names = [column.name for column in table.columns]
    return [dict(zip(names, r.values, strict=True)) for r in tables.rows() if r.table == name]


def test_repeated_elements_are_tables_and_single_ones_are_columns():
    tables = tables_of(
        """<library city="Oslo">
        <book id="1"><price currency="EUR">9.50</price><by><born>1950-02-01</born></by>
          <tag>a</tag><tag>b</tag></book>
        <book id="2"><code>007</code><tag>c</tag></book><closes>late</closes></library>"""
    )
    assert [(t.name, t.parent, t.place) for t in tables.tables] == [
        ("library", None, "/library"),
        ("book", "library", "/library/book"),
        ("tag", "book", "/library/book/tag"),
    ]
    assert records(tables, "library") == [{"@city": "Oslo", "closes": "late"}]
    first, second = records(tables, "book")
    assert first == {
        "@id": 1,
        "price/@currency": "EUR",
        "price": Decimal("9.50"),
        "by/born": date(1950, 2, 1),
        "code": None,
    }
    assert second["code"] == "007"
    tags = [(r.values, r.parent, r.position) for r in tables.rows() if r.table == "tag"]
    assert tags == [(("a",), ("book", 1), 1), (("b",), ("book", 1), 2), (("c",), ("book", 2), 1)]


def test_root_that_only_wraps_has_no_table_and_rows_name_their_documents():
    packed = Document.from_bytes("b.xml.gz", gzip.compress(b"<l><i>3</i></l>"))
    tables = xml_tables(
        lambda: to_xml([Document.from_bytes("a.xml", b"<l><i>1</i><i>2</i></l>"), packed])
    )
    assert [(table.name, table.parent) for table in tables.tables] == [("i", None)]
    rows = [(row.number, row.values, row.document, row.parent) for row in tables.rows()]
    assert rows == [(1, (1,), "a.xml", None), (2, (2,), "a.xml", None), (3, (3,), "b.xml.gz", None)]


def test_recursion_through_a_wrapper_stays_in_one_table():
    tables = tables_of(
        "<c n='x'><gs><g><n>A</n><gs><g><n>B</n><gs><g><n>C</n></g></gs></g></gs></g>"
        "<g><n>D</n></g></gs></c>"
    )
    assert [table.name for table in tables.tables] == ["c", "g"]
    assert [(row.values[0], row.parent) for row in tables.rows() if row.table == "g"] == [
        ("A", ("c", 1)),
        ("B", ("g", 1)),
        ("C", ("g", 2)),
        ("D", ("c", 1)),
    ]


def test_recursive_row_says_which_side_it_is_on():
    tables = tables_of("<n v='2'><left><n v='1'/></left><right><n v='3'/></right></n>")
    assert [(r["@v"], r["#in"]) for r in records(tables, "n")] == [
        (2, None),
        (1, "left"),
        (3, "right"),
    ]


def test_mixed_content_is_also_kept_in_reading_order():
    tables = tables_of("<d><p>Some <b>bold</b> text<!-- x -->s</p></d>")
    (row,) = records(tables, "d")
    assert (row["p/b"], row["p"].split(), row["p/#content"]) == (
        "bold",
        ["Some", "texts"],
        "Some bold texts",
    )


def test_namespaces_keep_names_apart():
    tables = tables_of(
        "<r xmlns='u:a' xmlns:g='u:g' g:k='x' xml:lang='en'><p>a</p><g:p>b</g:p></r>"
    )
    assert records(tables, "r") == [{"@g:k": "x", "@xml:lang": "en", "p": "a", "g:p": "b"}]


def test_element_that_is_only_ever_empty_is_a_flag():
    tables = tables_of("<l><i><n>a</n><sold/></i><i><n>b</n></i></l>")
    assert [row["sold"] for row in records(tables, "i")] == ["<sold/>", None]


def test_tree_of_other_versions_keeps_a_table_and_cannot_lose_a_value():
    tree = StructureTree()
    tree.learn(b"<l><i>1</i><i>2</i><j>x</j></l>")
    assert records(tables_of("<l><i>1</i></l>", tree=tree), "i") == [{"i": 1}]
    assert records(tables_of("<l><j>x</j><j>y</j></l>", tree=tree), "j") == [{"j": "x"}, {"j": "y"}]


def test_cut_off_document_is_refused_before_any_row():
    with pytest.raises(DocumentError, match="cut off"):
        tables_of("<l><i>1</i><i>2")


def test_deepest_document_is_read():
    tables = tables_of("<a>" * 499 + "x" + "</a>" * 499)
    assert [row.values for row in tables.rows()][-2:] == [(None,), ("x",)]


def test_memory_does_not_grow_with_the_document():
    def peak(count):
        text = "<r><c>" + f"<i><t>{'x' * 500}</t></i>" * count + "<end>z</end></c></r>"
        document = Document.from_bytes("d", text.encode())
        tracemalloc.start()
        rows = xml_tables(lambda: to_xml([document])).rows()
        assert next(rows).values == ("z",) and sum(1 for _ in rows) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(12_000) < 1.5 * peak(3_000)


WORDS = (
    "7",
    "007",
    "1.50",
    "-3",
    "1,5",
    "2026-03-01",
    "01/02/2026",
    "a&b",
    "ж",
    "1e5",
    "+4",
    "12:30",
)


def random_element(rng, depth):
    def text():
        return escape(rng.choice(WORDS)) if rng.random() < (0.15 if children else 0.8) else ""

    name = rng.choice(("a", "b", "c", "d", "n:a", "n:e"))
    keys = rng.sample(("x", "y", "n:x"), rng.choice((0, 0, 1, 2)))
    children = [random_element(rng, depth - 1) for _ in range(rng.randrange(4) if depth else 0)]
    body = text() + "".join(child + text() for child in children)
    attributes = "".join(f" {key}={quoteattr(rng.choice(WORDS))}" for key in keys)
    return f"<{name}{attributes}>{body}</{name}>"


def with_points(values):
    return sorted((name, word.replace(",", ".")) for name, word in values.elements())


@pytest.mark.parametrize("seed", range(60))
def test_no_value_is_lost_or_moved_to_another_name(seed, monkeypatch):
    rng = random.Random(seed)
    bodies = ("".join(random_element(rng, 4) for _ in range(3)) for _ in range(rng.randint(1, 2)))
    texts = [f"<r xmlns:n='u:n'>{body}</r>" for body in bodies]
    wanted = Counter()
    for element in (each for text in texts for each in etree.fromstring(text).iter()):
        own = " ".join(filter(None, [element.text, *(child.tail for child in element)]))
        wanted.update((element.tag.replace("{u:n}", "n:"), word) for word in own.split())
        wanted.update(("@" + key.replace("{u:n}", "n:"), value) for key, value in element.items())
    whole = tables_of(*texts)
    monkeypatch.setattr(documents, "CHUNK_BYTES", 16)
    for tables in (whole, tables_of(*texts)):
        columns = {table.name: table.columns for table in tables.tables}
        found, seen, counts = Counter(), set(), Counter()
        for row in tables.rows():
            counts[row.table] += 1
            assert row.number == counts[row.table] and (row.parent is None or row.parent in seen)
            seen.add((row.table, row.number))
            for at, (column, value) in enumerate(zip(columns[row.table], row.values, strict=True)):
                name, text = column.name.rpartition("/")[2], row.texts.get(at, value)
                if text is not None and name[0] != "#" and not str(text).startswith("<"):
                    words = f"{text:%H:%M}" if column.type == "time" else str(text)
                    found.update((name, word) for word in words.split())
        assert with_points(found) == with_points(wanted)


def test_documents_share_tables_and_columns_whatever_prefixes_they_give_a_namespace():
    tables = tables_of(
        "<r xmlns='u:a' xmlns:x='u:x' xmlns:y='u:y'>"
        "<i x:k='1'><x:p>2</x:p><y:p>3</y:p></i><i/></r>",
        "<a:r xmlns:a='u:a' xmlns:y='u:x' xmlns:x='u:y'>"
        "<a:i y:k='4'><x:p>6</x:p><y:p>5</y:p></a:i></a:r>",
        "<r xmlns='u:a' xmlns:z='u:x' xmlns:x='u:new'><i><z:p>7</z:p><x:p>8</x:p></i></r>",
    )
    assert [table.name for table in tables.tables] == ["i"]
    assert [[*row.values()] for row in records(tables, "i")] == [
        [1, 2, 3, None],
        [None, None, None, None],
        [4, 5, 6, None],
        [None, 7, None, 8],
    ]
    assert [*records(tables, "i")[0]] == ["@x:k", "x:p", "y:p", "x2:p"]


def test_a_new_version_of_a_namespace_keeps_its_tables():
    tables = tables_of(*(f"<r xmlns='u:{n}'><i>{n}</i><i>0</i></r>" for n in (1, 2)))
    assert [row["i"] for row in records(tables, "i")] == [1, 0, 2, 0]
