import gc
import weakref

import pytest

from dtd.errors import DocumentError
from dtd.reading.documents import Document
from mapper.html.page import read_page

META = b'<meta charset="utf-8">'


def text_of(body):
    return read_page(Document.from_bytes("page.html", META + body)).tree.body.text()


def test_a_stray_byte_reads_as_in_a_browser():
    assert text_of(b"<p>\xa9 Acme") == "\ufffd Acme"
    assert text_of("<p>Чайник ".encode() + b"\xd0 \xd0") == "Чайник \ufffd \ufffd"


def test_a_page_in_another_encoding_than_its_label_is_refused():
    with pytest.raises(DocumentError, match=r"page\.html.*encoding utf-8.*--encoding"):
        text_of("<p>Crème brûlée".encode("cp1252"))


def test_pages_in_cycles_do_not_pile_up_while_the_collector_is_idle():
    def cyclic_page():
        page = read_page(Document.from_bytes("page", b"<p>Hello"))
        page.cache["itself"] = page
        return weakref.ref(page)

    gc.disable()
    try:
        pages = [cyclic_page() for _ in range(20)]
        assert sum(page() is not None for page in pages) <= 2
    finally:
        gc.enable()
