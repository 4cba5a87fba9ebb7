"""Compressed files, zip archives and folders."""

import bz2
import gzip
import io
import lzma
import zipfile
from random import Random

import pytest

from dtd import DocumentError, StructureTree, limits
from tests.dtd.generators import learned

FEED = b'<?xml version="1.0"?><feed><item id="1">Lamp</item></feed>'
OTHER = b"<feed><offer/></feed>"


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


PACKERS = {
    "gzip": lambda data: gzip.compress(data, mtime=0),
    "bz2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zip": lambda data: zipped({"feed.xml": data}),
    "gzip in zip": lambda data: zipped({"feed.xml.gz": gzip.compress(data, mtime=0)}),
    "zip in gzip": lambda data: gzip.compress(zipped({"feed.xml": data}), mtime=0),
}
each_packer = pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS.keys())


@each_packer
def test_a_packed_document_teaches_the_same_as_a_plain_one(pack):
    assert learned(pack(FEED)).dumps() == learned(FEED).dumps()


@each_packer
def test_a_packed_document_cut_off_at_any_byte_is_refused(pack):
    data = pack(FEED)
    for length in range(len(data)):
        with pytest.raises(DocumentError):
            learned(data[:length])


@each_packer
def test_a_changed_byte_is_refused_or_harmless(pack):
    rng, data, expected = Random(1), pack(FEED), learned(FEED).dumps()
    for at in range(len(data)):
        damaged = data[:at] + bytes([data[at] ^ rng.randint(1, 255)]) + data[at + 1 :]
        try:
            tree = learned(damaged)
        except DocumentError:
            continue
        assert tree.dumps() == expected


@each_packer
def test_a_decompression_bomb_is_stopped(pack, monkeypatch):
    monkeypatch.setattr(limits, "COMPRESSION_GRACE_BYTES", limits.MIB)
    with pytest.raises(DocumentError, match="over 500 times its size"):
        learned(pack(b"<a>" + b" " * 4 * limits.MIB + b"</a>"))


def test_a_zip_gives_its_xml_members_and_skips_the_clutter():
    clutter = {"readme.txt": b"hello", "__MACOSX/._a.xml": b"\0", "shop.xsd": FEED, "empty/": b""}
    data = zipped({"a.XML": OTHER, "export/feed.dat": FEED, **clutter})
    assert learned(data).dumps() == learned(FEED, OTHER).dumps()


def test_a_folder_gives_its_xml_files_and_skips_the_clutter(tmp_path):
    files = {"a.xml": OTHER, "b/c.gz": gzip.compress(FEED), ".git/d.xml": b"", "e.xml~": FEED}
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    tree = StructureTree()
    tree.learn(tmp_path)
    assert tree.dumps() == learned(FEED, OTHER).dumps()


def with_password_flag(data):
    at = data.index(b"PK\x01\x02") + 8
    return data[:at] + b"\x01" + data[at + 1 :]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (zipped({}), "holds no XML file"),
        (zipped({"a.csv": b"1,2"}), "holds no XML file"),
        (zipped({"[Content_Types].xml": OTHER}), "an office document"),
        (zipped({"a.xml": FEED, "b.xml": FEED[:-3]}), "document/b.xml:1: .* cut off"),
        (with_password_flag(zipped({"a.xml": FEED})), "password"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(FEED)))), "more than 3 times"),
        (zipped({f"{number}.xml": FEED for number in range(4)}), "limit of 3 files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_archive_is_refused_with_its_cause(data, words, monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_MEMBERS", 3)
    with pytest.raises(DocumentError, match=words):
        learned(data)
