"""Whatever a document's label says, its text comes out as it was written."""

import codecs

import pytest

from dtd.reading.documents import CHUNK_BYTES, Document
from dtd.reading.parsing import Reading
from tests.dtd.generators import trickling

SHORT_TEXTS = [
    ("cp949", "가죽 가방"),
    ("cp949", "무선 마우스"),
    ("cp932", "革のかばん"),
    ("euc_jp", "電気ケトルとマウス"),
    ("gbk", "无线鼠标 蓝牙键盘"),
    ("cp950", "無線滑鼠 藍牙鍵盤"),
    ("cp1251", "Чайник"),
    ("koi8-r", "Чайник электрический"),
    ("cp1250", "Żółta łódź"),
    ("cp1250", "Vízálló bőr cipő, sötét"),
    ("cp1254", "Kadın ayakkabı"),
    ("cp1253", "Δερμάτινη τσάντα"),
    ("cp1252", "Crème brûlée à 5 €"),
    ("cp1252", "Größe"),
]


def labelled(text, label):
    declaration = f'<?xml version="1.0" encoding="{label}"?>' if label else ""
    return f"{declaration}<title>{text}</title>"


def read(data, charset=None):
    reading = Reading(Document.from_bytes("feed.xml", data, charset))
    return "".join(reading.whole().itertext()), [repair.what for repair in reading.repairs]


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("EUC-KR", "cp949", "똠방각하"),
        ("EUC-KR", "cp949", "책"),
        ("ks_c_5601-1987", "cp949", "가방"),
        ("Shift_JIS", "cp932", "①髙島屋"),
        ("GB2312", "gbk", "朱镕基"),
        ("ISO-8859-1", "cp1252", "“5 €”"),
        ("ISO-8859-1", "cp1252", "äöüÄÖÜß àéèêç"),
        ("ISO-8859-1", "cp1252", "±5 µm, 20 m², ½ l, ¿qué?"),
        ("ISO-8859-1", "cp1252", "©Acme ½inch 20°Celsius 10cm×20cm " * 5),
        ("ISO-8859-2", "iso8859-2", "Książka"),
        ("ISO-8859-9", "cp1254", "Işık"),
        ("win-1251", "cp1251", "Чай"),
        ("ISO-2022-JP", "iso2022_jp", "かばん"),
        ("utf8", "utf-8", "가방"),
    ],
)
def test_a_true_label_is_read_as_its_superset_without_a_warning(label, codec, text):
    assert read(labelled(text, label).encode(codec)) == (text, [])


@pytest.mark.parametrize("label", [None, "UTF-8"])
@pytest.mark.parametrize(("codec", "text"), SHORT_TEXTS)
def test_a_few_words_are_enough_when_the_bytes_are_not_utf8(codec, text, label):
    found, (repair,) = read(labelled(text, label).encode(codec))
    assert found == text
    assert ('declared encoding is "UTF-8"' if label else "names no encoding") in repair


@pytest.mark.parametrize(("codec", "text"), SHORT_TEXTS[:8])
def test_a_latin_label_on_other_scripts_is_overruled(codec, text):
    found, (repair,) = read(labelled(text, "ISO-8859-1").encode(codec))
    assert found == text
    assert "but the bytes are not" in repair


@pytest.mark.parametrize("label", ["ISO-8859-1", "windows-1251", "EUC-KR", "GB2312", "UTF-16"])
@pytest.mark.parametrize("text", [text for _, text in SHORT_TEXTS])
def test_utf8_under_another_label_is_read_as_utf8(text, label):
    found, repairs = read(labelled(text, label).encode())
    assert (found, len(repairs)) == (text, 1)


@pytest.mark.parametrize("mark", ["\ufeff", ""])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_unicode_is_known_with_or_without_a_byte_order_mark(codec, mark):
    data = (mark + labelled("가방 😀", codec[:6].upper())).encode(codec)
    assert read(data) == ("가방 😀", [])
    assert Reading(trickling(data, 1)).whole().text == "가방 😀"


def test_the_byte_order_mark_beats_the_declaration():
    assert read(codecs.BOM_UTF8 + labelled("책", "EUC-KR").encode())[0] == "책"


def test_the_http_charset_serves_only_when_the_document_names_none():
    assert read(labelled("Książka", None).encode("iso8859-2"), "ISO-8859-2") == ("Książka", [])
    assert read(labelled("Чай", "windows-1251").encode("cp1251"), "ISO-8859-1") == ("Чай", [])


@pytest.mark.parametrize(
    ("label", "words"), [("EUC KR", "misspelt"), ("klingon", "unknown"), ("cp037", "unknown")]
)
def test_a_label_that_is_no_usable_name_is_reported(label, words):
    text, repairs = read(labelled("가죽 가방", label).encode("cp949"))
    assert text == "가죽 가방"
    assert any(words in repair for repair in repairs)


@pytest.mark.parametrize("label", [None, "UTF-8", "windows-1251"])
def test_the_first_byte_outside_ascii_may_come_late(label):
    text = "plain " * CHUNK_BYTES + "Кожаная сумка"
    assert read(labelled(text, label).encode("cp1251"))[0] == text


@pytest.mark.parametrize(
    ("broken", "mended"),
    [(b"\xea\xb0", "\ufffd"), (b"\xff", "\ufffd"), (b"caf\xe9", "café")],
    ids=["cut character", "stray byte", "pasted Latin-1"],
)
def test_a_broken_byte_in_sound_utf8_spoils_nothing_else(broken, mended):
    data = "<a>가죽 가방\n".encode() + broken + " 지갑</a>".encode()
    reading = Reading(Document.from_bytes("feed.xml", data))
    assert reading.whole().text == f"가죽 가방\n{mended} 지갑"
    assert [(repair.line, repair.count) for repair in reading.repairs] == [(2, 1)]
