import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from dtd.reading.documents import Document
from gatherer.errors import InvalidError
from gatherer.tables.sql_script import sql_script
from mapper.convert.conversion import to_xml
from mapper.tables.xml_tables import xml_tables
from tests.oracle.definitions import sql_faults
from tests.oracle.lint import RESERVED

AWKWARD = "it's \\ & %s :a\n/\n.quit\n\\q\n;--"


def xml(text):
    return xml_tables(lambda: to_xml([Document.from_bytes("d.xml", text.encode())]))


def nested():
    return xml(
        f"<order select='1'><note>{AWKWARD.replace('&', '&amp;')}</note><long>{'é' * 5000}</long>"
        "<a row_id='x' на='2026-03-01'><b><a row_id='y'/><a row_id='z'/></b><b/></a>"
        "<a row_id='w'><at>2026-03-01T12:30:00</at></a></order>"
    )


def quotes(day, *rows):
    body = "".join(f"<q><code>{code}</code><price>{price}</price></q>" for code, price in rows)
    return datetime(2026, 3, day, tzinfo=UTC), xml(f"<l>{body}</l>")


@pytest.fixture
def run(settings):
    """Runs a script on the test's kind of database, and gives a way to query it."""
    if settings.database_url is None or settings.database_url.startswith("sqlite"):
        connection, dialect = sqlite3.connect(":memory:"), "sqlite"
        execute = connection.executescript
    elif settings.database_url.startswith("postgres"):
        url = settings.database_url.replace("+psycopg", "")
        connection = pytest.importorskip("psycopg").connect(url, autocommit=True)
        dialect, execute = "postgresql", connection.execute
    else:
        pytest.skip("Oracle's scripts are for its own clients")

    def run_script(versions):
        execute("".join(sql_script(versions, dialect)))
        return lambda query: connection.execute(query).fetchall()

    with closing(connection):
        yield run_script


def test_plain_tables_keep_every_value_and_their_nesting(run):
    ask = run([(None, nested())])
    assert ask("SELECT select_, note, length(long_) FROM order_") == [(1, AWKWARD, 5000)]
    inner = "SELECT c.row_id_ FROM a c JOIN b ON b.row_id = c.parent_b_id ORDER BY c.row_order"
    assert ask(inner) == [("y",), ("z",)]
    assert ask("SELECT row_id_ FROM a WHERE на = '2026-03-01' AND parent_row_id = 1") == [("x",)]
    with pytest.raises(Exception, match=r"(?i)foreign key"):
        ask("DELETE FROM b")


def test_dated_versions_write_only_what_changed(run):
    ask = run(
        [
            quotes(3, ("C", "3"), ("A", "Não disp."), ("B", "2")),
            quotes(1, ("A", "1"), ("B", "2")),
            quotes(2, ("A", "1.5"), ("B", "2")),
        ]
    )
    rows = ask("SELECT row_id, code, price, price_text, valid_to FROM q ORDER BY code, valid_from")
    assert [(*row[:4], row[4] and str(row[4])[:10]) for row in rows] == [
        (1, "A", 1, None, "2026-03-02"),
        (1, "A", Decimal("1.5"), None, "2026-03-03"),
        (1, "A", None, "Não disp.", None),
        (2, "B", 2, None, None),
        (3, "C", 3, None, None),
    ]


@pytest.mark.parametrize("time", [None, datetime(2026, 3, 1, tzinfo=UTC)])
def test_oracles_script_avoids_its_traps(time):
    script = "".join(sql_script([(time, nested())], "oracle"))
    assert sql_faults(script) == []
    assert "long_ CLOB" in script and "TO_CLOB('é" in script and "DATE '2026-03-01'" in script
    assert max(len(line.encode()) for line in script.splitlines()) < 2499
    assert not re.search(r"^\s*[/.]?$", script.strip(), re.MULTILINE)
    assert not RESERVED & {name.upper() for name in re.findall(r"^  (\w+) [A-Z]", script, re.M)}


def test_versions_need_their_own_times():
    with pytest.raises(InvalidError, match="a time of its own"):
        sql_script([quotes(1, ("A", "1")), quotes(1, ("A", "2"))], "sqlite")


def test_booleans_have_each_databases_own_type(run):
    tables = xml("<l><i n='1' sold='True'/><i n='2' sold='false'/><i n='3'/></l>")
    ask = run([(None, tables)])
    assert ask("SELECT n FROM i WHERE sold UNION ALL SELECT -n FROM i WHERE NOT sold") == [
        (1,),
        (-2,),
    ]
    script = "".join(sql_script([(None, tables)], "oracle"))
    assert sql_faults(script) == []
    assert "sold NUMBER(1)" in script and re.findall(r"(\w+)\);", script)[-3:] == ["1", "0", "3"]
